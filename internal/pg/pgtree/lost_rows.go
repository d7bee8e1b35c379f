package pgtree

import (
	"slices"

	"headwater/lineage"
)

// populatingFunctions take a row only for its type, and fill it by name: json_populate_record and its kin.
var populatingFunctions = []OID{3960, 3961, 3209, 3475}

// NullTypes returns the users' types of which a statement spells a null. Where nulls stand in for
// lost literals, each may have been a row that was written as a string, as '(1,high street)'::address is.
func (t *Tree) NullTypes() (types []OID) {
	templates := map[int]bool{}
	for i := range t.spans { // A node comes before those within it.
		switch n := (node{t, uint32(i)}); n.kind() {
		case "FUNCEXPR":
			if slices.Contains(populatingFunctions, n.oid("funcid")) {
				templates[withoutCasts(n.get("args").item(0)).int("location")] = true
			}
		case "CONST":
			if at := n.int("location"); n.oid("consttype") >= FirstUserOID && n.bool("constisnull") && at >= 0 && !templates[at] {
				types = append(types, n.oid("consttype"))
			}
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// AddRowOf adds every column of the table whose row a type is, if there is one.
func (u *UseSet) AddRowOf(rowType OID) {
	if rowTypes, known := u.catalog.(RowTypes); known {
		u.AddAll(rowTypes.TableOfType(rowType), lineage.Read)
	}
}
