package pgstore

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

const (
	useTable  = `lineage._use (dependent, shape, object, name_key, own, column_ids, column_names, hows)`
	callTable = `lineage._call (caller, routine)`
)

const removeUsesSQL = `
	WITH calls AS (DELETE FROM lineage._call WHERE caller = ANY ($1)) DELETE FROM lineage._use WHERE dependent = ANY ($1)`

// A shape and a routine's key are both hashes, so one set can hold them.
const selectUsesSQL = `
	SELECT dependent, shape FROM lineage._use WHERE dependent = ANY ($1)
	UNION ALL
	SELECT caller, routine FROM lineage._call WHERE caller = ANY ($1)`

// useWrites are the changes to _use and _call. A query keeps every use that it has had.
// Any other dependent has those of its newest statement alone.
type useWrites struct {
	stated             []*statedDependent
	replaced, extended []key
}

func (w *useWrites) add(stated *statedDependent, isStored bool) {
	w.stated = append(w.stated, stated)
	switch {
	case !isStored:
	case stated.isQuery():
		w.extended = append(w.extended, stated.key)
	default:
		w.replaced = append(w.replaced, stated.key)
	}
}

func (w *useWrites) flush(ctx context.Context, tx pgx.Tx) error {
	var batch pgx.Batch
	isStored := map[[2]key]bool{}
	queueFor(&batch, removeUsesSQL, w.replaced)
	if len(w.extended) > 0 {
		batch.Queue(selectUsesSQL, w.extended).Query(func(rows pgx.Rows) error {
			var found [2]key
			_, err := pgx.ForEachRow(rows, []any{&found[0], &found[1]}, func() error {
				isStored[found] = true
				return nil
			})
			return err
		})
	}
	if err := send(ctx, tx, &batch); err != nil {
		return fmt.Errorf("change uses: %w", err)
	}
	var uses []useRow
	var calls [][2]key
	for _, d := range w.stated {
		for _, shape := range sortedKeys(d.uses) {
			if !isStored[[2]key{d.key, shape}] {
				uses = append(uses, useRow{d.key, shape, d.uses[shape]})
			}
		}
		for _, routine := range sortedKeys(d.routines) {
			if call := [2]key{d.key, routine}; !isStored[call] {
				calls = append(calls, call)
			}
		}
	}
	if err := copyInto(ctx, tx, useTable, uses, useRow.write); err != nil {
		return err
	}
	return copyInto(ctx, tx, callTable, calls, func(call [2]key, row *copyRows) { row.begin(2).key(call[0]).key(call[1]) })
}

type useRow struct {
	dependent, shape key
	storedUse
}

func (u useRow) write(row *copyRows) {
	row.begin(8).key(u.dependent).key(u.shape).key(u.object).key(u.nameKey).flag(u.own)
	row.nullableTexts(u.ids).nullableTexts(u.names).texts(u.hows)
}
