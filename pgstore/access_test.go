package pgstore

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/internal/testing/testenv"
	"headwater/lineage"
)

// loginAs creates a role, and returns its URL for the same database.
func loginAs(t *testing.T, admin *Store, databaseURL, role string) string {
	t.Helper()
	_, err := admin.pool.Exec(t.Context(), `CREATE ROLE `+pgx.Identifier{role}.Sanitize()+` LOGIN PASSWORD 'pw'`)
	check(t, err)
	parsed, err := url.Parse(databaseURL)
	check(t, err)
	parsed.User = url.UserPassword(role, "pw")
	return parsed.String()
}

// fill stores some of everything, with the word in every name and text.
func fill(t *testing.T, store *Store, tenant, word string) {
	t.Helper()
	partition := lineage.Partition{Topic: word + "_topic"}
	statements := new(story).tell(tenant, strings.ReplaceAll(`
		ctas W/shared#2(W_x#1) <- W/W_orders#1(W_x#1,W_y#2) W_x>W_x W_y?FILTER gap:W_x:W_reason =W_handle
		drop W/W_gone#3 ; withdraw W_other`, "W", word))
	statements[0].QueryText = word + " text"
	check(t, store.Write(t.Context(), lineage.Batch{
		Spans:       []lineage.Span{{Partition: partition, Next: 1}},
		AssembleRun: func([]lineage.RunPiece) []lineage.Statement { return nil },
		Records: []lineage.Record{
			{Partition: partition, Statements: statements},
			{Partition: partition, DeadLetter: &lineage.DeadLetter{Tenant: tenant, Class: lineage.Invalid, Reason: word}},
			{Partition: partition, Heartbeat: &lineage.Heartbeat{Tenant: tenant, Namespace: word, Source: word, Time: storyStart, Interval: time.Minute}},
			{Partition: partition, RunPiece: &lineage.RunPiece{Tenant: tenant, RunID: word, Time: storyStart, Payload: []byte(word)}},
		},
	}))
}

func TestReaderSeesItsTenantAlone(t *testing.T) {
	t.Parallel()
	databaseURL := testenv.Database(t)
	admin := openAt(t, databaseURL)
	// The owner is no superuser, and may not even create schemas.
	owner := openAt(t, loginAs(t, admin, databaseURL, "plain_owner"))
	_, err := admin.pool.Exec(t.Context(), `CREATE SCHEMA lineage AUTHORIZATION plain_owner`)
	check(t, err)
	check(t, owner.Migrate(t.Context()))
	fill(t, owner, "ours", "ours")
	fill(t, owner, "secret", "secret")
	fill(t, owner, lineage.Default, "secret_too")
	check(t, owner.Write(t.Context(), lineage.Batch{Records: []lineage.Record{
		{DeadLetter: &lineage.DeadLetter{Class: lineage.Malformed, Reason: "secret, of no tenant"}},
	}}))
	const role = `odd "reader"`
	reader := openAt(t, loginAs(t, admin, databaseURL, role))
	check(t, owner.Grant(t.Context(), role, "ours"))

	questions := mustRows(t, admin, "", `
		SELECT format('SELECT * FROM %s', oid::regclass) FROM pg_class WHERE relnamespace = 'lineage'::regnamespace AND relkind IN ('r', 'v')`)
	for _, name := range []string{"shared", "secret_orders", "secret_order", "orders", "secret_x", "shared.secret_x", "secret_gone"} {
		for _, call := range []string{
			`get_lineage(%s, 'TABLE', 'UPSTREAM')`, `get_lineage(%s, 'TABLE', 'DOWNSTREAM', 5, 'secret')`,
			`trace(%s, 'COLUMN', 'UPSTREAM', indirect => true)`, `get_lineage_neighbors(%s, 'TABLE')`, `resolve(%s)`, `search(%s)`,
			`renamed(%s)`, `_renamed('secret', ARRAY[%s], NULL)`,
			`_matches('secret', %s, NULL, NULL)`, `_suggestions('secret', %s, NULL)`, `_objects_named('secret', NULL, ARRAY[%s])`,
		} {
			questions = append(questions, "SELECT * FROM lineage."+fmt.Sprintf(call, "'"+name+"'"))
		}
	}
	showsNothingOfOthers := func() {
		t.Helper()
		for _, tenant := range []string{"", "ours", "secret", lineage.Default} {
			for _, question := range questions {
				said := answer(reader, tenant, question)
				for asked := range strings.SplitSeq(strings.ReplaceAll(question, "'", "\x00'"), "\x00") {
					said = strings.ReplaceAll(strings.ReplaceAll(said, asked+"'", ""), "in namespace secret", "") // errors quote the question
				}
				if strings.Contains(said, "secret") {
					t.Errorf("with tenant %q, %s shows:\n%s", tenant, question, said)
				}
			}
		}
	}
	showsNothingOfOthers()
	for _, view := range []string{"objects", "columns", "edges", "column_edges", "indirect_edges", "history", "indirect_history", "gaps", "dead_letters", "progress", "sources"} {
		if said := answer(reader, "", "SELECT * FROM lineage."+view); !strings.Contains(said, "ours") || strings.HasPrefix(said, "error") {
			t.Errorf("%s does not show the reader's own tenant: %s", view, said)
		}
		if said := answer(owner, "secret", "SELECT * FROM lineage."+view); !strings.Contains(said, "secret") {
			t.Errorf("%s does not show the owner the chosen tenant: %s", view, said)
		}
	}
	expectRows(t, reader, "", `SELECT source_object_name FROM lineage.get_lineage('shared', 'TABLE', 'UPSTREAM')`, "ours_orders")

	t.Run("a condition that fails is not tried on other tenants' rows", func(t *testing.T) {
		for view, column := range map[string]string{"objects": "object", "columns": "column_name", "edges": "source", "gaps": "reason", "dead_letters": "reason"} {
			said := answer(reader, "", fmt.Sprintf(`SELECT 1 FROM lineage.%s WHERE replace(%s, 'ours', '') <> %[2]s OR %[2]s = 'shared' OR %[2]s::integer = 1`, view, column))
			if strings.HasPrefix(said, "error") {
				t.Errorf("%s: %s", view, said)
			}
		}
	})
	t.Run("a grant on every table opens nothing", func(t *testing.T) {
		_, err := owner.pool.Exec(t.Context(), `GRANT SELECT ON ALL TABLES IN SCHEMA lineage TO `+pgx.Identifier{role}.Sanitize())
		check(t, err)
		showsNothingOfOthers()
		// The planner tries the cheapest condition first, unless a view forbids it.
		_, err = admin.pool.Exec(t.Context(), `
			CREATE FUNCTION public.is_ours(value text) RETURNS boolean LANGUAGE plpgsql STABLE STRICT COST 0.001
			AS 'BEGIN ASSERT value NOT LIKE ''%secret%'', value; RETURN true; END'`)
		check(t, err)
		for _, question := range mustRows(t, admin, "", `
			SELECT format('SELECT count(*) FROM %s WHERE public.is_ours(%I)', c.oid::regclass, a.attname)
			FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.atttypid = 'text'::regtype
			WHERE c.relnamespace = 'lineage'::regnamespace AND c.relkind IN ('r', 'v')`) {
			if said := answer(reader, "", question); strings.HasPrefix(said, "error") {
				t.Errorf("%s: %s", question, said)
			}
		}
	})
}

func TestChoosingATenant(t *testing.T) {
	t.Parallel()
	databaseURL := testenv.Database(t)
	owner := openAt(t, databaseURL)
	check(t, owner.Migrate(t.Context()))
	member := openAt(t, loginAs(t, owner, databaseURL, "team_member"))
	_, err := owner.pool.Exec(t.Context(), `CREATE ROLE team; GRANT team TO team_member`)
	check(t, err)
	expect := func(chosen, want string) {
		t.Helper()
		if got := answer(member, chosen, `SELECT lineage.current_tenant()`); !strings.Contains(got, want) {
			t.Errorf("with tenant %q: got %q, want %q", chosen, got, want)
		}
	}

	expect("", "permission denied for schema lineage")
	check(t, owner.Grant(t.Context(), "team", "red"))
	expect("", "red")
	expect("blue", "may not read the chosen tenant")
	check(t, owner.Grant(t.Context(), "team_member", "blue"))
	expect("", "none is chosen\nSet lineage.tenant to one of: blue, red.")
	expect("blue", "blue")
	check(t, owner.Grant(t.Context(), "team", lineage.Default))
	check(t, owner.Grant(t.Context(), "team", lineage.Default))
	expect("", lineage.Default)
	check(t, owner.Revoke(t.Context(), "team_member", "blue"))
	expect("blue", "may not read the chosen tenant")

	// A session that takes on a role reads as that role.
	if err := owner.read(t.Context(), "blue", func(tx pgx.Tx) error {
		_, err := tx.Exec(t.Context(), `SET LOCAL ROLE team; SELECT lineage.current_tenant()`)
		return err
	}); !hasCode(err, "42501") {
		t.Errorf("as team, choosing blue gave %v", err)
	}

	if err := owner.Grant(t.Context(), "nobody", "red"); err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("granting to a missing role gave %v", err)
	}
	if err := owner.Revoke(t.Context(), "team", "blue"); err == nil {
		t.Error("revoking what was never granted gave no error")
	}
}

// A dump holds such a grant as a number, which another server may have given to any role.
func TestCollectionForgetsTheGrantsOfDroppedRoles(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	_, err := store.pool.Exec(t.Context(), `CREATE ROLE leaver; CREATE ROLE stayer`)
	check(t, err)
	check(t, store.Grant(t.Context(), "leaver", "red"))
	check(t, store.Grant(t.Context(), "stayer", "red"))
	_, err = store.pool.Exec(t.Context(), `DROP OWNED BY leaver; DROP ROLE leaver`)
	check(t, err)
	_, err = store.Collect(t.Context(), DefaultRetention(), false)
	check(t, err)
	expectRows(t, store, "", `SELECT * FROM lineage._grant`, "stayer red")
}
