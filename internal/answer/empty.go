package answer

import (
	"context"
	"time"

	"headwater/internal/platform/terminal"
	"headwater/pgstore"
)

const notSeen = "Not seen: plain SELECTs, such as those of dashboards and applications; DELETEs; uncaptured roles; and uses within one table."

func (n *Notes) addDropped(m pgstore.Match) {
	n.add(Dropped, "%s was dropped, and no walk starts from or passes through what is dropped. The view lineage.history keeps what was captured.", label(m))
}

// addPastDropped names what start is linked to only through dropped objects, if anything.
func (n *Notes) addPastDropped(start pgstore.Match, direction pgstore.Direction, linked []pgstore.Match) {
	if len(linked) == 0 {
		return
	}
	verb := "fed"
	if direction == pgstore.Upstream {
		verb = "was fed by"
	}
	n.add(PastDropped, "It %s %s through something since dropped, such as a job's work table. The views lineage.history and indirect_history have the steps.",
		verb, listNames(linked, start.Namespace))
}

// explainEmpty says why walk found no edge. It claims a constant only where
// nothing else explains it.
func (l *Lineage) explainEmpty(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk) error {
	walk.Distance, walk.QueryText, walk.MaxRows = 1, false, 0
	if since := walk.Since; !since.IsZero() {
		walk.Since = time.Time{}
		older, err := neighbors(ctx, r, walk)
		if err != nil {
			return err
		}
		if older != "" {
			l.Notes.add(OnlyOlder, "Its edges were all last seen before %s UTC. Leave --since out to see %s.", terminal.Time(since), older)
			return nil
		}
	}
	past, err := r.PastDropped(ctx, walk)
	if err != nil {
		return err
	}
	walk.Indirect = true
	indirect, err := neighbors(ctx, r, walk)
	if err != nil {
		return err
	}
	captured, err := r.CapturedNeighbors(ctx, l.Start, l.Direction)
	if err != nil {
		return err
	}
	walk.Start = objectOf(nodeOf(l.Start))
	linked := indirect
	if l.Start.Column != "" && linked == "" {
		if linked, err = neighbors(ctx, r, walk); err != nil {
			return err
		}
	}
	// The walk found none of these, so none of them holds any more.
	gone := listNames(captured, l.Start.Namespace)
	switch {
	case gone == "" && len(past) > 0: // its indirect links are the whole explanation
	case l.Direction == pgstore.Upstream:
		l.explainNoSource(linked != "", indirect, gone)
	default:
		l.explainNoTarget(linked, indirect, gone)
	}
	l.Notes.addPastDropped(l.Start, l.Direction, past)
	return nil
}

func (l *Lineage) explainNoSource(tableIsWritten bool, indirect, dropped string) {
	switch {
	case len(l.Gaps) > 0 || len(l.objectOnly) > 0:
		l.Notes.add(NothingRecorded, "No source of its values is known, which does not mean that it has none.")
	case dropped != "":
		l.Notes.add(NeighborsDropped, "Nothing live feeds it. It was written from %s, but an end of that edge has since been dropped or renamed.", dropped)
	case tableIsWritten && l.Start.Column != "":
		l.Notes.add(Constant, "Its table has sources, but no live column of theirs flows into it. "+
			"Most likely it holds a constant, a default or a count of rows, or is computed within its table.")
	case indirect == "":
		l.Notes.add(NothingRecorded, "Nothing is recorded upstream: no captured statement fills it from another object. "+
			"It is original data, or it is written by a role or tool that is not captured.")
	}
	if indirect != "" {
		l.Notes.add(OnlyIndirect, "Its sources are only indirect: its rows depend on %s. Add --indirect to see how.", indirect)
	}
}

func (l *Lineage) explainNoTarget(tableFeeds, indirect, dropped string) {
	switch {
	case indirect != "":
		l.Notes.add(OnlyIndirect, "Its uses are only indirect: no value is copied, but %s would be affected by a change. Add --indirect to see how.", indirect)
	case len(l.objectOnly) > 0:
		l.Notes.add(NothingRecorded, "No column is known to take its values, which does not mean that none does.")
	case dropped != "":
		l.Notes.addDroppedTargets(dropped)
	case tableFeeds != "":
		l.Notes.add(Unused, "No recorded statement uses this column, though its table feeds %s.", tableFeeds)
	default:
		l.Notes.add(NothingRecorded, "Nothing is recorded downstream: no captured statement writes it into another object.")
	}
}

func (n *Notes) addDroppedTargets(targets string) {
	n.add(NeighborsDropped, "It feeds nothing live. It fed %s, but an end of that edge has since been dropped or renamed.", targets)
}

// explainEmpty says what depended on the start before something was dropped.
func (a *Assessment) explainEmpty(ctx context.Context, r *pgstore.Reader) error {
	captured, err := r.CapturedNeighbors(ctx, a.Start, pgstore.Downstream)
	if err != nil {
		return err
	}
	if len(captured) > 0 {
		a.Notes.addDroppedTargets(listNames(captured, a.Start.Namespace))
	}
	past, err := r.PastDropped(ctx, pgstore.Walk{Start: a.Start, Direction: pgstore.Downstream, Indirect: true})
	a.Notes.addPastDropped(a.Start, pgstore.Downstream, past)
	return err
}

func listNames(names []pgstore.Match, home string) string {
	return terminal.List(each(names, func(m pgstore.Match) string { return nodeOf(m).Label(home) }))
}

// neighbors lists what a walk of one hop reaches, or is empty.
func neighbors(ctx context.Context, r *pgstore.Reader, walk pgstore.Walk) (string, error) {
	edges, fits, err := r.TraceIfFits(ctx, walk)
	if err == nil && !fits {
		return "very many objects", nil
	}
	return terminal.List(unique(each(edges, func(e pgstore.Edge) string {
		_, far := ends(&e, walk.Direction)
		return far.Whole().Label(walk.Start.Namespace)
	}))), err
}
