package pgtree

import (
	"cmp"
	"maps"
	"slices"

	"headwater/lineage"
)

// A UseSet gathers all that one dependent names, from any number of trees.
// The zero value is not usable: see NewUseSet.
type UseSet struct {
	catalog   Catalog
	tables    map[OID]map[lineage.ColumnUse]bool
	functions map[OID]bool
	gaps      map[string]bool
	// mentioned spares the catalog a look for each time that a query names the same column.
	mentioned map[mention]bool
	// finders are for the columns of wide tables.
	finders map[*Table]*finder[string]
}

type mention struct {
	relation               OID
	attnum                 int32
	write, star, inherited bool
}

// UseOptions say what a tree does not.
type UseOptions struct {
	// Text is the string that the server parsed, into which the tree's locations point.
	// Without it, a * that stands for a single column is taken to name it.
	Text string
	// Kept says that the result goes to no client, but into a table, a file or a
	// routine's variable. Its positions then matter, and no use is a STAR.
	Kept bool
	// Stored says that the tree comes from the catalog, as a view's does. The server
	// has spelled each * out for good, and refuses to drop what it stood for.
	Stored bool
	// Of is the relation that a bare expression is about, such as a policy's or an index's.
	Of OID
}

// NewUseSet returns an empty set.
func NewUseSet(catalog Catalog) *UseSet {
	return &UseSet{
		catalog:   catalog,
		tables:    map[OID]map[lineage.ColumnUse]bool{},
		functions: map[OID]bool{},
		gaps:      map[string]bool{},
		mentioned: map[mention]bool{},
	}
}

// AddTree adds what a statement, a list of statements or an expression names.
// It looks within EXPLAIN, DECLARE, CALL and CREATE TABLE AS, where the server prints them.
func (u *UseSet) AddTree(tree *Tree, options UseOptions) {
	walk := &useWalk{set: u, options: options}
	walk.statements(node{tree, 1})
	for _, call := range tree.named().calls {
		switch function := call.function; {
		case function >= FirstUserOID:
			u.functions[function] = true
		case readingFunctions[function] != "":
			u.AddGap("function " + readingFunctions[function] + " reads data that the statement does not show")
		}
	}
}

// NamedByLiterals returns what a statement's literals name: the relation in nextval('s'), and the
// position in ORDER BY 2. Statements that differ only in literals have the same uses if these are equal.
func (t *Tree) NamedByLiterals() (named []OID) {
	for i := range t.spans {
		switch n := (node{t, uint32(i)}); n.kind() {
		case "CONST":
			if class := constantClass(n); class != 0 {
				named = append(named, class)
			}
		case "TARGETENTRY":
			if n.int("ressortgroupref") != 0 {
				named = append(named, n.oid("resno"))
			}
		}
	}
	return named
}

// AddCopy adds a COPY between a table and a file, a program or the client.
func (u *UseSet) AddCopy(table OID, statement Statement) {
	how := lineage.Read
	switch {
	case statement.From:
		how = lineage.Write
	case len(statement.Columns) == 0 && statement.File == "" && !statement.Program:
		how = lineage.Star
	}
	for _, column := range statement.Columns {
		u.Add(table, column, how)
	}
	if named := u.table(table); named != nil && len(statement.Columns) == 0 {
		for _, column := range named.Relation.Columns {
			if _, generated := named.Generated[attnumOf(column)]; !generated {
				u.Add(table, column.Name, how)
			}
		}
	}
}

// Add adds one column of a relation, and the same column of the tables that it is
// inherited from. With no column, it adds the relation alone, as TRUNCATE names it.
func (u *UseSet) Add(oid OID, column string, how lineage.How) {
	table := u.table(oid)
	if table == nil {
		return
	}
	u.put(oid, table, column, how)
	for _, ancestor := range table.Ancestors {
		u.put(ancestor, u.catalog.Table(ancestor), column, how)
	}
	if table.Root != 0 {
		u.put(table.Root, u.catalog.Table(table.Root), column, how)
	}
}

// AddAttnum is Add by a column's number. Zero and the system columns add the relation alone.
func (u *UseSet) AddAttnum(oid OID, attnum int, how lineage.How) {
	table := u.table(oid)
	if table == nil {
		return
	}
	name := table.columnName(attnum)
	if name == "" && attnum > 0 {
		u.AddGap("a column of " + table.Relation.QualifiedName() + " is unknown")
	}
	u.Add(oid, name, how)
}

// AddAll adds every column of a relation.
func (u *UseSet) AddAll(oid OID, how lineage.How) {
	if table := u.table(oid); table != nil {
		for _, column := range table.Relation.Columns {
			u.Add(oid, column.Name, how)
		}
	}
}

// AddReferenced adds what a utility statement relies on: those of the names that are columns, or else all.
func (u *UseSet) AddReferenced(oid OID, names []string, all bool) {
	if all {
		u.AddAll(oid, lineage.Read)
	}
	for _, name := range names {
		u.Add(oid, name, lineage.Read)
	}
}

// maxHeirs bounds the children that a use of their parent is listed for. A table that
// is partitioned by inheritance may have thousands.
const maxHeirs = 32

// addThrough is AddAttnum for a range table entry. Without ONLY, that takes in the rows of the table's children.
func (u *UseSet) addThrough(entry rangeEntry, attnum int, how lineage.How) {
	mention := mention{entry.relation, int32(attnum), how == lineage.Write, how == lineage.Star, entry.inherits}
	if u.mentioned[mention] {
		return
	}
	u.mentioned[mention] = true
	u.AddAttnum(entry.relation, attnum, how)
	if table := u.table(entry.relation); table != nil && entry.inherits && len(table.Children) <= maxHeirs {
		for _, child := range table.Children {
			u.put(child, u.catalog.Table(child), table.columnName(attnum), how)
		}
	}
}

// Classes is what a Catalog also implements if it can tell what a value of the type regclass stands for.
type Classes interface {
	// OwnerOf returns the column that a sequence is dropped with. For a table it returns
	// that table and 0, and for anything else two zeros.
	OwnerOf(class OID) (table OID, attnum int)
}

// addClass adds what a statement needs in order to name a relation, as nextval('orders_id_seq') needs orders.id.
func (u *UseSet) addClass(class OID) {
	if classes, ok := u.catalog.(Classes); ok {
		table, attnum := classes.OwnerOf(class)
		u.AddAttnum(table, attnum, lineage.Read)
	}
}

// AddGap records a reason why the set may be incomplete.
func (u *UseSet) AddGap(reason string) { u.gaps[reason] = true }

// table returns nil for a system relation, and for an unknown one, which is a gap.
func (u *UseSet) table(oid OID) *Table {
	if oid < FirstUserOID {
		return nil
	}
	table := u.catalog.Table(oid)
	if table == nil {
		u.AddGap(unknownRelation(oid))
	}
	return table
}

func (u *UseSet) put(oid OID, table *Table, column string, how lineage.How) {
	if table == nil || table.Extension || table.Relation.Skipped() || column != "" && !u.hasColumn(table, column) {
		return
	}
	if u.tables[oid] == nil {
		u.tables[oid] = map[lineage.ColumnUse]bool{}
	}
	if column != "" || how == lineage.Write {
		u.tables[oid][lineage.ColumnUse{Column: column, How: how}] = true
	}
}

func (u *UseSet) hasColumn(table *Table, name string) bool {
	const wide = 64
	columns := table.Relation.Columns
	if len(columns) < wide {
		return table.attnum(name) != 0
	}
	if u.finders == nil {
		u.finders = map[*Table]*finder[string]{}
	}
	if u.finders[table] == nil {
		u.finders[table] = &finder[string]{}
	}
	return u.finders[table].find(name, len(columns), func(i int) string { return columns[i].Name }) >= 0
}

// Tables returns the OIDs of the relations of Uses, in the same order.
func (u *UseSet) Tables() []OID { return slices.Sorted(maps.Keys(u.tables)) }

// Functions returns the sorted OIDs of the functions that are called, but for built-in ones.
func (u *UseSet) Functions() []OID { return slices.Sorted(maps.Keys(u.functions)) }

// Gaps returns the sorted reasons why Uses may be incomplete. What a called function does is not among them.
func (u *UseSet) Gaps() []string { return slices.Sorted(maps.Keys(u.gaps)) }

// Uses returns one use for each lasting relation. Each lists only the columns that are named.
func (u *UseSet) Uses() []lineage.Use {
	uses := slices.Grow([]lineage.Use(nil), len(u.tables))
	for _, oid := range u.Tables() {
		table, named := u.catalog.Table(oid), u.tables[oid]
		use := lineage.Use{Relation: table.Relation}
		use.Relation.Columns = slices.Grow([]lineage.Column(nil), len(named))
		use.Columns = slices.Grow(use.Columns, len(named))
		for column := range named {
			if column.How != lineage.Star || !named[lineage.ColumnUse{Column: column.Column, How: lineage.Read}] {
				use.Columns = append(use.Columns, column)
			}
		}
		slices.SortFunc(use.Columns, func(a, b lineage.ColumnUse) int {
			return cmp.Or(cmp.Compare(a.Column, b.Column), cmp.Compare(a.How, b.How))
		})
		for _, column := range table.Relation.Columns {
			_, found := slices.BinarySearchFunc(use.Columns, column.Name, func(c lineage.ColumnUse, name string) int {
				return cmp.Compare(c.Column, name)
			})
			if found {
				use.Relation.Columns = append(use.Relation.Columns, column)
			}
		}
		uses = append(uses, use)
	}
	return uses
}
