package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// serverCPU returns the CPU seconds of all the server's processes, ended ones
// included. It needs Linux's /proc, and is zero elsewhere.
func (r rig) serverCPU() float64 {
	const ticksPerSecond = 100
	pidFile, _ := os.ReadFile(filepath.Join(r.server.DataDir(), "postmaster.pid"))
	postmaster, _, _ := strings.Cut(string(pidFile), "\n")
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	ticks := 0
	for _, path := range paths {
		stat, _ := os.ReadFile(path)
		// After the program's name come its state, its parent, and from the 12th on four times.
		fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
		if len(fields) < 15 || fields[1] != postmaster && path != fmt.Sprintf("/proc/%s/stat", postmaster) {
			continue
		}
		for _, field := range fields[11:15] {
			n, _ := strconv.Atoi(field)
			ticks += n
		}
	}
	return float64(ticks) / ticksPerSecond
}

func ownCPU() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for wrong arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
