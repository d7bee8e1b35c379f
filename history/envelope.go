package history

import (
	"slices"

	"headwater/history/internal/wire"
	"headwater/lineage"
)

const currentVersion = 1

type envelopeField int

const (
	fieldVersion envelopeField = iota
	fieldQueryID
	fieldEventTime
	fieldSequence
	fieldTenant
	fieldNamespace
	fieldStatus
	fieldEvidence
	fieldUser
	fieldApplication
	fieldQueryText
	fieldQueryHash
	fieldDuration
	fieldWrittenRows
	fieldScanRows
	fieldOrigin
	fieldFollowValues
	fieldJobName
	fieldRoutine
	fieldNamedTables
	fieldWorkTables
	fieldCatalog
	fieldHeartbeat
	fieldDependents
	fieldBlindSpots
	fieldSnapshot
	fieldAnnotations
	fieldExpressions
	fieldPlan
	fieldSubstrait
	// fieldRelations is no field of an event: it gives a bare plan away.
	fieldRelations
	envelopeFieldCount
)

var envelopeFields = []string{
	"version", "query_id", "event_time", "sequence", "tenant", "namespace", "status", "evidence",
	"user", "application", "query_text", "query_hash", "duration_ms", "written_rows", "scan_rows",
	"origin", "follow_values", "job_name", "routine", "named_tables", "work_tables",
	"catalog", "heartbeat", "dependents", "blind_spots", "catalog_snapshot", "relation_annotations", "value_expressions",
	"plan", "substrait", "relations",
}

// An envelope knows where a record's fields are before any is decoded. So the
// version is judged first, and a plan seen before need not be decoded at all.
type envelope struct {
	*wire.Decoder
	isObject bool
	fields   [envelopeFieldCount]struct {
		offset int
		raw    []byte
	}
}

func (e *envelope) index(payload []byte) {
	e.Decoder = wire.NewDecoder(payload)
	e.isObject = e.Peek() == '{'
	for o := e.OpenObject(envelopeFields); o.Next(); {
		field := &e.fields[slices.Index(envelopeFields, o.Field)]
		field.offset = e.Offset()
		if o.Field == "relations" {
			e.Skip()
		} else {
			field.raw = e.Span()
		}
	}
	e.End()
}

func (e *envelope) release() {
	if e.Decoder != nil {
		e.Release()
	}
}

func (e *envelope) has(field envelopeField) bool { return e.fields[field].offset > 0 }

func (e *envelope) format() Format {
	if e.has(fieldSubstrait) {
		return Substrait
	}
	return Native
}

// read decodes a field, if it is present, and sees that nothing of it is left over.
func (e *envelope) read(field envelopeField, decode func()) {
	if f := &e.fields[field]; f.offset > 0 {
		e.Seek(f.offset)
		if decode(); e.Offset() < f.offset+len(f.raw) {
			e.Expected("the end of the value")
		}
	}
}

func (e *envelope) require(field envelopeField, expected string) {
	if !e.has(field) {
		e.Fail(0, lineage.Invalidf("/"+envelopeFields[field], "is missing: expected %s", expected))
	}
}

// readEvent decodes all but the plan.
func (e *envelope) readEvent(event *Event, options Options) error {
	e.require(fieldVersion, "1")
	e.read(fieldVersion, func() {
		if start := e.Offset(); e.Int() != currentVersion {
			e.Seek(start)
			e.Expected("1, the only version that this program reads")
		}
	})
	e.require(fieldQueryID, "a string that identifies the statement")
	e.require(fieldEventTime, wire.TimeExpected)
	e.read(fieldQueryID, func() { event.QueryID = e.ID() })
	e.read(fieldEventTime, func() { event.Time = e.Time() })
	e.read(fieldSequence, func() { event.Sequence = e.Int() })
	e.read(fieldTenant, func() { event.Tenant = e.Name() })
	e.read(fieldNamespace, func() { event.Namespace = e.Name() })
	e.read(fieldStatus, func() { event.Failed = e.failed() })
	e.read(fieldCatalog, func() { event.Catalog = e.Catalog() })
	e.read(fieldHeartbeat, func() { event.Heartbeat = e.Heartbeat() })
	e.read(fieldDependents, func() { event.Dependents = e.Dependents() })
	e.read(fieldBlindSpots, func() { event.BlindSpots = e.BlindSpots() })
	e.read(fieldSnapshot, func() { event.Snapshot = e.Snapshot() })
	e.read(fieldAnnotations, func() { event.Annotations = e.Annotations() })
	e.readDetails(&event.Details)
	event.Origin = e.origin(event)
	if err := e.Err(); err != nil {
		return err
	}
	if err := event.check(); err != nil {
		return err
	}
	return event.complete(options)
}

func (e *envelope) readDetails(details *lineage.Details) {
	e.read(fieldEvidence, func() { details.Evidence = lineage.Evidence(e.Name()) })
	e.read(fieldUser, func() { details.User = e.Label() })
	e.read(fieldApplication, func() { details.Application = e.Label() })
	e.read(fieldQueryHash, func() { details.QueryHash = lineage.CleanText(e.ID(), lineage.MaxNameBytes) })
	e.read(fieldQueryText, func() { details.QueryText = lineage.CleanText(e.Name(), lineage.MaxQueryTextBytes) })
	e.read(fieldDuration, func() { details.DurationMS = new(e.Float()) })
	e.read(fieldWrittenRows, func() { details.WrittenRows = new(e.Int()) })
	e.read(fieldScanRows, func() { details.ScanRows = new(e.Int()) })
	e.read(fieldFollowValues, func() { details.FollowValues = e.Bool() })
	e.read(fieldJobName, func() { details.Job = e.Label() })
	e.read(fieldRoutine, func() { details.Routine = e.Label() })
	e.read(fieldNamedTables, func() { details.Named = e.Labels() })
	e.read(fieldWorkTables, func() { details.WorkTables = e.WorkTables() })
}

func (e *envelope) failed() bool {
	start := e.Offset()
	status := e.Name()
	if status != "succeeded" && status != "failed" {
		e.Seek(start)
		e.Expected("succeeded or failed")
	}
	return status == "failed"
}
