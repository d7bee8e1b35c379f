package pgbind

import "context"

// applySetting runs a statement that changes what names mean: one that sets the
// search path, or the role that "$user" in it stands for.
func (b *Binder) applySetting(ctx context.Context, sql string) (applied bool, err error) {
	c := newCursor(sql)
	if c.takeAny("commit", "end", "rollback", "abort") {
		c.takeAny("work", "transaction")
		if b.outerPath == nil || c.take("to") {
			return false, nil
		}
		_, err := b.conn.Exec(ctx, "SELECT pg_catalog.set_config('search_path', $1, false)", *b.outerPath)
		b.outerPath = nil
		return true, err
	}
	if !c.takeAny("set", "reset") {
		return false, nil
	}
	scope := c.peek()
	local := c.takeAny("local", "session") && scope.Is("local")
	switch name := c.peek().Value(); {
	case local && (name == "search_path" || name == "schema"):
		// No transaction is open, so the setting is made for the session and undone later.
		sql = sql[:scope.Offset] + blank(scope.Text) + sql[scope.End():]
		if b.outerPath == nil {
			if err := b.conn.QueryRow(ctx, "SHOW search_path").Scan(&b.outerPath); err != nil {
				return true, err
			}
		}
	case !local && (name == "search_path" || name == "schema" || name == "role" || name == "all"):
	default:
		return false, nil
	}
	// The extended protocol takes one statement only.
	return true, b.conn.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil).Read().Err
}
