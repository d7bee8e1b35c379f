package openlineage

import (
	"regexp"
	"slices"
	"strings"

	"headwater/history/internal/foreignsql"
	"headwater/lineage"
)

// A checker keeps, of column lineage that a producer has guessed from SQL, what
// the run's own evidence bears out. The rest becomes object edges and gaps. For
//
//	INSERT INTO t (b, a) SELECT a, b FROM s
//
// the parser behind dbt and Airflow says s.a → t.a and s.b → t.b. The text denies
// both, so what is stored is s → t, and a gap. A checker corrects a pair's table,
// but adds no pair: its own reading of the text is no surer than the producer's.
//
// This file has the evidence of inputs and schemas, and guesses_text.go that of the text.
type checker struct {
	*report
	inputs, outputs []int
	// inputsAreAll is false where the producer reads more than it lists.
	inputsAreAll bool
	script       *script
}

// checkGuesses changes r's links and gaps. It may add datasets.
func (r *report) checkGuesses() {
	c := checker{report: r, inputsAreAll: true}
	for i := range r.Datasets {
		d := &r.Datasets[i]
		if d.Ephemeral { // no table, but a CTE that dbt pastes into the models that use it
			d.Input, d.Output, c.inputsAreAll = false, false, false
		}
		if d.Input {
			c.inputs = append(c.inputs, i)
		}
		if d.Output {
			c.outputs = append(c.outputs, i)
		}
	}
	if len(c.inputs) == 0 && !r.parsesText() { // the facet is all that it says
		c.inputsAreAll = false
	}
	for _, output := range c.outputs {
		f := finding{checker: &c, output: output}
		switch d := &r.Datasets[output]; {
		case d.Declared != nil:
			f.checkDeclared()
			continue
		case d.isGuessed():
			f.checkFacet()
		case r.takesEveryInput(d):
			f.checkInputs()
		default:
			f.checkBySchemas(func(l link) bool { return c.isNameless(l.Dataset) })
		}
		f.save()
	}
}

// isGuessed reports whether d's column facet is as a text parser gives it: with no transformation.
func (d *datasetInfo) isGuessed() bool {
	return len(valueOf(d.Mapped)) > 0 && !d.Planned && hasDefaultFlows(*d.Mapped)
}

func hasDefaultFlows(links []link) bool {
	return !slices.ContainsFunc(links, func(l link) bool { return l.Flow != "" && l.Flow != lineage.Transformation })
}

// isNameless reports whether the parser could not say which table it meant.
func (r *report) isNameless(dataset int) bool {
	return dataset != noDataset && r.Datasets[dataset].Name == ""
}

// A finding is what is kept of one output's lineage.
type finding struct {
	*checker
	output int
	links  []link
	gaps   []gap
}

func (f *finding) save() {
	d := &f.Datasets[f.output]
	d.Mapped, d.Gaps = new(withoutRepeats(f.links)), new(append(valueOf(d.Gaps), f.gaps...))
}

// linkObjects says that any column of each source may flow into the output.
func (f *finding) linkObjects(sources ...int) {
	for _, source := range sources {
		f.links = append(f.links, link{Dataset: source, Flow: lineage.Transformation})
	}
}

// addGap is on the whole output unless it is known to have the column, since a gap creates its column.
func (f *finding) addGap(column, reason string) {
	column, inSchema := f.Datasets[f.output].columnNamed(column)
	if !inSchema && !slices.ContainsFunc(f.links, func(l link) bool { return l.To == column }) {
		column = ""
	}
	f.gaps = append(f.gaps, gap{column, reason})
}

// The reasons for gaps. They are part of stored hashes, so rewording one stores its gaps anew.
const (
	reasonDenied     = "the producer's SQL parser gave a source that the statement or a schema does not bear out"
	reasonOmitted    = "the producer's SQL parser may have left out sources"
	reasonUnchecked  = "the producer's SQL parser gave pairs that cannot be checked against the statement"
	reasonByPosition = "the INSERT lists no columns, and the order of the table's is unknown"
	reasonUnlisted   = "the producer does not list all that the statement reads"
	reasonLeftOut    = "the column lineage leaves out the input "
	reasonUnpaired   = "the run has several inputs and outputs, and no column lineage that pairs them"
)

// checkDeclared trusts a lineage facet, but cannot store a source that has no name.
func (f *finding) checkDeclared() {
	d := &f.Datasets[f.output]
	declared := len(*d.Declared)
	*d.Declared = slices.DeleteFunc(*d.Declared, func(l link) bool { return f.isNameless(l.Dataset) })
	if len(*d.Declared) < declared {
		d.Gaps = new(append(valueOf(d.Gaps), gap{Reason: "the lineage facet has a source without a name"}))
	}
}

func (f *finding) checkFacet() {
	writes := f.writesTo(f.output)
	byPosition := slices.ContainsFunc(writes, func(w foreignsql.Write) bool { return w.ByPosition })
	if byPosition {
		f.addGap("", reasonByPosition)
		if f.parsesText() { // it has named the table's columns after the query's
			f.linkObjects(f.inputs...)
			return
		}
		defer f.doubtPairs(reasonByPosition)
	}
	if f.canCheckByText(writes) {
		f.checkByText(writes)
		return
	}
	f.checkBySchemas(func(link) bool { return true })
	if !f.parsesText() {
		return
	}
	if f.SQL != "" {
		f.addGap("", reasonUnchecked)
		f.doubtPairs(reasonUnchecked)
	}
	// The parser omits what a * gives, just as it omits constants.
	told := map[string]bool{}
	for _, l := range f.links {
		told[l.To] = true
	}
	omits := false
	for _, column := range valueOf(f.Datasets[f.output].Schema) {
		if !told[column] {
			f.gaps, omits = append(f.gaps, gap{column, reasonOmitted}), true
		}
	}
	if omits {
		f.linkObjects(f.inputs...)
	}
}

// doubtPairs gives a gap to each column for which a pair is kept.
func (f *finding) doubtPairs(reason string) {
	for _, l := range f.links {
		if l.To != "" && l.Dataset != noDataset {
			f.gaps = append(f.gaps, gap{l.To, reason})
		}
	}
}

// unnamedColumn matches what the parser calls an expression that has no alias.
var unnamedColumn = regexp.MustCompile(`^_\d+$`)

// checkBySchemas keeps the output's links, but for the doubtful ones that inputs and schemas deny.
func (f *finding) checkBySchemas(isDoubtful func(link) bool) {
	denied := map[string]bool{}
	for _, l := range valueOf(f.Datasets[f.output].Mapped) {
		switch {
		case !isDoubtful(l):
			f.links = append(f.links, l)
		case l.To != "" && f.lacks(f.output, l.To):
			// Airflow gives every output the pairs of all.
			if !slices.ContainsFunc(f.outputs, func(other int) bool { return f.has(other, l.To) }) {
				denied[""] = true
			}
		case unnamedColumn.MatchString(l.To) && !f.has(f.output, l.To):
			denied[""] = true
		case l.Dataset == noDataset:
			f.links = append(f.links, l)
		default:
			if source, found := f.sourceOf(l); found {
				f.keep(l, source, l.From)
			} else {
				denied[l.To] = true
			}
		}
	}
	for column := range denied {
		f.addGap(column, reasonDenied)
	}
	if len(denied) > 0 {
		f.linkObjects(f.inputs...)
	}
}

// sourceOf returns the dataset that a link names if that can be right, and else
// the one input whose schema has the column.
func (f *finding) sourceOf(l link) (dataset int, found bool) {
	named := f.Datasets[l.Dataset]
	if !named.Input && !f.isNameless(l.Dataset) {
		if input := f.datasetNamed(named.identifier().parts(), f.inputs); input != noDataset {
			l.Dataset, named = input, f.Datasets[input]
		}
	}
	mayBeRead := named.Input || named.Output || !f.inputsAreAll && !named.Ephemeral && !f.isNameless(l.Dataset) &&
		!strings.HasPrefix(named.Name, "__dbt__cte__")
	if mayBeRead && !f.lacks(l.Dataset, l.From) {
		return l.Dataset, true
	}
	fitting := slices.DeleteFunc(slices.Clone(f.inputs), func(input int) bool { return !f.has(input, l.From) })
	if len(fitting) != 1 {
		return noDataset, false
	}
	return fitting[0], true
}

// keep stores a link under its true source.
func (f *finding) keep(l link, source int, column string) {
	told := f.Datasets[l.Dataset]
	through := told.identifier().relation().Name
	isOther := !strings.EqualFold(through, f.Datasets[source].identifier().relation().Name)
	passesThrough := !told.Input && !f.isNameless(l.Dataset) && isOther

	l.Dataset = source
	l.From, _ = f.Datasets[source].columnNamed(column)
	f.links = append(f.links, l)
	if passesThrough {
		f.addGap(l.To, "the producer's SQL parser lost its sources at "+lineage.QuoteName(through))
	}
}

func (r *report) has(dataset int, column string) bool {
	_, has := r.Datasets[dataset].columnNamed(column)
	return has
}

// lacks reports whether the dataset is known to have no such column.
func (r *report) lacks(dataset int, column string) bool {
	outer, _, _ := strings.Cut(column, ".") // a schema need not list the fields of a struct
	return column != "" && r.hasWholeSchema(dataset) && !r.has(dataset, column) && !r.has(dataset, outer)
}

// hasWholeSchema is false for dbt, which may list only the columns that are documented.
func (r *report) hasWholeSchema(dataset int) bool {
	return r.Producer != dbt && len(valueOf(r.Datasets[dataset].Schema)) > 0
}

// checkInputs is for an output with no column facet, to which every input would give an object edge.
func (f *finding) checkInputs() {
	isUnpaired := len(f.inputs) > 1 && len(f.outputs) > 1
	if isUnpaired && len(f.inputs)*len(f.outputs) > maxImpliedEdges || !isUnpaired && !f.parsesText() {
		return
	}
	if isUnpaired {
		f.addGap("", reasonUnpaired)
	}
	writes := f.writesTo(f.output)
	for _, write := range writes {
		f.linkObjects(f.sourcesRead(write)...)
	}
	switch {
	case len(f.links) > 0 && (len(f.outputs) == 1 || len(f.gaps) > 1): // the text may add to the inputs
		f.linkObjects(f.inputs...)
	case len(writes) == 0 && f.Producer == dbt && !f.Seeds && (len(f.inputs) == 0 || !f.inputsAreAll):
		f.addGap("", reasonUnlisted) // dbt lists no seed and no snapshot
	}
}
