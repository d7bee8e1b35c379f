package capture_test

import (
	"strings"
	"testing"

	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

func commandLine(t *testing.T, w world) {
	source := w.bare(t)
	source.Write("CREATE TABLE s (a int PRIMARY KEY); CREATE TABLE t (v int REFERENCES s)")
	ingest := func(code int, stdout, stderr string, args ...string) {
		t.Helper()
		got := testenv.Run(t, nil, testenv.Binary(t, "ingest"), append([]string{"capture"}, args...)...)
		if got.Code != code || !strings.Contains(got.Stdout, stdout) || !strings.Contains(got.Stderr, stderr) {
			t.Errorf("capture %s gave %+v; want code %d, %q and %q", strings.Join(args, " "), got, code, stdout, stderr)
		}
	}
	run := []string{"run", "--source", source.ReaderURL(), "--state-dir", source.StateDir, "--once"}

	ingest(2, "", "--role", "install", "--source", source.AdminURL())
	ingest(2, "", "--brokers", run...)
	ingest(2, "", "redacted, full or none", append(run, "--stdout", "--query-text", "some")...)
	ingest(0, "CREATE EVENT TRIGGER", "", "install", "--source", source.AdminURL(), "--role", capturetest.Writer, "--print")
	ingest(1, "", "not installed", append(run, "--stdout")...)

	ingest(0, "installed", "log_truncate_on_rotation", "install", "--source", source.AdminURL(), "--role", capturetest.Writer)
	ingest(1, "", "--reader "+capturetest.Reader, append(run, "--stdout")...)
	ingest(0, "installed", "without --nested", "install", "--nested", "--source", source.AdminURL(), "--role", capturetest.Writer, "--reader", capturetest.Reader)
	source.Write("INSERT INTO t SELECT a + 1 FROM s")
	ingest(0, `"query_text":"INSERT INTO t SELECT a + 1 FROM s"`, "", append(run, "--stdout", "--query-text", "full")...)
	ingest(0, "not installed", "", "uninstall", "--source", source.AdminURL())
}
