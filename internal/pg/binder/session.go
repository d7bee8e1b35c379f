package binder

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// ErrNamesUnknown ends a script, since its later names could bind to the wrong tables.
var ErrNamesUnknown = errors.New("no later name of the file can be trusted")

// nameSettings decide what names mean: the search path, and the role that
// "$user" in it stands for. They are restored in this order, as the first resets the second.
var nameSettings = []string{"session_authorization", "role", "search_path"}

// A block stands for the script's transaction. Bind opens none, so it makes
// each setting for the session, and undoes it when the transaction would.
type block struct {
	open bool
	// onCommit and onRollback hold the values to go back to.
	onCommit, onRollback map[string]string
}

// applySetting runs a statement that changes what names mean.
func (b *Binder) applySetting(ctx context.Context, sql string) (applied bool, err error) {
	switch c := newCursor(sql); {
	case c.takeAny("begin", "start"):
		b.block.open = true
	case c.takeAny("commit", "end"):
		return false, b.endBlock(ctx, c, b.block.onCommit)
	case c.takeAny("rollback", "abort"):
		return false, b.endBlock(ctx, c, b.block.onRollback)
	case c.take("discard", "all"):
		clear(b.made.temporaries)
		return true, b.conn.PgConn().Exec(ctx, "RESET SESSION AUTHORIZATION; RESET ROLE; RESET search_path").Close()
	case c.takeAny("set", "reset"):
		return b.applySet(ctx, c)
	case c.take("select"):
		return b.applySetConfig(ctx, c)
	}
	return false, nil
}

func (b *Binder) endBlock(ctx context.Context, c *cursor, values map[string]string) error {
	if c.takeAny("work", "transaction"); c.takeAny("to", "prepared") {
		return nil
	}
	b.block = block{open: c.take("and", "chain")}
	for _, name := range nameSettings {
		if value, changed := values[name]; changed {
			if _, err := b.conn.Exec(ctx, "SELECT pg_catalog.set_config($1, $2, false)", name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Binder) applySet(ctx context.Context, c *cursor) (applied bool, err error) {
	sql, scope := c.sql, c.peek()
	local := c.take("local")
	if local {
		sql = sql[:scope.Offset] + blank(scope.Text) + sql[scope.End():]
	}
	_ = c.take("session", "session") || c.take("session")
	name := c.peek().Value()
	switch name {
	case "schema", "all":
		name = "search_path"
	case "authorization":
		name = "session_authorization"
	}
	if !slices.Contains(nameSettings, name) {
		return false, nil
	}
	return true, b.set(ctx, name, local, sql, c.tokens[len(c.tokens)-1].Value())
}

// applySetConfig follows set_config where it is all of a statement, as pg_dump writes it.
func (b *Binder) applySetConfig(ctx context.Context, c *cursor) (applied bool, err error) {
	c.take("pg_catalog", ".")
	for first := c.at; c.at < len(c.tokens); c.at++ {
		alone := c.at == first
		if !c.take("set_config", "(") {
			continue
		}
		name, rest := c.peek(), c.tokens[min(c.at+1, len(c.tokens)):]
		if name.Kind != sqltext.String || !slices.Contains(nameSettings, name.Value()) {
			continue
		}
		if !alone || len(rest) != 5 || rest[1].Kind != sqltext.String || !rest[3].Is("true") && !rest[3].Is("false") {
			return true, fmt.Errorf("only running it shows what %s becomes, so %w", name.Value(), ErrNamesUnknown)
		}
		sql := "SELECT pg_catalog.set_config(" + name.Text + ", " + rest[1].Text + ", false)"
		return true, b.set(ctx, name.Value(), rest[3].Is("true"), sql, rest[1].Value())
	}
	return false, nil
}

// A role that bind cannot take matters only if it has a schema of its own on the path.
const roleMattersSQL = `
SELECT pg_catalog.strpos(pg_catalog.current_setting('search_path'), '$user') > 0
   AND EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = $1::text::name)`

// set runs sql, which gives a setting a value for the session.
func (b *Binder) set(ctx context.Context, name string, local bool, sql, value string) error {
	var before string
	if err := b.conn.QueryRow(ctx, "SELECT pg_catalog.current_setting($1)", name).Scan(&before); err != nil {
		return err
	}
	// The extended protocol takes one statement only.
	if err := b.conn.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil).Read().Err; err != nil {
		matters := name == "search_path"
		if !matters && b.conn.QueryRow(ctx, roleMattersSQL, value).Scan(&matters) != nil || matters {
			return fmt.Errorf("%s, so %w", err.Error(), ErrNamesUnknown)
		}
		return err
	}
	if local {
		keepFirst(&b.block.onCommit, name, before)
	} else {
		delete(b.block.onCommit, name)
	}
	// Without BEGIN, a local setting shows that the client wraps the file in a transaction.
	if local || b.block.open {
		keepFirst(&b.block.onRollback, name, before)
	}
	if name == "search_path" {
		return b.checkPath(ctx)
	}
	return nil
}

// A role that the script took is the one that would run it, so what it may not use is no fault.
const unusableSchemaSQL = `
SELECT COALESCE(pg_catalog.min(nspname::text), '') FROM pg_catalog.pg_namespace
WHERE nspname = ANY ($1::text[]::name[]) AND NOT pg_catalog.has_schema_privilege(oid, 'USAGE') AND current_user = $2`

// checkPath refuses a path with a schema that bind may not use. The server would
// pass over it without a word, and bind names to the tables of a later one.
func (b *Binder) checkPath(ctx context.Context) error {
	var path, unusable string
	if err := b.conn.QueryRow(ctx, "SELECT pg_catalog.current_setting('search_path')").Scan(&path); err != nil {
		return err
	}
	var schemas []string
	for _, token := range sqltext.Tokens(path) {
		schemas = append(schemas, token.Value())
	}
	err := b.conn.QueryRow(ctx, unusableSchemaSQL, schemas, b.conn.Config().User).Scan(&unusable)
	if err == nil && unusable != "" {
		err = fmt.Errorf("bind's role lacks USAGE on schema %s, so %w", lineage.QuoteName(unusable), ErrNamesUnknown)
	}
	return err
}

func keepFirst(values *map[string]string, name, value string) {
	if *values == nil {
		*values = map[string]string{}
	}
	if _, kept := (*values)[name]; !kept {
		(*values)[name] = value
	}
}
