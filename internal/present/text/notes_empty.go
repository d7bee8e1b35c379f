package text

import (
	"fmt"
	"strings"

	"headwater/internal/answer"
	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// whyEmpty words the notes that say why an answer has nothing, or less than it might.
func (w wording) whyEmpty() string {
	const edgeGone = ", but an end of that edge has since been dropped or renamed."
	switch w.Code {
	case answer.Dropped:
		return w.Subjects[0].Label(lineage.Default) + " was dropped, and no walk starts from or passes through " +
			"what is dropped. The view lineage.history keeps what was captured."
	case answer.NeighborsDropped:
		if w.upstream() {
			return "Nothing live feeds it. It was written from " + w.names() + edgeGone
		}
		return w.it() + " feeds nothing live. It fed " + w.names() + edgeGone
	case answer.PastDropped:
		verb := " fed "
		if w.upstream() {
			verb = " was fed by "
		}
		return w.it() + verb + w.names() + " through something since dropped, such as a job's work table. " +
			"The views lineage.history and indirect_history have the steps."
	case answer.OnlyIndirect:
		return w.onlyIndirect()
	case answer.OnlyOlder:
		return fmt.Sprintf("Its edges were all last seen before %s UTC. Leave --since out to see %s.",
			terminal.Time(w.Time), w.names())
	case answer.OnlyUsed:
		return "No value is known to be copied, but queries or other objects name it. 'query uses' lists them."
	case answer.Feeds:
		return "It feeds " + w.names() + ". 'query impact' shows how."
	case answer.Constant:
		return "Its table has sources, but no live column of theirs flows into it. " +
			"Most likely it holds a constant, a default or a count of rows, or is computed within its table."
	case answer.Unused:
		return "No recorded statement uses this column, though its table feeds " + w.names() + "."
	case answer.NothingRecorded:
		return w.nothingRecorded()
	case answer.NoPath:
		if w.Case == answer.SameName {
			return "Both names mean " + w.it() + ", and no recorded route leads from it back to itself."
		}
		return "No recorded route leads from " + w.it() + " to " + w.names() + "."
	case answer.Reversed:
		return "Data flows the other way. Swap the two names to see how."
	case answer.NoMatch:
		return w.noMatch()
	}
	return string(w.Code)
}

func (w wording) onlyIndirect() string {
	switch {
	case w.Case == answer.OnPath:
		return "There is an indirect one, on which it only decides which rows arrive. Add --indirect to see it."
	case w.upstream():
		return "Its sources are only indirect: its rows depend on " + w.names() + ". Add --indirect to see how."
	}
	return "Its uses are only indirect: no value is copied, but " + w.names() +
		" would be affected by a change. Add --indirect to see how."
}

func (w wording) nothingRecorded() string {
	switch {
	case w.Case == answer.EmptyTenant:
		return "This tenant has no live objects. Check --tenant, and see 'query status'."
	case w.Case == answer.Uncertain && w.upstream():
		return "No source of its values is known, which does not mean that it has none."
	case w.Case == answer.Uncertain:
		return "No column is known to take its values, which does not mean that none does."
	case w.upstream():
		return "Nothing is recorded upstream: no captured statement fills it from another object. " +
			"It is original data, or it is written by a role or tool that is not captured."
	}
	return "Nothing is recorded downstream: no captured statement writes it into another object."
}

func (w wording) noMatch() string {
	switch w.Case {
	case answer.PastEnd:
		return "No match is left after the first " + terminal.Number(w.Count) + "."
	case answer.OfTag:
		if len(w.Tags) > 0 {
			return "Nothing has the tag '" + w.Detail + "'. The tags are " +
				terminal.Clip(joinAll(w.Tags), maxReason) + "."
		}
		return "Nothing has a tag. 'ingest tag' gives one."
	case answer.OfPattern:
		return "No live object or column matches '" + w.Detail + "'. Give whole parts of a name, with * for any text."
	}
	return "No live object or column has a name like '" + w.Detail + "'. Try a shorter part of it."
}

// coverage says in one line who was watched, since when, and how much of it could be bound.
func coverage(databases []answer.Coverage) string {
	const shown = 5
	var clauses, unknown []string
	for _, database := range databases {
		if len(database.Sources) == 0 {
			unknown = append(unknown, place(database.Scope))
			continue
		}
		clauses = append(clauses,
			"in "+place(database.Scope)+", "+strings.Join(answer.Each(database.Sources, watched), ", and "))
	}
	if more := len(clauses) - shown; more > 0 {
		clauses = append(clauses[:shown], terminal.Count(more, "more database")+" in --format json")
	}
	if len(unknown) > 0 {
		clauses = append(clauses, "no source says what it has watched of "+terminal.List(unknown))
	}
	return "Coverage: " + strings.Join(clauses, "; ") + "."
}

func watched(s pgstore.Source) string {
	name, until := string(s.Origin), ""
	if name == "" {
		name = s.Name
	}
	if s.ReadUpTo != nil {
		until = " up to " + terminal.Time(*s.ReadUpTo) + " UTC"
	}
	if s.ReadersSince == nil {
		return name + " read" + until + " but sees no readers"
	}
	roles := "all roles"
	if len(s.Roles) > 0 {
		roles = "only " + terminal.List(s.Roles)
	}
	clause := name + " watched " + roles + " since " + terminal.Time(*s.ReadersSince) + until
	caveats := ""
	if len(s.Caveats) > 0 {
		caveats = " (but " + strings.Join(s.Caveats, ", and ") + ")"
	}
	if s.Calls == 0 {
		return clause + " and saw no calls" + caveats
	}
	// Rounded down, so that 100% means all.
	share := float64(int(1000*float64(s.BoundCalls)/float64(s.Calls))) / 10
	return fmt.Sprintf("%s and bound %g%% of %s%s", clause, share, terminal.Count(s.Calls, "call"), caveats)
}
