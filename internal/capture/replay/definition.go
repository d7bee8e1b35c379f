package replay

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"headwater/history"
	"headwater/history/plan"
	"headwater/internal/capture/serverlog"
	"headwater/internal/pgtree"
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

// A definition is the effect of one DDL statement on lasting objects. Its own
// subtransaction ID says whether it holds, so it needs no other evidence.
//
// Committed DDL is applied at its place in the log, a little before its commit.
// Its locks keep other sessions from using the objects in between.
type definition struct {
	Session string
	XID     uint32
	changes
	Events []savedEvent `json:",omitempty"`
}

func (r *Replayer) applyDefinition(record *serverlog.Record, n *note, s *session) {
	if r.outcomes[n.XID] == Aborted {
		return
	}
	c := scope{r: r, id: record.Session, s: s}
	d := &definition{Session: record.Session, XID: n.XID, changes: n.lasting(c)}
	r.reconciliation.exclude(d.changes)
	var details lineage.Details
	if s != nil && !n.Baseline {
		text := s.textAt(record.Caller())
		details = lineage.Details{User: record.User, Application: record.Application, QueryText: r.options.QueryText(text)}
		s.defineTemporary(n, text)
	}

	pending := r.outcomes[n.XID] == InProgress
	o := r.originOf(record)
	events := r.announce(c, d.changes, o, details, func() {
		if pending {
			r.Pending = append(r.Pending, d)
			r.overlay(d)
		} else {
			r.commit(d.changes)
		}
	})
	if s != nil && slices.ContainsFunc(n.Tables, func(t *Table) bool { return t.OID == n.Filled }) {
		events = append(events, s.fill(record, n.Filled, o, details)...)
	}
	for _, event := range events {
		if pending {
			d.Events = append(d.Events, savedEvent{event})
		} else {
			r.publish(event)
		}
	}
}

// lasting returns a note's changes, but for those to temporary tables.
func (n *note) lasting(c scope) changes {
	lasting := newChanges()
	for _, t := range n.Tables {
		if !t.Temporary {
			lasting.Tables[t.OID] = t
		}
	}
	for _, oid := range n.Dropped {
		if t := c.known(oid); t == nil || !t.Temporary {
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

// announce returns the events that tell the store of changes. It calls apply
// to make them visible in c, once it has seen the old states.
func (r *Replayer) announce(c scope, changed changes, o *origin, details lineage.Details, apply func()) []*history.Event {
	var events []*history.Event
	add := func(op lineage.CatalogOp, relation lineage.Relation) {
		event := r.newEvent(o, lineage.Details{User: details.User, Application: details.Application})
		event.Catalog = []lineage.CatalogChange{{Op: op, Relation: relation}}
		events = append(events, event)
	}
	var views, reshaped, attached []pgtree.OID
	for _, oid := range slices.Sorted(maps.Keys(changed.Tables)) {
		old, t := c.known(oid), changed.Tables[oid]
		if t == nil {
			if old != nil && (old.Announced || old.Root == 0) {
				relation := r.lowerable(old).Relation
				relation.Columns = nil
				add(lineage.Drop, relation)
			}
			continue
		}
		isNew := old == nil || !old.Announced
		// A partition is no object, unless it was one before it was attached.
		t.Announced = !isNew || t.Root == 0
		if t.Announced && (isNew || !sameNames(old, t)) {
			add(lineage.Put, r.lowerable(t).Relation)
		}
		if t.isView() && (isNew || old.Definition != t.Definition || !slices.Equal(old.Columns, t.Columns)) {
			views = append(views, oid)
		}
		if old != nil && (old.Root != t.Root || t.isView() && renamesColumn(old, t)) {
			reshaped = append(reshaped, oid)
		}
		if old != nil && old.Root == 0 && t.Root != 0 && r.Usage[oid] != nil && r.Usage[oid].Fed {
			attached = append(attached, oid)
		}
	}
	apply()

	views = append(views, c.viewsOn(reshaped)...)
	slices.Sort(views)
	for _, oid := range slices.Compact(views) {
		writes, err := pgtree.LowerView(oid, c)
		if err != nil {
			writes = c.unknown(oid, plan.CreateView, reasonNotLowered)
		}
		events = append(events, r.eventsOf(writes, o, details)...)
	}
	for _, oid := range attached {
		if p := c.attachment(oid); p != nil {
			events = append(events, r.eventsOf([]pgtree.Write{{Plan: p}}, o, details)...)
		}
	}
	return events
}

func sameNames(a, b *Table) bool {
	return a.Schema == b.Schema && a.Name == b.Name && len(a.Columns) == len(b.Columns) && !renamesColumn(a, b)
}

func renamesColumn(old, t *Table) bool {
	for i := range min(len(old.Columns), len(t.Columns)) {
		if old.Columns[i].Name != t.Columns[i].Name || old.Columns[i].Attnum != t.Columns[i].Attnum {
			return true
		}
	}
	return false
}

// viewsOn returns the views that read any of the given relations. Their edges
// name a view's columns, and a partition's root, so they must be stated anew.
func (c scope) viewsOn(oids []pgtree.OID) []pgtree.OID {
	var views []pgtree.OID
	for _, oid := range oids {
		mention := ":relid " + strconv.FormatUint(uint64(oid), 10) + " "
		for _, view := range c.search(func(t *Table) bool { return strings.Contains(t.Definition, mention) }) {
			views = append(views, view.OID)
		}
	}
	return views
}

// attachment returns the flow from a table that was loaded and then attached as
// a partition, into its root. Without it, the load's sources would lead nowhere.
func (c scope) attachment(oid pgtree.OID) *plan.Plan {
	partition := c.Table(oid)
	root := c.Table(partition.Root)
	if root == nil {
		return nil
	}
	scan, write := &plan.Node{Op: plan.Scan}, plan.Write{Relation: 1}
	for i, column := range partition.Relation.Columns {
		symbol := plan.Symbol(i + 1)
		scan.Columns = append(scan.Columns, plan.Binding{Symbol: symbol, Column: column.Name})
		write.Values = append(write.Values, plan.Value{Column: column.Name, Expr: plan.Ref(symbol)})
	}
	return &plan.Plan{
		Statement: plan.Insert, Relations: []lineage.Relation{partition.Relation, root.Relation},
		Input: scan, Writes: []plan.Write{write}, ViewsBindIDs: true, FollowRebuilds: true,
	}
}
