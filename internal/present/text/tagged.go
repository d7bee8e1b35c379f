package text

import (
	"cmp"
	"strings"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
)

// spread words where a tag is.
type spread struct{ *answer.Spread }

// home is the namespace that names leave out.
func (s spread) home() string {
	if len(s.Places) == 0 {
		return lineage.Default
	}
	return s.Places[0].Namespace
}

func (s spread) print(p page) {
	if len(s.Places) == 0 {
		p.Paragraph(terminal.Bold, "The tag "+s.Tag+" is not known to be there.")
	} else {
		nodes := answer.Unique(answer.Each(s.Places, answer.Place.Node))
		p.Paragraph(terminal.Bold, "The tag "+s.Tag+" is on "+countNodes(nodes)+".")
	}
	section(p, []string{"PLACE", "FROM", "FLOW", "READ BY", "PUBLISHED IN"}, answer.Each(s.Places, s.row))
	printGaps(p, s.Gaps, s.home())
	endWithNotes(p, s.Notes)
}

func (s spread) row(place answer.Place) []string {
	from := answer.Node{Object: place.InheritedFrom, Namespace: place.InheritedFromNamespace}.Label(s.home())
	return []string{place.Node().Label(s.home()), cmp.Or(from, "(given)"), cmp.Or(string(place.Flow), "-"),
		cmp.Or(strings.Join(place.Roles, ", "), "-"), cmp.Or(strings.Join(place.Publications, ", "), "-")}
}

func (s spread) records() (header []string, rows [][]string) {
	header = []string{"object", "column_name", "tag", "inherited_from", "flow", "namespace", "roles", "publications"}
	return header, answer.Each(s.Places, func(p answer.Place) []string {
		return []string{p.Object, p.Column, p.Tag.Tag, p.InheritedFrom, string(p.Flow), p.Namespace,
			strings.Join(p.Roles, " "), strings.Join(p.Publications, " ")}
	})
}
