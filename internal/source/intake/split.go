package intake

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

const maxEventsInRequest = 10_000

func splitOne(body []byte) ([][]byte, *refusal) {
	records, refused := splitStream(body)
	if refused == nil && (len(records) != 1 || isArray(body)) {
		return nil, refusef(http.StatusBadRequest, "expected one event: send an array of them to /api/v1/lineage/batch")
	}
	return records, refused
}

func splitArray(body []byte) ([][]byte, *refusal) {
	if !isArray(body) {
		return nil, refusef(http.StatusBadRequest, "expected a JSON array of events")
	}
	return splitStream(body)
}

func isArray(body []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) }

// splitStream takes any run of events and arrays of events, as one a line.
// The records point into body.
func splitStream(body []byte) ([][]byte, *refusal) {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, refusef(http.StatusBadRequest, "the body is empty")
	}
	// What is wrong inside one event is for its decoder to find, and fails only that event.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var records [][]byte
	for len(records) <= maxEventsInRequest {
		var err error
		if kind := decoder.PeekKind(); kind == ']' || kind == '[' && decoder.StackDepth() == 0 {
			_, err = decoder.ReadToken()
		} else if value, valueErr := decoder.ReadValue(); valueErr == nil {
			end := int(decoder.InputOffset())
			records = append(records, body[end-len(value):end])
		} else {
			err = valueErr
		}
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line := 1 + bytes.Count(body[:min(int(syntax.ByteOffset), len(body))], []byte("\n"))
			return nil, refusef(http.StatusBadRequest, "line %d is not valid JSON, and nothing was taken: %v", line, syntax.Err)
		}
		if errors.Is(err, io.EOF) {
			return records, nil
		}
		if err != nil {
			return nil, refusef(http.StatusBadRequest, "the body is not valid JSON: %v", err)
		}
	}
	return nil, refusef(http.StatusRequestEntityTooLarge, "a request may hold at most %d events", maxEventsInRequest)
}
