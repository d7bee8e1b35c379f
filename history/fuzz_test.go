package history_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"headwater/extractor"
	"headwater/history"
	"headwater/lineage"
)

// FuzzDecode holds the decoder against encoding/json, the converter and the encoder.
func FuzzDecode(f *testing.F) {
	var everything bytes.Buffer
	if err := json.Compact(&everything, readFile(f, "testdata/everything.json")); err != nil {
		f.Fatal(err)
	}
	f.Add(everything.Bytes())
	f.Add([]byte(copying(scanA, deepValue(3))))
	f.Add([]byte(event(`"query_text":"\ud83d\ude00\u0000\n","extra":[1.5e3,null],"sequence":-1.0`)))
	for _, path := range []string{"../e2e/testdata/events/stage-stream-merge.jsonl", "../e2e/testdata/events/view-ctas-rename.jsonl", "substrait/testdata/shop.jsonl"} {
		for line := range bytes.Lines(readFile(f, path)) {
			f.Add(line)
		}
	}
	converter := newConverter(1 << 20)
	f.Fuzz(func(t *testing.T, payload []byte) {
		record, err := history.Decode(payload, history.Options{})
		converted, convertErr := converter.Convert(payload)
		if err != nil {
			reject, ok := errors.AsType[*lineage.RejectError](err)
			if !ok || reject.Class == "" || !utf8.ValidString(err.Error()) || strings.Contains(err.Error(), "\x00") {
				t.Fatalf("an error that cannot be stored: %q", err)
			}
			if convertErr == nil {
				t.Fatalf("converted, but Decode says %v", err)
			}
		}
		if record.Event == nil {
			return
		}
		if !json.Valid(bytes.TrimPrefix(payload, []byte("\uFEFF"))) {
			t.Fatal("accepted what is not JSON")
		}
		encoded, err := history.Encode(record.Event)
		if err != nil || convertErr != nil {
			t.Fatalf("decoded, but Encode says %v and Convert says %v", err, convertErr)
		}
		again, err := history.NewConverter(history.Options{}, extractor.Extract, 0).Convert(encoded)
		if err != nil || !reflect.DeepEqual(again.Statements, converted.Statements) {
			t.Fatalf("encoded as %s\nit gives %+v, %v\nand not %+v", encoded, again.Statements, err, converted.Statements)
		}
	})
}

// FuzzReadRecords puts anything on a line between two records, and wants both back.
func FuzzReadRecords(f *testing.F) {
	for _, line := range []string{`{"a":[`, `{"a":"\`, `[{"a":1},`, `}]`, `{"a":{"b":1}},"c":2}`} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		got := split(strings.NewReader(`{"n":"first"}` + "\n" + strings.ReplaceAll(line, "\n", "") + "\n" + `{"n":"last"}` + "\n"))
		if !strings.HasPrefix(got, "1:first ") || !strings.Contains(got, " 3:last") {
			t.Fatal(got)
		}
	})
}
