//go:build interop

package dbt_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/check"
	"headwater/internal/source/dbt"
	"headwater/internal/source/scan"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

// outsideReader is a dashboard's query, which dbt knows nothing of.
const outsideReader = `SELECT region, total FROM public_marts.by_region WHERE total > 0`

// An edit replaces texts in the project's models: a file, then what goes, then what comes.
type edit struct {
	name    string
	changes [][3]string
	// values are the columns that would hold other values, where nothing fails.
	values string
}

var edits = []edit{
	{
		name: "a rename that is mended downstream, a recomputed column and a comment",
		changes: [][3]string{
			{"stg_orders", "select id, customer_id,", "-- Renamed.\nselect id, customer_id as buyer_id,"},
			{"order_lines", "stg_orders.customer_id", "stg_orders.buyer_id"},
			{"stg_orders", "amount - discount", "amount - 2 * discount"},
		},
		// daily filters on the value, so all its rows may differ.
		values: `"Lines".net by_region.total daily.day daily.value order_facts.value stg_orders.net`,
	},
	{
		name:    "a filter, and a column that only an outside reader names",
		changes: [][3]string{{"daily", "0.125", "0.25"}, {"by_region", "as total", "as sum_of_net"}},
		values:  "daily.day daily.value",
	},
	{
		name: "a dropped column and a retyped one, which each break another model",
		changes: [][3]string{
			{"stg_orders", ", placed_at from", " from"}, {"stg_orders", "amount - discount", "(amount - discount)::text"},
		},
	},
}

func TestCheckSaysWhatABuildFailsOn(t *testing.T) {
	db, store := scantest.New(t, 0), capturetest.NewStore(t)
	db.Owner(`CREATE SCHEMA raw; GRANT USAGE ON SCHEMA raw TO ` + scantest.Scanner + `;
		CREATE TABLE raw.customers (id int, email text, country text, changed_at timestamp);
		CREATE TABLE raw.orders (id int, customer_id int, amount numeric, discount numeric, note text, placed_at timestamp);
		INSERT INTO raw.customers VALUES (1, 'A@example.org', 'de', '2026-01-01');
		INSERT INTO raw.orders VALUES (1, 1, 10, 1, '', '2026-01-02')`)
	project, stored := t.TempDir(), store.Lineage(t, "pg")
	must(t, os.CopyFS(project, os.DirFS("testdata/shop")))
	testenv.Dbt(t, project, db.OwnerURL(), "build")
	db.Owner("GRANT USAGE ON SCHEMA public_marts TO " + scantest.Scanner)
	db.App(outsideReader)
	_, err := dbt.Run(t.Context(), dbt.Config{Folder: project, Source: db.ScannerURL(), Sink: stored, Namespace: "pg"})
	must(t, err)
	must(t, scan.Run(t.Context(), scan.Config{Source: db.ScannerURL(), Sink: stored, Namespace: "pg", Once: true}))

	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			defer e.apply(t, project)()
			testenv.Dbt(t, project, db.OwnerURL(), "compile")
			result := testenv.Run(t, nil, testenv.Binary(t, "query"), "check", "--dbt", project, "--source", db.ScannerURL(),
				"--database-url", store.URL, "--min-watch", "0", "--format", "json")
			var report check.Report
			if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
				t.Fatalf("%+v", result)
			}
			breaks, values := summarize(t, report)
			if want := failuresOfBuild(t, db, project); !slices.Equal(breaks, want) || (result.Code == 1) != (len(want) > 0) {
				t.Errorf("the check exits %d and says %q, but these fail: %q\n%s", result.Code, breaks, want, result.Stdout)
			}
			if e.values != "" && values != e.values {
				t.Errorf("values would change in %s, want %s", values, e.values)
			}
		})
	}
}

func (e edit) apply(t *testing.T, project string) (undo func()) {
	t.Helper()
	originals := map[string][]byte{}
	for _, change := range e.changes {
		path := filepath.Join(project, "models", change[0]+".sql")
		text, err := os.ReadFile(path)
		if must(t, err); !strings.Contains(string(text), change[1]) {
			t.Fatalf("%s lacks %q", path, change[1])
		}
		if originals[path] == nil {
			originals[path] = text
		}
		must(t, os.WriteFile(path, []byte(strings.Replace(string(text), change[1], change[2], 1)), 0o600))
	}
	return func() {
		for path, text := range originals {
			must(t, os.WriteFile(path, text, 0o600))
		}
	}
}

func summarize(t *testing.T, report check.Report) (breaks []string, values string) {
	t.Helper()
	var columns []string
	for _, f := range report.Findings {
		switch {
		case f.Verdict == check.Breaks && f.Kind == "query" && strings.Contains(f.QueryText, "by_region"):
			breaks = append(breaks, "the outside reader")
		case f.Verdict == check.Breaks && f.Kind != "exposure":
			breaks = append(breaks, f.Dependent)
		case f.Verdict == check.Unknown:
			t.Errorf("%+v", f)
		case strings.HasSuffix(f.Change, "would hold other values"):
			columns = append(columns, f.Object[strings.LastIndex(f.Object, ".")+1:]+"."+f.Column)
		}
	}
	slices.Sort(breaks)
	slices.Sort(columns)
	return slices.Compact(breaks), strings.Join(columns, " ")
}

// failuresOfBuild builds the project in a copy of the database, and returns what fails there.
func failuresOfBuild(t *testing.T, db *scantest.Database, project string) (failures []string) {
	t.Helper()
	clone := *db
	clone.T, clone.Name = t, db.Name+"_built"
	clone.Run(db.Server.URL(), "CREATE DATABASE "+clone.Name+" TEMPLATE "+db.Name+" OWNER "+scantest.Owner)
	defer clone.Run(db.Server.URL(), "DROP DATABASE "+clone.Name+" WITH (FORCE)")
	buildErr := testenv.TryDbt(t, project, clone.OwnerURL(), "build")
	text, err := os.ReadFile(filepath.Join(project, "target", "run_results.json"))
	must(t, err)
	var run struct {
		Results []struct {
			ID     string `json:"unique_id"`
			Status string
		}
	}
	must(t, json.Unmarshal(text, &run))
	readsWhatFailed := false
	for _, result := range run.Results {
		if result.Status == "error" {
			failures = append(failures, result.ID)
		}
		readsWhatFailed = readsWhatFailed || strings.HasSuffix(result.ID, ".by_region") && result.Status != "success"
	}
	if (buildErr != nil) != (len(failures) > 0) {
		t.Fatal(buildErr)
	}
	conn, err := pgx.Connect(t.Context(), clone.URL(scantest.App))
	must(t, err)
	defer conn.Close(context.WithoutCancel(t.Context()))
	if _, err := conn.Exec(t.Context(), outsideReader); err != nil && !readsWhatFailed {
		failures = append(failures, "the outside reader")
	}
	slices.Sort(failures)
	return failures
}
