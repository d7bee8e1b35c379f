package routine

import (
	"headwater/internal/pg/formula"
	"headwater/internal/pg/pgtree"
)

// namesSQL selects the name of the object $1, or of its field $2.
var namesSQL = map[pgtree.NameKind]string{
	pgtree.OperatorName: `SELECT oprname::text FROM pg_catalog.pg_operator WHERE oid = $1::oid`,
	pgtree.CollationName: `
SELECT pg_catalog.quote_ident(collname) FROM pg_catalog.pg_collation WHERE oid = $1::oid`,
	pgtree.TypeName: `SELECT pg_catalog.format_type(oid, NULL) FROM pg_catalog.pg_type WHERE oid = $1::oid`,
	pgtree.FieldName: `
SELECT pg_catalog.quote_ident(attname) FROM pg_catalog.pg_type t JOIN pg_catalog.pg_attribute ON attrelid = typrelid
WHERE t.oid = $1::oid AND attnum = $2::int`,
}

// NameOf implements pgtree.Namer.
func (c *Catalog) NameOf(kind pgtree.NameKind, oid pgtree.OID, number int) string {
	if kind == pgtree.FunctionName {
		return callName(c.definition(oid))
	}
	arguments := []any{uint32(oid)}
	if kind == pgtree.FieldName {
		arguments = append(arguments, number)
	}
	for _, name := range remembered[string](c, namesSQL[kind], arguments...) {
		return name
	}
	return ""
}

// callName returns a function's name as a call under the usual search path spells it.
func callName(d *Definition) string {
	switch {
	case d == nil:
		return ""
	case d.Schema == "public" || d.Schema == "pg_catalog":
		return formula.Name(d.Name)
	}
	return formula.Name(d.Schema) + "." + formula.Name(d.Name)
}
