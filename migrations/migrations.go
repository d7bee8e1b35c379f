// Package migrations embeds the SQL that builds the schema lineage.
//
// A numbered file in this folder is a migration: it makes or alters tables, runs
// once, and is never edited after its release. The files in definitions/ hold
// today's views, functions and types. They are edited in place, and all of them
// run again, in the order of their names, whenever a migration runs or their text
// differs from what a store has. In them:
//
//   - A name that begins with an underscore is internal. It is dropped before the
//     files run, so a plain CREATE makes it, and it may change freely.
//   - Any other name is public, and users' own views may rest on it. It is made with
//     CREATE OR REPLACE. A view gains columns only at its end, and a function keeps
//     its arguments and result.
//   - A function that reads a view, and a public function that calls an internal
//     one, has its body in quotes, so that PostgreSQL records no dependency.
//
// A release that changes a definition also adds a migration, if only an empty one.
// Older programs then refuse the store, and do not put their own definitions back.
package migrations

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"regexp"
	"sync"
)

//go:embed *.sql definitions/*.sql
var files embed.FS

// A Script is one file of SQL.
type Script struct{ Name, SQL string }

// LastWithDefinitions is the number of the last migration that makes views and
// functions of its own. [Clear] removes those too.
const LastWithDefinitions = 7

// Numbered returns the migrations in order. The first has the number 1.
func Numbered() []Script { return scripts("*.sql") }

// Definitions returns the files that make the views and functions, in order.
func Definitions() []Script { return scripts("definitions/[0-9]*.sql") }

// Clear returns the script that must run before [Definitions] do. Both expect the
// setting lineage.own_views to hold [PublicViews].
func Clear() Script { return scripts("definitions/clear.sql")[0] }

// PublicViews returns the names of the public views that [Definitions] make.
func PublicViews() []string {
	pattern := regexp.MustCompile(`(?m)^CREATE OR REPLACE VIEW lineage\.([a-z]\w*)`)
	var names []string
	for _, script := range Definitions() {
		for _, match := range pattern.FindAllStringSubmatch(script.SQL, -1) {
			names = append(names, match[1])
		}
	}
	return names
}

// Digest identifies the text of [Definitions].
var Digest = sync.OnceValue(func() string {
	hash := sha256.New()
	for _, script := range Definitions() {
		hash.Write([]byte(script.SQL))
	}
	return hex.EncodeToString(hash.Sum(nil))
})

// scripts cannot fail, since the patterns are constant and the files embedded.
func scripts(pattern string) []Script {
	names, _ := fs.Glob(files, pattern)
	all := make([]Script, len(names))
	for i, name := range names {
		text, _ := files.ReadFile(name)
		all[i] = Script{Name: name, SQL: string(text)}
	}
	return all
}
