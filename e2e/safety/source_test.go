//go:build !interop

package safety_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

type server = *pgserver.Postgres

// The tests that share a server leave its settings and its log alone.
func TestCapture(t *testing.T) {
	t.Parallel()
	inParallel(t, startServer(t, 0), map[string]func(*testing.T, server){
		"a healthy database passes":               healthy,
		"a session older than the install":        olderSession,
		"a role's settings off for a time":        settingsOff,
		"the event trigger off for a time":        triggerOff,
		"trees switched off":                      treesOff,
		"a backlog":                               backlog,
		"a stale --once":                          staleOnce,
		"a released role":                         releasedRole,
		"a dropped role":                          droppedRole,
		"a renamed database":                      renamedDatabase,
		"a CTAS under lock_timeout":               ctasUnderLockTimeout,
		"a reload from the table's own dump":      reloadFromDump,
		"--stdout uses nothing up":                stdoutUsesNothingUp,
		"bind leaves evidence alone":              bindLeavesEvidence,
		"bind retires nothing captured":           bindRetiresNothing,
		"a MERGE into a partitioned table":        mergeIntoPartitions,
		"a MERGE that only deletes":               mergeThatDeletes,
		"a quoted setting":                        quotedSetting,
		"install logs nothing of other roles":     otherRolesStayOutOfTheLog,
		"bind logs no literal":                    bindLogsNoLiteral,
		"VACUUM FULL waits for no lock of ours":   noLockStalls("VACUUM FULL"),
		"REINDEX waits for no lock of ours":       noLockStalls("REINDEX SCHEMA headwater_capture"),
		"an uninstall waits for no lock of ours":  uninstallStallsNothing,
		"a dump restores as the database's owner": dumpRestores,
	})
}

func startServer(t *testing.T, version int) server {
	t.Helper()
	// Most servers keep their plain log too.
	settings := map[string]string{"log_destination": "stderr,jsonlog"}
	return capturetest.StartServer(t, pgserver.PostgresOptions{Version: version, Settings: settings})
}

// A watched is a database with the tables s (a, b, c) and t (v), and the site that it is captured to.
type watched struct {
	site
	source *capturetest.Source
}

// unwatched returns one in which capture is not yet installed.
func unwatched(t *testing.T, on server) watched {
	t.Helper()
	w := watched{newSite(t), capturetest.NewSource(t, on, nil)}
	w.source.Write("CREATE TABLE s (a int, b int, c int); CREATE TABLE t (v int)")
	return w
}

// watch returns one that has been captured once, and whose gate passes s.a.
func watch(t *testing.T, on server) watched {
	t.Helper()
	w := unwatched(t, on)
	w.install(capturetest.Writer)
	w.capture()
	w.wantPass("s.a", "--strict")
	return w
}

func (w watched) install(role string, flags ...string) {
	w.T.Helper()
	w.MustIngest(append([]string{
		"capture", "install", "--source", w.source.AdminURL(), "--role", role, "--reader", capturetest.Reader,
	}, flags...)...)
}

func (w watched) runArguments(flags ...string) []string {
	return append([]string{"capture", "run", "--source", w.source.ReaderURL(), "--state-dir", w.source.StateDir}, flags...)
}

// capture returns once all that has committed is stored.
func (w watched) capture() {
	w.T.Helper()
	w.MustIngest(w.runArguments("--once")...)
	w.settle()
}

// pairs returns the column pairs, without database and schema.
func (w watched) pairs() []string {
	w.T.Helper()
	pairs := w.Pairs()
	for i := range pairs {
		pairs[i] = strings.NewReplacer(w.source.Database+".public.", "", w.source.Database+".", "").Replace(pairs[i])
	}
	return pairs
}

// newWriter returns a second captured role, and its connection string.
func (w watched) newWriter() (role, url string) {
	w.T.Helper()
	role = w.source.Database + "_writer"
	w.source.Admin(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD 'test' IN ROLE %s", role, capturetest.Writer))
	w.install(role)
	return role, w.source.Server.RoleURL(role, "test", w.source.Database)
}

func (w watched) logPath(name string) string {
	return filepath.Join(w.source.Server.DataDir(), "log", name)
}

// serverLog returns the JSON log, with all that has been logged until now.
func (w watched) serverLog() string {
	w.T.Helper()
	mark := "end of " + w.T.Name()
	w.source.Admin(fmt.Sprintf("DO $$ BEGIN RAISE LOG $m$%s$m$; END $$", mark))
	var log strings.Builder
	testenv.Eventually(w.T, func() error {
		log.Reset()
		paths, _ := filepath.Glob(w.logPath("*.json"))
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(w.T, err)
			log.Write(text)
		}
		if !strings.Contains(log.String(), mark) {
			return fmt.Errorf("%q is not in the log yet", mark)
		}
		return nil
	})
	return log.String()
}
