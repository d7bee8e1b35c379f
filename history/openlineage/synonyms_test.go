package openlineage_test

import (
	"fmt"
	"slices"
	"testing"

	"headwater/history"
	"headwater/history/internal/foreigntest"
	"headwater/lineage"
)

func symlink(kind, namespace, name string) string {
	return fmt.Sprintf(`"symlinks":{"identifiers":[{"type":%q,"namespace":%q,"name":%q}]}`, kind, namespace, name)
}

func TestSymlinks(t *testing.T) {
	ofA, ofT := symlink("TABLE", "wh", "a"), symlink("TABLE", "file:/warehouse", "db.t")
	copyOf := func(source string) string { return columnLineage("x", from(source+".x", "DIRECT/IDENTITY")) }
	for _, c := range []struct {
		name                        string
		events, byLocation, byTable []string
	}{
		{"a facet names an input by its symlink",
			[]string{complete(list(dataset("/a", ofA)), list(dataset("t", copyOfAX)))},
			[]string{`"/a".x -> t.x IDENTITY`}, []string{"a.x -> t.x IDENTITY"}},
		{"only the start has the symlinks",
			[]string{
				runEvent("START", 1, list(dataset("/a", ofA)), list(dataset("/t", ofT))),
				complete(list(dataset("/a")), list(dataset("/t", copyOf("/a"), change("OVERWRITE")))),
			},
			[]string{`"/a".x -> "/t".x IDENTITY`, `retire "/t"`}, []string{"a.x -> db.t.x IDENTITY", "retire db.t"}},
		{"two locations of one table",
			[]string{complete(aAndB, list(dataset("/1", ofT, copyOf("a")), dataset("/2", ofT, copyOf("b"))))},
			[]string{`a.x -> "/1".x IDENTITY`, `b.x -> "/2".x IDENTITY`}, []string{"a.x -> db.t.x IDENTITY", "b.x -> db.t.x IDENTITY"}},
		{"an overwrite reads another location of its table",
			[]string{complete(list(dataset("/1", ofT)), list(dataset("/2", ofT, change("OVERWRITE"))))},
			[]string{`"/1" -> "/2"`, `retire "/2"`}, []string{"db.t -> db.t"}},
		{"other symlinks change nothing",
			[]string{complete(list(dataset("db.b", ofA), dataset("/c", symlink("TABLE", "", "c"))), list(dataset("t", symlink("LOCATION", "file", "/t"))))},
			[]string{"db.b -> t", `"/c" -> t`}, []string{"db.b -> t", `"/c" -> t`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			foreigntest.WantFacts(t, statementsOf(t, c.events...), c.byLocation...)
			var pieces []lineage.RunPiece
			for _, event := range slices.Backward(c.events) {
				record, err := history.Decode([]byte(event), history.Options{TableSymlinks: true})
				if err != nil {
					t.Fatal(err)
				}
				pieces = append(pieces, *record.RunPiece)
			}
			foreigntest.WantFacts(t, history.AssembleRun(pieces), c.byTable...)
		})
	}
}
