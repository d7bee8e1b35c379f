package catalog

import (
	"context"

	"headwater/internal/pg/pgtree"
)

// A Link leads to a table from something that a statement can name in its place.
type Link struct {
	// Sequence is dropped with the table's column Attnum. Domain is a type that is based on the table's row,
	// or is an array of that.
	Sequence, Domain pgtree.OID
	Table            pgtree.OID
	Attnum           int
}

const linksSQL = `
WITH RECURSIVE based(domain, base) AS (
  SELECT oid, greatest(typbasetype, typelem) FROM pg_catalog.pg_type
  WHERE oid >= 16384 AND greatest(typbasetype, typelem) >= 16384 AND ($1::oid[] IS NULL OR oid = ANY ($1))
  UNION
  SELECT domain, greatest(typbasetype, typelem) FROM based JOIN pg_catalog.pg_type ON oid = base
  WHERE greatest(typbasetype, typelem) <> 0)
SELECT pg_catalog.jsonb_build_object('Domain', domain::int8, 'Table', typrelid::int8)
FROM based JOIN pg_catalog.pg_type ON oid = base WHERE typrelid <> 0
UNION ALL
SELECT pg_catalog.jsonb_build_object('Sequence', seqrelid::int8, 'Table', refobjid::int8, 'Attnum', refobjsubid)
FROM pg_catalog.pg_sequence
JOIN pg_catalog.pg_depend ON classid = 'pg_catalog.pg_class'::pg_catalog.regclass AND objid = seqrelid
WHERE refclassid = classid AND deptype IN ('a', 'i') AND ($1::oid[] IS NULL OR seqrelid = ANY ($1))`

// LoadLinks returns those of the given sequences and types. A nil oids means all.
func LoadLinks(ctx context.Context, q Querier, oids []pgtree.OID) ([]Link, error) {
	return load[Link](ctx, q, linksSQL, oids)
}
