package dbt

// A manifest has no compiled SQL for a hook, nor for a branch that the compile did not
// take and a run may, as one of is_incremental(). Only dbt can render those, so they are read for their words.

import (
	"regexp"
	"slices"
	"strings"
)

type macro struct {
	Name      string `json:"name"`
	Package   string `json:"package_name"`
	Text      string `json:"macro_sql"`
	DependsOn struct {
		Macros []string `json:"macros"`
	} `json:"depends_on"`
}

// macros are those of a project and its packages. dbt's own name no table of the users'.
type macros struct {
	byID   map[string]macro
	byName map[string][]string
}

func newMacros(all map[string]macro) macros {
	m := macros{map[string]macro{}, map[string][]string{}}
	for id, each := range all {
		if each.Package != "dbt" && each.Package != "dbt_postgres" {
			m.byID[id], m.byName[each.Name] = each, append(m.byName[each.Name], id)
		}
	}
	return m
}

var (
	jinjaTag    = regexp.MustCompile(`(?s)\{#.*?#\}|\{\{.*?\}\}|\{%.*?%\}`)
	jinjaCall   = regexp.MustCompile(`(\w+)\s*\(`)
	jinjaValue  = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|\bthis\b`)
	jinjaBranch = regexp.MustCompile(`^\{%[-+]?\s*(if|elif|else|endif)\b`)
	// runSetting is what one run may have otherwise than another.
	runSetting  = regexp.MustCompile(`\b(var|env_var)\s*\(|\b(target|flags)\.`)
	relationTag = regexp.MustCompile(`^\{\{-?\s*(this|(ref|source)\s*\([^()]*\))\s*-?\}\}$`)
)

const isIncremental = "is_incremental"

// withCalled returns a text, followed by those of the macros that it leads to, each once.
func (m macros) withCalled(text string) string {
	var ids []string
	for _, tag := range jinjaTag.FindAllString(text, -1) {
		for _, call := range jinjaCall.FindAllStringSubmatch(tag, -1) {
			ids = append(ids, m.byName[call[1]]...)
		}
	}
	texts, seen := []string{text}, map[string]bool{}
	for i := 0; i < len(ids); i++ {
		if called, known := m.byID[ids[i]]; known && !seen[ids[i]] {
			seen[ids[i]], texts, ids = true, append(texts, called.Text), append(ids, called.DependsOn.Macros...)
		}
	}
	return strings.Join(texts, "\n")
}

// spell returns what may end up in a template's SQL: its plain text, and the strings of its tags, with the word this.
func (m macros) spell(text string) string {
	return jinjaTag.ReplaceAllStringFunc(m.withCalled(text), func(tag string) string {
		if strings.HasPrefix(tag, "{#") {
			return " "
		}
		values := jinjaValue.FindAllString(tag, -1)
		for i, value := range values {
			if value != "this" {
				values[i] = "'" + strings.ReplaceAll(value[1:len(value)-1], "'", "''") + "'"
			}
		}
		return " " + strings.Join(values, " ") + " "
	})
}

// untaken returns the parts of a model's template that differ from run to run, and that its compiled SQL may lack.
func (m macros) untaken(template, compiled string, incremental bool) string {
	type condition struct {
		varies      bool
		branchStart int
	}
	var open []condition
	var parts []string
	inVariable := false
	for _, at := range jinjaTag.FindAllStringIndex(template, -1) {
		tag, keyword := template[at[0]:at[1]], ""
		if match := jinjaBranch.FindStringSubmatch(tag); match != nil {
			keyword = match[1]
		}
		asks := keyword != "" && runSetting.MatchString(tag) ||
			incremental && !strings.HasPrefix(tag, "{#") && strings.Contains(m.withCalled(tag), isIncremental)
		switch last := len(open) - 1; {
		case keyword == "if":
			open = append(open, condition{asks || inVariable, at[1]})
		case keyword == "" && asks:
			parts, inVariable = append(parts, tag), inVariable || strings.HasPrefix(tag, "{%")
		case keyword != "" && last >= 0:
			if branch := template[open[last].branchStart:at[0]]; open[last].varies && !isWithin(branch, compiled) {
				parts = append(parts, branch)
			}
			if open[last] = (condition{open[last].varies || asks, at[1]}); keyword == "endif" {
				open = open[:last]
			}
		}
	}
	return strings.Join(parts, "\n")
}

// isWithin reports whether compiled SQL has all that a branch would give.
func isWithin(branch, compiled string) bool {
	computes := func(tag string) bool { return !relationTag.MatchString(tag) }
	isLacking := func(text string) bool { return !strings.Contains(compiled, strings.TrimSpace(text)) }
	return !slices.ContainsFunc(jinjaTag.FindAllString(branch, -1), computes) &&
		!slices.ContainsFunc(jinjaTag.Split(branch, -1), isLacking)
}

var writes = regexp.MustCompile(`(?is)\b(insert\s+into|merge\s+into|delete\s+from|update\s.*\bset)\s`)

// readTemplates sets what a node runs beside its compiled SQL.
func (n *Node) readTemplates(m macros) {
	hooks := slices.Concat(n.Config.PreHooks, n.Config.PostHooks)
	if n.Kind == Operation {
		hooks = []hook{{n.Template}, {n.SQL}}
	}
	for _, h := range hooks {
		text := m.spell(h.SQL)
		if n.hooks = append(n.hooks, text); writes.MatchString(text) {
			n.WritingHooks += text + "\n"
		}
	}
	if n.NeedsSQL() {
		n.untaken = m.spell(m.untaken(n.Template, n.SQL, n.Config.Materialized == "incremental"))
	}
}
