// Package source holds what the makers of events share: where events go, how
// they are stamped and kept in order, and a folder to remember a position in.
// Each source is a package below this one, and none imports another.
package source

import (
	"bufio"
	"context"
	"io"

	"headwater/pipeline"
)

// A Sink takes encoded events. It returns once they are safe, but for those
// whose indexes are in tooLarge. Any error ends the run.
type Sink interface {
	Publish(ctx context.Context, key []byte, events [][]byte) (tooLarge []int, err error)
}

// SinkFunc makes a function a Sink.
type SinkFunc func(ctx context.Context, key []byte, events [][]byte) (tooLarge []int, err error)

// Publish calls f.
func (f SinkFunc) Publish(ctx context.Context, key []byte, events [][]byte) ([]int, error) {
	return f(ctx, key, events)
}

// LineSink writes each event as a line.
func LineSink(w io.Writer) Sink {
	const pipeBytes = 64 << 10
	lines := bufio.NewWriterSize(w, pipeBytes)
	return SinkFunc(func(_ context.Context, _ []byte, events [][]byte) ([]int, error) {
		for _, event := range events {
			_, _ = lines.Write(event) // Flush reports the error.
			_ = lines.WriteByte('\n')
		}
		return nil, lines.Flush()
	})
}

// KafkaSink publishes to the producer's topic. Events with one key share a partition.
func KafkaSink(producer *pipeline.Producer) Sink {
	return SinkFunc(func(ctx context.Context, key []byte, events [][]byte) ([]int, error) {
		messages := make([]pipeline.Message, len(events))
		for i, event := range events {
			messages[i] = pipeline.Message{Key: key, Value: event}
		}
		return producer.Publish(ctx, messages)
	})
}
