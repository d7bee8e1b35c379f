package substrait

import (
	"slices"

	"headwater/history/plan"
	"headwater/lineage"
)

// A tree is one of a plan's top-level relations.
type tree struct {
	*message
	rels, expressions []*message

	entered, active bool
	// cte and output are set once the tree is lowered for good.
	cte    string
	output row
}

func (l *lowering) lowerPlan() {
	if len(l.trees) == 0 {
		l.root.rejectField("relations", "is missing: expected a Substrait plan with at least one relation")
	}
	// Roots go first, and then the later trees, so that a shared subtree is met
	// through its references, where its outer references have a meaning.
	var queries []*tree
	for _, roots := range []bool{true, false} {
		for _, t := range slices.Backward(l.trees) {
			if t.has("root") != roots || t.entered {
				continue
			}
			before := l.targets
			if t.cte, t.output = l.lowerTree(t); l.targets == before && (roots || len(queries) == 0) {
				queries = append(queries, t)
			}
		}
	}
	switch given := l.source.Target != nil || l.source.Statement != ""; {
	case l.targets > 0 && given:
		panic(envelopeError{lineage.Invalidf("/target", "is not expected, nor is a statement: the plan names its own target")})
	case l.targets > 0:
	case len(queries) > 1:
		l.root.rejectField("relations", "has %d queries: expected one for the event's target", len(queries))
	case l.source.Target == nil:
		panic(envelopeError{lineage.Invalidf("/target", "is missing: expected the relation that takes the result, since the plan names none")})
	default:
		l.storeQuery(queries[0])
	}
	if l.plan.Statement == "" {
		l.plan.Statement = plan.Other
	}
	l.dropUnusedColumns()
}

func (l *lowering) lowerTree(t *tree) (cte string, output row) {
	enclosing := l.tree
	l.tree, t.entered, t.active = t, true, true
	cte = l.inCTE(func() {
		if root := t.get("root"); root != nil {
			output = l.input(root, "input")
		} else {
			output = l.input(t.message, "rel")
		}
	})
	l.tree, t.active = enclosing, false
	return cte, output
}

// sharedSubtree lowers a tree once, unless it refers to rows outside itself.
func (l *lowering) sharedSubtree(m *message) row {
	ordinal := m.number("subtree_ordinal")
	if ordinal < 0 || ordinal >= int64(len(l.trees)) {
		m.rejectField("subtree_ordinal", "is %d, out of range: expected an index into the plan's %d relations", ordinal, len(l.trees))
	}
	t := l.trees[ordinal]
	if t.active {
		m.rejectField("subtree_ordinal", "is %d, which contains this reference: expected no cycle", ordinal)
	}
	cte, output := t.cte, t.output
	if cte == "" {
		usedBefore := l.outermostUsed
		l.outermostUsed = len(l.outer)
		if cte, output = l.lowerTree(t); l.outermostUsed == len(l.outer) {
			t.cte, t.output = cte, output
		}
		l.outermostUsed = min(l.outermostUsed, usedBefore)
	}
	l.add(reading(cte))
	return output
}

// detached returns the subtree whose ordinal the named field of m gives.
func detached(subtrees []*message, m *message, field string) *message {
	ordinal := m.number(field)
	if ordinal < 0 || ordinal >= int64(len(subtrees)) {
		m.rejectField(field, "is %d, out of range: expected an index into %d detached subtrees", ordinal, len(subtrees))
	}
	return subtrees[ordinal]
}
