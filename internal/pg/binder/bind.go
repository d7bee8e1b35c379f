package binder

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
)

// ErrOnlyWhenRun marks a statement whose writes, if any, only running it can show.
var ErrOnlyWhenRun = errors.New("not bound, because only running it shows what it writes")

// A Bound is what one statement would do.
type Bound struct {
	// Writes are those to lasting relations.
	Writes []pgtree.Write
	// Unseen says what may write more than Writes show: rules, and what cannot be followed in routines.
	Unseen string
}

// Bind binds the next statement of a script. It runs nothing, but it follows the
// statements that change what later names mean.
func (b *Binder) Bind(ctx context.Context, sql string) (Bound, error) {
	// The whole statement goes first, so that only valid text is parsed.
	tree, err := b.Probe(ctx, sql)
	if err != nil {
		return Bound{}, err
	}
	statement := command.Parse(sql)
	b.held = routine.HeldAfterSet(b.held, sql)
	if followed, err := b.follow(ctx, statement); followed {
		b.library.Forget()
		return Bound{}, err
	}
	live := b.newBinding(ctx)
	if err := b.load(ctx, sql, tree, live); err != nil {
		return Bound{}, err
	}
	if statement.Dry {
		return Bound{}, nil
	}
	b.made.noteRemovals(sql)
	writes, err := b.lower(ctx, sql, statement, tree, live)
	if err = cmp.Or(live.Err(), live.routines.Err(), err); err != nil {
		return Bound{}, err
	}
	if live.routines.Client != nil {
		b.held = live.routines.Holding()
	}
	rules, err := b.deleteRules(ctx, tree)
	writes = slices.DeleteFunc(writes, func(w pgtree.Write) bool { return w.Temporary })
	if len(writes) > 0 {
		writes = append(writes, live.ForeignLinks(writes, b.Namespace)...)
	}
	return Bound{Writes: writes, Unseen: strings.Join(append(rules, live.unseen...), "; ")}, err
}

func (b *Binder) lower(
	ctx context.Context, sql string, statement command.Command, tree *pgtree.Tree, live *binding,
) ([]pgtree.Write, error) {
	switch {
	case statement.Creates != nil:
		return b.lowerCreation(ctx, statement, live)
	case statement.Verb == command.Copy:
		return b.lowerCopy(ctx, statement, live)
	case statement.Verb == command.CopyQuery:
		query, err := b.probeAndLoad(ctx, statement.Query, live)
		if err != nil {
			return nil, err
		}
		return live.lower(query, pgtree.Options{File: statement.File})
	case statement.Verb == command.Truncate:
		return b.lowerTruncation(ctx, statement, live)
	case statement.Verb == command.Execute, statement.Verb == command.ExplainInto:
		return nil, ErrOnlyWhenRun
	}
	if block := live.routines.Block(sql); block != nil {
		return live.within(pgtree.Run{Block: block}), nil
	}
	text, bound := sqltext.NewCursor(sql), tree.Statement()
	switch {
	case text.Take("refresh", "materialized", "view"):
		text.Take("concurrently")
		view, err := b.resolve(ctx, pgx.Identifier(text.Names(".")))
		return live.within(pgtree.Run{Refreshed: view}), err
	case text.At("create", "schema") && text.Has("view"),
		text.At("explain") && bound.Command == pgtree.Hidden:
		return nil, ErrOnlyWhenRun
	}
	if err := b.made.checkNotRedefined(live, bound.Result); err != nil {
		return nil, err
	}
	return live.lower(tree, pgtree.Options{})
}

// probeAndLoad binds the query of a CREATE or a COPY. The server itself binds those
// only when it runs them, and version 15 does not print that of CREATE TABLE AS.
func (b *Binder) probeAndLoad(ctx context.Context, query string, live *binding) (*pgtree.Tree, error) {
	tree, err := b.Probe(ctx, query)
	if err != nil {
		return nil, err
	}
	return tree, b.load(ctx, query, tree, live)
}

// load reads the relations of a tree, and checks that its names would mean them had the script run.
func (b *Binder) load(ctx context.Context, sql string, tree *pgtree.Tree, live *binding) error {
	oids := tree.Relations()
	live.LoadTables(oids)
	for _, oid := range oids {
		if err := b.checkNotShadowed(ctx, sql, live.Table(oid)); err != nil {
			return err
		}
	}
	return nil
}

func (b *Binder) lowerCopy(ctx context.Context, transfer command.Command, live *binding) ([]pgtree.Write, error) {
	name := pgx.Identifier(transfer.Tables[0].Parts())
	var oid uint32
	if err := b.queryRow(ctx, "SELECT $1::text::regclass::oid", []any{name.Sanitize()}, &oid); err != nil {
		return nil, err
	}
	if err := b.checkNotShadowed(ctx, name.Sanitize(), live.Table(pgtree.OID(oid))); err != nil {
		return nil, err
	}
	statement := transfer.Transfer()
	within := live.within(pgtree.Run{Copy: &statement, Table: pgtree.OID(oid)})
	writes, err := pgtree.LowerCopy(pgtree.OID(oid), statement, live.routines)
	return append(writes, within...), err
}

// lowerTruncation returns what the triggers of a TRUNCATE write.
func (b *Binder) lowerTruncation(ctx context.Context, truncate command.Command, live *binding) ([]pgtree.Write, error) {
	truncation := &pgtree.Truncation{Cascade: truncate.Cascade}
	for _, table := range truncate.Tables {
		oid, err := b.resolve(ctx, pgx.Identifier(table.Parts()))
		if err != nil {
			return nil, err
		}
		if oid != 0 {
			truncation.Add(oid, table.Only)
		}
	}
	return live.within(pgtree.Run{Truncation: truncation}), nil
}

// resolve returns zero for a relation that is not there, as when an earlier statement would make it.
func (b *Binder) resolve(ctx context.Context, name pgx.Identifier) (pgtree.OID, error) {
	var oid uint32
	err := b.queryRow(ctx, "SELECT COALESCE(pg_catalog.to_regclass($1::text)::oid, 0)", []any{name.Sanitize()}, &oid)
	return pgtree.OID(oid), err
}

const namedSQL = `
SELECT ARRAY(SELECT DISTINCT relname::text FROM pg_catalog.pg_class
             WHERE relname = ANY ($1::text[]::name[]) AND oid >= 16384 AND relkind IN ('r', 'p', 'f', 'v', 'm') ORDER BY 1)`

// Named returns the bare names of the tables that a statement's text or its strings name.
func (b *Binder) Named(ctx context.Context, sql string) (names []string, err error) {
	err = b.conn.QueryRow(ctx, namedSQL, sqltext.PossibleNames(sql)).Scan(&names)
	return names, err
}
