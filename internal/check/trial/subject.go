package trial

import (
	"context"
	"fmt"
	"slices"
	"time"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
)

// A Subject is a statement that a client ran, in a form that can be tried in any state of the schema.
type Subject struct {
	// Role is the one that ran it.
	Role string
	// Gap says why it may name more than its trial shows, and Named are the relations for which that holds.
	Gap   string
	Named []string
	// Possible is what other statements may name, whose calls the statistics count under this one's text.
	Possible Uses
	// Sequences are those that it may name in a literal, and Rows the types of which it may spell a row.
	Sequences []statistics.Sequence
	Rows      []pgtree.OID
	// Referenced is what it relies on in a way that is not tried, as by ANALYZE or a COPY's condition.
	Referenced Uses

	// Writes are the relations that it fills or changes, as they were when it was resolved.
	Writes []pgtree.OID

	// schemas are those that its session must have put on the search path.
	schemas []string
	// At most one of these four is set. With none, there is nothing to try.
	definition string
	query      *query
	utility    *statistics.Statement
	block      *routine.Definition
	// resolved is what its text came to in the state before the change.
	resolved *statistics.Resolved
	origin   *Resolver
}

// NamesAny reports whether its Gap holds for every relation.
func (s *Subject) NamesAny() bool { return s.resolved.NamesAny }

// IsBlock reports whether it is a DO or a CALL, which is tried as a routine.
func (s *Subject) IsBlock() bool { return s.block != nil }

// A Resolver makes subjects of recorded texts.
type Resolver struct {
	trial    *Trial
	workload *statistics.Workload
	texts    *statistics.Resolver
	version  int
}

// Resolver returns one for the texts of a workload, which a server of the given major version recorded.
func (t *Trial) Resolver(workload *statistics.Workload, version int) *Resolver {
	probe := func(ctx context.Context, path, sql string) (*pgtree.Tree, error) {
		described, err := t.binding.describe(ctx, caller{path: path}, sql, nil)
		return described.tree, err
	}
	return &Resolver{t, workload, statistics.NewResolver(t.box.Catalog(), probe, t.tables, workload), version}
}

// Resolve makes a subject of a text that a role has run since some time, which may be zero.
// It returns nil for one that will not run again.
func (r *Resolver) Resolve(ctx context.Context, role, text string, since time.Time) (*Subject, error) {
	if r.texts.IsOneOff(statistics.Unwrap(text)) {
		return nil, nil
	}
	resolved, err := r.texts.Resolve(ctx, r.trial.box.NameOnServer(role), text)
	if err != nil {
		return nil, fmt.Errorf("bind a statement on the copy: %w", err)
	}
	if outdated, err := r.isOutdated(ctx, resolved); outdated || resolved.Obsolete || err != nil {
		return nil, err
	}
	s := &Subject{Role: role, Gap: resolved.Gap, Named: resolved.Named, Possible: Uses{}, resolved: resolved, origin: r}
	usual, err := r.trial.pathOf(ctx, role)
	if err != nil {
		return nil, err
	}
	s.schemas = slices.DeleteFunc(catalog.SplitPath(resolved.SearchPath), func(schema string) bool {
		return schema == "" || slices.Contains(catalog.SplitPath(usual), schema)
	})
	switch resolved.Kind {
	case statistics.Query:
		if resolved.Tree != nil {
			s.query = &query{sql: resolved.SQL, kept: resolved.Kept, filledIn: true}
			s.Rows = resolved.Tree.NullTypes()
		}
	case statistics.Block:
		s.block, _ = routine.Anonymous(resolved.SQL)
	case statistics.Copy, statistics.Tables:
		s.utility = r.underPresentNames(resolved)
	case statistics.Referring:
		if resolved.Definition != nil && len(resolved.Referenced) > 0 {
			s.definition = inTransaction(statistics.WithNulls(resolved.Text))
		}
	}
	err = r.addPossible(ctx, s, resolved, since)
	resolved.Tree = nil // Trees are large, and there may be thousands.
	return s, err
}

// Unrecorded returns those of the tables whose readers the statistics may have counted under other tables' texts.
func (r *Resolver) Unrecorded(
	ctx context.Context, scans []statistics.Scanned, since time.Time,
) ([]statistics.Scanned, error) {
	return r.texts.Unrecorded(ctx, scans, since, true)
}

// IsPattern reports whether it only makes a table like another. That is tried in the statements which use the table.
func (s *Subject) IsPattern() bool {
	return s.resolved != nil && s.resolved.Kind == statistics.Referring && s.resolved.Creates != nil
}

// underPresentNames leaves out the tables that are gone, and follows those that have been renamed.
func (r *Resolver) underPresentNames(resolved *statistics.Resolved) *statistics.Statement {
	statement := resolved.Statement
	statement.Tables = nil
	for _, oid := range resolved.Relations {
		name := r.trial.Inventory.Relation(oid).Name
		table := commandTable(name)
		for _, written := range resolved.Tables {
			if written.Name == name.Name && (written.Schema == "" || written.Schema == name.Schema) {
				table = written
			}
		}
		statement.Tables = append(statement.Tables, table)
	}
	if len(statement.Tables) == 0 {
		return nil
	}
	return &statement
}

func (r *Resolver) addPossible(ctx context.Context, s *Subject, resolved *statistics.Resolved, since time.Time) error {
	named, possible := pgtree.NewUseSet(r.trial.tables), pgtree.NewUseSet(r.trial.tables)
	resolved.AddUses(named)
	entry := statistics.Bound{
		Role: r.trial.box.NameOnServer(s.Role), Text: resolved.Text, Since: since, Tables: named.Tables(), Uses: named.Uses(),
	}
	for i, use := range entry.Uses {
		if slices.ContainsFunc(use.Columns, func(c lineage.ColumnUse) bool { return c.How == lineage.Write }) {
			s.Writes = append(s.Writes, entry.Tables[i])
		}
	}
	unlisted, err := r.texts.AddPossibleUses(ctx, possible, entry, r.version)
	if err != nil {
		return err
	}
	s.Possible.add(possible, "")
	s.Sequences, err = r.texts.PossibleSequences(ctx, entry)
	referenced := pgtree.NewUseSet(r.trial.tables)
	for oid, reference := range resolved.Referenced {
		referenced.Add(oid, "", lineage.Read)
		referenced.AddReferenced(oid, reference.Columns, false)
	}
	s.Referenced = Uses{}
	s.Referenced.add(referenced, "")
	gaps := named.Gaps()
	if len(unlisted) > 0 {
		gaps = append(gaps, "the statistics do not say which of many tables of one name it used")
	}
	if s.Gap == "" && len(gaps) > 0 {
		s.Gap, s.Named = gaps[0], r.trial.Inventory.Known(sqltext.PossibleNames(resolved.Text))
	}
	return err
}

// Try tries a subject, and the routines and triggers that it reaches.
// It returns nil for a DO or a CALL, which is among the Runs, and where there is nothing to try.
func (t *Trial) Try(ctx context.Context, s *Subject) (o *Outcome, err error) {
	path, err := t.pathOf(ctx, s.Role)
	if err != nil {
		return nil, err
	}
	if len(s.schemas) > 0 {
		path = catalog.JoinPath(slices.Concat(s.schemas, catalog.SplitPath(path)))
	}
	c := t.callerFor(s.Role, path)
	switch {
	case s.block != nil:
		run := &Run{Definition: s.block, Block: s, Called: true, caller: c, subjects: []*Subject{s}}
		return nil, t.tryRun(ctx, run)
	case s.utility != nil:
		o, err = t.tryUtility(ctx, c, s.utility)
	case s.definition != "":
		o, err = t.tryDefinition(ctx, c, s)
	case s.query != nil:
		o, err = t.tryRecordedQuery(ctx, c, s)
	}
	if o == nil || err != nil {
		return nil, err
	}
	o.AsOwnRole = t.box.Role(s.Role) != t.box.Worker()
	if err := t.checkDatabase(ctx, o, c, s); err != nil {
		return nil, err
	}
	reached, err := t.reach(ctx, o, c, true)
	for _, run := range reached {
		run.subjects = append(run.subjects, s)
	}
	return o, err
}

func (t *Trial) tryRecordedQuery(ctx context.Context, c caller, s *Subject) (*Outcome, error) {
	q, fits, err := t.remake(ctx, s)
	if err != nil {
		return nil, err
	}
	o, err := t.tryQuery(ctx, c, q)
	if err != nil {
		return nil, err
	}
	if o.Remade = q.sql != s.query.sql; o.Bound && !fits {
		o.Faults = append(o.Faults, Fault{
			Stage: Running, Doubtful: true, Message: "what fills its temporary table may no longer fit that table",
		})
	}
	for i, result := range o.Results {
		isEarlier := func(other Result) bool { return other.Name == result.Name }
		if s.resolved.Creates != nil && i >= len(s.resolved.Creates.Columns) &&
			slices.ContainsFunc(o.Results[:i], isEarlier) {
			o.wouldFail(duplicateColumn, Column{Name: result.Name}, "column %q specified more than once", result.Name)
		}
	}
	t.doubtAmbiguity(ctx, o, c, s)
	return o, nil
}

// remake works out again the queries that stand for a job's temporary tables, since a table
// that is made with LIKE or with a * follows the change. fits is false where that newly fails.
func (t *Trial) remake(ctx context.Context, s *Subject) (q query, fits bool, err error) {
	q = *s.query
	if !s.resolved.StandIns || s.origin.trial == t {
		return q, true, nil
	}
	if t.resolver == nil {
		t.resolver = t.Resolver(s.origin.workload, s.origin.version)
	}
	again, err := t.resolver.texts.Resolve(ctx, t.box.NameOnServer(s.Role), s.resolved.Text)
	if err != nil {
		return q, false, err
	}
	if again.Tree != nil && again.SearchPath == s.resolved.SearchPath {
		q.sql = again.SQL
	}
	return q, again.Tree != nil && (again.Doubt == "" || s.resolved.Doubt != ""), nil
}

// doubtAmbiguity allows for a call that only its lost literal tells from another: a null fits fee(int)
// and fee(bigint) alike, where a 5 would not.
func (t *Trial) doubtAmbiguity(ctx context.Context, o *Outcome, c caller, s *Subject) {
	if o.Bound || o.Faults[0].Code != ambiguousFunction {
		return
	}
	_, err := statistics.Repair(s.resolved.Query, func(sql string) error {
		_, err := t.binding.describe(ctx, c.anyRole(), sql, nil)
		return err
	})
	if err == nil {
		o.Faults[0].Doubtful = true
		o.Faults[0].Message += ", unless its literals, which are not recorded, pick one"
	}
}
