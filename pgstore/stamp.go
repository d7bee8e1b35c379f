package pgstore

import (
	"encoding/binary"
	"time"

	"headwater/lineage"
)

// A stamp orders one fact among all others when compared bytewise: the event's
// order, a zero byte, a rank and a content hash. A query ID has no zero byte, so
// the last three only ever break ties.
//
// A mark is a stamp's prefix. What is stamped below a mark no longer holds.
type stamp string

// Within one statement, a catalog change outranks what the plan says.
const (
	planRank    = 0
	catalogRank = 1
)

const (
	// orderBytes is the length of a stamp's time and sequence.
	orderBytes     = 16
	stampHashBytes = 8
	// signBit makes negative numbers sort first.
	signBit = 1 << 63
)

// markBefore is above the stamps of strictly older events, and below all others.
func markBefore(o lineage.Order) stamp {
	b := make([]byte, 0, orderBytes+len(o.QueryID))
	b = binary.BigEndian.AppendUint64(b, uint64(o.Time.UnixMicro())^signBit)
	b = binary.BigEndian.AppendUint64(b, uint64(o.Sequence)^signBit)
	return stamp(append(b, o.QueryID...))
}

// markAt is above the stamps of events before a time, and below all others.
func markAt(t time.Time) stamp {
	return stamp(binary.BigEndian.AppendUint64(nil, uint64(t.UnixMicro())^signBit))
}

// time returns the time of a stamp or a mark.
func (s stamp) time() time.Time {
	return time.UnixMicro(int64(binary.BigEndian.Uint64([]byte(s[:8])) ^ signBit))
}

// markThrough is above the stamps of o itself too.
func markThrough(o lineage.Order) stamp { return markBefore(o) + "\x01" }

func stampOf(before stamp, rank byte, content key) stamp {
	return before + stamp([]byte{0, rank}) + stamp(content[:stampHashBytes])
}

// content returns the part of a stamp that is a hash of what it stamps.
func (s stamp) content() stamp { return s[len(s)-stampHashBytes:] }

// before returns markBefore of the event that s stamps.
func (s stamp) before() stamp { return s[:len(s)-2-stampHashBytes] }
