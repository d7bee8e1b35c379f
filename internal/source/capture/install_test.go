package capture_test

import (
	"slices"
	"strings"
	"testing"

	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

// footprintSQL lists all that an installation could leave behind.
const footprintSQL = `
SELECT nspname::text FROM pg_namespace WHERE nspname !~ '^pg_'
UNION ALL SELECT count(*) || ' members' FROM pg_depend WHERE deptype = 'e'
UNION ALL SELECT evtname FROM pg_event_trigger
UNION ALL SELECT setrole::regrole || ' ' || unnest(setconfig) FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase
          WHERE datname = current_database()
UNION ALL SELECT count(*) || ' dependencies' FROM pg_shdepend JOIN pg_database d ON d.oid = dbid WHERE datname = current_database()
ORDER BY 1`

func installAndUninstall(t *testing.T, w world) {
	source := w.bare(t)
	const odd = `O'dd "role" \ $$`
	alter := "ALTER ROLE etl IN DATABASE " + source.Database
	source.Admin(alter+" SET log_min_duration_statement = '5s'", alter+" SET session_preload_libraries = plpgsql, 'dict_snowball'",
		alter+" SET log_min_messages = fatal", alter+" SET work_mem = '9MB'", `CREATE ROLE "O'dd ""role"" \ $$" LOGIN`)
	admin := capturetest.Connect(t, source.AdminURL())
	before := admin.Strings(footprintSQL)

	source.Install(capture.InstallOptions{Roles: []string{odd}, Nested: true})
	installed := admin.Strings(footprintSQL)
	if !slices.Contains(installed, "etl session_preload_libraries=plpgsql, dict_snowball, auto_explain") {
		t.Errorf("the role's own libraries were not kept: %q", installed)
	}
	script := source.Tool("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", source.AdminURL())
	script.Stdin = strings.NewReader(capture.InstallSQL(capture.InstallOptions{Roles: []string{capturetest.Writer}, Nested: true}))
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("the printed script failed: %v\n%s", err, output)
	}
	if again := admin.Strings(footprintSQL); !slices.Equal(again, installed) {
		t.Errorf("a second install changed\n%q\nto\n%q", installed, again)
	}
	source.Write("CREATE TABLE s (a int); CREATE TABLE t (a int); INSERT INTO t SELECT a FROM s")
	source.Capture()
	source.Expect("s.a -> t.a")

	source.Admin("DROP TABLE s, t", `ALTER ROLE "O'dd ""role"" \ $$" RENAME TO plain`)
	for range 2 {
		if err := capture.Uninstall(t.Context(), source.AdminURL()); err != nil {
			t.Fatal(err)
		}
		if after := admin.Strings(footprintSQL); !slices.Equal(after, before) {
			t.Errorf("uninstall left\n%q\nnot\n%q", after, before)
		}
	}
	wantError(t, capture.Run(t.Context(), source.Config()), "not installed", "capture install")
}

func installRefuses(t *testing.T, w world) {
	source := w.bare(t)
	install := func(url string, roles ...string) error {
		_, err := capture.Install(t.Context(), url, capture.InstallOptions{Roles: roles, Reader: capturetest.Reader})
		return err
	}
	wantError(t, install(source.WriterURL(), "etl"), "needs a superuser")
	wantError(t, install(source.AdminURL(), "etl", "nobody"), "role nobody does not exist")
	wantError(t, install(source.AdminURL(), "pg_monitor"), "cannot log in", "SET ROLE")
	wantError(t, install(source.AdminURL(), capturetest.Reader), "both captured and the reader")
	wantError(t, install(testenv.Database(t), "etl"), "ALTER SYSTEM SET logging_collector = on;", "jsonlog';", "restart the server")
	source.Write("CREATE SCHEMA headwater_capture")
	wantError(t, install(source.AdminURL(), "etl"), "was not made by capture install")
	if err := install("postgres://u:hunter2@[", "etl"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a bad connection string gave %v", err)
	}
}

func narrowReader(t *testing.T, w world) {
	source, other := w.bare(t), w.source(t)
	source.Admin("ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO etl", "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO etl")
	source.Install(capture.InstallOptions{})
	for _, forbidden := range []string{"SELECT headwater_capture.read_log('x.json', 0, 1)", "SELECT headwater_capture.status()",
		"SELECT headwater_capture.enforce_budget()", "SELECT headwater_capture.release_role('etl')"} {
		_, err := capturetest.Connect(t, source.WriterURL()).Exec(t.Context(), forbidden)
		wantError(t, err, "permission denied")
	}
	source.Write("SELECT 'ours'")
	other.Write(`SELECT 'theirs ,"dbname":"` + source.Database + `","pid":'`)
	source.Admin("SET log_statement = 'all'", "SELECT 'theirs too'")
	source.Capture()

	reader := capturetest.Connect(t, source.ReaderURL())
	log := strings.Join(reader.Strings(`SELECT encode(r.lines, 'escape') FROM headwater_capture.log_files() f,
		generate_series(0, f.size, 8000000) start, headwater_capture.read_log(f.name, start, 9000000) r`), "")
	if !strings.Contains(log, "'ours'") || strings.Contains(log, "theirs") {
		t.Errorf("the reader sees its own statement: %t, and others': %t", strings.Contains(log, "'ours'"), strings.Contains(log, "theirs"))
	}
	if read := reader.Strings("SELECT read::text FROM headwater_capture.read_log('../postgresql.conf', 0, 100)"); read[0] != "0" {
		t.Errorf("the reader read %s bytes outside the log", read[0])
	}
	_, err := reader.Exec(t.Context(), "SELECT headwater_capture.log_bytes('x.json', 0, 1)")
	wantError(t, err, "permission denied")
	config := source.Config()
	config.Source = source.WriterURL()
	wantError(t, capture.Run(t.Context(), config), "is captured", "--reader")
}

// The triggers must not make transactions conflict that otherwise would not.
func serializableDDL(t *testing.T, w world) {
	source := w.source(t)
	one, two := capturetest.Connect(t, source.WriterURL()), capturetest.Connect(t, source.WriterURL())
	one.Run("BEGIN ISOLATION LEVEL SERIALIZABLE", "CREATE VIEW v1 AS SELECT a FROM s")
	two.Run("BEGIN ISOLATION LEVEL SERIALIZABLE", "CREATE VIEW v2 AS SELECT b FROM s")
	one.Run("CREATE VIEW v3 AS SELECT a FROM v1", "COMMIT")
	two.Run("CREATE VIEW v4 AS SELECT b FROM v2", "COMMIT")
	source.Capture()
	source.Expect("s.a -> v1.a", "s.b -> v2.b", "v1.a -> v3.a", "v2.b -> v4.b")
}

func copiedDatabase(t *testing.T, w world) {
	source := capturetest.NewSource(t, w.server, w.store, "TEMPLATE "+w.source(t).Database)
	source.Install(capture.InstallOptions{})
	source.Write("INSERT INTO t SELECT a FROM s")
	source.Capture()
	source.Expect("s.a -> t.v")
	source.ExpectBlindSpots()
}

func sqlASCII(t *testing.T, w world) {
	source := capturetest.NewSource(t, w.server, w.store, "ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
	source.Write("CREATE TABLE s (a int); CREATE TABLE t (v int); CREATE TABLE \"ma\xdf\" (a int)")
	source.Install(capture.InstallOptions{})
	source.Write("INSERT INTO t SELECT a FROM s")
	source.Capture()
	source.Expect("s.a -> t.v")
}
