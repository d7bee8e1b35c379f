package extractor

import "headwater/lineage"

// A vertex is an index into a graph. Zero is none.
type vertex int32

// A strength ranks the direct flows. A path is as strong as its strongest edge,
// and of several paths the strongest counts.
type strength uint8

const (
	copied strength = iota + 1
	transformed
	aggregated
)

var directFlows = [...]lineage.Flow{
	copied: lineage.Identity, transformed: lineage.Transformation, aggregated: lineage.Aggregation,
}

// A graph says what each value is made from. No walk over it recurses, since a
// flat plan may chain any number of symbols.
type graph struct {
	vertices []vertexState
	// edges holds one linked list for each vertex. Index zero ends a list.
	edges []edge
	// order lists the vertices so that each comes after all that it reaches.
	order []vertex
	// remembered holds the leaves of the vertices that are resolved for good.
	remembered []reach
	// walks numbers the current walk, and steps counts the work of all of them.
	walks   int32
	steps   int
	pending []reach
	reached []reach
	frames  []frame
	open    []vertex
}

type vertexState struct {
	firstEdge int32
	// leaf is one more than the caller's number for a leaf, and otherwise zero.
	leaf int32

	// Finding cycles.
	number, lowest int32
	component      vertex

	// Finding shared values.
	owner       vertex
	ownedEdges  int32
	from, until int32
	resolved    bool

	// Walking.
	strength strength
	walk     int32
}

type edge struct {
	to       vertex
	next     int32
	strength strength
}

// A reach is a vertex, with the strength of the way to it.
type reach struct {
	vertex   vertex
	strength strength
}

func (g *graph) reset() {
	g.vertices, g.edges = append(g.vertices[:0], vertexState{}), append(g.edges[:0], edge{})
	g.order, g.remembered, g.walks, g.steps = g.order[:0], g.remembered[:0], 0, 0
}

func (g *graph) add() vertex { return g.addLeaf(-1) }

func (g *graph) addLeaf(number int32) vertex {
	g.vertices = append(g.vertices, vertexState{leaf: number + 1})
	return vertex(len(g.vertices) - 1)
}

func (g *graph) leafNumber(v vertex) int32 { return g.vertices[v].leaf - 1 }

func (g *graph) link(from, to vertex, s strength) {
	g.edges = append(g.edges, edge{to: to, next: g.vertices[from].firstEdge, strength: s})
	g.vertices[from].firstEdge = int32(len(g.edges) - 1)
}

func (g *graph) lastLinked(from vertex) vertex { return g.edges[g.vertices[from].firstEdge].to }

// worthPreparing reports whether so many walks could be slow without prepare.
// Their results are the same either way.
func (g *graph) worthPreparing(walks int) bool {
	const fewSteps = 1 << 13
	return walks*len(g.edges) > fewSteps
}

// prepare readies the finished graph for resolve, in linear time.
func (g *graph) prepare() {
	g.removeCycles()
	g.rememberShared()
}
