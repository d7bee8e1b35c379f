package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"headwater/lineage"
)

// Repeated names and invalid UTF-8 are judged field by field, not as syntax.
var syntaxOnly = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Skip passes over the next value, which must be valid JSON, and returns it.
func (c *Cursor) Skip() []byte {
	start := c.Offset()
	value := c.Span()
	if string(value) != "true" && !jsontext.Value(value).IsValid(syntaxOnly...) {
		c.Fail(start, lineage.Invalidf("", "expected a JSON value"))
	}
	return value
}

// Err returns c's first failure as a *lineage.RejectError, or nil. Broken
// syntax anywhere comes first, since it makes other findings meaningless.
func (c *Cursor) Err() error {
	if c.failure == nil {
		return nil
	}
	err := *c.failure
	if err.Class != lineage.OverLimit {
		if broken := Syntax(c.data); broken != nil {
			return broken
		}
	}
	err.Field = pointerAt(c.data, c.failedAt) + err.Field
	return err.Under()
}

// pointerAt returns the JSON pointer of the value that starts at offset.
func pointerAt(data []byte, offset int) string {
	d := jsontext.NewDecoder(bytes.NewBuffer(data), syntaxOnly...)
	for d.InputOffset() <= int64(offset) {
		if _, err := d.ReadToken(); err != nil {
			break
		}
	}
	return string(d.StackPointer())
}

// Syntax says why data is not one JSON value, or returns nil.
func Syntax(data []byte) *lineage.RejectError {
	d := jsontext.NewDecoder(bytes.NewBuffer(data), syntaxOnly...)
	_, err := d.ReadValue()
	offset := int(d.InputOffset())
	reject := &lineage.RejectError{Class: lineage.Malformed}
	var syntax *jsontext.SyntacticError
	if errors.As(err, &syntax) {
		offset, reject.Field = int(syntax.ByteOffset), string(syntax.JSONPointer)
	}
	rest := bytes.TrimLeft(data[min(offset, len(data)):], " \t\r\n")
	switch {
	case err == nil && len(rest) == 0:
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		reject.Reason = fmt.Sprintf("the record ends after %d bytes: expected the rest of its JSON", len(data))
	case strings.Count(reject.Field, "/") > 4*lineage.MaxPlanDepth:
		reject.Class = lineage.OverLimit
		reject.Reason = fmt.Sprintf("is nested too deeply: expected at most %d levels", lineage.MaxPlanDepth)
	default:
		reject.Reason = fmt.Sprintf("found %.20q at %s: expected valid JSON", rest, place(data, len(data)-len(rest)))
	}
	return reject.Under()
}

func place(data []byte, offset int) string {
	if lines := bytes.Count(data[:offset], []byte("\n")); lines > 0 {
		return fmt.Sprintf("line %d of the record", lines+1)
	}
	return fmt.Sprintf("byte %d of the record", offset+1)
}
