//go:build interop

package openlineage_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/extractor"
	"headwater/history"
	"headwater/internal/testing/testenv"
	"headwater/lineage"
)

// These tests hold what is kept of a text parser's guesses against the server's own plans.

func statementsIn(t *testing.T, name string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "guesses", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(text), ";\n"), ";\n")
}

func save(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func outputOf(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd.Args, err, output, &stderr)
	}
	return output
}

func newSource(t *testing.T) (url string, config *pgx.ConnConfig) {
	url = testenv.Database(t)
	for _, sql := range statementsIn(t, "schema.sql") {
		testenv.Rows(t, url, sql)
	}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	return url, config
}

// boundEvents returns an event for each statement, with the plan that the server binds it to.
func boundEvents(t *testing.T, url string, statements ...string) []byte {
	script := save(t, filepath.Join(t.TempDir(), "script.sql"), strings.Join(statements, ";\n"))
	return outputOf(t, exec.Command(testenv.Binary(t, "ingest"), "bind", "--source", url, script))
}

// A pair names its tables by the last part of their names.
type pair struct{ source, sourceColumn, target, targetColumn string }

// A reading is what some events come to.
type reading struct {
	pairs []pair
	// gaps and links hold a table and its column, and a source and its target.
	gaps, links map[[2]string]bool
}

func read(t *testing.T, events []byte) reading {
	t.Helper()
	var statements []lineage.Statement
	runs := map[string][]lineage.RunPiece{}
	for event := range bytes.Lines(events) {
		converted, err := history.NewConverter(history.Options{}, extractor.Extract, 0).Convert(event)
		if err != nil {
			t.Fatalf("%s: %v", event, err)
		}
		if statements = append(statements, converted.Statements...); converted.RunPiece != nil {
			runs[converted.RunPiece.RunID] = append(runs[converted.RunPiece.RunID], *converted.RunPiece)
		}
	}
	for _, pieces := range runs {
		statements = append(statements, history.AssembleRun(pieces)...)
	}
	r := reading{gaps: map[[2]string]bool{}, links: map[[2]string]bool{}}
	for _, statement := range statements {
		if statement.Lineage != nil {
			for _, target := range statement.Lineage.Targets {
				r.add(target)
			}
		}
	}
	return r
}

func (r *reading) add(target lineage.Target) {
	to := target.Relation.Name
	for _, gap := range target.Gaps {
		r.gaps[[2]string{to, gap.Column}] = true
	}
	for _, source := range target.Sources {
		r.links[[2]string{source.Relation.Name, to}] = true
		for _, edge := range source.Columns {
			if source.Relation.Name != to {
				r.pairs = append(r.pairs, pair{source.Relation.Name, edge.Source, to, edge.Target})
			}
		}
	}
}

// wantBorneOut returns how many pairs were kept.
func wantBorneOut(t *testing.T, kept, bound reading, describe func(target string) string) int {
	t.Helper()
	for _, p := range kept.pairs {
		if !slices.Contains(bound.pairs, p) && !kept.gaps[[2]string{p.target, p.targetColumn}] {
			t.Errorf("%s\nThe plan denies %v, and its column has no gap", describe(p.target), p)
		}
	}
	for _, p := range bound.pairs {
		hasGap := kept.gaps[[2]string{p.target, p.targetColumn}] || kept.gaps[[2]string{p.target, ""}]
		hasPairs := slices.ContainsFunc(kept.pairs, func(k pair) bool { return k.target == p.target })
		isObjectEdge := !hasPairs && kept.links[[2]string{p.source, p.target}]
		if !slices.Contains(kept.pairs, p) && !hasGap && !isObjectEdge {
			t.Errorf("%s\nThe plan has %v, which is missing without a word", describe(p.target), p)
		}
	}
	return len(kept.pairs)
}

func TestTheParsersGuessesAreCheckedAsAirflowSendsThem(t *testing.T) {
	t.Parallel()
	url, config := newSource(t)
	type trial struct {
		sql   string
		bound reading
	}
	var trials []trial
	statements := statementsIn(t, "writes.sql")
	for i, query := range statementsIn(t, "queries.sql") {
		statements = append(statements, fmt.Sprintf("CREATE TABLE t%d AS %s", i, query))
	}
	for _, sql := range statements {
		trials = append(trials, trial{sql, read(t, boundEvents(t, url, sql))})
	}
	testenv.Rows(t, url, "DO $$ BEGIN "+strings.Join(statements, ";")+"; END $$")
	var columns map[string][]string
	if err := json.Unmarshal([]byte(testenv.Rows(t, url, `
		SELECT json_object_agg(table_name, names)::text FROM (
		  SELECT table_name, array_agg(column_name ORDER BY ordinal_position) AS names
		  FROM information_schema.columns WHERE table_schema = 'public' GROUP BY 1) t`)[0]), &columns); err != nil {
		t.Fatal(err)
	}

	for name, known := range map[string]map[string][]string{"with schemas": columns, "without schemas": {}} {
		var requests bytes.Buffer
		for _, trial := range trials {
			_ = json.NewEncoder(&requests).Encode(map[string]any{
				"sql": trial.sql, "namespace": "postgres://db:5432", "database": config.Database, "columns": known,
			})
		}
		parser := exec.Command(filepath.Join(testenv.Tool(t, "dbt-openlineage"), "bin", "python"), "testdata/guesses/parse.py")
		parser.Stdin = &requests
		kept, all := 0, 0
		for i, event := range slices.Collect(bytes.Lines(outputOf(t, parser))) {
			kept += wantBorneOut(t, read(t, event), trials[i].bound, func(string) string { return name + ": " + trials[i].sql })
			all += len(trials[i].bound.pairs)
		}
		// To keep nothing would pass the checks above.
		if t.Logf("%s: kept %d pairs, and the plans have %d", name, kept, all); kept < all/4 {
			t.Errorf("%s: too few pairs were kept", name)
		}
	}
}

func TestDbtOl(t *testing.T) {
	t.Parallel()
	url, config := newSource(t)
	project, tools := t.TempDir(), filepath.Join(testenv.Tool(t, "dbt-openlineage"), "bin")
	save(t, filepath.Join(project, "dbt_project.yml"),
		"name: shop\nprofile: shop\nflags: {send_anonymous_usage_stats: false}\nmodels: {+materialized: table}")
	save(t, filepath.Join(project, "profiles.yml"), fmt.Sprintf(
		"shop: {target: t, outputs: {t: {type: postgres, host: %q, port: %d, user: %q, password: %q, dbname: %q, schema: public}}}",
		config.Host, config.Port, config.User, config.Password, config.Database))
	save(t, filepath.Join(project, "models", "sources.yml"),
		"sources: [{name: raw, schema: public, tables: [{name: orders}, {name: customers}, {name: refunds}]}]")
	table := regexp.MustCompile(`(?i)((?:FROM|JOIN|,) )(orders|customers|refunds)\b`)
	models := map[string]string{}
	var statements []string
	for i, query := range statementsIn(t, "queries.sql") {
		name := fmt.Sprint("t", i)
		model := table.ReplaceAllStringFunc(query, func(found string) string {
			parts := table.FindStringSubmatch(found)
			return fmt.Sprintf("%s{{ source('raw', '%s') }}", parts[1], strings.ToLower(parts[2]))
		})
		if !strings.HasPrefix(query, "WITH orders") { // there the name is not always the table's
			save(t, filepath.Join(project, "models", name+".sql"), model)
			models[name], statements = query, append(statements, "CREATE TABLE "+name+" AS "+query)
		}
	}
	bound := read(t, boundEvents(t, url, statements...))

	events := filepath.Join(project, "events.jsonl")
	run := exec.Command(filepath.Join(tools, "dbt-ol"), "run")
	run.Dir, run.Env = project, []string{
		"PATH=" + tools, "HOME=" + project, "DBT_PROFILES_DIR=" + project, "OPENLINEAGE__TRANSPORT__TYPE=file",
		"OPENLINEAGE__TRANSPORT__APPEND=true", "OPENLINEAGE__TRANSPORT__LOG_FILE_PATH=" + events,
	}
	outputOf(t, run)
	sent, err := os.ReadFile(events)
	if err != nil {
		t.Fatal(err)
	}
	kept := wantBorneOut(t, read(t, sent), bound, func(target string) string { return models[target] })
	if t.Logf("kept %d pairs, and the plans have %d", kept, len(bound.pairs)); kept < len(bound.pairs)/4 {
		t.Error("too few pairs were kept")
	}
}
