package answer

import (
	"context"
	"slices"

	"headwater/internal/platform/terminal"
	"headwater/pgstore"
)

// noteBlindSpots says what the store knows to be missing from it.
func (a *Assessment) noteBlindSpots(ctx context.Context, r *pgstore.Reader, allGaps int64) error {
	if len(a.Gaps) > 0 {
		a.Notes.add(Gaps, "%s within reach: some sources of %s are unknown, so more may depend on it.",
			terminal.Count(len(a.Gaps), "gap"), listGaps(a.Gaps, a.Start.Namespace))
	}
	sources, err := r.Sources(ctx)
	if err != nil {
		return err
	}
	for _, source := range sources {
		if source.Silent {
			a.Notes.add(SilentSource, "Source %s of namespace %s has been silent since %s UTC, so newer uses may be missing.",
				source.Name, source.Namespace, terminal.Time(source.LastHeartbeat))
			a.stale = a.stale || a.touches(source.Namespace)
		} else if source.DueBy == nil && a.touches(source.Namespace) {
			a.Notes.add(StoppedSource, "Source %s of namespace %s stopped at %s UTC, and has reported nothing later.",
				source.Name, source.Namespace, terminal.Time(source.LastHeartbeat))
		}
	}
	if others := allGaps - int64(len(a.Gaps)); others > 0 {
		a.Notes.add(GapsElsewhere, "%s elsewhere could hide a use. 'query status' gives the reasons.", terminal.Count(others, "gap"))
	}
	dead, err := r.TallyDeadLetters(ctx, 0)
	if err != nil {
		return err
	}
	if dead.Total > 0 {
		a.Notes.add(DeadLetters, "%s could hide a use. 'ingest dead-letters list' shows what was rejected.", terminal.Count(dead.Total, "dead letter"))
	}
	a.Notes.add(NotSeen, notSeen)
	return nil
}

// touches reports whether the start or one of its dependents is in a namespace.
func (a *Assessment) touches(namespace string) bool {
	return a.Start.Namespace == namespace ||
		slices.ContainsFunc(a.Dependents, func(d Dependent) bool { return d.Namespace == namespace })
}

// Objections returns the reasons not to let a change to Start pass. With strict,
// they include what is missing anywhere in the tenant.
func (a *Assessment) Objections(strict bool) []string {
	var reasons []string
	object := func(holds bool, reason string) {
		if holds {
			reasons = append(reasons, reason)
		}
	}
	object(len(a.Dependents) > 0, terminal.Count(len(a.Dependents), "dependent"))
	object(len(a.Gaps) > 0, terminal.Count(len(a.Gaps), "gap")+" within reach")
	object(a.Notes.has(Dropped), "what depended on a dropped name cannot be told")
	object(a.Notes.has(PastDropped), "it is used by way of something since dropped")
	object(a.stale || strict && a.Notes.has(SilentSource), "a silent source")
	object(strict && a.Notes.has(GapsElsewhere), "gaps elsewhere")
	object(strict && a.Notes.has(DeadLetters), "dead letters")
	return reasons
}
