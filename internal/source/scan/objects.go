package scan

import (
	"context"
	"maps"
	"slices"

	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
)

// objects turns changes of the catalog into events.
type objects struct {
	catalog *dependents.Catalog
	// stored holds the relations of which the store has been sent a put.
	stored map[pgtree.OID]bool
	// unsent are events that wait for the definitions, and undefined the relations whose definitions are due.
	unsent    []*history.Event
	undefined map[pgtree.OID]bool
	// asks say which schemas the role needs.
	asks []string
}

// note takes in an update. It cannot fail, since the tracker will not give that update again.
func (o *objects) note(u *dependents.Update) {
	c := u.Catalog
	if o.catalog = c; u.Previous == nil {
		o.stored, o.undefined = map[pgtree.OID]bool{}, map[pgtree.OID]bool{}
	}
	var changes []catalog.Change
	var operations []lineage.CatalogChange
	var moves []*history.Event
	for _, oid := range u.Relations {
		change := catalog.Change{New: c.Snapshots[oid], Stored: o.stored[oid]}
		table := c.Tables[oid]
		if u.Previous != nil {
			change.Old = u.Previous.Snapshots[oid]
		}
		if change.New == nil {
			table = u.Previous.Tables[oid]
			delete(o.stored, oid)
		}
		if op, needed := change.Op(); needed {
			operations = append(operations, lineage.CatalogChange{Op: op, Relation: table.Relation})
		}
		if change.IsObject() {
			o.stored[oid] = true
		}
		if change.Redefines() {
			o.undefined[oid] = true
		}
		if from, to, moved := change.Moves(); moved {
			moves = appendPlan(moves, c, catalog.Move(from, to, c))
		}
		changes = append(changes, change)
	}
	if u.Previous != nil {
		for _, oid := range catalog.StaleViews(changes, u.Routines, maps.Values(c.Snapshots)) {
			o.undefined[oid] = true
		}
	}

	for operations := range slices.Chunk(operations, dependents.PerEvent) {
		event := c.NewEvent()
		event.Catalog = operations
		o.unsent = append(o.unsent, event)
	}
	o.unsent = slices.Concat(o.unsent, moves, u.Events())
	if u.Previous == nil { // Nothing else says what went while no scan ran.
		event := c.NewEvent()
		event.Snapshot = &lineage.Snapshot{Database: c.Identity.Database, Server: c.Server(), Objects: true}
		o.unsent = append(o.unsent, event)
	}
}

func appendPlan(events []*history.Event, c *dependents.Catalog, p *plan.Plan) []*history.Event {
	if p == nil {
		return events
	}
	event := c.NewEvent()
	event.Plan = p
	return append(events, event)
}

// events returns all that has been noted, and the lineage of the views that changed.
func (o *objects) events(ctx context.Context, s *server, namespace string) ([]*history.Event, error) {
	if len(o.unsent)+len(o.undefined) == 0 {
		return nil, nil
	}
	if err := o.findClosedSchemas(ctx, s); err != nil {
		return nil, err
	}
	var definitions []*history.Event
	for _, oid := range slices.Sorted(maps.Keys(o.undefined)) {
		definitions = appendPlan(definitions, o.catalog, catalog.Definition(o.catalog.Snapshots[oid], o.catalog, namespace))
	}
	events := append(o.unsent, definitions...)
	o.unsent = nil
	clear(o.undefined)
	return events, nil
}

// findClosedSchemas looks for schemas that have tables of users, and that this role may not use.
func (o *objects) findClosedSchemas(ctx context.Context, s *server) error {
	reach, err := catalog.LoadReach(ctx, s, "")
	if err != nil {
		return err
	}
	hasTables := map[string]bool{}
	for _, table := range o.catalog.Snapshots {
		hasTables[table.Schema] = hasTables[table.Schema] || !table.Extension
	}
	o.asks = nil
	for _, schema := range reach.ClosedToUs {
		if hasTables[schema] {
			o.asks = append(o.asks, askForUsage(reach.LacksUsage(schema), statistics.AskForUsage(schema, reach.We)))
		}
	}
	return nil
}

func askForUsage(reason, ask string) string {
	return reason + ", so statements that name it are gaps. " + ask
}
