package api

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"headwater/web"
)

// The browser itself then keeps the page off the network, and runs no script
// that a name or a statement might smuggle in.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

//go:embed openapi.yaml
var openAPISource []byte

var openAPIDocument = sync.OnceValue(func() map[string]any {
	var document map[string]any
	if err := yaml.Unmarshal(openAPISource, &document); err != nil {
		panic(fmt.Sprintf("openapi.yaml: %v", err))
	}
	return document
})

func serveOpenAPI(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, openAPIDocument())
}

// newPage serves the explorer's files. Embedded files have no time, so browsers
// check their copies by content.
func newPage() http.Handler {
	files := web.Files()
	serve := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		if name == "" {
			name = "index.html"
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		header := w.Header()
		header.Set("ETag", fmt.Sprintf(`W/"%x"`, sha256.Sum256(content)))
		header.Set("Cache-Control", "no-cache")
		header.Set("Content-Security-Policy", pagePolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		serve.ServeHTTP(w, r)
	})
}
