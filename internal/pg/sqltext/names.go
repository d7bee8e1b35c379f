package sqltext

import (
	"maps"
	"slices"
)

// maxQuoting bounds how deep in each other's strings names are looked for.
const maxQuoting = 4

// PossibleNames returns, sorted, all that could be the last part of a table's name in
// a text: its words and quoted names, and the same within its strings, which may be
// dynamic SQL or a function's arguments. Many are keywords or literals, so only those
// that the catalog has may be shown to anyone.
func PossibleNames(sql string) []string {
	names := map[string]bool{}
	var read func(text string, quoting int)
	read = func(text string, quoting int) {
		for _, token := range Tokens(text) {
			if token.IsName() || token.Kind == String && len(token.Value()) <= MaxNameBytes {
				names[token.Name()] = true
			}
			if token.Kind == String && quoting < maxQuoting {
				read(token.Value(), quoting+1)
			}
		}
	}
	read(sql, 0)
	return slices.Sorted(maps.Keys(names))
}

// NamesBareTable reports whether a name stands without its schema where only a table's can, and nowhere with one.
func NamesBareTable(sql, name string) (bare bool) {
	for c := NewCursor(sql); !c.Done(); c.Next() {
		switch before := c.PeekAt(-1); {
		case c.Peek().Name() != name:
		case before.Is("."):
			return false
		case !c.PeekAt(1).Is(".") && before.IsAny("into", "update", "from", "join", "using", "table", "only"):
			bare = true
		}
	}
	return bare
}

// HasBareName reports whether a name stands anywhere without a dot on either side.
func HasBareName(sql, name string) bool {
	for c := NewCursor(sql); !c.Done(); c.Next() {
		if c.Peek().Name() == name && !c.PeekAt(-1).Is(".") && !c.PeekAt(1).Is(".") {
			return true
		}
	}
	return false
}
