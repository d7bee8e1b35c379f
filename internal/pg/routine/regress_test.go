package routine_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/extractor"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/testing/testenv"
	"headwater/lineage"
)

var scripts = flag.String("scripts", "testdata", "a folder of SQL scripts, such as src/test/regress/sql of PostgreSQL's source")

// Each body that the server accepts must be read, summarized and lowered to valid plans.
func TestEveryAcceptedBodyIsRead(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(*scripts, "*.sql"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts in %s: %v", *scripts, err)
	}
	var count tally
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			script, err := os.ReadFile(path)
			must(t, err)
			r := newScriptReader(t, &count)
			for _, statement := range sqltext.Split(strings.ToValidUTF8(string(script), "?")) {
				r.take(statement.Text)
			}
		})
	}
	if t.Logf("%+v", count); count.PLpgSQL == 0 {
		t.Error("the server accepted no body")
	}
}

type tally struct{ PLpgSQL, SQL, Triggers, WithGaps, Plans int }

type scriptReader struct {
	*testing.T
	conn   *pgx.Conn
	server *binder.Binder
	count  *tally
	// seen holds the versions of the routines, and the OIDs of the triggers, that have been read.
	seen map[any]bool
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newScriptReader(t *testing.T, count *tally) *scriptReader {
	dsn := testenv.Database(t)
	conn, err := pgx.Connect(t.Context(), dsn)
	must(t, err)
	server, err := binder.Connect(t.Context(), dsn)
	must(t, err)
	t.Cleanup(func() { _, _ = conn.Close(t.Context()), server.Close(t.Context()) })
	return &scriptReader{T: t, conn: conn, server: server, count: count, seen: map[any]bool{}}
}

// take runs only what defines objects within the database. A DO block is checked as a procedure's body.
func (r *scriptReader) take(sql string) {
	c := sqltext.NewCursor(sql)
	if block, ok := routine.Anonymous(sql); ok && block.Language == routine.PLpgSQL {
		sql = "CREATE OR REPLACE PROCEDURE block() LANGUAGE plpgsql AS $whole$" + block.Source + "$whole$"
		c = sqltext.NewCursor(sql)
	}
	if !c.TakeAny("create", "alter", "drop") {
		return
	}
	c.Take("or", "replace")
	c.TakeAny("temp", "temporary", "constraint")
	kind := c.Next()
	if !kind.IsAny("function", "procedure", "trigger", "table", "view", "type", "domain", "schema", "sequence") {
		return
	}
	if _, err := r.conn.Exec(r.Context(), sql); err != nil {
		if *scripts == "testdata" { // Other scripts have statements that are meant to fail.
			r.Errorf("%v in:\n%s", err, sql)
		}
		return
	}
	if kind.IsAny("function", "procedure", "trigger") {
		r.readNew()
	}
}

func (r *scriptReader) readNew() {
	definitions, err := routine.LoadDefinitions(r.Context(), r.server, nil)
	must(r, err)
	triggers, err := routine.LoadTriggers(r.Context(), r.server, nil)
	must(r, err)
	live := catalog.NewLive(r.Context(), r.server, r.server.Identity)
	code := routine.NewLibrary(r.server).Over(r.Context(), live, "")
	for _, d := range definitions {
		if r.seen[d.Version()] || d.Language != routine.PLpgSQL && d.Language != routine.SQL {
			continue
		}
		if r.seen[d.Version()] = true; d.Language == routine.SQL {
			r.count.SQL++
		} else {
			r.count.PLpgSQL++
		}
		if _, err := routine.Parse(d); err != nil {
			r.Errorf("%v in:\n%s", err, d.Source)
		}
		r.checkPieces(d)
		r.lower(code.Routine(d.OID, ""), code)
	}
	for _, trigger := range triggers {
		if !r.seen[trigger.OID] {
			r.seen[trigger.OID] = true
			r.count.Triggers++
			r.lower(code.Triggered(trigger, ""), code)
		}
	}
	must(r, code.Err())
}

// checkPieces finds a body that was cut in the wrong places: the server has checked the syntax of each right piece.
func (r *scriptReader) checkPieces(d *routine.Definition) {
	bound, err := routine.NewBinder(r.server).Bind(r.Context(), d, routine.Options{})
	must(r, err)
	for _, statement := range bound.Statements {
		if statement.Err != nil && strings.Contains(statement.Err.Error(), "syntax error") {
			r.Errorf("%v in %q of:\n%s", statement.Err, statement.Text, d.Source)
		}
	}
}

func (r *scriptReader) lower(summary *pgtree.Routine, code *routine.Catalog) {
	if summary == nil { // Its table is another session's.
		return
	}
	if i := slices.IndexFunc(summary.Steps, func(step *pgtree.Step) bool { return step.Gap != "" }); i >= 0 {
		r.count.WithGaps++
		r.Log(summary.Steps[i].Gap)
	}
	for _, write := range lowerWhole(r, summary, code) {
		r.count.Plans++
		if _, err := extractor.Extract(write.Plan); err != nil {
			r.Errorf("%s: %v", summary.Name, err)
		}
	}
}

// lowerWhole lowers a routine's writes, and one more that takes all that it gives.
func lowerWhole(t testing.TB, summary *pgtree.Routine, code pgtree.Catalog) []pgtree.Write {
	tree, err := pgtree.Parse("{QUERY :commandType 1 :targetList ({TARGETENTRY :expr {PARAM :paramkind 0 :paramid 1} :resjunk false})}")
	must(t, err)
	all := &pgtree.Value{Kind: pgtree.Computed, Operands: append([]*pgtree.Value{summary.Result}, summary.Rows...)}
	for _, set := range summary.Sets {
		all.Operands = append(all.Operands, set.Value)
	}
	whole := *summary
	whole.Steps = append(slices.Clip(whole.Steps), &pgtree.Step{
		Tree: tree, Parameters: []*pgtree.Value{all}, Columns: []string{"v"},
		New: &lineage.Relation{Name: "result", Columns: []lineage.Column{{Name: "v"}}},
	})
	writes, _ := pgtree.LowerWithin(pgtree.Run{Block: &whole}, code)
	return writes
}
