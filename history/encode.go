package history

import (
	"headwater/history/internal/wire"
	"headwater/lineage"
)

// Encode returns event as one line of JSON, without a line break. Free text is
// cleaned and cut. An event that Decode would refuse gives a *lineage.RejectError.
func Encode(event *Event) ([]byte, error) {
	if err := event.validate(); err != nil {
		return nil, err
	}
	e := wire.Encoder{Data: make([]byte, 0, 1024)}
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
	encodeDetails(&e, &event.Details)
	e.Heartbeat(event.Heartbeat)
	e.BlindSpots(event.BlindSpots)
	e.Snapshot(event.Snapshot)
	e.Dependents(event.Dependents, event.Namespace)
	e.Annotations(event.Annotations, event.Namespace)
	e.Catalog(event.Catalog, event.Namespace)
	if event.Plan != nil {
		e.Key("plan").Plan(event.Plan, event.Namespace)
		e.Expressions(event.Plan)
	}
	e.Close('}')
	if len(e.Data) > lineage.MaxRecordBytes {
		return nil, tooLarge(len(e.Data))
	}
	return e.Data, nil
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
	if e.Plan == nil {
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
