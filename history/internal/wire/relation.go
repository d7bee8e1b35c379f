package wire

import (
	"strings"

	"headwater/lineage"
)

var (
	relationFields = []string{"name", "id", "columns", "catalog", "database", "namespace", "kind", "catalog_type", "engine", "temporary", "transient", "base"}
	columnFields   = []string{"name", "id", "masked"}
	changeFields   = []string{"op", "relation"}
)

// Catalog reads a list of catalog changes. Like the rest of the envelope, they
// may have unknown fields.
func (d *Decoder) Catalog() []lineage.CatalogChange {
	var changes []lineage.CatalogChange
	for more := d.Open('[', "a list of catalog changes"); more; more = d.More(']') {
		var change lineage.CatalogChange
		o := d.OpenObject(changeFields)
		for o.Next() {
			if o.Field == "op" {
				change.Op = lineage.CatalogOp(d.Name())
			} else {
				change.Relation = d.relation(true, false)
			}
		}
		o.Require("op", "put, drop or purge")
		o.Require("relation", "the relation that changes")
		if err := change.Check(); err != nil {
			d.Fail(o.start, err)
		}
		changes = push(&d.Cursor, changes, change)
	}
	return changes
}

// Relation reads a relation of a plan.
func (d *Decoder) Relation() lineage.Relation { return d.relation(false, false) }

func (d *Decoder) relation(lenient, isBase bool) (r lineage.Relation) {
	o := d.Object(relationFields)
	for o.lenient = lenient; o.Next(); {
		switch o.Field {
		case "namespace":
			r.Namespace = d.Name()
		case "catalog":
			r.Catalog = d.Name()
		case "database":
			r.Database = d.Name()
		case "name":
			r.Name = d.Name()
		case "id":
			r.ID = lineage.ID(d.ID())
		case "kind":
			r.Kind = lineage.Kind(d.Name())
		case "catalog_type":
			if r.CatalogType = d.Name(); strings.EqualFold(r.CatalogType, lineage.Default) {
				r.CatalogType = lineage.Default // Databend writes DEFAULT, which is no external catalog.
			}
		case "engine":
			r.Engine = d.Name()
		case "temporary":
			r.Temporary = d.Bool()
		case "transient":
			r.Transient = d.Bool()
		case "columns":
			r.Columns = d.columnList(lenient)
		case "base":
			if isBase {
				d.Expected("no base, since a backing table is not a stream")
			} else {
				r.Base = new(d.relation(lenient, true))
			}
		}
	}
	if !lenient {
		o.Require("name", "the relation's name")
	}
	return r
}

func (d *Decoder) columnList(lenient bool) []lineage.Column {
	for more := d.Open('[', "a list of columns"); more; more = d.More(']') {
		var column lineage.Column
		o := d.Object(columnFields)
		for o.lenient = lenient; o.Next(); {
			switch o.Field {
			case "name":
				column.Name = d.Name()
			case "id":
				column.ID = lineage.ID(d.ID())
			case "masked":
				column.Masked = d.Bool()
			}
		}
		o.Require("name", "the column's name")
		d.columns = push(&d.Cursor, d.columns, column)
	}
	if len(d.columns) == 0 {
		return []lineage.Column{} // No columns, which differs from columns not stated.
	}
	return pop(&d.columns, 0)
}
