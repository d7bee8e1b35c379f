package replay

import (
	"cmp"
	"hash/crc32"
	"slices"
	"time"

	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// maxRemembered bounds the column pairs that are remembered of one table, and likewise its writes.
const maxRemembered = 2000

// A tableHistory is what capture remembers of the committed writes to a table.
type tableHistory struct {
	// Written is the time of the newest.
	Written int64 `json:",omitempty"`
	// Emptied is a TRUNCATE that no write has followed yet.
	Emptied *savedEvent `json:",omitempty"`
	// Fed says that a statement has written to it from another relation, or may have.
	Fed bool `json:",omitempty"`
	// feeds are those since it was last emptied, and Proven the hashes of the writes since then that surely ran.
	feeds
	Proven []uint32 `json:",omitempty"`
	// Suspected is the gap for a TRUNCATE that may have happened. Stale are the
	// Pairs from before it that no write has surely repeated.
	Suspected *savedEvent `json:",omitempty"`
	Stale     []uint32    `json:",omitempty"`
}

// feeds sum up the edges into a table. Its lists are sorted.
type feeds struct {
	// Pairs are hashes of the names in its column pairs.
	Pairs []uint32 `json:",omitempty"`
	// Sources are the bare names of the relations that they come from, and Views the IDs of those that are views.
	Sources []string     `json:",omitempty"`
	Views   []lineage.ID `json:",omitempty"`
}

// A summary is what must be known of a write without reading its plan again.
type summary struct {
	feeds
	// Fed says that its values come from another relation, or may.
	Fed bool `json:",omitempty"`
	// Returns says that it adds rows that come from its own target.
	Returns bool `json:",omitempty"`

	hasGap bool
}

func hash(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

func (r *Replayer) summarize(p *plan.Plan) (s summary) {
	s.Fed = len(p.Relations) > 1
	found, err := r.options.Extract(p)
	if err != nil {
		return s // the consumer will refuse it too, and say why
	}
	for _, target := range found.Targets {
		s.hasGap = s.hasGap || len(target.Gaps) > 0
		s.Fed = s.Fed || slices.ContainsFunc(target.Gaps, func(gap lineage.Gap) bool { return gap.Column != "" })
		for _, source := range target.Sources {
			if source.Relation.SameObject(&target.Relation) {
				s.Returns = len(source.Columns) > 0 && p.Statement != plan.Update
				continue
			}
			name := source.Relation.QualifiedName()
			for _, edge := range source.Columns {
				s.Pairs = append(s.Pairs, hash(name+"\x00"+edge.Source+"\x00"+edge.Target))
			}
			if source.Relation.Kind == lineage.Stage {
				s.Pairs = append(s.Pairs, hash(name))
				continue
			}
			s.Sources = append(s.Sources, source.Relation.Name)
			if source.Relation.Kind == lineage.View {
				s.Views = append(s.Views, source.Relation.ID)
			}
		}
	}
	s.feeds = s.and(feeds{})
	return s
}

func (f feeds) and(g feeds) feeds {
	pairs, sources := union(f.Pairs, g.Pairs), union(f.Sources, g.Sources)
	return feeds{
		Pairs: pairs[:min(len(pairs), maxRemembered)], Sources: sources[:min(len(sources), maxRemembered)],
		Views: union(f.Views, g.Views),
	}
}

func union[T cmp.Ordered](a, b []T) []T {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// notRepeated returns those of the pairs that a write does not give again.
func (s summary) notRepeated(pairs []uint32) []uint32 {
	return slices.DeleteFunc(slices.Clone(pairs), func(pair uint32) bool { return s.Returns || slices.Contains(s.Pairs, pair) })
}

func (r *Replayer) historyOf(oid pgtree.OID) *tableHistory {
	if r.Histories[oid] == nil {
		r.Histories[oid] = &tableHistory{}
	}
	return r.Histories[oid]
}

func (r *Replayer) isFed(oid pgtree.OID) bool { return r.Histories[oid] != nil && r.Histories[oid].Fed }

// filledFrom returns the tables that have edges from a view, in OID order.
func (r *Replayer) filledFrom(view lineage.ID) (tables []pgtree.OID) {
	for oid, h := range r.Histories {
		if slices.Contains(h.Views, view) {
			tables = append(tables, oid)
		}
	}
	slices.Sort(tables)
	return tables
}

// commitEmptying takes in a TRUNCATE. Its overwrite is published once a write has
// followed, and is dated at the TRUNCATE: dated at the write, it would retire the
// edges of other writes that began earlier and commit later.
func (r *Replayer) commitEmptying(e *effect) {
	switch h := r.historyOf(e.Target); {
	case e.Suspected:
		h.Suspected, h.Stale = &e.Event, union(h.Stale, e.notRepeated(h.Pairs))
	case h.Emptied == nil || h.Emptied.Compare(e.Event.Order) < 0:
		*h = tableHistory{Written: h.Written, Fed: h.Fed, Emptied: &e.Event}
		if e.Event.Time.UnixMicro() < h.Written {
			r.publishOverwrite(h)
		}
	}
}

func (r *Replayer) publishOverwrite(h *tableHistory) {
	r.publish(h.Emptied.Event)
	h.Emptied = nil
}

// commitWrite publishes a write. One that may not have run is unverified, unless
// its edges hold anyway because the same write has surely run before.
func (r *Replayer) commitWrite(e *effect) {
	h := r.historyOf(e.Target)
	proven := slices.Contains(h.Proven, hash(e.Write))
	switch {
	case e.Possible && !e.Planned && !proven:
		e.Event.Evidence = lineage.Unverified
	case !proven && e.Event.Evidence != lineage.Unverified && len(h.Proven) < maxRemembered:
		h.Proven = append(h.Proven, hash(e.Write))
	}
	if !e.Possible {
		h.Stale = e.notRepeated(h.Stale)
	}
	h.Written, h.feeds = max(h.Written, e.Event.Time.UnixMicro()), h.and(e.feeds)
	if h.Emptied != nil && h.Emptied.Compare(e.Event.Order) < 0 {
		r.publishOverwrite(h)
	}
	r.publish(e.Event.Event)
}

// settleSuspicion ends the first transaction that writes after a suspected
// TRUNCATE. If that gave all the earlier pairs again, the answer is the same either way.
func (r *Replayer) settleSuspicion(h *tableHistory, written time.Time) {
	if h.Suspected == nil || written.Before(h.Suspected.Time) {
		return
	}
	if len(h.Stale) > 0 {
		h.Suspected.Named = h.Sources
		r.publish(h.Suspected.Event)
	}
	h.Suspected, h.Stale = nil, nil
}

// pruneHistories forgets the relations that are gone, but for those that DDL is still changing.
func (r *Replayer) pruneHistories(changing map[pgtree.OID]bool) {
	live := map[lineage.ID]bool{}
	for oid := range r.Tables {
		live[r.RelationID(oid)] = true
	}
	for oid := range changing {
		live[r.RelationID(oid)] = true
	}
	for oid, h := range r.Histories {
		h.Views = slices.DeleteFunc(h.Views, func(view lineage.ID) bool { return !live[view] })
		if oid != 0 && !live[r.RelationID(oid)] {
			delete(r.Histories, oid)
		}
	}
	for id := range r.WorkTables.Tables {
		if !live[id] {
			delete(r.WorkTables.Tables, id)
		}
	}
}
