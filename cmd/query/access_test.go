package main

import (
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/testing/testenv"
	"headwater/pgstore"
)

// roleURL creates a role that may log in, unless an earlier run did, and returns its URL.
func roleURL(t *testing.T, ownerURL, role string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), ownerURL)
	noError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), "DO $$ BEGIN CREATE ROLE "+role+" LOGIN PASSWORD 'secret'; EXCEPTION WHEN duplicate_object THEN END $$")
	noError(t, err)
	parsed, err := url.Parse(ownerURL)
	noError(t, err)
	parsed.User = url.UserPassword(role, "secret")
	return parsed.String()
}

func grantedURL(t *testing.T, store *pgstore.Store, ownerURL, role, tenant string) string {
	t.Helper()
	granted := roleURL(t, ownerURL, role)
	noError(t, store.Grant(t.Context(), role, tenant))
	return granted
}

func TestAGrantedRoleGetsEveryAnswerOfItsTenantAlone(t *testing.T) {
	store, owner := newStore(t)
	tell(t, store, "default")
	tell(t, store, "doubts")
	reader := grantedURL(t, store, owner, "doubts_reader", "doubts")
	for _, command := range []string{"upstream summary.id", "upstream people.id", "impact exported.id", "path exported summary", "search out",
		"uses people", "unused", "gaps", "tagged pii"} {
		got := runQuery(t, reader, strings.Fields(command)...)
		if want := runQuery(t, owner, strings.Fields(command+" --tenant doubts")...); got != want || got.Code != 0 {
			t.Errorf("%s gives the reader:\n%sand the owner:\n%s", command, transcript(got), transcript(want))
		}
	}
	requireOutput(t, runQuery(t, reader, "impact", "raw.orders", "--tenant", "default", "--fail-if-any"), 1, "may not read the chosen tenant")
	requireOutput(t, runQuery(t, roleURL(t, owner, "stranger"), "status"), 1, "ingest grant")
}

func TestAStoreThatCannotAnswerIsExplained(t *testing.T) {
	gate := []string{"impact", "orders", "--fail-if-any"}
	requireOutput(t, runQuery(t, "", gate...), 2, "give --database-url")

	unmigrated := testenv.Database(t)
	for _, args := range [][]string{gate, {"status"}, {"search", "x"}} {
		requireOutput(t, runQuery(t, unmigrated, args...), 1, "no lineage schema", "ingest migrate")
	}

	absent, err := url.Parse(unmigrated)
	noError(t, err)
	absent.Path = "/absent"
	requireOutput(t, runQuery(t, absent.String(), gate...), 1, `cannot connect to database "absent"`)
	if completed := runQuery(t, absent.String(), "__complete", "impact", "o"); !strings.HasPrefix(completed.Stdout, ":") {
		t.Errorf("completion offered %q", completed.Stdout)
	}
	requireOutput(t, runQuery(t, unmigrated, "status", "--timeout", "1ns"), 1, "raise --timeout")
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	for _, command := range []string{"upstream", "downstream", "impact", "path", "search", "status"} {
		requireOutput(t, runQuery(t, "", command, "--help"), 0, "Examples: query "+command, "[$HEADWATER_DATABASE_URL]")
	}
	requireOutput(t, runQuery(t, "", "--version"), 0, "query version ")
	requireOutput(t, runQuery(t, "", "completion", "bash"), 0, "__start_query")
	requireOutput(t, runQuery(t, "", "help", "impact"), 0, "--fail-if-any")
	requireOutput(t, runQuery(t, "", "help", "impcat"), 2, `unknown command "impcat"`)
}
