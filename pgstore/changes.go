package pgstore

import (
	"cmp"
	"sync/atomic"
	"time"

	"headwater/lineage"
)

// changes are what a batch's statements come to, with their repeats merged.
type changes struct {
	observations []*observation
	jobs         map[jobKey]*seenJob
	withdrawn    map[key]stamp
	snapshots    []newSnapshot
	dependents   map[key]*statedDependent
}

// A seenJob is a job with the newest statement that did it.
type seenJob struct {
	*job
	at                  stamp
	firstSeen, lastSeen time.Time
	process             []byte
	// runs is empty unless the job follows values.
	runs    timeline
	retired bool
	// isPlainRepeat says that it follows values, and only adds later runs to a stored job that holds.
	isPlainRepeat bool
}

// A repeated is the newest of some statements that differ only in their details.
type repeated struct {
	newest  *lineage.Statement
	earlier []lineage.Order
}

// preparedChanges can be taken once, since a write alters them even if it fails.
type preparedChanges struct{ atomic.Pointer[changes] }

// Prepare does the part of [Store.Write] that needs no database, and returns
// [lineage.Batch.Prepared]. It leaves it to Write to say what is wrong with a record.
func (*Store) Prepare(records []lineage.Record) any {
	prepared := &preparedChanges{}
	if c, err := gather(records); err == nil {
		prepared.Store(c)
	}
	return prepared
}

func changesOf(b lineage.Batch) (*changes, error) {
	if prepared, ok := b.Prepared.(*preparedChanges); ok {
		if c := prepared.Swap(nil); c != nil {
			return c, nil
		}
	}
	return gather(b.Records)
}

// gather merges the records' statements.
func gather(records []lineage.Record) (*changes, error) {
	all := mergeRepeats(records)
	digests, failures := make([]digest, len(all)), make([]error, len(all))
	inParallel(len(all), func(i int) { digests[i], failures[i] = digestOf(all[i].newest, all[i].earlier, false) })
	c := &changes{jobs: make(map[jobKey]*seenJob, len(all)), withdrawn: map[key]stamp{}, dependents: gatherDependents(records)}
	for i := range digests {
		c.add(&digests[i])
	}
	for s := range statementsOf(records) {
		if s.Snapshot != nil && s.Snapshot.Objects {
			c.snapshots = append(c.snapshots, snapshotOf(s))
		}
	}
	return c, cmp.Or(failures...)
}

// mergeRepeats finds the statements that share their lineage and do nothing else.
// Of all but the newest of those, only the time can matter.
func mergeRepeats(records []lineage.Record) []repeated {
	type likeness struct {
		tenant  string
		by      producer
		lineage *lineage.QueryLineage
	}
	var (
		all    []repeated
		places = map[likeness]int{}
	)
	for s := range statementsOf(records) {
		if len(s.Catalog)+len(s.Withdrawn)+len(s.Named)+len(s.WorkTables) > 0 {
			all = append(all, repeated{newest: s})
			continue
		}
		alike := likeness{s.Tenant, producerOf(s), s.Lineage}
		place, isRepeat := places[alike]
		if !isRepeat || s.Compare(all[place].newest.Order) == 0 {
			places[alike] = len(all)
			all = append(all, repeated{newest: s})
			continue
		}
		known, older := &all[place], s
		if s.Compare(known.newest.Order) > 0 {
			known.newest, older = s, known.newest
		}
		known.earlier = append(known.earlier, older.Order)
	}
	return all
}

func (c *changes) add(d *digest) {
	for i := range d.observations {
		c.observations = append(c.observations, &d.observations[i])
	}
	for _, handle := range d.withdrawn {
		c.withdrawn[handle] = max(c.withdrawn[handle], d.through)
	}
	for _, j := range d.jobs {
		c.addJob(j)
	}
}

func (c *changes) addJob(j seenJob) {
	known := c.jobs[j.jobKey]
	if known == nil {
		c.jobs[j.jobKey] = &j
		return
	}
	if j.at > known.at {
		known.job, known.at, known.lastSeen, known.process = j.job, j.at, j.lastSeen, j.process
	}
	known.runs = known.runs.union(j.runs)
	if j.firstSeen.Before(known.firstSeen) {
		known.firstSeen = j.firstSeen
	}
}
