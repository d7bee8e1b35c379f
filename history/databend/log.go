// Package databend reads Databend's lineage log: its records, bare or inside
// the log lines and rows that carry them.
package databend

import (
	"bytes"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"headwater/history/internal/foreign"
	"headwater/lineage"
)

const logTarget = "databend::log::lineage"

var (
	// textPrefix is an optional query ID, then time, level, module and file:line.
	textPrefix = regexp.MustCompile(`^(?:\S+ )?\d{4}-\d\d-\d\dT\S+ +(?:TRACE|DEBUG|INFO|WARN|ERROR) \S*: (\S*):\d+(?: |$)`)
	// recordSign finds a record that has lost its log target. It holds for one
	// that was cut short too, which must be rejected and not passed over.
	recordSign = regexp.MustCompile(`"operation"\s*:\s*"(?:UPSERT_EDGE|DELETE_EDGE|DELETE_OBJECT)"|"lineage_kind"\s*:`)
)

// Options give records what they lack. Both are required.
type Options struct {
	Tenant, Namespace string
}

// IsTextLine reports whether payload is a line of Databend's text log.
func IsTextLine(payload []byte) bool { return textPrefix.Match(payload) }

// DecodeTextLine reads a line of the text log. Like the other decoders, it
// gives no statement for a line that holds no lineage, and its error is a
// *lineage.RejectError.
func DecodeTextLine(line []byte, options Options) ([]lineage.Statement, error) {
	match := textPrefix.FindSubmatch(line)
	if match == nil {
		return nil, &lineage.RejectError{Class: lineage.Malformed, Reason: "not a line of Databend's text log"}
	}
	message := line[len(match[0]):]
	if holdsMoreLines(message) {
		return nil, &lineage.RejectError{Class: lineage.Malformed, Reason: "the record holds several log lines: expected one"}
	}
	ownFile := string(match[1]) == "lineage_log.rs" && bytes.HasPrefix(message, []byte("{"))
	if !ownFile && !isRecord(message) {
		return nil, nil
	}
	// The logger may append key=value pairs. A broken value is Decode's to report.
	if value, err := jsontext.NewDecoder(bytes.NewBuffer(message)).ReadValue(); err == nil {
		message = value
	}
	return Decode(message, options)
}

// holdsMoreLines tells lines that were shipped together, which would be lost,
// from a message that merely has line breaks.
func holdsMoreLines(message []byte) bool {
	first := bytes.IndexAny(message, "\r\n")
	if first < 0 {
		return false
	}
	for line := range bytes.FieldsFuncSeq(message[first:], func(r rune) bool { return r == '\r' || r == '\n' }) {
		if IsTextLine(line) || isRecord(line) {
			return true
		}
	}
	return false
}

// DecodeJSONLine reads a line of the JSON log, or a row of
// system_history.log_history.
func DecodeJSONLine(line []byte, options Options) ([]lineage.Statement, error) {
	var wrapper struct {
		Target  string  `json:"target"`
		Message *string `json:"message"`
		// Fields is an object in a line, and may be exported as a string in a row.
		Fields jsontext.Value `json:"fields"`
	}
	if err := foreign.Unmarshal(line, &wrapper); err != nil {
		return nil, err
	}
	path := []any{"message"}
	if wrapper.Message == nil && wrapper.Fields.Kind() == '{' {
		path = []any{"fields", "message"}
		var fields struct {
			Message *string `json:"message"`
		}
		if err := foreign.Unmarshal(wrapper.Fields, &fields); err != nil {
			return nil, foreign.Under(err, "fields")
		}
		wrapper.Message = fields.Message
	}
	var message []byte
	if wrapper.Message != nil {
		message = []byte(*wrapper.Message)
	}
	if wrapper.Target != logTarget && (wrapper.Target != "" || !isRecord(message)) {
		return nil, nil
	}
	statements, err := Decode(message, options)
	return statements, foreign.Under(err, path...)
}

// isRecord asks for the brace, so that logged SQL cannot pass for a record.
func isRecord(message []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(message), []byte("{")) && recordSign.Match(message)
}
