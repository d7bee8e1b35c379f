package pgstore

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"headwater/lineage"
)

var objectColumns = []string{
	"key", "name_key", "live", "holds_name", "is_alias", "tenant", "namespace", "domain", "id",
	"catalog", "database", "name", "qualified", "column_ids", "column_names", "column_masks",
	"ended_at", "dropped_as_of", "purged_before", "retired_before", "state",
}

const advanceObjectsSQL = `
	UPDATE lineage._object o SET state = u.state, retired_before = u.retired_before
	FROM unnest($1::uuid[], $2::bytea[], $3::bytea[]) u(key, state, retired_before)
	WHERE o.key = u.key`

// save adds the changed objects to w. One whose clocks alone have moved is
// updated in place; any other is written anew.
func (objects objectSet) save(w *rowWrites, now time.Time) {
	var (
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
			w.objects = append(w.objects, o.row(columns, state, o.endedAt(was, now)))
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
	queueFor(&w.before, `DELETE FROM lineage._object WHERE key = ANY ($1)`, replaced)
	queueFor(&w.before, advanceObjectsSQL, advanced, states, marks)
	queueFor(&w.after, retireSQL, retired)
	queuePurge(&w.after, purged)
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

func (o *object) row(columns []lineage.Column, state []byte, endedAt *time.Time) []any {
	ids, names, masks := make([]string, len(columns)), make([]string, len(columns)), make([]bool, len(columns))
	for i, column := range columns {
		ids[i], names[i], masks[i] = string(column.ID), column.Name, column.Masked
	}
	var qualified, droppedAsOf any
	if o.name.name != "" {
		qualified = o.relation().QualifiedName()
	}
	if mark := o.droppedAsOf(); mark != "" {
		droppedAsOf = []byte(mark)
	}
	return []any{
		o.key, nullableKey(o.name.key), o.live(), o.holdsName, o.isAlias, o.tenant, o.namespace, o.domain(),
		nullableText(string(o.id)), nullableText(o.name.catalog), nullableText(o.name.database), nullableText(o.name.name),
		qualified, ids, names, masks, endedAt, droppedAsOf, []byte(o.purgedBefore), []byte(o.retiredBefore), state,
	}
}
