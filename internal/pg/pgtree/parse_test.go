package pgtree_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"headwater/extractor"
	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/internal/testing/pgtreetest"
	"headwater/lineage"
)

func TestParseRefusesWithoutQuoting(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "expected one node",
		"secret":                     "expected one node",
		"{QUERY} {QUERY}":            "expected one node",
		"{QUERY :a (secret":          "cut short",
		"{QUERY :a secret\\":         "cut short",
		"{QUERY :a (secret}}":        `unmatched '}' at byte 17`,
		"secret)":                    `unmatched ')'`,
		"{CONST :constvalue 4 [ 1 2": "cut short",
		strings.Repeat("(", 1e6):     "nested more than",
	} {
		if _, err := pgtree.Parse(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("Parse(%.30q) = %v, want %q", text, err, want)
		}
	}
}

func table(oid pgtree.OID) *pgtree.Table {
	id := strconv.Itoa(int(oid))
	return &pgtree.Table{Relation: lineage.Relation{
		Name: "t" + id, ID: lineage.ID(id),
		Columns: []lineage.Column{{Name: "a", ID: "1"}, {Name: "b", ID: "2"}, {Name: "d", ID: "4"}},
	}}
}

func catalogOf(oids ...pgtree.OID) *pgtree.MapCatalog {
	catalog := &pgtree.MapCatalog{Tables: map[pgtree.OID]*pgtree.Table{}}
	for _, oid := range oids {
		catalog.Tables[oid] = table(oid)
	}
	return catalog
}

func parse(t *testing.T, text string) *pgtree.Tree {
	t.Helper()
	tree, err := pgtree.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// insert returns the tree of an INSERT of one value into 20000, from one source.
func insert(source, value string) string {
	return "{QUERY :commandType 3 :resultRelation 1 :rtable ({RANGETBLENTRY :relid 20000} {RANGETBLENTRY " + source + "})" +
		" :jointree {FROMEXPR :fromlist ({RANGETBLREF :rtindex 2})} :targetList ({TARGETENTRY :resno 1 :expr " + value + "})}"
}

const firstColumn = "{VAR :varno 2 :varattno 1}"

// No server prints these yet, or none does with a complete catalog.
func TestWhatIsUnknown(t *testing.T) {
	for name, c := range map[string]struct {
		tree string
		want []string
	}{
		"an expression node loses no column": {
			insert(":relid 20001", "{FUTURE :left "+firstColumn+" :more (({INNER :x {VAR :varno 2 :varattno 4}}))}"),
			[]string{"t20000.a: f(t20001.a)", "t20000.a: f(t20001.d)"},
		},
		"nor one in a query that it holds": {
			insert(":relid 20001", "{FUTURE :query {QUERY :commandType 1 :targetList ({TARGETENTRY :expr {VAR :varno 2 :varattno 2 :varlevelsup 1}})}}"),
			[]string{"t20000.a: f(t20001.b)"},
		},
		"a source of rows": {insert(":rtekind 42", firstColumn), []string{"t20000.a: ?", "t20000: ?"}},
		"a relation":       {insert(":relid 29999", firstColumn), []string{"t20000.a: ?", "t20000: ?"}},
		"a column":         {insert(":relid 20001", "{VAR :varno 2 :varattno 3}"), []string{"t20000.a: ?", "t20000: FILTER t20001"}},
		"a function":       {insert(":relid 20001", "{FUNCEXPR :funcid 30000 :args ("+firstColumn+")}"), []string{"t20000.a: ?", "t20000.a: f(t20001.a)"}},
	} {
		writes, err := pgtree.Lower(parse(t, c.tree), catalogOf(20000, 20001), pgtree.Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := pgtreetest.Describe(t, []*plan.Plan{writes[0].Plan}, ""); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestUnknownTargetIsNamed(t *testing.T) {
	_, err := pgtree.Lower(parse(t, insert(":relid 20001", firstColumn)), catalogOf(20001), pgtree.Options{})
	if unknown, ok := errors.AsType[*pgtree.UnknownTargetError](err); !ok || unknown.OID != 20000 {
		t.Fatalf("got %v", err)
	}
}

func TestHiddenQueryIsAGapOnEveryColumn(t *testing.T) {
	writes, err := pgtree.Lower(parse(t, "{QUERY :commandType 6 :utilityStmt ?}"), catalogOf(20000), pgtree.Options{Into: 20000})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := pgtreetest.Describe(t, []*plan.Plan{writes[0].Plan}, ""), []string{"t20000.a: ?", "t20000.b: ?", "t20000.d: ?"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRepeatedFillsDoNotGrow(t *testing.T) {
	catalog := catalogOf(20000, 20001)
	catalog.Tables[20000].Relation.Temporary = true
	writes, err := pgtree.Lower(parse(t, insert(":relid 20001", firstColumn)), catalog, pgtree.Options{})
	if err != nil {
		t.Fatal(err)
	}
	empty := &pgtree.Contents{}
	once, err := writes[0].Fill(empty, extractor.Extract)
	if err != nil {
		t.Fatal(err)
	}
	twice, err := writes[0].Fill(once, extractor.Extract)
	if err != nil || len(empty.Sources) != 0 || len(once.Sources) != 1 || !reflect.DeepEqual(once, twice) {
		t.Errorf("empty %+v, once %+v, twice %+v, error %v", empty, once, twice, err)
	}
}

func viewOf(oid pgtree.OID) string {
	return "({QUERY :commandType 1 :rtable ({RANGETBLENTRY :relid " + strconv.Itoa(int(oid)) + "})" +
		" :jointree {FROMEXPR :fromlist ({RANGETBLREF :rtindex 1})} :targetList (" +
		strings.Repeat("{TARGETENTRY :expr {VAR :varno 1 :varattno 2}}", 4) + ")})"
}

func TestViewThatReadsItselfIsRefused(t *testing.T) {
	catalog := catalogOf(20000, 20001)
	view := catalog.Tables[20001]
	view.Relation.Kind, view.Relation.Temporary, view.Definition = lineage.View, true, viewOf(20001)
	_, err := pgtree.Lower(parse(t, insert(":relid 20001", firstColumn)), catalog, pgtree.Options{})
	if err == nil || !strings.Contains(err.Error(), "too deeply nested") {
		t.Fatalf("got %v", err)
	}
}

func TestColumnDefinedByItselfIsRefused(t *testing.T) {
	_, err := pgtree.Lower(parse(t, insert(":rtekind 2 :joinaliasvars ("+firstColumn+")", firstColumn)), catalogOf(20000), pgtree.Options{})
	if err == nil || !strings.Contains(err.Error(), "back to itself") {
		t.Fatalf("got %v", err)
	}
}

// anyCatalog has some sort of relation for nearly every OID.
type anyCatalog struct{}

func (anyCatalog) Table(oid pgtree.OID) *pgtree.Table {
	t := table(oid)
	switch oid % 23 {
	case 0:
		return nil
	case 1:
		t.Root = oid + 9
	case 2:
		t.Children = []pgtree.OID{oid + 8}
	case 3:
		t.Generated = map[int]string{2: "{OPEXPR :args ({VAR :varno 1 :varattno 1})}"}
	case 4:
		t.Generated = map[int]string{4: "{"}
	case 5, 6:
		t.Relation.Kind, t.Relation.Temporary, t.Definition = lineage.View, oid%23 == 6, viewOf(oid+1)
	case 7:
		source := lineage.Source{Relation: table(oid + 3).Relation, Columns: []lineage.ColumnEdge{{Source: "a", Target: "2"}}}
		t.Relation.Temporary, t.Contents = true, &pgtree.Contents{Sources: []pgtree.ContentSource{{OID: oid + 3, Source: source}}}
	case 8:
		t.InsertDiverted, t.AlsoRules = true, true
	}
	return t
}

// FuzzParse checks that any text is refused, or lowers to valid plans.
func FuzzParse(f *testing.F) {
	paths, _ := filepath.Glob("testdata/trees/*")
	if len(paths) == 0 {
		f.Fatal("no seeds")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Add(insert(":relid 20001", firstColumn))
	f.Fuzz(func(t *testing.T, text string) {
		tree, err := pgtree.Parse(text)
		if err != nil {
			return
		}
		tree.Statement()
		tree.Relations()
		tree.Functions()
		writes, _ := pgtree.Lower(tree, anyCatalog{}, pgtree.Options{Into: 23*1000 + 5, Nested: true})
		for _, write := range writes {
			_, err := extractor.Extract(write.Plan)
			if rejected, ok := errors.AsType[*lineage.RejectError](err); ok && rejected.Class != lineage.OverLimit {
				t.Fatal(err)
			}
		}
	})
}
