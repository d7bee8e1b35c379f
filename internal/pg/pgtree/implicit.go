package pgtree

import (
	"slices"

	"headwater/history/plan"
)

// A Default is one call in the default of a column.
type Default struct {
	Attnum int
	Calls  OID
}

// addImplicit adds what the table itself puts in a row, which no tree shows:
// defaults, then triggers, then generated columns, as the server does. It reports whether
// the row is ever stored.
func (s *scope) addImplicit(to *destination, values row, command Command) (stored bool) {
	if command == Insert {
		s.addHeldDefaults(to, values, func(attnum int) bool { return values[attnum] == 0 })
	}
	defaults := to.defaults()
	for _, d := range defaults {
		if _, written := values[d.Attnum]; !written && command == Insert {
			if value := s.defaultOf(defaults, d.Attnum); !isLiteral(value) {
				values[d.Attnum] = s.define(value)
			}
		}
	}
	if !s.fireBefore(to, values, command) {
		return false
	}
	s.generate(to, values)
	return true
}

// defaulted returns the numbers of the columns to which a query's target list may give their defaults.
func defaulted(query, list node) map[int]bool {
	columns, cells := map[int]bool{}, map[int]bool{}
	source := 0
	if commandOf(query) == Insert {
		source = soleSource(query)
	}
	for row := range query.get("rtable").item(source - 1).get("values_lists").children() {
		n := 0
		for cell := range row.children() {
			if n++; cell.kind() == "SETTODEFAULT" {
				cells[n] = true
			}
		}
	}
	for entry := range list.children() {
		expr := entry.get("expr")
		if expr.kind() == "SETTODEFAULT" ||
			len(cells) > 0 && expr.kind() == "VAR" && expr.int("varno") == source && cells[expr.int("varattno")] {
			columns[entry.int("resno")] = true
		}
	}
	return columns
}

// addHeldDefaults adds the defaults that read a setting or a sequence, where that has a column's value.
func (s *scope) addHeldDefaults(to *destination, values row, takesDefault func(attnum int) bool) {
	if !s.anyHeld() {
		return
	}
	for _, attached := range s.routines.Attached(to.oid) {
		if attached.Attnum == 0 || !takesDefault(attached.Attnum) {
			continue
		}
		if expr, ok := s.parse(attached.Tree); ok {
			values[attached.Attnum] = s.define(s.value(expr, nil))
		}
	}
}

// orDefault returns a value that may be a column's default instead.
func (s *scope) orDefault(value plan.Expr, to *destination, attnum int) plan.Expr {
	held := row{}
	s.addHeldDefaults(to, held, func(n int) bool { return n == attnum })
	return s.either([]plan.Expr{value, s.defaultOf(to.defaults(), attnum), held.of(attnum)})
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
	var sources []plan.Expr
	for _, d := range defaults {
		if d.Attnum == attnum {
			sources = append(sources, s.hiddenSources(d.Calls))
		}
	}
	return s.either(sources)
}
