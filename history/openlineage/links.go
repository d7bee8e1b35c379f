package openlineage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"headwater/history/internal/foreign"
	"headwater/lineage"
)

func (r *reader) readColumnLineage(f *columnLineageFacet) (_ *[]link, err error) {
	if f == nil {
		return nil, nil
	}
	links := make([]link, 0, len(f.Fields)+len(f.Dataset))
	if f.Deleted {
		return &links, nil
	}
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		field, untyped := f.Fields[name], lineage.Transformation
		if strings.EqualFold(field.DeprecatedType, "IDENTITY") {
			untyped = lineage.Identity
		}
		if links, err = r.appendField(links, name, "inputFields", field.Inputs, untyped); err != nil {
			return nil, err
		}
	}
	for i, in := range f.Dataset {
		if links, err = r.appendInput(links, "", in, lineage.Filter); err != nil {
			return nil, foreign.Under(err, "dataset", i)
		}
	}
	return new(withoutRepeats(links)), nil
}

// hasTypes reports whether the facet says of any source how it flows, which a text parser does not.
func (f *columnLineageFacet) hasTypes() bool {
	for _, field := range valueOf(f).Fields {
		if slices.ContainsFunc(field.Inputs, func(in input) bool { return len(in.Transformations) > 0 }) {
			return true
		}
	}
	return false
}

// readEntries reads a job's lineage facet. Jobs are not objects of the graph,
// so an entry whose target is a job says nothing here.
func (r *reader) readEntries(f *jobLineageFacet) error {
	if f == nil {
		return nil
	}
	if r.Explicit, r.Retracted = !f.Deleted, f.Deleted; f.Deleted {
		return nil
	}
	for i, entry := range f.Entries {
		if err := r.readEntry(entry); err != nil {
			return foreign.Under(err, "entries", i)
		}
	}
	return nil
}

func (r *reader) readEntry(entry lineageEntry) error {
	if isJob, err := isJob(entry.Type); isJob || err != nil {
		return err
	}
	i, err := r.resolve(entry.identifier)
	if err != nil {
		return err
	}
	links, err := r.readDerivation(entry.derivation)
	if err != nil {
		return err
	}
	r.Datasets[i].update(&datasetInfo{Output: true, Declared: links})
	return nil
}

func isJob(entityType string) (bool, error) {
	if entityType != "" && entityType != "DATASET" && entityType != "JOB" {
		return false, lineage.Invalidf("/type", "expected DATASET or JOB, found %.40q", entityType)
	}
	return entityType == "JOB", nil
}

func (r *reader) readDerivation(d derivation) (_ *[]link, err error) {
	if d.Inputs == nil && d.Fields == nil {
		return nil, nil // unlike an empty list, which says that there is no source
	}
	links := []link{}
	for i, in := range d.Inputs {
		untyped := lineage.Filter
		if in.Field == "" {
			untyped = ""
		}
		if links, err = r.appendInput(links, "", in, untyped); err != nil {
			return nil, foreign.Under(err, "inputs", i)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Fields)) {
		if links, err = r.appendField(links, name, "inputs", d.Fields[name].Inputs, lineage.Transformation); err != nil {
			return nil, err
		}
	}
	return new(withoutRepeats(links)), nil
}

func (r *reader) appendField(links []link, name, list string, inputs []input, untyped lineage.Flow) (_ []link, err error) {
	if err := foreign.Required("", name); err != nil {
		return nil, foreign.Under(err, "fields", name)
	}
	if len(inputs) == 0 {
		return append(links, link{Dataset: noDataset, To: name}), nil
	}
	for i, in := range inputs {
		if links, err = r.appendInput(links, name, in, untyped); err != nil {
			return nil, foreign.Under(err, "fields", name, list, i)
		}
	}
	return links, nil
}

// appendInput adds a link for each way in which in reaches the column to, or
// the whole dataset.
func (r *reader) appendInput(links []link, to string, in input, untyped lineage.Flow) ([]link, error) {
	if r.links += max(1, len(in.Transformations)); r.links > lineage.MaxColumnPairs {
		return nil, foreign.OverLimit("", "column pairs", r.links, lineage.MaxColumnPairs)
	}
	switch isJob, err := isJob(in.Type); {
	case err != nil:
		return nil, err
	case isJob && in.Name == "": // the event's own job
		return append(links, link{Dataset: noDataset, From: cmp.Or(r.Job, "of the event"), To: to}), nil
	case isJob:
		return append(links, link{Dataset: noDataset, From: in.label(), To: to}), nil
	}
	source, err := r.resolveSource(in.identifier)
	if err != nil {
		return nil, err
	}
	if err := foreign.Optional("/field", in.Field); err != nil {
		return nil, err
	}
	if len(in.Transformations) == 0 {
		return append(links, link{source, in.Field, to, untyped}), nil
	}
	for i, t := range in.Transformations {
		switch flow, err := t.flow(to != ""); {
		case err != nil:
			return nil, foreign.Under(err, "transformations", i)
		case !flow.Direct():
			links = append(links, link{source, in.Field, "", flow})
		case to == "" && in.Field != "":
			// A column that bears on the whole dataset is indirect, whatever it is
			// called: Spark calls every column that comes through JDBC direct.
			links = append(links, link{source, in.Field, "", lineage.Filter})
		default:
			links = append(links, link{source, in.Field, to, flow})
		}
	}
	return links, nil
}

// resolveSource takes a source without a name too, which a text parser gives for a
// column whose table it cannot tell. Airflow may put a default schema before that, as
// in "shop.public.". checkGuesses leaves no link to it.
func (r *reader) resolveSource(id identifier) (int, error) {
	_, isListed := r.spelled[id]
	if id.Name == "" || strings.HasSuffix(id.Name, ".") && !isListed && !id.isLocation() {
		return r.find(identifier{}), nil
	}
	return r.resolve(id)
}

// flow maps a transformation. Under a column, OpenLineage calls a CASE condition
// or a window key indirect; they are inside the value, so here they are direct.
func (t transformation) flow(ofColumn bool) (lineage.Flow, error) {
	subtype := lineage.Flow(strings.ToUpper(t.Subtype))
	switch strings.ToUpper(t.Type) {
	case "DIRECT":
		if subtype == lineage.Aggregation || subtype == lineage.Identity && !t.Masking {
			return subtype, nil
		}
		return lineage.Transformation, nil
	case "INDIRECT":
		switch {
		case subtype == "CONDITIONAL" && ofColumn:
			return lineage.Transformation, nil
		case subtype == "WINDOW" && ofColumn:
			return lineage.Aggregation, nil
		case subtype == lineage.Join, subtype == lineage.GroupBy, subtype == lineage.Sort, subtype == lineage.Reference:
			return subtype, nil
		}
		return lineage.Filter, nil
	}
	return "", lineage.Invalidf("/type", "expected DIRECT or INDIRECT, found %.40q", t.Type)
}

// withoutRepeats keeps pieces small: Spark repeats each indirect source under
// every column.
func withoutRepeats(links []link) []link {
	seen := make(map[link]bool, len(links))
	return slices.DeleteFunc(links, func(l link) bool {
		repeat := seen[l]
		seen[l] = true
		return repeat
	})
}
