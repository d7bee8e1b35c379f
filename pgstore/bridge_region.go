package pgstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A region is all that the bridges of some targets follow from: their jobs that follow
// values, the like jobs of those jobs' sources, and the objects at the ends of both.
type region struct {
	// jobs are by target. An address that has been read has an entry, if only an empty one.
	jobs    map[key][]*tracedJob
	objects map[key]*tracedObject
	// holders are by the address of their name.
	holders map[key]*tracedObject
}

// A tracedJob is a stored job that follows values.
type tracedJob struct {
	seenJob
	// ordinals are those of its edges, of which collection may have removed some.
	ordinals []int32
	// through and left are a bridge's or a remnant's. See crossing.
	through []string
	left    bool
}

type tracedObject struct {
	*object
	// cutoff is _object.rebuilt_before.
	cutoff   stamp
	idsNamed map[string]lineage.ID
	namesOf  map[lineage.ID]string
	contents *contents
}

// The keys that a bridge adds to its reader's process.
type bridgeProcess struct {
	Through []string `json:"through"`
	Bridge  string   `json:"bridge"`
}

const (
	leftByRebuild    = "rebuild"
	throughWorkTable = "work_table"
)

func loadRegion(ctx context.Context, tx pgx.Tx, targets []key) (*region, error) {
	r := &region{jobs: map[key][]*tracedJob{}, objects: map[key]*tracedObject{}, holders: map[key]*tracedObject{}}
	if err := r.load(ctx, tx, targets); err != nil {
		return nil, err
	}
	sources := map[key]bool{}
	for _, target := range targets {
		for _, j := range r.jobs[target] {
			for i := range j.edges {
				if j.role != bridgeJob {
					r.addSourcesOf(r.readEdgeOf(j, i), sources)
				}
			}
		}
	}
	return r, r.load(ctx, tx, sortedKeys(sources))
}

// addSourcesOf adds the addresses that an edge's past and present inputs may have, unless they have been read.
func (r *region) addSourcesOf(read readEdge, sources map[key]bool) {
	addresses := r.inputAddresses(read)
	if read.holder != nil {
		addresses = append(addresses, read.holder.addresses()...)
	}
	for _, address := range addresses {
		if _, isRead := r.jobs[address]; !isRead {
			sources[address] = true
		}
	}
}

// load reads the jobs of some targets, and the objects at both ends of their edges.
func (r *region) load(ctx context.Context, tx pgx.Tx, targets []key) error {
	if len(targets) == 0 {
		return nil
	}
	jobs, err := loadFollowingJobs(ctx, tx, targets)
	if err != nil {
		return err
	}
	addresses := map[key]bool{}
	for _, target := range targets {
		r.jobs[target], addresses[target] = nil, true
	}
	for _, j := range jobs {
		r.jobs[j.target] = append(r.jobs[j.target], j)
		for i := range j.edges {
			addresses[j.edges[i].source], addresses[j.edges[i].heir] = true, true
		}
	}
	return r.loadObjects(ctx, tx, sortedKeys(addresses))
}

const selectTracedObjectsSQL = `
	SELECT key, state, purged_before, retired_before, rebuilt_before, column_ids, column_names
	FROM (SELECT * FROM lineage._object WHERE key = ANY ($1)
	      UNION ALL
	      SELECT * FROM lineage._object WHERE name_key = ANY ($1) AND holds_name) o`

func (r *region) loadObjects(ctx context.Context, tx pgx.Tx, addresses []key) error {
	var (
		address                         key
		state, purged, retired, rebuilt []byte
		ids, names                      []string
	)
	rows, _ := tx.Query(ctx, selectTracedObjectsSQL, addresses)
	_, err := pgx.ForEachRow(rows, []any{&address, &state, &purged, &retired, &rebuilt, &ids, &names}, func() error {
		if r.objects[address] != nil {
			return nil
		}
		o := &tracedObject{
			object:   &object{key: address, purgedBefore: stamp(purged), retiredBefore: stamp(retired)},
			cutoff:   stamp(rebuilt),
			idsNamed: make(map[string]lineage.ID, len(names)), namesOf: make(map[lineage.ID]string, len(names)),
		}
		for i, name := range names {
			o.idsNamed[name], o.namesOf[lineage.ID(ids[i])] = lineage.ID(ids[i]), name
		}
		_, err := o.decodeState(state)
		if r.objects[address] = o; o.holdsName {
			r.holders[o.name.key] = o
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("read objects: %w", err)
	}
	return nil
}

// resolve returns the live object at one end of an edge, as _end_of does, or nil.
func (r *region) resolve(address, heir key) (o *tracedObject, inherited bool) {
	if o = r.objects[address]; o != nil && o.live() {
		return o, false
	}
	return r.holders[cmp.Or(heir, address)], heir != key{}
}

// presentName finds a captured column, as _position does. No column at all is always found.
func (o *tracedObject) presentName(column lineage.Column, inherited bool) (name string, exists bool) {
	if column.Name == "" {
		return "", true
	}
	hasID := column.ID != "" && !inherited
	if name, exists = o.namesOf[column.ID]; hasID && exists {
		return name, true
	}
	id, exists := o.idsNamed[column.Name]
	return column.Name, exists && (!hasID || id == "")
}

// had reports whether o, which may be nil, has ever had a qualified name.
func (o *tracedObject) had(qualified string) bool {
	if o == nil {
		return false
	}
	name := nameKeyOf(o.tenant, o.namespace, qualified)
	_, had := stampFor(o.names, string(name[:]))
	return had || name == o.name.key
}

func (o *tracedObject) addresses() []key {
	if o.holdsName {
		return []key{o.key, o.name.key}
	}
	return []key{o.key}
}

// inputAddresses returns the addresses under which the rows that an edge read may have been written.
func (r *region) inputAddresses(read readEdge) []key {
	addresses := []key{read.edge.source, read.edge.heir, read.edge.carrier}
	if read.holder != nil && !read.inherited {
		addresses = append(addresses, read.holder.addresses()...)
	}
	slices.SortFunc(addresses, compareKeys)
	return slices.DeleteFunc(slices.Compact(addresses), func(address key) bool { return address == key{} })
}

// holds reports whether answers show a job, or for a remnant whether they may.
func (r *region) holds(j *tracedJob) bool {
	if j.role == remnantJob {
		return j.kind != lineage.CreateView && r.keeps(j, j.runs.last())
	}
	return !j.retired && r.keeps(j, j.at)
}

// keeps reports whether a job's target is live, and still has what the job wrote at some moment.
func (r *region) keeps(j *tracedJob, at stamp) bool {
	target, _ := r.resolve(j.target, key{})
	if own := r.objects[j.target]; own != nil && at < own.markFor(j.by.scope) {
		return false
	}
	return target != nil && at >= target.cutoff
}

func (r *region) holdingInputs(o *tracedObject) []*tracedJob {
	var inputs []*tracedJob
	for _, address := range o.addresses() {
		for _, j := range r.jobs[address] {
			if j.role != remnantJob && r.holds(j) {
				inputs = append(inputs, j)
			}
		}
	}
	return inputs
}

// hasSource reports whether the job reads some other table.
func (j *tracedJob) hasSource() bool {
	return slices.ContainsFunc(j.edges, func(e edge) bool { return e.source != j.target })
}

// presence returns when a job's target held what it wrote: from just after each run
// until just before the next rebuild.
func (r *region) presence(j *tracedJob) timeline {
	if j.kind == lineage.CreateView && j.role != statedJob {
		return j.runs // a view shows values only while its source has them
	}
	own := r.objects[j.target]
	target, _ := r.resolve(j.target, key{})
	present := make(timeline, len(j.runs))
	for i, run := range j.runs {
		end := endOfTime
		if own != nil {
			end = own.emptiedAfter(run.to, j.by.scope)
		}
		if target != nil && target.cutoff > run.to {
			end = min(end, target.cutoff)
		}
		present[i] = period{run.from + "\x00", max(justBefore(end), run.from+"\x00")}
	}
	return present.union(nil)
}

func justBefore(mark stamp) stamp {
	rest, last := mark[:len(mark)-1], mark[len(mark)-1]
	switch {
	case mark == endOfTime:
		return mark
	case last == 0:
		return rest
	}
	return rest + stamp([]byte{last - 1}) + endOfTime
}
