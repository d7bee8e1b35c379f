package routine

import (
	"headwater/internal/pg/formula"
	"headwater/internal/pg/pgtree"
)

// namesSQL selects the name of the object $1, or of its field $2, without its schema.
var namesSQL = map[pgtree.NameKind]string{
	pgtree.OperatorName: `SELECT oprname::text FROM pg_catalog.pg_operator WHERE oid = $1::oid AND $2::int = 0`,
	pgtree.CollationName: `
SELECT pg_catalog.quote_ident(collname) FROM pg_catalog.pg_collation WHERE oid = $1::oid AND $2::int = 0`,
	pgtree.TypeName: `SELECT pg_catalog.format_type(oid, NULL) FROM pg_catalog.pg_type WHERE oid = $1::oid AND $2::int = 0`,
	pgtree.FieldName: `
SELECT pg_catalog.quote_ident(attname) FROM pg_catalog.pg_type t JOIN pg_catalog.pg_attribute ON attrelid = typrelid
WHERE t.oid = $1::oid AND attnum = $2::int`,
}

type nameKey struct {
	kind   pgtree.NameKind
	oid    pgtree.OID
	number int
}

// NameOf implements pgtree.Namer.
func (c *Catalog) NameOf(kind pgtree.NameKind, oid pgtree.OID, number int) string {
	if kind == pgtree.FunctionName {
		return callName(c.definition(oid))
	}
	l, key := c.library, nameKey{kind, oid, number}
	name, known := l.names[key]
	if known || c.err != nil || l.binder.server == nil {
		return name
	}
	found, err := load[string](c.ctx, l.binder.server, namesSQL[kind], uint32(oid), number)
	if c.err = err; len(found) > 0 {
		name = found[0]
	}
	if err == nil {
		l.names[key] = name
	}
	return name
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
