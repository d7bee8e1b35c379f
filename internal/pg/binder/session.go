package binder

import (
	"context"
	"errors"
	"fmt"

	"headwater/internal/pg/command"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// ErrNamesUnknown ends a script, since its later names could bind to the wrong tables.
var ErrNamesUnknown = errors.New("no later name of the file can be trusted")

// nameSettings decide what names mean: the search path, and the role that "$user"
// in it stands for. Each is nil while it is the connection's own. They are kept
// here and not on the server, and made anew in each transaction.
type nameSettings struct{ authorization, role, searchPath *string }

// list returns the settings in the order in which to make them: the first resets the second.
func (n nameSettings) list() (settings []setting) {
	add := func(name string, value *string) {
		if value != nil {
			settings = append(settings, setting{name, *value})
		}
	}
	add("session_authorization", n.authorization)
	add("role", n.role)
	add("search_path", n.searchPath)
	return settings
}

// after returns the settings that a SetPath, a ResetPath or a SetRole leaves.
func (n nameSettings) after(set command.Command) nameSettings {
	var value *string
	if set.Verb == command.SetPath || set.Label != "" {
		value = &set.Label
	}
	switch {
	case set.Verb != command.SetRole:
		n.searchPath = value
	case set.Session:
		n.authorization, n.role = value, nil
	default:
		n.role = value
	}
	return n
}

// A block stands for the script's transaction. It holds the settings that each way of ending it leaves.
type block struct {
	open                 bool
	onCommit, onRollback nameSettings
}

// follow applies a statement that changes what names mean, and reports whether it was one.
func (b *Binder) follow(ctx context.Context, statement command.Command) (followed bool, err error) {
	switch statement.Verb {
	case command.Begin:
		b.block.open = true
	case command.Commit:
		b.endBlock(b.block.onCommit, statement.Chain)
	case command.Rollback:
		b.endBlock(b.block.onRollback, statement.Chain)
	case command.Discard:
		clear(b.made.temporaries)
		if statement.Session {
			b.endBlock(nameSettings{}, false)
		}
	case command.SetPath, command.ResetPath, command.SetRole:
		return true, b.set(ctx, statement)
	default:
		return false, nil
	}
	return true, nil
}

func (b *Binder) endBlock(names nameSettings, chain bool) {
	b.names = names
	b.block = block{open: chain, onCommit: names, onRollback: names}
}

func (b *Binder) set(ctx context.Context, set command.Command) error {
	if set.Computed {
		return fmt.Errorf("only running it shows what set_config sets, so %w", ErrNamesUnknown)
	}
	names := b.names.after(set)
	if refusal := b.under(ctx, names.list(), func() error { return nil }); refusal != nil {
		if set.Verb == command.SetRole && !b.roleMatters(ctx, set.Label) {
			return refusal
		}
		return fmt.Errorf("%v, so %w", refusal, ErrNamesUnknown)
	}
	b.names = names
	// Without BEGIN, a local setting shows that the client wraps the file in a transaction.
	if !set.Local {
		b.block.onCommit = b.block.onCommit.after(set)
		if !b.block.open {
			b.block.onRollback = b.block.onRollback.after(set)
		}
	}
	if set.Verb == command.SetPath {
		return b.checkPath(ctx, set.Label)
	}
	return nil
}

const roleMattersSQL = `
SELECT pg_catalog.strpos(pg_catalog.current_setting('search_path'), '$user') > 0
   AND EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = $1::text::name)`

// roleMatters reports whether a role has a schema of its own on the path, or may have.
func (b *Binder) roleMatters(ctx context.Context, role string) (matters bool) {
	return b.queryRow(ctx, roleMattersSQL, []any{role}, &matters) != nil || matters
}

// A role that the script took is the one that would run it, so what it may not use is no fault.
const unusableSchemaSQL = `
SELECT COALESCE(pg_catalog.min(nspname::text), '') FROM pg_catalog.pg_namespace
WHERE nspname = ANY ($1::text[]::name[]) AND NOT pg_catalog.has_schema_privilege(oid, 'USAGE') AND current_user = $2`

// checkPath refuses a path with a schema that bind may not use. The server would
// pass over it without a word, and bind names to the tables of a later one.
func (b *Binder) checkPath(ctx context.Context, path string) error {
	var unusable string
	err := b.queryRow(ctx, unusableSchemaSQL, []any{sqltext.NewCursor(path).Names(","), b.User()}, &unusable)
	if err == nil && unusable != "" {
		err = fmt.Errorf("bind's role lacks USAGE on schema %s, so %w", lineage.QuoteName(unusable), ErrNamesUnknown)
	}
	return err
}
