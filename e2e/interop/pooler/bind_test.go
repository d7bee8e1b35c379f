//go:build interop

package pooler

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

func TestBindLeavesNothingInAPooledSession(t *testing.T) {
	t.Parallel()
	direct := testenv.Database(t)
	for _, sql := range []string{"CREATE SCHEMA east", "CREATE TABLE east.s (a int)", "CREATE TABLE east.t (v int)"} {
		testenv.Rows(t, direct, sql)
	}
	pooled, script := testenv.Pooler(t, direct), filepath.Join(t.TempDir(), "job.sql")
	const job = "SET search_path = east; SET ROLE pg_read_all_data; INSERT INTO t SELECT a FROM s"
	if err := os.WriteFile(script, []byte(job), 0o600); err != nil {
		t.Fatal(err)
	}
	before := sessionState(t, pooled)
	for range 2 { // the second client would meet the first one's prepared statements
		got := testenv.Run(t, nil, testenv.Binary(t, "ingest"), "bind", "--source", pooled, script)
		if got.Code != 0 || !strings.Contains(got.Stdout, `"database":"east","name":"s"`) {
			t.Fatalf("got %+v", got)
		}
	}
	if after := sessionState(t, pooled); !slices.Equal(after, before) {
		t.Errorf("the session had %q, and now has %q", before, after)
	}
}
