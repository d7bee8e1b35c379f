//go:build !interop

package safety_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

var earlier = flag.String("earlier", "", "absolute path of a `folder` with the ingest and query to upgrade from; by default, the same build")

const countRowsSQL = `
	SELECT relname || ' ' || (xpath('//n/text()', query_to_xml('SELECT count(*) AS n FROM ' || oid::regclass, false, false, '')))[1]
	FROM pg_class WHERE relnamespace = 'lineage'::regnamespace AND relkind = 'r'`

// A store, an event log, an installation and a state folder are handed from one build to the next.
func TestAnUpgradeLosesNothing(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(testenv.SharedDir(t), "stack")
	w := watched{startDev(t, *earlier, dir), capturetest.NewSource(t, startServer(t, 0), nil)}
	capture := func() {
		w.MustIngest(w.runArguments("--once")...)
		w.awaitNoLag()
	}
	w.install(capturetest.Writer)
	w.source.Write("CREATE TABLE s (a int, b int, c int, d int, e int, unused int); CREATE TABLE t (v int)", useOfA,
		"CREATE VIEW v AS SELECT sum(v) FROM t", "CREATE TABLE u (LIKE v)", "INSERT INTO u TABLE v",
		"ALTER TABLE u RENAME TO renamed")
	open := capturetest.Connect(t, w.source.WriterURL())
	open.Run("CREATE TEMP TABLE scratch (b int)", "INSERT INTO scratch SELECT b FROM s", "BEGIN", "INSERT INTO t SELECT c FROM s")
	others := append(runsWithCredentials(), openLineageWithSecret, databendWithSecret, rebuild("2026-09-01", "a", ""))
	for _, path := range []string{"e2e/testdata/events/view-ctas-rename.jsonl", "history/openlineage/testdata/lake.jsonl"} {
		events, err := os.ReadFile(filepath.Join(testenv.Root(t), path))
		must(t, err)
		others = append(others, string(events))
	}
	w.MustIngest("publish", w.File([]byte(strings.Join(others, "\n"))))
	capture()
	w.Rows("CREATE VIEW public.mine AS SELECT source, source_column, target, target_column, flow FROM lineage.column_edges")
	const mineSQL = "SELECT DISTINCT mine::text FROM public.mine"
	before := w.Rows(mineSQL)

	// These writes are still unread at the upgrade.
	role, url := w.newWriter()
	capturetest.Exec(t, url, "INSERT INTO t SELECT d FROM s")
	w.source.Admin("DROP ROLE " + role)
	open.Run("INSERT INTO t SELECT b FROM scratch", "COMMIT")
	if code := w.consumer.Stop(); code != 0 {
		t.Fatalf("the stack exited with %d", code)
	}

	w.site = startDev(t, "", dir)
	defer w.consumer.Stop()
	wantLines(t, w.Rows(mineSQL), before...)
	wantLines(t, w.holdersOfSecret())
	wantLines(t, w.Rows("SELECT DISTINCT coalesce(process ->> 'origin', 'no origin') FROM lineage.edges"), "capture", "databend", "native", "openlineage")

	w.install(capturetest.Writer)
	open.Run("INSERT INTO t SELECT e FROM s")
	capture()
	for _, column := range []string{"a", "b", "c", "d", "e"} {
		if pairs := w.pairs(); !slices.Contains(pairs, "s."+column+" -> t.v") {
			t.Errorf("s.%s does not reach t.v in %q", column, pairs)
		}
	}
	w.wantPass("s.unused")

	graph, rows := w.Graph(), w.Rows(countRowsSQL)
	w.Rows("DELETE FROM lineage._offset")
	w.awaitNoLag()
	wantLines(t, w.Rows(countRowsSQL), rows...)
	wantLines(t, w.Graph(), graph...)
	wantLines(t, w.holdersOfSecret())
}

// awaitNoLag is settle for a topic with several partitions.
func (s site) awaitNoLag() {
	s.T.Helper()
	s.consumer.Await(func() error {
		got := s.Query("status", "--format=json")
		var status struct{ Lag *int }
		if err := json.Unmarshal([]byte(got.Stdout), &status); err != nil || status.Lag == nil || *status.Lag > 0 {
			return fmt.Errorf("the status is %+v", got)
		}
		return nil
	})
}
