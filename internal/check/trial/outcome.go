package trial

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
)

// An Outcome is how one statement fared.
type Outcome struct {
	// SQL is what the server was given.
	SQL string
	// Bound says that the server knew all of its names. Otherwise only Faults and SQL are sure to be set.
	Bound bool
	// AsOwnRole is false where the copy lacks the role, so that it was tried with every privilege.
	AsOwnRole bool
	// Remade says that SQL was put together anew for this state, so that its Bindings compare with no others.
	Remade bool
	// Faults are the reasons for which it would fail.
	Faults []Fault

	Bindings pgtree.Bindings
	Results  []Result
	// Named is what its own text names, and Reached is that with what it reads by way of views, rules and policies.
	Named, Reached Uses
	// Functions are those of users that it calls, by those ways and by defaults too.
	Functions []pgtree.OID
	Demands   pgtree.Demands
	// Loads are the columns that a COPY with no list fills, in order.
	Loads []pgtree.Referent

	truncates []pgtree.OID
}

// A Result is one column of what a statement gives.
type Result struct {
	Name     string
	Type     pgtree.OID
	Modifier int
}

// A Column is one column of a relation, or with no Name the relation itself.
type Column struct {
	Relation pgtree.OID
	Name     string
}

// Uses holds true for what is named, and false for a column that only a * takes out to the client.
type Uses map[Column]bool

func (u Uses) add(set *pgtree.UseSet, without lineage.How) {
	oids := set.Tables()
	for i, use := range set.Uses() {
		u[Column{Relation: oids[i]}] = true
		for _, named := range use.Columns {
			if column := (Column{oids[i], named.Column}); named.How != without {
				u[column] = u[column] || named.How != lineage.Star
			}
		}
	}
}

// A Stage says what showed a Fault.
type Stage string

// The stages. At the first three, the message is the server's own.
const (
	Binding  Stage = "binding"
	Planning Stage = "planning"
	// Privileges is for an error that another role does not get.
	Privileges Stage = "privileges"
	// Running is for what the catalog shows that the server would say.
	Running Stage = "running"
)

// A Fault is one reason for which a statement would fail.
type Fault struct {
	Stage Stage
	// Code is an SQLSTATE, and Message the server's words for it.
	Code, Message string
	// About is what a fault of the stage Running concerns.
	About Column
	// Routine is the bare name of a routine whose own kind or attributes are at fault.
	Routine string
	// Doubtful says that it rests on what is not recorded, such as the statement's literals.
	Doubtful bool
}

// Has reports whether the statement has a fault of a stage.
func (o *Outcome) Has(stage Stage) bool {
	return slices.ContainsFunc(o.Faults, func(f Fault) bool { return f.Stage == stage })
}

// Shares reports whether o has a fault like f. The message is left aside, since it may quote what was renamed.
func (o *Outcome) Shares(f Fault) bool {
	return slices.ContainsFunc(o.Faults, func(own Fault) bool {
		if f.Stage == Running && own.Doubtful && !f.Doubtful {
			return false
		}
		return own.Stage == f.Stage && (own.Code == f.Code || f.Stage == Privileges) && own.About.Name == f.About.Name
	})
}

// fail records the server's refusal of a statement. It returns any other error, which says nothing about that.
func (t *Trial) fail(o *Outcome, stage Stage, err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || !statistics.IsRefusal(err) {
		return err
	}
	o.Faults = append(o.Faults, Fault{Stage: stage, Code: refusal.Code, Message: t.box.Original(refusal.Message)})
	return nil
}

// attempt does some work as a caller. If that is refused, it does it again with every
// privilege, so that the want of one does not hide what else is wrong.
func (t *Trial) attempt(o *Outcome, stage Stage, c caller, work func(caller) error) (done bool, err error) {
	asRole := work(c)
	if asRole == nil || c.role == "" || !statistics.IsRefusal(asRole) {
		return asRole == nil, t.fail(o, stage, asRole)
	}
	if err := work(c.anyRole()); err != nil {
		return false, t.fail(o, stage, err)
	}
	if o.Has(Privileges) {
		return true, nil
	}
	return true, t.fail(o, Privileges, asRole)
}

// A query is a statement that the server can bind and plan.
type query struct {
	sql   string
	types []uint32
	// parameters are those that stand for columns.
	parameters map[int]pgtree.Referent
	// kept says that its result goes to no client.
	kept bool
	// filledIn says that its literals are not the true ones.
	filledIn bool
}

func (t *Trial) newOutcome(sql string) *Outcome {
	o := &Outcome{SQL: sql, Named: Uses{}, Reached: Uses{}}
	t.outcomes = append(t.outcomes, o)
	return o
}

// tryQuery binds and plans a statement, and looks up what it would need to run.
func (t *Trial) tryQuery(ctx context.Context, c caller, q query) (*Outcome, error) {
	o := t.newOutcome(q.sql)
	var described description
	bound, err := t.attempt(o, Binding, c, func(c caller) (err error) {
		described, err = t.binding.describe(ctx, c, q.sql, q.types)
		return err
	})
	if !bound {
		return o, err
	}
	if err := t.record(o, q, described); err != nil {
		return nil, err
	}
	var plan []string
	_, err = t.attempt(o, Planning, c, func(c caller) (err error) {
		plan, err = t.planning.explain(ctx, c, q.sql, q.types)
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, fault := range o.Faults {
		o.Faults[i].Doubtful = fault.Stage == Planning && restsOnValues(fault.Code, q.filledIn)
	}
	return o, t.checkDemands(ctx, o, c, plan)
}

// restsOnValues reports whether an error of planning may be due to the nulls that stand for a statement's values.
func restsOnValues(code string, filledIn bool) bool {
	const badValue, nullNotAllowed, brokenConstraint, raised = "22", "22004", "23", "P0"
	return strings.HasPrefix(code, brokenConstraint) || strings.HasPrefix(code, raised) || code == nullNotAllowed ||
		filledIn && strings.HasPrefix(code, badValue)
}

func (t *Trial) record(o *Outcome, q query, described description) (err error) {
	o.Bound, o.Bindings = true, described.tree.Bindings(q.sql, q.parameters)
	if described.StatementDescription != nil {
		for _, field := range described.Fields {
			o.Results = append(o.Results, Result{field.Name, pgtree.OID(field.DataTypeOID), int(field.TypeModifier)})
		}
	}
	rewritten := described.tree
	if described.rewritten != "" {
		if rewritten, err = pgtree.Parse(described.rewritten); err != nil {
			return err
		}
	}
	options := pgtree.UseOptions{Text: q.sql, Kept: q.kept}
	named, reached := pgtree.NewUseSet(t.tables), pgtree.NewUseSet(t.tables)
	named.AddTree(described.tree, options)
	reached.AddTree(rewritten, options)
	o.Named.add(named, "")
	o.Reached.add(named, "")
	o.Reached.add(reached, lineage.Write) // The rewritten tree also writes each column that has a default.
	o.Functions, o.Demands = rewritten.Functions(), rewritten.Demands()
	for i, write := range o.Demands.Writes {
		if !q.filledIn {
			o.Demands.Writes[i].Nulled = append(write.Nulled, write.GivenNull...)
		}
	}
	for _, oid := range slices.Concat(rewritten.Relations(), o.Demands.Sequences) {
		o.Reached[Column{Relation: oid}] = true
	}
	return nil
}
