package replay_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgserver"
	"headwater/internal/source/capture/replay"
	"headwater/internal/source/capture/serverlog"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

var record = flag.Bool("record", false, "run each script of testdata on a real server, and save what that logs")

func TestMain(m *testing.M) { testenv.Main(m) }

// A recording is what a server logged while it ran a script, and what it answered afterwards.
type recording struct {
	Identity  catalog.Identity
	Records   []*serverlog.Record
	Outcomes  map[uint32]replay.Outcome
	Functions json.RawMessage
}

func recordingPath(script string) string { return strings.TrimSuffix(script, ".sql") + ".json.gz" }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadRecording(t *testing.T, script string) (r recording) {
	if *record {
		saveRecording(t, script)
	}
	compressed, err := os.ReadFile(recordingPath(script))
	must(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	must(t, err)
	must(t, json.NewDecoder(reader).Decode(&r))
	return r
}

func saveRecording(t *testing.T, script string) {
	text, err := os.ReadFile(script)
	must(t, err)
	server := capturetest.StartServer(t, pgserver.PostgresOptions{Settings: map[string]string{"log_timezone": "UTC"}})
	source := capturetest.Installed(t, server, capturetest.NewStore(t))
	if failures := capturetest.Psql(source, string(text)); len(failures) > 0 {
		t.Fatal(failures)
	}
	source.Capture() // Its last mark shows that all has reached the log.

	admin := capturetest.Connect(t, source.AdminURL())
	r := recording{Records: readLog(t, server)}
	r.Identity, err = catalog.Identify(t.Context(), admin)
	must(t, err)
	must(t, admin.QueryRow(t.Context(), `
		SELECT (SELECT jsonb_object_agg(xid, pg_xact_status(xid::text::xid8))
		        FROM generate_series(3, pg_snapshot_xmax(pg_current_snapshot())::text::int - 1) xid),
		       headwater_capture.describe_functions(headwater_capture.routines())`).Scan(&r.Outcomes, &r.Functions))

	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	must(t, json.NewEncoder(writer).Encode(r))
	must(t, writer.Close())
	must(t, os.WriteFile(recordingPath(script), compressed.Bytes(), 0o644))
}

func readLog(t *testing.T, server *pgserver.Postgres) (records []*serverlog.Record) {
	paths, err := filepath.Glob(filepath.Join(server.DataDir(), "log", "*.json"))
	must(t, err)
	var texts serverlog.Texts
	for _, path := range paths {
		log, err := os.ReadFile(path)
		must(t, err)
		for line := range bytes.Lines(log) {
			r, err := serverlog.Decode(line, serverlog.NewZone("UTC"))
			must(t, err)
			if r.User == capturetest.Writer || r.Kind() == serverlog.Note {
				ready, _ := texts.Restore(r)
				records = append(records, ready...)
			}
		}
	}
	return records
}
