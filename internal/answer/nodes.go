package answer

import (
	"slices"

	"headwater/internal/render"
	"headwater/lineage"
	"headwater/pgstore"
)

// The statuses that answers mark.
const (
	statusDropped  = "DROPPED"
	statusMasked   = "MASKED"
	statusReplaced = "REPLACED"
)

func nodeOf(m pgstore.Match) render.Node {
	return render.Node{Namespace: m.Namespace, Object: m.Object, Column: m.Column}
}

// objectOf returns n's object as the start of a walk.
func objectOf(n render.Node) pgstore.Match {
	return pgstore.Match{Namespace: n.Namespace, Object: n.Object}
}

func label(m pgstore.Match) string { return nodeOf(m).Label(lineage.Default) }

func sourceOf(e *pgstore.Edge) render.Node {
	return render.Node{Namespace: e.SourceNamespace, Object: e.Source, Column: e.SourceColumn}
}

func targetOf(e *pgstore.Edge) render.Node {
	return render.Node{Namespace: e.TargetNamespace, Object: e.Target, Column: e.TargetColumn}
}

func gapNode(g pgstore.Gap) render.Node {
	return render.Node{Namespace: g.TargetNamespace, Object: g.Target, Column: g.TargetColumn}
}

// ends returns first the end of e that a walk meets first.
func ends(e *pgstore.Edge, direction pgstore.Direction) (near, far render.Node) {
	if direction == pgstore.Upstream {
		return targetOf(e), sourceOf(e)
	}
	return sourceOf(e), targetOf(e)
}

// nodesOf returns start and both ends of every edge.
func nodesOf(start pgstore.Match, edges []pgstore.Edge) []render.Node {
	nodes := []render.Node{nodeOf(start)}
	for i := range edges {
		nodes = append(nodes, sourceOf(&edges[i]), targetOf(&edges[i]))
	}
	return unique(nodes)
}

func objectsOf(nodes []render.Node) []pgstore.Match {
	return unique(each(nodes, objectOf))
}

// gapsAt returns the gaps that concern the nodes: those of a column and of its
// whole object, and for an object, all of its gaps.
func gapsAt(nodes []render.Node, gaps []pgstore.Gap) map[render.Node][]pgstore.Gap {
	byNode, byObject := map[render.Node][]pgstore.Gap{}, map[render.Node][]pgstore.Gap{}
	for _, gap := range gaps {
		n := gapNode(gap)
		byNode[n] = append(byNode[n], gap)
		byObject[n.Whole()] = append(byObject[n.Whole()], gap)
	}
	at := map[render.Node][]pgstore.Gap{}
	for _, n := range nodes {
		if at[n] = byObject[n]; n.Column != "" {
			at[n] = slices.Concat(byNode[n], byNode[n.Whole()])
		}
	}
	return at
}

// graphOf draws edges, with their statuses and the gaps that concern them.
func graphOf(start pgstore.Match, edges []pgstore.Edge, gaps []pgstore.Gap) *render.Graph {
	g := &render.Graph{Start: nodeOf(start), Gaps: map[render.Node][]string{}, Masked: map[render.Node]bool{}}
	g.Masked[g.Start] = start.Status == statusMasked
	for i := range edges {
		e := &edges[i]
		source, target := sourceOf(e), targetOf(e)
		g.Edges = append(g.Edges, render.Edge{Source: source, Target: target, Flow: e.Flow, Replaced: e.SourceStatus == statusReplaced})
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
