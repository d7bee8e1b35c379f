package text

import (
	"fmt"
	"io"
	"strings"

	"headwater/internal/check"
	"headwater/internal/platform/terminal"
)

// CommentMark opens the Markdown of a check, so that a job can find its earlier comment and update it.
const CommentMark = "<!-- headwater-check -->"

// GitHub takes a comment of 65,536 characters. These keep each part of one within that.
const (
	maxFindingsBytes = 40_000
	maxAcceptBytes   = 12_000
	maxNotesBytes    = 6_000
)

// writeCheckComment writes a report as a comment on a pull request. What does not fail it is folded away.
func writeCheckComment(w io.Writer, report *check.Report) error {
	var failing, others, notes []string
	for _, group := range groupFindings(report.Findings) {
		if group[0].Fails() {
			failing = append(failing, groupMarkdown(group))
		} else {
			others = append(others, groupMarkdown(group))
		}
	}
	for _, note := range report.Notes {
		notes = append(notes, Escape(note.Text))
	}
	blocks := []string{CommentMark, "### " + checkHeadline(report), CheckSummary(report) + "."}
	failing, room := within(maxFindingsBytes, failing)
	blocks = append(blocks, failing...)
	if others, _ = within(room, others); len(others) > 0 {
		blocks = append(blocks, folded("What else it does", strings.Join(others, "\n\n")))
	}
	if lines, _ := within(maxAcceptBytes, AcceptLines(acceptable(report))); len(lines) > 0 {
		blocks = append(blocks, folded("To accept a finding, add its line to the file that <code>--accept</code> names",
			Fenced(strings.Join(lines, "\n"))))
	}
	notes, _ = within(maxNotesBytes, notes)
	_, err := io.WriteString(w, strings.Join(append(blocks, notes...), "\n\n")+"\n")
	return err
}

// within returns as many of the blocks as fit, with one that counts the rest, and the room that is left.
func within(room int, blocks []string) ([]string, int) {
	for i, block := range blocks {
		if len(block) > room {
			rest := fmt.Sprintf("(And %s more, which the other formats show.)", terminal.Number(len(blocks)-i))
			return append(blocks[:i:i], rest), 0
		}
		room -= len(block) + len("\n\n")
	}
	return blocks, room
}

func folded(summary, body string) string {
	return "<details><summary>" + summary + "</summary>\n\n" + body + "\n\n</details>"
}

func groupMarkdown(group findingGroup) string {
	title := "**" + group.verdict() + "** " + Escape(group[0].Change)
	if place := placeOf(group[0]); place != "" {
		title += " (" + Code(place) + ")"
	}
	var items []string
	for _, f := range group.shown() {
		var lines []string
		if whoSuffers(f) != "" {
			lines = append(lines, Escape(whoSuffers(f)))
		}
		if f.QueryText != "" {
			lines = append(lines, Code(statementOf(f)))
		}
		if f.Effect != "" {
			lines = append(lines, Escape(f.Effect))
		}
		if len(lines) > 0 {
			items = append(items, "- "+strings.Join(lines, "<br>"))
		}
	}
	blocks := []string{title}
	if len(items) > 0 {
		blocks = append(blocks, strings.Join(items, "\n"))
	}
	for _, line := range append([]string{group.rest()}, group.advice()...) {
		if line != "" {
			blocks = append(blocks, Escape(line))
		}
	}
	return strings.Join(blocks, "\n\n")
}
