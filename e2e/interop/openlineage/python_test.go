//go:build interop

// Package openlineage_test runs real OpenLineage producers against Headwater.
package openlineage_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestPythonClient(t *testing.T) {
	python := filepath.Join(testenv.Tool(t, "openlineage-python"), "bin", "python")
	for name, settings := range map[string]func(*stack.Stack, *stack.Consumer) []string{
		"HTTP with only a URL and a token": func(_ *stack.Stack, c *stack.Consumer) []string {
			return []string{"OPENLINEAGE_URL=" + c.URL, "OPENLINEAGE_API_KEY=secret"}
		},
		"HTTP with gzip": func(_ *stack.Stack, c *stack.Consumer) []string {
			return []string{
				"OPENLINEAGE__TRANSPORT__TYPE=http", "OPENLINEAGE__TRANSPORT__URL=" + c.URL, "OPENLINEAGE__TRANSPORT__COMPRESSION=gzip",
				`OPENLINEAGE__TRANSPORT__AUTH={"type": "api_key", "apiKey": "secret"}`,
			}
		},
		"Kafka": func(s *stack.Stack, _ *stack.Consumer) []string {
			return []string{
				"OPENLINEAGE__TRANSPORT__TYPE=kafka", "OPENLINEAGE__TRANSPORT__TOPIC=" + s.Topic,
				`OPENLINEAGE__TRANSPORT__CONFIG={"bootstrap.servers": "` + s.Brokers[0] + `"}`,
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := stack.New(t)
			consumer := s.StartConsumer("--token", "secret")
			consumer.AwaitStatus("/readyz", http.StatusOK)
			if result := testenv.Run(t, settings(s, consumer), python, "testdata/client.py"); result.Code != 0 {
				t.Fatal(result.Stderr)
			}
			awaitAllStored(s, consumer)
			wantRows(t, s.Graph(),
				"a -> c", "b -> d", "clicks -> sessions",
				"shop.public.orders.cents -> revenue.total AGGREGATION",
				"shop.public.orders.customer -> revenue.customer IDENTITY",
				"shop.public.orders.paid ~> revenue FILTER")
			wantRows(t, s.Rows(`SELECT column_name FROM lineage.columns WHERE object = 'rates'`), "code", "rate")
			wantRows(t, s.Rows(`SELECT concat_ws(': ', process ->> 'application', process ->> 'query_text') FROM lineage.edges WHERE target = 'revenue'`),
				"etl/revenue: select é, ?")
		})
	}
}

// awaitAllStored waits until the store has all that the topic has now, and
// fails if any of it was rejected.
func awaitAllStored(s *stack.Stack, consumer *stack.Consumer) {
	s.T.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Brokers...))
	if err != nil {
		s.T.Fatal(err)
	}
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(s.T.Context(), s.Topic)
	if err != nil {
		s.T.Fatal(err)
	}
	var total int64
	ends.Each(func(end kadm.ListedOffset) { total += end.Offset })
	consumer.Await(func() error {
		if stored := s.Rows(`SELECT coalesce(sum(next_offset), 0)::text FROM lineage.progress`)[0]; stored != fmt.Sprint(total) {
			return fmt.Errorf("%s of %d records are stored", stored, total)
		}
		return nil
	})
	wantRows(s.T, s.Rows(`SELECT reason FROM lineage.dead_letters`))
}

func wantRows(t testing.TB, got []string, want ...string) {
	t.Helper()
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}
