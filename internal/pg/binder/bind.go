package binder

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
)

// ErrOnlyWhenRun marks a statement whose writes, if any, only running it can show.
var ErrOnlyWhenRun = errors.New("not bound, because only running it shows what it writes")

// Bind returns a plan for each lasting relation that one statement would write.
// It runs nothing, but for statements that change how this session resolves names.
func (b *Binder) Bind(ctx context.Context, sql string) ([]*plan.Plan, error) {
	plans, _, err := b.BindWithUnseen(ctx, sql)
	return plans, err
}

// BindWithUnseen also names the rules and triggers that may write more than the plans show.
func (b *Binder) BindWithUnseen(ctx context.Context, sql string) (plans []*plan.Plan, unseen string, err error) {
	if applied, err := b.applySetting(ctx, sql); applied || err != nil {
		return nil, "", err
	}
	live := catalog.NewLive(ctx, b.conn, b.Identity)
	// The whole statement goes first, so that only valid ones are outlined.
	tree, err := b.probeAndLoad(ctx, sql, live)
	if err != nil {
		return nil, "", err
	}
	writes, err := b.lower(ctx, sql, tree, live)
	if err = cmp.Or(live.Err(), err); err != nil {
		return nil, "", err
	}
	for _, write := range writes {
		if !write.Temporary {
			plans = append(plans, write.Plan)
		}
	}
	if statement := tree.Statement(); !statement.Explain || statement.Analyze {
		unseen, err = b.unseenWriters(ctx, statement, writes)
	}
	return plans, unseen, err
}

func (b *Binder) lower(ctx context.Context, sql string, tree *pgtree.Tree, live *catalog.Live) ([]pgtree.Write, error) {
	b.made.noteRemovals(newCursor(sql))
	if made, ok := outlineCreation(sql); ok {
		return b.lowerCreation(ctx, made, live)
	}
	if moved, ok := outlineTransfer(sql); ok {
		return b.lowerTransfer(ctx, moved, live)
	}
	c, statement := newCursor(sql), tree.Statement()
	if c.takeAny("do", "call", "execute") || c.take("explain") && statement.Command == pgtree.Hidden {
		return nil, ErrOnlyWhenRun
	}
	if c.take("create", "schema") && c.index("view") >= 0 {
		return nil, ErrOnlyWhenRun
	}
	if statement.Explain && !statement.Analyze {
		return nil, nil
	}
	if statement.Explain && statement.Command == pgtree.CreateTableAs {
		return nil, ErrOnlyWhenRun
	}
	if statement.Command == pgtree.Select && !statement.Modifies && hidesStatements(tree, live) {
		return nil, ErrOnlyWhenRun
	}
	if err := b.made.checkNotRedefined(live, statement.Result); err != nil {
		return nil, err
	}
	return pgtree.Lower(tree, live, pgtree.Options{})
}

func (b *Binder) probeAndLoad(ctx context.Context, sql string, live *catalog.Live) (*pgtree.Tree, error) {
	tree, err := b.Probe(ctx, sql)
	if err != nil {
		return nil, err
	}
	oids := tree.Relations()
	live.LoadTables(oids)
	for _, oid := range oids {
		if err := b.checkNotShadowed(ctx, sql, live.Table(oid)); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

func (b *Binder) lowerTransfer(ctx context.Context, moved transfer, live *catalog.Live) ([]pgtree.Write, error) {
	if moved.query != "" {
		tree, err := b.probeAndLoad(ctx, moved.query, live)
		if err != nil {
			return nil, err
		}
		return pgtree.Lower(tree, live, pgtree.Options{File: moved.file})
	}
	var oid uint32
	if err := b.conn.QueryRow(ctx, "SELECT $1::text::regclass::oid", moved.table).Scan(&oid); err != nil {
		return nil, err
	}
	if err := b.checkNotShadowed(ctx, moved.table, live.Table(pgtree.OID(oid))); err != nil {
		return nil, err
	}
	statement := pgtree.Statement{From: moved.from, Program: moved.program, File: moved.file, Columns: moved.columns}
	return pgtree.LowerCopy(pgtree.OID(oid), statement, live)
}

// hidesStatements reports whether a statement calls a function that may run statements of its own.
func hidesStatements(tree *pgtree.Tree, live *catalog.Live) bool {
	return slices.ContainsFunc(tree.Functions(), func(oid pgtree.OID) bool {
		function := live.Function(oid)
		return function == nil || function.ReadsTables
	})
}
