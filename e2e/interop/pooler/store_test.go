//go:build interop

// Package pooler tests the programs behind a real PgBouncer in transaction mode.
package pooler

import (
	"slices"
	"testing"

	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
	"headwater/lineage"
	"headwater/pgstore"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// sessionState lists what a client can leave behind in the pool's one session.
func sessionState(t *testing.T, pooled string) []string {
	return testenv.Rows(t, pooled+"?default_query_exec_mode=simple_protocol", `
		SELECT 'lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
		UNION ALL SELECT name::text FROM pg_prepared_statements
		UNION ALL SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
		UNION ALL SELECT concat(current_user, current_setting('lineage.tenant', true))`)
}

func TestTheStoreLeavesNothingInAPooledSession(t *testing.T) {
	t.Parallel()
	direct := testenv.Database(t)
	pooled := testenv.Pooler(t, direct)
	before := sessionState(t, pooled)

	run := func(program string, arguments ...string) string {
		t.Helper()
		result := testenv.Run(t, []string{"HEADWATER_DATABASE_URL=" + pooled}, testenv.Binary(t, program), arguments...)
		if result.Code != 0 {
			t.Fatalf("%s %v ended with code %d: %s", program, arguments, result.Code, result.Stderr)
		}
		return result.Stdout
	}
	run("ingest", "migrate")
	for range 2 { // the second client would meet the first one's prepared statements
		store, err := pgstore.Open(t.Context(), pooled)
		if err != nil {
			t.Fatal(err)
		}
		err = store.Write(t.Context(), lineage.Batch{Records: []lineage.Record{{Statements: workload.Rebuilds(2)}}})
		store.Close()
		if err != nil {
			t.Fatal(err)
		}
		run("ingest", "gc", "--dropped-retention=0", "--tombstone-retention=0")
	}
	want := testenv.Run(t, nil, testenv.Binary(t, "query"), "downstream", "raw.amount", "--database-url", direct).Stdout
	if got := run("query", "downstream", "raw.amount", "--tenant", "default"); got != want || got == "" {
		t.Errorf("through the pooler:\n%s\ndirectly:\n%s", got, want)
	}
	if after := sessionState(t, pooled); !slices.Equal(after, before) {
		t.Errorf("the session had %q, and now has %q", before, after)
	}
}
