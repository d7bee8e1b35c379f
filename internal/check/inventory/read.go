package inventory

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

type reader struct {
	*Inventory
	ctx      context.Context
	q        catalog.Querier
	original func(string) string
}

// each runs a query of inventory.sql, and calls take after each row has been scanned into the targets.
func (r *reader) each(name string, take func(), targets ...any) error {
	var sql strings.Builder
	if err := queries.ExecuteTemplate(&sql, name, nil); err != nil {
		return err
	}
	rows, _ := r.q.Query(r.ctx, sql.String()) // ForEachRow reports the error
	_, err := pgx.ForEachRow(rows, targets, func() error {
		take()
		return nil
	})
	return err
}

func (r *reader) readRelations() error {
	var row Relation
	return r.each("relations", func() {
		relation := row
		relation.Owner, relation.Settings = r.original(row.Owner), r.original(row.Settings)
		for i, grant := range relation.Grants {
			relation.Grants[i] = r.original(grant)
		}
		slices.Sort(relation.Grants)
		r.Relations = append(r.Relations, &relation)
		r.relations[row.OID], r.byName[row.Name] = &relation, &relation
		r.words[row.Name.Name] = true
	}, &row.OID, &row.Schema, &row.Name.Name, &row.Kind, &row.RowType, &row.Owner, &row.Populated, &row.Partition,
		&row.Children, &row.Bound, &row.Grants, &row.Settings, &row.Attached)
}

func (r *reader) readColumns() error {
	var of pgtree.OID
	var row Column
	return r.each("columns", func() {
		if column, relation := row, r.relations[of]; relation != nil {
			relation.Columns = append(relation.Columns, &column)
		}
	}, &of, &row.Attnum, &row.Name, &row.Type, &row.Modifier, &row.TypeName, &row.Collation, &row.NotNull,
		&row.Generated, &row.Filled)
}

func (r *reader) readTypes() error {
	var row Type
	return r.each("types", func() {
		copied := row
		r.types[row.OID] = &copied
		if row.OID >= pgtree.FirstUserOID {
			r.words[row.Home.Name] = true
		}
	}, &row.OID, &row.Home.Schema, &row.Home.Name, &row.Name, &row.Base, &row.Modifier, &row.Element, &row.Relation,
		&row.NotNull, &row.Labels)
}

func (r *reader) readParts() error {
	var row Part
	return r.each("parts", func() {
		part := row
		part.Definition = r.original(row.Definition)
		r.Parts = append(r.Parts, &part)
		if part.Kind == lineage.RoutineDependent {
			r.routines[part.OID], r.words[part.Home.Name] = &part, true
		}
	}, &row.Kind, &row.OID, &row.Of, &row.Home.Schema, &row.Home.Name, &row.Name, &row.Stamp, &row.Definition,
		&row.Refuses, &row.Disabled, &row.Attached)
}

func (r *reader) readPublished() error {
	var row Published
	return r.each("published", func() { r.Published = append(r.Published, row) },
		&row.Publication, &row.Table, &row.Columns, &row.Listed, &row.Terms)
}
