//go:build !interop

package safety_test

// Times at which capture saw nothing. The column s.a is in use in each.

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

const useOfA = "INSERT INTO t SELECT a FROM s"

func healthy(t *testing.T, on server) {
	w := watch(t, on)
	w.source.Write("INSERT INTO t SELECT b FROM s", "CREATE VIEW u AS SELECT b FROM s", "VACUUM ANALYZE s", "SELECT c FROM s")
	w.capture()
	w.wantPass("s.a", "--strict")
	wantLines(t, w.Rows("SELECT DISTINCT coalesce(process ->> 'origin', 'no origin') FROM lineage.column_edges"), "capture")
	w.wantObjection("s.b", "dependent", "t.v")
	w.wantObjection("s.c", "use", "SELECT c FROM s")
}

func TestLogDeletedUnread(t *testing.T) {
	t.Parallel()
	w := watch(t, startServer(t, 0))
	w.source.RotateLog("lost")
	w.source.Write(useOfA)
	w.source.RotateLog("kept")
	must(t, os.Remove(w.logPath("lost.json")))
	w.capture()
	w.wantObjection("s.a", "blind-spot", "lost.json was removed unread")

	id := w.Rows("SELECT id FROM lineage.blind_spots")[0]
	if listed := w.Query("gaps").Stdout; !strings.Contains(listed, id) {
		t.Errorf("'query gaps' does not list the blind spot %s:\n%s", id, listed)
	}
	for _, id := range w.Rows("SELECT id FROM lineage.blind_spots") {
		w.MustIngest("forget", "--blind-spot", id)
	}
	w.wantPass("s.a", "--strict")
}

// Nothing is left of the file: no plain twin, and no gap in the lines of a process that logs again.
func TestLogDeletedWithItsTwin(t *testing.T) {
	t.Parallel()
	w := watch(t, startServer(t, pgserver.NewestPostgres))
	w.source.RotateLog("lost")
	w.source.Write(useOfA)
	w.source.RotateLog("kept")
	must(t, os.Remove(w.logPath("lost.json")))
	must(t, os.Remove(w.logPath("lost.log")))
	w.install(capturetest.Writer)
	w.capture()
	w.wantObjection("s.a", "blind-spot", "1 of the captured roles' sessions")
}

// While the log reaches back to the install, a lost state costs nothing. Here it does not.
func TestLostState(t *testing.T) {
	t.Parallel()
	w := unwatched(t, startServer(t, 0))
	w.source.RotateLog("old")
	w.install(capturetest.Writer)
	w.capture()
	w.wantPass("s.a", "--strict")
	w.source.Write(useOfA)
	w.source.RotateLog("kept")
	must(t, os.Remove(w.logPath("old.json")))
	must(t, os.Remove(w.logPath("old.log")))
	must(t, os.RemoveAll(w.source.StateDir))
	w.capture()
	w.wantObjection("s.a", "blind-spot", "the state folder does not show")
}

func TestJSONLogOffForATime(t *testing.T) {
	t.Parallel()
	w := watch(t, startServer(t, 0))
	w.source.Reload("log_destination", "stderr")
	w.source.Write(useOfA)
	w.source.Reload("log_destination", "stderr,jsonlog")
	w.capture()
	w.wantObjection("s.a", "blind-spot", "no JSON log")
}

func olderSession(t *testing.T, on server) {
	w := unwatched(t, on)
	old := capturetest.Connect(t, w.source.WriterURL())
	w.install(capturetest.Writer)
	w.capture()
	w.wantPass("s.a", "--strict")
	old.Run(useOfA)
	w.capture()
	if w.Query("status", "--check", "--brokers=").Code == 0 {
		t.Error("'query status --check' passes")
	}
	w.wantObjection("s.a", "blind-spot", "before capture was installed")
}

func settingsOff(t *testing.T, on server) {
	w := watch(t, on)
	w.source.Admin("ALTER ROLE " + capturetest.Writer + " IN DATABASE " + w.source.Database + " RESET ALL")
	w.source.Write(useOfA)
	w.install(capturetest.Writer)
	w.capture()
	w.wantObjection("s.a", "blind-spot", "lacked capture's settings")
}

func triggerOff(t *testing.T, on server) {
	w := watch(t, on)
	triggers := testenv.Rows(t, w.source.AdminURL(), "SELECT evtname::text FROM pg_event_trigger WHERE evtevent = 'ddl_command_end'")
	w.source.Admin("ALTER EVENT TRIGGER " + triggers[0] + " DISABLE")
	w.source.Write("CREATE TABLE u AS SELECT a FROM s")
	w.source.Admin("ALTER EVENT TRIGGER " + triggers[0] + " ENABLE ALWAYS")
	w.capture()
	w.wantObjection("s.a", "blind-spot", "event trigger")
}

func treesOff(t *testing.T, on server) {
	w := unwatched(t, on)
	w.install(capturetest.Writer, "--nested=false")
	w.capture()
	w.wantPass("s.a", "--strict")
	w.source.Write("SET debug_print_parse = off", useOfA)
	w.capture()
	w.wantObjection("s.a", "gap", ".t")
}

func staleOnce(t *testing.T, on server) {
	w := unwatched(t, on)
	w.install(capturetest.Writer)
	detour := testenv.Topic(t, 1)
	w.MustIngest(w.runArguments("--once", "--topic", detour)...)
	w.source.Write("CREATE VIEW later AS SELECT a FROM s")
	w.publish(aDayOlder(w.recordsOf(detour), time.Now())...)
	w.wantObjection("s.a", "stale", "--max-age")
}

// Capture starts a day behind its log. The store gets what it had published before it reached the write.
func backlog(t *testing.T, on server) {
	w := unwatched(t, on)
	w.install(capturetest.Writer)
	detour := testenv.Topic(t, 1)
	w.MustIngest(w.runArguments("--once", "--topic", detour)...)
	w.source.Write(slices.Repeat([]string{"SELECT '" + strings.Repeat("x", 400_000) + "'"}, 4)...)
	w.source.Write(useOfA)
	started := time.Now()
	running := testenv.Start(t, w.Env(), testenv.Binary(t, "ingest"), w.runArguments("--topic", detour, "--heartbeat-every=1h")...)
	// cutAt waits for a record with a text, and returns those before it and the rest.
	cutAt := func(text string, from int) (before, rest []string) {
		running.Await(func() error {
			records := aDayOlder(w.recordsOf(detour), started)[from:]
			at := slices.IndexFunc(records, func(record string) bool { return strings.Contains(record, text) })
			if at < 0 {
				return fmt.Errorf("no record has %s", text)
			}
			before, rest = records[:at], records[at:]
			return nil
		})
		return before, rest
	}
	behind, _ := cutAt(useOfA, 0)
	w.publish(behind...)
	wantLines(t, w.Rows("SELECT (last_heartbeat > now() - interval '1 hour')::text FROM lineage.sources"), "true")
	w.wantObjection("s.a", "stale", "--max-age")

	caughtUp, heartbeat := cutAt(`"heartbeat"`, len(behind))
	w.publish(append(caughtUp, heartbeat...)...)
	w.wantPass("s.b", "--strict")
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`)

// aDayOlder moves all that happened before a moment to more than a day ago.
func aDayOlder(records []string, moment time.Time) []string {
	for i, record := range records {
		records[i] = timestamp.ReplaceAllStringFunc(record, func(text string) string {
			if at, err := time.Parse(time.RFC3339Nano, text); err == nil && at.Before(moment) {
				return at.Add(-25 * time.Hour).Format(time.RFC3339Nano)
			}
			return text
		})
	}
	return records
}

// recordsOf returns all the records of a topic that has one partition.
func (s site) recordsOf(topic string) (records []string) {
	s.T.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Brokers...), kgo.ConsumeTopics(topic))
	must(s.T, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(s.T.Context(), testenv.Patience)
	defer cancel()
	for end := int64(1); int64(len(records)) < end; {
		fetches := client.PollFetches(ctx)
		must(s.T, fetches.Err())
		fetches.EachPartition(func(partition kgo.FetchTopicPartition) { end = partition.HighWatermark })
		fetches.EachRecord(func(record *kgo.Record) { records = append(records, string(record.Value)) })
	}
	return records
}
