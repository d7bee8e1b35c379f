package routine

import "headwater/internal/pg/pgtree"

// cascadesSQL follows foreign keys from the table $1, in which rows are deleted if $2 holds, and
// otherwise updated. Of a key's actions, c is CASCADE, n is SET NULL and d is SET DEFAULT.
const cascadesSQL = `
WITH RECURSIVE reached(oid, deletes) AS (
  SELECT $1::oid, $2::bool
  UNION
  SELECT conrelid, deletes AND confdeltype = 'c' FROM reached JOIN pg_catalog.pg_constraint ON confrelid = reached.oid
  WHERE contype = 'f' AND CASE WHEN deletes THEN confdeltype ELSE confupdtype END IN ('c', 'n', 'd'))
SELECT pg_catalog.jsonb_build_object('Table', oid::int8, 'Command', CASE WHEN deletes THEN 'delete' ELSE 'update' END)
FROM reached
WHERE (oid, deletes) <> ($1::oid, $2::bool)
  AND EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = reached.oid AND NOT tgisinternal)
ORDER BY oid, deletes`

// Cascades implements pgtree.Routines.
func (c *Catalog) Cascades(change pgtree.Change) []pgtree.Change {
	return remembered[pgtree.Change](c, cascadesSQL, uint32(change.Table), change.Command == pgtree.Delete)
}

// truncatedSQL follows inheritance from the tables $1 but for those in $2, and with $3 foreign keys too.
const truncatedSQL = `
WITH RECURSIVE reached(oid) AS (
  SELECT pg_catalog.unnest($1::oid[])
  UNION
  SELECT next.oid FROM reached, LATERAL (
    SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = reached.oid AND inhparent <> ALL (COALESCE($2::oid[], '{}'))
    UNION ALL
    SELECT conrelid FROM pg_catalog.pg_constraint WHERE $3::bool AND contype = 'f' AND confrelid = reached.oid) next(oid))
SELECT oid::int8 FROM reached
WHERE EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = reached.oid AND tgtype::int & 32 <> 0) ORDER BY oid`

// Truncated implements pgtree.Routines.
func (c *Catalog) Truncated(t pgtree.Truncation) []pgtree.OID {
	return remembered[pgtree.OID](c, truncatedSQL, numbers(t.Tables), numbers(t.Only), t.Cascade)
}

// The functions of the pattern are nextval, currval, current_setting, lastval, and any whose OID is a user's.
const attachedSQL = `
SELECT pg_catalog.jsonb_build_object('Attnum', attnum, 'Policy', policy, 'Tree', tree) FROM (
  SELECT adnum::int, false, adbin::text FROM pg_catalog.pg_attrdef
  JOIN pg_catalog.pg_attribute ON attrelid = adrelid AND attnum = adnum AND attgenerated = '' WHERE adrelid = $1::oid
  UNION ALL
  SELECT 0, false, conbin::text FROM pg_catalog.pg_constraint WHERE conrelid = $1::oid AND contype = 'c'
  UNION ALL
  SELECT 0, false, conbin::text FROM pg_catalog.pg_constraint WHERE contypid = $1::oid AND contype = 'c'
  UNION ALL
  SELECT 0, true, tree FROM pg_catalog.pg_policy JOIN pg_catalog.pg_class c ON c.oid = polrelid AND relrowsecurity,
    pg_catalog.unnest(ARRAY[polqual::text, polwithcheck::text]) tree
  WHERE polrelid = $1::oid) attached(attnum, policy, tree)
WHERE tree ~ 'funcid (157[45]|2077|3294|2559|\d{5,}) ' ORDER BY attnum, policy, tree COLLATE "C"`

// Attached implements pgtree.Routines.
func (c *Catalog) Attached(table pgtree.OID) []pgtree.Attachment {
	return remembered[pgtree.Attachment](c, attachedSQL, uint32(table))
}

const triggersOfSQL = `
SELECT ` + TriggerSQL + ` FROM pg_catalog.pg_trigger t
WHERE tgfoid = $1::oid AND tgparentid = 0 AND tgenabled IN ('O', 'A') ORDER BY t.oid`

// TriggersOf implements pgtree.Routines.
func (c *Catalog) TriggersOf(function pgtree.OID) []pgtree.Trigger {
	if d := c.definition(function); d == nil || !d.IsTrigger() {
		return nil
	}
	return remembered[pgtree.Trigger](c, triggersOfSQL, uint32(function))
}
