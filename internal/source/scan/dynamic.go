package scan

import (
	"slices"
	"strings"

	"headwater/internal/pg/dependents"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
)

// A routine's dynamic SQL is a gap for the tables that its strings and its callers' arguments name. But
//
//	CALL load_into('orders')
//
// is recorded as CALL load_into($1). If load_into puts a table's name together, that may be any table.

const reasonLostArguments = "it may give a table's name to a routine that runs dynamic SQL, " +
	"and its arguments are not recorded"

// withoutQuotes is for a piece of SQL, which may start or end within quotes.
var withoutQuotes = strings.NewReplacer(`'`, " ", `"`, "")

// lacksTable reports whether a piece of SQL has a placeholder where a table's name goes, or ends there.
func lacksTable(piece string) bool {
	piece = withoutQuotes.Replace(piece)
	for c := sqltext.NewCursor(piece); !c.Done(); {
		word := c.Next() // One that ends the piece is a value, as in TG_OP = 'UPDATE'.
		if !word.IsAny("from", "join", "into", "update", "table", "truncate") || word.End() == len(piece) {
			continue
		}
		if c.Take("only"); c.PeekAt(1).Is(".") {
			c.Next()
			c.Next()
		}
		if c.Done() || c.At("%") {
			return true
		}
	}
	return false
}

// namingTypes are those of an argument that can name a table: name, text, varchar, regclass, json, jsonb, and arrays.
var namingTypes = []uint32{19, 25, 1043, 2205, 114, 3802, 1003, 1009, 1015, 2210}

// mayBeToldATable reports whether any of the routines takes a name, and computes a table's or calls one that does.
func mayBeToldATable(c *dependents.Catalog, calls []pgtree.OID) bool {
	var reached []*routine.Definition
	reach := func(d *routine.Definition) {
		takesName := func(argument routine.Argument) bool {
			return argument.Mode != "o" && argument.Mode != "t" && slices.Contains(namingTypes, argument.Type)
		}
		if d != nil && !d.Extension && !slices.Contains(reached, d) && slices.ContainsFunc(d.Arguments, takesName) {
			reached = append(reached, d)
		}
	}
	for _, oid := range calls {
		reach(c.Routines[oid])
	}
	for i := 0; i < len(reached); i++ {
		executes, computes := false, false
		for _, token := range sqltext.Tokens(reached[i].Source) {
			executes = executes || token.Is("execute")
			computes = computes || token.Kind == sqltext.String && lacksTable(token.Value())
			if token.IsName() {
				for _, callee := range c.Overloads(token.Name()) {
					reach(callee)
				}
			}
		}
		if executes && computes {
			return true
		}
	}
	return false
}
