package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
	"headwater/lineage"
)

func TestPublishNamesTheLineOfEachRejectedRecord(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	s.StartConsumer()
	huge := fmt.Appendf(nil, `{"query_text":"%s"}`, strings.Repeat("x", lineage.MaxRecordBytes))
	unknownVersion := bytes.Replace(workload.Copy(9), []byte(`"version":1`), []byte(`"version":2`), 1)
	file := s.File(workload.Copy(1), nil, unknownVersion, huge, workload.Copy(2))

	wantResult(t, s.Ingest("publish", "--wait", file, "missing.jsonl"), 1,
		file+":3: /version", file+":4: ", "missing.jsonl", "3 published, 2 skipped, 2 stored, 1 dead-lettered")
	wantLines(t, s.Pairs(), "s1.v -> t1.v", "s2.v -> t2.v")

	// An earlier run's dead letter is not this one's.
	wantResult(t, s.Ingest("publish", "--wait", s.File(workload.Copy(3))), 0, "1 stored, 0 dead-lettered")
	wantResult(t, s.Ingest("publish", "--wait", "--database-url=", s.File(workload.Copy(4))), 0, "each stored or dead-lettered")
	wantLines(t, s.Pairs(), "s1.v -> t1.v", "s2.v -> t2.v", "s3.v -> t3.v", "s4.v -> t4.v")
	wantResult(t, s.Ingest("publish", "--wait", s.File()), 0, "0 published")
}

func TestPublishSendsAPipesRecordsAsTheyCome(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	consumer := s.StartConsumer()
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = pipe.Close() }()
	publisher := testenv.Start(t, s.Env(), testenv.Binary(t, "ingest"), "publish", path)
	for n := 1; n <= 2; n++ {
		if _, err := pipe.Write(append(workload.Copy(n), '\n')); err != nil {
			t.Fatal(err)
		}
		consumer.AwaitMetric(`headwater_events_total{format="native",outcome="stored"}`, float64(n))
	}
	if code := publisher.Stop(); code != 1 || !strings.Contains(publisher.Stderr(), "terminated") {
		t.Errorf("SIGTERM gave exit code %d and %q", code, publisher.Stderr())
	}
}

func TestPublishFailsWithoutABrokerOrAConsumer(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	file := s.File(workload.Copy(1))
	absent := testenv.FreeAddress(t)
	wantResult(t, s.Ingest("publish", "--brokers", absent, file), 1, "reach Kafka at "+absent)
	wantResult(t, s.Ingest("publish", "--wait", "--timeout=1s", file), 1, "--timeout of 1s has passed")
	wantResult(t, s.Ingest("publish"), 2)
}
