package pgtree

import (
	"fmt"

	"headwater/history/plan"
	"headwater/internal/pg/formula"
	"headwater/lineage"
)

// An UnknownTargetError says that a written relation is not in the catalog, so
// that there is nothing to hang even a gap on.
type UnknownTargetError struct{ OID OID }

func (e *UnknownTargetError) Error() string {
	return fmt.Sprintf("the written relation, with OID %d, is unknown", e.OID)
}

// A destination is where a write lands, once views and partitions are resolved.
type destination struct {
	oid   OID
	table *Table
	// leaf is the partition that the statement reaches, and otherwise the same as oid.
	leaf OID
	// named is the relation that the statement names.
	named *Table
	// attnums maps the columns of the relation that the statement names to
	// those of table. It lacks those that a view computes.
	attnums map[int]int
	// heirs are the tables whose rows an UPDATE reaches too.
	heirs []OID
	// diverted says why the values may land elsewhere, if they may.
	diverted  string
	alsoRules bool
}

func (t *Table) diverts(command Command) bool {
	switch command {
	case Insert:
		return t.InsertDiverted
	case Update:
		return t.UpdateDiverted
	case Merge:
		return t.InsertDiverted || t.UpdateDiverted
	}
	return false
}

// destination resolves a written relation. inherited is false under ONLY.
func (l *lowering) destination(oid OID, command Command, inherited bool) (*destination, error) {
	d := &destination{oid: oid, table: l.catalog.Table(oid), attnums: map[int]int{}}
	if d.table == nil {
		return nil, &UnknownTargetError{oid}
	}
	d.named = d.table
	for _, column := range d.table.Relation.Columns {
		d.attnums[attnumOf(column)] = attnumOf(column)
	}
	for hops := 0; ; hops++ {
		d.alsoRules = d.alsoRules || d.table.AlsoRules
		if d.table.diverts(command) {
			d.diverted = "a rule on " + d.table.Relation.QualifiedName() + " decides what is written"
		}
		if d.leaf = d.oid; d.table.Relation.Kind != lineage.View || d.table.replaces(command) {
			break
		}
		if d.diverted == "" && (hops == maxQueryDepth || !l.throughView(d, &inherited)) {
			d.diverted = "the table behind " + d.table.Relation.QualifiedName() + " is unknown"
		}
		if d.diverted != "" {
			return d, nil
		}
	}
	if inherited {
		d.heirs = d.table.Children
	}
	if d.table.Root != 0 {
		return d, l.moveByName(d, d.table.Root)
	}
	return d, nil
}

// throughView moves d to the relation that an updatable view shows.
func (l *lowering) throughView(d *destination, inherited *bool) bool {
	definition, ok := l.parse(d.table.Definition)
	if !ok {
		return false
	}
	entry := definition.get("rtable").item(soleSource(definition) - 1)
	base := l.catalog.Table(entry.oid("relid"))
	if base == nil {
		return false
	}
	results := definition.get("targetList")
	for named, attnum := range d.attnums {
		if column := results.item(attnum - 1).get("expr"); column.kind() == "VAR" {
			d.attnums[named] = column.int("varattno")
		} else {
			delete(d.attnums, named)
		}
	}
	d.oid, d.table, *inherited = entry.oid("relid"), base, entry.bool("inh")
	return true
}

// moveByName moves d to a table that has the same columns, in any order.
func (l *lowering) moveByName(d *destination, oid OID) error {
	other := l.catalog.Table(oid)
	if other == nil {
		return &UnknownTargetError{oid}
	}
	for named, attnum := range d.attnums {
		d.attnums[named] = other.attnum(d.table.columnName(attnum))
	}
	d.oid, d.table = oid, other
	return nil
}

// A row holds the values that one branch of a statement writes, by the
// destination's attnums.
type row map[int]plan.Symbol

// of returns a column's value, which is a constant if it is not written.
func (r row) of(attnum int) plan.Expr {
	if symbol, written := r[attnum]; written {
		return plan.Ref(symbol)
	}
	return plan.Expr{}
}

// assignments lowers the target list of an INSERT or an UPDATE.
func (s *scope) assignments(d *destination, list node, command Command) branch {
	s.lowerAssignedSubqueries(list)
	values := row{}
	var takeDefaults map[int]bool
	if len(d.table.Defaults)+len(d.named.Defaults) > 0 || s.anyHeld() {
		takeDefaults = defaulted(s.query, list)
	}
	for entry := range list.children() {
		if entry.bool("resjunk") {
			continue
		}
		var value plan.Expr
		if !takeDefaults[entry.int("resno")] || entry.get("expr").kind() != "SETTODEFAULT" {
			value = s.value(entry.get("expr"), nil)
		}
		attnum := d.attnums[entry.int("resno")]
		if d.table.position(attnum) < 0 {
			s.filters = append(s.filters, unknownColumn(d.table))
			s.define(value)
			continue
		}
		if takeDefaults[entry.int("resno")] {
			value = s.orDefault(value, d, attnum)
		}
		if earlier, repeated := values[attnum]; repeated { // SET a[1] = x, a[2] = y
			value = computed(plan.Ref(earlier), value)
		}
		values[attnum] = s.define(value)
	}
	return branch{values: values, lost: !s.addImplicit(d, values, command)}
}

// generate adds the generated columns that values change. Each comes from the values
// that are written, and from the table's own columns that take them.
func (s *scope) generate(d *destination, values row) {
	table := d.table
	if len(table.Generated) == 0 {
		return
	}
	own := func(string) plan.Expr { return plan.Expr{} }
	if !table.Relation.Temporary {
		own = s.home().read(d.oid)
	}
	for _, column := range table.Relation.Columns {
		attnum := attnumOf(column)
		text, generated := table.Generated[attnum]
		if !generated {
			continue
		}
		expr, ok := s.parse(text)
		if !ok {
			values[attnum] = s.define(plan.Opaque("the expression of a generated column is unknown"))
			continue
		}
		changed := false
		stored := s.newScope(node{expr.tree, 0}, nil)
		stored.eval = s.eval
		stored.sources = []source{{owner: s, opened: true, flat: true, define: func(input int, _ path) plan.Expr {
			_, written := values[input]
			if changed = changed || written; table.position(input) < 0 { // tableoid
				return plan.Expr{}
			}
			return s.bothOf(values.of(input), own(table.columnName(input)))
		}}}
		if value := stored.value(expr, nil); changed {
			values[attnum] = s.define(value)
		}
	}
}

// bothOf returns a value that is on its way into a column, and is that column too. It is
// printed as the former, unless that is a literal.
func (s *scope) bothOf(incoming, stored plan.Expr) plan.Expr {
	return s.spell(s.either([]plan.Expr{incoming, stored}), spelling{print: func(p *printer) formula.Formula {
		if text := p.lowered(incoming); !text.IsLiteral() {
			return text
		}
		return p.lowered(stored)
	}})
}

// write adds one branch to the plan.
func (l *lowering) write(d *destination, values row, when plan.Expr) {
	write := plan.Write{Relation: l.relation(d.oid, &d.table.Relation), Values: make([]plan.Value, 0, len(values))}
	for _, column := range d.table.Relation.Columns {
		if symbol, written := values[attnumOf(column)]; written {
			value := plan.Ref(symbol)
			if d.diverted != "" {
				value = plan.Opaque(d.diverted)
			}
			write.Values = append(write.Values, plan.Value{Column: column.Name, Expr: value})
		}
	}
	if !isLiteral(when) && d.diverted == "" {
		write.When = &when
	}
	l.plan.Writes = append(l.plan.Writes, write)
}

// result ends the lowering of a write to d whose rows come from s.
func (s *scope) result(d *destination) ([]Write, error) {
	if d.alsoRules {
		s.doubt("a rule may write the same values to other tables")
	}
	if s.top == nil || d.alsoRules {
		s.finish()
	}
	s.plan.Input = s.withRoutines(s.top)
	if s.err != nil || len(s.plan.Writes) == 0 {
		return nil, s.err
	}
	if d.table.Relation.Kind != lineage.Stage { // A file has no column pairs.
		s.printValues()
	}
	s.detach()
	if d.diverted != "" {
		s.plan.CTEs = nil
		s.plan.Input = &plan.Node{Op: plan.Filter, Inputs: []*plan.Node{{Op: plan.Eval}}, Keys: []plan.Expr{plan.Opaque(d.diverted)}}
	}
	return []Write{{Target: d.oid, Plan: s.plan, Temporary: d.table.Relation.Temporary, oids: s.oids}}, nil
}
