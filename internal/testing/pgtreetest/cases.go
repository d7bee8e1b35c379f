package pgtreetest

import (
	"embed"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"headwater/extractor"
	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

//go:embed schema.sql expressions.sql cases/*.sql routines/*.sql routines/code/*.sql
var files embed.FS

// A Case is some statements, and all the lineage that they must give.
// schema.sql explains the notation.
type Case struct {
	Name string
	// Version is the oldest that has the syntax.
	Version int
	SQL     []string
	want    []string
}

// Schema returns the SQL that the cases run on.
func Schema(t testing.TB) string {
	schema, err := files.ReadFile("schema.sql")
	must(t, err)
	return string(schema)
}

// Cases returns every case.
func Cases(t testing.TB) []Case {
	entries, err := files.ReadDir("cases")
	must(t, err)
	var cases []Case
	for _, entry := range entries {
		text, err := files.ReadFile("cases/" + entry.Name())
		must(t, err)
		cases = append(cases, casesIn(string(text))...)
	}
	return cases
}

// casesIn reads the cases of one file.
func casesIn(text string) (cases []Case) {
	for _, block := range strings.Split(text, "-- # ")[1:] {
		var c Case
		c.Name, block, _ = strings.Cut(block, "\n")
		_, _ = fmt.Sscanf(c.Name, "%d+", &c.Version)
		for _, statement := range sqltext.Split(block) {
			c.SQL = append(c.SQL, statement.Text)
		}
		for line := range strings.Lines(block) {
			if line, ok := strings.CutPrefix(strings.TrimSpace(line), "-- "); ok {
				target, sources, _ := strings.Cut(line, ": ")
				for source := range strings.SplitSeq(sources, ", ") {
					c.want = append(c.want, target+": "+source)
				}
			}
		}
		cases = append(cases, c)
	}
	return cases
}

// RunCases runs each case in an empty database. A case of one statement is also
// bound without running, which takes the parser's tree and not the stored one.
func RunCases(t *testing.T, dsn, directory string) {
	s, binder := connect(t, dsn)
	s.exec(t, Schema(t))
	for _, c := range Cases(t) {
		if c.Version > s.identity.Version {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			if len(c.SQL) == 1 && !strings.HasPrefix(c.SQL[0], "DO") {
				bound, err := binder.Bind(t.Context(), strings.ReplaceAll(c.SQL[0], "DIR", directory))
				must(t, err)
				var plans []*plan.Plan
				for _, write := range bound.Writes {
					plans = append(plans, write.Plan)
				}
				compare(t, "bound", Describe(t, plans, directory), c.want)
			}
			if s.identity.Version == 15 && strings.Contains(c.Name, "hidden on 15") {
				return
			}
			s.exec(t, "BEGIN")
			defer s.exec(t, "ROLLBACK")
			var plans []*plan.Plan
			for _, sql := range c.SQL {
				plans = append(plans, s.run(t, strings.ReplaceAll(sql, "DIR", directory))...)
			}
			compare(t, "run", Describe(t, plans, directory), c.want)
		})
	}
}

func compare(t *testing.T, what string, got, want []string) {
	t.Helper()
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf("%s: missing %s", what, line)
		}
	}
	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Errorf("%s: unexpected %s", what, line)
		}
	}
}

// extract takes a plan through the wire format, where no literal may show.
func extract(t testing.TB, p *plan.Plan) *lineage.QueryLineage {
	t.Helper()
	encoded, err := history.Encode(&history.Event{Order: lineage.Order{QueryID: "q", Time: time.Unix(1e9, 0)}, Plan: p})
	must(t, err)
	if text := string(encoded); strings.Contains(text, "secret") || strings.Contains(text, "115 101 99") {
		t.Errorf("a literal is in %s", text)
	}
	record, err := history.Decode(encoded, history.Options{})
	must(t, err)
	result, err := extractor.Extract(record.Event.Plan)
	must(t, err)
	return result
}

// Describe returns the lineage of plans in the cases' notation, sorted.
func Describe(t testing.TB, plans []*plan.Plan, directory string) []string {
	t.Helper()
	name := func(r *lineage.Relation, column string) string {
		if r.Kind == lineage.Stage {
			return "@" + strings.TrimPrefix(r.Name, directory+"/")
		}
		return strings.TrimSuffix(r.Name+"."+column, ".")
	}
	forms := map[lineage.Flow]string{lineage.Identity: "%s: %s", lineage.Transformation: "%s: f(%s)", lineage.Aggregation: "%s: agg(%s)"}
	var lines []string
	for _, p := range plans {
		for _, target := range extract(t, p).Targets {
			whole := name(&target.Relation, "")
			for _, gap := range target.Gaps {
				lines = append(lines, name(&target.Relation, gap.Column)+": ?")
			}
			for _, source := range target.Sources {
				if source.Relation.SameObject(&target.Relation) {
					continue
				}
				for _, edge := range source.Columns {
					lines = append(lines, fmt.Sprintf(forms[edge.Flow], name(&target.Relation, edge.Target), name(&source.Relation, edge.Source)))
				}
				for _, edge := range source.Indirect {
					lines = append(lines, fmt.Sprintf("%s: %s %s", whole, edge.Flow, name(&source.Relation, edge.Source)))
				}
				if source.ObjectEdge {
					lines = append(lines, whole+": "+name(&source.Relation, ""))
				}
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
