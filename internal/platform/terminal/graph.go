package terminal

import (
	"slices"
	"strings"

	"headwater/lineage"
)

// A Node is a column, or with an empty Column an object as a whole.
type Node struct {
	Namespace string
	// Object is a qualified name, already quoted.
	Object string
	// Column is a bare name.
	Column string
}

// Whole returns the node of n's object.
func (n Node) Whole() Node { return Node{Namespace: n.Namespace, Object: n.Object} }

// Label returns n's full name, followed by its namespace unless that is home.
func (n Node) Label(home string) string {
	label := n.Object
	if n.Column != "" {
		label += "." + lineage.QuoteName(n.Column)
	}
	if n.Namespace != home && n.Namespace != "" {
		label += " [" + n.Namespace + "]"
	}
	return label
}

// An Edge links two nodes. Its Flow is empty where only the objects are known.
type Edge struct {
	Source, Target Node
	Flow           lineage.Flow
	// Replaced says that the source stands in for a dropped one of its name.
	Replaced bool
}

// A Graph is what a walk from Start found.
type Graph struct {
	Start    Node
	Upstream bool
	// Edges keep their order among the children of a node.
	Edges []Edge
	// Gaps says why some sources of a node are unknown.
	Gaps map[Node][]string
	// Masked holds the masked columns.
	Masked map[Node]bool
	// More holds the nodes at which the walk stopped though it could go on.
	More map[Node]bool
}

// A link is all the edges between two nodes.
type link struct {
	source, target Node
	flows          []lineage.Flow
	direct         bool
	replaced       bool
}

func (g *Graph) links() []*link {
	var links []*link
	byEnds := map[[2]Node]*link{}
	for _, edge := range g.Edges {
		l := byEnds[[2]Node{edge.Source, edge.Target}]
		if l == nil {
			l = &link{source: edge.Source, target: edge.Target}
			byEnds[[2]Node{edge.Source, edge.Target}] = l
			links = append(links, l)
		}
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
	words := make([]string, len(l.flows))
	for i, flow := range l.flows {
		words[i] = string(flow)
	}
	return strings.Join(words, ", ")
}

// ends returns first the end of l that a walk meets first.
func (g *Graph) ends(l *link) (near, far Node) {
	if g.Upstream {
		return l.target, l.source
	}
	return l.source, l.target
}
