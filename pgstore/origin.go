package pgstore

import (
	"cmp"

	"headwater/lineage"
)

// A producer is whoever made a statement, as far as the store's rules tell them apart.
type producer struct {
	origin lineage.Origin
	// scope holds the jobs that its rebuilds retire: those of its origin, and of its
	// own job if it names one.
	scope string
	// retiresAll says that its rebuilds are known to have run, and so retire every scope.
	retiresAll    bool
	followsValues bool
}

func producerOf(s *lineage.Statement) producer {
	p := producer{origin: cmp.Or(s.Origin, lineage.FromNative), followsValues: s.FollowValues}
	p.scope = string(p.origin)
	if s.Job != "" {
		p.scope += " " + s.Job
	}
	p.retiresAll = (p.origin == lineage.FromCapture || p.origin == lineage.FromNative) &&
		s.Evidence != lineage.Unexecuted
	return p
}

// A job's rank is the sum of one of these and its origin's. Ranks are stored.
const (
	rankOfRebuildBridge   = 0
	rankOfWorkTableBridge = 8
	rankOfEdge            = 16
)

// rankOf orders the origins by how well they know what a statement did.
func rankOf(origin lineage.Origin) int16 {
	switch origin {
	case lineage.FromOpenLineage:
		return 1
	case lineage.FromBind:
		return 2
	case lineage.FromDBT:
		return 3
	case lineage.FromScan:
		return 4
	default:
		return 5
	}
}
