package openlineage

import (
	"cmp"
	"strings"

	"headwater/history/internal/foreign"
	"headwater/lineage"
)

// maxImpliedEdges bounds the product of inputs and outputs, which a small
// event can make very large.
const maxImpliedEdges = 100_000

// A reader checks one event and fills in its report.
type reader struct {
	report
	aliases       map[string]string
	tableSymlinks bool
	// spelled saves resolving a dataset again for each of its columns.
	spelled     map[identifier]int
	links       int
	annotations describer
	synonyms    []lineage.Synonym
	// These say who sent the event; see readProducer.
	hasPlans, isTrino, isDuckDB, fullRefresh bool
}

func (r *reader) readJob(e *event) error {
	if e.Job == nil {
		return lineage.Invalidf("/job", "is required, unless the event has a dataset and no run")
	}
	if e.Job.Name == "" {
		return lineage.Invalidf("/job/name", "is required")
	}
	r.Job = e.Job.label()
	r.readProducer(e)
	for i, d := range e.Inputs {
		if _, err := r.readDataset(d, false); err != nil {
			return foreign.Under(err, "inputs", i)
		}
	}
	for i, d := range e.Outputs {
		if _, err := r.readDataset(d, true); err != nil {
			return foreign.Under(err, "outputs", i)
		}
	}
	if err := r.readEntries(e.Job.Facets.Lineage); err != nil {
		return foreign.Under(err, "job", "facets", "lineage")
	}
	r.annotateModel(e)
	r.setSQL(e.Job.Facets.SQL.Query, e.Job.Facets.SQL.Dialect)
	r.Partitions = r.overwritesPartitions(e)
	if implied := r.impliedEdges(); implied > maxImpliedEdges {
		return foreign.OverLimit("/outputs", "pairs of an input and an output", implied, maxImpliedEdges)
	}
	return nil
}

// resolve returns the index of a dataset in the report.
func (r *reader) resolve(id identifier) (int, error) {
	if i, known := r.spelled[id]; known {
		return i, nil
	}
	if err := id.check(); err != nil {
		return 0, err
	}
	if r.spelled == nil {
		r.spelled = map[identifier]int{}
	}
	i := r.find(id.canonical(r.aliases))
	r.spelled[id] = i
	return i, nil
}

func (r *reader) readDataset(d *dataset, output bool) (int, error) {
	if d == nil {
		return 0, lineage.Invalidf("", "expected an object, found null")
	}
	i, err := r.resolve(d.identifier)
	if err != nil {
		return 0, err
	}
	said := datasetInfo{Input: !output, Output: output}
	if f := d.Facets.Type; f != nil {
		said.View = new(!f.Deleted && strings.EqualFold(f.Type, "VIEW"))
	}
	said.Symlinks = r.readSymlinks(d)
	if said.Schema, err = readSchema(d.Facets.Schema); err != nil {
		return 0, foreign.Under(err, "facets", "schema")
	}
	if output { // on an input, these facets tell of some other job
		if err := r.readOutputFacets(d, &said); err != nil {
			return 0, foreign.Under(err, "facets")
		}
		said.Partial = d.OutputFacets.Subset != nil
		if said.Mapped == nil {
			if said.Mapped, err = r.readColumnLineage(d.OutputFacets.ColumnLineage); err != nil {
				return 0, foreign.Under(err, "outputFacets", "columnLineage")
			}
		}
	}
	r.allowFor(d, &said)
	r.annotate(d, r.Datasets[i].identifier())
	hasTypes := d.Facets.ColumnLineage.hasTypes() || d.OutputFacets.ColumnLineage.hasTypes()
	said.Planned = said.isGuessed() && (r.hasPlans || hasTypes)
	r.Datasets[i].unite(&said) // An event may list a dataset once for each partition or statement.
	return i, nil
}

func (r *reader) readOutputFacets(d *dataset, said *datasetInfo) (err error) {
	if said.Lifecycle, err = r.readLifecycle(d.Facets.Lifecycle); err != nil {
		return foreign.Under(err, "lifecycleStateChange")
	}
	if said.Mapped, err = r.readColumnLineage(d.Facets.ColumnLineage); err != nil {
		return foreign.Under(err, "columnLineage")
	}
	if f := d.Facets.Lineage; f != nil && !f.Deleted {
		if said.Declared, err = r.readDerivation(f.derivation); err != nil {
			return foreign.Under(err, "lineage")
		}
	}
	said.Gaps, err = readGaps(d.Facets.Gaps)
	return foreign.Under(err, "headwater_gaps")
}

func readSchema(f *schemaFacet) (*[]string, error) {
	if f == nil {
		return nil, nil
	}
	names := make([]string, 0, len(f.Fields))
	if f.Deleted {
		return &names, nil
	}
	for i, field := range f.Fields {
		if err := foreign.Optional("/name", field.Name); err != nil {
			return nil, foreign.Under(err, "fields", i)
		}
		names = appendFields(names, "", field)
	}
	return &names, nil
}

// appendFields adds a field and, by their dotted paths, the fields inside it.
func appendFields(names []string, prefix string, field schemaField) []string {
	name := prefix + field.Name
	if field.Name == "" || foreign.Optional("", name) != nil {
		return names
	}
	names = append(names, name)
	for _, inner := range field.Fields {
		names = appendFields(names, name+".", inner)
	}
	return names
}

func (r *reader) readLifecycle(f *lifecycleFacet) (*lifecycle, error) {
	if f == nil {
		return nil, nil
	}
	switch change := strings.ToUpper(f.Change); {
	case f.Deleted:
		return &lifecycle{}, nil
	case change == "RENAME" && f.Previous != nil:
		if err := f.Previous.check(); err != nil {
			return nil, foreign.Under(err, "previousIdentifier")
		}
		return &lifecycle{Change: change, Previous: f.Previous.canonical(r.aliases)}, nil
	case change == "CREATE", change == "OVERWRITE", change == "ALTER", change == "DROP", change == "RENAME", change == "TRUNCATE":
		return &lifecycle{Change: change}, nil
	}
	return nil, lineage.Invalidf("/lifecycleStateChange", "expected ALTER, CREATE, DROP, OVERWRITE, RENAME or TRUNCATE, found %.40q", f.Change)
}

func readGaps(f *gapsFacet) (*[]gap, error) {
	if f == nil {
		return nil, nil
	}
	gaps := []gap{}
	if f.Deleted {
		return &gaps, nil
	}
	for i, g := range f.Gaps {
		if err := foreign.Optional("/field", g.Field); err != nil {
			return nil, foreign.Under(err, "gaps", i)
		}
		gaps = append(gaps, gap{g.Field, foreign.Label(cmp.Or(g.Reason, "no reason was given"))})
	}
	return &gaps, nil
}
