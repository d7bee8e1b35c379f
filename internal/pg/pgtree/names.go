package pgtree

// Names are those that a statement has in sight, at any of its levels.
type Names struct {
	// Tables are the names or aliases of the items of FROM, and Columns those of their columns.
	Tables, Columns map[string]bool
	Results         map[string]bool
	// ColumnsAt holds each offset in the statement's text at which it names a column.
	ColumnsAt map[int]bool
}

// Names returns the names in t.
func (t *Tree) Names() Names {
	names := Names{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[int]bool{}}
	for i := range t.spans {
		switch n := (node{t, uint32(i)}); n.kind() {
		case "RANGETBLENTRY":
			names.Tables[n.get("eref").name("aliasname")] = true
			for _, column := range n.get("eref").get("colnames").names() {
				names.Columns[column] = true
			}
		case "TARGETENTRY":
			names.Results[n.name("resname")] = true
		case "VAR":
			names.ColumnsAt[n.int("location")] = true
		}
	}
	return names
}

// Queries returns each query of a stored list of them, such as a routine's body in the standard form.
func (t *Tree) Queries() []*Tree {
	var queries []*Tree
	for i := uint32(1); int(i) < len(t.spans); {
		if (node{t, i}).kind() != "QUERY" {
			i++
			continue
		}
		own := t.spans[i]
		if query, err := Parse(t.text[own.start-1 : own.end+1]); err == nil { // A whole node always parses.
			queries = append(queries, query)
		}
		i = own.next
	}
	return queries
}

// Results returns the names of the columns that a query gives, or that a statement returns.
func (t *Tree) Results() []string {
	if commandOf(t.query()) == Select {
		return resultNames(t.query())
	}
	var names []string
	for result := range t.query().get("returningList").children() {
		names = append(names, result.name("resname"))
	}
	return names
}

// Procedure returns the one that a CALL runs. It is 0 for any other statement, and on PostgreSQL 15.
func (t *Tree) Procedure() OID { return t.query().get("utilityStmt").get("funcexpr").oid("funcid") }
