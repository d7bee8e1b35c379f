package pgtree

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

// builtInList has a line for each built-in function, operator and type: a letter, its OID,
// and its name. A tree gives only OIDs, and these are the same in every version.
// TestBuiltInNames holds the list against a server, and with -update adds to it.
//
//go:embed builtin.txt
var builtInList string

type builtInNames struct{ functions, operators, types byOID[string] }

// A byOID has a value for each built-in object. Their OIDs are small, so no hashing is needed.
type byOID[T any] []T

// of returns the zero value for an OID that has none.
func (b byOID[T]) of(oid OID) (value T) {
	if uint(oid) < uint(len(b)) {
		return b[oid]
	}
	return value
}

func (b *byOID[T]) set(oid OID, value T) {
	*b = append(*b, make([]T, max(0, int(oid)+1-len(*b)))...)
	(*b)[oid] = value
}

var builtIn = sync.OnceValue(func() *builtInNames {
	names := &builtInNames{}
	byLetter := map[string]*byOID[string]{"f": &names.functions, "o": &names.operators, "t": &names.types}
	for line := range strings.Lines(builtInList) {
		parts := strings.SplitN(strings.TrimSpace(line), " ", 3)
		oid, _ := strconv.Atoi(parts[1])
		byLetter[parts[0]].set(OID(oid), parts[2])
	}
	return names
})
