package text

import (
	"fmt"

	"headwater/internal/answer"
	"headwater/internal/answer/gate"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// Word gives each note and objection of a result its sentence. Every front end calls
// it, so a script reads the same from a route as from the command line.
func Word(result any) {
	switch r := result.(type) {
	case *answer.Lineage:
		wordNotes(r.Notes, r.Start.Namespace)
	case *answer.Assessment:
		wordNotes(r.Notes, r.Start.Namespace)
		wordObjections(r.Objections)
	case *answer.Spread:
		wordNotes(r.Notes, spread{r}.home())
		wordObjections(r.Objections)
	case *answer.Usage:
		wordNotes(r.Notes, r.Start.Namespace)
	case *answer.Idleness:
		wordNotes(r.Notes, idleness{r}.home())
	case *answer.Doubts:
		wordNotes(r.Notes, lineage.Default)
		for i, doubt := range r.Gaps {
			r.Gaps[i].Reason = Reason(doubt.Objection)
		}
	case *answer.Matches:
		wordNotes(r.Notes, lineage.Default)
	case *answer.Picture:
		if r.Path != nil {
			wordNotes(r.Path.Upstream.Notes, r.Start.Namespace)
			wordNotes(r.Path.Downstream.Notes, r.Start.Namespace)
		}
	case *answer.Health:
		r.Problems = answer.Each(r.Notes, problem)
		for i := range r.Notes {
			r.Notes[i].Text = r.Problems[i]
		}
	}
}

func wordObjections(objections []gate.Objection) {
	for i, objection := range objections {
		objections[i].Reason = Reason(objection)
	}
}

// wordNotes leaves the namespace home out of names.
func wordNotes(notes answer.Notes, home string) {
	for i, note := range notes {
		if note.Objection != nil {
			note.Objection.Reason = Reason(*note.Objection)
		}
		notes[i].Text = wording{note, home}.sentence()
	}
}

type wording struct {
	answer.Note
	home string
}

func (w wording) list(nodes []answer.Node) string {
	return terminal.List(answer.Each(nodes, func(n answer.Node) string { return n.Label(w.home) }))
}

// names is for Names that are empty where they were too many to read.
func (w wording) names() string {
	if len(w.Names) == 0 {
		return "very many objects"
	}
	return w.list(w.Names)
}

// it names the subject, where an answer has more than one.
func (w wording) it() string {
	if len(w.Subjects) == 0 {
		return "It"
	}
	return w.list(w.Subjects)
}

func (w wording) upstream() bool { return w.Direction == pgstore.Upstream }

func (w wording) sentence() string {
	switch w.Code {
	case answer.Gaps:
		return w.gaps()
	case answer.More:
		return w.more()
	case answer.ColumnsUnknown:
		return w.columnsUnknown()
	case answer.GapsElsewhere:
		return terminal.Count(w.Count, "gap") + " elsewhere could hide a use. 'query gaps' gives the reasons."
	case answer.DeadLetters:
		letters := terminal.Count(w.Count, "dead letter")
		if w.Case == answer.Elsewhere {
			letters += " about other tables"
		}
		return letters + " could hide a use. 'ingest dead-letters list' shows what was rejected."
	case answer.SilentSource, answer.BlindSpot, answer.Stale, answer.Unwatched:
		return w.Objection.Reason
	case answer.StoppedSource:
		return fmt.Sprintf("Source %s of namespace %s stopped at %s UTC, and has reported nothing later.",
			w.Source.Name, w.Source.Namespace, terminal.Time(w.Source.LastHeartbeat))
	case answer.Ignored:
		return "Left out by --ignore-role or --ignore-schema: " + terminal.Count(w.Count, "dependent") + "."
	case answer.Accepted:
		return "Accepted: " + terminal.Count(w.Count, "objection") + "."
	case answer.NotJudged:
		return "Not judged: " + terminal.Count(w.Count, "object") + " whose readers no source sees."
	case answer.Covered:
		return coverage(w.Coverage)
	case answer.NotSeen:
		return "Not seen: no source says whose queries it watches, so plain SELECTs, " +
			"such as those of dashboards and applications, may be missing."
	}
	return w.whyEmpty()
}

func (w wording) gaps() string {
	gaps := terminal.Count(w.Count, "gap")
	switch w.Case {
	case answer.InReaders:
		return fmt.Sprintf("%s in what may read %s: some sources of %s are unknown, so its values may go there too.",
			gaps, w.list(w.Subjects), w.names())
	case answer.WithinReach:
		return fmt.Sprintf("%s within reach: some sources of %s are unknown, so more may depend on it.", gaps,
			w.names())
	case answer.InCode:
		if w.Count == 1 {
			return w.Objection.Reason
		}
		return fmt.Sprintf("%s in queries and routines may hide uses. 'query gaps' lists them. The first: %s",
			gaps, w.Objection.Reason)
	}
	return fmt.Sprintf("%s: some sources of %s are unknown.", gaps, w.names())
}

func (w wording) more() string {
	stopped := "The walk stopped after " + terminal.Count(w.Count, "hop")
	switch w.Case {
	case answer.ByRows:
		return stopped + ", and more edges lie beyond."
	case answer.LongerRoutes:
		return "Longer routes add " + terminal.Count(w.Count, "edge") + ". Add --all to see them."
	case answer.UnsearchedRoutes:
		return "There may be longer routes too. Add --all to see them."
	case answer.NextPage:
		return fmt.Sprintf("There are more. Raise --limit, or add --skip %d.", w.Count)
	}
	return stopped + ". Raise --distance to see more."
}

func (w wording) columnsUnknown() string {
	if w.Case == answer.Possible {
		return "Possible dependents lie past an edge for which no columns are recorded, such as a copy to a stage."
	}
	links := answer.Each(w.Links, func(l answer.Link) string {
		return l.Source.Label(w.home) + " → " + l.Target.Label(w.home)
	})
	return "No columns are recorded for " + terminal.List(links) +
		", so values may also flow that way. Ask about the table to follow it."
}

// place names a database, a namespace or the tenant.
func place(s gate.Scope) string {
	switch {
	case s.Namespace == "":
		return "the whole tenant"
	case s.Database == "":
		return "namespace " + s.Namespace
	}
	return "database " + s.Database + " [" + s.Namespace + "]"
}
