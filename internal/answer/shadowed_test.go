package answer

import (
	"errors"
	"testing"

	"headwater/lineage"
	"headwater/pgstore"
)

func TestACopyInALakeDoesNotAnswerForAWatchedTable(t *testing.T) {
	s := newShop(t, newStore(t))
	s.Event(day).Catalog = []lineage.CatalogChange{{Op: lineage.Put, Relation: lineage.Relation{
		Namespace: "lake", Database: "public", Name: "orders", Kind: lineage.Table,
		Columns: []lineage.Column{{Name: "note"}, {Name: "loaded_at"}},
	}}}
	for _, typed := range []string{"public.orders.note", "public.orders"} {
		if _, err := try(s, Impact, change(typed)); !errors.Is(err, pgstore.ErrAmbiguous) {
			t.Errorf("%s gave %v", typed, err)
		}
	}
	s.objects(change("shop.public.orders.note"), "use")
	s.objects(change("public.orders.loaded_at"), "")
	inLake := change("public.orders.note")
	inLake.Names[0].Namespace = "lake"
	s.objects(inLake, "")
}
