package answer

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"headwater/internal/answer/gate"
	"headwater/pgstore"
)

// maxRejections bounds the dead letters that are told apart. The rest hold for everything.
const maxRejections = 10_000

// A watch is what the store knows that it has seen and missed. Every question reads
// one, so that all say alike what they could not see.
type watch struct {
	gate.Facts
	sources []pgstore.Source
	// gaps maps the ID of an objection to the gap of an edge that raised it.
	gaps map[string]pgstore.Gap
	// dormant holds the IDs of the gaps in routines that nothing calls.
	dormant map[string]bool
}

// ReadFacts returns all that the store knows against trusting it, for a gate.Policy
// to judge. Gaps in what the filter leaves out are left out too.
func ReadFacts(ctx context.Context, r *pgstore.Reader, tables []gate.Table, filter UseFilter) (gate.Facts, error) {
	s, err := filter.sieve(ctx, r)
	if err != nil {
		return gate.Facts{}, err
	}
	w, err := readWholeWatch(ctx, r, s, tables)
	if err != nil {
		return gate.Facts{}, err
	}
	return w.Facts, nil
}

// readWholeWatch adds the gaps of the whole tenant, any of which may hide a use of the tables.
func readWholeWatch(ctx context.Context, r *pgstore.Reader, s *sieve, tables []gate.Table) (*watch, error) {
	w, err := readWatch(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := w.readEdgeGaps(ctx, r, s); err != nil {
		return nil, err
	}
	return w, w.readCodeGaps(ctx, r, s, tables)
}

// readWatch reads what tells of lost events: sources, blind spots and dead letters.
func readWatch(ctx context.Context, r *pgstore.Reader) (w *watch, err error) {
	w = &watch{gaps: map[string]pgstore.Gap{}, dormant: map[string]bool{}}
	if w.Now, err = r.Now(ctx); err != nil {
		return nil, err
	}
	if w.sources, err = r.Sources(ctx); err != nil {
		return nil, err
	}
	for _, source := range w.sources {
		w.addSource(source)
	}
	spots, err := r.BlindSpots(ctx)
	if err != nil {
		return nil, err
	}
	for _, spot := range spots {
		w.Doubts = append(w.Doubts, gate.Doubt{Everywhere: true, Objection: gate.Objection{
			ID: gate.ID(gate.BlindSpot, spot.ID), Kind: gate.BlindSpot,
			Scope:   gate.Scope{Namespace: spot.Namespace, Database: spot.Database},
			Subject: spot.ID, Detail: spot.Reason,
			Since: orZero(spot.Since), LastSeen: spot.Until, ReturnsAfter: spot.Until,
		}})
	}
	rejections, err := r.Rejections(ctx, maxRejections)
	w.addRejections(rejections)
	return w, err
}

func scopeOf(s pgstore.Source) gate.Scope {
	return gate.Scope{Namespace: s.Namespace, Database: s.Database}
}

func (w *watch) addSource(s pgstore.Source) {
	if s.Database != "" {
		w.Sources = append(w.Sources,
			gate.Source{Scope: scopeOf(s), ReadUpTo: orZero(s.ReadUpTo), ReadersSince: orZero(s.ReadersSince)})
	}
	if s.Silent {
		w.Doubts = append(w.Doubts, gate.Doubt{Everywhere: true, Objection: gate.Objection{
			ID: gate.ID(gate.SilentSource, s.Namespace, s.Name), Kind: gate.SilentSource, Scope: scopeOf(s),
			Subject: s.Name, LastSeen: s.LastHeartbeat, ReturnsAfter: s.LastHeartbeat,
		}})
	}
}

func (w *watch) addRejections(rejections []pgstore.Rejection) {
	for _, letter := range rejections {
		w.Doubts = append(w.Doubts, gate.Doubt{Named: letter.Named, Everywhere: len(letter.Named) == 0,
			Objection: gate.Objection{
				ID:   gate.ID(gate.DeadLetter, letter.Position, strconv.FormatInt(letter.ID, 10)),
				Kind: gate.DeadLetter, Scope: gate.Scope{Namespace: letter.Namespace},
				Subject: letter.Position, Detail: letter.Reason, LastSeen: letter.StoredAt,
			}})
	}
	if len(rejections) > 0 && rejections[0].Total > len(rejections) {
		oldest := rejections[len(rejections)-1]
		w.Doubts = append(w.Doubts, gate.Doubt{Everywhere: true, Objection: gate.Objection{
			ID: gate.ID(gate.DeadLetter, "before", oldest.Position), Kind: gate.DeadLetter,
			Subject: "<" + oldest.Position, LastSeen: oldest.StoredAt,
		}})
	}
}

func orZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return *t
}

// postgresID is the form of the IDs that our sources give: cluster, database and relation.
var postgresID = regexp.MustCompile(`^-?\d{10,}/\d+/\d+$`)

// gateTable takes a table to be PostgreSQL's if its namespace or its ID says so.
// One that no source watches is then held to be unwatched, and not to be unused.
func gateTable(t pgstore.Table) gate.Table {
	return gate.Table{
		Scope:  gate.Scope{Namespace: t.Namespace, Database: t.Database},
		Object: t.Object, Name: t.Name,
		Postgres: t.Database != "" && (strings.HasPrefix(t.Namespace, "postgres://") || postgresID.MatchString(t.ID)),
	}
}

// tablesOf returns the live objects that the nodes lie in.
func tablesOf(ctx context.Context, r *pgstore.Reader, nodes []Node) ([]gate.Table, error) {
	tables, err := r.Tables(ctx, objectsOf(nodes))
	return Each(tables, gateTable), err
}

func tableNode(t gate.Table) Node { return Node{Object: t.Object, Namespace: t.Namespace} }

// objections returns those that hold for the tables, and those that hold elsewhere.
func (w *watch) objections(policy gate.Policy, tables []gate.Table) (here, elsewhere []gate.Objection) {
	policy.Strict = true
	all := policy.Objections(w.Facts, gate.Change{Tables: tables, Removes: true})
	return only(all, func(o gate.Objection) bool { return !o.Elsewhere }),
		only(all, func(o gate.Objection) bool { return o.Elsewhere })
}

// gapsBehind returns the gaps of edges that raised some of the objections, and
// the objections that gaps in queries and routines raised.
func (w *watch) gapsBehind(objections []gate.Objection) (gaps []pgstore.Gap, inCode []gate.Objection) {
	gaps = []pgstore.Gap{}
	for _, o := range ofKind(objections, gate.Gap) {
		if gap, ofEdge := w.gaps[o.ID]; ofEdge {
			gaps = append(gaps, gap)
		} else {
			inCode = append(inCode, o)
		}
	}
	return gaps, inCode
}

func ofKind(objections []gate.Objection, kinds ...gate.Kind) []gate.Objection {
	return only(objections, func(o gate.Objection) bool { return slices.Contains(kinds, o.Kind) })
}

// addEach adds a note for each objection of the given kinds.
func (n *Notes) addEach(objections []gate.Objection, kinds ...gate.Kind) {
	for _, o := range ofKind(objections, kinds...) {
		n.add(Note{Code: Code(o.Kind), Objection: &o})
	}
}

// addCodeGaps adds one note for all the queries and routines that could not be followed.
func (n *Notes) addCodeGaps(gaps []gate.Objection) {
	if len(gaps) > 0 {
		n.add(Note{Code: Gaps, Case: InCode, Count: len(gaps), Objection: &gaps[0]})
	}
}

// addLostEvents says which events that bear on an answer may be missing from the store.
func (n *Notes) addLostEvents(here []gate.Objection) {
	n.addEach(here, gate.SilentSource, gate.BlindSpot)
	n.addCount(DeadLetters, "", len(ofKind(here, gate.DeadLetter)))
}

// addElsewhere tells of what is missing, but holds for other tables. A routine that
// nothing calls is no news for them.
func (n *Notes) addElsewhere(w *watch, elsewhere []gate.Objection) {
	elsewhere = only(elsewhere, func(o gate.Objection) bool { return !w.dormant[o.ID] })
	n.addEach(elsewhere, gate.SilentSource)
	n.addCount(GapsElsewhere, "", len(ofKind(elsewhere, gate.Gap)))
	n.addCount(DeadLetters, Elsewhere, len(ofKind(elsewhere, gate.DeadLetter)))
}
