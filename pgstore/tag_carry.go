package pgstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A producer states its tags again and again. A user gives one once, so the store
// carries it on through every later change of the catalog. Say orders (ID 1) is tagged:
//
//	rename 1 to sales          the tag gains the row (1, sales), by the ID
//	rename 1 to sales_backup   and (1, sales_backup)
//	create 2 as sales          and (2, sales), by the name
//	rename 2 to revenue        and (2, revenue)
//
// A read alone could not get from 1 to 2, least of all once 1 has been collected.

// A handTag is one of those rows: a tag given by hand, on one relation under one name.
type handTag struct {
	speaker, object, nameKey key
	tenant, tag              string
	stops                    bool
	at                       stamp
	columnID                 lineage.ID
	// column is empty for a tag on the object itself.
	column string
}

func (t *handTag) row() *annotationRow {
	row := &annotationRow{
		key:    fields{}.key(t.speaker).key(t.object).key(t.nameKey).sum(),
		tenant: t.tenant, speaker: t.speaker, object: t.object, nameKey: t.nameKey, at: t.at, stops: t.stops,
	}
	if t.column == "" {
		row.addTags([]string{t.tag})
	} else {
		row.addColumn(t.columnID, lineage.ColumnAnnotation{Column: t.column, Tags: []string{t.tag}})
	}
	return row
}

// A catalogPut is an object as one statement left it.
type catalogPut struct {
	reference
	at stamp
}

const selectHandTagsSQL = `
	SELECT a.speaker, a.object, a.name_key, a.tenant, t.tag, t.stops, a.stamp,
	       coalesce(a.column_ids[1], ''), coalesce(a.column_names[1], '')
	FROM (SELECT * FROM lineage._annotation WHERE object = ANY ($1)
	      UNION
	      SELECT * FROM lineage._annotation WHERE name_key = ANY ($2)) a
	JOIN lineage._tag t ON t.annotation = a.key
	WHERE a.origin IS NULL AND (SELECT EXISTS (SELECT FROM lineage._annotation WHERE origin IS NULL))`

// carryHandTags applies the records' catalog changes to the tags that were given by
// hand. The caller holds the tenants' locks.
func carryHandTags(ctx context.Context, tx pgx.Tx, records []lineage.Record, last *pgx.Batch) error {
	puts := putsOf(records)
	if len(puts) == 0 {
		return nil
	}
	known, err := loadHandTags(ctx, tx, puts)
	if err != nil || len(known) == 0 {
		return err
	}
	for _, put := range puts {
		for _, tag := range known.concerning(put) {
			tag.moveTo(put)
			known.add(tag)
			tag.row().queueSave(last)
		}
	}
	return nil
}

// putsOf returns the puts of the records, oldest first.
func putsOf(records []lineage.Record) []catalogPut {
	var puts []catalogPut
	for s := range statementsOf(records) {
		for i := range s.Catalog {
			if change := &s.Catalog[i]; change.Op == lineage.Put {
				puts = append(puts, catalogPut{refer(tenantOf(s), &change.Relation), markThrough(s.Order)})
			}
		}
	}
	slices.SortStableFunc(puts, func(a, b catalogPut) int { return cmp.Compare(a.at, b.at) })
	return puts
}

// handTags holds each row under its relation's address, and under that of its name.
type handTags map[key][]handTag

func (known handTags) add(tag handTag) {
	known[tag.object] = append(known[tag.object], tag)
	known[tag.nameKey] = append(known[tag.nameKey], tag)
}

func loadHandTags(ctx context.Context, tx pgx.Tx, puts []catalogPut) (handTags, error) {
	addresses, names := make([]key, len(puts)), make([]key, len(puts))
	for i, put := range puts {
		addresses[i], names[i] = put.address, put.nameKey
	}
	var (
		known = handTags{}
		tag   handTag
		at    []byte
	)
	into := []any{&tag.speaker, &tag.object, &tag.nameKey, &tag.tenant, &tag.tag, &tag.stops, &at, &tag.columnID, &tag.column}
	rows, _ := tx.Query(ctx, selectHandTagsSQL, addresses, names)
	if _, err := pgx.ForEachRow(rows, into, func() error {
		tag.at = stamp(at)
		known.add(tag)
		return nil
	}); err != nil {
		return nil, fmt.Errorf("read tags: %w", err)
	}
	return known, nil
}

// concerning returns the row that says most about put, of each tag that passes to it:
// the newest of the same relation, or failing that of the same name. An older put is
// passed over, so that a replay does not give a tag to what once had the name.
func (known handTags) concerning(put catalogPut) map[key]handTag {
	best := map[key]handTag{}
	for _, tag := range slices.Concat(known[put.address], known[put.nameKey]) {
		if tag.at > put.at {
			continue
		}
		other, seen := best[tag.speaker]
		own, otherOwn := tag.object == put.address, other.object == put.address
		if !seen || own && !otherOwn || own == otherOwn && tag.at >= other.at {
			best[tag.speaker] = tag
		}
	}
	return best
}

// moveTo makes t a row of put. A column that put lacks keeps its name, in case it returns.
func (t *handTag) moveTo(put catalogPut) {
	if t.object != put.address || !put.hasColumnIDs() {
		t.columnID = ""
	}
	t.object, t.nameKey, t.at = put.address, put.nameKey, put.at
	i := slices.IndexFunc(put.Columns, func(c lineage.Column) bool { return c.ID != "" && c.ID == t.columnID })
	if i < 0 {
		i = slices.IndexFunc(put.Columns, func(c lineage.Column) bool { return c.Name == t.column })
	}
	if i < 0 {
		return
	}
	t.column = put.Columns[i].Name
	if put.hasColumnIDs() {
		t.columnID = put.Columns[i].ID
	}
}
