package routine

import "headwater/internal/pg/pgtree"

// ParameterColumns returns the column for which each parameter of SQL stands, by its number, where there is one.
func (s *Statement) ParameterColumns() map[int]pgtree.Referent {
	columns := map[int]pgtree.Referent{}
	for i, parameter := range s.parameters {
		if parameter.field.Table != 0 {
			columns[i+1] = pgtree.Referent{Relation: parameter.field.Table, Attnum: parameter.field.Attnum}
		}
	}
	return columns
}
