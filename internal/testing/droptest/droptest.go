// Package droptest holds the gate against the truth: it drops each column in turn on a
// real server, and runs the workload again.
package droptest

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"testing"

	"headwater/internal/answer"
	"headwater/internal/answer/gate"
	"headwater/internal/pg/pgserver"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture"
	"headwater/internal/source/scan"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/scantest"
	"headwater/pgstore"
)

var (
	//go:embed schema.sql
	schema string
	//go:embed workload.sql
	workload string
	//go:embed logged.sql
	logged string
	//go:embed once.sql
	once string
)

// rarely runs only after the sources have stopped, as a job at the year's end would.
// A rule that fires is a gap, which would fail the gate for every column of its tables.
const rarely = "SELECT by_steps(true); DELETE FROM accounts WHERE id = 2"

// inSteps is a job whose steps have a session each.
var inSteps = []string{"CREATE VIEW shared AS SELECT logged_in_shared_view FROM shaped", "DROP VIEW shared"}

func statementsOf(script string) (statements []string) {
	for _, statement := range sqltext.Split(script) {
		statements = append(statements, statement.Text)
	}
	return statements
}

// Run watches one database on a major version with both scan and capture, and judges the gate under each.
func Run(t *testing.T, version int) {
	server := capturetest.StartServer(t, pgserver.PostgresOptions{Version: version, Settings: scantest.Settings()})
	captureStore, scanStore := capturetest.NewStore(t), capturetest.NewStore(t)
	source := capturetest.NewSource(t, server, captureStore)
	source.Admin("CREATE EXTENSION pg_stat_statements", "GRANT pg_read_all_stats TO "+capturetest.Reader)
	source.Write(schema)
	source.Admin("SELECT pg_stat_statements_reset()")
	source.Install(capture.InstallOptions{})
	source.Write(statementsOf(workload)...)
	config := scan.Config{Source: source.ReaderURL(), Sink: scanStore.Lineage(t, "pg"), Namespace: "pg", Once: true}
	if err := scan.Run(t.Context(), config); err != nil {
		t.Fatal(err)
	}

	source.Write(statementsOf(once)...)
	source.Write(statementsOf(logged)...)
	for _, step := range slices.Repeat(inSteps, 2) {
		source.Write(step)
	}
	source.Capture()

	statements := slices.Concat(statementsOf(workload), statementsOf(logged), inSteps, []string{rarely})
	columns := capturetest.Connect(t, source.AdminURL()).Strings(`
		SELECT format('%s.%s.%s', relnamespace::regnamespace, relname, attname)
		FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
		WHERE c.oid >= 16384 AND relkind IN ('r', 'p') AND attnum > 0 AND attinhcount = 0
		  AND relnamespace::regnamespace::text IN ('public', 'sales')`)
	breakage := map[string]error{}
	for _, column := range columns {
		breakage[column] = drop(t, source, column, statements)
		if isSpare := strings.Contains(column, ".spare"); isSpare != (breakage[column] == nil) {
			t.Errorf("the schema misnames %s: dropping it gives %v", column, breakage[column])
		}
	}
	scanned := maps.Clone(breakage)
	maps.DeleteFunc(scanned, func(column string, _ error) bool {
		return strings.Contains(column, ".logged_") || strings.Contains(column, "_once.")
	})
	t.Run("scan", func(t *testing.T) { judge(t, scanStore.URL, scanned) })
	var doubted []string
	if server.Version() == 15 { // It logs no tree for CREATE TABLE AS, so that statement is a gap.
		doubted = []string{"sales.orders", "public.daily"}
	}
	t.Run("capture", func(t *testing.T) { judge(t, captureStore.URL, breakage, doubted...) })
}

// drop returns what fails without a column. Nothing that it does lasts.
func drop(t *testing.T, source *capturetest.Source, column string, statements []string) error {
	session := capturetest.Connect(t, source.AdminURL())
	defer session.End()
	dot := strings.LastIndex(column, ".")
	change := "ALTER TABLE " + column[:dot] + " DROP " + column[dot+1:]
	for _, statement := range append([]string{"BEGIN", change}, statements...) {
		if _, err := session.Exec(t.Context(), statement); err != nil {
			return err
		}
	}
	return nil
}

// judge asks the gate about each column. For those of the doubted tables, it may fail on a gap alone.
func judge(t *testing.T, storeURL string, breakage map[string]error, doubted ...string) {
	store, err := pgstore.Open(t.Context(), storeURL)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	policy := gate.DefaultPolicy()
	policy.MinWatch = 0
	err = store.Read(t.Context(), "", func(r *pgstore.Reader) error {
		for column, broken := range breakage {
			question := answer.ImpactQuestion{Names: []answer.Name{{Text: column}}, Policy: &policy}
			assessment, err := answer.Impact(t.Context(), r, question)
			if err != nil {
				return err
			}
			if slices.Contains(doubted, column[:strings.LastIndex(column, ".")]) && !assessment.Passes() {
				continue
			}
			// It must fail for the right reason: a doubt fails it for every column of a table.
			knows := false
			for _, objection := range assessment.Objections {
				knows = knows || objection.Kind == gate.Use || objection.Kind == gate.Dependent
			}
			if broken != nil && !knows {
				t.Errorf("the gate knows of nothing that relies on %s, whose drop gives %v", column, broken)
			}
			if broken == nil && !assessment.Passes() {
				t.Errorf("the gate fails %s, whose drop breaks nothing: %+v", column, assessment.Objections)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
