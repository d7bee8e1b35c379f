package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"headwater/internal/answer/gate"
	"headwater/internal/platform/lists"
)

// A Verdict says how bad a finding is.
type Verdict string

// The verdicts. The first two fail a check.
const (
	// Breaks says that something which worked would fail, or would go wrong unnoticed.
	Breaks Verdict = "BREAKS"
	// Unknown says that it may, and that the rehearsal cannot tell.
	Unknown Verdict = "UNKNOWN"
	// Changes says that values or a result's columns would differ, or that rows may be refused.
	Changes Verdict = "CHANGES"
	// Removes says that an index, a constraint or the like goes with the change.
	Removes Verdict = "REMOVES"
)

// Verdicts lists them, the worst first.
var Verdicts = []Verdict{Breaks, Unknown, Changes, Removes}

func (v Verdict) rank() int { return slices.Index(Verdicts, v) }

// Fails reports whether a finding of this verdict fails a check, unless it is accepted.
func (v Verdict) Fails() bool { return v == Breaks || v == Unknown }

// A Report is the answer of a check.
type Report struct {
	// Findings come the worst first. Those of one Change stand together.
	Findings []Finding `json:"findings"`
	Notes    []Note    `json:"notes"`

	// byID holds the index of each finding, until they are sorted.
	byID map[string]int
}

// A Finding is one consequence of the change, for one dependent.
type Finding struct {
	ID      string  `json:"id"`
	Verdict Verdict `json:"verdict"`
	// Object and Column are what the change touches. Either may be empty.
	Object string `json:"object"`
	Column string `json:"column"`
	// Dependent is what suffers, as lineage.uses names it in used_by. Kind is a kind of use,
	// a kind of objection, or "change" where the finding is about the change itself.
	Dependent string `json:"dependent"`
	Kind      string `json:"kind"`
	// Namespace is that of a Dependent which is a table or a column downstream.
	Namespace string `json:"namespace,omitempty"`
	// Reason is Change and Effect in one sentence.
	Reason string `json:"reason"`
	// Change says what the change does, and Effect what comes of it: the server's own error, if there is one.
	Change string `json:"change"`
	Effect string `json:"effect"`
	// Advice says what to do about it, where that is not plain.
	Advice string `json:"advice,omitempty"`

	// File and Line are where the change does it.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// QueryText is the statement that suffers, without its literals.
	QueryText string `json:"query_text,omitempty"`
	Usage

	Accepted bool `json:"accepted"`
	// AcceptLine is the line for --accept, less its comment. It is empty where there is nothing to accept.
	AcceptLine string `json:"accept,omitempty"`
	// Own says that Dependent is the changed thing itself, as a dropped index is.
	Own bool `json:"-"`
	// Objection is set where the finding is one of the gates' own. A front end words those alike for both gates.
	Objection *gate.Objection `json:"-"`
}

// Usage says who runs a dependent. For a routine or a trigger it sums up the statements that lead to it.
type Usage struct {
	Roles        []string `json:"roles,omitempty"`
	Applications []string `json:"applications,omitempty"`
	Calls        int64    `json:"calls,omitempty"`
	// LastSeen is known only to a store.
	LastSeen time.Time `json:"last_seen,omitzero"`
}

func (u *Usage) add(other Usage) {
	u.Roles, u.Applications = union(u.Roles, other.Roles), union(u.Applications, other.Applications)
	u.Calls += other.Calls
	if other.LastSeen.After(u.LastSeen) {
		u.LastSeen = other.LastSeen
	}
}

// union returns the names of all the lists, sorted, and none that is empty.
func union(names ...[]string) []string {
	return slices.DeleteFunc(lists.Union(names...), func(name string) bool { return name == "" })
}

// Fails reports whether f fails the check.
func (f Finding) Fails() bool { return f.Verdict.Fails() && !f.Accepted }

// Fails reports whether the change should not be made as it is.
func (r *Report) Fails() bool { return slices.ContainsFunc(r.Findings, Finding.Fails) }

// Worst returns the worst verdict that is not accepted, or "".
func (r *Report) Worst() Verdict {
	if len(r.Findings) == 0 || r.Findings[0].Accepted {
		return ""
	}
	return r.Findings[0].Verdict
}

// A Note says what the findings rest on.
type Note struct {
	Code NoteCode `json:"code"`
	Text string   `json:"text"`
}

// A NoteCode is a kind of Note. Scripts go by it.
type NoteCode string

// The kinds of note.
const (
	// Coverage says which statements were rehearsed.
	Coverage NoteCode = "coverage"
	// NoStatements says why few or none are known.
	NoStatements NoteCode = "no_statements"
	// NotCopied names what the copy lacks.
	NotCopied NoteCode = "not_copied"
	// NotRun names a file or a step that was left out.
	NotRun NoteCode = "not_run"
	// OtherVersion says that the copy's server is not of the database's major version.
	OtherVersion NoteCode = "other_version"
	// BrokenAnew names a routine that the change makes, that nothing calls yet, and that would fail.
	BrokenAnew NoteCode = "broken_anew"
	// NotDeployed says that a dbt project could not be compared with an earlier state.
	NotDeployed NoteCode = "not_deployed"
	// LeftOut counts the statements that are too old to count, or that were to be ignored.
	LeftOut NoteCode = "left_out"
)

func (r *Report) note(code NoteCode, format string, args ...any) {
	if note := (Note{code, fmt.Sprintf(format, args...)}); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

// NoteSkipped tells of files that were named, and are no part of the way up.
func (r *Report) NoteSkipped(files []string) {
	for _, file := range files {
		r.note(NotRun, "The file %s is no migration's way up, and was not run.", file)
	}
}

// add keeps one finding for each ID: the worst, and of those the first.
func (r *Report) add(f Finding) {
	f.Reason = f.Change
	if f.Effect != "" {
		f.Reason += ": " + f.Effect
	}
	if !f.Verdict.Fails() {
		f.Accepted, f.AcceptLine = false, ""
	}
	if r.byID == nil {
		r.byID = map[string]int{}
	}
	i, repeated := r.byID[f.ID]
	switch {
	case !repeated:
		r.byID[f.ID], r.Findings = len(r.Findings), append(r.Findings, f)
	case f.Verdict.rank() < r.Findings[i].Verdict.rank():
		r.Findings[i] = f
	case f.Verdict == r.Findings[i].Verdict && f.Kind == "query": // Another role runs it too.
		known := &r.Findings[i]
		if known.Accepted = known.Accepted && f.Accepted; f.LastSeen.After(known.LastSeen) {
			known.AcceptLine = f.AcceptLine
		}
		if !slices.Equal(known.Roles, union(known.Roles, f.Roles)) {
			known.add(f.Usage)
		}
	}
}

func (r *Report) finish() {
	standing := func(f Finding) int {
		if f.Accepted {
			return len(Verdicts) + f.Verdict.rank()
		}
		return f.Verdict.rank()
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(
			standing(a)-standing(b), cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Change, b.Change),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Dependent, b.Dependent))
	})
	r.byID = nil
}
