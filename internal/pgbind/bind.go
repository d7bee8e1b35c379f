package pgbind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"headwater/history/plan"
	"headwater/internal/pgtree"
	"headwater/lineage"
)

// ErrOnlyWhenRun marks a statement whose writes, if any, only running it can show.
var ErrOnlyWhenRun = errors.New("not bound, because only running it shows what it writes")

// Bind returns a plan for each lasting relation that one statement would write.
// It runs nothing, but for statements that change how this session resolves names.
func (b *Binder) Bind(ctx context.Context, sql string) ([]*plan.Plan, error) {
	if applied, err := b.applySetting(ctx, sql); applied {
		return nil, err
	}
	catalog := b.newCatalog(ctx)
	writes, err := b.lower(ctx, sql, catalog)
	if err = cmp.Or(catalog.err, err); err != nil {
		return nil, err
	}
	var plans []*plan.Plan
	for _, write := range writes {
		if !write.Temporary {
			plans = append(plans, write.Plan)
		}
	}
	return plans, nil
}

func (b *Binder) lower(ctx context.Context, sql string, catalog *liveCatalog) ([]pgtree.Write, error) {
	// The whole statement goes first, so that only valid ones are outlined.
	tree, err := b.probeAndLoad(ctx, sql, catalog)
	if err != nil {
		return nil, err
	}
	if made, ok := outlineCreation(sql); ok {
		return b.lowerCreation(ctx, made, catalog)
	}
	if moved, ok := outlineTransfer(sql); ok {
		return b.lowerTransfer(ctx, moved, catalog)
	}
	c, statement := newCursor(sql), tree.Statement()
	if c.takeAny("do", "call", "execute") || c.take("explain") && statement.Command == pgtree.Hidden {
		return nil, ErrOnlyWhenRun
	}
	if statement.Explain && !statement.Analyze {
		return nil, nil
	}
	if statement.Explain && statement.Command == pgtree.CreateTableAs {
		return nil, ErrOnlyWhenRun
	}
	if statement.Command == pgtree.Select && !statement.Modifies && slices.ContainsFunc(tree.Functions(), catalog.hidesStatements) {
		return nil, ErrOnlyWhenRun
	}
	return pgtree.Lower(tree, catalog, pgtree.Options{})
}

func (b *Binder) probeAndLoad(ctx context.Context, sql string, catalog *liveCatalog) (*pgtree.Tree, error) {
	tree, err := b.Probe(ctx, sql)
	if err != nil {
		return nil, err
	}
	oids := tree.Relations()
	catalog.loadTables(oids)
	for _, oid := range oids {
		if err := b.checkNotShadowed(catalog.Table(oid)); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

// checkNotShadowed refuses a table that the script, had it run, would have
// hidden behind a temporary one.
func (b *Binder) checkNotShadowed(table *pgtree.Table) error {
	if table != nil && b.temporaries[table.Relation.Name] {
		return fmt.Errorf("%s may mean the temporary relation that an earlier statement would create, and bind creates nothing",
			lineage.QuoteName(table.Relation.Name))
	}
	return nil
}

// unborn stands for the relation that a statement would create.
const unborn = pgtree.OID(math.MaxUint32)

// The casts to name shorten identifiers as the server does.
const resolveNewSQL = `
SELECT s.name::text, $2::text::name::text, $3::text[]::name[]::text[],
       (SELECT c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = s.name AND c.relname = $2::text::name AND c.relkind = 'v')
FROM COALESCE(NULLIF($1::text, '')::name, pg_catalog.current_schema(), '') AS s(name)`

func (b *Binder) lowerCreation(ctx context.Context, made creation, catalog *liveCatalog) ([]pgtree.Write, error) {
	snapshot := Snapshot{OID: unborn, Name: made.name[len(made.name)-1], Kind: "r"}
	if len(made.name) > 1 {
		snapshot.Schema = made.name[len(made.name)-2]
	}
	if made.temporary = made.temporary || snapshot.Schema == "pg_temp"; made.temporary {
		defer func() { b.temporaries[snapshot.Name] = true }()
	}
	if made.query == "" {
		return nil, nil
	}
	if newCursor(made.query).take("execute") {
		return nil, ErrOnlyWhenRun
	}
	tree, err := b.probeAndLoad(ctx, made.query, catalog)
	if err != nil {
		return nil, err
	}
	columns := tree.Statement().Columns
	if len(made.columns) > len(columns) {
		return nil, fmt.Errorf("%d columns are named, and the query gives %d", len(made.columns), len(columns))
	}
	copy(columns, made.columns)
	var view *uint32
	err = b.conn.QueryRow(ctx, resolveNewSQL, snapshot.Schema, snapshot.Name, columns).Scan(&snapshot.Schema, &snapshot.Name, &columns, &view)
	if err != nil {
		return nil, fmt.Errorf("resolve the new relation's name: %w", err)
	}
	if snapshot.Schema == "" && !made.temporary {
		return nil, errors.New("no schema on the search path exists, so there is none to create in")
	}
	seen := map[string]bool{}
	for i, name := range columns {
		if seen[name] {
			return nil, fmt.Errorf("column %s is named more than once", strconv.Quote(name))
		}
		seen[name] = true
		snapshot.Columns = append(snapshot.Columns, SnapshotColumn{Attnum: i + 1, Name: name})
	}
	if snapshot.Temporary = made.temporary; made.view {
		snapshot.Kind = "v"
	}
	target := b.Identity.Table(&snapshot)
	// A replaced view keeps its OID. Anything else has none yet, and goes by name.
	if target.Relation.ID = ""; made.view && view != nil {
		target.Relation.ID = b.Identity.ID(pgtree.OID(*view))
	}
	catalog.known.Tables[unborn] = target
	writes, err := pgtree.Lower(tree, catalog, pgtree.Options{Into: unborn})
	for i := range target.Relation.Columns { // the plan shares them
		target.Relation.Columns[i].ID = ""
	}
	return writes, err
}

func (b *Binder) lowerTransfer(ctx context.Context, moved transfer, catalog *liveCatalog) ([]pgtree.Write, error) {
	if moved.query != "" {
		tree, err := b.probeAndLoad(ctx, moved.query, catalog)
		if err != nil {
			return nil, err
		}
		return pgtree.Lower(tree, catalog, pgtree.Options{File: moved.file})
	}
	var oid uint32
	if err := b.conn.QueryRow(ctx, "SELECT $1::text::regclass::oid", moved.table).Scan(&oid); err != nil {
		return nil, err
	}
	if err := b.checkNotShadowed(catalog.Table(pgtree.OID(oid))); err != nil {
		return nil, err
	}
	statement := pgtree.Statement{From: moved.from, Program: moved.program, File: moved.file, Columns: moved.columns}
	return pgtree.LowerCopy(pgtree.OID(oid), statement, catalog)
}
