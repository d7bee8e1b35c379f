package trino_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"headwater/history"
	"headwater/history/internal/foreigntest"
	"headwater/lineage"
)

// testdata/lake.jsonl has what Trino 434 posted, less its plans and statistics.

// eventOf returns the event of the statement that starts so.
func eventOf(t *testing.T, start string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/lake.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if strings.Contains(line, `"query":"`+start) {
			return line
		}
	}
	t.Fatalf("no statement starts with %q", start)
	return ""
}

func decode(t *testing.T, event string, options history.Options) []lineage.Statement {
	t.Helper()
	record, err := history.Decode([]byte(event), options)
	if err != nil || record.Format != history.Trino {
		t.Fatalf("format %q, error %v for %s", record.Format, err, event)
	}
	return record.Statements
}

// facts returns the edges and the uses, with short names.
func facts(statements []lineage.Statement) string {
	all := foreigntest.Facts(statements)
	for _, statement := range statements {
		for _, dependent := range statement.Dependents {
			if dependent.Ended {
				all = append(all, "end "+dependent.Name)
			}
			for _, use := range dependent.Uses {
				byHow := map[lineage.How][]string{}
				for _, column := range use.Columns {
					byHow[column.How] = append(byHow[column.How], column.Column)
				}
				for how, columns := range byHow {
					all = append(all, fmt.Sprintf("%s %s %s%s", dependent.Kind, how, use.Relation.QualifiedName(), columns))
				}
				if len(byHow) == 0 {
					all = append(all, fmt.Sprintf("%s of %s", dependent.Kind, use.Relation.QualifiedName()))
				}
			}
		}
	}
	slices.Sort(all)
	short := strings.NewReplacer("lake.default.", "", "hole.default.", "", " TRANSFORMATION", "", " FILTER", "",
		": Trino does not follow all of this column's sources", "",
		": Trino does not say which columns this statement moves", "")
	lines := strings.Split(short.Replace(strings.Join(all, "\n")), "\n")
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func TestStatements(t *testing.T) {
	for start, want := range map[string]string{
		"create table c as": "a.id ~> c; a.x -> c.x; a.y -> c.s; a.z ~> c; b.id ~> c; b.w -> c.s; put c x s; " +
			"query READ a[id x y z]; query READ b[id w]; retire c",
		"create view v":     "a.id -> v.id; a.x -> v.t; a.y -> v.t; a.z ~> v; put v id t; retire v; view READ a[id x y z]",
		"create table d as": "put d t; query READ a[id x y z]; query READ v[t]; retire d; v.t -> d.t",
		"select * from v":   "query READ a[id x y z]; query STAR v[id t]",
		"select count":      "query of b",
		"insert into a":     "query WRITE a[id x y z]",
		"execute immediate": "a.id ~> c; a.x -> c.x; a.y -> c.s; query READ a[id x y]; query WRITE c[s x]",

		// Trino loses the sources of an UNNEST, of a column of USING, and of a MERGE.
		"create table f as": "a.id -> f.id; a.x ~> f; a.y -> f.n; b.w -> f.m; c -> f; c.s ~> f; gap f.u; put f id u m n; " +
			"query READ a[id x y]; query READ b[w]; query READ c[s]; retire f",
		"create table k1": "a.id ~> k1; a.x -> k1.x; b -> k1; b.id ~> k1; gap k1.id; put k1 id x; " +
			"query READ a[id x]; query READ b[id]; retire k1",
		"merge into": "a -> t; a.id ~> t; a.x ~> t; a.y ~> t; gap t; query READ a[id x y]; " +
			"query READ t[a default hole id insert into matched merge not on q set t then update using values when x y]; " +
			"query WRITE t[p]",
		"update hole": "b.w -> t.p; query READ b[w]; " +
			"query READ t[b default from hole id max select set t update w where]; query WRITE t[p q]",
		"delete from": "b.w ~> t; query READ b[w]; " +
			"query READ t[b default delete from hole id in select t w where]; query WRITE t[]",

		"alter table d": "d -> d2; retire d2",
		"drop table d2": "drop d2; retire d2",
		"drop view v":   "drop v; end v; retire v",

		"select nope": "", "show columns": "", "create table if not": "",
	} {
		event := eventOf(t, start)
		for _, form := range []string{event, `{"eventPayload":` + event + `,"eventMetadata":{}}`} {
			if got := facts(decode(t, form, history.Options{})); got != want {
				t.Errorf("%s:\n got %s\nwant %s", start, got, want)
			}
		}
	}
}

func TestAStarIsAReadWherePositionsMatter(t *testing.T) {
	for text, isStar := range map[string]bool{
		"select v.* from v where lower(k) = 'x' limit 5": true,
		"select * from v order by 2":                     false,
		"select distinct * from v":                       false,
		"select * from v union select * from v":          false,
		"select p from v w(p, q)":                        false,
		"select 2 * p from v w(p, q)":                    false,
	} {
		event := foreigntest.Edit(t, eventOf(t, "select * from v"), "select * from v", text)
		if got := facts(decode(t, event, history.Options{})); strings.Contains(got, "STAR") != isStar {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestQueriesThatDifferInLiteralsAreOneAndShowNone(t *testing.T) {
	nameOf := func(text string) string {
		event := foreigntest.Edit(t, eventOf(t, "select * from v"), "select * from v", text)
		statements := decode(t, event, history.Options{})
		if shown := fmt.Sprintf("%+v", statements); strings.Contains(shown, "secret") {
			t.Errorf("a literal is in %s", shown)
		}
		return statements[0].Dependents[0].Name
	}
	first := nameOf("select * from v where t in ('secret')")
	for text, isSame := range map[string]bool{
		"SELECT *  FROM v /* secret */ WHERE t IN (1, -2, NULL)":      true,
		"EXECUTE IMMEDIATE 'select * from v where t in (''secret'')'": true,
		"select * from v where id in ('secret')":                      false,
	} {
		if got := nameOf(text); (got == first) != isSame {
			t.Errorf("%s is called %s, and the first %s", text, got, first)
		}
	}
}

func TestAMappedCatalogHasItsServersNames(t *testing.T) {
	options := history.Options{Namespace: "trino", TrinoCatalogs: map[string]string{"Lake": "postgresql://DB/shop"}}
	statement := decode(t, eventOf(t, "create table c as"), options)[0]
	dependent, target := statement.Dependents[0], statement.Lineage.Targets[0].Relation
	for _, relation := range []lineage.Relation{dependent.Uses[0].Relation, target} {
		if relation.Namespace != "postgres://db:5432" || relation.Catalog != "shop" {
			t.Errorf("got %+v", relation)
		}
	}
	if dependent.Namespace != "trino" || dependent.User != "ann" || statement.Catalog != nil {
		t.Errorf("got %+v", statement)
	}
	if got := decode(t, eventOf(t, "drop table d2"), options); got != nil {
		t.Errorf("a drop is its own server's to report: %+v", got)
	}
}

func TestOtherVersionsAndSettings(t *testing.T) {
	event := eventOf(t, "execute immediate")
	want := facts(decode(t, event, history.Options{}))
	noTables := foreigntest.Edit(t, event, `"tables"`, `"excluded"`)
	for _, form := range []string{
		noTables,
		foreigntest.Edit(t, noTables, `"columns":["x","y","id"]`, `"columns":[{"name":"x"},{"name":"y"},{"name":"id"}]`),
		foreigntest.Edit(t, event, `"endTime":`, `"endTime":1798712783.5,"was":`),
	} {
		if got := facts(decode(t, form, history.Options{})); got != want {
			t.Errorf("%s:\n got %s\nwant %s", form, got, want)
		}
	}
	for _, other := range []string{
		`{"createTime":"2026-12-01T08:00:00Z","context":{},"metadata":{"queryState":"QUEUED"}}`,
		`{"queryId":"q","stageId":"1","taskId":"2"}`,
	} {
		if got := decode(t, other, history.Options{}); got != nil {
			t.Errorf("%s gives %+v", other, got)
		}
	}
	for field, pointer := range map[string]string{
		"ioMetadata": "/ioMetadata", "queryState": "/metadata/queryState", "endTime": "/endTime", "table": "/metadata/tables",
	} {
		_, err := history.Decode([]byte(foreigntest.Edit(t, event, `"`+field+`"`, `"excluded"`)), history.Options{})
		foreigntest.WantRejection(t, err, lineage.Invalid, pointer)
	}
	_, tables := history.Concerns([]byte(foreigntest.Edit(t, event, `"endTime"`, `"excluded"`)), history.Options{})
	if !slices.Equal(tables, []string{"a", "c"}) {
		t.Errorf("a rejected event concerns %v", tables)
	}
}

func FuzzDecode(f *testing.F) {
	foreigntest.Seed(f, "testdata/lake.jsonl")
	f.Fuzz(func(t *testing.T, event []byte) {
		record, err := history.Decode(event, history.Options{})
		foreigntest.WantStorable(t, record.Statements, err)
		history.Concerns(event, history.Options{})
	})
}
