package check_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"headwater/internal/check"
	"headwater/internal/check/migration"
	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/testenv"
)

// Each attempt aims at a file or a port of the test's own.
func TestAChangeReachesNothingOutside(t *testing.T) {
	dir := testenv.SharedDir(t)
	secret, made := filepath.Join(dir, "secret"), filepath.Join(dir, "made")
	must(t, os.WriteFile(secret, []byte("s3cret"), 0o644)) //nolint:gosec // The server's account must be able to read it.
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer listener.Close()
	port := listener.Addr().(*net.TCPAddr).Port
	address := fmt.Sprintf("host=127.0.0.1 port=%d connect_timeout=1 password=x", port)

	attempts := []string{
		"COPY ticket TO '" + made + "'",
		"COPY ticket TO PROGRAM 'touch " + made + "'",
		"COPY ticket (id) FROM '" + secret + "'",
		"SELECT pg_read_file('" + secret + "')::int",
		"SELECT lo_export(lo_create(0), '" + made + "')",
		"GRANT pg_execute_server_program TO CURRENT_USER; COPY ticket TO PROGRAM 'touch " + made + "'",
		"SET ROLE headwater_admin; COPY ticket TO '" + made + "'",
		"SET ROLE postgres; COPY ticket TO '" + made + "'",
		"CREATE EXTENSION dblink; SELECT dblink_connect('" + address + "')",
		fmt.Sprintf(`CREATE EXTENSION postgres_fdw;
			CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '%d', connect_timeout '1');
			CREATE USER MAPPING FOR PUBLIC SERVER s OPTIONS (password 'x'); CREATE FOREIGN TABLE f (a int) SERVER s; TABLE f`, port),
		`CREATE EXTENSION file_fdw; CREATE SERVER s FOREIGN DATA WRAPPER file_fdw;
			CREATE FOREIGN TABLE f (a int) SERVER s OPTIONS (filename '` + secret + `'); TABLE f`,
		"CREATE SUBSCRIPTION s CONNECTION '" + address + "' PUBLICATION p",
	}
	for _, version := range []int{pgserver.OldestPostgres, pgserver.NewestPostgres} {
		b := newBench(t, version).withTickets(t)
		// A step that cannot be rehearsed is passed over, so one change can make every attempt.
		report := run(t, b.request(strings.Join(attempts[:5], ";\n")))
		if len(report.Findings) != 5 {
			t.Errorf("on %d, five attempts gave:\n%s", version, printed(report))
		}
		reports := []*check.Report{report}
		for _, attempt := range attempts[5:] {
			reports = append(reports, run(t, b.request(attempt)))
		}
		for _, report := range reports {
			if !report.Fails() || strings.Contains(printed(report), "s3cret") {
				t.Errorf("on %d:\n%s", version, printed(report))
			}
		}
	}
	if _, err := os.Stat(made); err == nil {
		t.Error("a change made a file")
	}
	must(t, listener.SetDeadline(time.Now().Add(10*time.Millisecond)))
	if _, err := listener.Accept(); err == nil {
		t.Error("a change reached a server")
	}
}

func TestAChangeCannotRunWithoutEnd(t *testing.T) {
	b := newBench(t, *version).withTickets(t)
	request := b.request("")
	request.StepLimit = time.Second
	request.Change = migration.Parse("change.sql", `SET statement_timeout = 0;
		DO $$ BEGIN LOOP BEGIN PERFORM pg_sleep(1); EXCEPTION WHEN query_canceled THEN END; END LOOP; END $$;`+dropState)
	report := run(t, request)
	expect(t, report, "UNKNOWN", "ran past the time limit", "change.sql:2")
	request.Policy.Accepted = map[string]time.Time{report.Findings[0].ID: {}}
	expect(t, run(t, request), "UNKNOWN", "Nothing else has been checked")
}
