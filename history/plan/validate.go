package plan

import (
	"slices"

	"headwater/lineage"
)

// Validate returns a *lineage.RejectError if p breaks a rule of the format. The
// error's Field points into an event that holds p.
func (p *Plan) Validate() error {
	v := validator{plan: p}
	err := v.all()
	// A symbol may be used before it is defined, so only a second walk can say
	// where one is used that never is. Without an input no symbol is resolved.
	if err == nil && p.Input != nil && slices.ContainsFunc(v.usedEarly, v.undefined) {
		v.locating = true
		err = v.all()
	}
	if err != nil {
		return err.Under("plan")
	}
	return nil
}

// TooDeep returns the error for a plan that nests past lineage.MaxPlanDepth.
// Every node and every expression is one level.
func TooDeep() *lineage.RejectError {
	err := lineage.Invalidf("", "is nested too deeply: expected at most %d levels", lineage.MaxPlanDepth)
	err.Class = lineage.OverLimit
	return err
}

type validator struct {
	plan      *Plan
	defined   symbolSet
	usedEarly []Symbol
	locating  bool
	// inView counts the view definitions around the current node. They are not
	// followed, so their symbols do not belong to the plan.
	inView int
	// wide indexes the column names of relations that have many.
	wide map[int]map[string]bool
}

func (v *validator) all() *lineage.RejectError {
	p := v.plan
	switch p.Statement {
	case CTAS, CreateView, Insert, Replace, MultiInsert, Copy, Update, Merge, Other:
	default:
		return unknown("/statement", string(p.Statement), "ctas, create_view, insert, replace, multi_insert, copy, update, merge or other")
	}
	for i := range p.Relations {
		if err := p.Relations[i].Check(); err != nil {
			return err.Under("relations", i)
		}
		if p.Relations[i].Kind == lineage.Stream && p.Relations[i].Base == nil {
			return lineage.Invalidf("/base", "is missing: expected the stream's backing table").Under("relations", i)
		}
	}
	names := make([]string, 0, 8)
	for name := range p.CTEs {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		if err := lineage.CheckName(name); err != nil {
			return err.Under("ctes", name)
		}
		if err := v.node(p.CTEs[name], 1); err != nil {
			return err.Under("ctes", name)
		}
	}
	if p.Input != nil {
		if err := v.node(p.Input, 1); err != nil {
			return err.Under("input")
		}
	}
	for i := range p.Writes {
		if err := v.write(&p.Writes[i]); err != nil {
			return err.Under("writes", i)
		}
	}
	return nil
}

func (v *validator) write(w *Write) *lineage.RejectError {
	if err := v.relation(w.Relation); err != nil {
		return err
	}
	if v.plan.Relations[w.Relation].Kind == lineage.Stream {
		return lineage.Invalidf("/relation", "is a stream: expected a table, a view or a stage")
	}
	if w.When != nil {
		if err := v.expr(w.When, 1); err != nil {
			return err.Under("when")
		}
	}
	for i := range w.Values {
		if err := v.column(w.Relation, w.Values[i].Column, i); err != nil {
			return err.Under("values", i)
		}
		if err := v.expr(&w.Values[i].Expr, 1); err != nil {
			return err.Under("values", i, "expr")
		}
	}
	return nil
}

func (v *validator) relation(index int) *lineage.RejectError {
	if index < 0 || index >= len(v.plan.Relations) {
		return lineage.Invalidf("/relation", "is %d, out of range: expected an index into the plan's %d relations", index, len(v.plan.Relations))
	}
	return nil
}

// column looks for name in a relation, and first in the position where it usually is.
func (v *validator) column(index int, name string, usual int) *lineage.RejectError {
	relation := &v.plan.Relations[index]
	var found bool
	switch {
	case relation.Kind == lineage.Stage && len(relation.Columns) == 0:
		found = true // A stage gives no column pairs, so it need not list its fields.
	case usual < len(relation.Columns) && relation.Columns[usual].Name == name:
		return nil
	case len(relation.Columns) <= 32:
		for i := range relation.Columns {
			if relation.Columns[i].Name == name {
				return nil // The relation's names are checked already.
			}
		}
	default:
		found = v.columnNames(index)[name]
	}
	if err := lineage.CheckName(name); err != nil {
		return err.Under("column")
	}
	if !found {
		return lineage.Invalidf("/column", "is %.80q: expected one of the columns that relation %d (%.200s) lists", name, index, relation.QualifiedName())
	}
	return nil
}

func (v *validator) columnNames(index int) map[string]bool {
	if v.wide == nil {
		v.wide = map[int]map[string]bool{}
	}
	if v.wide[index] == nil {
		columns := v.plan.Relations[index].Columns
		names := make(map[string]bool, len(columns))
		for _, column := range columns {
			names[column.Name] = true
		}
		v.wide[index] = names
	}
	return v.wide[index]
}

func (v *validator) define(s Symbol) *lineage.RejectError {
	if v.locating || v.inView > 0 {
		return nil
	}
	if v.defined.has(s) {
		return lineage.Invalidf("", "defines symbol %d again: expected each symbol to be defined once", s)
	}
	v.defined.add(s)
	return nil
}

func (v *validator) use(field string, s Symbol) *lineage.RejectError {
	switch {
	case v.inView > 0 || !v.undefined(s):
	case v.locating:
		return lineage.Invalidf(field, "is the undefined symbol %d: expected one that a node of the plan defines", s)
	default:
		v.usedEarly = append(v.usedEarly, s)
	}
	return nil
}

func (v *validator) undefined(s Symbol) bool { return !v.defined.has(s) }

func unknown(field, value, expected string) *lineage.RejectError {
	if value == "" {
		return lineage.Invalidf(field, "is missing: expected %s", expected)
	}
	return lineage.Invalidf(field, "is %.40q: expected %s", value, expected)
}
