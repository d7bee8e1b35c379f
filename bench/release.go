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
	"headwater/internal/platform/local"
	"headwater/internal/testing/workload"
	"headwater/lineage"
	"headwater/pipeline"
)

// buildRelease builds ingest as it was at a commit, in a folder that the caller removes.
func (r *rig) buildRelease(commit string) (program, folder string) {
	folder = must(os.MkdirTemp("", "headwater-bench"))
	unpack := exec.CommandContext(r.ctx, "tar", "-x", "-C", folder)
	unpack.Stdin = bytes.NewReader(must(exec.CommandContext(r.ctx, "git", "archive", commit).Output()))
	check(unpack.Run())
	build := exec.CommandContext(r.ctx, "go", "build", "./cmd/ingest")
	build.Dir, build.Stderr = folder, os.Stderr
	check(build.Run())
	return filepath.Join(folder, "ingest"), folder
}

// asCaptured returns a usual event with all that capture adds. Like capture, it states
// a query's uses only when that is new. An older release ignores these fields.
func asCaptured(job, n int, isNew bool) []byte {
	event := must(history.Decode(workload.Usual(job, n), history.Options{})).Event
	event.Origin, event.FollowValues = lineage.FromCapture, true
	if isNew {
		query := lineage.Dependent{Kind: lineage.QueryDependent, Name: fmt.Sprint("job ", job), Text: event.QueryText}
		target := must(extractor.Extract(event.Plan)).Targets[0]
		query.Uses = append(query.Uses, useOfAll(target.Relation, lineage.Write))
		for _, source := range target.Sources {
			query.Uses = append(query.Uses, useOfAll(source.Relation, lineage.Read))
		}
		event.Dependents = []lineage.Dependent{query}
	}
	return must(history.Encode(event))
}

func useOfAll(relation lineage.Relation, how lineage.How) lineage.Use {
	use := lineage.Use{Relation: relation}
	for _, column := range relation.Columns {
		use.Columns = append(use.Columns, lineage.ColumnUse{Column: column.Name, How: how})
	}
	return use
}

// benchRelease has today's consumer and a released one drain the same recurring backlog.
func benchRelease(r *rig) {
	today, remove := r.build("ingest")
	defer remove()
	released, folder := r.buildRelease(*release)
	defer func() { check(os.RemoveAll(folder)) }()

	topic, jobOf, events, jobs := r.newTopic(), recurring(), knownJobs+scaled(60_000), map[int]bool{}
	var messages []pipeline.Message
	for n := range events {
		job := n // The known jobs come first, and are not timed.
		if n >= knownJobs {
			job = jobOf(n - knownJobs)
		}
		messages = append(messages, pipeline.Message{Value: asCaptured(job, n, !jobs[job])})
		jobs[job] = true
	}
	producer := must(pipeline.NewProducer(r.kafka(), topic))
	expect("events too large", len(must(producer.Publish(r.ctx, messages))), 0)
	producer.Close()

	rate := func(program string) func() float64 {
		return func() float64 {
			d := r.emptyDatabase()
			defer d.drop()
			process := d.startConsumer(program, topic)
			from, start := d.awaitOffset(process, knownJobs), time.Now()
			rate := float64(d.awaitOffset(process, events)-from) / time.Since(start).Seconds()
			check(process.End(syscall.SIGTERM))
			expect("stored pairs", d.storedPairs(), len(jobs)*workload.UsualPairs)
			return rate
		}
	}
	comparison{
		measure: "Kafka to queryable, recurring, with origins, uses and bridges", beside: "the release " + *release,
		unit: "events/s", atLeast: 0.85, ours: rate(today), theirs: rate(released),
	}.run()
}

// startConsumer runs a program's consumer on the database, once it has made its schema there.
func (d *database) startConsumer(program, topic string) *local.Process {
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append(args, "--log-level", "warn")...)
		cmd.Env, cmd.Stderr = []string{"HEADWATER_DATABASE_URL=" + d.url}, os.Stderr
		return cmd
	}
	check(command("migrate").Run())
	return must(local.StartProcess(
		command("run", "--brokers", d.broker.Address(), "--topic", topic, "--group", d.newName()), syscall.SIGTERM))
}

// awaitOffset returns the stored offset, once it has reached the given one.
func (d *database) awaitOffset(consumer *local.Process, offset int) int {
	for {
		if stored := d.number(`SELECT coalesce(max(next_offset), 0) FROM lineage.progress`); stored >= offset {
			return stored
		}
		select {
		case <-consumer.Done():
			check(fmt.Errorf("the consumer ended: %w", consumer.Wait()))
		case <-time.After(20 * time.Millisecond):
		}
	}
}
