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
		s.addHeldDefaults(to, values)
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

// addHeldDefaults adds the defaults that read a setting or a sequence, where that has a column's value.
func (s *scope) addHeldDefaults(to *destination, values row) {
	held := s.routines.HeldBefore()
	if len(s.places) > 0 {
		held = s.routines.Holding()
	}
	if len(held) == 0 {
		return
	}
	for _, attached := range s.routines.Attached(to.oid) {
		if _, written := values[attached.Attnum]; written || attached.Attnum == 0 {
			continue
		}
		if expr, ok := s.parse(attached.Tree); ok {
			values[attached.Attnum] = s.define(s.value(expr, nil))
		}
	}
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
