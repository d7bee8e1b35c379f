package answer

import (
	"slices"

	"headwater/internal/answer/gate"
	"headwater/pgstore"
)

// Coverage says how much of one database was watched, and so what finding nothing is worth.
type Coverage struct {
	gate.Scope
	// Sources is empty where none has said what it sees.
	Sources []pgstore.Source `json:"sources"`
}

// coverageOf returns that of each database of the tables.
func (w *watch) coverageOf(tables []gate.Table) []Coverage {
	databases := Unique(Each(tables, func(t gate.Table) gate.Scope { return t.Scope }))
	return Each(databases, func(database gate.Scope) Coverage {
		sources := only(w.sources, func(s pgstore.Source) bool { return s.Database != "" && scopeOf(s) == database })
		return Coverage{database, sources}
	})
}

func (c Coverage) seesReaders() bool {
	return slices.ContainsFunc(c.Sources, func(s pgstore.Source) bool { return s.ReadersSince != nil })
}

// addCoverage ends an answer that found nothing.
func (n *Notes) addCoverage(w *watch, tables []gate.Table) {
	if len(tables) > 0 {
		n.add(Note{Code: Covered, Coverage: w.coverageOf(tables)})
	}
}

// addReaderCoverage ends an answer about what reads the tables, whether or not it found anything.
func (n *Notes) addReaderCoverage(w *watch, tables []gate.Table, empty bool) {
	watched := slices.ContainsFunc(w.coverageOf(tables), Coverage.seesReaders)
	if empty || watched {
		n.addCoverage(w, tables)
	}
	if !watched {
		n.add(Note{Code: NotSeen})
	}
}

// addStopped names the sources of the tables that stopped on purpose, unless another goes on.
func (n *Notes) addStopped(w *watch, tables []gate.Table) {
	for _, source := range w.sources {
		covers := func(t gate.Table) bool { return scopeOf(source).Covers(t.Scope) }
		takesOver := func(s pgstore.Source) bool {
			return s.Database != "" && scopeOf(s) == scopeOf(source) && s.DueBy != nil
		}
		if source.DueBy == nil && slices.ContainsFunc(tables, covers) && !slices.ContainsFunc(w.sources, takesOver) {
			n.add(Note{Code: StoppedSource, Source: &source})
		}
	}
}
