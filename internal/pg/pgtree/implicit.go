package pgtree

import (
	"slices"
	"strings"

	"headwater/history/plan"
)

// EveryColumn stands in Function.Sets for the whole row.
const EveryColumn = "*"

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
	// Column is named by its first argument. That is the one which compiled
	// triggers set, such as tsvector_update_trigger.
	Column string `json:",omitempty"`
}

// A Default is one call in the default of a column.
type Default struct {
	Attnum int
	Calls  OID
}

// addImplicit adds what the table itself puts in a row, which no tree shows:
// defaults, then triggers, then generated columns, as the server does.
func (s *scope) addImplicit(to *destination, values row, command Command) {
	table, defaults := to.table, to.defaults()
	for _, d := range defaults {
		if _, written := values[d.Attnum]; !written && command == Insert {
			if value := s.defaultOf(defaults, d.Attnum); !isLiteral(value) {
				values[d.Attnum] = s.define(value)
			}
		}
	}
	for _, trigger := range table.Triggers {
		if command == Insert && trigger.Insert || command == Update && trigger.Update {
			s.fire(trigger, table, values)
		}
	}
	s.generate(table, values)
}

// defaults returns the table's, and those of the view or partition that stands for it.
func (d *destination) defaults() []Default {
	all := d.table.Defaults
	if d.named != d.table {
		for _, own := range d.named.Defaults {
			all = append(slices.Clip(all), Default{Attnum: d.attnums[own.Attnum], Calls: own.Calls})
		}
	}
	return all
}

func (s *scope) defaultOf(defaults []Default, attnum int) plan.Expr {
	for _, d := range defaults {
		if reason := s.readsOf(d.Calls); d.Attnum == attnum && reason != "" {
			return plan.Opaque("the column has a default, and " + reason)
		}
	}
	return plan.Expr{}
}

func (s *scope) fire(trigger Trigger, table *Table, values row) {
	var sets []string
	reason := "a BEFORE trigger may set the value"
	if trigger.Function >= FirstUserOID {
		if function := s.catalog.Function(trigger.Function); function == nil {
			sets = []string{EveryColumn}
		} else {
			sets, reason = strings.Split(function.Sets, "\n"), "trigger function "+function.Name+" may set the value"
		}
	}
	for _, column := range table.Relation.Columns {
		if column.Name != trigger.Column && !slices.Contains(sets, column.Name) && !slices.Contains(sets, EveryColumn) {
			continue
		}
		value := plan.Opaque(reason)
		if symbol, written := values[attnumOf(column)]; written {
			value = computed(plan.Ref(symbol), value)
		}
		values[attnumOf(column)] = s.define(value)
	}
}
