package pgtree

import (
	"regexp"
	"strconv"
)

// StandInName names a CTE that takes the place of a relation which the server lacks.
// The CTE must have that relation's columns, in order, and they must be numbered from 1.
func StandInName(oid OID) string { return "headwater_stand_in_" + strconv.FormatUint(uint64(oid), 10) }

var standInEntry = regexp.MustCompile(`:rtekind\s6\s:ctename\sheadwater_stand_in_(\d+)\s`)

// WithStandInsResolved returns the tree that t would be if the relations were there.
func (t *Tree) WithStandInsResolved() (*Tree, error) {
	return Parse(standInEntry.ReplaceAllString(t.text, ":rtekind 0 :relid $1 :relkind r "))
}

// A ResultType is the type of one column of a query, with its modifier.
type ResultType struct {
	Type     OID
	Modifier int
}

// ResultTypes returns the types of a query that only selects columns, as SELECT * FROM (...) does.
func (t *Tree) ResultTypes() (types []ResultType) {
	for entry := range t.query().get("targetList").children() {
		if column := entry.get("expr"); !entry.junk() {
			types = append(types, ResultType{column.oid("vartype"), column.int("vartypmod")})
		}
	}
	return types
}
