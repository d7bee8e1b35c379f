// Package foreign holds what the decoders of other systems' JSON do alike.
package foreign

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"headwater/lineage"
)

// Parts that we never read may repeat a name, and not looking is faster.
var lenient = jsontext.AllowDuplicateNames(true)

// Unmarshal decodes data, ignoring unknown fields. Its error is a
// *lineage.RejectError that names the field.
func Unmarshal(data []byte, into any) error {
	err := json.Unmarshal(data, into, lenient)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &lineage.RejectError{
			Class: lineage.Malformed, Field: string(syntax.JSONPointer),
			Reason: fmt.Sprintf("not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err),
		}
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		found := kindNames[wrong.JSONKind]
		if len(wrong.JSONValue) > 0 {
			found = fmt.Sprintf("%.40s", wrong.JSONValue)
		}
		return Invalid(string(wrong.JSONPointer), "expected %s, found %s", expected(wrong.GoType), found)
	}
	return &lineage.RejectError{Class: lineage.Malformed, Reason: err.Error()}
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

// Invalid rejects a record for the field at a JSON pointer.
func Invalid(field, format string, args ...any) error {
	return &lineage.RejectError{Class: lineage.Invalid, Field: field, Reason: fmt.Sprintf(format, args...)}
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
		return Invalid(field, "is required")
	}
	return Optional(field, name)
}

// Optional rejects a name that cannot be stored.
func Optional(field, name string) error {
	switch {
	case len(name) > lineage.MaxNameBytes:
		return OverLimit(field, "bytes", len(name), lineage.MaxNameBytes)
	case strings.IndexByte(name, 0) >= 0:
		return Invalid(field, "must not contain a NUL character")
	}
	return nil
}

// Under moves a rejection's field below a path of names and indexes. Pointers
// are thus built only for the rare record that is rejected.
func Under(err error, path ...any) error {
	if reject, ok := errors.AsType[*lineage.RejectError](err); ok {
		var pointer jsontext.Pointer
		for _, step := range path {
			pointer = pointer.AppendToken(fmt.Sprintf("%.80s", fmt.Sprint(step)))
		}
		reject.Field = string(pointer) + reject.Field
	}
	return err
}

// Text makes free text fit to store: PostgreSQL takes no NUL.
func Text(text string) string { return strings.ReplaceAll(text, "\x00", "\uFFFD") }
