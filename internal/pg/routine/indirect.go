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
