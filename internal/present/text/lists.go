package text

import (
	"slices"
	"strconv"
	"strings"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// matches words what a search found.
type matches struct{ *answer.Matches }

func (m matches) print(p page) {
	found := m.Matches.Matches
	if len(found) == 0 {
		printNotes(p, m.Notes)
		return
	}
	header := []string{"NAME", "DOMAIN"}
	namespaces := slices.ContainsFunc(found, func(h pgstore.Hit) bool { return h.Namespace != lineage.Default })
	if namespaces {
		header = append(header, "NAMESPACE")
	}
	if slices.ContainsFunc(found, func(h pgstore.Hit) bool { return h.Description != "" }) {
		header = append(header, "DESCRIPTION")
	}
	p.Table(header, answer.Each(found, func(h pgstore.Hit) []string {
		row := []string{h.Name(), strings.ToLower(h.Domain)}
		if namespaces {
			row = append(row, h.Namespace)
		}
		return append(row, oneLine(h.Description))[:len(header)]
	}))
	endWithNotes(p, m.Notes)
}

func (m matches) records() (header []string, rows [][]string) {
	return []string{"object", "column_name", "domain", "namespace", "description"},
		answer.Each(m.Matches.Matches, func(h pgstore.Hit) []string {
			return []string{h.Object, h.Column, h.Domain, h.Namespace, h.Description}
		})
}

// idleness words what nothing reads.
type idleness struct{ *answer.Idleness }

func (i idleness) print(p page) {
	if len(i.Unused) == 0 {
		p.Paragraph(terminal.Bold, "Nothing is known to be unused.")
	} else {
		nodes := answer.Each(i.Unused, func(idle answer.Idle) answer.Node { return idle.Node })
		p.Paragraph(terminal.Bold, "Nothing recorded reads the following, in "+countNodes(nodes)+".")
	}
	section(p, []string{"UNUSED", "NOTE"}, i.rows(i.Unused))
	titledSection(p, "These are only ever fetched along with all of their table's columns. The code may not need them:",
		[]string{"CANDIDATE", "NOTE"}, i.rows(i.Candidates))
	endWithNotes(p, i.Notes)
}

// home is the namespace that names leave out: that of the first row.
func (i idleness) home() string {
	if rows := slices.Concat(i.Unused, i.Candidates); len(rows) > 0 {
		return rows[0].Namespace
	}
	return lineage.Default
}

// rows gives an object that is unused as a whole one row, for its columns too.
func (i idleness) rows(idle []answer.Idle) [][]string {
	home := i.home()
	var rows [][]string
	var whole answer.Node
	for _, row := range idle {
		var notes []string
		if row.Column == "" {
			whole, notes = row.Node, []string{"all of it"}
		} else if row.Whole() == whole {
			continue
		}
		if row.Written {
			notes = append(notes, "still written")
		}
		if row.Uncertain {
			notes = append(notes, "uncertain: see 'query gaps'")
		}
		rows = append(rows, []string{row.Label(home), strings.Join(notes, ", ")})
	}
	return rows
}

func (i idleness) records() (header []string, rows [][]string) {
	for n, row := range slices.Concat(i.Unused, i.Candidates) {
		rows = append(rows, []string{row.Object, row.Column, row.Namespace,
			strconv.FormatBool(n >= len(i.Unused)), strconv.FormatBool(row.Written), strconv.FormatBool(row.Uncertain)})
	}
	return []string{"object", "column_name", "namespace", "candidate", "written", "uncertain"}, rows
}

// doubts words where the store is blind.
type doubts struct{ *answer.Doubts }

func (d doubts) print(p page) {
	if len(d.Gaps) == 0 {
		p.Paragraph(terminal.Bold, "No gap is known.")
	} else {
		p.Table([]string{"ID", "HOLDS FOR", "REASON"}, answer.Each(d.Gaps, doubtRow))
	}
	endWithNotes(p, d.Notes)
}

func doubtRow(d answer.Doubt) []string {
	id, holdsFor := d.ID, terminal.List(d.Tables)
	if d.Accepted {
		id += " (accepted)"
	}
	if d.Everywhere {
		holdsFor = place(d.Scope)
	} else if holdsFor == "" {
		holdsFor = "no known table"
	}
	return []string{id, holdsFor, d.Reason}
}

func (d doubts) records() (header []string, rows [][]string) {
	header = []string{"id", "kind", "namespace", "database", "subject", "tables", "everywhere", "accepted", "reason"}
	return header, answer.Each(d.Gaps, func(d answer.Doubt) []string {
		return []string{d.ID, string(d.Kind), d.Namespace, d.Database, d.Subject, strings.Join(d.Tables, " "),
			strconv.FormatBool(d.Everywhere), strconv.FormatBool(d.Accepted), d.Reason}
	})
}
