package pgstore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"headwater/lineage"
)

const objectTable = `lineage._object (key, name_key, live, holds_name, is_alias, tenant, namespace, domain, id,
	catalog, database, name, qualified, column_ids, column_names, column_masks,
	dropped_as_of, purged_before, retired_before, state, ended_at)`

const advanceObjectsSQL = `
	UPDATE lineage._object o SET state = u.state, retired_before = u.retired_before
	FROM unnest($1::uuid[], $2::bytea[], $3::bytea[]) u(key, state, retired_before)
	WHERE o.key = u.key`

// objectWrites are the changes to _object. An object whose clocks alone have
// moved is updated in place; any other is written anew.
type objectWrites struct {
	changes pgx.Batch
	rows    []objectRow
}

type objectRow struct {
	*object
	columns []lineage.Column
	state   []byte
	endedAt *time.Time
}

func (w *objectWrites) flush(ctx context.Context, tx pgx.Tx) error {
	if err := send(ctx, tx, &w.changes); err != nil {
		return fmt.Errorf("change objects: %w", err)
	}
	return copyInto(ctx, tx, objectTable, w.rows, objectRow.write)
}

// writes works out what has changed, and queues the marks that have moved.
func (objects objectSet) writes(now time.Time, last *pgx.Batch) *objectWrites {
	var (
		w                                   objectWrites
		replaced, advanced, retired, purged []key
		states, marks                       [][]byte
		scratch                             fields
	)
	for _, address := range sortedKeys(objects) {
		o := objects[address]
		was := cmp.Or(o.stored, &storedObject{})
		columns := objects.columnsOf(o)
		scratch = o.appendShown(scratch[:0], columns)
		shown := scratch.sum()
		state := o.encodeState(shown)
		switch {
		case shown != was.shown || o.purgedBefore != was.purgedBefore:
			w.rows = append(w.rows, objectRow{o, columns, state, o.endedAt(was, now)})
			if o.stored != nil {
				replaced = append(replaced, address)
			}
		case !bytes.Equal(state, was.state) || o.retiredBefore != was.retiredBefore:
			advanced = append(advanced, address)
			states, marks = append(states, state), append(marks, []byte(o.retiredBefore))
		}
		// A target has a row, so a new address has no jobs; it may have edges as a source.
		if o.stored != nil && o.retiredBefore != was.retiredBefore {
			retired = append(retired, address)
		}
		if o.purgedBefore != was.purgedBefore {
			purged = append(purged, address)
		}
	}
	queueFor(&w.changes, `DELETE FROM lineage._object WHERE key = ANY ($1)`, replaced)
	queueFor(&w.changes, advanceObjectsSQL, advanced, states, marks)
	queueFor(last, retireSQL, retired)
	queuePurge(last, purged)
	return &w
}

func (objects objectSet) columnsOf(o *object) []lineage.Column {
	if alias := objects[o.name.key]; alias != nil && o.holdsName {
		return o.current(&alias.columnSet, false)
	}
	return o.current(nil, o.id == "")
}

// appendShown writes all that a row shows besides its clocks and its marks.
func (o *object) appendShown(f fields, columns []lineage.Column) fields {
	f = f.key(o.name.key).text(o.name.catalog).text(o.name.database).text(o.domain())
	return f.flag(o.isAlias).flag(o.holdsName).text(string(o.droppedAsOf())).columns(columns)
}

func (o *object) domain() string { return strings.ToUpper(string(cmp.Or(o.name.kind, lineage.Table))) }

// droppedAsOf is empty unless o is a dropped object.
func (o *object) droppedAsOf() stamp {
	if !o.dropped || o.isAlias {
		return ""
	}
	return o.livedAt.before()
}

// endedAt is when retention starts to run.
func (o *object) endedAt(was *storedObject, now time.Time) *time.Time {
	switch {
	case o.live():
		return nil
	case was.endedAt != nil && o.livedAt == was.livedAt && o.isAlias == was.isAlias && o.purgedBefore == was.purgedBefore:
		return was.endedAt
	default:
		return &now
	}
}

func (o objectRow) write(row *copyRows) {
	columns := o.columns
	row.begin(21).key(o.key).keyOrNull(o.name.key).flag(o.live()).flag(o.holdsName).flag(o.isAlias)
	row.text(o.tenant).text(o.namespace).text(o.domain()).textOrNull(string(o.id))
	row.textOrNull(o.name.catalog).textOrNull(o.name.database).textOrNull(o.name.name).textOrNull(o.qualified())
	row.array(pgtype.TextOID, len(columns), func(i int) { row.text(string(columns[i].ID)) })
	row.array(pgtype.TextOID, len(columns), func(i int) { row.text(columns[i].Name) })
	row.array(pgtype.BoolOID, len(columns), func(i int) { row.flag(columns[i].Masked) })
	row.textOrNull(string(o.droppedAsOf())).text(string(o.purgedBefore)).text(string(o.retiredBefore)).bytes(o.state)
	if o.endedAt == nil {
		row.null()
	} else {
		row.time(*o.endedAt)
	}
}
