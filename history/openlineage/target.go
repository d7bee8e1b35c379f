package openlineage

import (
	"cmp"
	"maps"
	"slices"

	"headwater/lineage"
)

// These stand on either side of a job's label in the reason for a gap.
const (
	reasonFromJob    = "comes from the job "
	reasonFromJobEnd = ", whose own sources are not stated"
)

// links returns the sources that a facet gives for d, and whether one does.
// An empty column lineage facet says nothing; an empty lineage facet does.
func (d *datasetInfo) links() ([]link, bool) {
	if d.Declared != nil {
		return *d.Declared, true
	}
	return valueOf(d.Mapped), len(valueOf(d.Mapped)) > 0
}

// takesEveryInput reports whether all that is known of d's sources is the list of inputs.
func (r *report) takesEveryInput(d *datasetInfo) bool { return !r.Explicit && d.lacksSources() }

// lacksSources reports whether rows were written to d, and no facet says from where.
func (d *datasetInfo) lacksSources() bool {
	_, described := d.links()
	change := d.change()
	return d.Output && !described && change != "DROP" && change != "RENAME" && change != "TRUNCATE"
}

func (r *report) impliedEdges() int {
	var inputs, outputs int
	for i := range r.Datasets {
		if r.Datasets[i].Input {
			inputs++
		}
		if r.takesEveryInput(&r.Datasets[i]) {
			outputs++
		}
	}
	return inputs * outputs
}

// target returns what flows into an output, and marks its sources as used.
func (b *builder) target(output int, used []bool) lineage.Target {
	d := &b.Datasets[output]
	target := lineage.Target{Relation: b.relations[output]}
	addGap := func(column, reason string) {
		target.Gaps = append(target.Gaps, lineage.Gap{Column: column, Reason: reason})
	}
	links, described := d.links()
	switch implied := b.takesEveryInput(d); {
	case implied && b.tooManyImplied:
		addGap("", "the run has too many inputs and outputs to pair them all")
	case implied:
		for _, input := range b.inputs {
			links = append(links, link{Dataset: input})
		}
	case d.lacksSources() && len(b.unexplained) > 0:
		// The job reads one and writes the other, and its lineage facet forbids pairing them.
		addGap("", "the lineage facet leaves out this output, and the input "+b.relations[b.unexplained[0]].QualifiedName())
	case described && d.Declared == nil && !b.Explicit && len(b.unexplained) > 0:
		// Perhaps only its rows were counted, or perhaps the producer lost track of it.
		addGap("", reasonLeftOut+b.relations[b.unexplained[0]].QualifiedName())
		if b.outputs == 1 {
			for _, input := range b.unexplained {
				links = append(links, link{Dataset: input, Flow: lineage.Filter})
			}
		}
	}
	bySource := map[int][]link{}
	for _, l := range links {
		switch {
		case l.Dataset == noDataset && l.From != "":
			addGap(l.To, reasonFromJob+l.From+reasonFromJobEnd)
		case l.Dataset == noDataset || b.relations[l.Dataset].Skipped():
		default:
			bySource[l.Dataset] = append(bySource[l.Dataset], l)
			if l.From == "" && l.To != "" {
				addGap(l.To, "comes from unnamed columns of "+b.relations[l.Dataset].QualifiedName())
			}
		}
	}
	for _, i := range slices.Sorted(maps.Keys(bySource)) {
		used[i] = true
		target.Sources = append(target.Sources, newSource(b.relations[i], target.Relation.Kind, bySource[i]))
	}
	if previous := valueOf(d.Lifecycle).Previous; d.change() == "RENAME" && previous.Name != "" {
		// The edges stay with the old name, which is dropped. By this one the gates find what is behind it.
		target.Sources = append(target.Sources, lineage.Source{Relation: previous.relation(), ObjectEdge: true})
	}
	for _, g := range valueOf(d.Gaps) {
		addGap(g.Field, g.Reason)
	}
	if b.Incomplete {
		addGap("", "the producer could not extract all of the run's lineage")
	}
	slices.SortFunc(target.Gaps, func(g, h lineage.Gap) int {
		return cmp.Or(cmp.Compare(g.Column, h.Column), cmp.Compare(g.Reason, h.Reason))
	})
	target.Gaps = slices.Compact(target.Gaps)
	_, readsItself := bySource[output]
	target.Retires = d.change() == "DROP" || !readsItself && b.replaces(d)
	return target
}

// replaces reports whether the report replaced d's whole content. A table's
// CREATE does not say so: Spark sends it for an append through JDBC too.
func (b *builder) replaces(d *datasetInfo) bool {
	change := d.change()
	whole := d.Rebuilt || change == "OVERWRITE" && !b.Partitions || change == "CREATE" && valueOf(d.View)
	// A run that shows no start and no input may have read d as well.
	_, described := d.links()
	inputsKnown := b.hasStart || len(b.inputs) > 0 || described
	return whole && b.ran && inputsKnown && !d.Input && !b.Continuous
}

func newSource(relation lineage.Relation, targetKind lineage.Kind, links []link) lineage.Source {
	source := lineage.Source{Relation: relation}
	givesValues := func(l link) bool { return l.Flow == "" || l.Flow.Direct() }
	if relation.Kind == lineage.Stage || targetKind == lineage.Stage && slices.ContainsFunc(links, givesValues) {
		source.ObjectEdge = true
		return source
	}
	listed := false
	for _, l := range links {
		switch {
		case l.Flow == "":
			listed = true
		case !l.Flow.Direct():
			source.Indirect = append(source.Indirect, lineage.IndirectEdge{Source: l.From, Flow: l.Flow})
		case l.From == "":
			source.ObjectEdge = true
		default:
			source.Columns = append(source.Columns, lineage.ColumnEdge{Source: l.From, Target: l.To, Flow: l.Flow})
		}
	}
	// Merely listing a dataset beside its column pairs adds nothing to them.
	source.ObjectEdge = source.ObjectEdge || listed && len(source.Columns) == 0
	source.Columns = strongestPairs(source.Columns)
	slices.SortFunc(source.Indirect, func(e, f lineage.IndirectEdge) int {
		return cmp.Or(cmp.Compare(e.Source, f.Source), cmp.Compare(e.Flow, f.Flow))
	})
	source.Indirect = slices.Compact(source.Indirect)
	return source
}

func strongestPairs(pairs []lineage.ColumnEdge) []lineage.ColumnEdge {
	slices.SortFunc(pairs, func(e, f lineage.ColumnEdge) int {
		return cmp.Or(cmp.Compare(e.Source, f.Source), cmp.Compare(e.Target, f.Target))
	})
	kept := pairs[:0]
	for _, pair := range pairs {
		if last := len(kept) - 1; last >= 0 && kept[last].Source == pair.Source && kept[last].Target == pair.Target {
			kept[last].Flow = kept[last].Flow.Stronger(pair.Flow)
		} else {
			kept = append(kept, pair)
		}
	}
	return kept
}
