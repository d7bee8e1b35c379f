package pgstore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"headwater/lineage"
)

const objectTable = `lineage._object (key, name_key, live, holds_name, is_alias, tenant, namespace, domain, id,
	catalog, database, name, qualified, column_ids, column_names, column_masks, altered,
	dropped_as_of, purged_before, retired_before, rebuilt_before, scope_marks, seen_at, state, ended_at)`

// A state ends with its stamps, so only its end is sent.
const advanceObjectsSQL = `
	UPDATE lineage._object o
	SET (state, retired_before, rebuilt_before, scope_marks, seen_at) =
	    (substr(o.state, 1, u.kept) || u.state_end, u.retired_before, u.rebuilt_before, u.scope_marks, u.seen_at)
	FROM unnest($1::uuid[], $2::integer[], $3::bytea[], $4::bytea[], $5::bytea[], $6::jsonb[], $7::bytea[])
	     u(key, kept, state_end, retired_before, rebuilt_before, scope_marks, seen_at)
	WHERE o.key = u.key`

// objectWrites are the changes to _object. An object whose clocks alone have
// moved is updated in place; any other is written anew.
type objectWrites struct {
	rewritten, advanced []objectRow
}

type objectRow struct {
	*object
	columns []lineage.Column
	// rebuiltBefore counts the rebuilds of its name too.
	rebuiltBefore stamp
	state         []byte
	endedAt       *time.Time
}

func (w *objectWrites) flush(ctx context.Context, tx pgx.Tx) error {
	var (
		batch                                       pgx.Batch
		replaced, advanced                          []key
		kept                                        []int32
		stateEnds, retired, rebuilt, scopes, seenAt [][]byte
	)
	for _, row := range w.rewritten {
		if row.stored != nil {
			replaced = append(replaced, row.key)
		}
	}
	for _, row := range w.advanced {
		same := commonPrefix(row.state, row.stored.state)
		advanced, kept, stateEnds = append(advanced, row.key), append(kept, int32(same)), append(stateEnds, row.state[same:])
		retired, rebuilt = append(retired, []byte(row.retiredBefore)), append(rebuilt, []byte(row.rebuiltBefore))
		scopes, seenAt = append(scopes, row.scopeMarksJSON()), append(seenAt, []byte(row.seenAt))
	}
	queueFor(&batch, `DELETE FROM lineage._object WHERE key = ANY ($1)`, replaced)
	queueFor(&batch, advanceObjectsSQL, advanced, kept, stateEnds, retired, rebuilt, scopes, seenAt)
	if err := send(ctx, tx, &batch); err != nil {
		return fmt.Errorf("change objects: %w", err)
	}
	return copyInto(ctx, tx, objectTable, w.rewritten, objectRow.write)
}

func commonPrefix(a, b []byte) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// writes works out what has changed, and queues what that means for stored jobs.
func (objects objectSet) writes(now time.Time, last *pgx.Batch) *objectWrites {
	var (
		w                        objectWrites
		retired, purged, revived []key
		scratch                  fields
	)
	for _, address := range sortedKeys(objects) {
		o := objects[address]
		was := cmp.Or(o.stored, &storedObject{})
		row := objectRow{
			object: o, columns: objects.columnsOf(o), rebuiltBefore: o.rebuiltBeforeWith(objects[o.name.key]),
		}
		scratch = o.appendShown(scratch[:0], row.columns)
		shown := scratch.sum()
		row.state = o.encodeState(shown)
		switch {
		case shown != was.shown || o.purgedBefore != was.purgedBefore:
			row.endedAt = o.endedAt(was, now)
			w.rewritten = append(w.rewritten, row)
		case !bytes.Equal(row.state, was.state) || row.rebuiltBefore != was.rebuiltBefore:
			w.advanced = append(w.advanced, row)
		}
		// A target has a row, so a new address has no jobs; it may have edges as a source.
		if o.stored != nil && o.marksMoved() {
			retired = append(retired, address)
		}
		if o.purgedBefore != was.purgedBefore {
			purged = append(purged, address)
		}
		if o.live() && was.endedAt != nil {
			revived = append(revived, address)
		}
		for _, c := range o.handovers(row.columns) {
			last.Queue(`SELECT lineage._hand_over_column($1, $2, $3)`, address, string(c.from), string(c.to))
		}
	}
	queueFor(last, `SELECT lineage._wake($1)`, revived)
	queueFor(last, retireSQL, retired)
	queueFor(last, `SELECT lineage._purge($1)`, purged)
	return &w
}

func (o *object) marksMoved() bool {
	return o.retiredBefore != o.stored.retiredBefore || !slices.Equal(o.scopeMarks, o.stored.scopeMarks)
}

// columnsOf lets OpenLineage add none to an object whose columns a catalog has stated.
func (objects objectSet) columnsOf(o *object) []lineage.Column {
	alias := objects[o.name.key]
	hasAlias, isStated := alias != nil && o.holdsName, o.firmColumns().statedAt != ""
	switch {
	case hasAlias && isStated:
		return o.current(alias.firmColumns(), false)
	case hasAlias:
		return o.current(&alias.columnSet, false)
	case isStated:
		return o.firmColumns().current(nil, o.id == "")
	}
	return o.current(nil, o.id == "")
}

// appendShown writes all that a row shows besides its clocks and its marks.
func (o *object) appendShown(f fields, columns []lineage.Column) fields {
	f = f.key(o.name.key).text(o.name.catalog).text(o.name.database).text(o.domain())
	f = f.flag(o.isAlias).flag(o.holdsName).text(string(o.droppedAsOf())).columns(columns)
	return f.number(len(o.formerColumns)).number(len(o.copies))
}

func (o *object) domain() string { return strings.ToUpper(string(cmp.Or(o.name.kind, lineage.Table))) }

// droppedAsOf is empty unless o is a dropped object.
func (o *object) droppedAsOf() stamp {
	switch {
	case o.live() || o.isAlias:
		return ""
	case o.dropped:
		return o.livedAt.before()
	default: // it is missing, and was last seen whole
		return o.seenAt.before() + "\x01"
	}
}

// endedAt is when retention starts to run.
func (o *object) endedAt(was *storedObject, now time.Time) *time.Time {
	switch {
	case o.live():
		return nil
	case was.endedAt != nil && o.livedAt == was.livedAt && o.isAlias == was.isAlias &&
		o.purgedBefore == was.purgedBefore:
		return was.endedAt
	default:
		return &now
	}
}

func (o objectRow) write(row *copyRows) {
	columns := o.columns
	row.begin(25).key(o.key).keyOrNull(o.name.key).flag(o.live()).flag(o.holdsName).flag(o.isAlias)
	row.text(o.tenant).text(o.namespace).text(o.domain()).textOrNull(string(o.id))
	row.textOrNull(o.name.catalog).textOrNull(o.name.database).textOrNull(o.name.name).textOrNull(o.qualified())
	row.array(pgtype.TextOID, len(columns), func(i int) { row.text(string(columns[i].ID)) })
	row.array(pgtype.TextOID, len(columns), func(i int) { row.text(columns[i].Name) })
	row.array(pgtype.BoolOID, len(columns), func(i int) { row.flag(columns[i].Masked) })
	row.flag(len(o.formerColumns) > 0).textOrNull(string(o.droppedAsOf()))
	row.text(string(o.purgedBefore)).text(string(o.retiredBefore)).text(string(o.rebuiltBefore))
	row.jsonbOrNull(o.scopeMarksJSON()).text(string(o.seenAt)).bytes(o.state)
	if o.endedAt == nil {
		row.null()
	} else {
		row.time(*o.endedAt)
	}
}
