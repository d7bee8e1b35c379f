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
	// plainShape is the shape that it would have as a native event's.
	plainShape key
	of         reference
	by         producer
	rank       int16
	kind       lineage.EdgeKind
	handle     key
	handleText string
	fromRuns   bool
	edges      []edge
	gaps       columnList
	reasons    []string
	// expressions is _job.expressions. It has no part in the shape.
	expressions []byte
	// fill is its statement's [lineage.Target.Fill], if it follows values.
	fill string
	role bridgeRole
}

// An edge is what one job takes from one source.
type edge struct {
	of                          reference
	source, heir                key
	sourceID                    string // empty if the edge goes by its source's name
	objectOnly, followsRebuilds bool
	sources, targets, indirect  columnList
	flows, indirectFlows        []int16
	// purged says that it arrives after its source's purge has ended it.
	purged bool
	passage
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
	last      int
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
		// Columns are mostly asked for in their order, so the search goes on from the last one.
		for range x.columns {
			if x.last++; x.last >= len(x.columns) {
				x.last = 0
			}
			if x.columns[x.last].Name == name {
				return x.last
			}
		}
		return -1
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

// seal computes the job's shape. Shapes are stored, so the order of these fields never changes.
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
	j.plainShape = f.sum()
	j.shape = j.plainShape
	if j.by.scope != string(lineage.FromNative) || j.fill != "" {
		j.shape = f[:0].key(j.plainShape).text(j.by.scope).text(j.fill).sum()
	}
}
