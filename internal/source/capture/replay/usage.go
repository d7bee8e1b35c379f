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

// maxPairs bounds the column pairs that are remembered of one table.
const maxPairs = 2000

// usage is what capture remembers of the writes to a table.
type usage struct {
	// Written is the time of the newest committed write.
	Written int64 `json:",omitempty"`
	// Emptied is a committed TRUNCATE that no write has followed yet.
	Emptied *savedEvent `json:",omitempty"`
	// Fed says that a statement has written to it from another relation, or may have.
	Fed bool `json:",omitempty"`
	// Unseen says that one such statement can run again without logging
	// anything. An overwrite would retire its edges for good.
	Unseen bool `json:",omitempty"`
	// feeds are those since the last TRUNCATE.
	feeds
	// Suspected is the gap for a TRUNCATE that may have happened. Stale are the
	// Pairs from before it that no write has repeated.
	Suspected *savedEvent `json:",omitempty"`
	Stale     []uint32    `json:",omitempty"`
}

// feeds sum up the edges into a table. Both lists are sorted.
type feeds struct {
	// Pairs are hashes of the names in its column pairs.
	Pairs []uint32 `json:",omitempty"`
	// Views are those among its sources.
	Views []lineage.ID `json:",omitempty"`
}

// A summary is what usage needs of one write.
type summary struct {
	feeds
	// Fed says that its values come from another relation, or may.
	Fed bool `json:",omitempty"`
	// Returns says that some come from its own target.
	Returns bool `json:",omitempty"`
}

func (r *Replayer) summarize(p *plan.Plan) (f summary) {
	f.Fed = len(p.Relations) > 1
	found, err := r.options.Extract(p)
	if err != nil {
		return f // the consumer will refuse it too, and say why
	}
	for _, target := range found.Targets {
		f.Fed = f.Fed || slices.ContainsFunc(target.Gaps, func(gap lineage.Gap) bool { return gap.Column != "" })
		for _, source := range target.Sources {
			if source.Relation.SameObject(&target.Relation) {
				f.Returns = len(source.Columns) > 0
				continue
			}
			name := source.Relation.QualifiedName()
			for _, edge := range source.Columns {
				f.Pairs = append(f.Pairs, crc32.ChecksumIEEE([]byte(name+"\x00"+edge.Source+"\x00"+edge.Target)))
			}
			switch source.Relation.Kind {
			case lineage.Stage:
				f.Pairs = append(f.Pairs, crc32.ChecksumIEEE([]byte(name)))
			case lineage.View:
				f.Views = append(f.Views, source.Relation.ID)
			}
		}
	}
	f.feeds = f.and(feeds{})
	return f
}

func (f feeds) and(g feeds) feeds {
	pairs := union(f.Pairs, g.Pairs)
	return feeds{Pairs: pairs[:min(len(pairs), maxPairs)], Views: union(f.Views, g.Views)}
}

func union[T cmp.Ordered](a, b []T) []T {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

func (r *Replayer) usageOf(oid pgtree.OID) *usage {
	if r.Usage[oid] == nil {
		r.Usage[oid] = &usage{}
	}
	return r.Usage[oid]
}

func (r *Replayer) isFed(oid pgtree.OID) bool { return r.Usage[oid] != nil && r.Usage[oid].Fed }

// filledFrom returns the tables that have edges from a view, in OID order.
func (r *Replayer) filledFrom(view lineage.ID) (tables []pgtree.OID) {
	for oid, u := range r.Usage {
		if slices.Contains(u.Views, view) {
			tables = append(tables, oid)
		}
	}
	slices.Sort(tables)
	return tables
}

// noteUsage publishes an overwrite once a write has followed a TRUNCATE. It is
// dated at the TRUNCATE: dated at the write, it would retire the edges of other
// writes that began earlier and commit later.
func (r *Replayer) noteUsage(e *effect) {
	u := r.usageOf(e.Target)
	switch {
	case !e.Empties:
		u.Written, u.feeds = max(u.Written, e.Event.Time.UnixMicro()), u.and(e.feeds)
		u.Stale = slices.DeleteFunc(u.Stale, func(pair uint32) bool { return e.Returns || slices.Contains(e.Pairs, pair) })
	case e.Suspected:
		r.settleSuspicion(u, time.UnixMicro(u.Written))
		u.Suspected, u.Stale = &e.Event, slices.Clone(u.Pairs)
	case u.Emptied == nil || u.Emptied.Time.Before(e.Event.Time):
		u.Emptied, u.feeds, u.Suspected, u.Stale = &e.Event, feeds{}, nil, nil
	}
	if u.Emptied != nil && u.Emptied.Time.UnixMicro() <= u.Written {
		r.publish(u.Emptied.Event)
		u.Emptied = nil
	}
}

// settleSuspicion ends the first transaction that writes after a suspected
// TRUNCATE. If that gave all the earlier pairs again, the answer is the same either way.
func (r *Replayer) settleSuspicion(u *usage, written time.Time) {
	if u.Suspected == nil || written.Before(u.Suspected.Time) {
		return
	}
	if len(u.Stale) > 0 {
		r.publish(u.Suspected.Event)
	}
	u.Suspected, u.Stale = nil, nil
}

// pruneUsage forgets the relations that are gone, but for those that DDL is still changing.
func (r *Replayer) pruneUsage(changing map[pgtree.OID]bool) {
	live := map[lineage.ID]bool{}
	for oid := range r.Tables {
		live[r.IDs.Relation(r.Identity, oid)] = true
	}
	for oid := range changing {
		live[r.IDs.Relation(r.Identity, oid)] = true
	}
	for oid, u := range r.Usage {
		if u.Views = slices.DeleteFunc(u.Views, func(view lineage.ID) bool { return !live[view] }); r.Tables[oid] == nil && !changing[oid] {
			delete(r.Usage, oid)
		}
	}
}
