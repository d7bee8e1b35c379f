package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"headwater/history"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
	"headwater/lineage"
	"headwater/pipeline"
)

func withField(event []byte, field string) []byte {
	return append([]byte("{"+field+","), event[1:]...)
}

func TestAnyBatchSizeWorkerCountAndBudgetStoresTheSame(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]pipeline.Config{
		"defaults":                {},
		"one by one":              {BatchSize: 1, Workers: 1},
		"many workers":            {BatchSize: 7, Workers: 16},
		"a budget under a record": {MaxBytesInFlight: 1, Workers: 4},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 3)
			var largest atomic.Int64
			limit := config.BatchSize
			config.Store = intercepted{r.store, func(ctx context.Context, batch lineage.Batch) error {
				largest.Store(max(largest.Load(), int64(len(batch.Records))))
				return r.store.Write(ctx, batch)
			}}
			r.publish(copies(0, 40)...)
			consumer := r.start(config)
			r.awaitStored()
			r.wantEdges(copies(0, 40))
			r.awaitMetric(consumer, 40, "events_total", "native", "stored")
			r.awaitMetric(consumer, 40, "edges_total", "column")
			r.awaitMetric(consumer, 0, "in_flight_bytes")
			r.awaitMetric(consumer, 0, "in_flight_extracted_bytes")
			r.awaitMetric(consumer, 0, "lag_records")
			if limit > 0 && largest.Load() > int64(limit) {
				t.Errorf("a batch had %d records, past the limit of %d", largest.Load(), limit)
			}
		})
	}
}

func TestBadRecordsAreDeadLettersAndTheRestGoOn(t *testing.T) {
	r := newRig(t, 1)
	rename := func(n int, name string) []byte {
		return bytes.Replace(workload.Copy(n), fmt.Appendf(nil, `"s%d"`, n), []byte(`"`+name+`"`), 1)
	}
	const levels = lineage.MaxPlanDepth + 1
	deep := strings.Repeat(`{"call":"f","args":[`, levels) + `{"symbol":1}` + strings.Repeat("]}", levels)
	r.publish(
		withField(workload.Copy(0), `"query_text":"a\u0000b`+"\xff"+`c"`),
		[]byte("\x00\xff not JSON"),
		nil,
		rename(3, `nul\u0000`),
		rename(4, "latin\xe9"),
		rename(5, strings.Repeat("n", lineage.MaxNameBytes+1)),
		bytes.Replace(workload.Copy(6), []byte(`"expr":{"symbol":1}`), []byte(`"expr":`+deep), 1),
		withField(workload.Copy(7), `"status":"failed"`))
	r.publish(withField(workload.Copy(8), `"query_text":"`+strings.Repeat("x", lineage.MaxRecordBytes)+`"`))
	r.publish(workload.Copy(9))
	consumer := r.start(pipeline.Config{})
	r.awaitStored()

	r.wantEdges(copies(0, 1), copies(9, 10))
	r.wantDeadLetters("1: ", "2: ", "3: /name", "4: /name", "5: /name", "6: 2", "8: 16 MiB")
	if got := r.rows(`SELECT process->>'query_text' FROM lineage.edges WHERE source = 's0'`); !slices.Equal(got, []string{"a\uFFFDb\uFFFDc"}) {
		t.Errorf("the query text is %q", got)
	}
	got := r.rows(`SELECT length(payload)::text FROM lineage.dead_letters WHERE "offset" IN (1, 8)`)
	if want := []string{"1048576", "11"}; !slices.Equal(got, want) {
		t.Errorf("the payloads have %v bytes, want %v", got, want)
	}
	r.awaitMetric(consumer, 3, "dead_letters_total", "over_limit")
	r.awaitMetric(consumer, 1, "events_total", "ignored")
}

func TestAnEventFromTheFutureSilencesNoLaterOne(t *testing.T) {
	r := newRig(t, 1)
	future := regexp.MustCompile(`"event_time":"\d+`).ReplaceAll(workload.Copy(0), []byte(`"event_time":"2099`))
	future = bytes.Replace(future, []byte(`"relation":1,`), []byte(`"relation":1,"overwrite":true,`), 1)
	r.publish(bytes.Replace(future, []byte(`"t0"`), []byte(`"t1"`), 1), workload.Copy(1))
	r.start(pipeline.Config{})
	r.awaitStored()
	r.wantEdges(copies(1, 2))
	r.wantDeadLetters("0: 2099")
}

func TestPinnedTenantRejectsAnother(t *testing.T) {
	r := newRig(t, 1)
	r.publish(workload.Copy(0), withField(workload.Copy(1), `"tenant":"acme"`), withField(workload.Copy(2), `"tenant":"rival"`))
	consumer := r.start(pipeline.Config{Decode: history.Options{Tenant: "acme"}})
	r.awaitStored()
	r.awaitMetric(consumer, 1, "dead_letters_total", "wrong_tenant")
	r.wantEdges()
	r.rows(`DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET lineage.tenant = acme', current_database()); END $$`)
	r.wantEdges(copies(0, 2))
}

func TestRecordThatTheStoreRefusesOrPanicsOnIsIsolated(t *testing.T) {
	r := newRig(t, 1)
	r.publish(copies(0, 9)...)
	consumer := r.start(pipeline.Config{Store: intercepted{r.store, func(ctx context.Context, batch lineage.Batch) error {
		for _, record := range batch.Records {
			if record.Offset == 5 && record.DeadLetter == nil {
				panic("a bug")
			}
			if record.Offset == 2 && record.DeadLetter == nil {
				record.Statements[0].User = "\x00" // which PostgreSQL never takes as text
			}
		}
		return r.store.Write(ctx, batch)
	}}})
	r.awaitStored()
	r.wantEdges(copies(0, 2), copies(3, 5), copies(6, 9))
	r.wantDeadLetters("2: ", "5: a bug")
	r.awaitMetric(consumer, 1, "dead_letters_total", "refused")
	r.awaitMetric(consumer, 1, "dead_letters_total", "panic")
}

func TestCommitWhoseAnswerIsLostIsNotStoredTwice(t *testing.T) {
	r := newRig(t, 1)
	r.publish(workload.Copy(0), []byte("bad"), workload.Copy(1))
	var writes atomic.Int64
	consumer := r.start(pipeline.Config{BatchSize: 1, Store: intercepted{r.store, func(ctx context.Context, batch lineage.Batch) error {
		err := r.store.Write(ctx, batch)
		if writes.Add(1)%2 == 1 {
			return errors.New("connection reset")
		}
		return err
	}}})
	r.awaitMetric(consumer, 3, "events_total")
	r.awaitMetric(consumer, 3, "retries_total", "database")
	r.wantEdges(copies(0, 2))
	r.wantDeadLetters("1: ")
}

// A preparing store tells of each batch that it is asked to prepare.
type preparing struct {
	intercepted
	prepare func([]lineage.Record)
}

func (s preparing) Prepare(records []lineage.Record) any {
	s.prepare(records)
	return s.Store.Prepare(records)
}

func TestABacklogIsPreparedDuringTheWriteBefore(t *testing.T) {
	r := newRig(t, 1)
	// One lone record holds the writer up. Then come four full batches, from offsets 1, 6, 11 and 16.
	const refused, panicking, lastBatch = 7, 11, 16
	writing, queued, prepared := make(chan struct{}), make(chan struct{}), make(chan struct{}, 3)
	tried := map[int64]bool{}
	write := func(ctx context.Context, batch lineage.Batch) error {
		first := batch.Records[0].Offset
		switch {
		case tried[first]:
		case first == 0:
			close(writing)
			<-queued
		case first == lastBatch && batch.Prepared == nil:
			t.Error("the last batch was not prepared")
		case first == lastBatch: // its first attempt fails
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(ctx)
			cancel()
		case len(batch.Records) == 5:
			<-prepared
		}
		tried[first] = true
		return r.store.Write(ctx, batch)
	}
	prepare := func(records []lineage.Record) {
		prepared <- struct{}{}
		for _, record := range records {
			switch record.Offset {
			case refused:
				record.Statements[0].User = "\x00" // which PostgreSQL never takes as text
			case panicking:
				panic("a bug")
			}
		}
	}
	r.publish(workload.Copy(0))
	consumer := r.start(pipeline.Config{BatchSize: 5, Store: preparing{intercepted{r.store, write}, prepare}})
	<-writing
	r.publish(copies(1, 21)...)
	r.awaitMetric(consumer, 21, "queue_depth_records")
	close(queued)
	r.awaitStored()
	r.wantEdges(copies(0, refused), copies(refused+1, 21))
	r.wantDeadLetters("7: ")
	r.awaitMetric(consumer, 1, "retries_total", "database")
	r.awaitMetric(consumer, 0, "in_flight_bytes")
}

func TestStoppingStoresWhatWasRead(t *testing.T) {
	r := newRig(t, 1)
	r.publish(copies(0, 20)...)
	proceed := make(chan struct{})
	consumer := r.start(pipeline.Config{BatchSize: 5, Store: intercepted{r.store, func(ctx context.Context, batch lineage.Batch) error {
		<-proceed
		return r.store.Write(ctx, batch)
	}}})
	r.awaitMetric(consumer, 20, "queue_depth_records")
	r.awaitMetric(consumer, 20, "lag_records")
	consumer.cancel()
	close(proceed)
	r.must(consumer.stop())
	r.wantEdges(copies(0, 20))

	offsets, err := r.admin.FetchOffsets(t.Context(), r.topic)
	r.must(err)
	if mirrored, _ := offsets.Lookup(r.topic, 0); mirrored.At != 20 {
		t.Errorf("the group's offset is %d, want 20", mirrored.At)
	}
}

func TestMembersComeAndGoOverSeveralTopics(t *testing.T) {
	r := newRig(t, 4)
	other := *r
	other.topic = r.topic + "-created-by-the-consumer"
	config := pipeline.Config{Topics: []string{other.topic}, BatchSize: 10}
	first := r.start(config)
	testenv.Eventually(t, first.Ready)
	second := r.start(config)
	sent := 0
	testenv.Eventually(t, func() error {
		r.publish(copies(sent, sent+10)...)
		other.publish(copies(sent+10, sent+20)...)
		sent += 20
		if second.metric("events_total") == 0 {
			return errors.New("the second member has stored nothing")
		}
		return nil
	})
	r.must(first.stop())
	r.publish(copies(sent, sent+20)...)
	r.awaitStored()
	other.awaitStored()
	r.wantEdges(copies(0, sent+20))
	r.wantDeadLetters()
}
