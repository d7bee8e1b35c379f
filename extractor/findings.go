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
	// leaf is an index into extraction.leaves.
	leaf int32
	// column is the position of the written column, for a value.
	column   int32
	bearing  bearing
	strength strength
	// role is set where the leaf decides rows.
	role uint8
}

// A bearing is the way in which a leaf matters, strongest first.
type bearing uint8

const (
	givesValue bearing = iota
	decidesRows
	isScanned
	isViewed
)

// rolesByFlow are the roles that have a flow, in the order of the flows' names.
var rolesByFlow = [...]role{filtering, grouping, joining, sorting}

// walks returns the most vertices that the targets will resolve.
func (x *extraction) walks() (count int) {
	for i := range x.targets {
		count += len(x.targets[i].values) + int(roleCount) + 2 // and one each for stages and viewed
	}
	return count
}

// checkSize refuses a plan whose result would pass a limit, before any memory
// is spent on that result. Most plans are too small to need counting.
func (x *extraction) checkSize() error {
	if x.walks()*len(x.leaves) <= lineage.MaxColumnPairs {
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

// findAll gathers the findings of t in x.found, in order of bearing, then of
// the written column's name, then of flow.
func (x *extraction) findAll(t *target) error {
	x.found = x.found[:0]
	for _, position := range x.writtenByName(t) {
		if err := x.find(t.values[position], finding{bearing: givesValue, column: position}); err != nil {
			return err
		}
	}
	for _, r := range rolesByFlow {
		if err := x.find(t.scope.of(r), finding{bearing: decidesRows, role: uint8(r)}); err != nil {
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

// writtenByName returns the positions of t's written columns, in x.indexes.
func (x *extraction) writtenByName(t *target) []int32 {
	x.indexes = x.indexes[:0]
	for position, v := range t.values {
		if v != 0 {
			x.indexes = append(x.indexes, int32(position))
		}
	}
	columns := x.objects[t.object].relation.Columns
	slices.SortFunc(x.indexes, func(a, b int32) int { return strings.Compare(columns[a].Name, columns[b].Name) })
	return x.indexes
}

// find adds a finding like the given one for each leaf that v reaches.
func (x *extraction) find(v vertex, like finding) error {
	leaves, ok := x.graph.resolve(v)
	if !ok {
		return overLimit("has values too entangled to resolve: expected at most %d steps", maxSteps)
	}
	for _, reached := range leaves {
		like.leaf, like.strength = x.graph.leafNumber(reached.vertex), reached.strength
		if like.bearing == givesValue && x.leaves[like.leaf].object != gap {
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

// sortByLeaf orders x.found by object and then by name, and keeps the order
// within each leaf. It is a counting sort, so names are compared only between
// distinct leaves.
func (x *extraction) sortByLeaf() {
	leaves, distinct := x.leaves, x.indexes[:0]
	for _, f := range x.found {
		if leaves[f.leaf].slot++; leaves[f.leaf].slot == 1 {
			distinct = append(distinct, f.leaf)
		}
	}
	slices.SortFunc(distinct, func(i, j int32) int {
		a, b := &leaves[i], &leaves[j]
		if a.object != b.object {
			return cmp.Compare(a.object, b.object)
		}
		return strings.Compare(a.name, b.name)
	})
	var start int32
	for _, i := range distinct {
		leaves[i].slot, start = start, start+leaves[i].slot
	}
	sorted := slices.Grow(x.spare[:0], len(x.found))[:len(x.found)]
	for _, f := range x.found {
		sorted[leaves[f.leaf].slot] = f
		leaves[f.leaf].slot++
	}
	for _, i := range distinct {
		leaves[i].slot = 0
	}
	x.found, x.spare, x.indexes = sorted, x.found, distinct
}
