package files

import (
	"iter"
	"sync"

	"headwater/history"
)

// A readAhead gathers the next batch while the last is being sent. A batch never
// waits to fill, so a slow pipe's records go out as they come.
type readAhead struct {
	changed  *sync.Cond
	records  []history.RawRecord
	problems []error
	bytes    int
	ended    bool
}

func newReadAhead() *readAhead { return &readAhead{changed: sync.NewCond(new(sync.Mutex))} }

func (r *readAhead) fill(source iter.Seq2[history.RawRecord, error]) {
	defer r.abandon()
	for record, err := range source {
		if !r.put(record, err) {
			return
		}
	}
}

func (r *readAhead) put(record history.RawRecord, problem error) (more bool) {
	r.changed.L.Lock()
	defer r.changed.L.Unlock()
	for !r.ended && (len(r.records)+len(r.problems) >= maxBatchRecords || r.bytes >= maxBatchBytes) {
		r.changed.Wait()
	}
	if problem != nil {
		r.problems = append(r.problems, problem)
	} else {
		r.records, r.bytes = append(r.records, record), r.bytes+len(record.Data)
	}
	r.changed.Broadcast()
	return !r.ended
}

// take waits for anything at all, and returns all that there is.
func (r *readAhead) take() (records []history.RawRecord, problems []error, more bool) {
	r.changed.L.Lock()
	defer r.changed.L.Unlock()
	for !r.ended && len(r.records)+len(r.problems) == 0 {
		r.changed.Wait()
	}
	records, problems = r.records, r.problems
	r.records, r.problems, r.bytes = nil, nil, 0
	r.changed.Broadcast()
	return records, problems, !r.ended
}

func (r *readAhead) abandon() {
	r.changed.L.Lock()
	defer r.changed.L.Unlock()
	r.ended = true
	r.changed.Broadcast()
}
