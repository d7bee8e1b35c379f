package extractor

import (
	"cmp"
	"slices"
	"strings"

	"headwater/history/plan"
	"headwater/lineage"
)

func (x *extraction) resolveTarget(t *target) (lineage.Target, error) {
	if err := x.findAll(t); err != nil {
		return lineage.Target{}, err
	}
	x.sortByLeaf()

	o := &x.objects[t.object]
	o.reported = true
	result := lineage.Target{Relation: o.relation, Expressions: t.expressions()}
	readsItself := false
	for rest := x.found; len(rest) > 0; {
		index, n := x.firstObject(rest)
		switch {
		case index == gap:
			result.Gaps = x.gapsOf(o, rest[:n])
		case x.plan.Input != nil:
			source := &x.objects[index]
			source.reported = true
			readsItself = readsItself || source.relation.SameObject(&o.relation)
			if result.Sources == nil {
				result.Sources = make([]lineage.Source, 0, x.countObjects(rest))
			}
			result.Sources = append(result.Sources, x.sourceOf(t, source, rest[:n]))
		}
		rest = rest[n:]
	}
	// What a table takes from itself still comes from its older sources. A view holds no rows.
	replaces := x.plan.Statement == plan.CTAS || t.overwrite
	result.Retires = x.plan.Statement == plan.CreateView || replaces && !readsItself
	return result, nil
}

func (t *target) expressions() map[string]string {
	if t.texts == nil {
		return nil
	}
	expressions := make(map[string]string, len(t.texts))
	for column, texts := range t.texts {
		expressions[column] = lineage.CleanText(strings.Join(texts, "; "), lineage.MaxExpressionBytes)
	}
	return expressions
}

// firstObject returns the object of the first sorted findings, and their number.
func (x *extraction) firstObject(found []finding) (index int32, n int) {
	index = x.leaves[found[0].leaf].object
	for n < len(found) && x.leaves[found[n].leaf].object == index {
		n++
	}
	return index, n
}

func (x *extraction) countObjects(found []finding) (count int) {
	for ; len(found) > 0; count++ {
		_, n := x.firstObject(found)
		found = found[n:]
	}
	return count
}

func (x *extraction) gapsOf(written *object, found []finding) []lineage.Gap {
	gaps := make([]lineage.Gap, len(found))
	for i, f := range found {
		gaps[i].Reason = x.leaves[f.leaf].name
		if f.bearing == givesValue && !written.isStage() {
			gaps[i].Column = written.relation.Columns[f.column].Name
		}
	}
	slices.SortFunc(gaps, func(a, b lineage.Gap) int {
		return cmp.Or(strings.Compare(a.Column, b.Column), strings.Compare(a.Reason, b.Reason))
	})
	return slices.Compact(gaps)
}

// sourceOf turns the sorted findings in one object into its edges to t.
func (x *extraction) sourceOf(t *target, o *object, found []finding) lineage.Source {
	var counts [isViewed + 1]int
	for i := range found {
		counts[found[i].bearing]++
	}
	source, written := lineage.Source{Relation: o.relation}, &x.objects[t.object]
	// A write to a stage that lists no values unloads all that it scans.
	unloaded := written.isStage() && (counts[givesValue] > 0 || t.values[0] == 0)
	if o.isStage() || unloaded {
		source.ObjectEdge = true
		return source
	}
	if counts[givesValue] > 0 {
		source.Columns = make([]lineage.ColumnEdge, 0, counts[givesValue])
	}
	if counts[decidesRows] > 0 {
		source.Indirect = make([]lineage.IndirectEdge, 0, counts[decidesRows])
	}
	// With one finding, a view's unused CTE scans the object and names no column.
	if counts[givesValue]+counts[decidesRows] == 0 && (counts[isScanned] > 0 || len(found) == 1) {
		source.Indirect = append(source.Indirect, lineage.IndirectEdge{Flow: lineage.Filter})
	}
	for i, f := range found {
		switch name := x.leaves[f.leaf].name; {
		case f.bearing == givesValue:
			column := written.relation.Columns[f.column].Name
			source.Columns = append(source.Columns,
				lineage.ColumnEdge{Source: name, Target: column, Flow: directFlows[f.strength]})
		case f.bearing == decidesRows:
			source.Indirect = append(source.Indirect, lineage.IndirectEdge{Source: name, Flow: indirectFlows[f.role]})
		case name != "" && (i == 0 || found[i-1].leaf != f.leaf):
			source.Indirect = append(source.Indirect, lineage.IndirectEdge{Source: name, Flow: lineage.Reference})
		}
	}
	return source
}
