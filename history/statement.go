package history

import (
	"math"

	"headwater/lineage"
)

// Statement returns e in the form that the store takes, given the lineage of
// its plan, or nil. A failed event gives a statement that changes nothing.
func (e *Event) Statement(extracted *lineage.QueryLineage) lineage.Statement {
	statement := lineage.Statement{Tenant: e.Tenant, Order: e.Order, Details: e.Details}
	if !e.Failed {
		statement.Lineage, statement.Catalog = extracted, e.Catalog
	}
	return statement
}

// check validates the envelope's own fields.
func (e *Event) check() *lineage.RejectError {
	for _, name := range [...]struct{ field, value string }{{"query_id", e.QueryID}, {"tenant", e.Tenant}, {"namespace", e.Namespace}} {
		if err := lineage.CheckName(name.value); err != nil {
			return err.Under(name.field)
		}
	}
	switch year := e.Time.UTC().Year(); {
	case e.QueryID == "":
		return lineage.Invalidf("/query_id", "is empty: expected a string that identifies the statement")
	case e.Time.IsZero() || year < 1 || year > 9999:
		return lineage.Invalidf("/event_time", "is unset or outside the years 1 to 9999: expected %s", timeExpected)
	case e.Evidence != "" && e.Evidence != lineage.Committed && e.Evidence != lineage.Unverified && e.Evidence != lineage.Unexecuted:
		return lineage.Invalidf("/evidence", "is %.40q: expected committed, unverified or unexecuted", e.Evidence)
	case e.DurationMS != nil && (math.IsNaN(*e.DurationMS) || math.IsInf(*e.DurationMS, 0)):
		return lineage.Invalidf("/duration_ms", "is %v: expected a finite number", *e.DurationMS)
	case e.Heartbeat == nil:
		return nil
	case e.Heartbeat.Interval < 0 || e.Heartbeat.Interval > maxHeartbeatInterval:
		return lineage.Invalidf("/heartbeat/interval_ms", "is out of range: expected 0 to %d", maxHeartbeatInterval.Milliseconds())
	}
	if err := lineage.CheckName(e.Heartbeat.Source); err != nil {
		return err.Under("heartbeat", "source")
	}
	return nil
}

// complete fills in what a decoded envelope leaves to its defaults.
func (e *Event) complete(options Options) (err error) {
	if e.Tenant, err = options.tenantOf(e.Tenant); err != nil {
		return err
	}
	e.Namespace = options.namespaceOf(e.Namespace)
	if e.Evidence == "" {
		e.Evidence = lineage.Committed
	}
	for i := range e.Catalog {
		options.place(&e.Catalog[i].Relation, e.Namespace)
	}
	if beat := e.Heartbeat; beat != nil {
		beat.Tenant, beat.Namespace, beat.Time = e.Tenant, e.Namespace, e.Time
	}
	return nil
}
