package heap

import (
	"runtime"
	"testing"
)

func TestTheCollectorWaitsLongerUnlessTheUserHasTunedIt(t *testing.T) {
	waitsLonger := func() bool {
		CollectLessOften()
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc > ballastBytes
	}
	ballast = nil
	t.Setenv("GOMEMLIMIT", "")
	if t.Setenv("GOGC", "50"); waitsLonger() {
		t.Error("GOGC does not overrule it")
	}
	if t.Setenv("GOGC", ""); !waitsLonger() {
		t.Error("the ballast does not count as live")
	}
}
