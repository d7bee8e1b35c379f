package check

// A store remembers statements that pg_stat_statements has forgotten, and knows when each last ran.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"headwater/internal/answer"
	"headwater/internal/answer/gate"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
	"headwater/pgstore"
)

// A Store calls read with one snapshot of a tenant.
type Store func(ctx context.Context, read func(*pgstore.Reader) error) error

// A memory is what a store knows of the database.
type memory struct {
	// stored are all of its dependents, and counting the IDs of those that the filter lets count.
	stored   []pgstore.Dependent
	counting map[string]bool
	// fresh says that a source has read the database within the policy's MaxAge.
	fresh         bool
	storedCaveats []string
}

func (r *rehearsal) recall(ctx context.Context, store *pgstore.Reader) error {
	sources, err := store.Sources(ctx)
	if err != nil {
		return err
	}
	all, err := store.Dependents(ctx, r.Namespace, r.scope.Database)
	if err != nil {
		return err
	}
	var known []gate.Scope
	for _, source := range sources {
		known = append(known, gate.Scope{Namespace: source.Namespace, Database: source.Database})
	}
	for _, d := range all {
		known = append(known, gate.Scope{Namespace: d.Namespace, Database: d.Database})
	}
	if err := r.chooseScope(known); err != nil {
		return err
	}
	r.stored = slices.DeleteFunc(all, func(d pgstore.Dependent) bool {
		return d.Namespace != r.scope.Namespace || d.Database != r.scope.Database
	})
	r.fresh = slices.ContainsFunc(sources, func(s pgstore.Source) bool {
		return s.Namespace == r.scope.Namespace && s.Database == r.scope.Database && s.ReadUpTo != nil &&
			r.now().Sub(*s.ReadUpTo) <= cmp.Or(r.Policy.MaxAge, gate.DefaultMaxAge)
	})
	for _, s := range sources {
		if s.Namespace == r.scope.Namespace && s.Database == r.scope.Database {
			r.storedCaveats = append(r.storedCaveats, s.Caveats...)
		}
	}
	counting, err := answer.Dependents(ctx, store, r.scope, r.Filter)
	r.counting = map[string]bool{}
	for _, d := range counting {
		r.counting[d.DependentID] = true
	}
	return err
}

// chooseScope finds the database among those of the store. The store may know it by
// another address than the check does, as where the check reads a standby.
func (r *rehearsal) chooseScope(known []gate.Scope) error {
	wanted := gate.Scope{Namespace: r.Namespace, Database: r.scope.Database}
	var fitting []gate.Scope
	var names []string
	for _, scope := range known {
		if scope.Database != "" && wanted.Covers(scope) && !slices.Contains(fitting, scope) {
			fitting, names = append(fitting, scope), append(names, scope.Database+" in "+scope.Namespace)
		}
	}
	switch {
	case slices.Contains(fitting, r.scope):
	case len(fitting) == 1:
		r.scope = fitting[0]
		r.report.note(Coverage, "What the store remembers is that of %s.", names[0])
	case len(fitting) > 1:
		return fmt.Errorf("the store knows several databases, so say which is meant with --namespace and --database: %s",
			strings.Join(names, ", "))
	case r.scope.Namespace == "" || r.scope.Database == "":
		return errors.New("the store knows no such PostgreSQL database: " +
			"name one with --namespace and --database, or give --source")
	default:
		r.report.note(NoStatements, "No source has told the store of the readers of %s in %s.", r.scope.Database,
			r.scope.Namespace)
	}
	return nil
}

// addRemembered adds the store's queries to those of the statistics, and takes out those that no longer count.
func (r *rehearsal) addRemembered(queries map[queryKey]*query, texts *statistics.Workload) {
	remembered := map[queryKey][]pgstore.Dependent{}
	for _, d := range r.stored {
		if key := (queryKey{d.UsedBy, d.Role}); d.Kind == lineage.QueryDependent {
			remembered[key] = append(remembered[key], d)
		}
	}
	leftOut := 0
	for key, rows := range remembered {
		q := cmp.Or(queries[key], &query{name: key.name, role: key.role})
		counts := r.takeIn(q, rows)
		if queries[key] = q; !counts {
			delete(queries, key)
			leftOut++
		} else if q.text != "" {
			texts.AddRemembered(q.text, q.role)
		}
	}
	if leftOut > 0 {
		r.report.note(LeftOut, "Left out %s that ran too long ago, or that a flag ignores.", count(leftOut, "statement"))
	}
}

// takeIn adds to a query what the store has of it, which is a row for each origin and
// application. It reports whether the query counts.
func (r *rehearsal) takeIn(q *query, rows []pgstore.Dependent) (counts bool) {
	recorded, calls := q.Calls, map[lineage.Origin]int64{}
	for _, row := range rows {
		q.add(Usage{Roles: []string{row.Role}, Applications: []string{row.Application}, LastSeen: row.LastSeen})
		q.storedIDs = append(q.storedIDs, row.DependentID)
		counts = counts || r.counting[row.DependentID]
		if row.Calls != nil {
			calls[row.Origin] += *row.Calls
		}
		// A block's body is a literal, of which the stored text has nothing.
		if q.text == "" && !strings.HasPrefix(strings.ToLower(row.QueryText), "do") {
			q.text = row.QueryText
		}
		q.Calls = max(q.Calls, calls[row.Origin]) // Origins count the same calls.
	}
	if recorded == 0 {
		return counts
	}
	scanned, isScanned := calls[lineage.FromScan]
	if isScanned && recorded > scanned || q.since.After(q.LastSeen) || r.reading.ResetAt.After(q.LastSeen) {
		q.LastSeen = r.now() // It has run since the store last heard of it.
		return true
	}
	return counts || !r.fresh
}
