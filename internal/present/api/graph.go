package api

import (
	"cmp"
	"context"
	"slices"

	"headwater/lineage"
	"headwater/pgstore"
)

const (
	defaultHops = 2
	// columnsPerNode keeps wide tables from swelling a picture. /object has them all.
	columnsPerNode = 40
)

type graphAnswer struct {
	Start pgstore.Match `json:"start"`
	// Nodes begins with the start's object, and is empty if that is dropped.
	Nodes []graphNode `json:"nodes"`
	Edges []graphEdge `json:"edges"`
	Path  *columnPath `json:"path"`
	// Truncated says that maxNodes kept objects out.
	Truncated bool `json:"truncated"`
}

type graphNode struct {
	ID string `json:"id"`
	pgstore.Outline
	Reason     string        `json:"reason"`
	Upstream   nodeSide      `json:"upstream"`
	Downstream nodeSide      `json:"downstream"`
	Gaps       []pgstore.Gap `json:"gaps"`
}

type nodeSide struct {
	// Hidden counts the neighbours that are not in the picture.
	Hidden int  `json:"hidden"`
	Open   bool `json:"open"`
}

type graphEdge struct {
	Source        string           `json:"source"`
	Target        string           `json:"target"`
	Direct        bool             `json:"direct"`
	Flow          lineage.Flow     `json:"flow"`
	IndirectFlows []lineage.Flow   `json:"indirect_flows"`
	Kind          lineage.EdgeKind `json:"kind"`
	Replaced      bool             `json:"replaced"`
}

func (s *server) graph(p *parameters) question {
	ref := p.reference()
	hops := map[pgstore.Direction]int{
		pgstore.Upstream:   p.number("upstream", defaultHops, 0, pgstore.DefaultDistance),
		pgstore.Downstream: p.number("downstream", defaultHops, 0, pgstore.DefaultDistance),
	}
	n := &neighborhood{
		indirect: p.flag("indirect"),
		expanded: tally(p.list("expand", maxNodes)),
		unfolded: tally(p.list("unfold", maxNodes)),
		pinned:   tally(p.list("pin", maxNodes)),
		reason:   map[key]string{}, links: map[side][]pgstore.Link{}, opened: map[side]bool{},
	}
	lit := pgstore.Match{Column: p.text("column"), Object: p.text("column_object"), Namespace: p.text("column_namespace")}
	if lit.Column == "" && lit.Object+lit.Namespace != "" {
		p.fail("column_object and column_namespace need column")
	}
	return func(ctx context.Context, r *pgstore.Reader) (any, error) {
		n.reader = r
		start, err := ref.resolve(ctx, r)
		if err != nil {
			return nil, err
		}
		answer := graphAnswer{Start: start, Nodes: []graphNode{}, Edges: []graphEdge{}}
		if start.Status == dropped {
			return answer, nil
		}
		root := key{start.Namespace, start.Object}
		n.add(root, byHops)
		if err := n.walk(ctx, root, hops); err != nil {
			return nil, err
		}
		if lit.Object == "" {
			lit = pgstore.Match{Object: start.Object, Namespace: start.Namespace, Column: cmp.Or(lit.Column, start.Column)}
		}
		if err := n.expand(ctx); err != nil {
			return nil, err
		}
		if lit.Column != "" {
			if answer.Path, err = s.light(ctx, n, referenceTo(lit)); err != nil {
				return nil, err
			}
		}
		if err := n.read(ctx, n.sides()); err != nil {
			return nil, err
		}
		answer.Edges, answer.Truncated = n.edges(), n.full
		answer.Nodes, err = n.nodes(ctx)
		return answer, err
	}
}

func (n *neighborhood) nodes(ctx context.Context) ([]graphNode, error) {
	nodes, objects := make([]graphNode, len(n.order)), make([]pgstore.Match, len(n.order))
	byKey := map[key]*graphNode{}
	for i, object := range n.order {
		nodes[i] = graphNode{
			ID: object.id(), Reason: n.reason[object], Gaps: []pgstore.Gap{},
			Upstream: n.summary(side{object, pgstore.Upstream}), Downstream: n.summary(side{object, pgstore.Downstream}),
		}
		objects[i], byKey[object] = object.match(), &nodes[i]
	}
	outlines, err := n.reader.Outlines(ctx, objects, columnsPerNode)
	if err != nil {
		return nil, err
	}
	for _, outline := range outlines {
		byKey[key{outline.Namespace, outline.Object}].Outline = outline
	}
	gaps, err := n.reader.Gaps(ctx, objects)
	for _, gap := range gaps {
		node := byKey[key{gap.TargetNamespace, gap.Target}]
		node.Gaps = append(node.Gaps, gap)
	}
	return nodes, err
}

func (n *neighborhood) summary(s side) nodeSide {
	return nodeSide{Hidden: len(slices.DeleteFunc(n.neighbors(s), n.shows)), Open: n.opened[s]}
}

// edges returns every edge between two objects of the picture, walked or not.
func (n *neighborhood) edges() []graphEdge {
	edges := []graphEdge{}
	for _, target := range n.order {
		bySource := map[key]int{}
		for _, link := range n.links[side{target, pgstore.Upstream}] {
			source := key{link.SourceNamespace, link.Source}
			if !n.shows(source) {
				continue
			}
			if _, seen := bySource[source]; !seen {
				bySource[source] = len(edges)
				edges = append(edges, graphEdge{Source: source.id(), Target: target.id(),
					IndirectFlows: []lineage.Flow{}, Kind: link.Kind, Replaced: link.Replaced})
			}
			edge := &edges[bySource[source]]
			if link.Flow == "" || link.Flow.Direct() {
				edge.Direct, edge.Flow, edge.Kind, edge.Replaced = true, link.Flow, link.Kind, link.Replaced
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
