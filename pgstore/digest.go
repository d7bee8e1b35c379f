package pgstore

import (
	"cmp"
	"encoding/json"
	"slices"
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

// digestOf takes the places in the order of the statement's earlier repeats too.
func digestOf(s *lineage.Statement, earlier []lineage.Order, fromRun bool) (digest, error) {
	tenant, by := tenantOf(s), producerOf(s)
	p := footprintOf(s, fromRun)
	process, err := processOf(s)
	if err != nil {
		return digest{}, err
	}
	catalog := catalogObservations(tenant, s.Catalog)
	before, content := markBefore(s.Order), contentHash(process, p, catalog)
	planAt := stampOf(before, planRank, content)
	for i := range p.mentions {
		p.mentions[i].at, p.mentions[i].by = planAt, by
	}
	for i := range catalog {
		catalog[i].at, catalog[i].by = stampOf(before, catalogRank, content), by
	}

	seen := seenJob{at: planAt, lastSeen: s.Time.Truncate(time.Microsecond), process: withOrigin(process, s)}
	first := s.Order
	for _, order := range earlier {
		if order.Compare(first) < 0 {
			first = order
		}
	}
	seen.firstSeen = first.Time.Truncate(time.Microsecond)
	if by.followsValues {
		seen.runs = runsOf(s.Order, earlier)
	}

	d := digest{jobs: make([]seenJob, len(p.jobs))}
	d.observations = slices.Concat(p.mentions, catalog, earlierMentions(p.mentions, first, earlier))
	for i, j := range p.jobs {
		d.jobs[i] = seen
		d.jobs[i].job = j
		if len(j.reasons) > 0 {
			d.jobs[i].runs = nil
			d.jobs[i].scopeGaps(s)
		}
	}
	for _, handle := range s.Withdrawn {
		d.withdrawn, d.through = append(d.withdrawn, handleKey(tenant, handle)), markThrough(s.Order)
	}
	return d, nil
}

func runsOf(newest lineage.Order, earlier []lineage.Order) timeline {
	runs := make(timeline, len(earlier))
	for i, order := range earlier {
		at := markBefore(order)
		runs[i] = period{at, at}
	}
	return runs.union(moment(markBefore(newest)))
}

// earlierMentions returns what a statement's earlier repeats add to its objects' pasts:
// how long each has had its name, and when values left a target.
func earlierMentions(mentions []observation, first lineage.Order, earlier []lineage.Order) []observation {
	if len(earlier) == 0 {
		return nil
	}
	var all []observation
	for _, mention := range mentions {
		orders := []lineage.Order{first}
		if mention.retires && mention.by.followsValues {
			orders = earlier
		}
		for _, order := range orders {
			mention.at, mention.columns = stampOf(markBefore(order), planRank, key{}), nil
			all = append(all, mention)
		}
	}
	return all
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
		f = f.key(j.plainShape)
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

const processTime = "2006-01-02T15:04:05.999999Z07:00"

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
		s.QueryID, s.Time.UTC().Format(processTime), nullableText(s.User), nullableText(s.QueryHash),
		kind, nullableText(s.QueryText), s.DurationMS, s.WrittenRows, s.ScanRows, nullableText(s.Application),
		cmp.Or(s.Evidence, lineage.Committed), kind,
	})
	if err != nil {
		return nil, &lineage.RejectError{
			Class: lineage.Refused, Reason: "the statement's details cannot be stored: " + err.Error(),
		}
	}
	return process, nil
}

// withOrigin adds to a process the keys that have no part in contentHash, which is a stored format.
func withOrigin(process []byte, s *lineage.Statement) []byte {
	more, _ := json.Marshal(struct { // strings always marshal
		Origin  lineage.Origin `json:"origin"`
		Routine string         `json:"routine,omitempty"`
	}{cmp.Or(s.Origin, lineage.FromNative), s.Routine})
	return slices.Concat(process[:len(process)-len("}")], []byte(","), more[len("{"):])
}

func nullableText(s string) any {
	if s == "" {
		return nil
	}
	return s
}
