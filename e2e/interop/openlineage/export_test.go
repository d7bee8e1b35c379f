//go:build interop

package openlineage_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/testenv"
)

func TestExportIsValidAgainstTheOfficialSchema(t *testing.T) {
	compiler, installed := officialSchemas(t)
	s, root := stack.New(t), testenv.Root(t)
	s.Load(filepath.Join(root, "history/databend/testdata/shop.log"), filepath.Join(root, "history/openlineage/testdata/lake.jsonl"))

	// The event's schema leaves facets open, so each is checked against the one that it names.
	checked := map[string]bool{}
	var check func(value any)
	check = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				check(item)
			}
		case map[string]any:
			for key, member := range value {
				check(member)
				url, _ := member.(string)
				if file, definition, _ := strings.Cut(url, "#/$defs/"); strings.HasSuffix(key, "schemaURL") && installed[file] {
					checked[definition] = true
					if err := compiler.MustCompile(url).Validate(value); err != nil {
						t.Error(err)
					}
				}
			}
		}
	}
	anyEvent := compiler.MustCompile("https://openlineage.io/spec/2-0-2/OpenLineage.json")
	for _, line := range s.Export() {
		event := parse(t, line)
		if err := anyEvent.Validate(event); err != nil {
			t.Errorf("%v\n%s", err, line)
		}
		check(event)
		if anyEvent.Validate(parse(t, bytes.ReplaceAll(line, []byte("urn:headwater:"), []byte("no URI ")))) == nil {
			t.Fatal("the validator takes a producer that is no URI")
		}
	}
	for _, definition := range []string{"JobEvent", "DatasetEvent", "ColumnLineageDatasetFacet", "SchemaDatasetFacet", "DatasetFacet"} {
		if !checked[definition] {
			t.Errorf("the export has no %s", definition)
		}
	}
}

// officialSchemas returns a compiler that knows the installed schemas, and their IDs.
func officialSchemas(t *testing.T) (*jsonschema.Compiler, map[string]bool) {
	compiler, installed := jsonschema.NewCompiler(), map[string]bool{}
	compiler.AssertFormat()
	paths, _ := filepath.Glob(filepath.Join(testenv.Tool(t, "openlineage-schema"), "*.json"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		schema := parse(t, text)
		id := schema.(map[string]any)["$id"].(string)
		if err := compiler.AddResource(id, schema); err != nil {
			t.Fatal(err)
		}
		installed[id] = true
	}
	return compiler, installed
}

func parse(t *testing.T, text []byte) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}
