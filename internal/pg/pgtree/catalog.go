package pgtree

import (
	"strconv"

	"headwater/lineage"
)

// An OID is PostgreSQL's identifier of an object within one database.
type OID uint32

// FirstUserOID is the least OID of an object that initdb did not make.
const FirstUserOID OID = 16384

// A Catalog describes the objects that a tree names, as they were when it was
// bound. What it does not know, it answers with nil, and that becomes a gap.
type Catalog interface {
	// Table need not know system relations, which are never endpoints.
	Table(OID) *Table
}

// RowTypes is what a Catalog also implements if it can tell which relation a type is the row of.
type RowTypes interface {
	// TableOfType returns 0 for any other type.
	TableOfType(rowType OID) OID
}

// A Table is any relation that a statement can read or write.
type Table struct {
	// Relation goes into plans as it is. Its columns are the live ones, in
	// order, and each has its attnum as its ID. A materialized view is a View.
	Relation lineage.Relation
	// Root is the top of a partition's tree, and otherwise zero.
	Root OID `json:",omitempty"`
	// Children are all the tables that inherit from it, at any depth.
	// Partitions are not among them.
	Children []OID `json:",omitempty"`
	// Ancestors are all the tables that it inherits from or is a partition of, at any depth.
	Ancestors []OID `json:",omitempty"`
	// RowType is the type of its rows, by which a value's fields name its columns.
	RowType OID `json:",omitempty"`
	// Extension says that it is a part of an extension. Nothing counts as a use of it.
	Extension bool `json:",omitempty"`
	// Generated holds pg_attrdef.adbin of each generated column, by attnum.
	Generated map[int]string `json:",omitempty"`
	// Definition is a view's pg_rewrite.ev_action.
	Definition string `json:",omitempty"`
	// InsertDiverted and UpdateDiverted say that a DO INSTEAD rule may send such a write elsewhere.
	InsertDiverted bool `json:",omitempty"`
	UpdateDiverted bool `json:",omitempty"`
	// AlsoRules says that a DO ALSO rule may repeat a write elsewhere.
	AlsoRules bool `json:",omitempty"`
	// MayKeepRows says that a row policy, a row trigger or a rule has a say in what a DELETE removes.
	MayKeepRows bool `json:",omitempty"`
	// Triggers are those that are enabled, in the order in which they fire, and a root's include its partitions'.
	Triggers []Trigger `json:",omitempty"`
	// Defaults are those that call a user's function.
	Defaults []Default `json:",omitempty"`
	// Contents is what has flowed into a temporary table: see Write.Fill.
	// While it is nil they are unknown, and reading them is a gap.
	Contents *Contents `json:",omitempty"`
}

// A MapCatalog is a Catalog held in memory.
type MapCatalog struct {
	Tables map[OID]*Table
}

// Table implements Catalog.
func (c *MapCatalog) Table(oid OID) *Table { return c.Tables[oid] }

// TableOfType implements RowTypes.
func (c *MapCatalog) TableOfType(rowType OID) OID {
	for oid, table := range c.Tables {
		if table != nil && table.RowType == rowType {
			return oid
		}
	}
	return 0
}

// position returns the index in Relation.Columns of an attnum, or -1.
func (t *Table) position(attnum int) int {
	id := lineage.ID(strconv.Itoa(attnum))
	// Dropped columns only ever move a column towards the front.
	for i := min(attnum, len(t.Relation.Columns)) - 1; i >= 0; i-- {
		if t.Relation.Columns[i].ID == id {
			return i
		}
	}
	return -1
}

// columnName returns the name of an attnum, or "" if there is no such column.
func (t *Table) columnName(attnum int) string {
	if i := t.position(attnum); i >= 0 {
		return t.Relation.Columns[i].Name
	}
	return ""
}

// attnum returns the number of the named column, or 0.
func (t *Table) attnum(name string) int {
	for _, column := range t.Relation.Columns {
		if column.Name == name {
			return attnumOf(column)
		}
	}
	return 0
}

// Attnum returns the number of a column of a Table.
func Attnum(column lineage.Column) int { return attnumOf(column) }

func attnumOf(column lineage.Column) int {
	attnum, _ := strconv.Atoi(string(column.ID))
	return attnum
}
