package binder

import (
	"context"
	"strings"

	"headwater/internal/pg/pgtree"
)

// The bits of tgtype.
const (
	onInsert = 4
	onDelete = 8
	onUpdate = 16
)

// Rules on INSERT and UPDATE are left out, because they give gaps.
const unseenWritersSQL = `
SELECT ARRAY(
  SELECT 'rule ' || pg_catalog.quote_ident(rulename) FROM pg_catalog.pg_rewrite
  WHERE ev_class = ANY ($1::oid[]) AND ev_type = '4' AND $2::int & 8 <> 0 AND ev_enabled <> 'D'
  UNION
  SELECT 'trigger ' || pg_catalog.quote_ident(tgname) FROM pg_catalog.pg_trigger JOIN pg_catalog.pg_proc p ON p.oid = tgfoid
  WHERE tgrelid = ANY ($1::oid[]) AND tgtype::int & $2::int <> 0 AND tgenabled <> 'D' AND NOT tgisinternal
    AND p.prosrc ~* $re$\m(insert\s+into|update\s|merge\s|copy\s|execute|perform|call)$re$
  ORDER BY 1)`

// unseenWriters names the rules and triggers that may write more than a
// statement's plans show, or returns "".
func (b *Binder) unseenWriters(ctx context.Context, statement pgtree.Statement, writes []pgtree.Write) (string, error) {
	var oids []uint32
	if statement.Result != 0 {
		oids = append(oids, uint32(statement.Result))
	}
	for _, write := range writes {
		oids = append(oids, uint32(write.Target))
	}
	if len(oids) == 0 {
		return "", nil
	}
	events := onInsert | onUpdate | onDelete
	switch {
	case len(writes) > 1:
	case statement.Command == pgtree.Insert: // ON CONFLICT may update
		events = onInsert | onUpdate
	case statement.Command == pgtree.Update:
		events = onUpdate
	case statement.Command == pgtree.Delete:
		events = onDelete
	}
	var names []string
	err := b.conn.QueryRow(ctx, unseenWritersSQL, oids, events).Scan(&names)
	return strings.Join(names, ", "), err
}
