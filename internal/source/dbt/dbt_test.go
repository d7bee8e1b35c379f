package dbt_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"headwater/internal/source/dbt"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type object = map[string]any

// manifest has a model for each of the texts, in which @ stands for the database and the schema.
func manifest(database string, models map[string]string) object {
	nodes := object{}
	for name, sql := range models {
		var parents []string
		for other := range models {
			if other != name && strings.Contains(sql, "@"+other) {
				parents = append(parents, "model.p."+other)
			}
		}
		nodes["model.p."+name] = object{
			"resource_type": "model", "name": name, "database": database, "schema": "public", "language": "sql",
			"compiled_code": strings.ReplaceAll(sql, "@", database+".public."), "depends_on": object{"nodes": parents},
			"config": object{"materialized": "table"},
		}
	}
	return object{"nodes": nodes, "metadata": object{
		"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "adapter_type": "postgres", "project_name": "p",
	}}
}

func write(t *testing.T, content any) string {
	data, isText := content.([]byte)
	if !isText {
		data, _ = json.Marshal(content)
	}
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "manifest.json"), data, 0o600); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestAManifestThatCannotBeBoundSaysWhatToRun(t *testing.T) {
	with := func(key, value string) string {
		m := manifest("shop", map[string]string{"a": "SELECT 1"})
		m["metadata"].(object)[key] = value
		return write(t, m)
	}
	for folder, want := range map[string]string{
		t.TempDir():                   "has no manifest.json: run `dbt compile`",
		write(t, []byte(`{"nodes":`)): "it is not JSON",
		write(t, []byte(`[]`)):        "it is not a dbt manifest",
		write(t, manifest("shop", map[string]string{"a": ""})): "no compiled SQL, as after `dbt parse`: run `dbt compile`",
		with("adapter_type", "snowflake"):                      `adapter "snowflake": run`,
		with("dbt_schema_version", "/manifest/v99.json"):       "version 99, and only 10 to 12 are known: run",
	} {
		if _, err := dbt.Run(t.Context(), dbt.Config{Folder: folder}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestGapsEditsAndPartialManifests(t *testing.T) {
	db := scantest.New(t, 15)
	db.Owner("CREATE TABLE t (a int, b int)")
	store := capturetest.NewStore(t).Lineage(t, "pg")
	publish := func(content any) {
		t.Helper()
		config := dbt.Config{Folder: write(t, content), Source: db.ScannerURL(), Sink: store, Namespace: store.Namespace}
		if _, err := dbt.Run(t.Context(), config); err != nil {
			t.Fatal(err)
		}
	}
	expectModels := func(want ...string) {
		t.Helper()
		got := store.Query(`SELECT concat_ws(': ', name, nullif(array_to_string(gaps, ''), '')) FROM lineage.dependents WHERE namespace = $1`)
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	first := manifest(db.Name, map[string]string{
		"m": "SELECT a AS x FROM @t;", "n": "SELECT m.x FROM @m WHERE x > 0", "py": "def model(dbt, session): @m",
		"broken": "SELECT 'hush'::int, gone FROM @t", "child": "TABLE @broken",
	})
	python := first["nodes"].(object)["model.p.py"].(object)
	python["language"], python["columns"] = "python", object{"z": object{"name": "z"}}
	publish(first)
	store.Expect("t.a -> m.x", "m.x -> n.x", "gap py")
	expectModels("model.p.broken: the server refuses its SQL, with SQLSTATE 22P02",
		"model.p.child: it depends on model.p.broken, whose columns are unknown",
		"model.p.m", "model.p.n", "model.p.py: it is a Python model")

	// PowerShell saves as UTF-16. The text of n is missing, as after --select.
	text, _ := json.Marshal(manifest(db.Name, map[string]string{"m": "SELECT b AS x FROM @t", "n": ""}))
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(string(text))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	publish(wide)
	store.Expect("t.b -> m.x", "m.x -> n.x", "gap py")

	// What has left a project goes, and another project is left alone.
	other := manifest(db.Name, map[string]string{"o": "SELECT a AS y FROM @t"})
	other["metadata"].(object)["project_name"] = "other"
	publish(other)
	publish(manifest(db.Name, map[string]string{"m": "SELECT b AS x FROM @t"}))
	expectModels("model.p.m", "model.p.o")
	store.Expect("t.b -> m.x", "t.a -> o.y")
	live := store.Query(`SELECT split_part(object, '.', 3) FROM lineage.objects WHERE namespace = $1 AND status = 'ACTIVE'`)
	if !slices.Equal(live, []string{"m", "o", "t"}) {
		t.Errorf("these are live: %q", live)
	}
}
