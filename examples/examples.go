// Package examples holds the SQL that `ingest demo` runs.
package examples

import "embed"

// Warehouse holds warehouse/*.sql, to be run in the order of their names in an
// empty database on PostgreSQL 15 or later.
//
//go:embed warehouse/*.sql
var Warehouse embed.FS

// Check holds a database's schema.sql and workload.sql, a migration.sql that breaks it, and mended.sql.
//
//go:embed check/*.sql
var Check embed.FS
