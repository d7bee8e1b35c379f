package binder

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
)

// unborn stands for the relation that a statement would create.
const unborn = pgtree.OID(math.MaxUint32)

// The casts to name shorten identifiers as the server does.
const resolveNewSQL = `
SELECT s.name::text, $2::text::name::text, $3::text[]::name[]::text[], COALESCE(c.oid, 0), c.relkind IS NOT DISTINCT FROM 'v'
FROM COALESCE(NULLIF($1::text, '')::name, pg_catalog.current_schema(), '') AS s(name)
LEFT JOIN pg_catalog.pg_namespace n ON n.nspname = s.name
LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = $2::text::name`

func (b *Binder) lowerCreation(ctx context.Context, made creation, live *catalog.Live) ([]pgtree.Write, error) {
	snapshot := catalog.Snapshot{OID: unborn, Name: made.name[len(made.name)-1], Kind: "r"}
	if len(made.name) > 1 {
		snapshot.Schema = made.name[len(made.name)-2]
	}
	if made.temporary = made.temporary || snapshot.Schema == "pg_temp"; made.temporary {
		defer func() { b.made.temporaries[snapshot.Name] = true }()
	}
	if newCursor(made.query).take("execute") {
		return nil, ErrOnlyWhenRun
	}
	var tree *pgtree.Tree
	columns := made.columns
	if made.query != "" {
		var err error
		if tree, err = b.probeAndLoad(ctx, made.query, live); err != nil {
			return nil, err
		}
		if columns = tree.Statement().Columns; len(made.columns) > len(columns) {
			return nil, fmt.Errorf("%d columns are named, and the query gives %d", len(made.columns), len(columns))
		}
		copy(columns, made.columns)
	}
	var holder uint32
	var isView bool
	err := b.conn.QueryRow(ctx, resolveNewSQL, snapshot.Schema, snapshot.Name, columns).
		Scan(&snapshot.Schema, &snapshot.Name, &columns, &holder, &isView)
	if err != nil {
		return nil, fmt.Errorf("resolve the new relation's name: %w", err)
	}
	if snapshot.Temporary = made.temporary; made.view {
		snapshot.Kind = "v"
	}
	if !made.temporary {
		if made.ifNotExists && holder != 0 && !b.made.mayBeGone(&snapshot) {
			return nil, nil
		}
		b.made.create(snapshot.Schema, snapshot.Name, columns)
	}
	if tree == nil {
		return nil, nil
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
		snapshot.Columns = append(snapshot.Columns, catalog.SnapshotColumn{Attnum: i + 1, Name: name})
	}
	target := b.Identity.Table(&snapshot)
	// A replaced view keeps its OID. Anything else has none yet, and goes by name.
	if target.Relation.ID = ""; made.view && isView {
		target.Relation.ID = b.Identity.ID(pgtree.OID(holder))
	}
	live.Assume(unborn, target)
	writes, err := pgtree.Lower(tree, live, pgtree.Options{Into: unborn})
	for i := range target.Relation.Columns { // the plan shares them
		target.Relation.Columns[i].ID = ""
	}
	return writes, err
}
