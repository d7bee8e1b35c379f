package gate

import "strings"

// An Index finds the tables for which a doubt holds, at the cost of what it finds.
type Index struct {
	byObject map[[2]string]Table
	byName   map[string][]Table
	byScope  map[Scope][]Table
}

// NewIndex indexes tables. Names that differ only in letter case count as one,
// since a text does not say how its engine folds them.
func NewIndex(tables []Table) Index {
	x := Index{map[[2]string]Table{}, map[string][]Table{}, map[Scope][]Table{}}
	for _, table := range tables {
		name := strings.ToLower(table.Name)
		x.byObject[[2]string{table.Namespace, table.Object}] = table
		x.byName[name] = append(x.byName[name], table)
		x.byScope[table.Scope] = append(x.byScope[table.Scope], table)
	}
	return x
}

// HeldBy returns the tables of which d may hide a use, in no order, and some more than once.
func (x Index) HeldBy(d Doubt) []Table {
	var held []Table
	for _, read := range d.Reads {
		if table, found := x.byObject[[2]string{read.Namespace, read.Object}]; found {
			held = append(held, table)
		}
	}
	if d.Everywhere {
		for scope, tables := range x.byScope {
			if d.Covers(scope) {
				held = append(held, tables...)
			}
		}
	}
	for _, names := range [][]string{d.Named, d.Words} {
		for _, name := range names {
			for _, table := range x.byName[strings.ToLower(name)] {
				if d.Covers(table.Scope) {
					held = append(held, table)
				}
			}
		}
	}
	return held
}
