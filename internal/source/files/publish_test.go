package files_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"headwater/internal/source/files"
	"headwater/internal/testing/testenv"
	"headwater/pipeline"
)

func TestPublishingEndsOnceTheStackIsGone(t *testing.T) {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	producer, err := pipeline.NewProducer(pipeline.Kafka{Brokers: broker.ListenAddrs()}, "events")
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	wantError := func(when string, err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", when, err, want)
		}
	}
	job := files.Publication{Producer: producer, Stdin: strings.NewReader("{}"), Stderr: io.Discard}
	if err := job.Send(ctx, []string{"-"}); err != nil {
		t.Fatal(err)
	}

	job.Patience = 200 * time.Millisecond
	_, err = job.Wait(ctx, nil, "group")
	wantError("with no consumer", err, "nothing has been stored for 200ms")

	broker.Close()
	_, err = job.Wait(ctx, nil, "group")
	wantError("waiting with no broker", err, "nothing has been stored for 200ms")
	job.Stdin = strings.NewReader("{}")
	wantError("sending with no broker", job.Send(ctx, []string{"-"}), "Kafka has taken nothing for 200ms")
}
