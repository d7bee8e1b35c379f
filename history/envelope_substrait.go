package history

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strings"

	"headwater/history/plan"
	"headwater/history/substrait"
	"headwater/lineage"
)

var substraitFields = []string{"plan", "target", "statement"}

const substraitExpected = "a Substrait plan, as a JSON object or as protobuf in base64"

// substrait lowers the event's Substrait plan. The changes that its DDL makes
// go before the event's own.
func (e *envelope) substrait(event *Event, options Options) {
	start := e.Offset()
	var source substrait.Source
	o := e.Object(substraitFields)
	for o.Next() {
		switch at := e.Offset(); {
		case o.Field == "statement":
			source.Statement = plan.Statement(e.Name())
		case o.Field == "target":
			source.Target = new(e.Relation())
			if err := source.Target.Check(); err != nil {
				e.Fail(at, err)
			}
		case e.Peek() == '{':
			source.Plan, source.JSON = e.Span(), true
		default:
			source.Plan = e.base64()
		}
	}
	o.Require("plan", substraitExpected)
	if e.Failed() {
		return
	}
	lowered, changes, err := substrait.Lower(source)
	if reject, failed := errors.AsType[*lineage.RejectError](err); failed {
		e.Fail(start, reject)
		return
	}
	for i := range changes {
		options.place(&changes[i].Relation, event.Namespace)
	}
	event.Plan, event.Catalog = lowered, append(changes, event.Catalog...)
}

// base64 reads either alphabet, padded or not, as protobuf's JSON does.
func (e *envelope) base64() []byte {
	start := e.Offset()
	text := bytes.TrimRight(e.Bytes(substraitExpected), "=\r\n")
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.AppendDecode(nil, text)
	if err != nil {
		e.Seek(start)
		e.Expected(substraitExpected)
	}
	return data
}

// relocate makes an error in a lowered plan point at the field that it came from.
func (e *envelope) relocate(err error) error {
	reject, ok := errors.AsType[*lineage.RejectError](err)
	if !ok || !e.has(fieldSubstrait) {
		return err
	}
	moved := *reject
	switch {
	case reject.Field == "/plan/statement":
		moved.Field = "/substrait/statement"
	case strings.HasSuffix(reject.Field, "/relation") || strings.HasSuffix(reject.Field, "/base"):
		moved.Field = "/substrait/target"
	default:
		moved.Field = "/substrait/plan"
	}
	return &moved
}
