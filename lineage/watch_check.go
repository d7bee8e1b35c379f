package lineage

import "time"

// MaxHeartbeatInterval is the longest that a producer may promise to stay quiet.
const MaxHeartbeatInterval = 365 * 24 * time.Hour

// MaxClockSkew is how far ahead of the store's clock an event may be dated.
const MaxClockSkew = 24 * time.Hour

// Check says why h cannot be stored, or returns nil. The error's Field is relative to the heartbeat.
func (h *Heartbeat) Check() *RejectError {
	switch {
	case h.Interval < 0 || h.Interval > MaxHeartbeatInterval:
		return Invalidf("/interval_ms", "is out of range: expected 0 to %d", MaxHeartbeatInterval.Milliseconds())
	case h.Calls < 0:
		return Invalidf("/calls", "is %d: expected 0 or more", h.Calls)
	case h.BoundCalls < 0:
		return Invalidf("/bound_calls", "is %d: expected 0 or more", h.BoundCalls)
	}
	return checkNames("source", h.Source, "database", h.Database, "epoch", h.Epoch)
}

// Check says why b cannot be stored, or returns nil. The error's Field is relative to the blind spot.
func (b *BlindSpot) Check() *RejectError {
	switch {
	case b.Key == "":
		return Invalidf("/key", "is missing: expected a string that tells this blind spot from others")
	case b.Until.IsZero():
		return Invalidf("/until", "is missing: expected the time up to which history was missed")
	case b.Reason == "":
		return Invalidf("/reason", "is missing: expected why history was missed")
	}
	return checkNames("key", b.Key, "database", b.Database)
}

// Check says why s cannot be applied, or returns nil. The error's Field is relative to the snapshot.
func (s *Snapshot) Check() *RejectError {
	if s.Database == "" {
		return Invalidf("/database", "is missing: expected the database that was read")
	}
	for i, kind := range s.Dependents {
		if !kind.Known() || kind == QueryDependent {
			return Invalidf("", "is %.40q: expected a kind of dependent other than query", kind).Under("dependents", i)
		}
	}
	return checkNames("database", s.Database, "server", s.Server)
}
