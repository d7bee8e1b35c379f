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

type builtInNames struct{ functions, operators, types map[OID]string }

var builtIn = sync.OnceValue(func() *builtInNames {
	byLetter := map[string]map[OID]string{"f": {}, "o": {}, "t": {}}
	for line := range strings.Lines(builtInList) {
		parts := strings.SplitN(strings.TrimSpace(line), " ", 3)
		oid, _ := strconv.Atoi(parts[1])
		byLetter[parts[0]][OID(oid)] = parts[2]
	}
	return &builtInNames{functions: byLetter["f"], operators: byLetter["o"], types: byLetter["t"]}
})
