package pgstore

import (
	"errors"
	"testing"

	"headwater/lineage"
)

func TestForget(t *testing.T) {
	t.Parallel()
	const events = `
		by capture
		insert t#3(x#1,y#2) <- a#1(x#1,y#2) x>x y>y y?FILTER <- b#2(x#1) x>x gap:x:opaque gap:y:opaque
		ctas work#4(x#1) <- c#5(x#1) x>x
		insert t#3(x#1) <- work#4(x#1) x>x
		drop work#4
		by openlineage load
		insert t(y) <- d(y) y>y
		insert u(y) <- t(y) y>y`
	const leftSQL = `
		SELECT string_agg(line, ' ' ORDER BY line COLLATE "C") FROM (
		  SELECT concat(source, '.', source_column, '>', target, '.', target_column) FROM lineage.column_edges
		  UNION ALL SELECT concat(source, '.', source_column, '?') FROM lineage.indirect_edges
		  UNION ALL SELECT 'gap:' || target_column FROM lineage.gaps) lines(line)`
	const all = "a.x>t.x a.y>t.y a.y? b.x>t.x c.x>t.x d.y>t.y gap:x gap:y t.y>u.y"
	store := migratedStore(t)
	for name, c := range map[string]struct {
		Forgetting
		edges, gaps int64
		left        string
	}{
		"an object":     {Forgetting{Name: "t"}, 5, 2, "t.y>u.y"},
		"a source":      {Forgetting{Name: "t", From: "a"}, 1, 0, "b.x>t.x c.x>t.x d.y>t.y gap:x gap:y t.y>u.y"},
		"a bridge":      {Forgetting{Name: "t", From: "c"}, 1, 0, "a.x>t.x a.y>t.y a.y? b.x>t.x d.y>t.y gap:x gap:y t.y>u.y"},
		"a work table":  {Forgetting{Name: "t", From: "work"}, 1, 0, "a.x>t.x a.y>t.y a.y? b.x>t.x d.y>t.y gap:x gap:y t.y>u.y"},
		"a column":      {Forgetting{Name: "t.y"}, 2, 1, "a.x>t.x a.y? b.x>t.x c.x>t.x gap:x t.y>u.y"},
		"from a column": {Forgetting{Name: "t", From: "a.y"}, 1, 0, "a.x>t.x b.x>t.x c.x>t.x d.y>t.y gap:x gap:y t.y>u.y"},
		"an origin":     {Forgetting{Origin: lineage.FromOpenLineage}, 2, 0, "a.x>t.x a.y>t.y a.y? b.x>t.x c.x>t.x gap:x gap:y"},
		"a dry run":     {Forgetting{Name: "t", DryRun: true}, 5, 2, all},
	} {
		t.Run(name, func(t *testing.T) {
			c.Tenant = name
			teller := new(story)
			told := batchOf(teller.tell(name, events)...)
			check(t, store.Write(t.Context(), told))
			removed, err := store.Forget(t.Context(), c.Forgetting)
			if check(t, err); removed.Edges != c.edges || removed.Gaps != c.gaps {
				t.Errorf("removed %+v, want %d edges and %d gaps", removed, c.edges, c.gaps)
			}
			expectRows(t, store, name, leftSQL, c.left)

			check(t, store.Write(t.Context(), told))
			expectRows(t, store, name, leftSQL, c.left)
			_, err = store.Collect(t.Context(), DefaultRetention(), false)
			check(t, err)
			check(t, store.Write(t.Context(), told))
			expectRows(t, store, name, leftSQL, c.left)

			check(t, store.Write(t.Context(), batchOf(teller.tell(name, events)...)))
			expectRows(t, store, name, leftSQL, all)
		})
	}
	if _, err := store.Forget(t.Context(), Forgetting{Name: "never_seen"}); !errors.Is(err, ErrNotFound) {
		t.Errorf("forgetting an unknown name gave %v", err)
	}
}
