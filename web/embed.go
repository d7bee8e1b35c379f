// Package web holds the explorer's built files, so that Go alone can build a
// program that serves them. `npm run build` makes dist from src.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var dist embed.FS

// Files returns the page and all that it loads.
func Files() fs.FS {
	files, err := fs.Sub(dist, "dist")
	if err != nil {
		panic(err) // only for a malformed path
	}
	return files
}
