package binder

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/pgtree"
)

// pg_stat_statements makes an entry for each statement with a literal that is only
// parsed, and evicts others to make room. Probing thousands of texts would push out
// the very queries that we came to find. But by default it records nothing that
// happens inside a DO block.
//
// The server binds every statement of a cursor's text, and only then refuses a text
// that holds several. So with a second statement after it, ours is bound and is never
// planned or run, whatever it says.
const bindInsideBlockSQL = `DO $$ ` + OwnMark + `
DECLARE
  probe refcursor;
  statements text := pg_catalog.concat(pg_catalog.current_setting('headwater.probe'), pg_catalog.chr(10), ';SELECT');
BEGIN
  SET LOCAL debug_print_parse = on;
  OPEN probe FOR EXECUTE statements;
EXCEPTION WHEN invalid_cursor_definition THEN
END $$`

// ProbeUnrecorded is Probe under a search path, for a statement with no parameters.
// It leaves no entry of its own in pg_stat_statements.
func (b *Binder) ProbeUnrecorded(ctx context.Context, searchPath, sql string) (*pgtree.Tree, error) {
	settings := []setting{
		{"search_path", searchPath}, {"headwater.probe", sql}, {"client_min_messages", "log"}, {"debug_pretty_print", "off"},
	}
	var trees []string
	err := b.under(ctx, settings, func() error {
		b.trees = nil
		err := b.conn.PgConn().Exec(ctx, bindInsideBlockSQL).Close()
		trees = b.trees
		return err
	})
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		refusal.Position = refusal.InternalPosition
	}
	if err != nil {
		return nil, err
	}
	// The block's own expression comes first, and the second statement last.
	if len(trees) < 3 {
		return nil, errors.New("the server sent no tree for the statement")
	}
	return pgtree.Parse(trees[len(trees)-2])
}
