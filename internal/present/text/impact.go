package text

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"headwater/internal/answer"
	"headwater/internal/answer/gate"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// impact words an assessment: as a table, unless it is told otherwise.
type impact struct {
	*answer.Assessment
	Output
}

func (a impact) print(p page) {
	home := a.Start.Namespace
	short := shortNames(append(answer.NodesOf(a.Start, a.Edges), answer.Each(a.Starts, answer.NodeOf)...))
	p.Paragraph(terminal.Bold, a.headline())
	if screen, drawn := p.(*terminal.Printer); drawn && a.Format == Tree && len(a.Dependents) > 0 {
		blank(p)
		drawTree(screen, a.graph())
	} else {
		header := []string{"HOPS", "DEPENDENT", "HOW", "VIA", "WRITTEN (UTC)", "BY"}
		section(p, header, a.rows(a.dependents(true), short))
		titledSection(p, "These only hold old values, and fail no gate:", header, a.rows(a.dependents(false), short))
	}
	printStatements(p, a.Edges, home)
	useTables{home, short, a.QueryText}.print(p, a.UseList)
	printGaps(p, a.Gaps, home)
	endWithNotes(p, a.Notes)
}

func printGaps(p page, gaps []pgstore.Gap, home string) {
	section(p, []string{"GAP", "REASON", "QUERY"}, answer.Each(gaps, func(g pgstore.Gap) []string {
		return []string{answer.GapNode(g).Label(home), g.Reason, g.QueryID}
	}))
}

func (a impact) graph() *Graph { return graphOf(a.Start, a.Edges, a.Gaps, a.More) }

func (a impact) dependents(counting bool) []answer.Dependent {
	return slices.DeleteFunc(slices.Clone(a.Dependents), func(d answer.Dependent) bool { return d.Counts != counting })
}

func (a impact) headline() string {
	name := listStarts(a.Starts)
	dependents := a.dependents(true)
	// A view is among the objects already.
	uses := slices.DeleteFunc(slices.Clone(a.Uses), func(u answer.Use) bool {
		return !u.Counts || u.Kind == lineage.ViewDependent && len(dependents) > 0
	})
	affected := countUsers(uses)
	if len(dependents) > 0 {
		affected = slices.Insert(affected, 0, countNodes(answer.Each(dependents, answer.Dependent.Node)))
	}
	certain := slices.ContainsFunc(dependents, func(d answer.Dependent) bool { return !d.Possible }) ||
		slices.ContainsFunc(uses, func(u answer.Use) bool { return u.Distance == 0 })
	switch {
	case certain:
		return "A change to " + name + " affects " + joinAll(affected) + "."
	case len(affected) > 0:
		return "A change to " + name + " may affect " + joinAll(affected) + "."
	case slices.ContainsFunc(a.Objections, func(o gate.Objection) bool { return !o.Accepted && !o.Elsewhere }):
		return "What depends on " + name + " cannot be told."
	}
	return "Nothing recorded depends on " + name + "."
}

// listStarts gives the namespace only of the first, and of those in another.
func listStarts(starts []pgstore.Match) string {
	names := answer.Each(starts, func(m pgstore.Match) string { return answer.NodeOf(m).Label(starts[0].Namespace) })
	names[0] = label(starts[0])
	return terminal.List(names)
}

// joinAll lists items in a sentence, however many they are.
func joinAll(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// rows gives each dependent a row, but only one to the many columns of an
// object that depend alike.
func (a impact) rows(rest []answer.Dependent, short map[string]string) [][]string {
	var rows [][]string
	for len(rest) > 0 {
		first := rest[0]
		alike := slices.IndexFunc(rest, func(d answer.Dependent) bool {
			return d.Column == "" || d.Distance != first.Distance || d.Node().Whole() != first.Node().Whole()
		})
		if alike < 0 {
			alike = len(rest)
		}
		if alike > foldAbove {
			rows = append(rows, a.foldedRow(rest[:alike], short))
			rest = rest[alike:]
			continue
		}
		rows = append(rows, a.row(first, first.Node().Label(a.Start.Namespace), short))
		rest = rest[1:]
	}
	return rows
}

// shortNames gives each object's name the shortest tail that none of the others has.
func shortNames(nodes []answer.Node) map[string]string {
	names := answer.Unique(answer.Each(nodes, func(n answer.Node) string { return n.Object }))
	holders := map[string]int{}
	for _, name := range names {
		for _, tail := range answer.Tails(name) {
			holders[tail]++
		}
	}
	short := map[string]string{}
	for _, name := range names {
		for i, tail := range answer.Tails(name) {
			if i == 0 || holders[tail] == 1 {
				short[name] = tail
			}
		}
	}
	return short
}

func shorten(n answer.Node, short map[string]string, home string) string {
	n.Object = cmp.Or(short[n.Object], n.Object)
	return n.Label(home)
}

// firstOf names the first of count things.
func firstOf(name string, count int) string {
	if count > 1 {
		return name + " +" + terminal.Number(count-1)
	}
	return name
}

func (a impact) foldedRow(columns []answer.Dependent, short map[string]string) []string {
	all := columns[0]
	all.Flows, all.Via, all.Through = nil, nil, nil
	for _, d := range columns {
		all.Flows = append(all.Flows, d.Flows...)
		all.Via = append(all.Via, d.Via...)
		all.Through = append(all.Through, d.Through...)
		if d.Process.UpdatedOn.After(all.Process.UpdatedOn) {
			all.Process = d.Process
		}
	}
	all.Flows, all.Via, all.Through = answer.Unique(all.Flows), answer.Unique(all.Via), answer.Unique(all.Through)
	return a.row(all, all.Node().Whole().Label(a.Start.Namespace)+", "+terminal.Count(len(columns), "column"), short)
}

func (a impact) row(d answer.Dependent, name string, short map[string]string) []string {
	// Every source is the start or an earlier row, so a tail of its name is enough.
	via := firstOf(shorten(d.FirstVia, short, a.Start.Namespace), len(d.Via))
	how := cmp.Or(joinFlows(d.Flows, ", "), "-")
	if d.Possible {
		how = "possibly"
	}
	return []string{strconv.Itoa(d.Distance), name, how, strings.TrimSpace(via + " " + bridgeMark(d.Through)),
		when(d.Process), who(d.Process.User, d.Process.Application)}
}

// records has the dependents, and then the uses, whose rows alone have a used_by.
func (a impact) records() (header []string, rows [][]string) {
	header = slices.Concat([]string{"distance", "object", "column_name", "namespace", "flows", "via", "possible"},
		processHeader, []string{"through", "counts", "kind", "used_by", "calls"})
	for _, d := range a.Dependents {
		rows = append(rows, slices.Concat(
			[]string{strconv.Itoa(d.Distance), d.Object, d.Column, d.Namespace, joinFlows(d.Flows, " "),
				strings.Join(d.Via, " "), strconv.FormatBool(d.Possible)},
			processRecord(d.Process),
			[]string{strings.Join(d.Through, " "), strconv.FormatBool(d.Counts), "", "", ""}))
	}
	for _, u := range slices.Concat(a.Uses, a.OlderUses) {
		process := pgstore.Process{UpdatedOn: u.LastSeen, User: u.Role, Application: u.Application,
			QueryText: u.QueryText}
		rows = append(rows, slices.Concat(
			[]string{strconv.Itoa(u.Distance), u.Object, u.Column, u.Namespace, string(u.How), u.Via, "false"},
			processRecord(process),
			[]string{"", strconv.FormatBool(u.Counts), string(u.Kind), u.UsedBy, exactCalls(u)}))
	}
	return header, rows
}
