package answer

import (
	"cmp"
	"slices"
	"strings"

	"headwater/pgstore"
)

// The statuses that answers mark.
const (
	StatusDropped  = "DROPPED"
	StatusMasked   = "MASKED"
	StatusReplaced = "REPLACED"
)

// A Node is a column, or with an empty Column an object as a whole.
type Node struct {
	// Object is a qualified name, already quoted, and Column a bare name.
	Object    string `json:"object"`
	Column    string `json:"column_name"`
	Namespace string `json:"namespace"`
}

// A Link is the two ends of an edge.
type Link struct {
	Source Node `json:"source"`
	Target Node `json:"target"`
}

// NodeOf returns the node that a name was resolved to.
func NodeOf(m pgstore.Match) Node { return Node{m.Object, m.Column, m.Namespace} }

// SourceOf returns the node that an edge leaves.
func SourceOf(e pgstore.Edge) Node { return Node{e.Source, e.SourceColumn, e.SourceNamespace} }

// TargetOf returns the node that an edge enters.
func TargetOf(e pgstore.Edge) Node { return Node{e.Target, e.TargetColumn, e.TargetNamespace} }

// GapNode returns the node whose sources a gap leaves unknown.
func GapNode(g pgstore.Gap) Node { return Node{g.Target, g.TargetColumn, g.TargetNamespace} }

// Whole returns the node of n's object.
func (n Node) Whole() Node { return Node{Object: n.Object, Namespace: n.Namespace} }

// Label returns n's full name, followed by its namespace unless that is home.
func (n Node) Label(home string) string {
	if n.Namespace != home && n.Namespace != "" {
		return n.match().Name() + " [" + n.Namespace + "]"
	}
	return n.match().Name()
}

func (n Node) match() pgstore.Match {
	return pgstore.Match{Object: n.Object, Column: n.Column, Namespace: n.Namespace}
}

func (n Node) compare(other Node) int {
	return cmp.Or(cmp.Compare(n.Object, other.Object), cmp.Compare(n.Namespace, other.Namespace),
		cmp.Compare(n.Column, other.Column))
}

// overlaps reports whether two nodes are one, or an object and its column.
func (n Node) overlaps(other Node) bool {
	return n == other || n == other.Whole() || n.Whole() == other
}

// Ends returns first the end of e that a walk meets first.
func Ends(e pgstore.Edge, direction pgstore.Direction) (near, far Node) {
	if direction == pgstore.Upstream {
		return TargetOf(e), SourceOf(e)
	}
	return SourceOf(e), TargetOf(e)
}

// NodesOf returns start and both ends of every edge.
func NodesOf(start pgstore.Match, edges []pgstore.Edge) []Node {
	nodes := []Node{NodeOf(start)}
	for _, e := range edges {
		nodes = append(nodes, SourceOf(e), TargetOf(e))
	}
	return Unique(nodes)
}

// objectsOf returns the objects that the nodes lie in.
func objectsOf(nodes []Node) []pgstore.Match {
	return Each(Unique(Each(nodes, Node.Whole)), Node.match)
}

// GapsAt returns the gaps that concern each node: those of a column and of its
// whole object, and for an object, all of its gaps.
func GapsAt(nodes []Node, gaps []pgstore.Gap) map[Node][]pgstore.Gap {
	byNode, byObject := map[Node][]pgstore.Gap{}, map[Node][]pgstore.Gap{}
	for _, gap := range gaps {
		n := GapNode(gap)
		byNode[n] = append(byNode[n], gap)
		byObject[n.Whole()] = append(byObject[n.Whole()], gap)
	}
	at := map[Node][]pgstore.Gap{}
	for _, n := range nodes {
		if n.Column == "" {
			at[n] = byObject[n]
		} else {
			at[n] = slices.Concat(byNode[n], byNode[n.Whole()])
		}
	}
	return at
}

// Tails returns a qualified name, then what is left of it without each of its
// leading parts. A dot within quotes separates nothing.
func Tails(name string) []string {
	tails, quoted := []string{name}, false
	if strings.HasPrefix(name, "@") {
		return tails
	}
	for i, r := range name {
		if r == '"' {
			quoted = !quoted
		} else if r == '.' && !quoted {
			tails = append(tails, name[i+1:])
		}
	}
	return tails
}
