package scan

import (
	"context"
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
	"headwater/internal/platform/lists"
	"headwater/lineage"
)

// A write is a plan of a query, or of a statement in a routine that the query sets off.
type write struct {
	*plan.Plan
	// routine and text are set for the latter.
	routine, text string
}

// A binding is what a query's text meant when the server bound it.
type binding struct {
	// dependent has its Uses, Routines, Gaps, Named and Rebuilds. tables runs parallel to its Uses.
	dependent lineage.Dependent
	tables    []pgtree.OID
	rebuilds  pgtree.OID
	// plans are its writes, and emptied the tables from which it removes every row.
	plans   []write
	emptied []lineage.Relation
	// unsent says that the plans have yet to be published.
	unsent bool

	// words are the names on whose meaning it rests, and rolePath is the path that its role started with.
	words    []string
	rolePath []string
	// restsOnWorkload says that another text may change it, and checkPath that its role's settings may have.
	restsOnWorkload, checkPath bool
	// inCatalog says that it makes a view or a routine, whose own uses stand for its own while that lasts.
	inCatalog bool
	// obsolete says that it cannot run, for want of what a migration dropped. A count that rises proves that wrong.
	obsolete bool
	// lostArguments says that its literals may have named any table.
	lostArguments bool
	// ask says what an administrator can do about its gap.
	ask string
}

func (b *binding) complete() bool { return len(b.dependent.Gaps) == 0 }

// namesNothing holds for SELECT 1, and for a query of the catalog.
func (b *binding) namesNothing() bool {
	return b.complete() && len(b.dependent.Uses)+len(b.dependent.Routines) == 0
}

func (qs *queries) currentResolver() *statistics.Resolver {
	if qs.resolver == nil {
		qs.resolver = statistics.NewResolver(qs.server, qs.server.probe, &qs.catalog.MapCatalog, qs.workload)
	}
	return qs.resolver
}

// refresh binds a query, unless its binding still holds. It reports whether it did.
func (qs *queries) refresh(ctx context.Context, q *query) (bool, error) {
	q.stale = q.stale || q.ran && q.binding != nil && q.binding.obsolete
	if b := q.binding; b != nil && !q.stale && !b.checkPath {
		return false, nil
	}
	reach, err := qs.currentResolver().ReachOf(ctx, q.role)
	if err != nil {
		return false, err
	}
	if b := q.binding; b != nil && !q.stale && slices.Equal(reach.Schemas(), b.rolePath) {
		b.checkPath = false
		return false, nil
	}

	b := &binding{words: sqltext.PossibleNames(q.Text), rolePath: reach.Schemas(), unsent: true}
	err = qs.bind(ctx, q, b)
	locked := dependents.IsLocked(err)
	switch {
	case locked:
		b.dependent = lineage.Dependent{Gaps: []string{dependents.ReasonLocked}, Named: qs.resolver.TablesIn(q.Text)}
		b.tables, b.plans, b.emptied = nil, nil, nil
	case err != nil:
		return false, err
	}
	// The server still counts calls under a text that a rename has outdated. They name what it named before.
	if old := q.binding; old != nil && old.complete() && len(b.tables) == 0 && !b.complete() {
		old.plans, old.emptied, old.checkPath, old.restsOnWorkload = nil, nil, false, true
		b = old
	}
	q.binding, q.stale, q.retry = b, locked, locked
	return true, nil
}

func (qs *queries) bind(ctx context.Context, q *query, b *binding) error {
	resolved, err := qs.resolver.Resolve(ctx, q.role, q.Text)
	if err != nil {
		return err
	}
	c, d := qs.catalog, &b.dependent
	// The server counts a deferred trigger's statements as a client's. The trigger's own uses cover them.
	if resolved.Gap != "" && c.IsOfTrigger(q.Text) {
		return nil
	}
	b.inCatalog, b.obsolete = resolved.InCatalog, resolved.Obsolete && !q.ran
	if b.inCatalog || b.obsolete {
		return nil
	}
	set := pgtree.NewUseSet(c)
	resolved.AddUses(set)
	var calls []pgtree.OID
	if block, ok := routine.Anonymous(resolved.SQL); ok && resolved.Kind == statistics.Block {
		bound, err := routine.NewBinder(qs.server).Bind(ctx, block, routine.Options{SearchPath: resolved.SearchPath})
		if err != nil {
			return err
		}
		bound.AddUses(set)
		calls, d.Gaps, d.Named = bound.Calls, bound.Gaps, bound.Named
	}
	if b.rebuilds = resolved.Rebuilds; b.rebuilds != 0 && len(set.Tables()) > len(resolved.Relations) {
		d.Rebuilds = new(c.Tables[b.rebuilds].Relation)
		d.Rebuilds.Columns = nil
	}
	d.Uses, b.tables, d.Gaps = set.Uses(), set.Tables(), append(d.Gaps, set.Gaps()...)
	calls = append(calls, set.Functions()...)
	// Its uses are known all the same, so this matters only where values go to a table.
	if resolved.Doubt != "" && resolved.Tree != nil && (resolved.Tree.Statement().Modifies || len(resolved.Relations) > 0) {
		d.Gaps = append(d.Gaps, resolved.Doubt)
	}
	if resolved.Gap != "" {
		calls = append(calls, qs.noteGap(resolved, b)...)
	}
	if slices.ContainsFunc(sqltext.Tokens(q.Text), func(t sqltext.Token) bool { return t.Kind == sqltext.Parameter }) {
		calls = withOverloads(c, calls)
		b.lostArguments = !resolved.Dry && mayBeToldATable(c, calls)
	}
	reach, err := qs.resolver.ReachOf(ctx, q.role)
	if err != nil {
		return err
	}
	if qs.resolver.MaySetPath(q.role, reach) {
		calls = withNamesakes(c, calls, q.Text, reach.Closed)
	}
	c.AddCalls(d, calls)
	if t := resolved.Tree; t != nil && t.Statement().Command == pgtree.Delete && c.WritesOnDelete(t.Statement().Result) {
		d.Gaps = append(d.Gaps, "a rule has it write to another table")
	}
	if !b.complete() && resolved.Kind != statistics.Block && resolved.Gap == "" {
		d.Named = qs.resolver.TablesIn(q.Text)
	}

	b.restsOnWorkload = resolved.StandIns || resolved.Gap != "" || resolved.Kind == statistics.Referring
	for _, use := range d.Uses {
		b.words = append(b.words, use.Relation.Name)
	}
	// A guess at the search path may give a use too many, but must give no edge.
	if !resolved.Dry && resolved.Gap == "" && resolved.Definition == nil {
		return qs.lower(ctx, resolved, b)
	}
	return nil
}

// noteGap takes in a text that was not bound, and returns the routines that it may call.
// One that names nothing of the users' can hide no use, and is no gap.
func (qs *queries) noteGap(resolved *statistics.Resolved, b *binding) (calls []pgtree.OID) {
	if resolved.NamesAny {
		b.dependent.Gaps = append(b.dependent.Gaps, resolved.Gap)
		return nil
	}
	named := slices.Clone(resolved.Named)
	for _, word := range b.words {
		for _, d := range qs.catalog.Overloads(word) {
			calls, named = append(calls, d.OID), append(named, word)
		}
	}
	if len(named) > 0 {
		b.dependent.Gaps = append(b.dependent.Gaps, resolved.Gap)
		b.dependent.Named = slices.Compact(slices.Sorted(slices.Values(append(b.dependent.Named, named...))))
		if resolved.Ask != "" {
			b.ask = askForUsage(resolved.Gap, resolved.Ask)
		}
	}
	return calls
}

// withOverloads adds the routines that a call may have meant, since the types of a text's literals are lost.
func withOverloads(c *dependents.Catalog, calls []pgtree.OID) []pgtree.OID {
	all := slices.Clone(calls)
	for _, oid := range calls {
		if called := c.Routines[oid]; called != nil {
			for _, other := range c.Overloads(called.Name) {
				if other.Schema == called.Schema && len(other.Arguments) == len(called.Arguments) {
					all = append(all, other.OID)
				}
			}
		}
	}
	return all
}

// withNamesakes adds the routines that a bare name may have meant under another search path.
func withNamesakes(c *dependents.Catalog, calls []pgtree.OID, text string, closedSchemas []string) []pgtree.OID {
	all := slices.Clone(calls)
	for _, oid := range calls {
		if called := c.Routines[oid]; called != nil && sqltext.HasBareName(text, called.Name) {
			for _, other := range c.Overloads(called.Name) {
				if other.Schema != called.Schema && !slices.Contains(closedSchemas, other.Schema) &&
					len(other.Arguments) == len(called.Arguments) {
					all = append(all, other.OID)
				}
			}
		}
	}
	return all
}

// noteDeposits gives a gap for values that a statement leaves for others. The statistics do not say which ran after it.
func (b *binding) noteDeposits(left *routine.Deposited) {
	d := &b.dependent
	// A gap that names no table holds for all, and must go on doing so.
	if len(d.Gaps) == 0 || len(d.Named) > 0 {
		d.Named = lists.Union(d.Named, left.Settings, left.Sequences)
	}
	if len(left.Settings) > 0 {
		d.Gaps = append(d.Gaps, routine.ReasonSetting)
	}
	if len(left.Sequences) > 0 {
		d.Gaps = append(d.Gaps, routine.ReasonSequence)
	}
}

// lower works out what a statement writes.
func (qs *queries) lower(ctx context.Context, resolved *statistics.Resolved, b *binding) error {
	c := qs.catalog
	code := qs.server.library.Over(ctx, c, resolved.SearchPath)
	run := pgtree.Run{Tree: resolved.Tree}
	code.Client = func() pgtree.Run { return run }
	var writes []pgtree.Write
	var emptied []pgtree.OID
	var err error
	switch {
	case resolved.Kind == statistics.Block:
		run.Block = code.Block(resolved.SQL)
	case resolved.Tree != nil:
		options := pgtree.Options{File: resolved.File}
		if len(resolved.Relations) == 1 {
			options.Into = resolved.Relations[0]
		}
		writes, err = pgtree.Lower(resolved.Tree, code, options)
		emptied = pgtree.Emptied(resolved.Tree, c)
	case resolved.Kind == statistics.Copy && len(resolved.Relations) == 1:
		run.Copy, run.Table = new(resolved.Transfer()), resolved.Relations[0]
		writes, err = pgtree.LowerCopy(run.Table, *run.Copy, code)
	case resolved.Verb == command.Truncate:
		emptied, run.Truncation = resolved.Relations, &pgtree.Truncation{Cascade: resolved.Cascade}
		for i, oid := range emptied {
			run.Truncation.Add(oid, len(emptied) == len(resolved.Tables) && resolved.Tables[i].Only)
		}
	case resolved.Kind == statistics.Tables && len(resolved.Relations) == 1:
		run.Refreshed = resolved.Relations[0]
	}
	if err != nil {
		b.dependent.Gaps = append(b.dependent.Gaps, catalog.ReasonNotLowered)
	}
	within, _ := pgtree.LowerWithin(run, code) // Each routine states its own gaps, as a dependent.
	// A table that a routine makes, and that is not there now, has been dropped again or was never made.
	within = slices.DeleteFunc(within, func(w pgtree.Write) bool { return w.Unborn })
	b.noteDeposits(code.Deposited())
	b.words = append(b.words, code.Names()...)
	for _, w := range append(writes, within...) {
		if table := c.Tables[w.Target]; w.Temporary || table != nil && table.Extension {
			continue
		}
		b.plans = append(b.plans, write{w.Plan, w.Routine, w.Text})
		if far := catalog.ForeignWrite(c.Snapshots[w.Target], w.Plan, qs.namespace); far != nil {
			b.plans = append(b.plans, write{far, w.Routine, w.Text})
		}
	}
	for _, oid := range emptied {
		// Emptying one partition leaves the rest of its root's rows.
		if s := c.Snapshots[oid]; s != nil && s.Root == 0 && s.Foreign == nil && !s.Extension {
			b.emptied = append(b.emptied, c.Tables[oid].Relation)
		}
	}
	return code.Err()
}
