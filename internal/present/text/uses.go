package text

import (
	"slices"
	"strconv"
	"strings"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
)

// usage words who names one thing.
type usage struct {
	*answer.Usage
	Output
}

func (u usage) print(p page) {
	name := listStarts(u.Starts)
	if users := countUsers(u.Uses); len(users) > 0 {
		p.Paragraph(terminal.Bold, name+" is named by "+joinAll(users)+".")
	} else if len(u.OlderUses) > 0 {
		p.Paragraph(terminal.Bold, "Nothing that has run lately names "+name+".")
	} else {
		p.Paragraph(terminal.Bold, "Nothing recorded names "+name+".")
	}
	useTables{u.Start.Namespace, shortNames(answer.Each(u.Starts, answer.NodeOf)), u.QueryText}.print(p, u.UseList)
	printGaps(p, u.Gaps, u.Start.Namespace)
	endWithNotes(p, u.Notes)
}

func (u usage) records() (header []string, rows [][]string) {
	header = []string{"object", "column_name", "how", "kind", "used_by", "user_name", "application", "calls",
		"first_seen", "last_seen", "query_text", "namespace", "origin", "via", "counts"}
	return header, answer.Each(slices.Concat(u.Uses, u.OlderUses), func(u answer.Use) []string {
		return []string{u.Object, u.Column, string(u.How), string(u.Kind), u.UsedBy, u.Role, u.Application,
			exactCalls(u), exactTime(u.FirstSeen), exactTime(u.LastSeen), u.QueryText, u.Namespace,
			string(u.Origin), u.Via, strconv.FormatBool(u.Counts)}
	})
}

func exactCalls(u answer.Use) string {
	if u.Calls == nil {
		return ""
	}
	return strconv.FormatInt(*u.Calls, 10)
}

// byUser groups the uses of each dependent, in the order of their first.
func byUser(uses []answer.Use) [][]answer.Use {
	var groups [][]answer.Use
	index := map[string]int{}
	for _, u := range uses {
		i, known := index[u.DependentID]
		if !known {
			i = len(groups)
			index[u.DependentID] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], u)
	}
	return groups
}

// countUsers words how many dependents of each kind there are, as in "2 queries".
func countUsers(uses []answer.Use) []string {
	names := map[lineage.DependentKind][]string{}
	for _, u := range uses {
		names[u.Kind] = append(names[u.Kind], u.UsedBy)
	}
	kinds := answer.Unique(answer.Each(uses, func(u answer.Use) lineage.DependentKind { return u.Kind }))
	return answer.Each(kinds, func(kind lineage.DependentKind) string {
		return terminal.Count(len(answer.Unique(names[kind])), kindName(kind))
	})
}

// useTables gives each dependent a row, however many columns it names.
type useTables struct {
	home      string
	short     map[string]string
	queryText bool
}

func (t useTables) print(p page, list answer.UseList) {
	var counting, harmless [][]string
	for _, uses := range byUser(list.Uses) {
		if slices.ContainsFunc(uses, func(u answer.Use) bool { return u.Counts }) {
			counting = append(counting, t.row(slices.DeleteFunc(uses, func(u answer.Use) bool { return !u.Counts })))
		} else {
			harmless = append(harmless, t.row(uses))
		}
	}
	header := []string{"KIND", "USED BY", "HOW", "OF", "ROLE", "CALLS", "LAST RUN (UTC)"}
	section(p, header, counting)
	titledSection(p, "These would not break, and fail no gate:", header, harmless)
	titledSection(p, "These have not run lately, and fail no gate:", header, answer.Each(byUser(list.OlderUses), t.row))
	if !t.queryText {
		return
	}
	shown := map[string]bool{}
	for _, u := range slices.Concat(list.Uses, list.OlderUses) {
		if u.QueryText != "" && !shown[u.UsedBy] {
			shown[u.UsedBy] = true
			blank(p)
			p.Line(terminal.Bold, kindName(u.Kind)+" "+u.UsedBy)
			p.Quote(u.QueryText)
		}
	}
}

func (t useTables) row(uses []answer.Use) []string {
	u := uses[0]
	hows := answer.Unique(answer.Each(uses, func(u answer.Use) string { return string(u.How) }))
	named := firstOf(shorten(u.Node(), t.short, t.home), len(answer.Unique(answer.Each(uses, answer.Use.Node))))
	if u.Via != "" {
		named += " in " + u.Via
	}
	row := []string{kindName(u.Kind), u.UsedBy, strings.Join(hows, ", "), named}
	if u.Kind != lineage.QueryDependent {
		return row
	}
	row[1] = dependentName(u.UsedBy, u.QueryText)
	calls, last := "-", terminal.Time(u.LastSeen)
	if u.Calls != nil {
		calls = terminal.Number(*u.Calls)
	}
	if u.OrEarlier {
		last += " or earlier"
	}
	return append(row, who(u.Role, u.Application), calls, last)
}
