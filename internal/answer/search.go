package answer

import (
	"context"
	"slices"
	"strings"

	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// Matches are the live objects and columns whose names are like a text, best first.
type Matches struct {
	Matches []pgstore.Match `json:"matches"`
	Notes   Notes           `json:"notes"`
}

// Search returns at most limit matches, after skipping the first skip.
func Search(ctx context.Context, r *pgstore.Reader, text string, limit, skip int) (*Matches, error) {
	found, err := r.Search(ctx, text, limit+1, skip)
	if err != nil {
		return nil, err
	}
	m := &Matches{Matches: found[:min(limit, len(found))], Notes: Notes{}}
	switch {
	case len(found) > limit:
		m.Notes.add(More, "There are more. Raise --limit, or add --skip %d.", skip+limit)
	case len(found) > 0:
	case skip > 0:
		m.Notes.add(NoMatch, "No match is left after the first %s.", terminal.Number(skip))
	default:
		live, err := r.ObjectsWithTail(ctx, "", 1)
		if err != nil {
			return nil, err
		}
		if len(live) == 0 {
			m.Notes.add(NothingRecorded, "This tenant has no live objects. Check --tenant, and see 'query status'.")
		} else {
			m.Notes.add(NoMatch, "No live object or column has a name like '%s'. Try a shorter part of it.", text)
		}
	}
	return m, nil
}

// Write writes m, as a table unless o says otherwise.
func (m *Matches) Write(o Output) error {
	switch o.Format {
	case JSON:
		return terminal.JSON(o.Stdout, m)
	case CSV:
		return o.csv([]string{"object", "column_name", "domain", "namespace"},
			each(m.Matches, func(m pgstore.Match) []string { return []string{m.Object, m.Column, m.Domain, m.Namespace} }), m.Notes)
	}
	return o.text(func(p *terminal.Printer) {
		shown := 2
		if slices.ContainsFunc(m.Matches, func(m pgstore.Match) bool { return m.Namespace != lineage.Default }) {
			shown = 3
		}
		if len(m.Matches) > 0 {
			p.Table([]string{"NAME", "DOMAIN", "NAMESPACE"}[:shown], each(m.Matches, func(m pgstore.Match) []string {
				return []string{m.Name(), strings.ToLower(m.Domain), m.Namespace}[:shown]
			}))
			if len(m.Notes) > 0 {
				p.Line(terminal.Plain, "")
			}
		}
		m.Notes.print(p)
	})
}
