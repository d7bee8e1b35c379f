package pgstore

import (
	"cmp"
	"slices"
	"time"
)

// maxReadings bounds a callHistory. Up to that many, their order of arrival cannot matter.
const maxReadings = 48

const microsPerDay = int64(24 * time.Hour / time.Microsecond)

// A callHistory works out when a query ran from readings of its call counters.
// A producer with no memory, as scan is, sends the same reading again and again:
//
//	Monday     5 calls   first seen; it ran then, or earlier
//	Tuesday    5 calls   no run
//	Friday     7 calls   a run, after a pause of four days
//	Saturday   2 calls   a run, since the count can only have started again
//
// That makes 9 calls, last seen on Saturday. Its JSON is a stored format.
type callHistory struct {
	// Readings are in order of time. Of those of one counter and one day, only the
	// first that gave the highest count is kept.
	Readings []reading `json:"readings"`
	// The rest sums up the readings that had to make room, which are those up to Horizon.
	Horizon     int64 `json:"horizon,omitempty"`
	CallsBefore int64 `json:"calls_before,omitempty"`
	PauseBefore int64 `json:"pause_before,omitempty"`
}

// A reading's time is in Unix microseconds.
type reading struct {
	Counter uint32 `json:"c"`
	Calls   int64  `json:"n"`
	Time    int64  `json:"t"`
}

func (h *callHistory) add(r reading) {
	if r.Calls == 0 || h.Horizon != 0 && r.Time <= h.Horizon {
		return
	}
	rival := slices.IndexFunc(h.Readings, func(known reading) bool {
		return known.Counter == r.Counter && known.Time/microsPerDay == r.Time/microsPerDay
	})
	switch {
	case rival < 0:
		h.Readings = append(h.Readings, r)
	case cmp.Or(cmp.Compare(r.Calls, h.Readings[rival].Calls), cmp.Compare(h.Readings[rival].Time, r.Time)) > 0:
		h.Readings[rival] = r
	}
	slices.SortFunc(h.Readings, func(a, b reading) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Counter, b.Counter))
	})
	if len(h.Readings) > maxReadings {
		h.makeRoom()
	}
}

// makeRoom removes a reading that shows no run, or else the oldest.
func (h *callHistory) makeRoom() {
	if idle := slices.Index(h.newCalls(), 0); idle >= 0 {
		h.Readings = slices.Delete(h.Readings, idle, idle+1)
		return
	}
	all := h.summary()
	h.Horizon, h.Readings = h.Readings[0].Time, h.Readings[1:]
	h.CallsBefore += all.calls - h.summary().calls
	h.PauseBefore = all.longestPause.Microseconds()
}

// newCalls returns, for each reading, the calls since its counter's reading before.
func (h *callHistory) newCalls() []int64 {
	calls, before := make([]int64, len(h.Readings)), map[uint32]int64{}
	for i, r := range h.Readings {
		calls[i] = r.Calls
		if r.Calls >= before[r.Counter] {
			calls[i] -= before[r.Counter]
		}
		before[r.Counter] = r.Calls
	}
	return calls
}

type callSummary struct {
	calls int64
	// lastRun is zero if it never ran.
	lastRun      time.Time
	longestPause time.Duration
}

func (h *callHistory) summary() callSummary {
	s := callSummary{calls: h.CallsBefore, longestPause: time.Duration(h.PauseBefore) * time.Microsecond}
	for i, calls := range h.newCalls() {
		if calls == 0 {
			continue
		}
		run := time.UnixMicro(h.Readings[i].Time)
		if !s.lastRun.IsZero() {
			s.longestPause = max(s.longestPause, run.Sub(s.lastRun))
		}
		s.calls += calls
		s.lastRun = run
	}
	return s
}
