package consumer

import (
	"os"
	"runtime/debug"

	"headwater/history"
	"headwater/pipeline"
)

// LimitMemory has Go collect garbage sooner rather than let the heap grow to
// twice what a consumer holds, unless GOMEMLIMIT says otherwise. The limit is
// soft and covers the whole process, so it suits one that only consumes.
func LimitMemory(maxBytesInFlight int64) {
	// A record is held as text, as edges, and as the rows that are being written.
	const copies, baseline = 4, 32 << 20
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(baseline + history.DefaultCacheBytes + copies*max(maxBytesInFlight, pipeline.DefaultMaxBytesInFlight))
	}
}
