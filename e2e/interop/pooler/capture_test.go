//go:build interop

package pooler

import (
	"slices"
	"strings"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

func TestCaptureLeavesNothingInAPooledSession(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	source := capturetest.NewSource(t, capturetest.StartServer(t, pgserver.PostgresOptions{}), nil)
	admin, reader := testenv.Pooler(t, source.AdminURL()), testenv.Pooler(t, source.ReaderURL())
	before := map[string][]string{admin: sessionState(t, admin), reader: sessionState(t, reader)}
	ingest := func(arguments ...string) string {
		t.Helper()
		printed := s.MustIngest(arguments...).Stdout
		for pooled, state := range before {
			if after := sessionState(t, pooled); !slices.Equal(after, state) {
				t.Fatalf("the session had %q, and after %s it has %q", state, arguments[:2], after)
			}
		}
		return printed
	}
	for range 2 {
		ingest("capture", "install", "--source", admin, "--role", capturetest.Writer, "--reader", capturetest.Reader)
	}
	writer := testenv.Pooler(t, source.WriterURL())
	capturetest.Exec(t, writer, "CREATE TABLE s (a int, b int); CREATE TABLE t (v int)",
		"CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT b FROM s); END'")

	run := []string{"capture", "run", "--once", "--stdout", "--state-dir", source.StateDir, "--source"}
	var events string
	for _, value := range []string{"a", "f()"} {
		capturetest.Exec(t, writer, "INSERT INTO t SELECT "+value+" FROM s")
		events += ingest(append(run, reader)...)
	}
	s.Load(s.File([]byte(events)))
	got := s.Rows("SELECT source_column FROM lineage.column_edges UNION ALL SELECT reason FROM lineage.gaps " +
		"UNION ALL SELECT reason FROM lineage.blind_spots")
	if !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("the sources of t.v, the gaps and the blind spots are %q", got)
	}

	if refused := s.Ingest(append(run, writer)...); refused.Code == 0 || !strings.Contains(refused.Stderr, "--reader") {
		t.Errorf("a captured role was not refused as the reader: %+v", refused)
	}
	ingest("capture", "uninstall", "--source", admin)
}
