package pipeline_test

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
	"headwater/lineage"
	"headwater/pgstore"
	"headwater/pipeline"
)

func TestMain(m *testing.M) {
	flag.Parse()
	if !testing.Verbose() {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
	testenv.Main(m)
}

// A rig is a topic and a store of one test's own.
type rig struct {
	*testing.T
	kafka       pipeline.Kafka
	topic       string
	databaseURL string
	store       *pgstore.Store
	admin       *kadm.Client
}

func newRig(t *testing.T, partitions int) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{T: t, kafka: pipeline.Kafka{Brokers: testenv.Brokers(t)}, topic: testenv.Topic(t, partitions), databaseURL: testenv.Database(t)}
	var err error
	r.store, err = pgstore.Open(t.Context(), r.databaseURL)
	r.must(err)
	t.Cleanup(r.store.Close)
	r.must(r.store.Migrate(t.Context()))
	r.admin = kadm.NewClient(r.client())
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) client(options ...kgo.Opt) *kgo.Client {
	r.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(r.kafka.Brokers...), kgo.DefaultProduceTopic(r.topic))...)
	r.must(err)
	r.Cleanup(client.Close)
	return client
}

func (r *rig) producer() *pipeline.Producer {
	r.Helper()
	producer, err := pipeline.NewProducer(r.kafka, r.topic)
	r.must(err)
	r.Cleanup(producer.Close)
	return producer
}

func (r *rig) publish(values ...[]byte) {
	r.Helper()
	messages := make([]pipeline.Message, len(values))
	for i, value := range values {
		messages[i] = pipeline.Message{Key: fmt.Append(nil, i), Value: value}
	}
	tooLarge, err := r.producer().Publish(r.Context(), messages)
	r.must(err)
	if len(tooLarge) > 0 {
		r.Fatalf("the broker refused messages %v", tooLarge)
	}
}

// copies returns the events numbered [from, to).
func copies(from, to int) [][]byte {
	var events [][]byte
	for n := from; n < to; n++ {
		events = append(events, workload.Copy(n))
	}
	return events
}

type running struct {
	*pipeline.Consumer
	registry *prometheus.Registry
	ended    chan error
	cancel   func()
	stop     func() error
}

// start runs a consumer, on the rig's own topic and store unless config names others.
func (r *rig) start(config pipeline.Config) *running {
	r.Helper()
	registry := prometheus.NewRegistry()
	config.Kafka, config.Group, config.Metrics = r.kafka, r.topic, registry
	config.Topics = append(config.Topics, r.topic)
	if config.Store == nil {
		config.Store = r.store
	}
	consumer, err := pipeline.NewConsumer(config)
	r.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		ended <- consumer.Run(ctx)
		close(ended)
	}()
	stop := sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	r.Cleanup(func() {
		if err := stop(); err != nil {
			r.Errorf("the consumer failed: %v", err)
		}
	})
	return &running{consumer, registry, ended, cancel, stop}
}

// metric sums the series of a counter or gauge that have all the label values.
func (c *running) metric(name string, labelValues ...string) (sum float64) {
	families, _ := c.registry.Gather()
	for _, family := range families {
		for _, series := range family.GetMetric() {
			matches := 0
			for _, label := range series.GetLabel() {
				if slices.Contains(labelValues, label.GetValue()) {
					matches++
				}
			}
			if family.GetName() == "headwater_"+name && matches == len(labelValues) {
				sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
			}
		}
	}
	return sum
}

func (r *rig) awaitMetric(c *running, want float64, name string, labelValues ...string) {
	r.Helper()
	testenv.Eventually(r, func() error {
		if got := c.metric(name, labelValues...); got != want {
			return fmt.Errorf("%s%v is %v, want %v", name, labelValues, got, want)
		}
		return nil
	})
}

// awaitStored waits until the store has reached the end of every partition.
func (r *rig) awaitStored() {
	r.Helper()
	testenv.Eventually(r, func() error {
		ranges, err := r.kafka.Ranges(r.Context(), r.topic)
		if err != nil {
			return err
		}
		positions, err := r.store.Positions(r.Context(), []string{r.topic})
		for _, log := range ranges {
			atEnd := func(p lineage.Position) bool {
				return p.Partition == log.Partition && p.TopicID == log.TopicID && p.Next == log.End
			}
			if err == nil && !slices.ContainsFunc(positions, atEnd) {
				err = fmt.Errorf("the store is at %v, and the log is %v", positions, log)
			}
		}
		return err
	})
}

// rows runs a statement, and returns its one text column, sorted.
func (r *rig) rows(statement string) []string {
	r.Helper()
	return testenv.Rows(r, r.databaseURL, statement)
}

// wantEdges checks that the store has the edges of these Copy events and no others.
func (r *rig) wantEdges(events ...[][]byte) {
	r.Helper()
	var want []string
	for _, event := range slices.Concat(events...) {
		_, rest, _ := strings.Cut(string(event), `"query_id":"q`)
		n, _, _ := strings.Cut(rest, `"`)
		want = append(want, "s"+n+">t"+n)
	}
	slices.Sort(want)
	if got := r.rows(`SELECT source || '>' || target FROM lineage.column_edges`); !slices.Equal(got, want) {
		r.Errorf("the store has %d edges, want %d:\n%.600s\n%.600s", len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
	}
}

// wantDeadLetters checks that "offset: reason" of each dead letter, in order,
// starts with its pattern's first part and holds the rest.
func (r *rig) wantDeadLetters(patterns ...string) {
	r.Helper()
	got := r.rows(`SELECT "offset" || ': ' || reason FROM lineage.dead_letters`)
	matches := func(letter, pattern string) bool {
		offset, words, _ := strings.Cut(pattern, " ")
		return strings.HasPrefix(letter, offset) && strings.Contains(letter, words)
	}
	if !slices.EqualFunc(got, patterns, matches) {
		r.Errorf("the dead letters are %q, want %q", got, patterns)
	}
}

// wantBlindSpot checks that there is just one, and that its reason holds the words.
func (r *rig) wantBlindSpot(words string) {
	r.Helper()
	if got := r.rows(`SELECT reason FROM lineage.blind_spots`); len(got) != 1 || !strings.Contains(got[0], words) {
		r.Errorf("the blind spots are %q, want one with %q", got, words)
	}
}

// An intercepted store is the real one, with something done around each write.
type intercepted struct {
	*pgstore.Store
	write func(context.Context, lineage.Batch) error
}

func (s intercepted) Write(ctx context.Context, batch lineage.Batch) error {
	return s.write(ctx, batch)
}
