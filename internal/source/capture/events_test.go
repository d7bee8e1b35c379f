package capture_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/sqltext"
	sources "headwater/internal/source"
	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
)

func details(t *testing.T, w world) {
	source := w.source(t)
	source.Install(capture.InstallOptions{Nested: true})
	source.Write("SET application_name = nightly", "SELECT 1; INSERT INTO t SELECT a + 41 FROM s, generate_series(1, 3); SELECT 2")
	source.Capture()
	got := source.Query(`SELECT concat_ws(' | ', process ->> 'user_name', process ->> 'application', process ->> 'written_rows',
		process ->> 'query_text', abs(extract(epoch FROM now() - last_seen)) < 900) FROM lineage.edges WHERE target_namespace = $1`)
	if want := []string{"etl | nightly | 3 | INSERT INTO t SELECT a + ? FROM s, generate_series(?, ?) | t"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func topLevelOnly(t *testing.T, w world) {
	source := w.source(t)
	source.Write("CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t SELECT a FROM s; END $$", "CALL p()",
		"INSERT INTO t SELECT c FROM s", "DELETE FROM t", "INSERT INTO t SELECT b FROM s",
		"CALL p()") // This call logs nothing.
	source.Write("CREATE TABLE first (v int); CREATE TABLE last (v int); CREATE TABLE explained (v int)",
		"PREPARE first AS INSERT INTO first SELECT a FROM s", "PREPARE last (int) AS INSERT INTO last SELECT b + $1 FROM s",
		"PREPARE explained AS INSERT INTO explained SELECT c FROM s",
		"DO $$ BEGIN EXECUTE 'EXECUTE first'; EXECUTE 'EXPLAIN EXECUTE explained'; EXECUTE 'EXECUTE last (1)'; END $$")
	// Only a later statement shows which schema's table is truncated, if any does.
	source.Write("CREATE SCHEMA other; CREATE TABLE other.twin (v int); CREATE TABLE twin (v int)",
		"INSERT INTO public.twin SELECT a FROM s", "TRUNCATE twin", "INSERT INTO twin SELECT b FROM s")
	source.Write("INSERT INTO other.twin SELECT a FROM s", "TRUNCATE twin", "INSERT INTO other.twin SELECT b FROM s")
	// No plan shows the second call.
	source.Write("CREATE TABLE wiped (v int)", "CREATE FUNCTION wipe() RETURNS void LANGUAGE plpgsql AS 'BEGIN TRUNCATE wiped; END'",
		"SELECT wipe()", "INSERT INTO wiped SELECT a FROM s", "SELECT 1; SELECT wipe(); INSERT INTO wiped SELECT b FROM s")
	source.Capture()
	source.Expect("s.a -> t.v", "s.b -> t.v", "s.a -> first.v", "s.b -> last.v", "gap last",
		"s.b -> twin.v", "s.a -> other.twin.v", "s.b -> other.twin.v", "gap other.twin", "s.b -> wiped.v")
}

func anotherEncoding(t *testing.T, w world) {
	source := capturetest.NewSource(t, w.server, w.store, "ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
	source.Install(capture.InstallOptions{})
	source.Write("SET client_encoding = UTF8", "CREATE TABLE maß (größe int, b int); CREATE TABLE übrig (é int)",
		"INSERT INTO übrig SELECT b FROM maß; TRUNCATE übrig; INSERT INTO übrig SELECT größe FROM maß")
	source.Capture()
	source.Expect(`"maß".größe -> "übrig".é`)
}

func tooLarge(t *testing.T, w world) {
	source := w.source(t)
	var columns []string
	for i := range 200 {
		columns = append(columns, fmt.Sprintf("column_%d int", i))
	}
	source.Write("CREATE TABLE wide ("+strings.Join(columns, ", ")+")", "INSERT INTO t SELECT column_7 FROM wide", "INSERT INTO t SELECT a FROM s")
	config := source.Config()
	config.Sink = sources.SinkFunc(func(ctx context.Context, key []byte, events [][]byte) (refused []int, err error) {
		var taken [][]byte
		for i, event := range events {
			if len(event) > 2000 {
				refused = append(refused, i)
			} else {
				taken = append(taken, event)
			}
		}
		_, err = source.Publish(ctx, key, taken)
		return refused, err
	})
	if err := capture.Run(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	source.Expect("gap t", "s.a -> t.v")
}

func literals(t *testing.T, w world) {
	source := w.source(t)
	source.Write(capturetest.MarkedStatements...)
	for _, mode := range []sqltext.Disclosure{"", sqltext.None, sqltext.Full} {
		config, before := source.Config(), len(source.Published())
		config.QueryText, config.StateDir = mode, t.TempDir()
		if err := capture.Run(t.Context(), config); err != nil {
			t.Fatal(err)
		}
		published := strings.Join(source.Published()[before:], "\n")
		if leak := capturetest.Marker.FindString(published); (leak != "") != (mode == sqltext.Full) {
			t.Errorf("mode %q: found marker %q in\n%s", mode, leak, published)
		}
		saved, err := os.ReadFile(filepath.Join(config.StateDir, "state.json"))
		if err != nil || mode != sqltext.Full && bytes.Contains(saved, []byte("s3cret")) {
			t.Errorf("mode %q: the state spells out a literal, or cannot be read: %v", mode, err)
		}
		if strings.Contains(published, `"query_text"`) == (mode == sqltext.None) {
			t.Errorf("mode %q: wrong presence of query text", mode)
		}
	}
}

func hugeTransaction(t *testing.T, w world) {
	source := w.source(t)
	const statements = 300
	column := func(i int) string { return fmt.Sprintf("%s_%d", strings.Repeat("c", 58), i) }
	var columns []string
	for i := range 1600 {
		columns = append(columns, column(i)+" int")
	}
	script := []string{"CREATE TABLE wide (" + strings.Join(columns, ", ") + ")", "BEGIN"}
	for i := range statements {
		script = append(script, "INSERT INTO t SELECT "+column(i)+" FROM wide")
	}
	source.Write(append(script, "DO $$ BEGIN FOR i IN 1..500 LOOP INSERT INTO s (a) VALUES (1); END LOOP; END $$", "COMMIT")...)

	var exact, gaps int
	// The transaction spans several reads of the log, so it ends with capture behind.
	peaks := map[string]float64{"lag_bytes": 0, "lag_seconds": 0, "open_transactions": 0}
	defer func() {
		for name, peak := range peaks {
			if peak <= 0 {
				t.Errorf("%s never rose above zero", name)
			}
		}
	}()
	config, metric := metered(t, source)
	config.Sink = sources.SinkFunc(func(_ context.Context, _ []byte, events [][]byte) ([]int, error) {
		for name := range peaks {
			peaks[name] = max(peaks[name], metric(name))
		}
		for _, event := range events {
			if bytes.Contains(event, []byte("more distinct statements")) {
				gaps++
			} else if bytes.Contains(event, []byte("INSERT INTO t")) && bytes.Contains(event, []byte(`"plan"`)) {
				exact++
			}
		}
		return nil, nil
	})
	if err := capture.Run(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	if exact < statements/2 || exact >= statements || gaps != 2 {
		t.Errorf("got %d exact events and %d gaps; want most exact, and then one gap for each of the two targets", exact, gaps)
	}
}
