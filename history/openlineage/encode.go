package openlineage

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"headwater/lineage"
)

const (
	producer      = "urn:headwater:export"
	specification = "https://openlineage.io/spec/"
	coreSchema    = specification + "2-0-2/OpenLineage.json#/$defs/"
)

func newFacet(schema string) facet {
	return facet{Producer: producer, SchemaURL: specification + "facets/" + schema}
}

// Encode declares an object and all that flows into it, as of a time. It gives
// a job event, or a dataset event for an object with no source and no gap.
// Decoding the event gives the same edges and gaps, addressed by name.
func Encode(target *lineage.Target, at time.Time) ([]byte, error) {
	e := event{EventTime: at.UTC().Format(time.RFC3339Nano), Producer: producer}
	output := describe(&target.Relation)
	if len(target.Sources) == 0 && len(target.Gaps) == 0 {
		e.SchemaURL, e.Dataset = coreSchema+"DatasetEvent", output
	} else {
		e.SchemaURL, e.Outputs = coreSchema+"JobEvent", []*dataset{output}
		e.Job = &job{identifier: identifier{"headwater", output.Namespace + "/" + output.Name}}
		e.addSources(target.Sources, output)
	}
	if len(target.Gaps) > 0 {
		output.Facets.Gaps = &gapsFacet{facet: facet{Producer: producer, SchemaURL: coreSchema + "DatasetFacet"}}
		for _, g := range target.Gaps {
			output.Facets.Gaps.Gaps = append(output.Facets.Gaps.Gaps, gap{g.Column, g.Reason})
		}
	}
	encoded, err := json.Marshal(&e, json.Deterministic(true))
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", target.Relation.QualifiedName(), err)
	}
	return encoded, nil
}

func describe(relation *lineage.Relation) *dataset {
	d := &dataset{identifier: identify(relation)}
	if relation.Kind == lineage.View {
		d.Facets.Type = &typeFacet{newFacet("1-0-1/DatasetTypeDatasetFacet.json#/$defs/DatasetTypeDatasetFacet"), "VIEW"}
	}
	if len(relation.Columns) > 0 {
		d.Facets.Schema = &schemaFacet{facet: newFacet("1-2-0/SchemaDatasetFacet.json#/$defs/SchemaDatasetFacet")}
		for _, column := range relation.Columns {
			d.Facets.Schema.Fields = append(d.Facets.Schema.Fields, schemaField{Name: column.Name})
		}
	}
	return d
}

// addSources writes the column lineage facet, which every consumer reads. That
// cannot name a source without a column; where there is one, the lineage facet
// is written too.
func (e *event) addSources(sources []lineage.Source, output *dataset) {
	mapped := &columnLineageFacet{
		facet:  newFacet("1-2-0/ColumnLineageDatasetFacet.json#/$defs/ColumnLineageDatasetFacet"),
		Fields: map[string]outputField{},
	}
	entry := lineageEntry{output.identifier, "DATASET", derivation{Fields: map[string]lineageField{}}}
	needsEntry := false
	for i := range sources {
		source := &sources[i]
		from := describe(&source.Relation)
		e.Inputs = append(e.Inputs, from)
		add := func(field, to string, how transformation) {
			in := input{identifier: from.identifier, Field: field, Transformations: []transformation{how}}
			typed := in
			typed.Type = "DATASET"
			switch {
			case to != "":
				mapped.Fields[to] = outputField{Inputs: append(mapped.Fields[to].Inputs, in)}
				entry.Fields[to] = lineageField{Inputs: append(entry.Fields[to].Inputs, typed)}
				return
			case field != "":
				mapped.Dataset = append(mapped.Dataset, in)
			default:
				needsEntry = true
			}
			entry.Inputs = append(entry.Inputs, typed)
		}
		for _, pair := range source.Columns {
			add(pair.Source, pair.Target, transformation{Type: "DIRECT", Subtype: string(pair.Flow)})
		}
		for _, edge := range source.Indirect {
			add(edge.Source, "", transformation{Type: "INDIRECT", Subtype: string(edge.Flow)})
		}
		if source.ObjectEdge {
			add("", "", transformation{Type: "DIRECT"})
		}
	}
	if len(mapped.Fields) > 0 || len(mapped.Dataset) > 0 {
		output.Facets.ColumnLineage = mapped
	}
	if needsEntry {
		e.Job.Facets.Lineage = &jobLineageFacet{newFacet("1-0-0/LineageFacet.json#/$defs/LineageJobFacet"), []lineageEntry{entry}}
	}
}
