package trial

import (
	"context"
	"maps"
	"slices"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
)

const duplicateRelation = "42P07"

// inTransaction leaves out the CONCURRENTLY of an index, which could not be rolled back.
func inTransaction(sql string) string {
	if c := sqltext.NewCursor(sql); c.Find("index") && c.At("concurrently") {
		return sql[:c.Peek().Offset] + sql[c.Peek().End():]
	}
	return sql
}

// tryDefinition runs a job's DDL on the empty copy, and rolls it back. What it makes may be there from
// its last run. The server looks at an index's columns before its name, so that hides no fault of an index.
func (t *Trial) tryDefinition(ctx context.Context, c caller, s *Subject) (*Outcome, error) {
	o := t.newOutcome(s.definition)
	done, err := t.attempt(o, Binding, c, func(c caller) error { return t.planning.runAndUndo(ctx, c, s.definition) })
	if err != nil {
		return nil, err
	}
	if s.origin.trial == t {
		o.Named, o.Reached = maps.Clone(s.Referenced), maps.Clone(s.Referenced)
	}
	if o.Bound = done; !done && o.Faults[0].Code == duplicateRelation {
		o.Bound, o.Faults = true, nil
	}
	return o, nil
}

// WasRun reports whether a subject is DDL that the server took in an outcome. Its Referenced then needs no guess.
func (s *Subject) WasRun(o *Outcome) bool { return s.definition != "" && o != nil && o.Bound }

// IsDefinition reports whether it is DDL that is tried by running it. Where that fails, Referenced stands for it.
func (s *Subject) IsDefinition() bool { return s.definition != "" }

// isOutdated reports whether a statement makes a view that is there, and that names other columns now.
func (r *Resolver) isOutdated(ctx context.Context, resolved *statistics.Resolved) (bool, error) {
	if !resolved.InCatalog || resolved.Tree == nil {
		return resolved.InCatalog, nil
	}
	t := r.trial
	sql, err := t.viewQuery(ctx, resolved.View)
	if err != nil {
		return false, err
	}
	present, err := t.binding.describe(ctx, caller{}, sql, nil)
	if err != nil {
		return false, t.fail(&Outcome{}, Binding, err)
	}
	var named []Uses
	for _, tree := range []*pgtree.Tree{resolved.Tree, present.tree} {
		set, uses := pgtree.NewUseSet(t.tables), Uses{}
		set.AddTree(tree, pgtree.UseOptions{Stored: true})
		uses.add(set, "")
		named = append(named, uses)
	}
	// A * may stand for more columns now than when the view was made, so only what is spelled counts.
	spelled := sqltext.PossibleNames(resolved.Query)
	for column := range named[0] {
		if _, kept := named[1][column]; !kept && (column.Name == "" || slices.Contains(spelled, column.Name)) {
			return true, nil
		}
	}
	return false, nil
}

func (t *Trial) viewQuery(ctx context.Context, view pgtree.OID) (string, error) {
	return t.ask(ctx, question{sql: "SELECT pg_get_viewdef($1::oid) WHERE $2::text IS NOT NULL", oid: view})
}
