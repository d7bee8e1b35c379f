// Package migrations embeds the SQL that builds the schema lineage. A released
// file is never edited: a change is a new file.
package migrations

import "embed"

// Files holds the migrations, numbered in the order in which they apply.
//
//go:embed *.sql
var Files embed.FS
