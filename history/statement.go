package history

import (
	"math"

	"headwater/history/internal/wire"
	"headwater/lineage"
)

// Statement returns e in the form that the store takes, given the lineage of
// its plan, or nil. A failed event gives a statement that changes nothing.
func (e *Event) Statement(extracted *lineage.QueryLineage) lineage.Statement {
	statement := lineage.Statement{Tenant: e.Tenant, Order: e.Order, Details: e.Details}
	if !e.Failed {
		statement.Lineage, statement.Catalog, statement.Annotations = extracted, e.Catalog, e.Annotations
		statement.Dependents, statement.BlindSpots, statement.Snapshot = e.Dependents, e.BlindSpots, e.Snapshot
	}
	return statement
}

// statesFacts reports whether e has something to store beside a plan's lineage and a heartbeat.
func (e *Event) statesFacts() bool {
	return len(e.Catalog) > 0 || len(e.Dependents) > 0 || len(e.BlindSpots) > 0 || e.Snapshot != nil ||
		len(e.Annotations) > 0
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
		return lineage.Invalidf("/event_time", "is unset or outside the years 1 to 9999: expected %s", wire.TimeExpected)
	case e.Evidence != "" && e.Evidence != lineage.Committed && e.Evidence != lineage.Unverified && e.Evidence != lineage.Unexecuted:
		return lineage.Invalidf("/evidence", "is %.40q: expected committed, unverified or unexecuted", e.Evidence)
	case e.DurationMS != nil && (math.IsNaN(*e.DurationMS) || math.IsInf(*e.DurationMS, 0)):
		return lineage.Invalidf("/duration_ms", "is %v: expected a finite number", *e.DurationMS)
	case e.Origin != "" && !e.Origin.Known():
		return lineage.Invalidf("/origin", "is %.40q: expected one of %v", e.Origin, lineage.Origins)
	}
	if e.Heartbeat != nil {
		if err := e.Heartbeat.Check(); err != nil {
			return err.Under("heartbeat")
		}
	}
	if e.Snapshot != nil {
		if err := e.Snapshot.Check(); err != nil {
			return err.Under("catalog_snapshot")
		}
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
		beat.Tenant, beat.Namespace, beat.Origin, beat.Time = e.Tenant, e.Namespace, e.Origin, e.Time
	}
	for i := range e.Dependents {
		dependent := &e.Dependents[i]
		dependent.Namespace = e.Namespace
		options.place(dependent.Rebuilds, e.Namespace)
		for j := range dependent.Uses {
			options.place(&dependent.Uses[j].Relation, e.Namespace)
		}
	}
	for i := range e.Annotations {
		options.place(&e.Annotations[i].Relation, e.Namespace)
	}
	for i := range e.BlindSpots {
		e.BlindSpots[i].Namespace = e.Namespace
	}
	if e.Snapshot != nil {
		e.Snapshot.Namespace = e.Namespace
	}
	return nil
}
