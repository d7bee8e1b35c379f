package answer

import (
	"cmp"
	"context"

	"headwater/lineage"
	"headwater/pgstore"
)

// ColumnsPerNode keeps wide tables from swelling a picture. LookUp has them all.
const ColumnsPerNode = 40

// A PictureQuestion asks for the objects around one, for drawing.
type PictureQuestion struct {
	Name Name
	// Upstream and Downstream are the hops to take each way.
	Upstream, Downstream int
	Indirect             bool
	// Expand and Unfold name sides, as up:ID or down:ID. Pin names objects that no fold hides.
	Expand, Unfold, Pin []string
	// Lit is a column whose whole path is added. Without Object it is one of the start's.
	Lit     Node
	MaxRows int
}

// A Picture is a part of the graph that is small enough to draw.
type Picture struct {
	Start pgstore.Match `json:"start"`
	// Nodes begins with the start's object, and is empty if that is dropped.
	Nodes []PictureNode `json:"nodes"`
	Edges []PictureEdge `json:"edges"`
	Path  *ColumnPath   `json:"path"`
	// Truncated says that MaxNodes kept objects out.
	Truncated bool `json:"truncated"`
}

// A PictureNode is one object of a Picture.
type PictureNode struct {
	ID string `json:"id"`
	pgstore.Outline
	Reason     string        `json:"reason"`
	Upstream   PictureSide   `json:"upstream"`
	Downstream PictureSide   `json:"downstream"`
	Gaps       []pgstore.Gap `json:"gaps"`
	// Tags are those of the object and of its columns.
	Tags []pgstore.Tag `json:"tags,omitempty"`
}

// A PictureSide says how much of an object's sources or targets is shown.
type PictureSide struct {
	// Hidden counts the neighbours that are not in the picture.
	Hidden int  `json:"hidden"`
	Open   bool `json:"open"`
}

// A PictureLink holds the IDs of two objects.
type PictureLink struct {
	Source string `json:"source"`
	Target string `json:"target"`
}

// A PictureEdge is all the edges between two objects.
type PictureEdge struct {
	PictureLink
	Direct        bool             `json:"direct"`
	Flow          lineage.Flow     `json:"flow"`
	IndirectFlows []lineage.Flow   `json:"indirect_flows"`
	Kind          lineage.EdgeKind `json:"kind"`
	Replaced      bool             `json:"replaced"`
	// Through is what a bridge passed.
	Through []string `json:"through,omitempty"`
}

// Draw answers q.
func Draw(ctx context.Context, r *pgstore.Reader, q PictureQuestion) (*Picture, error) {
	start, err := q.Name.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	picture := &Picture{Start: start, Nodes: []PictureNode{}, Edges: []PictureEdge{}}
	if start.Status == StatusDropped {
		return picture, nil
	}
	n := &neighborhood{
		reader: r, indirect: q.Indirect,
		expanded: tally(q.Expand), unfolded: tally(q.Unfold), pinned: tally(q.Pin),
		reason: map[Node]string{}, links: map[side][]pgstore.Link{}, opened: map[side]bool{},
	}
	root := NodeOf(start).Whole()
	n.add(root, byHops)
	hops := map[pgstore.Direction]int{pgstore.Upstream: q.Upstream, pgstore.Downstream: q.Downstream}
	if err := n.walk(ctx, root, hops); err != nil {
		return nil, err
	}
	if err := n.expand(ctx); err != nil {
		return nil, err
	}
	lit := q.Lit
	if lit.Object == "" {
		lit = Node{Object: start.Object, Namespace: start.Namespace, Column: cmp.Or(lit.Column, start.Column)}
	}
	if lit.Column != "" {
		if picture.Path, err = n.light(ctx, lit.name(), q.MaxRows); err != nil {
			return nil, err
		}
	}
	if err := n.read(ctx, n.sides()); err != nil {
		return nil, err
	}
	picture.Edges, picture.Truncated = n.edges(), n.full
	picture.Nodes, err = n.nodes(ctx)
	return picture, err
}

func (n *neighborhood) nodes(ctx context.Context) ([]PictureNode, error) {
	nodes, byObject := make([]PictureNode, len(n.order)), map[Node]*PictureNode{}
	for i, object := range n.order {
		nodes[i] = PictureNode{
			ID: object.id(), Reason: n.reason[object], Gaps: []pgstore.Gap{},
			Upstream:   n.summary(side{object, pgstore.Upstream}),
			Downstream: n.summary(side{object, pgstore.Downstream}),
		}
		byObject[object] = &nodes[i]
	}
	outlines, err := n.reader.Outlines(ctx, objectsOf(n.order), ColumnsPerNode)
	if err != nil {
		return nil, err
	}
	for _, outline := range outlines {
		byObject[Node{Object: outline.Object, Namespace: outline.Namespace}].Outline = outline
	}
	tags, err := n.reader.TagsOf(ctx, objectsOf(n.order))
	if err != nil {
		return nil, err
	}
	for _, tag := range tags {
		node := byObject[Node{Object: tag.Object, Namespace: tag.Namespace}]
		node.Tags = append(node.Tags, tag)
	}
	gaps, err := n.reader.Gaps(ctx, objectsOf(n.order))
	for _, gap := range gaps {
		node := byObject[GapNode(gap).Whole()]
		node.Gaps = append(node.Gaps, gap)
	}
	return nodes, err
}

func (n *neighborhood) summary(s side) PictureSide {
	hidden := only(n.neighbors(s), func(neighbor Node) bool { return !n.shows(neighbor) })
	return PictureSide{Hidden: len(hidden), Open: n.opened[s]}
}

// edges returns every edge between two objects of the picture, walked or not.
func (n *neighborhood) edges() []PictureEdge {
	edges := []PictureEdge{}
	for _, target := range n.order {
		bySource := map[Node]int{}
		for _, link := range n.links[side{target, pgstore.Upstream}] {
			_, source := linkEnds(link, pgstore.Upstream)
			if !n.shows(source) {
				continue
			}
			if _, seen := bySource[source]; !seen {
				bySource[source] = len(edges)
				edges = append(edges, PictureEdge{PictureLink: PictureLink{source.id(), target.id()},
					IndirectFlows: []lineage.Flow{}, Kind: link.Kind, Replaced: link.Replaced, Through: link.Through})
			}
			edge := &edges[bySource[source]]
			if link.Flow == "" || link.Flow.Direct() {
				edge.Direct, edge.Flow, edge.Kind = true, link.Flow, link.Kind
				edge.Replaced, edge.Through = link.Replaced, link.Through
			} else {
				edge.IndirectFlows = append(edge.IndirectFlows, link.Flow)
			}
		}
	}
	return edges
}

func tally(values []string) map[string]int {
	counts := map[string]int{}
	for _, value := range values {
		counts[value]++
	}
	return counts
}
