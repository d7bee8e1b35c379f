package pgstore

import (
	"cmp"
	"encoding/json"
	"slices"

	"headwater/lineage"
)

// A footprint is a statement's lineage in the form that the tables hold.
type footprint struct {
	jobs []*job
	// mentions lack only their stamps and their producer.
	mentions []observation
}

func footprintOf(s *lineage.Statement, fromRuns bool) footprint {
	l := s.Lineage
	if l == nil {
		return footprint{}
	}
	mentions := len(l.Mentions)
	for i := range l.Targets {
		mentions += 1 + len(l.Targets[i].Sources)
	}
	p := footprint{mentions: make([]observation, 0, mentions)}
	for i := range l.Targets {
		p.addTarget(newTargetJobs(s, &l.Targets[i], fromRuns))
	}
	for i := range l.Mentions {
		r := refer(tenantOf(s), &l.Mentions[i])
		p.mentions = append(p.mentions, observation{reference: r, columns: indexColumns(r).columns})
	}
	return p
}

func (p *footprint) addTarget(t *targetJobs) {
	for i := range t.target.Sources {
		p.mentions = append(p.mentions, t.addSource(&t.target.Sources[i]))
	}
	t.addGaps()
	for _, j := range t.jobs {
		j.seal()
		j.expressions = expressionsOf(j, t.target.Expressions)
	}
	p.jobs = append(p.jobs, t.jobs...)
	p.mentions = append(p.mentions,
		observation{reference: t.blank.of, columns: t.columns.columns, retires: t.target.Retires, copies: t.copies})
}

// targetJobs makes the jobs of one target: one for the edges of each handle, and one for its gaps.
type targetJobs struct {
	statement *lineage.Statement
	target    *lineage.Target
	columns   *columnIndex
	// blank is what all of them share.
	blank  job
	jobs   []*job
	copies []columnCopy
}

func newTargetJobs(s *lineage.Statement, target *lineage.Target, fromRuns bool) *targetJobs {
	r, by := refer(tenantOf(s), &target.Relation), producerOf(s)
	blank := job{
		jobKey: jobKey{target: r.address}, of: r, by: by, rank: rankOfEdge + rankOf(by.origin),
		kind: s.Lineage.Kind, fromRuns: fromRuns,
	}
	if by.followsValues && len(target.Sources) > 0 {
		blank.fill = target.Fill(s.WorkTables)
	}
	return &targetJobs{statement: s, target: target, columns: indexColumns(r), blank: blank}
}

// addSource adds the edge from a source, if there is one, and returns the source's mention.
func (t *targetJobs) addSource(s *lineage.Source) observation {
	source := refer(t.blank.of.tenant, &s.Relation)
	sourceColumns := indexColumns(source)
	e := t.newEdge(s, source, sourceColumns)
	if s.Relation.SameObject(&t.target.Relation) {
		e = t.edgeWithin(s)
	}
	if len(e.flows)+len(e.indirectFlows) > 0 || e.objectOnly {
		j := t.jobWith(s.Handle)
		j.edges = append(j.edges, e)
	}
	return observation{reference: source, columns: sourceColumns.columns}
}

func (t *targetJobs) jobWith(handle string) *job {
	if i := slices.IndexFunc(t.jobs, func(j *job) bool { return j.handleText == handle }); i >= 0 {
		return t.jobs[i]
	}
	j := new(t.blank)
	j.handle, j.handleText = handleKey(j.of.tenant, handle), handle
	if handle == "" {
		j.edges = make([]edge, 0, len(t.target.Sources))
	}
	t.jobs = append(t.jobs, j)
	return j
}

func (t *targetJobs) newEdge(s *lineage.Source, source reference, sourceColumns *columnIndex) edge {
	l := t.statement.Lineage
	e := edge{of: source, source: source.nameKey, objectOnly: s.ObjectEdge, followsRebuilds: l.FollowRebuilds}
	byID := source.HasIDAddress() && (l.Kind != lineage.CreateView || l.ViewsBindIDs)
	if byID {
		e.source, e.sourceID = source.address, source.addressID()
		if l.FollowRebuilds {
			e.heir = source.nameKey
		}
	}
	if t.blank.by.followsValues {
		// It must outlast its source's purge too, to give its bridges.
		e.followsRebuilds, e.fills = true, lineage.FillsOf(&s.Relation, t.statement.WorkTables)
	}
	e.sources = sourceColumns.list(len(s.Columns), byID, func(i int) string { return s.Columns[i].Source })
	e.targets = t.columns.list(len(s.Columns), true, func(i int) string { return s.Columns[i].Target })
	e.indirect = sourceColumns.list(len(s.Indirect), byID, func(i int) string { return s.Indirect[i].Source })
	e.flows, e.indirectFlows = make([]int16, len(s.Columns)), make([]int16, len(s.Indirect))
	for i, pair := range s.Columns {
		e.flows[i] = flowCodes[cmp.Or(pair.Flow, lineage.Transformation)]
	}
	for i, use := range s.Indirect {
		e.indirectFlows[i] = flowCodes[use.Flow]
	}
	return e
}

// edgeWithin returns the edge from the target to itself, as in UPDATE t SET y = f(x). It
// has pairs only if the statement follows values, and never one of a column with itself.
func (t *targetJobs) edgeWithin(s *lineage.Source) edge {
	if !t.blank.by.followsValues || t.blank.kind == lineage.CreateView {
		return edge{}
	}
	pairs := slices.DeleteFunc(slices.Clone(s.Columns), func(c lineage.ColumnEdge) bool { return c.Source == c.Target })
	e := t.newEdge(&lineage.Source{Columns: pairs}, t.blank.of, t.columns)
	e.heir = key{}
	sources := t.countSources()
	for i, name := range e.targets.names {
		if from, to := e.sources.ids[i], e.targets.ids[i]; from != "" && to != "" && sources[name] == 1 {
			t.copies = append(t.copies, columnCopy{lineage.ID(from), lineage.ID(to), e.sources.names[i]})
		}
	}
	return e
}

// countSources says from how many columns each written one takes values.
func (t *targetJobs) countSources() map[string]int {
	counts := map[string]int{}
	for i := range t.target.Sources {
		for _, pair := range t.target.Sources[i].Columns {
			counts[pair.Target]++
		}
	}
	return counts
}

func (t *targetJobs) addGaps() {
	gaps := t.target.Gaps
	if len(gaps) == 0 {
		return
	}
	j := new(t.blank)
	j.fill, j.handle, j.handleText = "", handleKey(j.of.tenant, t.target.GapsHandle), t.target.GapsHandle
	j.gaps = t.columns.list(len(gaps), true, func(i int) string { return gaps[i].Column })
	for _, gap := range gaps {
		j.reasons = append(j.reasons, cmp.Or(gap.Reason, "unknown"))
	}
	t.jobs = append(t.jobs, j)
}

// expressionsOf returns the expressions of the columns that j has pairs for, as _expression reads them.
func expressionsOf(j *job, byName map[string]string) []byte {
	if len(byName) == 0 {
		return nil
	}
	expressions := map[string]string{}
	for i := range j.edges {
		written := &j.edges[i].targets
		for k, name := range written.names {
			switch text := byName[name]; {
			case text == "":
			case written.ids[k] != "":
				expressions["#"+written.ids[k]] = text
			default:
				expressions["."+name] = text
			}
		}
	}
	encoded, _ := json.Marshal(expressions) // strings always marshal
	return encoded
}
