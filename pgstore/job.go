package pgstore

import (
	"cmp"
	"slices"

	"headwater/lineage"
)

// The codes that the tables store. See _kind_name and _flow_name.
var (
	kindCodes = map[lineage.EdgeKind]int16{lineage.DML: 1, lineage.CTAS: 2, lineage.CreateView: 3}
	flowCodes = map[lineage.Flow]int16{
		lineage.Identity: 1, lineage.Transformation: 2, lineage.Aggregation: 3,
		lineage.Filter: 4, lineage.Join: 5, lineage.GroupBy: 6, lineage.Sort: 7, lineage.Reference: 8,
	}
)

type jobKey struct{ target, shape key }

// A job is one way of writing one target: all that repeats of a statement share.
// It has edges or gaps, never both, so that a gap outlasts a change of sources
// without being stored again.
type job struct {
	jobKey
	of         reference
	kind       lineage.EdgeKind
	handle     key
	handleText string
	fromRuns   bool
	edges      []edge
	gaps       columnList
	reasons    []string
}

// An edge is what one job takes from one source.
type edge struct {
	of                          reference
	source, heir                key
	sourceID                    string // empty if the edge goes by its source's name
	objectOnly, followsRebuilds bool
	sources, targets, indirect  columnList
	flows, indirectFlows        []int16
}

// A columnList names columns as a statement saw them. "" stands for no name or no ID.
type columnList struct{ names, ids []string }

func (f fields) list(l columnList, flows []int16) fields {
	f = f.number(len(l.names))
	for i, name := range l.names {
		f = f.text(name).text(l.ids[i])
	}
	for _, flow := range flows {
		f = append(f, byte(flow))
	}
	return f
}

// A columnIndex finds the columns of a relation that edges name. One that the
// relation does not list is added, or its edges could never be shown.
type columnIndex struct {
	columns   []lineage.Column
	positions map[string]int
}

func indexColumns(r reference) *columnIndex {
	if r.Kind == lineage.Stage {
		return &columnIndex{}
	}
	return &columnIndex{columns: addressedColumns(r)}
}

// addressedColumns returns r's columns without the IDs that do not count.
func addressedColumns(r reference) []lineage.Column {
	if r.hasColumnIDs() || !slices.ContainsFunc(r.Columns, func(c lineage.Column) bool { return c.ID != "" }) {
		return slices.Clip(r.Columns)
	}
	columns := slices.Clone(r.Columns)
	for i := range columns {
		columns[i].ID = ""
	}
	return columns
}

func (x *columnIndex) find(name string) int {
	const worthAMap = 48
	if len(x.columns) < worthAMap {
		return slices.IndexFunc(x.columns, func(c lineage.Column) bool { return c.Name == name })
	}
	if x.positions == nil {
		x.positions = make(map[string]int, len(x.columns))
		for i, column := range x.columns {
			x.positions[column.Name] = i
		}
	}
	if i, found := x.positions[name]; found {
		return i
	}
	x.positions[name] = len(x.columns)
	return -1
}

// list returns the n columns that name gives, with their IDs if withIDs is set.
func (x *columnIndex) list(n int, withIDs bool, name func(int) string) columnList {
	both := make([]string, 2*n)
	l := columnList{names: both[:n], ids: both[n:]}
	for i := range n {
		if l.names[i] = name(i); l.names[i] == "" {
			continue
		}
		if position := x.find(l.names[i]); position < 0 {
			x.columns = append(x.columns, lineage.Column{Name: l.names[i]})
		} else if withIDs {
			l.ids[i] = string(x.columns[position].ID)
		}
	}
	return l
}

// A footprint is a statement's lineage in the form that the tables hold.
type footprint struct {
	jobs []*job
	// mentions lack only their stamps.
	mentions []observation
}

func footprintOf(tenant string, l *lineage.QueryLineage, fromRuns bool) footprint {
	mentions := len(l.Mentions)
	for i := range l.Targets {
		mentions += 1 + len(l.Targets[i].Sources)
	}
	p := footprint{mentions: make([]observation, 0, mentions)}
	for i := range l.Targets {
		p.addTarget(tenant, l, &l.Targets[i], fromRuns)
	}
	for i := range l.Mentions {
		r := refer(tenant, &l.Mentions[i])
		p.mentions = append(p.mentions, observation{reference: r, columns: indexColumns(r).columns})
	}
	return p
}

func (p *footprint) addTarget(tenant string, l *lineage.QueryLineage, t *lineage.Target, fromRuns bool) {
	target := refer(tenant, &t.Relation)
	targetColumns := indexColumns(target)
	blank := job{jobKey: jobKey{target: target.address}, of: target, kind: l.Kind, fromRuns: fromRuns}
	first := len(p.jobs)
	for i := range t.Sources {
		s := &t.Sources[i]
		source := refer(tenant, &s.Relation)
		sourceColumns := indexColumns(source)
		e := newEdge(l, s, source, sourceColumns, targetColumns)
		p.mentions = append(p.mentions, observation{reference: source, columns: sourceColumns.columns})
		if s.Relation.SameObject(&t.Relation) || len(e.flows)+len(e.indirectFlows) == 0 && !e.objectOnly {
			continue
		}
		at := slices.IndexFunc(p.jobs[first:], func(j *job) bool { return j.handleText == s.Handle })
		if at < 0 {
			at, p.jobs = len(p.jobs)-first, append(p.jobs, new(blank))
			if s.Handle == "" {
				p.jobs[first+at].edges = make([]edge, 0, len(t.Sources))
			}
		}
		j := p.jobs[first+at]
		j.handle, j.handleText, j.edges = handleKey(tenant, s.Handle), s.Handle, append(j.edges, e)
	}
	if len(t.Gaps) > 0 {
		j := new(blank)
		j.gaps = targetColumns.list(len(t.Gaps), true, func(i int) string { return t.Gaps[i].Column })
		for _, gap := range t.Gaps {
			j.reasons = append(j.reasons, cmp.Or(gap.Reason, "unknown"))
		}
		p.jobs = append(p.jobs, j)
	}
	for _, j := range p.jobs[first:] {
		j.seal()
	}
	p.mentions = append(p.mentions, observation{reference: target, columns: targetColumns.columns, retires: t.Retires})
}

func newEdge(l *lineage.QueryLineage, s *lineage.Source, source reference, sourceColumns, targetColumns *columnIndex) edge {
	e := edge{of: source, source: source.nameKey, objectOnly: s.ObjectEdge, followsRebuilds: l.FollowRebuilds}
	byID := source.HasIDAddress() && (l.Kind != lineage.CreateView || l.ViewsBindIDs)
	if byID {
		e.source, e.sourceID = source.address, source.addressID()
		if l.FollowRebuilds {
			e.heir = source.nameKey
		}
	}
	e.sources = sourceColumns.list(len(s.Columns), byID, func(i int) string { return s.Columns[i].Source })
	e.targets = targetColumns.list(len(s.Columns), true, func(i int) string { return s.Columns[i].Target })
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

// seal computes the job's shape.
func (j *job) seal() {
	slices.SortStableFunc(j.edges, func(a, b edge) int { return cmp.Compare(a.of.qualified, b.of.qualified) })
	f := make(fields, 0, 2048).text(string(j.kind)).relation(j.of).text(j.handleText).flag(j.fromRuns).list(j.gaps, nil)
	for _, reason := range j.reasons {
		f = f.text(reason)
	}
	for i := range j.edges {
		e := &j.edges[i]
		f = f.text(e.of.namespace).text(e.of.qualified).text(e.sourceID).flag(e.objectOnly).flag(e.followsRebuilds)
		f = f.list(e.sources, e.flows).list(e.targets, nil).list(e.indirect, e.indirectFlows)
	}
	j.shape = f.sum()
}
