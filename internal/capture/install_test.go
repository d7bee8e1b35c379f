package capture_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"headwater/internal/capture"
	"headwater/internal/capture/capturetest"
	"headwater/internal/testenv"
)

// footprintSQL lists all that an installation could leave behind.
const footprintSQL = `
SELECT nspname::text FROM pg_namespace WHERE nspname !~ '^pg_'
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

	source.Install(capture.InstallOptions{Roles: []string{odd}})
	installed := admin.Strings(footprintSQL)
	if !slices.Contains(installed, "etl session_preload_libraries=plpgsql, dict_snowball, auto_explain") {
		t.Errorf("the role's own libraries were not kept: %q", installed)
	}
	script := source.Tool("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", source.AdminURL())
	script.Stdin = strings.NewReader(capture.InstallSQL(capture.InstallOptions{Roles: []string{capturetest.Writer}}))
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
	source, other := w.source(t), w.source(t)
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

// metered returns a configuration with metrics, and a function that reads one.
func metered(t *testing.T, source *capturetest.Source) (capture.Config, func(name string) float64) {
	registry, config := prometheus.NewRegistry(), source.Config()
	config.Metrics = registry
	return config, func(name string) (sum float64) {
		families, err := registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		for _, family := range families {
			if family.GetName() == "headwater_capture_"+name {
				for _, m := range family.GetMetric() {
					sum += m.GetCounter().GetValue() + m.GetGauge().GetValue()
				}
				return sum
			}
		}
		return -1
	}
}

// captureMetered is Capture, and then checks metrics.
func captureMetered(t *testing.T, source *capturetest.Source, want map[string]float64) {
	t.Helper()
	config, metric := metered(t, source)
	if err := capture.Run(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	for name, value := range want {
		if got := metric(name); got != value {
			t.Errorf("%s is %v, not %v", name, got, value)
		}
	}
	if metric("read_bytes_total") <= 0 || metric("events_total") <= 0 || metric("log_bytes") <= 0 {
		t.Error("the run counted no bytes or no events")
	}
}

func brokenTrigger(t *testing.T, w world) {
	source := w.source(t)
	source.Write("INSERT INTO t SELECT a FROM s", "CREATE VIEW gone AS SELECT c FROM s")
	captureMetered(t, source, map[string]float64{"missed_log_total": 0, "catalog_corrections_total": 0, "gaps_total": 0})
	source.Admin("DROP TABLE headwater_capture.scratch")
	source.Write("ALTER TABLE s RENAME TO renamed", "DROP VIEW gone", "CREATE TABLE u (v int)", "INSERT INTO u SELECT b FROM renamed")
	captureMetered(t, source, map[string]float64{"catalog_corrections_total": 3})
	source.Expect("renamed.a -> t.v", "renamed.b -> u.v")
}

func removedSettings(t *testing.T, w world) {
	source := w.source(t)
	source.Admin("ALTER ROLE etl IN DATABASE "+source.Database+" RESET debug_print_parse", "ALTER EVENT TRIGGER headwater_capture_drops DISABLE")
	source.Write("INSERT INTO t SELECT a FROM s")
	captureMetered(t, source, map[string]float64{"missing_settings": 2, "gaps_total": 1})
	source.Expect("gap t")

	source.Install(capture.InstallOptions{})
	source.Admin("ALTER ROLE etl IN DATABASE " + source.Database + " RESET session_preload_libraries")
	source.Write("INSERT INTO t SELECT b FROM s", "DO $$ BEGIN INSERT INTO t SELECT c FROM s; END $$")
	captureMetered(t, source, map[string]float64{"missing_settings": 1})
	source.Expect("gap t", "s.b -> t.v", "s.c -> t.v UNVERIFIED")
}

func stateFolder(t *testing.T, w world) {
	source := w.source(t)
	config := source.Config()
	config.Namespace = ""
	if err := capture.Run(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	if event := source.Published()[0]; !strings.Contains(event, `"namespace":"postgres://127.0.0.1:`) {
		t.Errorf("the default namespace is not the server's address: %s", event)
	}
	wantError(t, capture.Run(t.Context(), source.Config()), "belongs to namespace")

	other := w.source(t).Config()
	other.StateDir, other.Namespace = source.StateDir, ""
	wantError(t, capture.Run(t.Context(), other), "not the database", "--carry-over", "its own --state-dir")

	path := filepath.Join(source.StateDir, "state.json")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the state is not private: %v, %v", info, err)
	}
	for content, want := range map[string]string{`{"Version": 2, "Cursor": 7}`: "run a newer Headwater", `{"Version": 1, "Cur`: "remove it", `{}`: "remove it"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		wantError(t, capture.Run(t.Context(), config), want)
	}

	config.StateDir = t.TempDir()
	ready := make(chan error, 2)
	first := config
	first.Ready = func(err error) { ready <- err }
	follow(t, first)
	<-ready
	wantError(t, capture.Run(t.Context(), config), "in use by another")
}
