package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"headwater/extractor"
	"headwater/history"
	"headwater/internal/local"
)

// throughput returns a side that drains a backlog of its own.
func (r *rig) throughput(l load, events, batchSize int) func() float64 {
	b := r.newBacklog(l, events)
	return func() float64 { return float64(events) / r.drain(b, batchSize) }
}

func benchPipeline(r *rig) {
	const beside = "one transaction per event"
	comparison{
		measure: "Kafka to queryable, new", beside: beside, unit: "events/s", atLeast: 8,
		ours: r.throughput(allNew, scaled(20_000), 0), theirs: r.throughput(allNew, scaled(1000), 1),
	}.run()
	r.topLoad = comparison{
		measure: "Kafka to queryable, recurring", beside: beside, unit: "events/s", atLeast: 20,
		ours: r.throughput(recurring(), scaled(60_000), 0), theirs: r.throughput(recurring(), scaled(1000), 1),
	}.run()
}

func (r *rig) measureTopLoad() float64 {
	if r.topLoad == 0 {
		r.topLoad = r.throughput(recurring(), scaled(60_000), 0)()
	}
	return r.topLoad
}

func benchScaling(r *rig) {
	few, many := r.newBacklog(allNew, scaled(6000)), r.newBacklog(allNew, 10*scaled(6000))
	comparison{
		measure: "Ten times the events, all new", beside: "the usual number", unit: "s", atMost: 12, rounds: 3,
		ours: func() float64 { return r.drain(many, 0) }, theirs: func() float64 { return r.drain(few, 0) },
	}.run()

	perEvent := func(pairs int) func() float64 {
		events := make([][]byte, scaled(2000))
		for n := range events {
			events[n] = widePlan(n, pairs)
		}
		return func() float64 {
			d, converter := r.newStore(), history.NewConverter(history.Options{}, extractor.Extract, 0)
			defer d.drop()
			elapsed := seconds(func() {
				statements := must(converter.Convert(events[0])).Statements
				for _, event := range events[1:] {
					statements = append(statements, must(converter.Convert(event)).Statements...)
				}
				d.write(statements)
			})
			expect("stored pairs", d.storedPairs(), len(events)*pairs)
			return 1000 * elapsed / float64(len(events))
		}
	}
	comparison{
		measure: "Ten times a plan's size, to decode, extract and store", beside: "the usual size", unit: "ms", atMost: 12,
		ours: perEvent(250), theirs: perEvent(25),
	}.run()
}

// widePlan returns an event that copies every column of one new table to another.
func widePlan(n, pairs int) []byte {
	var columns, scanned, values [][]byte
	for c := range pairs {
		columns = append(columns, fmt.Appendf(nil, `{"name":"c%d","id":%[1]d}`, c))
		scanned = append(scanned, fmt.Appendf(nil, `{"symbol":%d,"column":"c%[1]d"}`, c))
		values = append(values, fmt.Appendf(nil, `{"column":"c%d","expr":{"call":"f","args":[{"symbol":%[1]d}]}}`, c))
	}
	list := func(items [][]byte) []byte { return bytes.Join(items, []byte(",")) }
	return fmt.Appendf(nil, `{"version":1,"query_id":"q%[1]d","event_time":"2026-01-01T00:00:00Z","plan":{"statement":"insert",`+
		`"relations":[{"name":"s%[1]d","id":"s%[1]d","columns":[%[2]s]},{"name":"t%[1]d","id":"t%[1]d","columns":[%[2]s]}],`+
		`"input":{"op":"scan","relation":0,"columns":[%[3]s]},"writes":[{"relation":1,"values":[%[4]s]}]}}`,
		n, list(columns), list(scanned), list(values))
}

func benchMemory(r *rig) {
	scratch := must(os.MkdirTemp("", "headwater-bench"))
	defer func() { check(os.RemoveAll(scratch)) }()
	program := filepath.Join(scratch, "ingest")
	build := exec.CommandContext(r.ctx, "go", "build", "-o", program, "headwater/cmd/ingest")
	build.Stderr = os.Stderr
	check(build.Run())

	peak := func(events int) func() float64 {
		b := r.newBacklog(recurring(), events)
		return func() float64 {
			d := r.storeWithKnownJobs()
			defer d.drop()
			cmd := exec.Command(program, "run", "--brokers", r.broker.Address(), "--topic", b.topic, "--group", r.newName(), "--log-level", "warn")
			cmd.Env, cmd.Stderr = []string{"HEADWATER_DATABASE_URL=" + d.url}, os.Stderr
			process := must(local.StartProcess(cmd, syscall.SIGTERM))
			for d.number(`SELECT coalesce(max(next_offset), 0) FROM lineage.progress`) < events {
				select {
				case <-process.Done():
					check(fmt.Errorf("the consumer ended: %w", process.Wait()))
				case <-time.After(100 * time.Millisecond):
				}
			}
			mebibytes := peakResident(process.Pid())
			check(process.End(syscall.SIGTERM))
			d.expectStored(b)
			return mebibytes
		}
	}
	comparison{
		measure: "Consumer's peak memory, draining a million events", beside: "draining 100,000", unit: "MiB", atMost: 1.2, rounds: 3,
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
