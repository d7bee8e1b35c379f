// Package heap tunes the garbage collector for a whole process.
package heap

import "os"

// ballastBytes counts as live, so the collector waits for as much more garbage, and the heap grows by no more than that.
const ballastBytes = 16 << 20

// ballast is never written, so the system need not back it with memory.
var ballast []byte

// CollectLessOften suits a program that holds little and streams much. Go collects whenever
// the heap has doubled, which for a small one is every few megabytes. GOGC and GOMEMLIMIT overrule it.
func CollectLessOften() {
	if ballast == nil && os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, ballastBytes)
	}
}
