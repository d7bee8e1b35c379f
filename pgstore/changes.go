package pgstore

import (
	"cmp"
	"encoding/json"
	"time"

	"headwater/lineage"
)

// changes are what a batch's statements come to, with their repeats merged.
type changes struct {
	observations []observation
	jobs         map[jobKey]*seenJob
	withdrawn    map[key]stamp
}

// A seenJob is a job with the newest statement that did it.
type seenJob struct {
	*job
	at                  stamp
	firstSeen, lastSeen time.Time
	process             []byte
}

// gather merges the records' statements. Of those that share their lineage and
// do nothing else, only the newest can matter.
func gather(records []lineage.Record) (*changes, error) {
	type repeat struct {
		tenant  string
		lineage *lineage.QueryLineage
	}
	type span struct {
		newest    *lineage.Statement
		firstSeen time.Time
	}
	var (
		spans   []span
		repeats = map[repeat]int{}
	)
	for i := range records {
		for j := range records[i].Statements {
			s := &records[i].Statements[j]
			alike := repeat{s.Tenant, s.Lineage}
			onlyLineage := len(s.Catalog)+len(s.Withdrawn) == 0
			at, isRepeat := repeats[alike]
			if !onlyLineage || !isRepeat || s.Compare(spans[at].newest.Order) == 0 {
				if onlyLineage {
					repeats[alike] = len(spans)
				}
				spans = append(spans, span{s, s.Time})
				continue
			}
			if s.Compare(spans[at].newest.Order) > 0 {
				spans[at].newest = s
			}
			if s.Time.Before(spans[at].firstSeen) {
				spans[at].firstSeen = s.Time
			}
		}
	}
	c := &changes{jobs: make(map[jobKey]*seenJob, len(spans)), withdrawn: map[key]stamp{}}
	for _, span := range spans {
		if _, err := c.add(span.newest, span.firstSeen, false); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// add merges one statement, and returns its own jobs.
func (c *changes) add(s *lineage.Statement, firstSeen time.Time, fromRun bool) ([]seenJob, error) {
	tenant := tenantOf(s)
	var p footprint
	if s.Lineage != nil {
		p = footprintOf(tenant, s.Lineage, fromRun)
	}
	process, err := processOf(s)
	if err != nil {
		return nil, err
	}
	catalog := catalogObservations(tenant, s.Catalog)
	before, content := markBefore(s.Order), contentHash(process, p, catalog)

	planAt := stampOf(before, planRank, content)
	c.observe(p.mentions, planAt)
	if len(catalog) > 0 {
		c.observe(catalog, stampOf(before, catalogRank, content))
	}
	for _, handle := range s.Withdrawn {
		k := handleKey(tenant, handle)
		c.withdrawn[k] = max(c.withdrawn[k], markThrough(s.Order))
	}
	own := make([]seenJob, len(p.jobs))
	for i, j := range p.jobs {
		own[i] = seenJob{j, planAt, firstSeen.Truncate(time.Microsecond), s.Time.Truncate(time.Microsecond), process}
		c.addJob(own[i])
	}
	return own, nil
}

func (c *changes) observe(observations []observation, at stamp) {
	for _, seen := range observations {
		seen.at = at
		c.observations = append(c.observations, seen)
	}
}

func (c *changes) addJob(j seenJob) {
	known := c.jobs[j.jobKey]
	if known == nil {
		c.jobs[j.jobKey] = &j
		return
	}
	if j.at > known.at {
		known.at, known.lastSeen, known.process = j.at, j.lastSeen, j.process
	}
	if j.firstSeen.Before(known.firstSeen) {
		known.firstSeen = j.firstSeen
	}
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
	f := append(make(fields, 0, len(process)+2048), process...)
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
