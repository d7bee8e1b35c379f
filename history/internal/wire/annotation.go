package wire

import "headwater/lineage"

var (
	annotationFields       = []string{"relation", "description", "owner", "tags", "columns"}
	columnAnnotationFields = []string{"column", "data_type", "description", "tags"}
)

// Annotations reads a list of annotations.
func (d *Decoder) Annotations() []lineage.Annotation {
	return listOf(&d.Cursor, "a list of annotations", d.annotation)
}

func (d *Decoder) annotation() (annotation lineage.Annotation) {
	o := d.OpenObject(annotationFields)
	for o.Next() {
		switch o.Field {
		case "relation":
			annotation.Relation = d.relation(true, false)
		case "description":
			annotation.Description = lineage.CleanText(d.Name(), lineage.MaxDescriptionBytes)
		case "owner":
			annotation.Owner = d.Label()
		case "tags":
			annotation.Tags = d.Labels()
		case "columns":
			annotation.Columns = listOf(&d.Cursor, "a list of columns", d.columnAnnotation)
		}
	}
	if err := annotation.Check(); err != nil {
		d.Fail(o.start, err)
	}
	return annotation
}

func (d *Decoder) columnAnnotation() (column lineage.ColumnAnnotation) {
	for o := d.OpenObject(columnAnnotationFields); o.Next(); {
		switch o.Field {
		case "column":
			column.Column = d.Name()
		case "data_type":
			column.DataType = d.Label()
		case "description":
			column.Description = lineage.CleanText(d.Name(), lineage.MaxDescriptionBytes)
		case "tags":
			column.Tags = d.Labels()
		}
	}
	return column
}

// Annotations writes the relation_annotations member of an event in the given namespace.
func (e *Encoder) Annotations(annotations []lineage.Annotation, namespace string) {
	list(e, "relation_annotations", annotations, func(annotation *lineage.Annotation) {
		e.Open('{')
		e.Key("relation").relation(&annotation.Relation, namespace)
		e.Optional("description", lineage.CleanText(annotation.Description, lineage.MaxDescriptionBytes))
		e.Label("owner", annotation.Owner)
		e.Labels("tags", annotation.Tags)
		list(e, "columns", annotation.Columns, func(column *lineage.ColumnAnnotation) {
			e.Open('{')
			e.Key("column").Quote(column.Column)
			e.Label("data_type", column.DataType)
			e.Optional("description", lineage.CleanText(column.Description, lineage.MaxDescriptionBytes))
			e.Labels("tags", column.Tags)
			e.Close('}')
		})
		e.Close('}')
	})
}
