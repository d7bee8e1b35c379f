package answer

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"headwater/lineage"
	"headwater/pgstore"
)

// Each table of a ladder reads the two before it, so routes of many lengths join any two.
func ladder(tables int) (batch lineage.Batch) {
	table := func(n int) lineage.Relation { return lineage.Relation{Name: fmt.Sprint("t", n)} }
	var statements []lineage.Statement
	for n := 2; n < tables; n++ {
		target := lineage.Target{Relation: table(n), Sources: []lineage.Source{
			{Relation: table(n - 1), ObjectEdge: true}, {Relation: table(n - 2), ObjectEdge: true},
		}}
		statements = append(statements, lineage.Statement{
			Order:   lineage.Order{Time: time.Now(), QueryID: target.Relation.Name},
			Lineage: &lineage.QueryLineage{Kind: lineage.DML, Targets: []lineage.Target{target}},
		})
	}
	return lineage.Batch{Records: []lineage.Record{{Statements: statements}}}
}

func TestASearchThatStopsEarlyFindsTheSameShortestRoutes(t *testing.T) {
	store := newStore(t)
	if err := store.Write(t.Context(), ladder(smallSearch)); err != nil {
		t.Fatal(err)
	}
	path := func(from, to int) (l *Lineage) {
		q := PathQuestion{From: Name{Text: fmt.Sprint("t", from)}, To: Name{Text: fmt.Sprint("t", to)}}
		if err := store.Read(t.Context(), "", func(r *pgstore.Reader) (err error) {
			l, err = Path(t.Context(), r, q)
			return err
		}); err != nil {
			t.Fatal(err)
		}
		return l
	}
	// Little lies behind the foot of the ladder, so there the whole search is made.
	const foot, top = 2, smallSearch - 30
	for _, apart := range []int{2, 3, 9, 16} {
		whole, early := path(foot, foot+apart), path(top, top+apart)
		if whole.Notes[0].Case != LongerRoutes || early.Notes[0].Case != UnsearchedRoutes {
			t.Errorf("%d apart: the notes are %+v and %+v", apart, whole.Notes, early.Notes)
		}
		distance := func(e pgstore.Edge) int { return e.Distance }
		if want, got := Each(whole.Edges, distance), Each(early.Edges, distance); !reflect.DeepEqual(got, want) {
			t.Errorf("%d apart: edges at the distances %v, want %v", apart, got, want)
		}
	}
	if backward := path(top+1, top); len(backward.Edges) > 0 || backward.Notes[0].Code != NoPath {
		t.Errorf("against the flow: %+v", backward)
	}
}
