package binder

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// ErrOnlyWhenRun marks a statement whose writes, if any, only running it can show.
var ErrOnlyWhenRun = errors.New("not bound, because only running it shows what it writes")

// A Bound is what one statement would do.
type Bound struct {
	// Writes are those to lasting relations.
	Writes []pgtree.Write
	// Unseen names the rules and triggers that may write more than Writes show.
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
	if followed, err := b.follow(ctx, statement); followed {
		return Bound{}, err
	}
	live := catalog.NewLive(ctx, b.conn, b.Identity)
	if err := b.load(ctx, sql, tree, live); err != nil {
		return Bound{}, err
	}
	if statement.Dry {
		return Bound{}, nil
	}
	b.made.noteRemovals(sql)
	writes, err := b.lower(ctx, sql, statement, tree, live)
	if err = cmp.Or(live.Err(), err); err != nil {
		return Bound{}, err
	}
	unseen, err := b.unseenWriters(ctx, tree.Statement(), writes)
	return Bound{Writes: slices.DeleteFunc(writes, func(w pgtree.Write) bool { return w.Temporary }), Unseen: unseen}, err
}

func (b *Binder) lower(
	ctx context.Context, sql string, statement command.Command, tree *pgtree.Tree, live *catalog.Live,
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
		return pgtree.Lower(query, live, pgtree.Options{File: statement.File})
	case statement.Verb == command.Call, statement.Verb == command.Execute, statement.Verb == command.ExplainInto:
		return nil, ErrOnlyWhenRun
	}
	text, bound := sqltext.NewCursor(sql), tree.Statement()
	switch {
	case text.At("create", "schema") && text.Has("view"),
		text.At("explain") && bound.Command == pgtree.Hidden,
		bound.Command == pgtree.Select && !bound.Modifies && hidesStatements(tree, live):
		return nil, ErrOnlyWhenRun
	}
	if err := b.made.checkNotRedefined(live, bound.Result); err != nil {
		return nil, err
	}
	return pgtree.Lower(tree, live, pgtree.Options{})
}

// probeAndLoad binds the query of a CREATE or a COPY. The server itself binds those
// only when it runs them, and version 15 does not print that of CREATE TABLE AS.
func (b *Binder) probeAndLoad(ctx context.Context, query string, live *catalog.Live) (*pgtree.Tree, error) {
	tree, err := b.Probe(ctx, query)
	if err != nil {
		return nil, err
	}
	return tree, b.load(ctx, query, tree, live)
}

// load reads the relations of a tree, and checks that its names would mean them had the script run.
func (b *Binder) load(ctx context.Context, sql string, tree *pgtree.Tree, live *catalog.Live) error {
	oids := tree.Relations()
	live.LoadTables(oids)
	for _, oid := range oids {
		if err := b.checkNotShadowed(ctx, sql, live.Table(oid)); err != nil {
			return err
		}
	}
	return nil
}

func (b *Binder) lowerCopy(ctx context.Context, transfer command.Command, live *catalog.Live) ([]pgtree.Write, error) {
	name := pgx.Identifier{transfer.Tables[0].Name}
	if schema := transfer.Tables[0].Schema; schema != "" {
		name = append(pgx.Identifier{schema}, name...)
	}
	var oid uint32
	if err := b.queryRow(ctx, "SELECT $1::text::regclass::oid", []any{name.Sanitize()}, &oid); err != nil {
		return nil, err
	}
	if err := b.checkNotShadowed(ctx, name.Sanitize(), live.Table(pgtree.OID(oid))); err != nil {
		return nil, err
	}
	statement := pgtree.Statement{From: transfer.From, Program: transfer.Program, File: transfer.File, Columns: transfer.Columns}
	return pgtree.LowerCopy(pgtree.OID(oid), statement, live)
}

const namedSQL = `
SELECT ARRAY(SELECT DISTINCT relname::text FROM pg_catalog.pg_class
             WHERE relname = ANY ($1::text[]::name[]) AND oid >= 16384 AND relkind IN ('r', 'p', 'f', 'v', 'm') ORDER BY 1)`

// Named returns the bare names of the tables that a statement's text or its strings name.
func (b *Binder) Named(ctx context.Context, sql string) (names []string, err error) {
	err = b.conn.QueryRow(ctx, namedSQL, sqltext.PossibleNames(sql)).Scan(&names)
	return names, err
}

// hidesStatements reports whether a statement calls a function that may run statements of its own.
func hidesStatements(tree *pgtree.Tree, live *catalog.Live) bool {
	return slices.ContainsFunc(tree.Functions(), func(oid pgtree.OID) bool {
		function := live.Function(oid)
		return function == nil || function.ReadsTables
	})
}
