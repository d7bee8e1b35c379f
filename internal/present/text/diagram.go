package text

import (
	"strconv"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
)

// maxLabel keeps a box readable, and a string within what Graphviz will read.
const maxLabel = 200

// A diagram is a Graph as boxes and arrows. Its IDs are made up, so that users'
// text appears only in labels, which are Safe but not yet escaped.
type diagram struct {
	groups []*group
	arrows []arrow
}

// A group holds the boxes of one object. It has a label, and is drawn as a
// frame, only where columns are shown.
type group struct {
	id, label string
	boxes     []box
}

type box struct {
	id, label  string
	start, gap bool
}

type arrow struct {
	from, to, label string
	dashed          bool
}

func (g *Graph) diagram() *diagram {
	links := g.links()
	nodes := []answer.Node{g.Start}
	for _, l := range links {
		nodes = append(nodes, l.source, l.target)
	}
	framed := map[answer.Node]bool{}
	for _, n := range nodes {
		framed[n.Whole()] = framed[n.Whole()] || n.Column != ""
	}

	var d diagram
	ids, groups := map[answer.Node]string{}, map[answer.Node]*group{}
	for _, n := range nodes {
		if ids[n] != "" {
			continue
		}
		ids[n] = "n" + strconv.Itoa(len(ids))
		object := terminal.Clip(terminal.Safe(n.Whole().Label(g.Start.Namespace)), maxLabel)
		in := groups[n.Whole()]
		if in == nil {
			in = &group{id: "cluster" + strconv.Itoa(len(groups))}
			groups[n.Whole()] = in
			d.groups = append(d.groups, in)
		}
		label := object
		if framed[n.Whole()] {
			in.label, label = object, "(all rows)"
			if n.Column != "" {
				label = terminal.Clip(terminal.Safe(lineage.QuoteName(n.Column)), maxLabel)
			}
		}
		in.boxes = append(in.boxes, box{ids[n], label + g.boxMarks(n), n == g.Start, len(g.Gaps[n]) > 0})
	}

	for _, l := range links {
		label := l.flowText()
		if l.replaced {
			label += " (source replaced)"
		}
		if len(l.through) > 0 {
			label += " " + terminal.Clip(terminal.Safe(bridgeMark(l.through)), maxLabel)
		}
		d.arrows = append(d.arrows, arrow{ids[l.source], ids[l.target], label, !l.direct})
	}
	return &d
}

func (g *Graph) boxMarks(n answer.Node) string {
	var marks string
	if g.Masked[n] {
		marks += " (masked)"
	}
	if len(g.Gaps[n]) > 0 {
		marks += " (gap)"
	}
	if g.More[n] {
		marks += " (more)"
	}
	return marks
}
