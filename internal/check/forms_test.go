package check_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"headwater/internal/answer/gate"
	"headwater/internal/check"
	"headwater/internal/check/migration"
	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

const (
	ticketSchema   = "CREATE TABLE ticket (id int, state text, note text);"
	ticketWorkload = "SELECT state, count(*) FROM ticket WHERE id <> 31337 GROUP BY state;"
	dropState      = "ALTER TABLE ticket DROP COLUMN state;"
	dropNote       = "ALTER TABLE ticket DROP COLUMN note;"
)

func (b *bench) withTickets(t *testing.T) *bench {
	t.Helper()
	b = b.on(t)
	b.load(&changeCase{schema: ticketSchema, workload: ticketWorkload})
	return b
}

func caseNamed(t *testing.T, name string) *changeCase {
	t.Helper()
	return readCases(t, "testdata/cases/"+name+".sql")[0]
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func TestSchemaFromFiles(t *testing.T) {
	shared := newBench(t, *version)
	for _, name := range []string{"grant-lost-with-view", "trigger-safe-mended", "publication-key-dropped"} {
		t.Run("a dump of "+name, func(t *testing.T) {
			b, c := shared.on(t), caseNamed(t, name)
			b.load(c)
			dump := testenv.Run(t, nil, filepath.Join(b.Server.BinDir(), "pg_dump"), "--schema-only", b.AdminURL())
			request := b.request(c.change)
			request.Schema = migration.Parse("dump.sql", dump.Stdout)
			report := run(t, request)
			expect(t, report, c.verdict)
			if strings.Contains(printed(report), "lacks") {
				t.Errorf("the dump did not load whole:\n%s", printed(report))
			}
		})
	}

	t.Run("publications that only a superuser may make", func(t *testing.T) {
		for _, publication := range []string{
			"CREATE PUBLICATION p FOR ALL TABLES WITH (publish = 'insert')", "CREATE PUBLICATION p FOR TABLES IN SCHEMA public",
			"CREATE PUBLICATION p; ALTER PUBLICATION p ADD TABLES IN SCHEMA public",
		} {
			request := check.Request{Server: shared.server, Schema: migration.Parse("dump.sql", ticketSchema+publication)}
			request.Change = migration.Parse("change.sql", "ALTER TABLE ticket RENAME note TO remark")
			expect(t, run(t, request), "BREAKS", "a subscriber stops", ": 1 BREAKS.")
		}
	})

	t.Run("earlier migrations, and no database", func(t *testing.T) {
		dir := writeFiles(t, map[string]string{
			"V1__tickets.sql": ticketSchema,
			"V2__count.sql":   "CREATE FUNCTION states() RETURNS bigint LANGUAGE sql AS 'SELECT count(state) FROM ticket'",
			"V10__drop.sql":   dropState,
			"V11__later.sql":  "DROP FUNCTION states",
		})
		files := []string{filepath.Join(dir, "V10__drop.sql")}
		request := check.Request{Server: shared.server, Policy: gate.DefaultPolicy()}
		var err error
		request.Schema, err = migration.ReadEarlier([]string{dir}, files)
		must(t, err)
		request.Change, _, err = migration.Read(files, nil)
		must(t, err)
		expect(t, run(t, request), "BREAKS", "V10__drop.sql:1", "routine postgres.public.states()", "No statements were read")

		request.Change = migration.Parse("change.sql", dropNote)
		expect(t, run(t, request), "UNKNOWN", "are not watched")
		request.Change = migration.Parse("change.sql", "ALTER TABLE ticket ALTER note TYPE varchar(5)")
		expect(t, run(t, request), "UNKNOWN", "no statements are known")
		request.Change = migration.Parse("change.sql", "ALTER TABLE ticket ADD due date")
		expect(t, run(t, request), "SAFE")

		request.Schema = migration.Parse("dump.sql", ticketSchema+"\nCREATE TABLE oops (\n  id int,,\n)")
		if _, err := check.Run(t.Context(), request); err == nil ||
			!strings.Contains(err.Error(), "dump.sql:3: syntax error") {
			t.Errorf("a schema with a syntax error gave %v", err)
		}
	})

	t.Run("what the copy lacks counts only where it is touched", func(t *testing.T) {
		request := shared.withTickets(t).request(dropNote)
		request.Schema = migration.Parse("dump.sql", ticketSchema+`
			CREATE EXTENSION no_such_extension;
			CREATE TABLE place (id int, shape no_such_type);
			CREATE TABLE visit (place int, spare int);
			CREATE VIEW visited AS SELECT id FROM place JOIN visit ON place = id;`)
		expect(t, run(t, request), "SAFE", "The copy lacks table place")
		for _, change := range []string{"ALTER TABLE visit DROP spare", "ALTER TABLE place ADD x int",
			"DROP TABLE IF EXISTS place"} {
			request.Change = migration.Parse("change.sql", change)
			expect(t, run(t, request), "UNKNOWN")
		}
	})
}

func TestTwoDatabases(t *testing.T) {
	shared := newBench(t, *version)
	other := newBench(t, *version)
	for name, verdict := range map[string]string{
		"trigger-renamed-field": "BREAKS", "trigger-safe-mended": "SAFE", "outer-reference-captured": "BREAKS",
		"refused-safe-view-rebuilt": "SAFE", "cascade-takes-policy": "UNKNOWN",
	} {
		t.Run(name, func(t *testing.T) {
			before, after, c := shared.on(t), other.on(t), caseNamed(t, name)
			must(t, after.play(c.schema+c.change))
			before.load(c)
			request := check.Request{Before: before.ScannerURL(), After: after.ScannerURL(), Server: shared.server}
			expect(t, run(t, request), verdict)
		})
	}
}

func TestFilesOfMigrationTools(t *testing.T) {
	shared := newBench(t, *version).withTickets(t)
	for name, c := range map[string]struct{ text, verdict, prints string }{
		"goose runs only the way up": {
			"-- +goose Up\n" + dropNote + "\n-- +goose Down\n" + dropState, "SAFE", "",
		},
		"goose wraps a file in a transaction": {
			"-- +goose Up\nCREATE INDEX CONCURRENTLY ON ticket (id);", "BREAKS", "cannot run inside a transaction block",
		},
		"a commit in mid-file": {
			"BEGIN; LOCK ticket; " + dropNote + "\nCOMMIT;\nCREATE INDEX CONCURRENTLY ON ticket (id);\n" + dropState,
			"BREAKS", "change.sql:4",
		},
		"Alembic": {
			"BEGIN;\n" + dropNote + "\nUPDATE alembic_version SET version_num='b' WHERE version_num = 'a';\nCOMMIT;", "SAFE", "",
		},
		"Django with a Python step": {
			"BEGIN;\n--\n-- Raw Python operation\n--\n-- THIS OPERATION CANNOT BE WRITTEN AS SQL\nCOMMIT;", "UNKNOWN", "change.sql:5",
		},
		"a syntax error": {"SELECT 1;\nALTER TABLE ticket\n  DRUP COLUMN note;", "BREAKS", "change.sql:3"},
		"nothing":        {"-- Not yet.\n", "SAFE", "no statement on its way up"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, run(t, shared.request(c.text)), c.verdict, c.prints) })
	}
}

func TestWhatCannotBeSeenFails(t *testing.T) {
	b := newBench(t, *version).withTickets(t)

	request := b.request(dropNote)
	request.Policy = gate.DefaultPolicy()
	expect(t, run(t, request), "UNKNOWN", "less than --min-watch")
	request.Change = migration.Parse("change.sql", "ALTER TABLE ticket ADD due date")
	expect(t, run(t, request), "SAFE")

	request = b.request(dropState)
	request.Source = b.URL(scantest.App)
	b.Admin("GRANT USAGE ON SCHEMA statistics TO PUBLIC")
	expect(t, run(t, request), "UNKNOWN", "GRANT pg_read_all_stats TO app")

	// The text of a column that a job adds and drops does not bind in between.
	must(t, b.play(`CREATE TABLE other (spare int); ALTER TABLE other ADD old int; SELECT old, spare FROM other;
		ALTER TABLE other DROP old`))
	expect(t, run(t, b.request(dropNote)), "SAFE", "% of their calls")
	expect(t, run(t, b.request("ALTER TABLE other DROP spare")), "UNKNOWN", "the database has no old now")
}

func TestAcceptingFindings(t *testing.T) {
	b := newBench(t, *version).withTickets(t)
	must(t, b.play("CREATE FUNCTION states() RETURNS bigint LANGUAGE sql AS 'SELECT count(state) FROM ticket'"))
	request := b.request(dropState)
	report := run(t, request)
	var lines string
	for _, f := range report.Findings {
		lines += f.AcceptLine + " # gone since the last release\n"
	}
	var err error
	request.Policy.Accepted, err = gate.ParseAcceptances(lines)
	must(t, err)
	expect(t, run(t, request), "SAFE", "2 accepted")

	must(t, b.play("CREATE OR REPLACE FUNCTION states() RETURNS bigint LANGUAGE sql AS 'SELECT count(DISTINCT state) FROM ticket'"))
	expect(t, run(t, request), "BREAKS", "1 BREAKS, 1 accepted")

	// Without a store, nothing shows that a query has not run since a time.
	query := report.Findings[slices.IndexFunc(report.Findings, func(f check.Finding) bool { return f.Kind == "query" })]
	request.Policy.Accepted = gate.Acceptances{query.ID: time.Now().Add(-time.Second)}
	expect(t, run(t, request), "BREAKS", "2 BREAKS")

	// To accept a refusal lets the rehearsal go on, and does not pass what comes after it.
	request = b.request("ALTER TABLE nothing ADD x int;\n" + dropState)
	request.Policy.Accepted = gate.Acceptances{run(t, request).Findings[0].ID: {}}
	expect(t, run(t, request), "BREAKS", "ticket.state is dropped")
}

func TestTheSourceMayBeAStandby(t *testing.T) {
	b := newBench(t, *version).on(t)
	must(t, b.play(ticketSchema+"CREATE UNLOGGED TABLE fleeting (id serial)"))
	dir := testenv.SharedDir(t)
	backup := testenv.Run(t, nil, filepath.Join(b.Server.BinDir(), "pg_basebackup"), "--dbname", b.Server.URL(),
		"--pgdata", filepath.Join(dir, "data"), "--checkpoint=fast", "--no-sync", "--write-recovery-conf")
	if backup.Code != 0 {
		t.Fatalf("%+v", backup)
	}
	onPrimary := b.request(dropState)
	b.Server = testenv.Postgres(t, pgserver.PostgresOptions{Dir: dir, Settings: scantest.Settings()})
	must(t, b.play("SELECT state FROM ticket WHERE pg_is_in_recovery()"))
	testenv.Eventually(t, func() error {
		if got := printed(run(t, onPrimary)); !strings.Contains(got, "this server's standbys") {
			return errors.New("a check of the primary does not tell of its standby: " + got)
		}
		return nil
	})
	expect(t, run(t, b.request(dropState)), "BREAKS", "pg_is_in_recovery")
}

func TestAScratchServerIsLeftAsItWas(t *testing.T) {
	// The source's own server already has each role and the database's name, which is the hardest case.
	b, c := newBench(t, *version).on(t), caseNamed(t, "grant-lost-with-view")
	b.load(c)
	const everything = `SELECT rolname::text FROM pg_roles UNION ALL SELECT datname FROM pg_database
		UNION ALL SELECT concat(roleid, member) FROM pg_auth_members UNION ALL SELECT setconfig::text FROM pg_db_role_setting`
	before := testenv.Rows(t, b.Server.URL(), everything)
	request := b.request(c.change)
	request.Server, request.Scratch = nil, b.Server.URL()
	expect(t, run(t, request), "BREAKS", "permission denied for view paid", "SELECT to reader")
	request.Change = migration.Parse("change.sql",
		c.change+"GRANT SELECT ON paid TO reader; ALTER ROLE reader SET work_mem = '1MB'")
	expect(t, run(t, request), "SAFE")
	if after := testenv.Rows(t, b.Server.URL(), everything); !slices.Equal(before, after) {
		t.Errorf("the server had %q, and has %q", before, after)
	}
}

func TestAQueryThatIsCountedUnderAnothersText(t *testing.T) {
	b := newBench(t, 18).on(t)
	must(t, b.play(`CREATE TABLE accounts (id int, ssn text); CREATE TABLE users (id int, email text);
		CREATE TABLE unread (id int, note text)`))
	b.forget()
	must(t, b.play("SELECT a.ssn FROM accounts a; SELECT a.email FROM users a; SELECT pg_stat_force_next_flush()"))
	expect(t, run(t, b.request("ALTER TABLE users DROP email")), "UNKNOWN", "no recorded statement names it")
	expect(t, run(t, b.request("ALTER TABLE unread DROP note")), "SAFE", "PostgreSQL 18 may count a query under")
}

func TestARoleThatCanNoLongerUseTheDatabase(t *testing.T) {
	b := newBench(t, *version).on(t)
	b.Admin("GRANT CONNECT ON DATABASE " + b.Name + " TO " + scantest.App)
	must(t, b.play("CREATE TABLE guest (id int); GRANT SELECT ON guest TO PUBLIC"))
	b.App("SELECT id FROM guest")
	must(t, b.play("SET ROLE reader; SELECT count(id) FROM guest"))
	revoke := func(privilege, role string) *check.Report {
		return run(t, b.request("REVOKE "+privilege+" ON DATABASE "+b.Name+" FROM "+role))
	}
	// One role has a grant of its own, and the other never logs in.
	expect(t, revoke("ALL", "PUBLIC"), "SAFE")
	expect(t, revoke("CONNECT", "PUBLIC, "+scantest.App), "BREAKS", "a role loses a privilege", "no CONNECT privilege")
	b.App("CREATE TEMP TABLE seen AS SELECT id FROM guest")
	expect(t, revoke("TEMPORARY", "PUBLIC"), "BREAKS", "no TEMPORARY privilege")
}

func TestAStatementThatAnEarlierMigrationEndedIsNoFinding(t *testing.T) {
	b := newBench(t, *version).on(t)
	must(t, b.play(ticketSchema))
	b.forget()
	must(t, b.play("SELECT id, state, note FROM ticket; ALTER TABLE ticket DROP note; SELECT id FROM ticket"))
	expect(t, run(t, b.request("ALTER TABLE ticket DROP state")), "SAFE")
}
