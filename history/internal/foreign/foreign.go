// Package foreign holds what the decoders of other systems' JSON do alike.
package foreign

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"headwater/lineage"
)

// Parts that we never read may repeat a name, and not looking is faster.
var lenient = jsontext.AllowDuplicateNames(true)

// Unmarshal decodes data, ignoring unknown fields. Its error is a
// *lineage.RejectError that names the field.
func Unmarshal(data []byte, into any, options ...json.Options) error {
	if objects := countObjects(data); objects > maxObjects {
		return OverLimit("", "objects and nulls", objects, maxObjects)
	}
	err := json.Unmarshal(data, into, append(options, lenient)...)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &lineage.RejectError{
			Class: lineage.Malformed, Field: Label(string(syntax.JSONPointer)),
			Reason: fmt.Sprintf("not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err),
		}
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		found := kindNames[wrong.JSONKind]
		if len(wrong.JSONValue) > 0 {
			found = fmt.Sprintf("%.40s", wrong.JSONValue)
		}
		return lineage.Invalidf(Label(string(wrong.JSONPointer)), "expected %s, found %s", expected(wrong.GoType), found)
	}
	return &lineage.RejectError{Class: lineage.Malformed, Reason: err.Error()}
}

// maxObjects bounds memory, since an empty object takes three bytes to send and
// a whole struct to hold. Objects that have a name do not reach it in one record.
const maxObjects = lineage.MaxRecordBytes / len(`{"name":""},`)

// countObjects also counts nulls, which may stand for objects. It returns zero
// for data that is too short to pass maxObjects.
func countObjects(data []byte) (count int) {
	if len(data) <= maxObjects*len("{}") {
		return 0
	}
	quoted := false
	for i := 0; i < len(data); i++ {
		switch b := data[i]; {
		case b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case !quoted && (b == '{' || b == 'n'):
			count++
		}
	}
	return count
}

var kindNames = map[jsontext.Kind]string{
	0: "something else", 'n': "null", 'f': "false", 't': "true",
	'"': "a string", '0': "a number", '{': "an object", '[': "an array",
}

func expected(t reflect.Type) string {
	if t == nil {
		return "another value"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Int64:
		return "an integer"
	case reflect.Uint64:
		return "an unsigned 64-bit integer"
	case reflect.Float64:
		return "a number"
	default:
		return "an object"
	}
}

// OverLimit rejects a record that has more of something than is allowed.
func OverLimit(field, what string, found, limit int) error {
	return &lineage.RejectError{
		Class: lineage.OverLimit, Field: field,
		Reason: fmt.Sprintf("%d %s, and the limit is %d", found, what, limit),
	}
}

// Required rejects a name that is empty or cannot be stored.
func Required(field, name string) error {
	if name == "" {
		return lineage.Invalidf(field, "is required")
	}
	return Optional(field, name)
}

// Optional rejects a name that cannot be stored.
func Optional(field, name string) error {
	if reject := lineage.CheckName(name); reject != nil {
		reject.Field = field
		return reject
	}
	return nil
}

// Under moves a rejection's field below a path of names and indexes. Pointers
// are thus built only for the rare record that is rejected. It passes nil on.
func Under(err error, path ...any) error {
	if reject, ok := errors.AsType[*lineage.RejectError](err); ok {
		return reject.Under(path...)
	}
	return err
}

// Label makes short free text fit to store.
func Label(text string) string { return lineage.CleanText(text, lineage.MaxNameBytes) }

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700"}

// ParseTime takes a time with no zone as UTC, as Python's clients often send one.
func ParseTime(field, text string) (time.Time, error) {
	spelled := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, spelled); err == nil {
			return at.UTC().Truncate(time.Microsecond), nil
		}
	}
	return time.Time{}, lineage.Invalidf(field, "expected a time such as 2026-01-31T08:00:00Z, found %.40q", text)
}
