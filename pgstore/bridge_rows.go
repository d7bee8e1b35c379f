package pgstore

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"headwater/lineage"
)

// edgesInto returns the edges into one target that may give it bridges, and marks
// those whose work tables are reused.
func (r *region) edgesInto(target key, w *bridgeWrites) []readEdge {
	// Where several origins watch one load, the best placed one says what it read.
	bestRank := map[string]int16{}
	for _, j := range r.jobs[target] {
		for i := range j.edges {
			if name := j.edges[i].of.qualified; j.role == statedJob && r.holds(j) {
				bestRank[name] = max(bestRank[name], j.rank)
			}
		}
	}
	var reads []readEdge
	for _, j := range r.jobs[target] {
		for i := range j.edges {
			if j.role == bridgeJob {
				continue
			}
			read := r.readEdgeOf(j, i)
			if reused := r.isReused(read); reused != read.edge.reused {
				read.edge.reused = reused
				w.updateEdge(read)
			}
			isOutranked := j.role == statedJob && j.rank < bestRank[read.edge.of.qualified]
			if !isOutranked && (r.holds(j) || !read.isWithin()) {
				reads = append(reads, read)
			}
		}
	}
	return reads
}

// bridgesOf returns the bridges that one target should have.
func (r *region) bridgesOf(target key, w *bridgeWrites) []*seenJob {
	reads := r.edgesInto(target, w)
	var crossings []crossing
	for _, read := range reads {
		own, _ := r.crossingsOf(read)
		crossings = append(crossings, own...)
		if read.job.role == remnantJob && read.holder != nil {
			crossings = append(crossings, r.remnantCrossings(read, reads)...)
		}
	}
	if len(crossings) == 0 {
		return nil
	}
	shown := map[ends]bool{}
	for _, read := range reads {
		if read.job.role == statedJob && r.holds(read.job) && !read.isWithin() {
			r.addLivePaths(read, shown)
		}
	}
	crossings = slices.DeleteFunc(crossings, func(c crossing) bool {
		return r.isHeld(&c) && shown[c.ends] || c.left && onlyPlans(c.reader.by.origin)
	})
	return r.jobsOf(crossings, bridgeJob)
}

// remnantCrossings returns the crossings that a remnant keeps. If the last table on
// their way has been rebuilt since, they now count as left by that.
func (r *region) remnantCrossings(remnant readEdge, all []readEdge) []crossing {
	j := remnant.job
	var lastHops, leftHops int
	for _, read := range all {
		if read.job.role == statedJob && r.holds(read.job) && read.edge.of.qualified == j.through[len(j.through)-1] {
			if lastHops++; r.isLeftByRebuild(read, nil) {
				leftHops++
			}
		}
	}
	left := j.left || lastHops > 0 && leftHops == lastHops

	var crossings []crossing
	for _, p := range remnant.edge.pairings() {
		source, from := cmp.Or(remnant.edge.heir, remnant.edge.source), p.from.Name
		if remnant.holder != nil {
			source = remnant.holder.key
			if name, exists := remnant.holder.presentName(p.from, remnant.inherited); exists {
				from = name
			}
		}
		crossings = append(crossings, crossing{
			ends: endsOf(source, from, p, remnant.edge.reused), pairing: p, first: remnant.edge, reader: j,
			through: j.through, left: left, when: j.runs,
		})
	}
	return crossings
}

// isHeld reports whether a crossing's target still has what came that way. A view keeps no values.
func (r *region) isHeld(c *crossing) bool {
	return c.reader.kind != lineage.CreateView && r.holds(c.reader) && r.keeps(c.reader, c.when.last())
}

// A crossingKey tells apart the crossings that one row cannot stand for.
type crossingKey struct {
	ends
	fill, scope string
	// fills is a hash of those of its first edge.
	fills              key
	isView, held, left bool
}

// jobsOf merges crossings, and makes a row of those that share all but their columns.
func (r *region) jobsOf(crossings []crossing, role bridgeRole) []*seenJob {
	merged := map[crossingKey]*crossing{}
	for i := range crossings {
		c := &crossings[i]
		if target, _ := r.resolve(c.reader.target, key{}); target != nil && target.key == c.source && !c.isWithin() {
			continue
		}
		k := crossingKey{
			ends: c.ends, fill: c.reader.fill, scope: c.reader.by.scope, fills: keyOf(c.first.fills...),
			isView: c.reader.kind == lineage.CreateView, held: r.isHeld(c), left: c.left,
		}
		merged[k] = mergeCrossings(c, merged[k])
	}

	type group struct {
		first      *edge
		reader     *tracedJob
		way        key
		held, left bool
	}
	rows := map[group]*seenJob{}
	for _, k := range slices.SortedFunc(maps.Keys(merged), compareCrossingKeys) {
		c := merged[k]
		g := group{c.first, c.reader, fields(c.when.encode()).key(keyOf(c.through...)).sum(), k.held, k.left}
		if rows[g] == nil {
			rows[g] = newBridge(c, role, k.held)
			if role == remnantJob {
				r.carryRemnant(c, &rows[g].edges[0])
			}
		}
		rows[g].edges[0].add(c.pairing)
	}
	jobs := make([]*seenJob, 0, len(rows))
	for g, j := range rows {
		j.sealBridge(g.way, g.held)
		jobs = append(jobs, j)
	}
	slices.SortFunc(jobs, func(a, b *seenJob) int { return compareKeys(a.shape, b.shape) })
	return jobs
}

// isWithin reports whether a crossing leads from one column of its target to another.
func (c *crossing) isWithin() bool {
	return c.first.source == c.reader.target && c.isDirect() && identity(c.pairing.from) != identity(c.pairing.to)
}

// mergeCrossings keeps the way of the one that came last, and then the shortest.
func mergeCrossings(a, b *crossing) *crossing {
	if b == nil {
		return a
	}
	order := cmp.Or(cmp.Compare(a.when.last(), b.when.last()), cmp.Compare(len(b.through), len(a.through)),
		slices.Compare(b.through, a.through), cmp.Compare(a.reader.at, b.reader.at),
		compareKeys(a.first.source, b.first.source))
	if order < 0 {
		a, b = b, a
	}
	a.pairing.flow, a.when = max(a.pairing.flow, b.pairing.flow), a.when.union(b.when)
	return a
}

func compareCrossingKeys(a, b crossingKey) int {
	return cmp.Or(cmp.Compare(a.from, b.from), compareIDs(a.to.ID, b.to.ID), cmp.Compare(a.to.Name, b.to.Name),
		cmp.Compare(a.flow, b.flow))
}

// newBridge returns a job that has all of a crossing but its columns.
func newBridge(c *crossing, role bridgeRole, held bool) *seenJob {
	reader, first := c.reader, c.first
	j := &seenJob{runs: c.when, retired: !held || role == remnantJob, job: &job{
		jobKey: jobKey{target: reader.target}, of: reader.of, by: reader.by, kind: reader.kind,
		fill: reader.fill, role: role,
		edges: []edge{{
			of: first.of, source: first.source, heir: first.heir, followsRebuilds: true,
			passage: passage{fills: first.fills, reused: first.reused},
		}},
	}}
	added := bridgeProcess{c.through, throughWorkTable}
	j.rank = rankOfWorkTableBridge + rankOf(reader.by.origin)
	if c.left {
		added.Bridge, j.rank = leftByRebuild, rankOfRebuildBridge+rankOf(reader.by.origin)
	}
	last := min(c.when.last(), reader.at.before())
	j.firstSeen, j.lastSeen = min(c.when.first(), last).time(), last.time()

	var process map[string]json.RawMessage
	_ = json.Unmarshal(reader.process, &process) // PostgreSQL wrote it, and nothing below can fail either
	more, _ := json.Marshal(struct {
		bridgeProcess
		UpdatedOn string `json:"updated_on"`
	}{added, j.lastSeen.UTC().Format(processTime)})
	_ = json.Unmarshal(more, &process)
	j.process, _ = json.Marshal(process)
	j.at = stampOf(last, planRank, fields(j.process).sum())
	return j
}

// sealBridge gives a bridge a shape that differs if anything in its rows does.
func (j *seenJob) sealBridge(way key, held bool) {
	e := &j.edges[0]
	f := fields{}.number(int(j.role)).key(way).flag(held).text(string(j.at)).text(j.by.scope).text(j.fill)
	f = f.key(e.source).key(e.heir).flag(e.reused).key(keyOf(e.fills...)).flag(e.objectOnly)
	f = f.key(e.carrier).text(string(e.carriedAt))
	j.shape = f.list(e.sources, e.flows).list(e.targets, nil).list(e.indirect, e.indirectFlows).sum()
}
