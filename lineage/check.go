package lineage

import (
	"hash/maphash"
	"math/bits"
)

// Check says why r cannot be stored, or returns nil. The error's Field is
// relative to the relation.
func (r *Relation) Check() *RejectError {
	if r.Name == "" {
		return Invalidf("/name", "is missing: expected the relation's name")
	}
	return r.checkParts()
}

// Check says why c cannot be applied, or returns nil. The error's Field is
// relative to the change.
func (c *CatalogChange) Check() *RejectError {
	var err *RejectError
	switch {
	case c.Op != Put && c.Op != Drop && c.Op != Purge:
		return Invalidf("/op", "is %.40q: expected put, drop or purge", c.Op)
	case c.Op != Put && c.Relation.HasIDAddress():
		err = c.Relation.checkParts()
	default:
		err = c.Relation.Check()
	}
	if err != nil {
		return err.Under("relation")
	}
	return nil
}

func (r *Relation) checkParts() *RejectError {
	for _, part := range [...]struct{ field, value string }{
		{"namespace", r.Namespace}, {"catalog", r.Catalog}, {"database", r.Database}, {"name", r.Name},
		{"id", string(r.ID)}, {"catalog_type", r.CatalogType}, {"engine", r.Engine},
	} {
		if isPlain(part.value) {
			continue
		}
		if err := CheckName(part.value); err != nil {
			return err.Under(part.field)
		}
	}
	switch r.Kind {
	case "", Table, View, Stage, Stream:
	default:
		return Invalidf("/kind", "is %.40q: expected table, view, stage or stream", r.Kind)
	}
	if err := checkColumns(r.Columns, r.HasIDAddress() && r.Kind != View); err != nil {
		return err.Under("columns")
	}
	return r.checkBase()
}

func (r *Relation) checkBase() *RejectError {
	switch {
	case r.Base == nil:
		return nil
	case r.Kind != Stream:
		return Invalidf("/base", "is not expected: only a stream has a backing table")
	case r.Base.Kind == Stream || r.Base.Kind == Stage:
		return Invalidf("/base/kind", "is %q: expected table or view", r.Base.Kind)
	case r.Base.Columns == nil:
		return Invalidf("/base/columns", "is missing: expected the backing table's columns")
	}
	if err := r.Base.Check(); err != nil {
		return err.Under("base")
	}
	return nil
}

// checkColumns lets IDs repeat where the columns do not go by them.
func checkColumns(columns []Column, byID bool) *RejectError {
	for i, column := range columns {
		if column.Name == "" {
			return Invalidf("/name", "is missing: expected the column's name").Under(i)
		}
		if isPlain(column.Name) && isPlain(string(column.ID)) {
			continue
		}
		if err := CheckName(column.Name); err != nil {
			return err.Under(i, "name")
		}
		if err := CheckName(string(column.ID)); err != nil {
			return err.Under(i, "id")
		}
	}
	if i := firstRepeat(len(columns), func(i int) string { return columns[i].Name }); i >= 0 {
		return Invalidf("/name", "repeats %.80q: expected each column once", columns[i].Name).Under(i)
	}
	if !byID {
		return nil
	}
	if i := firstRepeat(len(columns), func(i int) string { return string(columns[i].ID) }); i >= 0 {
		return Invalidf("/id", "repeats %.80q: expected each column to have its own ID", columns[i].ID).Under(i)
	}
	return nil
}

// isPlain reports whether name is short ASCII without NUL, which CheckName
// accepts. On such names it is several times faster.
func isPlain(name string) bool {
	if len(name) > min(32, MaxNameBytes) {
		return false
	}
	var seen byte
	for i := range len(name) {
		seen |= name[i] | (name[i] - 1)
	}
	return seen < 0x80
}

var repeatSeed = maphash.MakeSeed()

// firstRepeat returns the index of the first of n keys that is not empty and came
// before, or -1. It runs on every relation of every event, where a map costs too much.
func firstRepeat(n int, key func(int) string) int {
	if n <= 32 {
		return firstRepeatOfFew(n, key)
	}
	var small [128]int32
	slots := small[:] // Each holds one more than an index, and at least half stay free.
	if 2*n > len(small) {
		slots = make([]int32, 2<<bits.Len(uint(n)))
	}
	mask := uint64(len(slots) - 1)
	for i := range n {
		k := key(i)
		if k == "" {
			continue
		}
		at := maphash.String(repeatSeed, k) & mask
		for ; slots[at] != 0; at = (at + 1) & mask {
			if key(int(slots[at]-1)) == k {
				return i
			}
		}
		slots[at] = int32(i + 1)
	}
	return -1
}

// firstRepeatOfFew compares a key with those before only if one looked like it.
func firstRepeatOfFew(n int, key func(int) string) int {
	var seen [256]bool
	for i := range n {
		k := key(i)
		if k == "" {
			continue
		}
		look := byte(len(k))*61 + k[0]*23 + k[len(k)-1]
		for j := 0; seen[look] && j < i; j++ {
			if key(j) == k {
				return i
			}
		}
		seen[look] = true
	}
	return -1
}
