//go:build !interop

package formats_test

import (
	"fmt"
	"strings"
	"testing"

	"headwater/history"
)

// dataset takes a path or a table, and after an equals sign its symlink.
func dataset(text string, facets ...string) string {
	identify := func(name string) (fields, sort string) {
		if strings.Contains(name, "/") {
			return fmt.Sprintf(`"namespace":"s3://lake","name":%q`, name), "LOCATION"
		}
		return fmt.Sprintf(`"namespace":"hive://store","name":%q`, name), "TABLE"
	}
	name, link, hasLink := strings.Cut(text, "=")
	if hasLink {
		fields, sort := identify(link)
		facets = append(facets, fmt.Sprintf(`"symlinks":{"identifiers":[{%s,"type":%q}]}`, fields, sort))
	}
	fields, _ := identify(name)
	return fmt.Sprintf(`{%s,"facets":{%s}}`, fields, strings.Join(facets, ","))
}

// copyEvent is the end of a run that copies the column x. The run is known by its second.
func copyEvent(second int, eventType, job, from, to string, facets ...string) []byte {
	source, _, _ := strings.Cut(from, "=")
	field := strings.Replace(dataset(source), `"facets":{}`, `"field":"x"`, 1)
	facets = append(facets, `"columnLineage":{"fields":{"x":{"inputFields":[`+field+`]}}}`)
	return fmt.Appendf(nil, `{"eventType":%q,"eventTime":"2026-09-01T08:00:%02[2]dZ","run":{"runId":"r%[2]d"},`+
		`"job":{"namespace":"etl","name":%q},"inputs":[%s],"outputs":[%s]}`,
		eventType, second, job, dataset(from), dataset(to, facets...))
}

func lifecycle(change string) string {
	return `"lifecycleStateChange":{"lifecycleStateChange":"` + change + `"}`
}

func datasetEvent(second int, name string, facets ...string) []byte {
	return fmt.Appendf(nil, `{"eventTime":"2026-09-01T08:00:%02dZ","dataset":%s}`, second, dataset(name, facets...))
}

func TestATableWithSeveralNamesIsOneInAnyOrder(t *testing.T) {
	t.Parallel()
	const done = "COMPLETE"
	s := newShared(t)
	for name, c := range map[string]struct {
		events [][]byte
		want   []string
	}{
		"by path, by name, and by both": {
			[][]byte{
				copyEvent(1, done, "spark", "db.a", "w/b=db.b"),
				copyEvent(2, done, "trino", "db.b", "db.c"),
				copyEvent(3, done, "files", "w/b", "db.d"),
				copyEvent(4, done, "files", "db.e", "w/b"),
				copyEvent(5, done, "files", "db.e", "w/b"),
				datasetEvent(6, "w/b", `"documentation":{"description":"told of the path"}`),
			},
			[]string{"db.a > db.b 1", "db.b > db.c 2", "db.b > db.d 3", "db.e > db.b 4", "db.b: told of the path"},
		},
		"links that chain": {
			[][]byte{
				copyEvent(1, done, "one", "db.a", "w/old"),
				copyEvent(2, done, "two", "w/new", "db.c"),
				datasetEvent(3, "w/old=z.b"), datasetEvent(4, "z.b=w/new"), datasetEvent(5, "w/new=db.b"),
			},
			[]string{"db.a > db.b 1", "db.b > db.c 2"},
		},
		"an overwrite under another name retires its job's edges": {
			[][]byte{
				copyEvent(1, done, "load", "db.old", "db.b"),
				copyEvent(2, done, "other", "db.kept", "w/b=db.b"),
				copyEvent(3, done, "load", "db.older", "w/b"),
				copyEvent(4, done, "load", "db.a", "w/b", lifecycle("OVERWRITE")),
			},
			[]string{"db.a > db.b 4", "db.kept > db.b 2"},
		},
		"a failure takes back what was moved": {
			[][]byte{
				copyEvent(1, done, "load", "db.a", "w/b=db.b"),
				copyEvent(2, done, "load", "db.e", "w/b"), copyEvent(2, "FAIL", "load", "db.e", "w/b"),
			},
			[]string{"db.a > db.b 1"},
		},
		"a drop of the path drops the table": {
			[][]byte{copyEvent(1, done, "load", "db.a", "db.b=w/b"), datasetEvent(2, "w/b", lifecycle("DROP"))},
			nil,
		},
		"a drop leaves another table on the same path": {
			[][]byte{
				copyEvent(1, done, "load", "db.a", "w/b=db.b"), copyEvent(2, done, "read", "w/b=db.twin", "db.c"),
				datasetEvent(3, "db.twin", lifecycle("DROP")), datasetEvent(4, "db.b", lifecycle("DROP")),
			},
			[]string{"db.a > db.b 1", "db.b > db.c 2"},
		},
	} {
		inManyOrders(t, name, c.events, func(t *testing.T, round int, events [][]byte) {
			s.write(t, history.Options{TableSymlinks: round == 4}, events...)
			wantRows(t, "edges", s.rows(t, `
				SELECT format('%s > %s %s', source, target, extract(second FROM first_seen)::int) FROM lineage.edges
				UNION ALL SELECT object || ': ' || description FROM lineage.objects WHERE description IS NOT NULL
				UNION ALL SELECT object FROM lineage.objects WHERE namespace = 's3://lake'`), c.want)
		})
	}
}

func TestEitherNameFindsTheTable(t *testing.T) {
	t.Parallel()
	s := newShared(t)
	s.write(t, history.Options{},
		copyEvent(1, "COMPLETE", "spark", "db.a", "w/b=db.b"), copyEvent(2, "COMPLETE", "trino", "z.b=w/b", "db.c"))
	for _, name := range []string{`db.b.x`, `"w/b".x`, `z.b.x`, `b.x`} {
		wantRows(t, name, s.rows(t, `SELECT object || '.' || column_name FROM lineage.resolve('`+name+`')`), []string{"db.b.x"})
	}
}

func TestARenamedTableStillDependsOnItsSources(t *testing.T) {
	t.Parallel()
	s := newShared(t)
	s.write(t, history.Options{}, copyEvent(1, "COMPLETE", "load", "db.a", "db.draft"), datasetEvent(2, "db.final",
		`"lifecycleStateChange":{"lifecycleStateChange":"RENAME","previousIdentifier":`+dataset("db.draft")+`}`))
	wantRows(t, "dependents",
		s.rows(t, `SELECT object FROM lineage.past_dropped('db.a.x', 'COLUMN', 'DOWNSTREAM')`), []string{"db.final"})
}
