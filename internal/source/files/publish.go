package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"headwater/history"
	"headwater/internal/platform/progress"
	"headwater/internal/platform/terminal"
	"headwater/pipeline"
)

// One call to the producer takes at most this much, and as much is read ahead.
const (
	maxBatchRecords = 2000
	maxBatchBytes   = 8 << 20
)

var errTooLarge = errors.New("the broker refused the record as too large: raise the topic's max.message.bytes")

// A Publication publishes files once.
type Publication struct {
	Producer *pipeline.Producer
	Stdin    io.Reader
	// Stderr gets progress, and a line for each record that is rejected.
	Stderr io.Writer
	// Track remembers where each record came from, for ReportDeadLetters.
	Track bool
	// Patience is how long Kafka or the consumer may get no further. Zero is without end.
	Patience time.Duration

	// Published counts the records that Kafka holds. Skipped counts the files and
	// records that it does not, and DeadLetters those that the consumer rejected.
	Published, Skipped, DeadLetters int

	origins origins
}

// Send publishes every record of the files as it is. It reports whatever it
// cannot read or the broker will not take, and goes on.
func (j *Publication) Send(ctx context.Context, paths []string) error {
	bar := progress.NewBytes(j.Stderr, "publishing", Size(paths))
	defer bar.Close()
	ahead := newReadAhead()
	defer ahead.abandon()
	// Nothing waits for the reader, since a read of standard input cannot be interrupted.
	go ahead.fill(Read(paths, j.Stdin, bar))
	defer context.AfterFunc(ctx, ahead.abandon)()

	for {
		records, problems, more := ahead.take()
		for _, problem := range problems {
			j.skip(bar, problem)
		}
		if err := j.sendBatch(ctx, bar, records); err != nil {
			return err
		}
		if !more {
			return context.Cause(ctx)
		}
	}
}

func (j *Publication) sendBatch(ctx context.Context, bar *progress.Bar, records []history.RawRecord) error {
	messages := make([]pipeline.Message, len(records))
	for i, record := range records {
		messages[i].Value = record.Data
	}
	ctx, _, stop := j.whileMoving(ctx, "Kafka has taken nothing for %s: is it still running?")
	defer stop()
	receipts, err := j.Producer.PublishWithReceipts(ctx, messages)
	for i, receipt := range receipts {
		if receipt.TooLarge {
			j.skip(bar, records[i].Locate(errTooLarge))
			continue
		}
		j.Published++
		if j.Track {
			j.origins.add(receipt, records[i])
		}
	}
	return err
}

func (j *Publication) skip(bar *progress.Bar, problem error) {
	j.Skipped++
	bar.Printf("%s", terminal.Safe(problem.Error()))
}

// whileMoving returns a context that ends once moved has not been called for
// j.Patience. Its cause is then the complaint, which has a %s for that time.
func (j *Publication) whileMoving(ctx context.Context, complaint string) (_ context.Context, moved, stop func()) {
	if j.Patience == 0 {
		return ctx, func() {}, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(j.Patience, func() {
		cancel(fmt.Errorf(complaint+" Give --timeout to wait longer", j.Patience))
	})
	moved = func() { timer.Reset(j.Patience) }
	stop = func() {
		timer.Stop()
		cancel(nil)
	}
	return ctx, moved, stop
}
