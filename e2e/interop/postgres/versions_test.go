//go:build interop

package postgres_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
)

func TestCasesOnEveryVersion(t *testing.T) {
	type mode struct {
		name     string
		client   capturetest.Client
		nested   bool
		settings map[string]string
	}
	simple := mode{name: "psql", client: capturetest.Psql}
	extended := mode{name: "extended", client: capturetest.Extended}
	// log_statement moves a statement's text out of the record that ends it.
	audited := mode{name: "extended,log_statement", client: capturetest.Extended, settings: map[string]string{
		"log_statement": "all", "log_connections": "on", "log_disconnections": "on",
	}}
	nestedExtended := mode{name: "extended,nested", client: capturetest.Extended, nested: true}

	store := capturetest.NewStore(t)
	for version, modes := range map[int][]mode{15: {simple}, 16: {audited}, 17: {simple}, 18: {extended, nestedExtended}} {
		for _, mode := range modes {
			t.Run(fmt.Sprintf("%d/%s", version, mode.name), func(t *testing.T) {
				t.Parallel()
				server := capturetest.StartServer(t, pgserver.PostgresOptions{Version: version, Settings: mode.settings})
				source := capturetest.NewSource(t, server, store)
				source.Install(capture.InstallOptions{Nested: mode.nested})
				for _, c := range capturetest.Cases(t) {
					if c.Since > version {
						continue
					}
					t.Run(c.Name, func(t *testing.T) { c.Check(t, source, mode.client) })
				}
			})
		}
	}
}

func TestCreateTableAsOn15IsAGapThatSaysWhy(t *testing.T) {
	t.Parallel()
	server := capturetest.StartServer(t, pgserver.PostgresOptions{Version: 15})
	source := capturetest.Installed(t, server, capturetest.NewStore(t))
	source.Write("CREATE TABLE s (a int)", "CREATE TABLE t AS SELECT a FROM s", "DO $$ BEGIN CREATE TABLE u AS SELECT a FROM s; END $$")
	source.Capture()
	source.Expect("gap t", "gap u")
	reasons := source.Query("SELECT reason FROM lineage.gaps WHERE target_namespace = $1")
	if slices.ContainsFunc(reasons, func(reason string) bool { return !strings.Contains(reason, "PostgreSQL 15") }) {
		t.Errorf("the reasons do not name the version: %q", reasons)
	}
}

func TestNamesakeSQLFunctionsAreToldApartOn15(t *testing.T) {
	t.Parallel()
	server := capturetest.StartServer(t, pgserver.PostgresOptions{Version: 15})
	source := capturetest.Installed(t, server, capturetest.NewStore(t))
	source.Write("CREATE SCHEMA other; CREATE TABLE s (a int, b int); CREATE TABLE t (v int); CREATE TABLE u (v int)",
		"CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'TRUNCATE t'",
		"CREATE FUNCTION other.wipe() RETURNS void LANGUAGE sql AS 'TRUNCATE u'",
		"INSERT INTO t SELECT a FROM s; INSERT INTO u SELECT a FROM s", "SELECT wipe()",
		"INSERT INTO t SELECT b FROM s; INSERT INTO u SELECT b FROM s")
	source.Capture()
	source.Expect("s.b -> t.v", "s.a -> u.v", "s.b -> u.v")
}
