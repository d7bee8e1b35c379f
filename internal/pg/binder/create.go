package binder

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
)

// unborn stands for the relation that a statement would create.
const unborn = pgtree.OID(math.MaxUint32)

// resolveNewSQL gives a new relation's schema, and what holds its name now.
const resolveNewSQL = `
SELECT s.name::text, COALESCE(c.oid, 0), c.relkind IS NOT DISTINCT FROM 'v'
FROM COALESCE(NULLIF($1::text, '')::name, pg_catalog.current_schema(), '') AS s(name)
LEFT JOIN pg_catalog.pg_namespace n ON n.nspname = s.name
LEFT JOIN pg_catalog.pg_class c ON c.relnamespace = n.oid AND c.relname = $2::text::name`

func (b *Binder) lowerCreation(ctx context.Context, create command.Command, live *binding) ([]pgtree.Write, error) {
	made := create.Creates
	if made.Temporary {
		defer func() { b.made.temporaries[made.Table.Name] = true }() // its own query does not see it
	}
	if create.Verb == command.Execute {
		return nil, ErrOnlyWhenRun
	}
	var tree *pgtree.Tree
	columns := made.Columns
	if create.Query != "" {
		var err error
		if tree, err = b.probeAndLoad(ctx, create.Query, live); err != nil {
			return nil, err
		}
		columns = tree.Statement().Columns
		if len(made.Columns) > len(columns) {
			return nil, fmt.Errorf("%d columns are named, and the query gives %d", len(made.Columns), len(columns))
		}
		copy(columns, made.Columns)
	}

	snapshot := catalog.Snapshot{OID: unborn, Name: made.Table.Name, Kind: "r", Temporary: made.Temporary}
	if made.View {
		snapshot.Kind = "v"
	}
	var holder uint32
	var heldByView bool
	spelled := []any{made.Table.Schema, made.Table.Name}
	err := b.queryRow(ctx, resolveNewSQL, spelled, &snapshot.Schema, &holder, &heldByView)
	if err != nil {
		return nil, fmt.Errorf("resolve the new relation's name: %w", err)
	}
	if !made.Temporary {
		if made.IfNotExists && holder != 0 && !b.made.mayBeGone(&snapshot) {
			return nil, nil
		}
		b.made.create(snapshot.Schema, snapshot.Name, columns)
	}
	if tree == nil {
		return nil, nil
	}
	if snapshot.Schema == "" && !made.Temporary {
		return nil, errors.New("no schema on the search path exists, so there is none to create in")
	}
	for i, name := range columns {
		if slices.Contains(columns[:i], name) {
			return nil, fmt.Errorf("column %s is named more than once", strconv.Quote(name))
		}
		snapshot.Columns = append(snapshot.Columns, catalog.SnapshotColumn{Attnum: i + 1, Name: name})
	}

	// A replaced view keeps its OID. Anything else has none yet, and goes by name.
	target := b.Identity.Table(&snapshot)
	target.Relation.ID = ""
	if made.View && heldByView {
		target.Relation.ID = b.Identity.ID(pgtree.OID(holder))
	}
	live.Assume(unborn, target)
	writes, err := live.lower(tree, pgtree.Options{Into: unborn})
	for i := range target.Relation.Columns { // the plan shares them
		target.Relation.Columns[i].ID = ""
	}
	return writes, err
}
