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
	// restsOn has, for each view that calls routines, the names that those rest on.
	restsOn map[pgtree.OID][]string
	// asks say which schemas the role needs.
	asks []string
}

// note takes in an update. It cannot fail, since the tracker will not give that update again.
func (o *objects) note(u *dependents.Update) {
	c := u.Catalog
	if o.catalog = c; u.Previous == nil {
		o.stored, o.undefined = map[pgtree.OID]bool{}, map[pgtree.OID]bool{}
		o.restsOn = map[pgtree.OID][]string{}
	}
	for view, names := range o.restsOn {
		if u.AccessChanged || u.Touches(names) {
			o.undefined[view] = true
		}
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
		// An extension's relation becomes an object only where something of the users' reads it.
		if op, needed := change.Op(); needed && (op == lineage.Drop || !table.Extension) {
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

// count returns the number of the users' tables and views. A partition is a part of its table.
func (o *objects) count() (n int) {
	for _, table := range o.catalog.Snapshots {
		if !table.Extension && table.Root == 0 {
			n++
		}
	}
	return n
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
	reach, err := catalog.LoadReach(ctx, s, "")
	if err != nil {
		return nil, err
	}
	o.findClosedSchemas(reach)
	for _, oid := range slices.Sorted(maps.Keys(o.undefined)) {
		// The search path of a view's readers is unknown. The view's own schema is the last place to look.
		path, view := reach.Schemas(), o.catalog.Snapshots[oid]
		if view != nil {
			path = append(slices.Clip(path), view.Schema)
		}
		code := s.library.Over(ctx, o.catalog, catalog.JoinPath(path))
		definition := catalog.Definition(view, code, namespace)
		if dependents.IsLocked(code.Err()) {
			continue // It stays due.
		}
		if err := code.Err(); err != nil {
			return nil, err
		}
		o.unsent = appendPlan(o.unsent, o.catalog, definition)
		delete(o.undefined, oid)
		if o.restsOn[oid] = code.Names(); len(o.restsOn[oid]) == 0 {
			delete(o.restsOn, oid)
		}
	}
	events := o.unsent
	o.unsent = nil
	return events, nil
}

// findClosedSchemas looks for schemas that have tables of users, and that this role may not use.
func (o *objects) findClosedSchemas(reach *catalog.Reach) {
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
}

func askForUsage(reason, ask string) string {
	return reason + ", so statements that name it are gaps. " + ask
}
