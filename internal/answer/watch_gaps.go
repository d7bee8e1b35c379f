package answer

import (
	"context"
	"slices"
	"strings"

	"headwater/internal/answer/gate"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
	"headwater/pgstore"
)

// A gap does not say what it hides, but it says where to look:
//
//	INSERT INTO scores SELECT id, score(id) FROM people   holds for scores and people
//	CREATE TABLE x AS SELECT * FROM orders, unbound       holds for x and whatever is named orders
//	INSERT INTO scores SELECT * FROM opaque()             names no source, so holds for its whole database

// readEdgeGaps adds the gaps in the sources of tables.
func (w *watch) readEdgeGaps(ctx context.Context, r *pgstore.Reader, s *sieve) error {
	gaps, err := r.ScopedGaps(ctx)
	if err != nil || len(gaps) == 0 {
		return err
	}
	// Only a gap that names nothing needs to know which of its words are tables.
	var tables []pgstore.Table
	if slices.ContainsFunc(gaps, func(g pgstore.ScopedGap) bool { return len(g.Named) == 0 && g.QueryText != "" }) {
		tables, err = r.AllTables(ctx)
	} else {
		tables, err = r.Tables(ctx, objectsOf(Each(gaps, func(g pgstore.ScopedGap) Node { return GapNode(g.Gap) })))
	}
	byNode, byName := map[Node]gate.Table{}, map[string][]gate.Table{}
	for _, table := range Each(tables, gateTable) {
		name := strings.ToLower(table.Name)
		byNode[tableNode(table)] = table
		byName[name] = append(byName[name], table)
	}
	for _, gap := range gaps {
		target := GapNode(gap.Gap).Whole()
		if !s.objects[target] {
			doubt := edgeDoubt(gap, byNode[target], byName)
			w.Doubts = append(w.Doubts, doubt)
			w.gaps[doubt.ID] = gap.Gap
		}
	}
	return err
}

func edgeDoubt(gap pgstore.ScopedGap, target gate.Table, byName map[string][]gate.Table) gate.Doubt {
	subject := GapNode(gap.Gap).match().Name()
	doubt := gate.Doubt{
		Objection: gate.Objection{
			ID: gate.ID(gate.Gap, gap.TargetNamespace, subject, gap.Reason), Kind: gate.Gap, Scope: target.Scope,
			Subject: subject, Detail: gap.Reason, LastSeen: gap.LastSeen,
		},
		Reads: append(Each(gap.Sources, knownTable), target),
		Named: gap.Named,
		Words: sqltext.PossibleNames(gap.QueryText),
	}
	namesASource := func(word string) bool {
		return slices.ContainsFunc(byName[strings.ToLower(word)], func(t gate.Table) bool {
			return t != target && t.Namespace == target.Namespace
		})
	}
	readsASource := gap.Named == nil && len(gap.Sources) > 0
	doubt.Everywhere = len(gap.Named) == 0 && !readsASource && !slices.ContainsFunc(doubt.Words, namesASource)
	if !doubt.Everywhere && !target.Postgres {
		doubt.Database = "" // other engines read across their catalogs
	}
	return doubt
}

func knownTable(m pgstore.Match) gate.Table {
	return gate.Table{Scope: gate.Scope{Namespace: m.Namespace}, Object: m.Object}
}

// readCodeGaps adds the queries and routines of which some uses are unknown. Their
// producers say which tables they name, so only the routines among asked are looked
// for in their texts.
func (w *watch) readCodeGaps(ctx context.Context, r *pgstore.Reader, s *sieve, asked []gate.Table) error {
	dependents, err := r.DependentsWithGaps(ctx)
	if err != nil {
		return err
	}
	dependents = only(dependents, func(d pgstore.Dependent) bool { return s.counts(d.User) })
	arguments, err := tablesInArguments(ctx, r, s, dependents)
	routines := only(asked, func(t gate.Table) bool { return isRoutine(t.Object) })
	for _, d := range dependents {
		doubt := gate.Doubt{
			Objection: objectionTo(gate.Gap, gate.GapID(string(d.Kind), d.UsedBy, d.Version), d.User),
			Reads:     Each(d.Objects, knownTable),
			Named:     slices.Concat(d.Named, arguments[Node{Object: d.UsedBy, Namespace: d.Namespace}]),
		}
		doubt.Scope = gate.Scope{Namespace: d.Namespace, Database: d.Database}
		if d.Origin == lineage.FromTrino && len(d.Named) > 0 {
			doubt.Scope = gate.Scope{} // it reads the tables of other namespaces
		}
		doubt.Detail = strings.Join(d.Gaps, "; ")
		w.dormant[doubt.ID] = d.Kind == lineage.RoutineDependent && !d.Called
		doubt.Everywhere = !w.dormant[doubt.ID] && len(doubt.Reads)+len(doubt.Named) == 0
		for _, routine := range routines {
			if routine.Object != d.UsedBy && slices.Contains(sqltext.PossibleNames(d.QueryText), routine.Name) {
				doubt.Named = append(doubt.Named, routine.Name)
			}
		}
		w.Doubts = append(w.Doubts, doubt)
	}
	return err
}

// maxCalls bounds the callers of routines with gaps.
const maxCalls = 1_000_000

// tablesInArguments returns, for each routine with a gap, the tables that its callers
// name, as archive('orders') does. It has none if any caller names none.
func tablesInArguments(
	ctx context.Context, r *pgstore.Reader, s *sieve, withGaps []pgstore.Dependent,
) (map[Node][]string, error) {
	routines := only(withGaps, func(d pgstore.Dependent) bool { return d.Called })
	if len(routines) == 0 {
		return nil, nil
	}
	calls, err := r.Uses(ctx, Each(routines, func(d pgstore.Dependent) pgstore.Match {
		return pgstore.Match{Object: d.UsedBy, Namespace: d.Namespace}
	}), maxCalls)
	namedBy := map[string][]string{}
	for _, d := range withGaps {
		namedBy[d.DependentID] = d.Named
	}
	named, unknown := map[Node][]string{}, map[Node]bool{}
	for _, call := range calls {
		if routine := (Use{Use: call}).Node(); call.Via == "" && s.counts(call.User) {
			named[routine] = append(named[routine], namedBy[call.DependentID]...)
			unknown[routine] = unknown[routine] || len(namedBy[call.DependentID]) == 0
		}
	}
	for routine := range named {
		if unknown[routine] {
			delete(named, routine)
		}
	}
	return named, err
}

// objectionTo returns an objection whose subject is a query, a routine or the like.
func objectionTo(kind gate.Kind, id string, u pgstore.User) gate.Objection {
	o := gate.Objection{ID: id, Kind: kind, Subject: u.UsedBy, SubjectKind: string(u.Kind)}
	if u.Kind == lineage.QueryDependent {
		o.QueryText, o.LastSeen = u.QueryText, u.LastSeen
	}
	return o
}
