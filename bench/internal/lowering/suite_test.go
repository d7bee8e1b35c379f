package lowering

import (
	"flag"
	"testing"

	"headwater/internal/pg/pgtree"
	"headwater/internal/testing/testenv"
)

var peer = flag.Bool("sqlglot", false, "also run sqlglot, and list the pairs on which it differs")

func TestMain(m *testing.M) { testenv.Main(m) }

func prepare(t testing.TB) *Suite {
	t.Helper()
	suite, err := Prepare(t.Context(), testenv.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func TestAnalyticQueriesAgreeWithTheServer(t *testing.T) {
	suite := prepare(t)
	if len(suite.queries) < 50 {
		t.Errorf("only %d queries", len(suite.queries))
	}
	if !*peer {
		return
	}
	_, differences, err := suite.runSqlglot(Compiled)
	if err != nil {
		t.Fatal(err)
	}
	for _, difference := range differences {
		t.Log(difference)
	}
	t.Logf("%d differences, beside %d pairs", len(differences), suite.pairs())
}

// BenchmarkTreeToEdges takes all the queries as one operation.
func BenchmarkTreeToEdges(b *testing.B) {
	suite := prepare(b)
	var size int64
	for _, q := range suite.queries {
		size += int64(len(q.tree))
	}
	b.Run("whole", func(b *testing.B) {
		b.SetBytes(size)
		b.ReportAllocs()
		for b.Loop() {
			if err := suite.pass(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("parse", func(b *testing.B) {
		b.SetBytes(size)
		b.ReportAllocs()
		for b.Loop() {
			for _, q := range suite.queries {
				if _, err := pgtree.Parse(q.tree); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
