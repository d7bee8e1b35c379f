package pgstore

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/lineage"
)

var storyQuestions = map[string]string{
	"pairs": `SELECT concat(source, '.', source_column, ' -> ', target, '.', target_column,
	                        ' ' || nullif(flow, 'IDENTITY'), ' ' || nullif(source_status, 'ACTIVE'),
	                        ' through ' || through::text, ' ' || (process ->> 'bridge'), ' = ' || expression)
	          COLLATE "C" FROM lineage.column_edges ORDER BY 1`,
	"indirect": `SELECT concat(source, '.' || source_column, ' -> ', target, ' ', flow, ' through ' || through::text)
	             COLLATE "C" FROM lineage.indirect_edges ORDER BY 1`,
	"origins": `SELECT source, target, flow, process ->> 'origin', process ->> 'evidence' FROM lineage.column_edges ORDER BY 1, 2`,
	// Which columns a walk from each reaches, and any that the walk back does not find.
	"reach": `WITH c AS (SELECT object || '.' || column_name AS name FROM lineage.columns),
	          down AS (SELECT name AS a, target || '.' || target_column AS b FROM c, lineage.trace(name, 'COLUMN', 'DOWNSTREAM')),
	          up AS (SELECT source || '.' || source_column AS a, name AS b FROM c, lineage.trace(name, 'COLUMN', 'UPSTREAM'))
	          SELECT a || ': ' || string_agg(concat(b, CASE WHEN NOT two_way THEN ' ONE WAY' END), ' ' ORDER BY b COLLATE "C")
	          FROM (SELECT a, b, count(*) = 2 FROM (SELECT DISTINCT * FROM down UNION ALL SELECT DISTINCT * FROM up) found
	                GROUP BY a, b) found(a, b, two_way)
	          GROUP BY a ORDER BY a COLLATE "C"`,
	"edges": `SELECT concat(source, ' -> ', target, ' ', kind, ' ', process ->> 'query_id', ' ' || nullif(source_status, 'ACTIVE'))
	          COLLATE "C" FROM lineage.edges ORDER BY 1`,
	"objects": `SELECT concat(object, '#' || id, ' ', domain, ' ', status) COLLATE "C" FROM lineage.objects ORDER BY 1`,
	"columns": `SELECT concat(object, '(', string_agg(concat(column_name, '#' || column_id, CASE WHEN masked THEN '!' END), ','
	                                                  ORDER BY position), ')')
	            COLLATE "C" FROM lineage.columns GROUP BY object ORDER BY 1`,
	"gaps": `SELECT target, target_column, reason, query_id FROM lineage.gaps ORDER BY 1, 2, 3`,
}

// TestStories runs the files of testdata/stories. "tell" starts a story in a new
// tenant, and "then" goes on with it. The other commands ask, or collect. Before
// it is asked anything, a story is also told backwards and all at once.
func TestStories(t *testing.T) {
	datadriven.Walk(t, "testdata/stories", func(t *testing.T, path string) {
		t.Parallel()
		var (
			store     = migratedStore(t)
			teller    story
			tenant    string
			told      []lineage.Statement
			collected bool
		)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			switch d.Cmd {
			case "tell", "then":
				if d.Cmd == "tell" {
					teller, tenant, told, collected = story{}, d.Pos, nil, false
				}
				for _, statement := range teller.tell(tenant, d.Input) {
					check(t, store.Write(t.Context(), batchOf(statement)))
					told = append(told, statement)
				}
				if !collected {
					expectConvergence(t, store, tenant, d.Pos, told)
				}
				return ""
			case "collect":
				collected = true
				return collect(t, store, d)
			case "ask":
				return answer(store, tenant, d.Input)
			default:
				return answer(store, tenant, storyQuestions[d.Cmd])
			}
		})
	})
}

func expectConvergence(t *testing.T, store *Store, tenant, position string, told []lineage.Statement) {
	t.Helper()
	retell := func(tenant string) []lineage.Statement {
		statements := slices.Clone(told)
		for i := range statements {
			statements[i].Tenant = tenant
		}
		return statements
	}
	backwards, atOnce := position+" backwards", position+" at once"
	for _, statement := range slices.Backward(retell(backwards)) {
		check(t, store.Write(t.Context(), batchOf(statement)))
	}
	check(t, store.Write(t.Context(), batchOf(append(retell(atOnce), retell(atOnce)...)...)))
	want := convergent(t, store, tenant)
	for _, other := range []string{backwards, atOnce} {
		if got := convergent(t, store, other); got != want {
			t.Fatalf("%s:\n%s\nin order:\n%s", other, got, want)
		}
	}
	_, err := store.pool.Exec(t.Context(), `
		WITH jobs AS (DELETE FROM lineage._job WHERE tenant = ANY ($1) RETURNING target),
		edges AS (DELETE FROM lineage._edge WHERE target IN (SELECT target FROM jobs))
		DELETE FROM lineage._object WHERE tenant = ANY ($1)`, []string{backwards, atOnce})
	check(t, err) // collection counts every tenant's rows
}

// collect takes the retentions that have run out as its arguments.
func collect(t *testing.T, store *Store, d *datadriven.TestData) string {
	t.Helper()
	retention := DefaultRetention()
	if d.HasArg("dropped") {
		retention.Dropped = 0
	}
	if d.HasArg("tombstones") {
		retention.Tombstone = 0
	}
	if d.HasArg("dml-before") {
		var second int
		d.ScanArgs(t, "dml-before", &second)
		retention.DML = time.Since(storyStart.Add(time.Duration(second) * time.Second))
	}
	planned, err := store.Collect(t.Context(), retention, true)
	check(t, err)
	removed, err := store.Collect(t.Context(), retention, false)
	check(t, err)
	if !maps.Equal(planned, removed) {
		t.Errorf("%s: the dry run counted %v, and the collection %v", d.Pos, planned, removed)
	}
	var report strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(removed)) {
		if removed[kind] > 0 {
			fmt.Fprintln(&report, removed[kind], kind)
		}
	}
	return report.String()
}

func answer(store *Store, tenant, sql string) string {
	lines, err := textRows(store, tenant, sql)
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.TrimSpace(fmt.Sprintf("error %s: %s\n%s", server.Code, server.Message, server.Hint))
	} else if err != nil {
		return err.Error()
	}
	return strings.Join(lines, "\n")
}
