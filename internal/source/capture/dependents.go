package capture

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"headwater/history"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

const (
	// catalogEvery is the shortest pause between two looks at the catalog.
	catalogEvery = 2 * time.Second
	// catalogShare makes that pause longer for a large catalog: looking takes one part in so many.
	catalogShare = 100
	// catalogLockTimeout is short, since a routine whose table was locked is bound at the next look.
	catalogLockTimeout = 100 * time.Millisecond
)

// trackCatalog publishes what names columns in the catalog, such as routines, policies and
// indexes, if that has changed. Some DDL leaves no whole note in the log, so with mend it
// also reconciles where a table or a routine has changed.
func (f *follower) trackCatalog(ctx context.Context, mend bool) error {
	if f.tracker == nil {
		f.tracker = dependents.NewTracker(binder.Unrecorded{Binder: f.binder}, f.source.identity, dependents.Options{
			QueryText: f.QueryText,
			ID:        func(oid pgtree.OID) lineage.ID { return f.replayer.IDs.Relation(f.replayer.Identity, oid) },
		})
	}
	start := f.serverTime()
	f.binder.LockTimeout = catalogLockTimeout
	update, err := f.tracker.Update(ctx)
	f.binder.LockTimeout = replayLockTimeout
	if err != nil {
		return err
	}
	if update != nil {
		if mend && len(update.Relations)+len(update.Routines) > 0 {
			if err := f.reconcile(ctx, false); err != nil {
				return err
			}
		}
		if err := f.publishDependents(ctx, update); err != nil {
			return err
		}
	}
	if err := f.closeGaps(ctx); err != nil {
		return err
	}
	f.catalogRead = start
	pause := catalogShare * f.serverTime().Sub(start)
	f.nextCatalog = time.Now().Add(max(catalogEvery, pause))
	return nil
}

// noteGaps takes out of an update the gaps for dynamic SQL that has been seen to run, and keeps
// the dependents that have others, since theirs may yet be.
func (f *follower) noteGaps(update *dependents.Update) {
	if f.doubted == nil {
		f.doubted = map[string]lineage.Dependent{}
	}
	closed := f.replayer.ClosedGaps()
	for i, dependent := range update.Dependents {
		key := string(dependent.Kind) + " " + dependent.Name
		update.Dependents[i] = withoutGaps(dependent, closed)
		if f.doubted[key] = update.Dependents[i]; len(update.Dependents[i].Gaps) == 0 {
			delete(f.doubted, key)
		}
	}
}

func withoutGaps(dependent lineage.Dependent, closed map[string]bool) lineage.Dependent {
	dependent.Gaps = slices.DeleteFunc(slices.Clone(dependent.Gaps), func(gap string) bool { return closed[gap] })
	return dependent
}

// closeGaps states anew the routines and triggers whose dynamic SQL has been seen to run since they were sent.
func (f *follower) closeGaps(ctx context.Context) error {
	closed := f.replayer.ClosedGaps()
	for key, sent := range f.doubted {
		dependent := withoutGaps(sent, closed)
		if len(dependent.Gaps) == len(sent.Gaps) {
			continue
		}
		now := f.serverTime()
		event := &history.Event{Order: lineage.Order{Time: now, QueryID: fmt.Sprint("dynamic-", now.UnixMicro())}}
		event.Dependents = []lineage.Dependent{dependent}
		if err := f.send(ctx, f.replayer.IDs.Translate(event)); err != nil {
			return err
		}
		f.doubted[key] = dependent
	}
	return nil
}

// publishDependents sends an update. The first of a run has everything,
// and is left out if an earlier run sent the same.
func (f *follower) publishDependents(ctx context.Context, update *dependents.Update) error {
	f.noteGaps(update)
	events, content := update.Events(), sha256.New()
	for i, event := range events {
		event = f.replayer.IDs.Translate(event)
		events[i] = event
		if err := json.NewEncoder(content).Encode([]any{event.Dependents, event.Annotations, event.Snapshot}); err != nil {
			return err
		}
	}
	digest := ""
	if update.Previous == nil {
		digest = hex.EncodeToString(content.Sum(nil))
	}
	if len(events) == 0 || digest != "" && digest == f.state.Dependents {
		return nil
	}
	// Should we crash halfway, the saved hash must not describe what the store no longer has.
	if f.state.Dependents != "" {
		f.state.Dependents = ""
		if err := f.save(); err != nil {
			return err
		}
	}
	if err := f.send(ctx, events...); err != nil {
		return err
	}
	f.state.Dependents = digest
	return nil
}
