// Package extractor finds the lineage of a bound plan. It does no I/O and reads
// no clock. docs/reference/rules.md gives its rules.
//
// It works in two phases. The first walks the plan and defines every symbol in
// a graph whose leaves are base columns. The second resolves each written value
// to the leaves that it reaches.
package extractor

import (
	"sync"

	"headwater/history/plan"
	"headwater/lineage"
)

// Extract validates p and returns its lineage. Every error is a
// *lineage.RejectError. The result shares p's column lists, so neither may be
// changed afterwards.
func Extract(p *plan.Plan) (*lineage.QueryLineage, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	x := newExtraction(p)
	defer x.release()
	x.identifyObjects()
	x.definePlan()
	if x.graph.worthPreparing(x.walks()) {
		x.graph.prepare()
	}
	if err := x.checkSize(); err != nil {
		return nil, err
	}

	result := &lineage.QueryLineage{
		Kind: kindOf(p.Statement), ViewsBindIDs: p.ViewsBindIDs, FollowRebuilds: p.FollowRebuilds,
	}
	for i := range x.targets {
		target, err := x.resolveTarget(&x.targets[i])
		if err != nil {
			return nil, err
		}
		result.Targets = append(result.Targets, target)
	}
	for i := range x.objects {
		if o := &x.objects[i]; !o.reported {
			if result.Mentions == nil {
				result.Mentions = make([]lineage.Relation, 0, len(x.objects)-i)
			}
			result.Mentions = append(result.Mentions, o.relation)
		}
	}
	return result, nil
}

func kindOf(statement plan.Statement) lineage.EdgeKind {
	switch statement {
	case plan.CTAS:
		return lineage.CTAS
	case plan.CreateView:
		return lineage.CreateView
	default:
		return lineage.DML
	}
}

// An extraction is the state of one Extract. Its memory is reused by the next.
type extraction struct {
	plan  *plan.Plan
	graph graph

	objects []object
	// objectOf maps an index into the plan's relations to one into objects, or to skipped.
	objectOf  []int32
	addresses map[address]int32

	leaves  []leaf
	gaps    map[string]vertex
	symbols symbolTable
	ctes    map[string]scope
	// earlyUses are uses of symbols whose scope was not yet known.
	earlyUses []symbolUse
	// viewed reaches all that a view's definition scans, and stages every scanned stage.
	viewed, stages vertex
	// behindView is set while a CTE of a scanned view is defined, which adds to neither.
	behindView bool
	targets    []target

	found, spare               []finding
	indexes                    []int32
	directPairs, otherFindings int
	onlyCounting               bool
}

var extractions = sync.Pool{New: func() any {
	return &extraction{addresses: map[address]int32{}, gaps: map[string]vertex{}, ctes: map[string]scope{}}
}}

func newExtraction(p *plan.Plan) *extraction {
	x := extractions.Get().(*extraction)
	x.plan = p
	x.graph.reset()
	return x
}

func (x *extraction) release() {
	const maxKeptVertices = 1 << 16
	if len(x.graph.vertices)+len(x.graph.edges) > maxKeptVertices {
		return
	}
	clear(x.addresses)
	clear(x.gaps)
	clear(x.ctes)
	x.symbols.reset()
	*x = extraction{
		graph: x.graph, addresses: x.addresses, gaps: x.gaps, ctes: x.ctes, symbols: x.symbols,
		objects: emptied(x.objects), objectOf: x.objectOf[:0], leaves: emptied(x.leaves),
		earlyUses: x.earlyUses[:0], targets: emptied(x.targets),
		found: x.found[:0], spare: x.spare, indexes: x.indexes,
	}
	extractions.Put(x)
}

func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}
