package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"headwater/internal/answer/gate"
	"headwater/internal/check"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
)

// WordCheck gives each objection of a report the sentence that `query impact` has for it.
func WordCheck(report *check.Report) {
	for i, f := range report.Findings {
		if f.Objection != nil {
			f.Effect = Reason(*f.Objection)
			f.Reason = f.Change + ". " + f.Effect
			report.Findings[i] = f
		}
	}
}

// WriteCheck writes the report of a check, with the lines that would accept what fails it.
func (o Output) WriteCheck(report *check.Report) error {
	WordCheck(report)
	switch o.Format {
	case JSON:
		if err := terminal.JSON(o.Stdout, report); err != nil {
			return err
		}
	case Markdown:
		return writeCheckComment(o.Stdout, report)
	default:
		p := terminal.NewPrinter(o.Stdout)
		printCheck(p, report)
		if err := p.Flush(); err != nil {
			return err
		}
	}
	if objections := acceptable(report); len(objections) > 0 {
		return o.WriteAcceptLines(objections)
	}
	return nil
}

// acceptable returns the findings that fail a report, as the objections whose lines would accept them.
func acceptable(report *check.Report) (objections []gate.Objection) {
	for _, f := range report.Findings {
		if f.Fails() && f.AcceptLine != "" {
			objections = append(objections, gate.Objection{ID: f.AcceptLine, Reason: f.Change + ": " + sufferer(f)})
		}
	}
	return objections
}

// A findingGroup is all that one part of a change does with one verdict.
type findingGroup []check.Finding

func groupFindings(findings []check.Finding) (groups []findingGroup) {
	for i, f := range findings {
		if i == 0 || findings[i-1].Verdict != f.Verdict || findings[i-1].Change != f.Change ||
			findings[i-1].Accepted != f.Accepted || placeOf(findings[i-1]) != placeOf(f) {
			groups = append(groups, nil)
		}
		group := &groups[len(groups)-1]
		if n := len(*group); n > 0 && f.Own && (*group)[n-1].Own && (*group)[n-1].Column != f.Column {
			(*group)[n-1].Effect += ", " + lineage.QuoteName(f.Column) // One model's columns take one line.
		} else {
			*group = append(*group, f)
		}
	}
	return groups
}

// shown returns the findings to spell out. Those that fail a check get more room.
func (g findingGroup) shown() findingGroup {
	const failing, others = 5, 2
	if g[0].Fails() {
		return g[:min(len(g), failing)]
	}
	return g[:min(len(g), others)]
}

func (g findingGroup) rest() string {
	rest := g[len(g.shown()):]
	if len(rest) == 0 {
		return ""
	}
	var calls int64
	for _, f := range rest {
		calls += f.Calls
	}
	text := "And " + terminal.Number(len(rest)) + " more"
	if calls > 0 {
		text += ", with " + terminal.Count(calls, "call")
	}
	return text + ". --format json lists them."
}

func (g findingGroup) verdict() string {
	if g[0].Accepted {
		return string(g[0].Verdict) + " (accepted)"
	}
	return string(g[0].Verdict)
}

func (g findingGroup) advice() (advice []string) {
	for _, f := range g {
		if f.Advice != "" && !f.Accepted && !slices.Contains(advice, f.Advice) {
			advice = append(advice, f.Advice)
		}
	}
	return advice
}

func placeOf(f check.Finding) string {
	if f.Line == 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// sufferer names a finding's dependent in a few words.
func sufferer(f check.Finding) string {
	switch {
	case f.Objection != nil:
		return f.Effect
	case f.Kind == string(lineage.QueryDependent), f.Kind == check.ChangeKind:
		return dependentName(f.Dependent, f.QueryText)
	}
	return kindName(lineage.DependentKind(f.Kind)) + " " + f.Dependent
}

// whoSuffers says what suffers, who runs it, how often and when last. It is empty where Change says it all.
func whoSuffers(f check.Finding) string {
	var parts []string
	switch {
	case f.Objection != nil, f.Kind == check.ChangeKind, f.Own:
		return ""
	case f.Kind == string(lineage.QueryDependent):
		parts = append(parts, "query")
	case f.Namespace != "":
		parts = append(parts, f.Dependent+" in "+f.Namespace)
	default:
		parts = append(parts, sufferer(f))
	}
	if len(f.Roles) > 0 {
		parts = append(parts, "run by "+terminal.List(f.Roles))
	}
	if len(f.Applications) > 0 {
		parts = append(parts, "from "+terminal.List(f.Applications))
	}
	if f.Calls > 0 {
		parts = append(parts, terminal.Count(f.Calls, "call"))
	}
	if !f.LastSeen.IsZero() {
		parts = append(parts, "last on "+terminal.Time(f.LastSeen)+" UTC")
	}
	return strings.Join(parts, ", ")
}

// maxStatementText keeps a statement to a few lines.
const maxStatementText = 240

func statementOf(f check.Finding) string {
	return terminal.Clip(strings.Join(strings.Fields(f.QueryText), " "), maxStatementText)
}

// CheckSummary counts a report's findings by their verdicts.
func CheckSummary(report *check.Report) string {
	counts := map[string]int{}
	for _, f := range report.Findings {
		if f.Accepted {
			counts["accepted"]++
		} else {
			counts[string(f.Verdict)]++
		}
	}
	var parts []string
	for _, verdict := range append(slices.Clone(check.Verdicts), "accepted") {
		if n := counts[string(verdict)]; n > 0 {
			parts = append(parts, terminal.Number(n)+" "+string(verdict))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no findings")
}

func checkHeadline(report *check.Report) string {
	switch report.Worst() {
	case check.Breaks:
		return "This change breaks something"
	case check.Unknown:
		return "This change cannot be shown to be safe"
	}
	if slices.ContainsFunc(report.Findings, func(f check.Finding) bool { return f.Accepted }) {
		return "This change breaks nothing but what is accepted"
	}
	return "This change breaks nothing that is known"
}

var verdictTones = map[check.Verdict]terminal.Tone{
	check.Breaks: terminal.Red, check.Unknown: terminal.Yellow, check.Changes: terminal.Cyan, check.Removes: terminal.Cyan,
}

func printCheck(p *terminal.Printer, report *check.Report) {
	const indent = "    "
	for _, group := range groupFindings(report.Findings) {
		tone, title := verdictTones[group[0].Verdict], group.verdict()+"  "+group[0].Change
		if group[0].Accepted {
			tone = terminal.Dim
		}
		if place := placeOf(group[0]); place != "" {
			title += "  (" + place + ")"
		}
		p.Line(tone, title)
		for _, f := range group.shown() {
			lines := slices.DeleteFunc([]string{whoSuffers(f), statementOf(f), f.Effect}, func(line string) bool {
				return line == ""
			})
			for i, line := range lines {
				if i == 0 {
					p.Line(terminal.Plain, "  - "+line)
				} else {
					p.Line(terminal.Plain, indent+line)
				}
			}
		}
		for _, line := range append([]string{group.rest()}, group.advice()...) {
			if line != "" {
				p.Line(terminal.Dim, "  "+line)
			}
		}
		blank(p)
	}
	tone := terminal.Green
	if report.Fails() {
		tone = verdictTones[report.Worst()]
	}
	p.Paragraph(tone, checkHeadline(report)+": "+CheckSummary(report)+".")
	for _, note := range report.Notes {
		p.Paragraph(terminal.Dim, note.Text)
	}
}
