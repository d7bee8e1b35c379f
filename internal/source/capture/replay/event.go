package replay

import (
	"errors"
	"strconv"
	"time"

	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
	"headwater/lineage"
)

// Reasons for gaps. They are fixed, so that none can quote a literal.
const (
	reasonNoTree     = "the statement's bound tree is not in the part of the log that capture has read"
	reasonAmbiguous  = "the session has several statements with this text, and the log does not say which one ran"
	reasonRedirected = "a rule sent a write to this table, and the server does not log the query that a rule makes"
	reasonNotLowered = "the statement's bound tree could not be read, or is too large"
	reasonHiddenCTAS = "PostgreSQL 15 does not log the query of CREATE TABLE AS: upgrade, or create the table and then INSERT ... SELECT"
	reasonExplained  = "EXPLAIN ANALYZE made this table, and the server does not say which table that makes"
	reasonCopyName   = "a COPY named a table of this name without its schema, and several schemas have one"
	reasonNamesake   = "several functions of LANGUAGE sql have one name, and PostgreSQL 15 does not log whose COPY or TRUNCATE ran"
	reasonPasted     = "dynamic SQL wrote values that it read from no table, so a function may have put them into its text"
	reasonComputed   = "ALTER TABLE computed this column, and the server does not log from what"
	reasonViewColumn = "a view that filled this table has since renamed a column, and the edges that went by the old name are lost"
	reasonTruncated  = "a TRUNCATE may have ended some older edges of this table, and the log does not prove it"
	reasonManyWrites = "the transaction ran more distinct statements than capture holds in memory"
	// ReasonTooLarge is the reason for the gap that stands in for an event.
	ReasonTooLarge = "the statement's event is too large to publish"
)

// A savedEvent is kept in the state in the form in which it is published.
type savedEvent struct{ *history.Event }

func (e savedEvent) MarshalJSON() ([]byte, error) { return history.Encode(e.Event) }

func (e *savedEvent) UnmarshalJSON(data []byte) error {
	record, err := history.Decode(data, history.Options{})
	if err != nil {
		return err
	}
	if record.Event == nil {
		return errors.New("expected an event")
	}
	e.Event = record.Event
	e.Tenant = "" // Decode filled it in, and the publisher has its own
	return nil
}

// unknown returns a gap on every column of a relation.
func (c scope) unknown(oid pgtree.OID, statement plan.Statement, reason string) []pgtree.Write {
	writes, _ := pgtree.LowerUnknown(oid, statement, reason, c) // it fails only where there is no relation to blame
	return writes
}

// encodePlan returns a plan's encoding, which serves as its identity. A plan
// that no consumer would accept is replaced with a gap.
func encodePlan(p *plan.Plan) (*plan.Plan, []byte) {
	encode := func(p *plan.Plan) ([]byte, error) {
		return history.Encode(&history.Event{Order: anyOrder, Plan: p})
	}
	encoded, err := encode(p)
	// The margin leaves room for the rest of the event.
	if err != nil || len(encoded) > lineage.MaxRecordBytes-8*lineage.MaxQueryTextBytes {
		p = GapFor(p, ReasonTooLarge)
		encoded, _ = encode(p)
	}
	return p, encoded
}

func (r *Replayer) eventsOf(writes []pgtree.Write, o *origin, details lineage.Details) []*history.Event {
	var events []*history.Event
	for _, w := range writes {
		if !w.Temporary {
			event := r.newEvent(o, details)
			event.Plan, _ = encodePlan(w.Plan)
			events = append(events, event)
		}
	}
	return events
}

// GapFor returns the smallest plan that has p's targets, and says that their
// sources are unknown.
func GapFor(p *plan.Plan, reason string) *plan.Plan {
	gap := &plan.Plan{Statement: p.Statement, ViewsBindIDs: true, FollowRebuilds: true}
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

// anyOrder makes an event valid where only its plan matters.
var anyOrder = lineage.Order{Time: time.Unix(1, 0), QueryID: "-"}

// An origin gives the events of one record their place in history.
type origin struct {
	Time    int64
	QueryID string
	next    int64
}

func (r *Replayer) originOf(record *serverlog.Record) *origin {
	return &origin{Time: r.Clock, QueryID: record.Session + "-" + strconv.FormatInt(record.Line, 10)}
}

func (r *Replayer) newEvent(o *origin, details lineage.Details) *history.Event {
	order := lineage.Order{Time: time.UnixMicro(o.Time).UTC(), Sequence: o.next, QueryID: o.QueryID}
	o.next++
	return &history.Event{Order: order, Details: details, Namespace: r.options.Namespace}
}

func (r *Replayer) publish(event *history.Event) {
	r.events = append(r.events, r.IDs.Translate(event))
}
