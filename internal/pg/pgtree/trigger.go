package pgtree

import (
	"maps"
	"slices"

	"headwater/history/plan"
	"headwater/lineage"
)

// A Trigger runs a function when a table is written. With none of After, Instead
// and PerStatement it is BEFORE ... FOR EACH ROW, and may change the row.
type Trigger struct {
	OID      OID    `json:",omitempty"`
	Name     string `json:",omitempty"`
	Table    OID    `json:",omitempty"`
	Function OID

	Insert, Update   bool
	Delete, Truncate bool `json:",omitempty"`

	After, Instead, PerStatement bool `json:",omitempty"`
	// Columns are the attnums after UPDATE OF, and When is the tree of its condition.
	Columns []int  `json:",omitempty"`
	When    string `json:",omitempty"`
	// OldTable and NewTable are the names of its transition tables.
	OldTable, NewTable string   `json:",omitempty"`
	Arguments          []string `json:",omitempty"`
}

// on returns the trigger as it is for one command, and whether that fires it.
func (t Trigger) on(command Command) (Trigger, bool) {
	t.Insert, t.Update = t.Insert && command == Insert, t.Update && command == Update
	t.Delete, t.Truncate = t.Delete && command == Delete, t.Truncate && command == Truncate
	return t, t.Insert || t.Update || t.Delete || t.Truncate
}

// IsFor reports whether a command fires it.
func (t Trigger) IsFor(command Command) bool {
	_, fires := t.on(command)
	return fires
}

// seesIncoming reports whether its NEW is the row that is yet to be stored.
func (t Trigger) seesIncoming() bool { return !t.After && !t.PerStatement && !t.Delete }

// replaces reports whether an INSTEAD OF trigger takes a command's place.
func (t *Table) replaces(command Command) bool {
	return slices.ContainsFunc(t.Triggers, func(trigger Trigger) bool {
		_, fires := trigger.on(command)
		return trigger.Instead && (fires || command == Merge)
	})
}

// A firing is a trigger that one command fires.
type firing struct {
	Trigger
	// routine is nil if the function is unknown.
	routine *Routine
	// always says that it is run for every row.
	always bool
}

// firings returns the triggers that a command fires in d, in their order.
// assigned are the attnums that an UPDATE sets, or nil if they are unknown.
func (l *lowering) firings(d *destination, command Command, assigned row, searchPath string) (fired []firing) {
	for _, trigger := range d.table.Triggers {
		if trigger.Table == 0 {
			trigger.Table = d.oid
		}
		trigger, fires := trigger.on(command)
		owner := l.catalog.Table(trigger.Table)
		if !fires || owner == nil {
			continue
		}
		// A root lists the triggers of its partitions, which see only some of its rows.
		covers := trigger.Table == d.oid || trigger.Table == d.leaf
		if leaf := l.catalog.Table(d.leaf); !covers && leaf != nil {
			covers = slices.Contains(leaf.Ancestors, trigger.Table)
		}
		if !covers && !slices.Contains(owner.Ancestors, d.leaf) || trigger.PerStatement && trigger.Table != d.leaf {
			continue
		}
		isAssigned := func(attnum int) bool {
			attnum = d.table.attnum(owner.columnName(attnum))
			_, generated := d.table.Generated[attnum]
			return assigned[attnum] != 0 || generated
		}
		onlySome := command == Update && assigned != nil && len(trigger.Columns) > 0
		if onlySome && !slices.ContainsFunc(trigger.Columns, isAssigned) {
			continue
		}
		routine := l.routines.Triggered(trigger, searchPath)
		fired = append(fired, firing{trigger, routine, covers && trigger.When == ""})
	}
	return fired
}

// fireBefore passes a row through the triggers that may change it, and reports whether it is ever stored.
func (s *scope) fireBefore(d *destination, values row, command Command) (stored bool) {
	if len(d.table.Triggers) == 0 {
		return true
	}
	fired := s.firings(d, command, values, s.searchPath())
	fired = slices.DeleteFunc(fired, func(f firing) bool { return !f.seesIncoming() })
	for i, f := range fired {
		rows := triggerRows{scope: s, to: d, trigger: f.Trigger, incoming: maps.Clone(values), later: fired[i:]}
		if s.sought != nil && s.sought.isTrigger(f.Trigger) {
			rows.preferStored = true
			s.sought.frame.addArguments(rows.arguments())
			s.filters = append(s.filters, rows.condition())
			return true
		}
		if f.Instead {
			continue
		}
		if f.always && f.routine != nil && f.routine.Skips {
			return false
		}
		s.applyTrigger(f, rows, values)
	}
	return !slices.ContainsFunc(fired, func(f firing) bool { return f.Instead })
}

// applyTrigger replaces the values of the columns that a trigger sets.
func (s *scope) applyTrigger(f firing, rows triggerRows, values row) {
	table := rows.to.table
	var called *frame
	if f.routine != nil {
		if len(f.routine.Sets)+len(f.routine.Rows) == 0 {
			return
		}
		called = s.frameFor(f.routine, s.frame())
	}
	if called == nil {
		for _, column := range table.Relation.Columns {
			old := values.of(attnumOf(column))
			values[attnumOf(column)] = s.define(plan.Opaque("a BEFORE trigger may set the value", old))
		}
		return
	}
	called.addArguments(rows.arguments())
	called.require(f.routine.Rows)
	for _, set := range f.routine.Sets {
		attnum := table.attnum(set.Name)
		_, given := values[attnum]
		if attnum == 0 || f.Update && !given && isOldOrNew(set.Value, set.Number, map[*Value]bool{}) {
			continue
		}
		value := called.value(set.Value, nil)
		if !f.always {
			value = s.either([]plan.Expr{value, values.of(attnum), computed(rows.condition())})
		}
		values[attnum] = s.define(value)
	}
}

// isOldOrNew reports whether a value is only ever one field of OLD or of NEW, as when a trigger may RETURN OLD.
// Those are the same in a column that an UPDATE leaves alone, so no condition chooses anything.
func isOldOrNew(v *Value, field int, visited map[*Value]bool) bool {
	switch {
	case v == nil:
		return false
	case v.Kind == Field:
		return v.Number == field && v.Operands[0] != nil && v.Operands[0].Kind == Argument
	case v.Kind != Either || visited[v]:
		return visited[v]
	}
	visited[v] = true
	return !slices.ContainsFunc(v.Operands, func(operand *Value) bool { return !isOldOrNew(operand, field, visited) })
}

// triggerRows lowers NEW and OLD for one firing.
//
// A column of NEW that reaches the table unchanged is that column of the table. So an
// audit table is fed by the table that it audits, and not by each of that one's sources.
type triggerRows struct {
	*scope
	to      *destination
	trigger Trigger
	// incoming are the values that are yet to be stored, and later the triggers that they must still pass.
	incoming row
	later    []firing
	// preferStored leaves out an incoming value where the table's column stands for it.
	preferStored bool
}

func (t triggerRows) arguments() arguments {
	rows := t.sources()
	return func(n int, fields path) plan.Expr { return plan.Ref(rows[min(n, OldRow)].column(0, fields)) }
}

// sources returns NEW and OLD. Their columns have the numbers of the trigger's own table.
func (t triggerRows) sources() [2]*source {
	home, owner := t.home(), t.catalog.Table(t.trigger.Table)
	var read reader
	stored := func(column string) plan.Expr {
		if read == nil {
			read = home.readStored(t.to.oid, t.to.table)
		}
		return read(column)
	}
	newRow := &source{owner: home, table: owner, opened: true, flat: true, define: func(attnum int, _ path) plan.Expr {
		return t.newValue(owner.columnName(attnum), stored)
	}}
	oldRow := &source{owner: home, table: owner, opened: true, flat: true, define: func(attnum int, _ path) plan.Expr {
		if t.trigger.Insert {
			return plan.Expr{}
		}
		return stored(owner.columnName(attnum))
	}}
	return [2]*source{NewRow: newRow, OldRow: oldRow}
}

func (t triggerRows) newValue(column string, stored reader) plan.Expr {
	attnum := t.to.table.attnum(column)
	_, given := t.incoming[attnum]
	temporary := t.to.table.Relation.Temporary
	switch {
	case t.trigger.Delete:
		return plan.Expr{}
	case t.incoming == nil && temporary:
		return plan.Opaque("a trigger reads the new row of a temporary table")
	case t.incoming == nil, t.trigger.Update && !given:
		return stored(column)
	case temporary || !t.reachesTable(column):
		return t.incoming.of(attnum)
	case t.preferStored:
		return stored(column)
	}
	return t.home().bothOf(t.incoming.of(attnum), stored(column))
}

// reachesTable reports whether an incoming value is stored as it is.
func (t triggerRows) reachesTable(column string) bool {
	return !slices.ContainsFunc(t.later, func(f firing) bool {
		return f.Instead || f.routine == nil || f.routine.Skips ||
			slices.ContainsFunc(f.routine.Sets, func(set Member) bool { return set.Name == column })
	})
}

// condition lowers the trigger's WHEN, in which OLD is the first relation and NEW the second.
func (t triggerRows) condition() plan.Expr {
	if t.trigger.When == "" {
		return plan.Expr{}
	}
	expr, ok := t.parse(t.trigger.When)
	if !ok {
		return plan.Opaque("the condition of a trigger is unknown")
	}
	rows, within := t.sources(), t.newScope(node{expr.tree, 0}, nil)
	within.sources, within.eval = []source{*rows[OldRow], *rows[NewRow]}, t.home().eval
	return within.value(expr, nil)
}

// readStored reads the rows that a trigger's table has. A view has none, and is read through.
func (s *scope) readStored(oid OID, table *Table) reader {
	if table.Relation.Kind != lineage.View {
		return s.read(oid)
	}
	view := &source{owner: s, table: table, opened: true}
	s.inlineView(view, false)
	return func(column string) plan.Expr { return plan.Ref(view.column(table.attnum(column), nil)) }
}
