package extractor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"headwater/history/plan"
	"headwater/lineage"
)

// A finding says that a leaf bears on the target being resolved.
type finding struct {
	leaf
	bearing bearing
	// column is the written column, for a value.
	column string
	flow   lineage.Flow
}

// A bearing is the way in which a leaf matters, strongest first.
type bearing uint8

const (
	givesValue bearing = iota
	decidesRows
	isScanned
	isViewed
)

func compareFindings(a, b finding) int {
	if a.object != b.object {
		return cmp.Compare(a.object, b.object)
	}
	if a.name != b.name {
		return strings.Compare(a.name, b.name)
	}
	return cmp.Or(cmp.Compare(a.bearing, b.bearing), strings.Compare(a.column, b.column), cmp.Compare(a.flow, b.flow))
}

func (x *extraction) resolveTarget(t *target) (lineage.Target, error) {
	if err := x.findAll(t); err != nil {
		return lineage.Target{}, err
	}
	slices.SortFunc(x.found, compareFindings)

	o := &x.objects[t.object]
	o.reported = true
	result := lineage.Target{Relation: o.relation}
	readsItself := false
	for rest := x.found; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].object == rest[0].object {
			n++
		}
		switch index := rest[0].object; {
		case index == gap:
			result.Gaps = gapsOf(rest[:n])
		case x.plan.Input != nil:
			source := &x.objects[index]
			source.reported = true
			readsItself = readsItself || source.relation.SameObject(&o.relation)
			result.Sources = append(result.Sources, x.sourceOf(t, source, rest[:n]))
		}
		rest = rest[n:]
	}
	// What a table takes from itself still comes from its older sources. A view holds no rows.
	result.Retires = x.plan.Statement == plan.CreateView || (x.plan.Statement == plan.CTAS || t.overwrite) && !readsItself
	return result, nil
}

// checkSize refuses a plan whose result would pass a limit, before any memory
// is spent on that result. Most plans are too small to need counting.
func (x *extraction) checkSize() error {
	walks := 0
	for i := range x.targets {
		walks += len(x.targets[i].values) + int(roleCount) + 2 // and one each for stages and viewed
	}
	if walks*len(x.leaves) <= lineage.MaxColumnPairs {
		return nil
	}
	x.onlyCounting = true
	for i := range x.targets {
		if err := x.findAll(&x.targets[i]); err != nil {
			return err
		}
	}
	x.onlyCounting, x.directPairs, x.otherFindings, x.graph.steps = false, 0, 0, 0
	return nil
}

// findAll gathers the findings of t in x.found.
func (x *extraction) findAll(t *target) error {
	x.found = emptied(x.found)
	o := &x.objects[t.object]
	for position, v := range t.values {
		if v == 0 {
			continue
		}
		like := finding{bearing: givesValue}
		if !o.isStage() {
			like.column = o.relation.Columns[position].Name
		}
		if err := x.find(v, like); err != nil {
			return err
		}
	}
	for r, flow := range indirectFlows {
		if err := x.find(t.scope.of(role(r)), finding{bearing: decidesRows, flow: flow}); err != nil {
			return err
		}
	}
	if err := x.find(t.scope.of(scanning), finding{bearing: isScanned}); err != nil {
		return err
	}
	if err := x.find(x.stages, finding{bearing: isScanned}); err != nil || x.plan.Statement != plan.CreateView {
		return err
	}
	return x.find(x.viewed, finding{bearing: isViewed})
}

// find adds a finding like the given one for each leaf that v reaches.
func (x *extraction) find(v vertex, like finding) error {
	leaves, ok := x.graph.resolve(v)
	if !ok {
		return overLimit("has values too entangled to resolve: expected at most %d steps", maxSteps)
	}
	for _, reached := range leaves {
		like.leaf = x.leaves[x.graph.leafNumber(reached.vertex)]
		if like.bearing == givesValue && like.object != gap {
			like.flow = directFlows[reached.strength]
			x.directPairs++
		} else {
			x.otherFindings++
		}
		if !x.onlyCounting {
			x.found = append(x.found, like)
		}
	}
	switch {
	case x.directPairs > lineage.MaxColumnPairs:
		return overLimit("has too many column pairs: expected at most %d", lineage.MaxColumnPairs)
	case x.otherFindings > lineage.MaxColumnPairs:
		return overLimit("has too many indirect column pairs and gaps: expected at most %d", lineage.MaxColumnPairs)
	}
	return nil
}

func overLimit(format string, limit int) error {
	return &lineage.RejectError{Class: lineage.OverLimit, Field: "/plan/writes", Reason: fmt.Sprintf(format, limit)}
}

func gapsOf(found []finding) []lineage.Gap {
	gaps := make([]lineage.Gap, len(found))
	for i, f := range found {
		gaps[i] = lineage.Gap{Column: f.column, Reason: f.name}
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
	source := lineage.Source{Relation: o.relation}
	// A write to a stage that lists no values unloads all that it scans.
	unloaded := x.objects[t.object].isStage() && (counts[givesValue] > 0 || t.values[0] == 0)
	if o.isStage() || unloaded {
		source.ObjectEdge = true
		return source
	}
	if counts[givesValue] > 0 {
		source.Columns = make([]lineage.ColumnEdge, 0, counts[givesValue])
	}
	// With one finding, a view's unused CTE scans the object and names no column.
	if counts[givesValue]+counts[decidesRows] == 0 && (counts[isScanned] > 0 || len(found) == 1) {
		source.Indirect = append(source.Indirect, lineage.IndirectEdge{Flow: lineage.Filter})
	}
	for i, f := range found {
		switch {
		case f.bearing == givesValue:
			source.Columns = append(source.Columns, lineage.ColumnEdge{Source: f.name, Target: f.column, Flow: f.flow})
		case f.bearing == decidesRows:
			source.Indirect = append(source.Indirect, lineage.IndirectEdge{Source: f.name, Flow: f.flow})
		case f.name != "" && (i == 0 || found[i-1].name != f.name):
			source.Indirect = append(source.Indirect, lineage.IndirectEdge{Source: f.name, Flow: lineage.Reference})
		}
	}
	return source
}
