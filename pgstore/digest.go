package pgstore

import (
	"cmp"
	"encoding/json"
	"time"

	"headwater/lineage"
)

// A digest is one statement in the form that the tables hold, with its stamps.
type digest struct {
	observations []observation
	jobs         []seenJob
	// What has one of these handles and is stamped below through is withdrawn.
	withdrawn []key
	through   stamp
}

func digestOf(s *lineage.Statement, firstSeen time.Time, fromRun bool) (digest, error) {
	tenant := tenantOf(s)
	var p footprint
	if s.Lineage != nil {
		p = footprintOf(tenant, s.Lineage, fromRun)
	}
	process, err := processOf(s)
	if err != nil {
		return digest{}, err
	}
	catalog := catalogObservations(tenant, s.Catalog)
	before, content := markBefore(s.Order), contentHash(process, p, catalog)
	planAt := stampOf(before, planRank, content)
	for i := range p.mentions {
		p.mentions[i].at = planAt
	}
	for i := range catalog {
		catalog[i].at = stampOf(before, catalogRank, content)
	}

	d := digest{observations: append(p.mentions, catalog...), jobs: make([]seenJob, len(p.jobs))}
	for i, j := range p.jobs {
		d.jobs[i] = seenJob{j, planAt, firstSeen.Truncate(time.Microsecond), s.Time.Truncate(time.Microsecond), process}
		if len(j.reasons) > 0 {
			d.jobs[i].scopeGaps(s)
		}
	}
	for _, handle := range s.Withdrawn {
		d.withdrawn, d.through = append(d.withdrawn, handleKey(tenant, handle)), markThrough(s.Order)
	}
	return d, nil
}

func tenantOf(s *lineage.Statement) string { return cmp.Or(s.Tenant, lineage.Default) }

func catalogObservations(tenant string, catalog []lineage.CatalogChange) []observation {
	var observations []observation
	for i := range catalog {
		op, r := catalog[i].Op, refer(tenant, &catalog[i].Relation)
		if r.Skipped() || r.Kind == lineage.Stream {
			continue
		}
		if op == lineage.Drop && (r.Kind == lineage.View || r.Transient) {
			op = lineage.Purge
		}
		observations = append(observations, observation{reference: r, op: op, columns: indexColumns(r).columns})
	}
	return observations
}

// contentHash decides between events that have equal keys.
func contentHash(process []byte, p footprint, catalog []observation) key {
	f := append(make(fields, 0, 4096), process...)
	for _, j := range p.jobs {
		f = f.key(j.shape)
	}
	for _, observations := range [][]observation{p.mentions, catalog} {
		for i := range observations {
			seen := &observations[i]
			f = f.relation(seen.reference).text(string(seen.op)).text(string(seen.Kind))
			f = f.flag(seen.columns == nil).columns(seen.columns)
		}
	}
	return f.sum()
}

// processOf returns the JSON that answers show as an edge's process.
func processOf(s *lineage.Statement) ([]byte, error) {
	var kind lineage.EdgeKind
	if s.Lineage != nil {
		kind = s.Lineage.Kind
	}
	process, err := json.Marshal(struct {
		QueryID     string           `json:"query_id"`
		UpdatedOn   string           `json:"updated_on"`
		User        any              `json:"user_name"`
		QueryHash   any              `json:"query_parameterized_hash"`
		LineageKind lineage.EdgeKind `json:"lineage_kind"`
		QueryText   any              `json:"query_text"`
		DurationMS  *float64         `json:"query_duration_ms"`
		WrittenRows *int64           `json:"written_rows"`
		ScanRows    *int64           `json:"scan_rows"`
		Application any              `json:"application"`
		Evidence    lineage.Evidence `json:"evidence"`
		EdgeKind    lineage.EdgeKind `json:"edge_kind"`
	}{
		s.QueryID, s.Time.UTC().Format("2006-01-02T15:04:05.999999Z07:00"), nullableText(s.User), nullableText(s.QueryHash),
		kind, nullableText(s.QueryText), s.DurationMS, s.WrittenRows, s.ScanRows, nullableText(s.Application),
		cmp.Or(s.Evidence, lineage.Committed), kind,
	})
	if err != nil {
		return nil, &lineage.RejectError{Class: lineage.Refused, Reason: "the statement's details cannot be stored: " + err.Error()}
	}
	return process, nil
}

func nullableText(s string) any {
	if s == "" {
		return nil
	}
	return s
}
