package replay

import (
	"slices"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source"
	"headwater/internal/source/capture/serverlog"
	"headwater/lineage"
)

// A note is what one of capture's own functions logged.
type note struct {
	Database pgtree.OID
	// XID is the subtransaction of a DDL statement, which changed the rest.
	XID              uint32
	Tables           []*Table
	Functions        []*Function
	Dropped          []pgtree.OID
	DroppedFunctions []pgtree.OID
	// Tag is the statement's command tag.
	Tag string
	// Filled is the table that a CREATE TABLE AS made.
	Filled pgtree.OID
	// Baseline says that the tables were there before capture was installed.
	Baseline bool

	// Token and the ended sessions and transactions belong to a mark.
	Token                            string
	EndedSessions, EndedTransactions []string

	Fault string
}

func (n *note) isDDL() bool { return n != nil && n.XID != 0 }

// A definition is the effect of one DDL statement on lasting objects. Its own
// subtransaction ID says whether it holds, so it needs no other evidence.
//
// Committed DDL is applied at its place in the log, a little before its commit.
// Its locks keep other sessions from using the objects in between.
type definition struct {
	Session string
	XID     uint32
	changes
	Events []source.SavedEvent `json:",omitempty"`
}

func (r *Replayer) applyDefinition(record *serverlog.Record, n *note, s *session) {
	if r.outcomes[n.XID] == Aborted {
		return
	}
	c := lookup{r: r, id: record.Session, s: s}
	d := &definition{Session: record.Session, XID: n.XID, changes: n.lasting(c)}
	r.reconciliation.exclude(d.changes)
	var details lineage.Details
	var cause execution
	if s != nil {
		cause = s.causeOfNote(0)
	}
	before := map[pgtree.OID]*Table{}
	for _, t := range n.Tables {
		before[t.OID] = c.known(t.OID)
	}
	if s != nil && !n.Baseline {
		details = lineage.Details{User: s.User, Application: s.Application, QueryText: r.shown(cause.text)}
		s.defineTemporary(n, cause.Creates)
		for oid, t := range d.Tables {
			if old := c.known(oid); t == nil && old != nil {
				s.noteDrop(old.name())
			}
		}
	}

	pending := r.outcomes[n.XID] == InProgress
	events := r.announce(c, d.changes, details, func() {
		if pending {
			r.Pending = append(r.Pending, d)
			r.overlay(d)
		} else {
			r.commit(d.changes)
		}
	})
	for _, t := range n.Tables {
		if n.Tag == "ALTER TABLE" && before[t.OID] != nil {
			events = append(events, r.eventsOf(c.computed(before[t.OID], t, cause.text), details)...)
		}
	}
	if s != nil && slices.ContainsFunc(n.Tables, func(t *Table) bool { return t.OID == n.Filled }) {
		events = append(events, s.fill(n.Filled)...)
	}
	for _, event := range events {
		if pending {
			d.Events = append(d.Events, source.SavedEvent{Event: event})
		} else {
			r.publish(event)
		}
	}
}

// computed returns what an ALTER TABLE has written to a lasting table, and applies what it has to a temporary one.
func (c lookup) computed(old, t *Table, text string) []pgtree.Write {
	writes := catalog.Change{Old: &old.Snapshot, New: &t.Snapshot}.Computed(catalog.Alteration{
		Conversions: command.Conversions(text), Attributes: old.Attributes, MayRead: c.readsTables,
		Functions: func(name string) []pgtree.OID { return c.functionsNamedAny([]string{name}) },
	}, c)
	for _, w := range writes {
		if w.Temporary && c.s != nil {
			c.s.fillTemporary(w, false)
		}
	}
	return writes
}

// lasting returns a note's changes, but for those to temporary tables.
func (n *note) lasting(c lookup) changes {
	lasting := newChanges()
	for _, t := range n.Tables {
		if !t.Temporary {
			lasting.Tables[t.OID] = t
		}
	}
	for _, oid := range n.Dropped {
		if !c.isTemporary(oid) {
			lasting.Tables[oid] = nil
		}
	}
	for _, f := range n.Functions {
		lasting.Functions[f.OID] = f
	}
	for _, oid := range n.DroppedFunctions {
		lasting.Functions[oid] = nil
	}
	return lasting
}

func (r *Replayer) settleDefinitions() {
	before := len(r.Pending)
	r.Pending = slices.DeleteFunc(r.Pending, func(d *definition) bool {
		outcome := r.outcomes[d.XID]
		if outcome != InProgress && outcome != Aborted {
			r.commit(d.changes)
			for _, event := range d.Events {
				r.publish(event.Event)
			}
		}
		return outcome != InProgress
	})
	if len(r.Pending) != before {
		r.indexPending()
	}
}
