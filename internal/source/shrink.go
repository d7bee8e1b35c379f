package source

import (
	"slices"

	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/platform/lists"
	"headwater/lineage"
)

// ReasonTooLarge is the reason for the gap that stands in for what could not be sent.
const ReasonTooLarge = "the statement's event is too large to publish"

// shrink returns smaller events to send in place of one that is too large, or none
// if it cannot be smaller. What they leave out, they give a gap for.
func shrink(event *history.Event) []*history.Event {
	if len(event.Dependents) > 0 {
		return shrinkDependents(event)
	}
	if half := len(event.Annotations) / 2; half > 0 {
		first, second := *event, *event
		first.Annotations, second.Annotations = event.Annotations[:half], event.Annotations[half:]
		return []*history.Event{&first, &second}
	}
	smaller := *event
	switch {
	case len(event.Annotations) > 0 && len(event.Annotations[0].Columns) > 0:
		// Types and descriptions decide no verdict, so these go without a gap.
		annotation := event.Annotations[0]
		annotation.Columns, annotation.Relation.Columns, annotation.Description = nil, nil, ""
		smaller.Annotations = []lineage.Annotation{annotation}
	case event.Plan != nil && (event.Plan.Input != nil || event.QueryText != ""):
		smaller.Plan = GapFor(event.Plan, ReasonTooLarge)
		smaller.QueryText = ""
		smaller.Named = withNames(event.Named, event.Plan.Relations)
	case slices.ContainsFunc(event.Catalog, hasColumns) || event.QueryText != "":
		// The store also learns columns from statements.
		smaller.QueryText = ""
		smaller.Catalog = slices.Clone(event.Catalog)
		for i := range smaller.Catalog {
			smaller.Catalog[i].Relation.Columns = nil
		}
	default:
		return nil
	}
	return []*history.Event{&smaller}
}

func hasColumns(change lineage.CatalogChange) bool { return len(change.Relation.Columns) > 0 }

// shrinkDependents sends the dependents apart from the rest of their event, then half
// of them at a time, then one without its text, and last a gap in place of its uses.
func shrinkDependents(event *history.Event) []*history.Event {
	part := func(suffix string, dependents ...lineage.Dependent) *history.Event {
		e := &history.Event{Order: event.Order, Namespace: event.Namespace, Dependents: dependents}
		e.QueryID += suffix
		return e
	}
	all := event.Dependents
	first := all[0]
	switch {
	case event.Plan != nil || len(event.Catalog)+len(event.BlindSpots) > 0 || speaksForEarlier(event):
		rest := *event
		rest.Dependents = nil
		return []*history.Event{part("d", all...), &rest}
	case len(all) > 1:
		return []*history.Event{part("a", all[:len(all)/2]...), part("b", all[len(all)/2:]...)}
	case first.Text != "":
		first.Text = ""
	case len(first.Uses) > 0:
		for _, use := range first.Uses {
			first.Named = withNames(first.Named, []lineage.Relation{use.Relation})
		}
		first.Uses = nil
		first.Gaps = append(slices.Clone(first.Gaps), ReasonTooLarge)
	default:
		return nil
	}
	return []*history.Event{part("", first)}
}

func withNames(names []string, relations []lineage.Relation) []string {
	names = slices.Clone(names)
	for _, relation := range relations {
		names = append(names, relation.Name)
	}
	return lists.Union(names)
}

// GapFor returns the smallest plan that writes the same tables as p, from sources that are unknown for a reason.
func GapFor(p *plan.Plan, reason string) *plan.Plan {
	gap := &plan.Plan{Statement: p.Statement, ViewsBindIDs: p.ViewsBindIDs, FollowRebuilds: p.FollowRebuilds}
	seen := map[int]bool{}
	for _, write := range p.Writes {
		if seen[write.Relation] {
			continue
		}
		seen[write.Relation] = true
		target := p.Relations[write.Relation]
		target.Columns = nil
		gap.Writes = append(gap.Writes, plan.Write{
			Relation: len(gap.Relations), When: new(plan.Opaque(reason)), Overwrite: write.Overwrite,
		})
		gap.Relations = append(gap.Relations, target)
	}
	return gap
}
