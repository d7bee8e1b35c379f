package answer

import (
	"cmp"
	"context"
	"slices"

	"headwater/internal/answer/gate"
	"headwater/lineage"
	"headwater/pgstore"
)

// A TaggedQuestion asks where a tag has spread.
type TaggedQuestion struct {
	Tag string
	// Pattern narrows the places as in an UnusedQuestion, most often to a schema.
	Pattern  string
	Filter   UseFilter
	Accepted gate.Acceptances
	// MaxRows bounds the uses that are read. Zero takes the store's default.
	MaxRows int
}

// A Place has a tag, by one way of getting it.
type Place struct {
	pgstore.Tag
	// Roles have lately run a query that reads it, and Publications send it to other servers.
	Roles        []string `json:"roles"`
	Publications []string `json:"publications"`
}

// Node returns the column or the object that p is.
func (p Place) Node() Node { return Node{p.Object, p.Column, p.Namespace} }

// A Spread is all the places that have a tag.
type Spread struct {
	Tag    string  `json:"tag"`
	Places []Place `json:"places"`
	// Gaps lie in objects that the pattern matches, and may hide a way from a tagged one.
	Gaps []pgstore.Gap `json:"gaps"`
	// Objections are the reasons to doubt that the Places are all.
	Objections []gate.Objection `json:"objections"`
	Notes      Notes            `json:"notes"`
}

// Tagged answers q.
func Tagged(ctx context.Context, r *pgstore.Reader, q TaggedQuestion) (*Spread, error) {
	tags, err := r.Tagged(ctx, q.Tag)
	if err != nil {
		return nil, err
	}
	everywhere := Each(tags, func(tag pgstore.Tag) Place { return Place{tag, []string{}, []string{}} })
	matches := namePattern(q.Pattern)
	spread := &Spread{Tag: q.Tag, Places: only(everywhere, func(p Place) bool { return matches(p.Node()) }),
		Gaps: []pgstore.Gap{}, Objections: []gate.Objection{}, Notes: Notes{}}
	if len(tags) == 0 {
		known, err := r.TagNames(ctx)
		spread.Notes.add(Note{Code: NoMatch, Case: OfTag, Detail: q.Tag, Tags: known})
		return spread, err
	}
	if len(spread.Places) == 0 {
		if err := spread.checkPattern(ctx, r, q.Pattern); err != nil {
			return nil, err
		}
	}
	s, err := q.Filter.sieve(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := spread.addReaders(ctx, r, s, cmp.Or(q.MaxRows, pgstore.DefaultMaxRows)); err != nil {
		return nil, err
	}
	return spread, spread.addDoubts(ctx, r, s, Each(everywhere, Place.Node), q)
}

// checkPattern tells a clean schema from a mistyped one.
func (spread *Spread) checkPattern(ctx context.Context, r *pgstore.Reader, pattern string) error {
	tables, err := r.AllTables(ctx)
	if err != nil {
		return err
	}
	matches := namePattern(pattern)
	if slices.ContainsFunc(tables, func(t pgstore.Table) bool { return matches(tableNode(gateTable(t))) }) {
		return nil
	}
	columns, err := r.AllColumns(ctx)
	if !slices.ContainsFunc(Each(columns, NodeOf), matches) {
		spread.Notes.add(Note{Code: NoMatch, Case: OfPattern, Detail: pattern})
	}
	return err
}

func (spread *Spread) addReaders(ctx context.Context, r *pgstore.Reader, s *sieve, maxRows int) error {
	uses, err := r.Uses(ctx, Each(Unique(Each(spread.Places, Place.Node)), Node.match), maxRows)
	roles, publications := map[Node][]string{}, map[Node][]string{}
	for _, use := range uses {
		if use.How == lineage.Write || !s.counts(use.User) {
			continue
		}
		named := Use{Use: use}.Node()
		for _, n := range []Node{named, named.Whole()} {
			if use.Kind == lineage.QueryDependent && use.Role != "" {
				roles[n] = append(roles[n], use.Role)
			} else if use.Kind == lineage.PublicationDependent {
				publications[n] = append(publications[n], use.UsedBy)
			}
		}
	}
	for i := range spread.Places {
		p := &spread.Places[i]
		p.Roles, p.Publications = Unique(roles[p.Node()]), Unique(publications[p.Node()])
		slices.Sort(p.Roles)
		slices.Sort(p.Publications)
	}
	return err
}

// addDoubts looks at all that has the tag, since from any of it a way may lead into the pattern.
func (spread *Spread) addDoubts(
	ctx context.Context, r *pgstore.Reader, s *sieve, tagged []Node, q TaggedQuestion,
) error {
	tables, err := tablesOf(ctx, r, tagged)
	if err != nil {
		return err
	}
	w, err := readWholeWatch(ctx, r, s, tables)
	if err != nil {
		return err
	}
	here, _ := w.objections(gate.Policy{Accepted: q.Accepted}, tables)
	matches := namePattern(q.Pattern)
	spread.Objections = only(here, func(o gate.Objection) bool {
		gap, ofEdge := w.gaps[o.ID]
		return !ofEdge || matches(GapNode(gap))
	})
	standing := gate.Standing(spread.Objections)
	gaps, inCode := w.gapsBehind(standing)
	if spread.Gaps = gaps; len(gaps) > 0 {
		note := gapNote(InReaders, gaps)
		note.Subjects = Each(tables, tableNode)
		spread.Notes.add(note)
	}
	spread.Notes.addCodeGaps(inCode)
	spread.Notes.addLostEvents(standing)
	spread.Notes.addCount(Accepted, "", len(spread.Objections)-len(standing))
	spread.Notes.addReaderCoverage(w, tables, len(spread.Places) == 0)
	return nil
}
