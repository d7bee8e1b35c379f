package pgstore

import (
	"cmp"
	"slices"

	"headwater/lineage"
)

// A timedInput is a job that wrote a table, with when some reader read its rows.
type timedInput struct {
	job  *tracedJob
	when timeline
}

// An arrival is one thing that a table holds: values in the column to, or a choice of its rows.
type arrival struct {
	pairing
	timedInput
	edge *edge
	// source is the live object that it came from, and fromName its column's present name.
	source   key
	fromName string
	// isOwn says that it came from another column of the table itself.
	isOwn bool
}

// contents are what some inputs have put into a table.
type contents struct {
	arrivals []arrival
	// byName and byID index the direct arrivals by the column that holds them.
	byName map[string][]int
	byID   map[lineage.ID][]int
}

// pastContents names columns as the inputs did. IDs count only within one table.
func (r *region) pastContents(read readEdge, inputs []timedInput) *contents {
	return r.contentsOf(read, inputs, func(input *tracedJob, column lineage.Column) (lineage.Column, bool) {
		if input.target != read.edge.source {
			column.ID = ""
		}
		return column, true
	})
}

// liveContents are what a walk finds in a live object, under its columns' present names.
func (r *region) liveContents(o *tracedObject) *contents {
	if o.contents == nil {
		var inputs []timedInput
		for _, input := range r.holdingInputs(o) {
			inputs = append(inputs, timedInput{job: input})
		}
		place := func(_ *tracedJob, column lineage.Column) (lineage.Column, bool) {
			name, exists := o.presentName(column, false)
			return lineage.Column{Name: name}, exists
		}
		o.contents = r.contentsOf(readEdge{holder: o}, inputs, place)
	}
	return o.contents
}

// contentsOf leaves out what came from a source or a column that is gone. What lay
// behind that is among the inputs too, as a bridge.
func (r *region) contentsOf(
	table readEdge, inputs []timedInput, place func(*tracedJob, lineage.Column) (lineage.Column, bool),
) *contents {
	c := &contents{byName: map[string][]int{}, byID: map[lineage.ID][]int{}}
	var within []arrival
	for _, input := range inputs {
		for i := range input.job.edges {
			read := r.readEdgeOf(input.job, i)
			if read.holder == nil && !read.isWithin() {
				continue
			}
			for _, p := range read.edge.pairings() {
				a := arrival{pairing: p, timedInput: input, edge: read.edge}
				var hasSource, hasTarget bool
				a.to, hasTarget = place(input.job, p.to)
				switch {
				case !hasTarget, p.flow == flowCodes[lineage.Reference]:
				case read.isWithin():
					if a.from, hasSource = place(input.job, p.from); hasSource {
						within = append(within, a)
					}
				default:
					if a.fromName, hasSource = read.holder.presentName(p.from, read.inherited); hasSource {
						a.source = read.holder.key
						c.add(a)
					}
				}
			}
		}
	}
	for _, a := range within {
		if table.holder == nil {
			break
		}
		if name, exists := table.holder.presentName(a.from, table.inherited); exists {
			a.edge, a.source, a.fromName, a.isOwn = cmp.Or(table.edge, a.edge), table.holder.key, name, true
			c.add(a)
		}
	}
	c.spread(within)
	return c
}

func (c *contents) add(a arrival) {
	if a.isDirect() {
		c.byName[a.to.Name] = append(c.byName[a.to.Name], len(c.arrivals))
		if a.to.ID != "" {
			c.byID[a.to.ID] = append(c.byID[a.to.ID], len(c.arrivals))
		}
	}
	c.arrivals = append(c.arrivals, a)
}

// in returns the places of the arrivals that one column holds. Names count only
// where one of the two sides has no ID.
func (c *contents) in(column lineage.Column) []int {
	places := slices.Clone(c.byID[column.ID])
	for _, i := range c.byName[column.Name] {
		if column.ID == "" || c.arrivals[i].to.ID == "" {
			places = append(places, i)
		}
	}
	return places
}

// spread follows values from column to column within the table.
func (c *contents) spread(within []arrival) {
	type identified struct {
		edge *edge
		pairing
	}
	known := map[identified]bool{}
	for grown := len(within) > 0; grown; {
		grown = false
		for _, step := range within {
			for _, i := range c.in(step.from) {
				a := c.arrivals[i]
				a.to, a.flow = step.to, max(a.flow, step.flow)
				// For a live path, the order of the two does not count.
				cameLater := a.when != nil && knowsWhen(a.job.by.origin) && a.job.runs.first() > step.job.runs.last()
				if id := (identified{a.edge, a.pairing}); !known[id] && !cameLater {
					known[id], grown = true, true
					c.add(a)
				}
			}
		}
	}
}

// cross joins the contents with what a reader takes from the table.
func (c *contents) cross(read readEdge, taken []pairing) []crossing {
	if len(taken) == 0 {
		return nil
	}
	var (
		crossings []crossing
		crossed   = map[*edge]bool{}
	)
	add := func(a *arrival, fromName string, p pairing) {
		crossed[a.edge] = true
		crossings = append(crossings, crossing{
			ends: endsOf(a.source, fromName, p, a.edge.reused), pairing: p,
			first: a.edge, reader: read.job, input: a.job, when: a.when, isOwn: a.isOwn,
		})
	}
	for _, p := range taken {
		for _, i := range c.in(p.from) {
			// Every indirect flow outranks every direct one.
			a := &c.arrivals[i]
			add(a, a.fromName, pairing{a.from, p.to, max(a.flow, p.flow)})
		}
	}
	if read.isWithin() {
		return crossings // what decided the table's rows is its own already
	}
	for i := range c.arrivals {
		switch a := &c.arrivals[i]; {
		case a.isOwn:
		case a.isIndirect():
			add(a, a.fromName, a.pairing)
		case a.flow == 0 || read.edge.objectOnly:
			add(a, "", pairing{})
		}
	}
	for i := range c.arrivals {
		if a := &c.arrivals[i]; !crossed[a.edge] && !a.isOwn {
			add(a, "", readsRows)
		}
	}
	return crossings
}
