package history

import (
	"bytes"
	"sync"

	"headwater/history/internal/wire"
	"headwater/history/plan"
	"headwater/lineage"
)

// Encode returns event as one line of JSON, without a line break. Free text is
// cleaned and cut. An event that Decode would refuse gives a *lineage.RejectError.
func Encode(event *Event) ([]byte, error) {
	if err := event.validate(); err != nil {
		return nil, err
	}
	e := encoders.Get().(*wire.Encoder)
	e.Data = e.Data[:0]
	e.Open('{')
	e.Key("version").Int(currentVersion)
	e.Key("query_id").Quote(event.QueryID)
	e.Time("event_time", event.Time)
	if event.Sequence != 0 {
		e.Key("sequence").Int(event.Sequence)
	}
	e.Optional("tenant", event.Tenant)
	e.Optional("namespace", event.Namespace)
	if event.Failed {
		e.Key("status").Quote("failed")
	}
	encodeDetails(e, &event.Details)
	e.Heartbeat(event.Heartbeat)
	e.BlindSpots(event.BlindSpots)
	e.Snapshot(event.Snapshot)
	e.Dependents(event.Dependents, event.Namespace)
	e.Annotations(event.Annotations, event.Namespace)
	e.Catalog(event.Catalog, event.Namespace)
	if event.hasEncodedPlan() {
		e.Data = append(append(e.Data, ','), event.Encoded.JSON...)
	} else if event.Plan != nil {
		encodePlan(e, event.Plan, event.Namespace)
	}
	e.Close('}')
	if len(e.Data) > lineage.MaxRecordBytes {
		return nil, tooLarge(len(e.Data))
	}
	defer encoders.Put(e)
	return bytes.Clone(e.Data), nil
}

// encoders spare each event the growing of a buffer.
var encoders = sync.Pool{New: func() any { return new(wire.Encoder) }}

// An EncodedPlan is a valid plan that has been written once, for any number of events. It must not change afterwards.
type EncodedPlan struct {
	plan      *plan.Plan
	namespace string
	// JSON is the members of an event that hold it. Equal plans give equal bytes.
	JSON []byte
}

// EncodePlan writes p for events of a namespace. An invalid one gives a *lineage.RejectError.
func EncodePlan(p *plan.Plan, namespace string) (*EncodedPlan, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	e := encoders.Get().(*wire.Encoder)
	defer encoders.Put(e)
	e.Data = e.Data[:0]
	encodePlan(e, p, namespace)
	return &EncodedPlan{plan: p, namespace: namespace, JSON: bytes.Clone(e.Data)}, nil
}

func encodePlan(e *wire.Encoder, p *plan.Plan, namespace string) {
	e.Key("plan").Plan(p, namespace)
	e.Expressions(p)
}

func (e *Event) hasEncodedPlan() bool {
	return e.Encoded != nil && e.Encoded.plan == e.Plan && e.Encoded.namespace == e.Namespace
}

func (e *Event) validate() error {
	if err := e.check(); err != nil {
		return err
	}
	for i := range e.Catalog {
		if err := e.Catalog[i].Check(); err != nil {
			return err.Under("catalog", i)
		}
	}
	for i := range e.Dependents {
		if err := e.Dependents[i].Check(); err != nil {
			return err.Under("dependents", i)
		}
	}
	for i := range e.BlindSpots {
		if err := e.BlindSpots[i].Check(); err != nil {
			return err.Under("blind_spots", i)
		}
	}
	for i := range e.Annotations {
		if err := e.Annotations[i].Check(); err != nil {
			return err.Under("relation_annotations", i)
		}
	}
	if e.Plan == nil || e.hasEncodedPlan() {
		return nil
	}
	return e.Plan.Validate()
}

func encodeDetails(e *wire.Encoder, details *lineage.Details) {
	e.Optional("origin", string(details.Origin))
	e.Flag("follow_values", details.FollowValues)
	e.Label("job_name", details.Job)
	e.Label("routine", details.Routine)
	e.Labels("named_tables", details.Named)
	e.WorkTables(details.WorkTables)
	e.Optional("evidence", string(details.Evidence))
	e.Label("user", details.User)
	e.Label("application", details.Application)
	e.Optional("query_text", lineage.CleanText(details.QueryText, lineage.MaxQueryTextBytes))
	e.Label("query_hash", details.QueryHash)
	if details.DurationMS != nil {
		e.Key("duration_ms").Float(*details.DurationMS)
	}
	if details.WrittenRows != nil {
		e.Key("written_rows").Int(*details.WrittenRows)
	}
	if details.ScanRows != nil {
		e.Key("scan_rows").Int(*details.ScanRows)
	}
}
