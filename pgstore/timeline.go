package pgstore

import (
	"cmp"
	"slices"
)

// A timeline says when something happened, as periods that are in order and apart.
// A single statement is a period that ends where it begins.
type timeline []period

// A period includes both its ends, which are marks.
type period struct{ from, to stamp }

// endOfTime is above every stamp.
const endOfTime stamp = "\xff"

// maxPeriods bounds a timeline. Its oldest period takes in those that do not fit, so
// a timeline may say too much, and never too little.
const maxPeriods = 8

func moment(at stamp) timeline { return timeline{{at, at}} }

func (t timeline) first() stamp { return t[0].from }
func (t timeline) last() stamp  { return t[len(t)-1].to }

// union gives the same timeline in whatever order moments are added.
func (t timeline) union(other timeline) timeline {
	if len(t)+len(other) == 0 {
		return nil
	}
	all := slices.Concat(t, other)
	slices.SortFunc(all, func(a, b period) int { return cmp.Compare(a.from, b.from) })
	united := all[:0]
	for _, p := range all {
		if n := len(united); n > 0 && p.from <= united[n-1].to {
			united[n-1].to = max(united[n-1].to, p.to)
		} else {
			united = append(united, p)
		}
	}
	if extra := len(united) - maxPeriods; extra > 0 {
		united[extra].from = united[0].from
		united = united[extra:]
	}
	return united
}

func (t timeline) intersection(other timeline) timeline {
	var both timeline
	for _, a := range t {
		for _, b := range other {
			if p := (period{max(a.from, b.from), min(a.to, b.to)}); p.from <= p.to {
				both = append(both, p)
			}
		}
	}
	return both
}

// encode returns nil for an empty timeline.
func (t timeline) encode() []byte {
	var f fields
	for _, p := range t {
		if f = f.text(string(p.from)).flag(p.to != p.from); p.to != p.from {
			f = f.text(string(p.to))
		}
	}
	return f
}

func decodeTimeline(encoded []byte) (timeline, error) {
	var t timeline
	r := fieldReader{raw: encoded, whole: string(encoded)}
	for r.next < len(encoded) && !r.failed {
		p := moment(stamp(r.text()))[0]
		if r.flag() {
			p.to = stamp(r.text())
		}
		t = append(t, p)
	}
	if r.failed {
		return nil, errBadState
	}
	return t, nil
}
