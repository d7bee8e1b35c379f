package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus"

	"headwater/extractor"
	"headwater/history"
	"headwater/history/plan"
	"headwater/lineage"
)

// A processor turns payloads into what the store takes. It is safe for concurrent use.
type processor struct {
	converter *history.Converter
	options   history.Options
	settings  []byte
}

func newProcessor(options history.Options, extract history.ExtractFunc, cacheBytes int) *processor {
	return &processor{
		converter: history.NewConverter(options, extract, cacheBytes),
		options:   options, settings: encodeSettings(options),
	}
}

func timedExtract(observer prometheus.Observer) history.ExtractFunc {
	return func(p *plan.Plan) (*lineage.QueryLineage, error) {
		started := time.Now()
		defer func() { observer.Observe(time.Since(started).Seconds()) }()
		return extractor.Extract(p)
	}
}

// process fills in e's record, if need be with a dead letter.
func (p *processor) process(e *entry) {
	defer func() {
		if fault := recover(); fault != nil {
			p.reject(e, panicked(fault))
		}
	}()
	converted, err := p.converter.Convert(e.payload)
	e.format = converted.Format
	if err != nil {
		rejection, classified := errors.AsType[*lineage.RejectError](err)
		if !classified {
			rejection = &lineage.RejectError{Class: lineage.Invalid, Reason: err.Error()}
		}
		p.reject(e, rejection)
		return
	}
	e.record.Statements, e.record.RunPiece, e.record.Heartbeat = converted.Statements, converted.RunPiece, converted.Heartbeat
	e.tally = tallyOf(converted.Statements)
}

// reject replaces whatever e came to with a dead letter.
func (p *processor) reject(e *entry, why *lineage.RejectError) {
	format, named := glanceAt(e.payload)
	e.format = cmp.Or(e.format, format)
	tenant := cmp.Or(p.options.Tenant, named)
	// A record that was sent to the wrong topic belongs to neither tenant's readers.
	if why.Class == lineage.WrongTenant || named != "" && named != tenant {
		tenant = ""
	} else if e.format != unknownFormat {
		tenant = cmp.Or(tenant, lineage.Default)
	}
	letter := &lineage.DeadLetter{
		Tenant: tenant, Class: why.Class, Reason: why.Error(), Payload: e.payload, Settings: p.settings,
	}
	if why.Class != lineage.Panicked { // reading it again might panic too
		letter.Namespace, letter.Named = history.Concerns(e.payload, p.options)
	}
	e.record = lineage.Record{Partition: e.record.Partition, Offset: e.record.Offset, DeadLetter: letter}
}

// glanceAt tells what it can of a rejected record from its outermost fields.
func glanceAt(payload []byte) (format history.Format, tenant string) {
	var outer struct {
		QueryID   jsontext.Value `json:"query_id"`
		Substrait jsontext.Value `json:"substrait"`
		Tenant    string         `json:"tenant"`
	}
	switch {
	case len(payload) > lineage.MaxRecordBytes, json.Unmarshal(payload, &outer) != nil, lineage.CheckName(outer.Tenant) != nil:
		return unknownFormat, ""
	case outer.Substrait != nil:
		return history.Substrait, outer.Tenant
	case outer.QueryID != nil:
		return history.Native, outer.Tenant
	}
	return unknownFormat, outer.Tenant
}

func panicked(fault any) *lineage.RejectError {
	slog.Error("a record caused a panic", "panic", fault, "stack", string(debug.Stack()))
	return &lineage.RejectError{Class: lineage.Panicked, Reason: fmt.Sprintf("a fault in Headwater: %.500s", fmt.Sprint(fault))}
}
