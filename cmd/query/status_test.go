package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/internal/testing/testenv"
	"headwater/lineage"
	"headwater/pgstore"
)

func writeRecords(t *testing.T, store *pgstore.Store, records ...lineage.Record) {
	t.Helper()
	noError(t, store.Write(t.Context(), lineage.Batch{Records: records}))
}

func heartbeatOf(namespace, source string, age, interval time.Duration) lineage.Record {
	return lineage.Record{Heartbeat: &lineage.Heartbeat{
		Tenant: lineage.Default, Namespace: namespace, Source: source, Time: time.Now().Add(-age), Interval: interval}}
}

func TestStatusAndGateFollowWhatGoesWrong(t *testing.T) {
	store, url := newStore(t)
	gate := func(flag string) testenv.Result { return runQuery(t, url, "impact", "orders.legacy_code", flag) }
	requireOutput(t, runQuery(t, url, "status"), 0, "Nothing is stored for this tenant yet")

	tell(t, store, "default")
	tell(t, store, "doubts")
	writeRecords(t, store, heartbeatOf("default", "capture", 0, time.Hour), heartbeatOf("default", "nightly", 5*time.Hour, 0))
	requireOutput(t, runQuery(t, url, "status", "--check", "--count-timeout", "0"), 0, "No problem found.", "Tenant default", "Lag unknown: give --brokers",
		"(2026-01-05 08:10 UTC)", "6 tables, 1 view, 0 stages, with 18 columns", "7 between objects, 9 between columns, 3 indirect",
		"Gaps 0", "2, 0 silent", "capture default alive", "nightly default stopped 5 hours ago")
	requireOutput(t, runQuery(t, url, "status", "--tenant", "doubts"), 0, "Gaps 1", "1 scores function score() reads tables", "none sends heartbeats")
	requireOutput(t, gate("--strict"), 0, "Source nightly of namespace default stopped")

	writeRecords(t, store, heartbeatOf("lake", "spark", 3*time.Hour, time.Minute), lineage.Record{
		Partition: lineage.Partition{Topic: "history", Number: 2}, Offset: 7,
		DeadLetter: &lineage.DeadLetter{Class: lineage.Malformed, Reason: "not \x1b[1mJSON", Payload: []byte("x")}})
	requireOutput(t, runQuery(t, url, "status"), 0,
		"Needs attention: 1 silent source, 1 dead letter.", "spark lake SILENT 3 hours ago", `1 history/2@7 not \x1b[1mJSON`)
	requireOutput(t, runQuery(t, url, "status", "--check"), 1)
	requireOutput(t, gate("--fail-if-any"), 1, "spark of namespace lake has been silent", "1 dead letter could hide a use",
		"not clear to change: dead letters")
	requireOutput(t, gate("--strict"), 1, "not clear to change: a silent source, dead letters")

	writeRecords(t, store, heartbeatOf("default", "replica", 3*time.Hour, time.Minute))
	requireOutput(t, gate("--fail-if-any"), 1, "cannot be told", "not clear to change: a silent source")
}

func TestStatusShowsTheRestWhenCountingTakesTooLong(t *testing.T) {
	store, url := newStore(t)
	tell(t, store, "doubts")
	conn, err := pgx.Connect(t.Context(), url)
	noError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `BEGIN; ALTER VIEW lineage.column_edges SET (security_barrier)`) // locks that view alone
	noError(t, err)
	requireOutput(t, runQuery(t, url, "status", "--tenant", "doubts", "--count-timeout", "200ms"), 0, "Edges too many to count", "10 tables", "Gaps 1")
}

func TestStatusMeasuresLagAgainstKafka(t *testing.T) {
	store, url := newStore(t)
	brokers, topic := testenv.Brokers(t), testenv.Topic(t, 2)
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	noError(t, err)
	defer client.Close()
	for _, partition := range []int32{0, 0, 0, 0, 0, 1, 1} {
		noError(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Partition: partition}).FirstErr())
	}
	first := lineage.Partition{Topic: topic}
	storeUpTo := func(from, next int64) {
		statement := lineage.Statement{Tenant: "acme", Order: lineage.Order{Time: time.Now(), QueryID: "q"}}
		noError(t, store.Write(t.Context(), lineage.Batch{
			Spans:   []lineage.Span{{Partition: first, From: from, Next: next}},
			Records: []lineage.Record{{Partition: first, Offset: from, Statements: []lineage.Statement{statement}}},
		}))
	}
	status := func(url string, args ...string) testenv.Result {
		return runQuery(t, url, append([]string{"status", "--check", "--brokers", strings.Join(brokers, ",")}, args...)...)
	}
	requireOutput(t, status(url, "--topic", topic), 0, "Lag 7 records")

	storeUpTo(0, 2)
	requireOutput(t, status(url), 0, "Lag 5 records", topic+" 2 5 (3 in partition 0)")
	requireOutput(t, status(url, "--max-lag", "4"), 1, "a lag of 5 records")
	requireOutput(t, status(url, "--topic", "absent"), 1, "Kafka has no topic absent")
	var health struct {
		Lag        int
		Partitions []struct{ Lag int }
	}
	noError(t, json.Unmarshal([]byte(status(url, "--format", "json").Stdout), &health))
	if health.Lag != 5 || len(health.Partitions) != 2 || health.Partitions[1].Lag != 2 {
		t.Errorf("as JSON: %+v", health)
	}

	// A tenant's reader cannot see how far the other partition is stored, so must not count it.
	requireOutput(t, status(grantedURL(t, store, url, "lag_reader", "acme")), 0, "Tenant acme", "Lag 3 records")

	storeUpTo(2, 9)
	requireOutput(t, status(url), 1, "ends before its stored offset", "Lag 7 records")
}
