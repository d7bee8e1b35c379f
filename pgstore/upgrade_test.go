package pgstore

import (
	"bytes"
	"errors"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"headwater/extractor"
	"headwater/history"
	"headwater/internal/testing/testenv"
	"headwater/lineage"
	"headwater/migrations"
)

// schema7Store returns a store as the last release with schema version 7 left it.
func schema7Store(t *testing.T, folder string) *Store {
	t.Helper()
	store := openAt(t, testenv.Database(t))
	conn, err := store.pool.Acquire(t.Context())
	check(t, err)
	defer conn.Release()
	exec := func(sql string) {
		_, err := conn.Exec(t.Context(), sql)
		check(t, err)
	}
	exec(`CREATE SCHEMA lineage;` + createVersionTableSQL)
	for _, script := range migrations.Numbered()[:7] {
		exec(script.SQL)
	}
	exec(`INSERT INTO lineage._migration (version_id, is_applied) SELECT generate_series(0, 7), true`)
	dump, err := os.ReadFile(folder + "/rows.sql")
	check(t, err)
	for table := range strings.SplitSeq(strings.TrimSuffix(string(dump), "\\.\n"), "\\.\n") {
		command, rows, _ := strings.Cut(table, "\n")
		_, err := conn.Conn().PgConn().CopyFrom(t.Context(), strings.NewReader(rows), command)
		check(t, err)
	}
	return store
}

// replaySchema7 writes the old events one at a time, and returns how many were refused.
func replaySchema7(t *testing.T, store *Store, folder string) (refused int) {
	t.Helper()
	log, err := os.ReadFile(folder + "/events.jsonl")
	check(t, err)
	converter := history.NewConverter(history.Options{}, extractor.Extract, history.DefaultCacheBytes)
	for line := range bytes.Lines(log) {
		converted, err := converter.Convert(line)
		if err == nil {
			record := lineage.Record{Statements: converted.Statements, RunPiece: converted.RunPiece, Heartbeat: converted.Heartbeat}
			err = store.Write(t.Context(), lineage.Batch{Records: []lineage.Record{record}, AssembleRun: history.AssembleRun})
		}
		if _, isRefusal := errors.AsType[*lineage.RejectError](err); isRefusal {
			refused++
		} else {
			check(t, err)
		}
	}
	return refused
}

const (
	// A user's view. The namespace clock has what the upgrade must change.
	usersViewSQL = `
		CREATE VIEW public.mine AS SELECT line FROM (
		  SELECT concat_ws(' ', source_namespace, source, source_column, target_namespace, target, target_column, flow,
		                   source_status, last_seen, process ->> 'query_id') FROM lineage.column_edges
		  UNION ALL
		  SELECT concat_ws(' ', source_namespace, source, target_namespace, target, kind, first_seen) FROM lineage.edges
		  UNION ALL
		  SELECT concat_ws(' ', source_namespace, source, source_column, target, flow) FROM lineage.indirect_edges
		  UNION ALL
		  SELECT concat_ws(' ', target_namespace, target, target_column, reason) FROM lineage.gaps
		  UNION ALL
		  SELECT concat_ws(' ', namespace, object, id, status) FROM lineage.objects
		  UNION ALL
		  SELECT concat_ws(' ', namespace, object, column_name, column_id, position) FROM lineage.columns
		  UNION ALL
		  SELECT concat_ws(' ', namespace, source, last_heartbeat) FROM lineage.sources
		  UNION ALL
		  SELECT concat_ws(' ', distance, target) FROM lineage.trace('till.net', 'COLUMN', 'DOWNSTREAM')) lines(line)
		WHERE line !~ '\mclock\M'`
	countRowsSQL = `
		SELECT (SELECT count(*) FROM lineage._object), (SELECT count(*) FROM lineage._job WHERE namespace <> 'clock'),
		       (SELECT count(*) FROM lineage._edge WHERE source_namespace <> 'clock'), (SELECT count(*) FROM lineage._run_piece),
		       (SELECT count(*) FROM lineage._run_job), (SELECT count(*) FROM lineage._heartbeat)`
	// The columns that hold the password, as text or as bytes.
	leaksSQL = `
		SELECT relname || '.' || attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
		WHERE CASE WHEN relnamespace = 'lineage'::regnamespace AND relkind = 'r' AND NOT attisdropped
		           THEN query_to_xml(format('SELECT %I::text FROM %s', attname, c.oid::regclass), false, false, '')::text
		                ~ 'hunter2|68756e74657232' END
		ORDER BY 1`
	closedViewsSQL = `
		SELECT relname FROM pg_class WHERE relnamespace = 'lineage'::regnamespace AND relkind = 'v'
		  AND NOT starts_with(relname, '_') AND NOT has_table_privilege('public', oid, 'SELECT')`
	originsSQL = `SELECT DISTINCT target, process ->> 'origin' FROM lineage.edges WHERE target ~ 'shop.*(board|planned|report)$' ORDER BY 1, 2`
	clockSQL   = `SELECT source, target_column FROM lineage.column_edges WHERE target_namespace = 'clock' ORDER BY 1`
)

func TestAStoreOfSchema7OpensWhole(t *testing.T) {
	t.Parallel()
	const folder = "testdata/schema7"
	store := schema7Store(t, folder)
	_, err := store.pool.Exec(t.Context(), usersViewSQL+`; REVOKE SELECT ON lineage.dead_letters FROM PUBLIC`)
	check(t, err)
	const mineSQL = `SELECT DISTINCT line COLLATE "C" FROM public.mine ORDER BY 1`
	want := mustRows(t, store, "", mineSQL)
	for i, line := range want {
		want[i] = regexp.MustCompile(`\w+:hunter2@|;password=hunter2`).ReplaceAllString(line, "")
	}
	want = slices.Compact(slices.Sorted(slices.Values(want)))
	if leaks := mustRows(t, store, "", leaksSQL); len(want) < 100 || len(leaks) < 5 {
		t.Fatalf("the old store gives only %d lines, and has the password only in %v", len(want), leaks)
	}

	check(t, store.Migrate(t.Context()))
	expectRows(t, store, "", mineSQL, want...)
	expectRows(t, store, "", leaksSQL)
	expectRows(t, store, "", closedViewsSQL, "dead_letters")
	expectRows(t, store, "", originsSQL,
		"default.shop.report databend", "shop.public.board capture", "shop.public.planned bind", "shop.report native", "shop.report openlineage")
	expectRows(t, store, "", `SELECT DISTINCT process ->> 'query_text' FROM lineage.edges WHERE target = 'db.b'`, "kept 'as written'")
	// Two spellings of a namespace have become one.
	expectRows(t, store, "", `SELECT distance, target FROM lineage.trace('north.id', 'COLUMN', 'DOWNSTREAM')`, "1 shop.orders", "2 shop.report")
	// What OpenLineage invented is gone, and what was dated 2099 stays.
	expectRows(t, store, "", clockSQL, "db.ahead x")

	counts := mustRows(t, store, "", countRowsSQL)
	if refused := replaySchema7(t, store, folder); refused != 2 {
		t.Errorf("%d events were refused, want the two of 2099", refused)
	}
	expectRows(t, store, "", countRowsSQL, counts...)
	expectRows(t, store, "", mineSQL, want...)
	expectRows(t, store, "", leaksSQL)
	expectRows(t, store, "", `SELECT process ->> 'origin' FROM lineage.edges WHERE target = 'shop.report' ORDER BY 1`, "openlineage", "substrait")

	// The events of 2099 silence neither the one that they had retired, nor later ones.
	expectRows(t, store, "", clockSQL, "db.a x", "db.ahead x")
	const october2026 = "@213000000 "
	check(t, store.Write(t.Context(), batchOf(new(story).tell("",
		october2026+"overwrite clock/db.t#2(x#1) <- clock/db.renamed#1(x#1) x>x ; put clock/db.renamed#1(x#1)")...)))
	expectRows(t, store, "", clockSQL, "db.renamed x")
}

func TestAnUpgradeLeavesAPasswordOnlyInADeadLettersPayload(t *testing.T) {
	t.Parallel()
	const folder = "testdata/schema7/secrets"
	store := schema7Store(t, folder)
	before := mustRows(t, store, "", leaksSQL)
	for _, column := range []string{
		"_edge.source_name", "_job.gap_reasons", "_job.stamp", "_object.dropped_as_of", "_object.purged_before",
		"_object.retired_before", "_object.state", "_run_piece.payload", "_withdrawal.withdrawn_before",
	} {
		if !slices.Contains(before, column) {
			t.Fatalf("the old store has no password in %s, only in %v", column, before)
		}
	}
	const graphSQL = `
		SELECT regexp_replace(line, '[a-z:/]*hunter2@', '', 'g') COLLATE "C" FROM (
		  SELECT concat_ws(' ', replace(source, '://', ' '), target) FROM lineage.edges WHERE target <> 'shop.j'
		  UNION ALL SELECT concat_ws(' ', target, replace(reason, '://', ' ')) FROM lineage.gaps WHERE target <> 'shop.public.orders'
		  UNION ALL SELECT object FROM lineage.objects WHERE status = 'DROPPED') lines(line) ORDER BY 1`
	graph := mustRows(t, store, "", graphSQL)

	check(t, store.Migrate(t.Context()))
	expectRows(t, store, "", leaksSQL, "_dead_letter.payload")
	expectRows(t, store, "", graphSQL, graph...)

	// What was stored under a loose name is a gap, until a collection has moved it.
	expectRows(t, store, "", `SELECT reason FROM lineage.gaps WHERE target = 'shop.public.orders'`,
		"a job reads or writes shop.orders, which may be this table")
	_, err := store.Collect(t.Context(), Retention{Dropped: math.MaxInt64, Tombstone: math.MaxInt64, Run: math.MaxInt64,
		DeadLetter: math.MaxInt64}, false)
	check(t, err)
	expectRows(t, store, "", `SELECT source FROM lineage.edges WHERE target = 'shop.j'`, "shop.public.orders")

	const countGapsSQL = `SELECT count(*) FROM lineage._job WHERE gap_reasons IS NOT NULL`
	gapRows := mustRows(t, store, "", countGapsSQL)
	expectRows(t, store, "", `SELECT count(*) FROM lineage._job WHERE target_name = 'shop.b' AND handle IS NOT NULL`, "2")
	if refused := replaySchema7(t, store, folder); refused != 1 {
		t.Errorf("%d events were refused, want the one dead letter", refused)
	}
	expectRows(t, store, "", leaksSQL, "_dead_letter.payload")
	expectRows(t, store, "", countGapsSQL, gapRows...)
}
