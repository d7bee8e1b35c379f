//go:build interop

package postgres_test

import (
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

// leftBehindSQL lists what a client could leave in a pooler's server connection for the next.
const leftBehindSQL = `
SELECT name || ' = ' || setting FROM pg_settings
WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding', 'standard_conforming_strings')
UNION ALL SELECT name FROM unnest('{headwater.earlier,headwater.room_at}'::text[]) name WHERE current_setting(name, true) <> ''
UNION ALL SELECT statement FROM pg_prepared_statements
UNION ALL SELECT mode FROM pg_locks WHERE locktype = 'advisory'`

func TestBehindAPoolerInTransactionMode(t *testing.T) {
	t.Parallel()
	source := capturetest.NewSource(t, capturetest.StartServer(t, pgserver.PostgresOptions{}), capturetest.NewStore(t))
	admin, reader := testenv.Pooler(t, source.AdminURL()), testenv.Pooler(t, source.ReaderURL())
	options := capture.InstallOptions{Roles: []string{capturetest.Writer}, Reader: capturetest.Reader}
	for range 2 {
		_, err := capture.Install(t.Context(), admin, options)
		must(t, err)
	}
	writer := testenv.Pooler(t, source.WriterURL())
	capturetest.Exec(t, writer, "CREATE TABLE s (a int, b int); CREATE TABLE t (v int)",
		"CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT b FROM s); END'")

	config := source.Config()
	config.Source = reader
	for _, value := range []string{"a", "f()"} {
		capturetest.Exec(t, writer, "INSERT INTO t SELECT "+value+" FROM s")
		must(t, capture.Run(t.Context(), config))
	}
	source.Expect("s.a -> t.v", "s.b -> t.v")
	source.ExpectBlindSpots()

	config.Source = writer
	if err := capture.Run(t.Context(), config); err == nil || !strings.Contains(err.Error(), "--reader") {
		t.Errorf("a captured role was not refused as the reader: %v", err)
	}
	must(t, capture.Uninstall(t.Context(), admin))
	for _, url := range []string{admin, reader} {
		if left := capturetest.Connect(t, url+"?default_query_exec_mode=exec").Strings(leftBehindSQL); len(left) > 0 {
			t.Errorf("the next client gets %q", left)
		}
	}
}

// Before 17 there is no login trigger, so capture run alone pauses new sessions.
func TestBudgetWithoutALoginTrigger(t *testing.T) {
	t.Parallel()
	server := capturetest.StartServer(t, pgserver.PostgresOptions{Version: 16})
	source := capturetest.NewSource(t, server, capturetest.NewStore(t))
	source.Admin("ALTER ROLE " + capturetest.Reader + " SET default_transaction_read_only = on")
	source.Install(capture.InstallOptions{LogBudget: "1MB"})
	logsTrees := func() bool {
		session := capturetest.Connect(t, source.WriterURL())
		defer session.End()
		return slices.Equal(session.Strings("SHOW debug_print_parse"), []string{"on"})
	}
	source.Write("SELECT '" + strings.Repeat("x", 300_000) + "'")
	if !logsTrees() {
		t.Fatal("the role was paused with nothing to pause it")
	}
	source.Capture()
	source.Capture()
	if spots := strings.Join(source.BlindSpots(), "\n"); logsTrees() || !strings.Contains(spots, "past its budget") {
		t.Errorf("past the budget, the role logs trees: %t; the blind spots are %q", logsTrees(), spots)
	}
	source.Install(capture.InstallOptions{LogBudget: "1GB"})
	if !logsTrees() {
		t.Error("a larger budget did not end the pause")
	}
}
