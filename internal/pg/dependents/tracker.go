package dependents

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"headwater/history"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// Options configure a Tracker. The zero Options are valid.
type Options struct {
	// QueryText says how much of a routine's text goes into its dependent.
	QueryText sqltext.Disclosure
	// ID gives a relation's ID, where that is not the identity's.
	ID func(pgtree.OID) lineage.ID
	// Bound, if set, is told how many routines and triggers there are, after each.
	Bound func(total int)
}

// A Tracker follows one database's catalog, and binds only what is new. It is not for concurrent use.
type Tracker struct {
	server   routine.Server
	binder   *routine.Binder
	identity catalog.Identity
	options  Options

	// The rest is as the last Update left it.
	last   *Catalog
	known  map[bodyKey]*body
	stated map[dependentKey][sha256.Size]byte
	// retry says that a routine could not be bound for a lock.
	retry bool
}

type dependentKey struct {
	kind lineage.DependentKind
	name string
}

// NewTracker returns a tracker that has seen nothing. The server must be a single connection.
func NewTracker(server routine.Server, identity catalog.Identity, options Options) *Tracker {
	return &Tracker{server: server, binder: routine.NewBinder(server), identity: identity, options: options}
}

// An Update is the difference between two readings. In the first, everything is new.
type Update struct {
	Catalog *Catalog
	// Previous is nil in the first.
	Previous *Catalog
	// Relations and Routines are those that are new, changed or gone, sorted.
	Relations, Routines []pgtree.OID
	// AccessChanged says that a schema, a role or a role's settings did.
	AccessChanged bool
	// Dependents are those that are new, changed or ended.
	Dependents []lineage.Dependent

	// names are the bare names that Relations and Routines have or had.
	names map[string]bool
}

// Touches reports whether any of the bare names may mean something else than before.
func (u *Update) Touches(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return u.names[name] })
}

// Update reads the catalog again. It returns nil, at little cost, if nothing has changed.
// After an error the tracker is as it was.
func (t *Tracker) Update(ctx context.Context) (*Update, error) {
	c := &Catalog{Identity: t.identity}
	unchanged := false
	err := inSnapshot(ctx, t.server, func() error {
		if t.last != nil && !t.retry {
			now, err := readFingerprint(ctx, t.server)
			if unchanged = now == t.last.fingerprint; unchanged || err != nil {
				return err
			}
		}
		return c.read(ctx, t.server)
	})
	if unchanged || err != nil {
		return nil, err
	}
	if t.options.ID != nil {
		for oid, table := range c.Tables {
			table.Relation.ID = t.options.ID(oid)
		}
	}

	u := difference(t.last, c)
	b := &bodyBinder{Tracker: t, Update: u, bodies: map[bodyKey]*body{}}
	all, err := b.dependents(ctx)
	if err != nil {
		return nil, err
	}
	t.last, t.known = c, b.bodies
	t.retry = slices.ContainsFunc(slices.Collect(maps.Values(b.bodies)), func(b *body) bool { return b.locked })
	u.Dependents = t.restate(all)
	return u, nil
}

func difference(previous, c *Catalog) *Update {
	old := cmp.Or(previous, &Catalog{})
	u := &Update{
		Catalog: c, Previous: previous, names: map[string]bool{},
		AccessChanged: old.fingerprint.Access != c.fingerprint.Access,
	}
	for _, oid := range keysOfBoth(old.Snapshots, c.Snapshots) {
		before, now := old.Snapshots[oid], c.Snapshots[oid]
		if reflect.DeepEqual(before, now) && reflect.DeepEqual(old.descriptions[oid], c.descriptions[oid]) {
			continue
		}
		u.Relations = append(u.Relations, oid)
		u.names[cmp.Or(before, now).Name], u.names[cmp.Or(now, before).Name] = true, true
	}
	for _, oid := range keysOfBoth(old.Routines, c.Routines) {
		if before, now := old.Routines[oid], c.Routines[oid]; !reflect.DeepEqual(before, now) {
			u.Routines = append(u.Routines, oid)
			u.names[cmp.Or(before, now).Name], u.names[cmp.Or(now, before).Name] = true, true
		}
	}
	return u
}

func keysOfBoth[V any](a, b map[pgtree.OID]V) []pgtree.OID {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// dependents returns all that the catalog has.
func (b *bodyBinder) dependents(ctx context.Context) (all []lineage.Dependent, err error) {
	c := b.Catalog
	for oid, s := range c.Snapshots {
		if s.IsView() && c.isUsersTable(oid) {
			all = append(all, c.view(s))
		}
	}
	for i := range c.parts {
		if dependent, ok := c.part(&c.parts[i]); ok {
			all = append(all, dependent)
		}
	}
	triggers := slices.DeleteFunc(slices.Clone(c.triggers), func(t pgtree.Trigger) bool { return !c.isUsersTable(t.Table) })
	routines := slices.DeleteFunc(slices.Collect(maps.Values(c.Routines)), func(d *routine.Definition) bool {
		return !isUsers(d)
	})
	add := func(dependent lineage.Dependent, failure error) {
		all, err = append(all, dependent), failure
		if b.options.Bound != nil {
			b.options.Bound(len(triggers) + len(routines))
		}
	}
	hasTrigger := map[pgtree.OID]bool{}
	for i := 0; i < len(triggers) && err == nil; i++ {
		hasTrigger[triggers[i].Function] = true
		add(b.trigger(ctx, &triggers[i]))
	}
	for i := 0; i < len(routines) && err == nil; i++ {
		add(b.routine(ctx, routines[i], hasTrigger[routines[i].OID]))
	}
	return all, err
}

// restate returns, sorted, the dependents that differ from what was last stated.
func (t *Tracker) restate(all []lineage.Dependent) (changed []lineage.Dependent) {
	stated := make(map[dependentKey][sha256.Size]byte, len(all))
	for _, dependent := range all {
		key := dependentKey{dependent.Kind, dependent.Name}
		encoded, _ := json.Marshal(dependent) // It holds nothing that JSON cannot.
		if stated[key] = sha256.Sum256(encoded); stated[key] != t.stated[key] {
			changed = append(changed, dependent)
		}
	}
	for key := range t.stated {
		if _, stays := stated[key]; !stays {
			ended := t.last.newDependent(key.kind, "", key.name)
			ended.Ended = true
			changed = append(changed, ended)
		}
	}
	t.stated = stated
	slices.SortFunc(changed, func(a, b lineage.Dependent) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return changed
}

// PerEvent is how many dependents, annotations or relations share an event.
const PerEvent = 50

// NewEvent returns an empty event as of the reading.
func (c *Catalog) NewEvent() *history.Event {
	return &history.Event{Order: lineage.Order{Time: c.Time, QueryID: fmt.Sprintf("catalog-%d", c.Time.UnixMicro())}}
}

// Events returns the dependents and the annotations to publish. Those of the first
// update end in a snapshot, which ends the dependents that went before it was made.
func (u *Update) Events() (events []*history.Event) {
	c := u.Catalog
	add := func() *history.Event {
		events = append(events, c.NewEvent())
		return events[len(events)-1]
	}
	for dependents := range slices.Chunk(u.Dependents, PerEvent) {
		add().Dependents = dependents
	}
	var annotations []lineage.Annotation
	for _, oid := range u.Relations {
		if c.isUsersTable(oid) && c.Snapshots[oid].Root == 0 {
			annotations = append(annotations, c.Annotation(oid))
		}
	}
	for annotations := range slices.Chunk(annotations, PerEvent) {
		add().Annotations = annotations
	}
	if u.Previous == nil {
		add().Snapshot = &lineage.Snapshot{
			Database: c.Identity.Database, Server: c.Server(), Dependents: lineage.CatalogDependents,
		}
	}
	return events
}
