package openlineage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"headwater/history/internal/foreign"
	"headwater/lineage"
)

// A describer gathers what an event says of its datasets apart from lineage. That
// counts at once, whatever becomes of the run.
//
// As in the specification, the newest facet of a sort replaces the older one, whichever
// job sent it. So each sort of facet has a statement of its own, and is that one's Job.
// But a schema may list only the columns that a job reads or writes, so it only adds.
// And each job has its own tags, or one that knew nothing of personal data would untag it.
type describer map[string][]lineage.Annotation

// annotate adds a dataset's facets. An empty annotation takes back a facet that is deleted.
func (r *reader) annotate(d *dataset, id identifier) {
	add := func(sort string, deleted bool, annotation lineage.Annotation) {
		if deleted {
			annotation = lineage.Annotation{}
		}
		if annotation.Relation = id.relation(); !annotation.Relation.Skipped() {
			r.annotations[sort] = append(r.annotations[sort], annotation)
		}
	}
	if f := d.Facets.Schema; f != nil {
		if columns := describeFields(nil, "", f.Fields); len(columns) > 0 || f.Deleted {
			add("schema", f.Deleted, lineage.Annotation{Columns: columns, Partial: true})
		}
	}
	if f := d.Facets.Documentation.value; f != nil {
		add("documentation", f.Deleted, lineage.Annotation{Description: description(f.Description)})
	}
	if f := d.Facets.Ownership.value; f != nil {
		add("ownership", f.Deleted, lineage.Annotation{Owner: f.names()})
	}
	if f := d.Facets.Tags.value; f != nil {
		add("tags "+r.Job, f.Deleted, f.annotation(d))
	}
}

// annotateModel gives a dbt model its tags, which dbt-ol puts on the run. It sends no
// facet for a model that has none, and sends the model's meta as tags of another source.
func (r *reader) annotateModel(e *event) {
	if r.Producer != dbt || e.Run == nil || len(e.Outputs) != 1 {
		return
	}
	model := lineage.Annotation{Relation: e.Outputs[0].canonical(r.aliases).relation()}
	for _, tag := range valueOf(e.Run.Facets.Tags.value).Tags {
		if text := tag.text(); text != "" && tag.Source == "DBT" {
			model.Tags = append(model.Tags, text)
		}
	}
	r.annotations["dbt tags"] = []lineage.Annotation{model}
}

// asText returns a value that is text, a number or a truth value, and otherwise nothing.
func asText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case bool, float64:
		return fmt.Sprint(value)
	}
	return ""
}

func description(value any) string {
	return lineage.CleanText(asText(value), lineage.MaxDescriptionBytes)
}

// describeFields names the fields inside others as appendFields does.
func describeFields(columns []lineage.ColumnAnnotation, prefix string, fields []schemaField) []lineage.ColumnAnnotation {
	for _, field := range fields {
		column := lineage.ColumnAnnotation{
			Column:   prefix + field.Name,
			DataType: foreign.Label(asText(field.Type)), Description: description(field.Description),
		}
		if field.Name == "" || lineage.CheckName(column.Column) != nil {
			continue
		}
		if column.DataType != "" || column.Description != "" {
			columns = append(columns, column)
		}
		columns = describeFields(columns, column.Column+".", field.Fields)
	}
	return columns
}

func (f *ownershipFacet) names() string {
	var names []string
	for _, owner := range f.Owners {
		if owner.Name != "" {
			names = append(names, owner.Name)
		}
	}
	return foreign.Label(strings.Join(names, ", "))
}

// text is the key of a tag that is merely set, and else key=value. It is empty for one that is false.
func (t tag) text() string {
	switch key, value := t.Key, asText(t.Value); {
	case key == "", strings.EqualFold(value, "false"):
		return ""
	case value == "", strings.EqualFold(value, "true"):
		return foreign.Label(key)
	default:
		return foreign.Label(key + "=" + value)
	}
}

func (f *tagsFacet) annotation(d *dataset) (annotation lineage.Annotation) {
	schema, _ := readSchema(d.Facets.Schema)
	described := datasetInfo{Namespace: d.Namespace, Name: d.Name, Schema: schema}
	ofColumn := map[string][]string{}
	for _, tag := range f.Tags {
		if text, field := tag.text(), tag.Field; text != "" && lineage.CheckName(field) == nil {
			ofColumn[field] = append(ofColumn[field], text)
		}
	}
	annotation.Tags = ofColumn[""]
	delete(ofColumn, "")
	for _, field := range slices.Sorted(maps.Keys(ofColumn)) {
		column, _ := described.columnNamed(field)
		annotation.Columns = append(annotation.Columns, lineage.ColumnAnnotation{Column: column, Tags: ofColumn[field]})
	}
	return annotation
}

func (d describer) statements(tenant string, at time.Time, runID string) []lineage.Statement {
	var statements []lineage.Statement
	for _, sort := range slices.Sorted(maps.Keys(d)) {
		statements = append(statements, lineage.Statement{
			Tenant: tenant, Order: lineage.Order{Time: at, QueryID: cmp.Or(runID, "facets")},
			Details:     lineage.Details{Origin: lineage.FromOpenLineage, Job: "facet " + sort},
			Annotations: d[sort],
		})
	}
	return statements
}
