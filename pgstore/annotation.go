package pgstore

import (
	"cmp"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// An annotationRow is a row of _annotation, with its rows of _tag.
type annotationRow struct {
	key, speaker       key
	tenant             string
	origin             lineage.Origin // empty for a tag given by hand
	object, nameKey    key
	at                 stamp
	description, owner string
	partial            bool
	// These four run in parallel, and an empty string is stored as null.
	ids, names, types, descriptions []string
	// So do these two. An entry is a place in names, from 1, or 0 for the object.
	tags    []string
	entries []int32
	stops   bool
}

// The tags are replaced only if the annotation was, which its stamp shows.
const (
	storeAnnotationSQL = `
		INSERT INTO lineage._annotation AS a
		VALUES ($1, $2, $3, nullif($4, ''), $5, $6, $7, now(), nullif($8, ''), nullif($9, ''),
		        array_replace(coalesce($10, '{}'::text[]), '', NULL), coalesce($11, '{}'::text[]),
		        array_replace(coalesce($12, '{}'::text[]), '', NULL), array_replace(coalesce($13, '{}'::text[]), '', NULL),
		        $14)
		ON CONFLICT (key) DO UPDATE SET
		  (origin, name_key, stamp, stored_at, description, owner,
		   column_ids, column_names, column_types, column_descriptions) =
		  (excluded.origin, excluded.name_key, excluded.stamp, excluded.stored_at, excluded.description, excluded.owner,
		   excluded.column_ids, excluded.column_names, excluded.column_types, excluded.column_descriptions)
		WHERE a.stamp < excluded.stamp`
	removeTagsSQL = `
		DELETE FROM lineage._tag t USING lineage._annotation a WHERE a.key = $1 AND a.stamp = $2 AND t.annotation = a.key`
	insertTagsSQL = `
		INSERT INTO lineage._tag
		SELECT a.key, t.entry, t.tag, a.tenant, $5 FROM lineage._annotation a, unnest($1::text[], $2::integer[]) t(tag, entry)
		WHERE a.key = $3 AND a.stamp = $4
		ON CONFLICT DO NOTHING`
)

func (row *annotationRow) queueSave(batch *pgx.Batch) {
	at := []byte(row.at)
	batch.Queue(storeAnnotationSQL, row.key, row.tenant, row.speaker, string(row.origin), row.object, row.nameKey, at,
		row.description, row.owner, row.ids, row.names, row.types, row.descriptions, row.partial)
	batch.Queue(removeTagsSQL, row.key, at)
	queueFor(batch, insertTagsSQL, row.tags, row.entries, row.key, at, row.stops)
}

// queueAnnotations stores the newest annotation of each speaker and relation.
func queueAnnotations(batch *pgx.Batch, records []lineage.Record) {
	newest := map[key]*annotationRow{}
	for s := range statementsOf(records) {
		for i := range s.Annotations {
			row := rowOf(s, &s.Annotations[i])
			if known := newest[row.key]; known == nil || known.at < row.at {
				newest[row.key] = row
			}
		}
	}
	for _, k := range sortedKeys(newest) {
		newest[k].queueSave(batch)
	}
}

func rowOf(s *lineage.Statement, annotation *lineage.Annotation) *annotationRow {
	relation := refer(tenantOf(s), &annotation.Relation)
	row := &annotationRow{
		tenant: relation.tenant, origin: cmp.Or(s.Origin, lineage.FromNative), object: relation.address,
		nameKey: relation.nameKey, description: annotation.Description, owner: annotation.Owner, partial: annotation.Partial,
	}
	row.speaker = keyOf("speaker", string(row.origin), s.Job)
	if row.origin == lineage.FromCapture || row.origin == lineage.FromScan {
		// Both read one catalog, so whichever read it last is right.
		row.speaker = keyOf("speaker", "catalog")
	}

	ids := map[string]lineage.ID{}
	if relation.hasColumnIDs() {
		for _, column := range relation.Columns {
			ids[column.Name] = column.ID
		}
	}
	row.addTags(annotation.Tags)
	for _, column := range annotation.Columns {
		row.addColumn(ids[column.Column], column)
	}
	row.key, row.at = row.identity(), stampOf(markBefore(s.Order), planRank, row.content(relation))
	return row
}

// identity is shared by the annotations that replace each other. Partial ones do so
// only if they speak of the same things.
func (row *annotationRow) identity() key {
	f := fields{}.key(row.speaker).key(row.object)
	if row.partial {
		for i, name := range row.names {
			f = f.text(name).flag(row.types[i] != "").flag(row.descriptions[i] != "")
		}
	}
	return f.sum()
}

func (row *annotationRow) addColumn(id lineage.ID, column lineage.ColumnAnnotation) {
	row.ids, row.names = append(row.ids, string(id)), append(row.names, column.Column)
	row.types, row.descriptions = append(row.types, column.DataType), append(row.descriptions, column.Description)
	row.addTags(column.Tags)
}

// addTags tags the column that was added last, or the object if there is none yet.
func (row *annotationRow) addTags(tags []string) {
	for _, tag := range tags {
		if tag != "" {
			row.tags, row.entries = append(row.tags, tag), append(row.entries, int32(len(row.names)))
		}
	}
}

// content breaks the tie between two annotations of one statement.
func (row *annotationRow) content(relation reference) key {
	f := fields{}.relation(relation).text(string(row.origin)).text(row.description).text(row.owner)
	for i := range row.names {
		f = f.text(row.ids[i]).text(row.names[i]).text(row.types[i]).text(row.descriptions[i])
	}
	for i, tag := range row.tags {
		f = f.text(tag).number(int(row.entries[i]))
	}
	return f.sum()
}
