package pgstore

// Values outlive the table that carried them. Say a load runs
//
//	CREATE TABLE work AS SELECT birth FROM patient;   -- an input of work
//	INSERT INTO cohort SELECT birth FROM work;        -- a reader of work
//	DROP TABLE work;
//
// No live path now leads from patient to cohort. So the store writes one more job into
// cohort, a bridge: patient.birth -> cohort.birth, through work. Walks and views read
// it as they read any edge.
//
// A target's bridges follow from what is stored, and are worked out again whenever any
// of that changes. So the order of arrival cannot matter. For each edge into the target:
//
//  1. Find the inputs whose rows its source held while the edge's job ran. Each job
//     keeps the times of its runs, and each object those of its rebuilds.
//  2. Join each such input's pairs with the edge's. Each result is a crossing.
//  3. Leave out the crossings that a live path through the same table still shows.
//
// A bridge is itself an input of its target, so longer ways need no search. A job that
// has been retired, or whose target is gone, is a ghost. It still counts as an input,
// and still gets bridges, which are ghosts too. Collection removes ghosts once their
// readers have taken over what they gave: see bridge_settle.go.

import (
	"slices"

	"headwater/lineage"
)

// A bridgeRole is _job.bridge.
type bridgeRole int16

const (
	statedJob bridgeRole = iota
	bridgeJob
	// A remnantJob keeps crossings whose inputs have been collected. No answer shows it.
	remnantJob
)

// A passage is what an edge that follows values knows of the rows that it read.
type passage struct {
	// fills are those of the inputs that it read, if its source was a work table.
	fills []string
	// reused says that the work table has since been filled from elsewhere.
	reused bool
	// It also counts as having read what the object carrier held at the moment carriedAt.
	carrier   key
	carriedAt stamp
}

// maxThrough bounds the names that a bridge keeps. A longer list loses its middle.
const maxThrough = 32

// A pairing is one entry of an edge. An indirect one has no target column, and one with
// no flow says that any column may flow.
type pairing struct {
	from, to lineage.Column
	flow     int16
}

var (
	strongestDirectFlow = flowCodes[lineage.Aggregation]
	// readsRows is how a table counts that is read, though none of its columns matters.
	readsRows = pairing{flow: flowCodes[lineage.Filter]}
)

func (p pairing) isDirect() bool   { return p.flow > 0 && p.flow <= strongestDirectFlow }
func (p pairing) isIndirect() bool { return p.flow > strongestDirectFlow }

func (l *columnList) at(i int) lineage.Column {
	return lineage.Column{Name: l.names[i], ID: lineage.ID(l.ids[i])}
}

func (l *columnList) add(c lineage.Column) {
	l.names, l.ids = append(l.names, c.Name), append(l.ids, string(c.ID))
}

func (e *edge) pairings() []pairing {
	all := make([]pairing, 0, len(e.flows)+len(e.indirectFlows)+1)
	for i, flow := range e.flows {
		all = append(all, pairing{e.sources.at(i), e.targets.at(i), flow})
	}
	for i, flow := range e.indirectFlows {
		all = append(all, pairing{from: e.indirect.at(i), flow: flow})
	}
	if e.objectOnly {
		all = append(all, pairing{})
	}
	return all
}

func (e *edge) add(p pairing) {
	switch {
	case p.isDirect():
		e.sources.add(p.from)
		e.targets.add(p.to)
		e.flows = append(e.flows, p.flow)
	case p.isIndirect():
		e.indirect.add(p.from)
		e.indirectFlows = append(e.indirectFlows, p.flow)
	default:
		e.objectOnly = true
	}
}

// The ends of a crossing say what an answer would show of it. Crossings with equal ends are one.
type ends struct {
	// source is the live object that the values came from, and from its column's present name.
	source key
	from   string
	to     lineage.Column
	// flow is 0 for an edge without pairs, and 1 for every direct flow.
	flow int16
	// reused says that walks do not pass through the source this way.
	reused bool
}

func endsOf(source key, from string, p pairing, reused bool) ends {
	if p.isDirect() {
		p.flow = 1
	}
	return ends{source, from, identity(p.to), p.flow, reused}
}

// A crossing is one way by which something reached a target through a table.
type crossing struct {
	ends
	pairing
	// first is the edge by which it left its source, and reader the job that wrote the target.
	first  *edge
	reader *tracedJob
	// input is the job that brought it to the last table on its way. A remnant's has none.
	input   *tracedJob
	through []string
	// left says that a rebuild left it, so that no job will send values this way again.
	left bool
	// isOwn says that it started at another column of that last table.
	isOwn bool
	// when it reached the target.
	when timeline
}

// A readEdge is one edge of a job, with what its source is now.
type readEdge struct {
	job  *tracedJob
	edge *edge
	// ordinal is that of the edge's row.
	ordinal int32
	// holder is the live object that the edge now starts at, or nil.
	holder    *tracedObject
	inherited bool
}

func (r *region) readEdgeOf(j *tracedJob, i int) readEdge {
	e := &j.edges[i]
	holder, inherited := r.resolve(e.source, e.heir)
	return readEdge{j, e, j.ordinals[i], holder, inherited}
}

func (read readEdge) isWithin() bool { return read.edge.source == read.job.target }

// isSwappedIn reports whether the holder was built under another name. That is a rebuild, whoever filled it.
func (read readEdge) isSwappedIn() bool { return read.inherited && len(read.holder.names) > 1 }

// isReused reports whether the edge's work table has been emptied or made anew since it
// was read, and filled from elsewhere.
func (r *region) isReused(read readEdge) bool {
	if len(read.edge.fills) == 0 || read.holder == nil || read.isSwappedIn() ||
		!read.inherited && read.holder.retiredBefore <= read.job.runs.last() {
		return false
	}
	return slices.ContainsFunc(r.holdingInputs(read.holder), func(input *tracedJob) bool {
		return input.role == statedJob && input.hasSource() && !slices.Contains(read.edge.fills, input.fill)
	})
}

// isLeftByRebuild reports whether what no live path shows through the edge's source has
// stopped for good. If not, the table is gone, empty or reused until its load runs again.
func (r *region) isLeftByRebuild(read readEdge, input *tracedJob) bool {
	switch {
	case read.holder == nil || read.edge.reused:
		return false
	case input != nil && r.holds(input):
		return true // its column was dropped
	case len(read.edge.fills) > 0 && !read.isSwappedIn():
		return false
	}
	return slices.ContainsFunc(r.holdingInputs(read.holder), (*tracedJob).hasSource)
}

// pastInputs returns the jobs whose rows the edge read, and when it did.
func (r *region) pastInputs(read readEdge) []timedInput {
	var inputs []timedInput
	window := read.job.runs
	if read.job.kind == lineage.CreateView && read.job.role == statedJob {
		window = r.presence(read.job) // a view reads for as long as it stands
	}
	e := read.edge
	for _, address := range r.inputAddresses(read) {
		for _, input := range r.jobs[address] {
			if input.role == remnantJob {
				continue
			}
			present := r.presence(input)
			if !knowsWhen(input.by.origin) || !knowsWhen(read.job.by.origin) {
				present = timeline{{to: present.last()}}
			}
			var when timeline
			switch {
			case address == e.carrier && present.intersection(moment(e.carriedAt)) != nil:
				when = window
			case read.job.role == remnantJob, address == e.carrier && address != e.source:
			case len(e.fills) == 0 || slices.Contains(e.fills, input.fill):
				when = window.intersection(present)
			}
			if when != nil {
				inputs = append(inputs, timedInput{input, when})
			}
		}
	}
	return inputs
}

// knowsWhen reports whether an origin's events have the times at which their statements ran.
func knowsWhen(origin lineage.Origin) bool { return origin != lineage.FromScan && !onlyPlans(origin) }

// onlyPlans reports whether an origin's statements have not run, and so have left no values.
func onlyPlans(origin lineage.Origin) bool {
	return origin == lineage.FromBind || origin == lineage.FromDBT
}

// crossingsOf returns the crossings of one edge that no live path through its source
// shows. It also returns the inputs of those that one does show.
func (r *region) crossingsOf(read readEdge) (crossings []crossing, shownInputs []*tracedJob) {
	inputs := r.pastInputs(read)
	isIntact := read.holder != nil && !read.inherited && !read.edge.reused && len(read.holder.formerColumns) == 0
	isGhost := func(input timedInput) bool { return !r.holds(input.job) }
	if len(inputs) == 0 || isIntact && !slices.ContainsFunc(inputs, isGhost) {
		return nil, nil
	}
	shown := map[ends]bool{}
	r.addLivePaths(read, shown)
	for _, c := range r.pastContents(read, inputs).cross(read, read.edge.pairings()) {
		switch {
		case shown[c.ends]:
			shownInputs = append(shownInputs, c.input)
		case read.holder != nil && c.source == read.holder.key && !c.isOwn && !read.isWithin():
			// It came from an earlier table of the same name, and the edge itself says that.
		default:
			c.through = joinNames(c.input.through, read.edge.of.qualified, read.job.through)
			c.left = c.input.left || read.job.left || r.isLeftByRebuild(read, c.input)
			crossings = append(crossings, c)
		}
	}
	return crossings, shownInputs
}

// addLivePaths adds the ends of the paths that a walk finds through the edge's source.
func (r *region) addLivePaths(read readEdge, shown map[ends]bool) {
	if read.holder == nil || read.edge.reused || read.holder.key == read.job.target && !read.isWithin() {
		return
	}
	var surviving []pairing
	for _, p := range read.edge.pairings() {
		if name, exists := read.holder.presentName(p.from, read.inherited); exists {
			p.from = lineage.Column{Name: name}
			surviving = append(surviving, p)
		}
	}
	for _, c := range r.liveContents(read.holder).cross(read, surviving) {
		if !r.cameRound(c.input, read) {
			// A path that any walk may take also shows what only a walk from its source would.
			for _, reused := range []bool{c.reused, true} {
				shown[endsOf(c.source, c.ends.from, c.pairing, reused)] = true
				shown[endsOf(c.source, "", readsRows, reused)] = true
			}
		}
	}
}

// cameRound reports whether a bridge into an edge's source has passed either end of that
// edge already. It may then rest on the very crossing that it would hide.
func (r *region) cameRound(input *tracedJob, read readEdge) bool {
	target, _ := r.resolve(read.job.target, key{})
	isEitherEnd := func(name string) bool { return read.holder.had(name) || target.had(name) }
	if !slices.ContainsFunc(input.through, isEitherEnd) {
		return false
	}
	// One that only passed a dropped column of its own table has gone nowhere.
	isUpdate := func(j *tracedJob) bool { return j.role == statedJob && j.fill == input.fill && !j.hasSource() }
	return len(input.through) > 1 || !slices.ContainsFunc(r.jobs[input.target], isUpdate)
}

// joinNames keeps the last place of a name that repeats.
func joinNames(before []string, name string, after []string) []string {
	all := slices.Concat(before, []string{name}, after)
	var names []string
	for i, name := range all {
		if !slices.Contains(all[i+1:], name) {
			names = append(names, name)
		}
	}
	if len(names) > maxThrough {
		names = slices.Delete(names, maxThrough/2, len(names)-maxThrough/2)
	}
	return names
}
