package answer

import (
	"slices"

	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// The statuses that answers mark.
const (
	statusDropped  = "DROPPED"
	statusMasked   = "MASKED"
	statusReplaced = "REPLACED"
)

func nodeOf(m pgstore.Match) terminal.Node {
	return terminal.Node{Namespace: m.Namespace, Object: m.Object, Column: m.Column}
}

// objectOf returns n's object as the start of a walk.
func objectOf(n terminal.Node) pgstore.Match {
	return pgstore.Match{Namespace: n.Namespace, Object: n.Object}
}

func label(m pgstore.Match) string { return nodeOf(m).Label(lineage.Default) }

func sourceOf(e *pgstore.Edge) terminal.Node {
	return terminal.Node{Namespace: e.SourceNamespace, Object: e.Source, Column: e.SourceColumn}
}

func targetOf(e *pgstore.Edge) terminal.Node {
	return terminal.Node{Namespace: e.TargetNamespace, Object: e.Target, Column: e.TargetColumn}
}

func gapNode(g pgstore.Gap) terminal.Node {
	return terminal.Node{Namespace: g.TargetNamespace, Object: g.Target, Column: g.TargetColumn}
}

// ends returns first the end of e that a walk meets first.
func ends(e *pgstore.Edge, direction pgstore.Direction) (near, far terminal.Node) {
	if direction == pgstore.Upstream {
		return targetOf(e), sourceOf(e)
	}
	return sourceOf(e), targetOf(e)
}

// nodesOf returns start and both ends of every edge.
func nodesOf(start pgstore.Match, edges []pgstore.Edge) []terminal.Node {
	nodes := []terminal.Node{nodeOf(start)}
	for i := range edges {
		nodes = append(nodes, sourceOf(&edges[i]), targetOf(&edges[i]))
	}
	return unique(nodes)
}

func objectsOf(nodes []terminal.Node) []pgstore.Match {
	return unique(each(nodes, objectOf))
}

// gapsAt returns the gaps that concern the nodes: those of a column and of its
// whole object, and for an object, all of its gaps.
func gapsAt(nodes []terminal.Node, gaps []pgstore.Gap) map[terminal.Node][]pgstore.Gap {
	byNode, byObject := map[terminal.Node][]pgstore.Gap{}, map[terminal.Node][]pgstore.Gap{}
	for _, gap := range gaps {
		n := gapNode(gap)
		byNode[n] = append(byNode[n], gap)
		byObject[n.Whole()] = append(byObject[n.Whole()], gap)
	}
	at := map[terminal.Node][]pgstore.Gap{}
	for _, n := range nodes {
		if at[n] = byObject[n]; n.Column != "" {
			at[n] = slices.Concat(byNode[n], byNode[n.Whole()])
		}
	}
	return at
}

// graphOf draws edges, with their statuses and the gaps that concern them.
func graphOf(start pgstore.Match, edges []pgstore.Edge, gaps []pgstore.Gap) *terminal.Graph {
	g := &terminal.Graph{Start: nodeOf(start), Gaps: map[terminal.Node][]string{}, Masked: map[terminal.Node]bool{}}
	g.Masked[g.Start] = start.Status == statusMasked
	for i := range edges {
		e := &edges[i]
		source, target := sourceOf(e), targetOf(e)
		g.Edges = append(g.Edges, terminal.Edge{Source: source, Target: target, Flow: e.Flow, Replaced: e.SourceStatus == statusReplaced})
		g.Masked[source] = g.Masked[source] || e.SourceStatus == statusMasked
		g.Masked[target] = g.Masked[target] || e.TargetStatus == statusMasked
	}
	for n, gaps := range gapsAt(nodesOf(start, edges), gaps) {
		g.Gaps[n] = unique(each(gaps, func(gap pgstore.Gap) string {
			if gap.TargetColumn != "" && n.Column == "" {
				return lineage.QuoteName(gap.TargetColumn) + ": " + gap.Reason
			}
			return gap.Reason
		}))
	}
	return g
}

// each returns f of every item. Like unique it never returns nil, so that the
// result is an array in JSON.
func each[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// unique keeps the first of each value.
func unique[T comparable](items []T) []T {
	kept, seen := []T{}, map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}
