package routine

import (
	"slices"
	"strings"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// The OIDs of built-in types, which are the same in every version.
const (
	booleanType      = 16
	nameType         = 19
	integerType      = 23
	textType         = 25
	oidType          = 26
	integerArrayType = 1007
	textArrayType    = 1009
	cursorType       = 1790
	recordType       = 2249
	voidType         = 2278
	triggerType      = 2279
	jsonbType        = 3802
	eventTriggerType = 3838
)

func isPolymorphic(oid uint32) bool {
	// anyarray, anyelement, anynonarray, anyenum, anyrange, the multiranges, and the anycompatible family
	return slices.Contains([]uint32{2277, 2283, 2776, 3500, 3831, 4537, 4538, 5077, 5078, 5079, 5080}, oid)
}

// A Field is one column of a result, or of a row.
type Field struct {
	Name string
	Type uint32
	// Modifier is its length or its precision, where it is above zero.
	Modifier int
	// Table and Attnum name the column that it is a plain copy of, if any.
	Table  pgtree.OID
	Attnum int
	// number is its place in a named type, where dropped fields count.
	number int
}

// A shape is what is known of the value that a variable holds.
type shape struct {
	// typeOID is zero where it is unknown.
	typeOID uint32
	// fields are nil for a scalar, and for a record whose fields are unknown.
	fields []Field
	// mixed says that they are those of several rows, of which it holds one.
	mixed bool
}

func (s shape) isRow() bool { return s.fields != nil || s.typeOID == recordType || s.typeOID == 0 }

func (s shape) field(name string) (Field, bool) {
	i := slices.IndexFunc(s.fields, func(f Field) bool { return f.Name == name })
	if i < 0 {
		return Field{}, false
	}
	return s.fields[i], true
}

// A typeFacts is what the catalog says of one type.
type typeFacts struct {
	// Base is the type under all its domains, of which the rest speaks.
	Base, Element uint32
	IsString      bool
	Fields        []Field
}

const typeSQL = `
WITH RECURSIVE chain AS (
  SELECT oid, typbasetype FROM pg_catalog.pg_type WHERE oid = $1::oid
  UNION ALL
  SELECT t.oid, t.typbasetype FROM pg_catalog.pg_type t JOIN chain ON t.oid = chain.typbasetype)
SELECT pg_catalog.jsonb_build_object(
  'Base', t.oid::int8, 'Element', t.typelem::int8, 'IsString', t.typcategory = 'S',
  'Fields', (
    SELECT pg_catalog.jsonb_agg(pg_catalog.jsonb_build_object(
             'Name', attname, 'Type', atttypid::int8, 'Modifier', atttypmod, 'Attnum', attnum,
             'Table', CASE WHEN c.relkind <> 'c' THEN c.oid::int8 END) ORDER BY attnum)
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_attribute ON attrelid = c.oid
    WHERE c.oid = t.typrelid AND attnum > 0 AND NOT attisdropped))
FROM chain JOIN pg_catalog.pg_type t ON t.oid = chain.oid WHERE chain.typbasetype = 0`

func (b *binding) typeFacts(oid uint32) typeFacts {
	known := b.types
	if oid < uint32(pgtree.FirstUserOID) {
		known = b.builtInTypes
	}
	if facts, ok := known[oid]; ok {
		return facts
	}
	found := query[typeFacts](b, typeSQL, oid)
	if len(found) == 0 {
		return typeFacts{Base: oid}
	}
	for i := range found[0].Fields {
		found[0].Fields[i].number = found[0].Fields[i].Attnum
	}
	known[oid] = found[0]
	return found[0]
}

func (b *binding) shapeOfType(oid uint32) shape {
	if oid == 0 || isPolymorphic(oid) {
		return shape{}
	}
	return shape{typeOID: oid, fields: b.typeFacts(oid).Fields}
}

// shapeOf returns what v holds at the statement being bound.
func (b *binding) shapeOf(v *Variable) shape {
	if held, ok := b.held[v]; ok {
		return held
	}
	return b.declaredShape(v)
}

// declaredShape finds v's type when first asked. A declaration counts as a statement, since it can fail.
func (b *binding) declaredShape(v *Variable) shape {
	if declared, ok := b.declared[v]; ok {
		return declared
	}
	declared := b.shapeOfType(v.typeOID)
	if v.typeText != "" {
		statement := &Statement{Line: v.line, Text: v.Name + " " + v.typeText}
		declared, statement.Err = b.resolveType(v)
		b.unresolved[v] = statement.Err != nil && declared.typeOID == 0
		b.declarations = append(b.declarations, statement)
		if hasCode(statement.Err, insufficientPrivilege) {
			b.addGap(statement, cannotBind(statement), b.tablesNamedIn(v.typeText))
		}
	}
	b.declared[v] = declared
	return declared
}

func (b *binding) resolveType(v *Variable) (shape, error) {
	c := sqltext.NewCursor(v.typeText)
	name := c.Until("%")
	if !c.Take("%") {
		return b.namedType(v.typeText)
	}
	var resolved shape
	var err error
	if c.Next().Is("rowtype") {
		resolved, err = b.rowType(name.Text())
	} else {
		resolved, err = b.copiedType(name, v.typeNames)
	}
	if err != nil || c.Done() {
		return resolved, err
	}
	_, described, err := b.describe("SELECT ARRAY[$1]", resolved.typeOID) // since 17, as in t.c%TYPE[]
	if err != nil {
		return shape{}, err
	}
	return b.shapeOfType(described.Fields[0].DataTypeOID), nil
}

func (b *binding) namedType(text string) (shape, error) {
	oid, known := b.builtInNames[text]
	if !known {
		if c := sqltext.NewCursor(text); c.Take("record") && c.Done() {
			return shape{typeOID: recordType}, nil
		}
		if row, ok := b.standInRow(text); ok {
			return row, nil
		}
		_, described, err := b.describe("SELECT $1::" + text)
		if err != nil {
			return b.listedType(text), err
		}
		if oid = described.ParamOIDs[0]; oid < uint32(pgtree.FirstUserOID) {
			b.builtInNames[text] = oid
		}
	}
	named := b.shapeOfType(oid)
	if len(named.fields) > 0 {
		b.use(named.fields[0].Table, 0, lineage.Read)
	}
	return named, nil
}

const listedTypeSQL = `
SELECT t.oid FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace n ON n.oid = typnamespace
WHERE typname = $1::text::name AND nspname = ANY ($2::text[]::name[])
ORDER BY pg_catalog.array_position($2::text[], nspname::text) LIMIT 1`

// listedType finds a type in the catalog, which shows it even where the server will not let us name it.
func (b *binding) listedType(text string) shape {
	c := sqltext.NewCursor(text)
	name, schemas := c.Names("."), sqltext.NewCursor(b.searchPath).Names(",")
	if len(name) == 0 {
		return shape{}
	}
	if len(name) > 1 {
		schemas = name[len(name)-2 : len(name)-1]
	}
	for _, oid := range query[uint32](b, listedTypeSQL, name[len(name)-1], schemas) {
		if c.Done() {
			return b.shapeOfType(oid)
		}
	}
	return shape{}
}

// rowType looks for a relation first, since a built-in type such as line or date would hide it.
func (b *binding) rowType(relation string) (shape, error) {
	if row, ok := b.standInRow(relation); ok {
		return row, nil
	}
	_, described, err := b.describe(`SELECT COALESCE("whole row".*) FROM ` + relation + ` "whole row"`)
	if hasCode(err, wrongObjectType) {
		return b.namedType(relation)
	}
	if err != nil {
		return b.listedType(relation), err
	}
	row := b.shapeOfType(described.Fields[0].DataTypeOID)
	if len(row.fields) > 0 {
		b.use(row.fields[0].Table, 0, lineage.Read)
	}
	return row, nil
}

// copiedType resolves name%TYPE, where the name is a variable's or a column's.
func (b *binding) copiedType(name *sqltext.Cursor, visible *names) (shape, error) {
	parts := name.Names(".")
	if v, fields := visible.lookup(parts, b.hasFields); v != nil {
		if len(fields) == 0 {
			return b.declaredShape(v), nil
		}
		if field, ok := b.shapeOf(v).field(fields[0]); ok {
			b.useField(field, lineage.Read)
			return b.shapeOfType(field.Type), nil
		}
	}
	if len(parts) < 2 {
		return shape{}, failure(undefinedObject, "variable %s does not exist", quote(parts...))
	}
	relation, column := quote(parts[:len(parts)-1]...), parts[len(parts)-1]
	row, err := b.rowType(relation)
	field, ok := row.field(column)
	if err != nil {
		return b.shapeOfType(field.Type), err
	}
	if !ok {
		return shape{}, failure(undefinedColumn, "column %s of relation %s does not exist", quote(column), relation)
	}
	b.useField(field, lineage.Read)
	return b.shapeOfType(field.Type), nil
}

func (b *binding) hasFields(v *Variable) bool { return b.shapeOf(v).isRow() }

// quote spells a dotted name so that the server reads it as it is.
func quote(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ".")
}
