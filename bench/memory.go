package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// build returns the program's path, and what removes it.
func (r *rig) build(name string) (program string, remove func()) {
	scratch := must(os.MkdirTemp("", "headwater-bench"))
	program = filepath.Join(scratch, name)
	build := exec.CommandContext(r.ctx, "go", "build", "-o", program, "headwater/cmd/"+name)
	build.Stderr = os.Stderr
	check(build.Run())
	return program, func() { check(os.RemoveAll(scratch)) }
}

func benchMemory(r *rig) {
	program, remove := r.build("ingest")
	defer remove()
	peak := func(events int) func() float64 {
		b := r.newBacklog(recurring(), events)
		return func() float64 {
			d := r.storeWithKnownJobs()
			defer d.drop()
			process := d.startConsumer(program, b.topic)
			d.awaitOffset(process, events)
			mebibytes := peakResident(process.Pid())
			check(process.End(syscall.SIGTERM))
			d.expectStored(b)
			return mebibytes
		}
	}
	comparison{
		measure: "Consumer's peak memory, draining a million events", beside: "draining 100,000", unit: "MiB", atMost: 1.2, under: 256, rounds: 3,
		ours: peak(scaled(1_000_000)), theirs: peak(scaled(100_000)),
	}.run()
}

// peakResident returns MiB. It reads Linux's /proc, because a child's rusage
// starts from its parent's peak.
func peakResident(pid int) float64 {
	_, rest, _ := bytes.Cut(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))), []byte("VmHWM:"))
	var kibibytes float64
	must(fmt.Sscan(string(rest), &kibibytes))
	return kibibytes / 1024
}
