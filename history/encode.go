package history

import (
	"time"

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
	e.Key("event_time").Quote(event.Time.UTC().Truncate(time.Microsecond).Format(time.RFC3339Nano))
	if event.Sequence != 0 {
		e.Key("sequence").Int(event.Sequence)
	}
	e.Optional("tenant", event.Tenant)
	e.Optional("namespace", event.Namespace)
	if event.Failed {
		e.Key("status").Quote("failed")
	}
	encodeDetails(&e, &event.Details)
	if beat := event.Heartbeat; beat != nil {
		e.Key("heartbeat").Open('{')
		e.Optional("source", beat.Source)
		// Rounding up keeps a short interval from meaning "stopped".
		e.Key("interval_ms").Int((beat.Interval + time.Millisecond - 1).Milliseconds())
		e.Close('}')
	}
	e.Catalog(event.Catalog, event.Namespace)
	if event.Plan != nil {
		e.Key("plan").Plan(event.Plan, event.Namespace)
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
	if e.Plan == nil {
		return nil
	}
	return e.Plan.Validate()
}

func encodeDetails(e *wire.Encoder, details *lineage.Details) {
	e.Optional("evidence", string(details.Evidence))
	e.Optional("user", lineage.CleanText(details.User, lineage.MaxNameBytes))
	e.Optional("application", lineage.CleanText(details.Application, lineage.MaxNameBytes))
	e.Optional("query_text", lineage.CleanText(details.QueryText, lineage.MaxQueryTextBytes))
	e.Optional("query_hash", lineage.CleanText(details.QueryHash, lineage.MaxNameBytes))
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
