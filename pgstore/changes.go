package pgstore

import (
	"cmp"
	"runtime"
	"sync"
	"time"

	"headwater/lineage"
)

// changes are what a batch's statements come to, with their repeats merged.
type changes struct {
	observations []*observation
	jobs         map[jobKey]*seenJob
	withdrawn    map[key]stamp
}

// A seenJob is a job with the newest statement that did it.
type seenJob struct {
	*job
	at                  stamp
	firstSeen, lastSeen time.Time
	process             []byte
}

// gather merges the records' statements. Of those that share their lineage and
// do nothing else, only the newest can matter.
func gather(records []lineage.Record) (*changes, error) {
	type repeat struct {
		tenant  string
		lineage *lineage.QueryLineage
	}
	type span struct {
		newest    *lineage.Statement
		firstSeen time.Time
	}
	var (
		spans   []span
		repeats = map[repeat]int{}
	)
	for i := range records {
		for j := range records[i].Statements {
			s := &records[i].Statements[j]
			alike := repeat{s.Tenant, s.Lineage}
			onlyLineage := len(s.Catalog)+len(s.Withdrawn)+len(s.Named) == 0
			at, isRepeat := repeats[alike]
			if !onlyLineage || !isRepeat || s.Compare(spans[at].newest.Order) == 0 {
				if onlyLineage {
					repeats[alike] = len(spans)
				}
				spans = append(spans, span{s, s.Time})
				continue
			}
			if s.Compare(spans[at].newest.Order) > 0 {
				spans[at].newest = s
			}
			if s.Time.Before(spans[at].firstSeen) {
				spans[at].firstSeen = s.Time
			}
		}
	}
	digests, failures := make([]digest, len(spans)), make([]error, len(spans))
	inParallel(len(spans), func(i int) { digests[i], failures[i] = digestOf(spans[i].newest, spans[i].firstSeen, false) })
	c := &changes{jobs: make(map[jobKey]*seenJob, len(spans)), withdrawn: map[key]stamp{}}
	for i := range digests {
		c.add(&digests[i])
	}
	return c, cmp.Or(failures...)
}

// inParallel calls f for each index below n, on every CPU if there are many.
func inParallel(n int, f func(i int)) {
	const worthAGoroutine = 32
	workers := min(runtime.GOMAXPROCS(0), n/worthAGoroutine+1)
	share := func(worker int) {
		for i := worker * n / workers; i < (worker+1)*n/workers; i++ {
			f(i)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		group.Go(func() { share(worker) })
	}
	share(0)
	group.Wait()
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
		known.at, known.lastSeen, known.process = j.at, j.lastSeen, j.process
	}
	if j.firstSeen.Before(known.firstSeen) {
		known.firstSeen = j.firstSeen
	}
}
