package capture_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"headwater/history"
	sources "headwater/internal/source"
	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

func alterWriter(source *capturetest.Source, change string) string {
	return "ALTER ROLE etl IN DATABASE " + source.Database + " " + change
}

// newRole returns a login role that may write, with its connection string. Roles are the
// server's, so it is named after the database.
func newRole(source *capturetest.Source, suffix string) (role, url string) {
	role = source.Database + "_" + suffix
	source.Admin("CREATE ROLE " + role + " LOGIN PASSWORD 'test' IN ROLE etl")
	return role, source.Server.RoleURL(role, "test", source.Database)
}

// lastBlindSpot returns when the latest blind spot ends.
func lastBlindSpot(source *capturetest.Source) string {
	return source.Query("SELECT coalesce(max(until)::text, '') FROM lineage.blind_spots WHERE namespace = $1")[0]
}

// expectNoMoreBlindness checks that what was missed has ended.
func expectNoMoreBlindness(t *testing.T, source *capturetest.Source) {
	t.Helper()
	source.Capture()
	until := lastBlindSpot(source)
	source.Write("SELECT 1")
	if source.Capture(); lastBlindSpot(source) != until {
		t.Errorf("a blind spot still grows: %q", source.BlindSpots())
	}
}

// closeSession returns once the server has ended it too.
func closeSession(source *capturetest.Source, session *capturetest.Session) {
	pid := session.PgConn().PID()
	session.End()
	source.Admin(fmt.Sprintf("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE pid = %d", pid))
}

// What administrators do all the time is no reason to doubt.
func nothingMissed(t *testing.T, w world) {
	source := w.source(t)
	open := capturetest.Connect(t, source.WriterURL())
	role, _ := newRole(source, "second")
	for _, chore := range []func(){
		func() { source.Admin(alterWriter(source, "SET work_mem = '9MB'")) },
		func() { source.Admin(alterWriter(source, "SET work_mem = '8MB'")) },
		func() { source.Write(); source.Install(capture.InstallOptions{}) },
		func() { source.Write(); source.Admin("SELECT pg_stat_reset()"); source.Write() },
		func() { source.Install(capture.InstallOptions{Roles: []string{role}, Nested: true}) },
		func() { source.Admin("GRANT CONNECT ON DATABASE "+source.Database+" TO "+role, "VACUUM FREEZE") },
		func() { source.Admin("SELECT headwater_capture.release_role('" + role + "')") },
	} {
		chore()
		open.Run("INSERT INTO t SELECT a FROM s")
		source.Capture()
		source.ExpectBlindSpots()
	}
	// The log is whole, so a lost state costs only the time to read it again.
	source.StateDir = t.TempDir()
	source.Capture()
	source.ExpectBlindSpots()
	got := source.Query(`SELECT concat_ws(' ', roles, readers_since < read_up_to, read_up_to > now() - interval '10 minutes')
		FROM lineage.sources WHERE namespace = $1`)
	if want := []string{"{etl} t t"}; !slices.Equal(got, want) {
		t.Errorf("the heartbeat says %q, not %q", got, want)
	}
}

func olderSession(t *testing.T, w world) {
	source := w.bare(t)
	old := capturetest.Connect(t, source.WriterURL())
	old.Run("CREATE TABLE s (a int); CREATE TABLE t (v int)")
	source.Install(capture.InstallOptions{})
	source.Capture()
	source.ExpectBlindSpots() // it has been idle
	old.Run("INSERT INTO t SELECT a FROM s")
	source.Capture()
	source.ExpectBlindSpots("before capture was installed")
	closeSession(source, old)
	expectNoMoreBlindness(t, source)

	// This one is gone before capture first runs.
	source = w.bare(t)
	old = capturetest.Connect(t, source.WriterURL())
	source.Install(capture.InstallOptions{})
	closeSession(source, old)
	source.Capture()
	source.ExpectBlindSpots("before capture was installed")
}

func settingsOffForATime(t *testing.T, w world) {
	source := w.source(t)
	source.Capture()
	source.Admin(alterWriter(source, "RESET ALL"))
	unlogged := capturetest.Connect(t, source.WriterURL())
	source.Install(capture.InstallOptions{})
	source.Capture()
	source.ExpectBlindSpots("lacked capture's settings")
	unlogged.Run("INSERT INTO t SELECT a FROM s")
	source.Capture()
	source.ExpectBlindSpots("lacked capture's settings", "until they reconnect")
	closeSession(source, unlogged)
	expectNoMoreBlindness(t, source)

	for _, changes := range [][]string{
		{"SET log_min_duration_statement = -1", "SET log_min_duration_statement = 0"},
		{"RESET debug_print_parse", "SET work_mem = '9MB'", "SET debug_print_parse = on"},
	} {
		source = w.source(t)
		source.Capture()
		for _, change := range changes {
			source.Admin(alterWriter(source, change))
		}
		source.Capture()
		source.ExpectBlindSpots("changed back")
	}
}

func triggerOffForATime(t *testing.T, w world) {
	source := w.source(t)
	source.Admin("ALTER EVENT TRIGGER headwater_capture_definitions DISABLE")
	source.Write("CREATE TABLE u AS SELECT a FROM s")
	source.Admin("ALTER EVENT TRIGGER headwater_capture_definitions ENABLE ALWAYS")
	source.Capture()
	source.ExpectBlindSpots("event trigger")
	expectNoMoreBlindness(t, source)
}

func formerRoles(t *testing.T, w world) {
	source := w.source(t)
	roles := map[string]string{}
	for _, column := range []string{"a", "b", "c"} {
		role, url := newRole(source, column)
		source.Install(capture.InstallOptions{Roles: []string{role}})
		capturetest.Exec(t, url, "INSERT INTO t SELECT "+column+" FROM s")
		roles[column] = role
	}
	source.Admin("SELECT headwater_capture.release_role('"+roles["a"]+"')", "DROP ROLE "+roles["b"],
		"ALTER ROLE "+roles["c"]+" RENAME TO "+roles["c"]+"_renamed")
	capturetest.Exec(t, w.server.RoleURL(roles["a"], "test", source.Database), "INSERT INTO t SELECT d FROM s")
	source.Capture()
	source.Expect("s.a -> t.v", "s.b -> t.v", "s.c -> t.v")
	source.ExpectBlindSpots()

	source.Install(capture.InstallOptions{Roles: []string{roles["a"]}})
	source.Capture()
	source.ExpectBlindSpots("released for a time")
}

// No heartbeat may vouch for a write that has not been published before it.
func backlog(t *testing.T, w world) {
	source := w.source(t)
	config, metric := metered(t, source)
	config.HeartbeatEvery = time.Nanosecond
	// Publishing stalls at the first write, while the backlog builds up.
	stalled, resumed := make(chan struct{}), make(chan struct{})
	stall, release := sync.OnceFunc(func() { close(stalled) }), sync.OnceFunc(func() { close(resumed) })
	config.Sink = sources.SinkFunc(func(ctx context.Context, key []byte, events [][]byte) ([]int, error) {
		if bytes.Contains(bytes.Join(events, nil), []byte("SELECT a FROM")) {
			stall()
			<-resumed
		}
		return source.Publish(ctx, key, events)
	})
	follow(t, config)
	defer release()
	awaitReadUpTo(t, source, time.Time{})
	source.Write("INSERT INTO t SELECT a FROM s")
	<-stalled
	source.Write(slices.Repeat([]string{"SELECT '" + strings.Repeat("x", 400_000) + "'"}, 4)...)
	written := time.Now()
	source.Write("INSERT INTO t SELECT b FROM s")
	testenv.Eventually(t, func() error {
		if metric("lag_bytes") < 4<<20 || metric("lag_seconds") <= 0 {
			return errors.New("the lag does not show while publishing waits")
		}
		return nil
	})
	release()
	awaitReadUpTo(t, source, time.Now())

	for _, line := range source.Published() {
		if strings.Contains(line, "SELECT b FROM") {
			return
		}
		record, err := history.Decode([]byte(line), history.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if beat := record.Event.Heartbeat; beat != nil && beat.ReadUpTo.After(written) {
			t.Fatalf("a heartbeat vouched for %v before the write of %v was published", beat.ReadUpTo, written)
		}
	}
	t.Error("the write was never published")
}

func awaitReadUpTo(t *testing.T, source *capturetest.Source, moment time.Time) {
	t.Helper()
	query := fmt.Sprintf("SELECT source FROM lineage.sources WHERE namespace = $1 AND read_up_to > '%s'", moment.Format(time.RFC3339Nano))
	testenv.Eventually(t, func() error {
		if len(source.Query(query)) == 0 {
			return fmt.Errorf("capture has not read up to %v", moment)
		}
		return nil
	})
}
