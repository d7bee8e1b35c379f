package history_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"headwater/history"
)

// beyondSchema matches the errors about how one part of a plan refers to another.
var beyondSchema = regexp.MustCompile(`undefined symbol|defines symbol|expected an index into the plan's \d|one of the columns|one for each output|a key of the plan's ctes$|is a stream|only the scan of a view`)

// TestSchemaAgreesWithDecoder changes an event that has every field, one place
// at a time, and wants the same verdict from both.
func TestSchemaAgreesWithDecoder(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile("../docs/event.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	event, err := jsonschema.UnmarshalJSON(bytes.NewReader(readFile(t, "testdata/everything.json")))
	if err != nil {
		t.Fatal(err)
	}
	verdicts := map[bool]int{}
	compare := func(change string) {
		payload, err := json.Marshal(event)
		if err != nil {
			t.Fatal(err)
		}
		_, decodeErr := history.Decode(payload, history.Options{})
		schemaErr := schema.Validate(event)
		verdicts[schemaErr == nil]++
		if (decodeErr == nil) != (schemaErr == nil) && (decodeErr == nil || !beyondSchema.MatchString(decodeErr.Error())) {
			t.Errorf("%s: the decoder says %v, and the schema says %v", change, decodeErr, schemaErr)
		}
	}
	compare("unchanged")
	mutate("", event, compare)
	if verdicts[true] < 100 || verdicts[false] < 100 {
		t.Errorf("too few of one verdict: %v", verdicts)
	}
}

func mutate(path string, value any, try func(change string)) {
	replacements := []any{"", "other", "a\x00", strings.Repeat("x", 1025), json.Number("-1"), json.Number("1.5"), true, []any{}, map[string]any{}}
	each := func(at string, original any, set func(any)) {
		for _, replacement := range replacements {
			set(replacement)
			try(fmt.Sprintf("%s set to %.10q", at, fmt.Sprint(replacement)))
		}
		set(original)
		mutate(at, original, try)
	}
	switch value := value.(type) {
	case []any:
		for i := range value {
			each(fmt.Sprint(path, "/", i), value[i], func(v any) { value[i] = v })
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			original := value[key]
			delete(value, key)
			try(path + "/" + key + " removed")
			each(path+"/"+key, original, func(v any) { value[key] = v })
		}
		literals := []any{map[string]any{"literal": true}}
		for key, stray := range map[string]any{"unheard_of": true, "keys": literals, "args": literals, "from": json.Number("1"), "output": json.Number("1")} {
			if value[key] == nil {
				value[key] = stray
				try(path + "/" + key + " added")
				delete(value, key)
			}
		}
	}
}
