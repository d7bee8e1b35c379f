//go:build interop

// Package trino has a real Trino server post its events to the consumer.
package trino

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kfake"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestTrinosOwnEventsGiveLineageAndUses(t *testing.T) {
	broker, err := kfake.NewCluster(kfake.NumBrokers(1)) // one Java process is enough
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	s := &stack.Stack{T: t, Brokers: broker.ListenAddrs(), Topic: "trino", DatabaseURL: testenv.Database(t)}
	sourceURL := scantest.New(t, 0).AdminURL()
	testenv.Rows(t, sourceURL, `CREATE TABLE orders (id int, cents int, "Note" text, status text, unread text)`)
	source, err := pgx.ParseConfig(sourceURL)
	if err != nil {
		t.Fatal(err)
	}
	address := fmt.Sprintf("%s:%d/%s", source.Host, source.Port, source.Database)

	consumer := s.StartConsumer("--namespace=trino", "--token=sesame", "--trino-catalog=pg=postgres://"+address)
	consumer.AwaitStatus("/readyz", 200)
	s.MustIngest("scan", "--once", "--source", sourceURL)
	startTrino(t, map[string]string{
		"catalog/lake.properties": "connector.name=memory",
		"catalog/pg.properties": "connector.name=postgresql\nconnection-url=jdbc:postgresql://" + address +
			"\nconnection-user=" + source.User + "\nconnection-password=" + source.Password,
		"event-listener.properties": `event-listener.name=http
			http-event-listener.log-created=true
			http-event-listener.log-completed=true
			http-event-listener.connect-http-headers=Authorization:Bearer sesame
			http-event-listener.connect-ingest-uri=` + consumer.URL + "/api/v1/events",
	}).run(
		"CREATE TABLE totals AS SELECT id, sum(cents) AS total FROM pg.public.orders WHERE status = 'secret' GROUP BY id",
		"CREATE VIEW top AS SELECT total * 2 AS twice FROM totals",
		"CREATE TABLE spread AS SELECT t.id, n FROM totals t CROSS JOIN UNNEST(ARRAY[total]) u(n)",
		"SELECT * FROM top",
		"SELECT max(note) FROM pg.public.orders",
	)

	await := func(rows func() []string, want ...string) {
		t.Helper()
		slices.Sort(want)
		short := strings.NewReplacer(source.Database+".public.", "pg.", "lake.default.", "")
		consumer.Await(func() error {
			got := strings.Split(short.Replace(strings.Join(rows(), "\n")), "\n")
			if slices.Sort(got); !slices.Equal(got, want) {
				return fmt.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
			return nil
		})
	}
	await(s.Graph,
		"pg.orders.id -> totals.id TRANSFORMATION", "pg.orders.cents -> totals.total TRANSFORMATION",
		"pg.orders.status ~> totals FILTER", "totals.total -> top.twice TRANSFORMATION",
		"totals.id -> spread.id TRANSFORMATION", "totals.total ~> spread FILTER",
		"gap spread.n: Trino does not follow all of this column's sources")
	await(func() []string {
		return s.Rows(`SELECT DISTINCT concat_ws(' ', kind, how, object || '.' || column_name) FROM lineage.uses
			WHERE origin = 'trino' AND (kind = 'view' OR (user_name, application) = ('ann', 'board'))`)
	}, "query READ pg.orders.id", "query READ pg.orders.cents", "query READ pg.orders.status", "query READ pg.orders.Note",
		"query READ totals.id", "query READ totals.total", "view READ totals.total", "query STAR top.twice")
	if leaks := s.Rows(`SELECT query_text FROM lineage.dependents WHERE query_text ~ 'secret'
		UNION SELECT process::text FROM lineage.edges WHERE process::text ~ 'secret'
		UNION SELECT reason FROM lineage.dead_letters`); len(leaks) > 0 {
		t.Errorf("literals or dead letters: %q", leaks)
	}

	// With the server's own statistics gone, only Trino's events tell of its readers.
	testenv.Rows(t, sourceURL, "SELECT pg_stat_statements_reset()::text")
	for column, want := range map[string]int{`"Note"`: 1, "unread": 0} {
		change := s.File([]byte("ALTER TABLE orders DROP COLUMN " + column))
		result := testenv.Run(t, s.Env(), testenv.Binary(t, "query"), "check", change, "--source", sourceURL, "--min-watch=0")
		if result.Code != want || strings.Contains(result.Stdout, "BREAKS") != (want == 1) {
			t.Errorf("dropping %s exits with %d, want %d:\n%s%s", column, result.Code, want, result.Stdout, result.Stderr)
		}
	}
}
