package text

import (
	"fmt"
	"strings"

	"headwater/internal/answer/gate"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
)

// maxQueryText keeps a query to a part of a line. JSON and --sql have the whole of it.
const maxQueryText = 72

func oneLine(sql string) string {
	return terminal.Clip(strings.Join(strings.Fields(sql), " "), maxQueryText)
}

// dependentName names a query by its text, where that is known.
func dependentName(name, queryText string) string {
	if queryText != "" {
		return oneLine(queryText)
	}
	return name
}

func kindName(kind lineage.DependentKind) string {
	switch kind {
	case lineage.GeneratedDependent:
		return "generated column"
	case lineage.StatisticsDependent:
		return "statistics object"
	}
	return strings.ReplaceAll(string(kind), "_", " ")
}

// Reason says in a sentence what an objection is. One that has its Reason already keeps it.
func Reason(o gate.Objection) string {
	if o.Reason != "" {
		return o.Reason
	}
	dependent := kindName(lineage.DependentKind(o.SubjectKind)) + " " + dependentName(o.Subject, o.QueryText)
	last, detail := terminal.Time(o.LastSeen)+" UTC", strings.TrimSuffix(terminal.Clip(o.Detail, maxReason), ".")
	switch o.Kind {
	case gate.Dependent:
		return o.Subject + " depends on " + o.Changed + "."
	case gate.Use:
		return "A change to " + o.Changed + " affects the " + dependent + "."
	case gate.PastDropped:
		return o.Subject + " depends on " + o.Changed + " by way of something since dropped."
	case gate.Dropped:
		return o.Subject + " was dropped, so what depended on it cannot be told."
	case gate.Cut:
		return "The walk from " + o.Subject + " stopped before its end."
	case gate.Gap:
		if o.SubjectKind != "" {
			return "Not all that the " + dependent + " uses is known: " + detail + "."
		}
		return "Some sources of " + o.Subject + " are unknown: " + detail + "."
	case gate.DeadLetter:
		if oldest, many := strings.CutPrefix(o.Subject, "<"); many {
			return "The dead letters before " + oldest + " are too many to tell apart."
		}
		return "The record " + o.Subject + " was rejected: " + detail + "."
	case gate.BlindSpot:
		stretch := "up to " + last
		if !o.Since.IsZero() {
			stretch = "from " + terminal.Time(o.Since) + " to " + last
		}
		return fmt.Sprintf("Blind spot %s: the history of %s %s is incomplete: %s.", o.Subject, place(o.Scope),
			stretch, detail)
	case gate.SilentSource:
		return fmt.Sprintf("Source %s of namespace %s has been silent since %s, so newer uses may be missing.",
			o.Subject, o.Namespace, last)
	case gate.Stale:
		if o.LastSeen.IsZero() {
			return "No source says that it has read " + place(o.Scope) + ", so --max-age is not met."
		}
		return "No source has read " + place(o.Scope) + " past " + last + ", which is beyond --max-age."
	case gate.Unwatched:
		return unwatchedReason(o)
	}
	return string(o.Kind) + " " + o.Subject
}

func unwatchedReason(o gate.Objection) string {
	readers := "The readers of " + place(o.Scope)
	switch {
	case !o.Since.IsZero():
		return readers + " have been watched only since " + terminal.Time(o.Since) +
			" UTC, which is less than --min-watch."
	case !o.LastSeen.IsZero():
		return readers + " have not been watched since " + terminal.Time(o.LastSeen) +
			" UTC, so --min-watch is not met."
	}
	return readers + " are not watched, so --min-watch is not met. 'ingest scan' watches them."
}

// AcceptLines returns the lines of an --accept file for those objections that are not accepted yet.
func AcceptLines(objections []gate.Objection) []string {
	var lines []string
	for _, o := range gate.Standing(objections) {
		lines = append(lines, o.AcceptLine()+" # "+terminal.Safe(Reason(o)))
	}
	return lines
}

// WriteAcceptLines follows the answer of a gate that failed. Formats for programs
// have no place for the lines, which then go to Stderr.
func (o Output) WriteAcceptLines(objections []gate.Objection) error {
	const advice = "To accept an objection, add its line to the file that --accept names:"
	lines := AcceptLines(objections)
	if o.Format == Markdown {
		_, err := fmt.Fprintf(o.Stdout, "\n%s\n\n%s\n", Escape(advice), Fenced(strings.Join(lines, "\n")))
		return err
	}
	p := terminal.NewPrinter(o.Stderr)
	if o.Format == Table || o.Format == Tree {
		p = terminal.NewPrinter(o.Stdout)
	}
	blank(p)
	p.Paragraph(terminal.Bold, advice)
	for _, line := range lines {
		p.Line(terminal.Plain, line)
	}
	return p.Flush()
}

// summaries say how each kind of objection is listed, in order: counted by a noun, or just named.
var summaries = []struct {
	kind         gate.Kind
	elsewhere    bool
	noun, phrase string
}{
	{kind: gate.Dependent, noun: "dependent"},
	{kind: gate.Use, noun: "use"},
	{kind: gate.Gap, noun: "gap", phrase: " within reach"},
	{kind: gate.Dropped, phrase: "what depended on a dropped name cannot be told"},
	{kind: gate.PastDropped, phrase: "it is used by way of something since dropped"},
	{kind: gate.Cut, phrase: "a walk that was cut"},
	{kind: gate.SilentSource, phrase: "a silent source"},
	{kind: gate.BlindSpot, noun: "blind spot"},
	{kind: gate.Stale, phrase: "a database not read within --max-age"},
	{kind: gate.Unwatched, phrase: "readers watched for less than --min-watch"},
	{kind: gate.Gap, elsewhere: true, phrase: "gaps elsewhere"},
	{kind: gate.DeadLetter, phrase: "dead letters"},
}

// Summary lists in a few words the objections that are not accepted.
func Summary(objections []gate.Objection) string {
	var items []string
	for _, summary := range summaries {
		count := 0
		for _, o := range objections {
			if !o.Accepted && o.Kind == summary.kind && (o.Kind != gate.Gap || o.Elsewhere == summary.elsewhere) {
				count++
			}
		}
		if count > 0 && summary.noun != "" {
			items = append(items, terminal.Count(count, summary.noun)+summary.phrase)
		} else if count > 0 {
			items = append(items, summary.phrase)
		}
	}
	return strings.Join(items, ", ")
}
