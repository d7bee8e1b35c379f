package dependents

import (
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

const descriptionsSQL = `
SELECT jsonb_strip_nulls(jsonb_build_object(
  'OID', c.oid::int8, 'Owner', pg_get_userbyid(relowner),
  'Comment', (SELECT description FROM pg_description WHERE objoid = c.oid AND classoid = c.tableoid AND objsubid = 0),
  'Columns', (
    SELECT jsonb_agg(jsonb_build_object(
             'Column', attname, 'DataType', format_type(atttypid, atttypmod), 'Description', description) ORDER BY attnum)
    FROM pg_attribute LEFT JOIN pg_description ON objoid = c.oid AND classoid = c.tableoid AND objsubid = attnum
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)))
FROM pg_class c WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'f', 'v', 'm') AND relpersistence <> 't'`

// A description is a relation's owner, and its and its columns' comments and types.
type description struct {
	OID            pgtree.OID
	Owner, Comment string
	Columns        []lineage.ColumnAnnotation
}

// Annotation returns what the catalog says of one of its relations, apart from lineage.
func (c *Catalog) Annotation(oid pgtree.OID) lineage.Annotation {
	d := c.descriptions[oid]
	return lineage.Annotation{Relation: c.Tables[oid].Relation, Owner: d.Owner, Description: d.Comment, Columns: d.Columns}
}
