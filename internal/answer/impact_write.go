package answer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// Write writes a, as a table unless o says otherwise.
func (a *Assessment) Write(o Output) error {
	switch o.Format {
	case JSON:
		return terminal.JSON(o.Stdout, a)
	case CSV:
		return o.csv(dependentHeader, each(a.Dependents, dependentRecord), a.Notes)
	case DOT, Mermaid:
		return o.diagram(a.graph(), a.Notes)
	}
	return o.text(func(p *terminal.Printer) {
		p.Paragraph(terminal.Bold, a.headline())
		if len(a.Dependents) > 0 {
			p.Line(terminal.Plain, "")
			if o.Format == Tree {
				p.Tree(a.graph())
			} else {
				p.Table([]string{"HOPS", "DEPENDENT", "HOW", "VIA", "WRITTEN (UTC)", "BY"}, a.rows())
			}
			printStatements(p, a.edges, a.Start.Namespace)
		}
		if len(a.Gaps) > 0 {
			p.Line(terminal.Plain, "")
			p.Table([]string{"GAP", "REASON", "QUERY"}, each(a.Gaps, func(g pgstore.Gap) []string {
				return []string{gapNode(g).Label(a.Start.Namespace), g.Reason, g.QueryID}
			}))
		}
		p.Line(terminal.Plain, "")
		a.Notes.print(p)
	})
}

func (a *Assessment) graph() *terminal.Graph {
	g := graphOf(a.Start, a.edges, a.Gaps)
	g.More = a.more
	return g
}

func (a *Assessment) headline() string {
	name := label(a.Start)
	switch {
	case len(a.Dependents) > 0:
		verb := " affects "
		if !slices.ContainsFunc(a.Dependents, func(d Dependent) bool { return !d.Possible }) {
			verb = " may affect "
		}
		return "A change to " + name + verb + countNodes(each(a.Dependents, func(d Dependent) terminal.Node { return d.node() })) + "."
	case len(a.Objections(false)) > 0:
		return "What depends on " + name + " cannot be told."
	default:
		return "Nothing recorded depends on " + name + "."
	}
}

// rows gives each dependent a row, but only one to the many columns of an
// object that depend alike.
func (a *Assessment) rows() [][]string {
	var rows [][]string
	short := shortNames(objectsOf(nodesOf(a.Start, a.edges)))
	for rest := a.Dependents; len(rest) > 0; {
		first := rest[0]
		alike := slices.IndexFunc(rest, func(d Dependent) bool {
			return d.Column == "" || d.Distance != first.Distance || d.node().Whole() != first.node().Whole()
		})
		if alike < 0 {
			alike = len(rest)
		}
		if alike > terminal.FoldAbove {
			rows = append(rows, a.foldedRow(rest[:alike], short))
			rest = rest[alike:]
			continue
		}
		rows = append(rows, a.row(first, first.node().Label(a.Start.Namespace), short))
		rest = rest[1:]
	}
	return rows
}

// shortNames gives each object's name the shortest tail that none of the others has.
func shortNames(objects []pgstore.Match) map[string]string {
	names, holders := unique(each(objects, func(m pgstore.Match) string { return m.Object })), map[string]int{}
	for _, name := range names {
		for _, tail := range terminal.Tails(name) {
			holders[tail]++
		}
	}
	short := map[string]string{}
	for _, name := range names {
		for i, tail := range terminal.Tails(name) {
			if i == 0 || holders[tail] == 1 {
				short[name] = tail
			}
		}
	}
	return short
}

func (a *Assessment) foldedRow(columns []Dependent, short map[string]string) []string {
	all := columns[0]
	all.Flows, all.Via = nil, nil
	for _, d := range columns {
		all.Flows, all.Via = append(all.Flows, d.Flows...), append(all.Via, d.Via...)
		if d.Process.UpdatedOn.After(all.Process.UpdatedOn) {
			all.Process = d.Process
		}
	}
	all.Flows, all.Via = unique(all.Flows), unique(all.Via)
	return a.row(all, all.node().Whole().Label(a.Start.Namespace)+", "+terminal.Count(len(columns), "column"), short)
}

func (a *Assessment) row(d Dependent, name string, short map[string]string) []string {
	// Every source is the start or an earlier row, so a tail of its name is enough.
	via := d.firstVia
	via.Object = short[via.Object]
	sources := via.Label(a.Start.Namespace)
	if len(d.Via) > 1 {
		sources += " +" + terminal.Number(len(d.Via)-1)
	}
	how := cmp.Or(joinFlows(d.Flows, ", "), "-")
	if d.Possible {
		how = "possibly"
	}
	return []string{strconv.Itoa(d.Distance), name, how, sources, when(d.Process), who(d.Process)}
}

func joinFlows(flows []lineage.Flow, separator string) string {
	return strings.Join(each(flows, func(f lineage.Flow) string { return string(f) }), separator)
}

var dependentHeader = append([]string{"distance", "object", "column_name", "namespace", "flows", "via", "possible"}, processHeader...)

func dependentRecord(d Dependent) []string {
	return append([]string{strconv.Itoa(d.Distance), d.Object, d.Column, d.Namespace, joinFlows(d.Flows, " "),
		strings.Join(d.Via, " "), strconv.FormatBool(d.Possible)}, processRecord(d.Process)...)
}
