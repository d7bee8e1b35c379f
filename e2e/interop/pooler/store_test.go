//go:build interop

// Package pooler tests the programs behind a real PgBouncer in transaction mode.
package pooler

import (
	"slices"
	"strings"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// sessionState lists what a client can leave behind in the pool's one session.
func sessionState(t *testing.T, pooled string) []string {
	return testenv.Rows(t, pooled+"?default_query_exec_mode=simple_protocol", `
		SELECT 'lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
		UNION ALL SELECT name::text FROM pg_prepared_statements
		UNION ALL SELECT name FROM pg_settings WHERE source = 'session' AND name <> ALL ('{application_name,client_encoding,standard_conforming_strings}')
		UNION ALL SELECT name FROM unnest('{headwater.earlier,headwater.room_at}'::text[]) name WHERE current_setting(name, true) <> ''
		UNION ALL SELECT concat(current_user, current_setting('lineage.tenant', true))`)
}

func TestTheStoreLeavesNothingInAPooledSession(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	direct := s.DatabaseURL
	s.DatabaseURL = testenv.Pooler(t, direct)
	before := sessionState(t, s.DatabaseURL)
	wantNothingLeft := func(by string) {
		t.Helper()
		if after := sessionState(t, s.DatabaseURL); !slices.Equal(after, before) {
			t.Fatalf("the session had %q, and after %s it has %q", before, by, after)
		}
	}

	s.MustIngest("migrate")
	wantNothingLeft("migrate")
	for n := range 2 { // the second client would meet the first one's prepared statements
		s.Load(s.File(workload.Copy(n)))
		wantNothingLeft("run")
		s.MustIngest("gc", "--dropped-retention=0", "--tombstone-retention=0")
		wantNothingLeft("gc")
	}
	got, want := s.Query("downstream", "s1.v", "--tenant", "default"), s.Query("downstream", "s1.v", "--database-url", direct)
	if got != want || !strings.Contains(got.Stdout, "t1.v") {
		t.Errorf("through the pooler: %+v\ndirectly: %+v", got, want)
	}
	wantNothingLeft("query")
}
