package replay

import (
	"time"

	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source"
	"headwater/lineage"
)

// Reasons for gaps. They are fixed, so that none can quote a literal.
const (
	reasonNoTree     = "the statement's bound tree is not in the part of the log that capture has read"
	reasonRedirected = "a rule sent a write to this table, and the server does not log the query that a rule makes"
	reasonNotLowered = catalog.ReasonNotLowered
	reasonHiddenCTAS = "PostgreSQL 15 does not log the query of CREATE TABLE AS: " +
		"upgrade, or create the table and then INSERT ... SELECT"
	reasonHiddenQuery = "PostgreSQL 15 does not log the query within CREATE TABLE AS, DECLARE or EXPLAIN"
	reasonUnannounced = "a query made this table, and no event trigger said so: " +
		"it ran under EXPLAIN ANALYZE, or the trigger failed"
	reasonCopyName   = "a COPY named a table of this name without its schema, and several schemas have one"
	reasonPasted     = "dynamic SQL has literals that a function may have read from a table, and put into its text"
	reasonViewColumn = "a view that filled this table has since renamed a column, " +
		"and the edges that went by the old name are lost"
	reasonTruncated  = "a TRUNCATE may have ended some older edges of this table, and the log does not prove it"
	reasonManyWrites = "the transaction ran more distinct statements than capture holds in memory"
)

// unknown returns a gap on every column of a relation.
func (c lookup) unknown(oid pgtree.OID, statement plan.Statement, reason string) []pgtree.Write {
	writes, _ := pgtree.LowerUnknown(oid, statement, reason, c) // it fails only where there is no relation to blame
	return writes
}

// gapOn returns a plan that gives a relation one gap, and none for each column.
func gapOn(target lineage.Relation, statement plan.Statement, reason string) *plan.Plan {
	gap := source.GapFor(pgtree.Overwrite(target), reason)
	gap.Statement, gap.Writes[0].Overwrite = statement, false
	return gap
}

// eventsOf returns the events of writes that no statement of a session made.
func (r *Replayer) eventsOf(writes []pgtree.Write, details lineage.Details) []*history.Event {
	var events []*history.Event
	for _, w := range writes {
		if !w.Temporary {
			events = append(events, r.eventOf(r.encoded(w), r.now, "", details))
		}
	}
	return events
}

// eventOf returns the event of a write, which the work tables have taken in. session may be empty.
func (r *Replayer) eventOf(w write, at *stamp, session string, details lineage.Details) *history.Event {
	event := r.newEvent(at, details)
	event.Plan, event.Encoded = w.Plan, w.encoding
	r.WorkTables.Observe(session, event, w.found)
	return event
}

// catalogEvent returns the put or the drop of a table.
func (r *Replayer) catalogEvent(op lineage.CatalogOp, t *Table, details lineage.Details) *history.Event {
	event := r.newEvent(r.now, lineage.Details{User: details.User, Application: details.Application})
	event.Catalog = []lineage.CatalogChange{{Op: op, Relation: r.lowerable(t).Relation}}
	if op == lineage.Drop {
		event.Catalog[0].Relation.Columns = nil
	}
	r.WorkTables.Observe("", event, nil)
	return event
}

// A stamp gives the events of one record their place in history.
type stamp struct {
	Time     int64
	QueryID  string
	Sequence int64 `json:",omitempty"`
}

// take returns the next place.
func (s *stamp) take() stamp {
	taken := *s
	s.Sequence++
	return taken
}

func (r *Replayer) newEvent(at *stamp, details lineage.Details) *history.Event {
	place := at.take()
	details.Origin, details.FollowValues = lineage.FromCapture, true
	order := lineage.Order{Time: time.UnixMicro(place.Time).UTC(), Sequence: place.Sequence, QueryID: place.QueryID}
	return &history.Event{Order: order, Details: details, Namespace: r.options.Namespace}
}

// RelationID returns the ID that a relation has in the store.
func (r *Replayer) RelationID(oid pgtree.OID) lineage.ID { return r.IDs.Relation(r.Identity, oid) }

func (r *Replayer) publish(events ...*history.Event) {
	for _, event := range events {
		r.events = append(r.events, r.IDs.Translate(event))
	}
}
