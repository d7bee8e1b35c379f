package answer

import (
	"cmp"
	"context"
	"slices"

	"headwater/internal/answer/gate"
	"headwater/lineage"
	"headwater/pgstore"
)

// A Use is something that names a column, an object or a routine.
type Use struct {
	pgstore.Use
	// Distance is how many hops downstream of the name asked about lies what it names.
	Distance int `json:"distance"`
	// Counts says that a change may break it, so that it fails a gate unless it is accepted.
	Counts bool `json:"counts"`
}

// Node returns what u names.
func (u Use) Node() Node { return Node{u.Object, u.Column, u.Namespace} }

// isPartOfTable reports whether a dependent goes quietly with the column that it names.
func isPartOfTable(own bool, kind lineage.DependentKind) bool {
	return own &&
		(kind == lineage.IndexDependent || kind == lineage.ConstraintDependent || kind == lineage.StatisticsDependent)
}

// breaksWith reports whether to remove start may break a use. A * does without
// a column, but not without its table.
func breaksWith(u pgstore.Use, start Node) bool {
	if u.How == lineage.Star {
		return start == Node{Object: u.Object, Namespace: u.Namespace}
	}
	return !isPartOfTable(u.Own, u.Kind)
}

// A UseList holds uses, with those of queries that have not run lately apart.
type UseList struct {
	Uses      []Use `json:"uses"`
	OlderUses []Use `json:"older_uses"`
	// ignored holds the IDs of the dependents that were left out.
	ignored map[string]bool
}

func newUseList() UseList { return UseList{[]Use{}, []Use{}, map[string]bool{}} }

func (l *UseList) add(u Use, s *sieve) {
	switch {
	case s.ignores(u.User):
		l.ignored[u.DependentID] = true
	case s.aged(u.User):
		u.Counts = false
		l.OlderUses = append(l.OlderUses, u)
	default:
		l.Uses = append(l.Uses, u)
	}
}

// A UsesQuestion asks who names an object, a column or a routine.
type UsesQuestion struct {
	Name   Name
	Filter UseFilter
	// MaxRows bounds the uses. Zero takes the store's default.
	MaxRows int
}

// Usage lists who names Start itself. An Assessment has those downstream too.
type Usage struct {
	Start pgstore.Match `json:"start"`
	// Starts has more than Start for a routine with overloads.
	Starts []pgstore.Match `json:"starts"`
	UseList
	// Gaps may hide further uses.
	Gaps  []pgstore.Gap `json:"gaps"`
	Notes Notes         `json:"notes"`
}

// Uses answers q.
func Uses(ctx context.Context, r *pgstore.Reader, q UsesQuestion) (*Usage, error) {
	asked, err := resolveAll(ctx, r, []Name{q.Name})
	if err != nil {
		return nil, err
	}
	u := &Usage{Start: asked.starts[0], Starts: asked.starts, UseList: newUseList(), Gaps: []pgstore.Gap{}}
	if u.Start.Status == StatusDropped {
		u.Notes.addDropped(u.Start)
		return u, nil
	}
	s, err := q.Filter.sieve(ctx, r)
	if err != nil {
		return nil, err
	}
	uses, err := r.Uses(ctx, u.Starts, cmp.Or(q.MaxRows, pgstore.DefaultMaxRows))
	if err != nil {
		return nil, err
	}
	for _, use := range uses {
		u.add(Use{Use: use, Counts: breaksWith(use, NodeOf(u.Start))}, s)
	}
	tables, err := asked.tables(ctx, r, nil)
	if err != nil {
		return nil, err
	}
	w, err := readWholeWatch(ctx, r, s, tables)
	if err != nil {
		return nil, err
	}
	empty := !slices.ContainsFunc(u.Uses, func(use Use) bool { return use.Counts })
	if empty {
		// An edge from a producer that reports no uses shows a reader all the same.
		fed, err := readNeighbors(ctx, r, pgstore.Walk{Start: u.Start, Direction: pgstore.Downstream, Indirect: true})
		if err != nil {
			return nil, err
		}
		if fed.exist {
			u.Notes.add(Note{Code: Feeds, Names: fed.names})
		}
	}
	u.Notes.addCount(Ignored, "", len(u.ignored))
	here, elsewhere := w.objections(gate.DefaultPolicy(), tables)
	u.Gaps = u.Notes.addHiddenUses(w, tables, here, elsewhere, empty)
	return u, nil
}

// addHiddenUses says in what ways a use of the tables may have been missed, and returns
// the gaps among those. How long and how lately they were watched matters only to
// an answer that found nothing.
func (n *Notes) addHiddenUses(
	w *watch, tables []gate.Table, here, elsewhere []gate.Objection, empty bool,
) []pgstore.Gap {
	gaps, inCode := w.gapsBehind(here)
	if len(gaps) > 0 {
		n.add(gapNote(WithinReach, gaps))
	}
	n.addCodeGaps(inCode)
	n.addLostEvents(here)
	if empty {
		n.addEach(here, gate.Stale, gate.Unwatched)
	}
	n.addStopped(w, tables)
	n.addElsewhere(w, elsewhere)
	n.addReaderCoverage(w, tables, empty)
	return gaps
}
