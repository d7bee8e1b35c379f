package lowering

import (
	"flag"
	"testing"

	"headwater/internal/pgtree"
	"headwater/internal/testenv"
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
	for round := range 3 {
		theirs, differences, err := suite.runSqlglot()
		if err != nil {
			t.Fatal(err)
		}
		ours, err := suite.Headwater()
		if err != nil {
			t.Fatal(err)
		}
		for i := 0; round == 0 && i < len(differences); i++ {
			t.Log(differences[i])
		}
		t.Logf("queries per CPU-second: Headwater %.0f, sqlglot %.1f, ratio %.1f", ours, theirs, ours/theirs)
	}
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
