package text

import (
	"slices"
	"strings"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// An Edge links two nodes. Its Flow is empty where only the objects are known.
type Edge struct {
	Source, Target answer.Node
	Flow           lineage.Flow
	// Replaced says that the source stands in for a dropped one of its name.
	Replaced bool
	// Through is what a bridge passed.
	Through []string
}

// A Graph is what a walk from Start found.
type Graph struct {
	Start    answer.Node
	Upstream bool
	// Edges keep their order among the children of a node.
	Edges []Edge
	// Gaps says why some sources of a node are unknown.
	Gaps map[answer.Node][]string
	// Masked holds the masked columns.
	Masked map[answer.Node]bool
	// More holds the nodes at which the walk stopped though it could go on.
	More map[answer.Node]bool
}

// A link is all the edges between two nodes.
type link struct {
	source, target answer.Node
	flows          []lineage.Flow
	direct         bool
	replaced       bool
	through        []string
}

func (g *Graph) links() []*link {
	var links []*link
	byEnds := map[[2]answer.Node]*link{}
	for _, edge := range g.Edges {
		l := byEnds[[2]answer.Node{edge.Source, edge.Target}]
		if l == nil {
			l = &link{source: edge.Source, target: edge.Target}
			byEnds[[2]answer.Node{edge.Source, edge.Target}] = l
			links = append(links, l)
		}
		l.through = answer.Unique(append(l.through, edge.Through...))
		l.replaced = l.replaced || edge.Replaced
		l.direct = l.direct || edge.Flow == "" || edge.Flow.Direct()
		switch {
		case edge.Flow == "" || slices.Contains(l.flows, edge.Flow):
		case edge.Flow.Direct():
			l.flows = slices.Insert(l.flows, 0, edge.Flow)
		default:
			l.flows = append(l.flows, edge.Flow)
		}
	}
	return links
}

func (l *link) flowText() string {
	return joinFlows(l.flows, ", ")
}

func joinFlows(flows []lineage.Flow, separator string) string {
	return strings.Join(answer.Each(flows, func(f lineage.Flow) string { return string(f) }), separator)
}

// bridgeMark says what a bridge passed. It is empty for any other edge.
func bridgeMark(through []string) string {
	if len(through) == 0 {
		return ""
	}
	return "(through " + terminal.List(through) + ")"
}

// graphOf draws edges, with their statuses and the gaps that concern them.
func graphOf(start pgstore.Match, edges []pgstore.Edge, gaps []pgstore.Gap, more map[answer.Node]bool) *Graph {
	g := &Graph{Start: answer.NodeOf(start), Gaps: map[answer.Node][]string{}, Masked: map[answer.Node]bool{},
		More: more}
	g.Masked[g.Start] = start.Status == answer.StatusMasked
	for _, e := range edges {
		source, target := answer.SourceOf(e), answer.TargetOf(e)
		g.Edges = append(g.Edges, Edge{Source: source, Target: target, Flow: e.Flow,
			Replaced: e.SourceStatus == answer.StatusReplaced, Through: e.Process.Through})
		g.Masked[source] = g.Masked[source] || e.SourceStatus == answer.StatusMasked
		g.Masked[target] = g.Masked[target] || e.TargetStatus == answer.StatusMasked
	}
	for n, gaps := range answer.GapsAt(answer.NodesOf(start, edges), gaps) {
		g.Gaps[n] = answer.Unique(answer.Each(gaps, func(gap pgstore.Gap) string {
			if gap.TargetColumn != "" && n.Column == "" {
				return lineage.QuoteName(gap.TargetColumn) + ": " + gap.Reason
			}
			return gap.Reason
		}))
	}
	return g
}

// ends returns first the end of l that a walk meets first.
func (g *Graph) ends(l *link) (near, far answer.Node) {
	if g.Upstream {
		return l.target, l.source
	}
	return l.source, l.target
}
