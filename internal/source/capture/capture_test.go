package capture_test

import (
	"context"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

// A world is a server and a store, which the tests that leave both alone share.
type world struct {
	server *pgserver.Postgres
	store  *capturetest.Store
}

func (w world) bare(t *testing.T) *capturetest.Source {
	return capturetest.NewSource(t, w.server, w.store)
}

// source has tables s (a, b, c, d), with one row, and t (v).
func (w world) source(t *testing.T) *capturetest.Source {
	source := capturetest.Installed(t, w.server, w.store)
	source.Write("CREATE TABLE s (a int, b int, c int, d int); INSERT INTO s VALUES (1, 2, 3, 4); CREATE TABLE t (v int)")
	return source
}

func TestCapture(t *testing.T) {
	t.Parallel()
	// A zone whose abbreviation has several meanings.
	options := pgserver.PostgresOptions{Settings: map[string]string{"log_timezone": "Asia/Kolkata"}}
	w := world{capturetest.StartServer(t, options), capturetest.NewStore(t)}
	for name, test := range map[string]func(*testing.T, world){
		"cases":                                cases,
		"random sessions":                      randomSessions,
		"markers through routines":             markersThroughRoutines,
		"dynamic SQL that ran":                 dynamicSQLThatRan,
		"a routine behind its own lock":        routineBehindItsLock,
		"random routines":                      randomRoutines,
		"markers through tables":               markersThroughTables,
		"backfill":                             backfill,
		"other roles":                          otherRoles,
		"several statements in one query":      severalStatements,
		"extended protocol":                    extendedProtocol,
		"open work survives in the state":      openWork,
		"a long transaction holds nobody back": longTransaction,
		"writers that overlap a TRUNCATE":      overlappingWriters,
		"details of a statement":               details,
		"top level only":                       topLevelOnly,
		"another encoding":                     anotherEncoding,
		"event too large for the broker":       tooLarge,
		"literals stay private":                literals,
		"install and uninstall":                installAndUninstall,
		"install refuses":                      installRefuses,
		"the reader sees little":               narrowReader,
		"a broken trigger fails nothing":       brokenTrigger,
		"removed settings":                     removedSettings,
		"renamed database":                     renamedDatabase,
		"serializable DDL":                     serializableDDL,
		"command line":                         commandLine,
		"a position for each destination":      destinations,
		"upgrade of the installation":          upgrade,
		"state of format 1":                    stateOfFormat1,
		"nothing missed":                       nothingMissed,
		"a session older than the install":     olderSession,
		"settings off for a time":              settingsOffForATime,
		"event trigger off for a time":         triggerOffForATime,
		"roles released, renamed and dropped":  formerRoles,
		"a backlog":                            backlog,
		"no lock of ours is held":              noLocks,
		"DDL uses no subtransaction":           noSubtransactions,
		"a dump restores as its owner":         dumpRestores,
		"nothing of other roles is logged":     otherRolesStayOutOfTheLog,
		"a trigger that meets a lock":          triggerMeetsLock,
		"users of columns in the catalog":      catalogDependents,
		"a captured superuser reads":           capturedSuperuser,
		"a query within a text":                queryWithinAText,
		"a long query is logged once":          longQuery,
		"trees switched off":                   treesSwitchedOff,
		"a Describe runs nothing":              describedStatement,
		"the short way to a note agrees":       plainNotes,
		"a copy of a captured database":        copiedDatabase,
		"names that are no text":               sqlASCII,
		"notes leave nothing to correct":       wholeNotes,
		"state folder":                         stateFolder,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, w)
		})
	}
}

// The interop tier runs the same cases on every version, and through other clients.
func cases(t *testing.T, w world) {
	for name, nested := range map[string]bool{"default": false, "nested": true} {
		source := w.bare(t)
		source.Install(capture.InstallOptions{Nested: nested})
		for _, c := range capturetest.Cases(t) {
			if c.Since <= w.server.Version() && (!nested || c.DependsOnPlans()) {
				t.Run(name+"/"+c.Name, func(t *testing.T) { c.Check(t, source, capturetest.Psql) })
			}
		}
		source.ExpectBlindSpots()
	}
}

// follow runs capture until the test ends.
func follow(t *testing.T, config capture.Config) {
	ctx, cancel := context.WithCancel(context.Background())
	config.Once = false
	done := make(chan error)
	go func() { done <- capture.Run(ctx, config) }()
	t.Cleanup(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}

func await(t *testing.T, source *capturetest.Source, facts ...string) {
	t.Helper()
	testenv.Eventually(t, func() error { return source.Differs(facts...) })
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
