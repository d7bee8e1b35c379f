package inventory

import (
	"slices"
	"time"

	"headwater/internal/pg/sqltext"
)

// A bound is a partition's, with each value as the server prints it. One of a hash has no values.
type bound struct {
	listed   []string
	from, to string
}

func boundOf(partition *Relation) (b bound) {
	c := sqltext.NewCursor(partition.Bound)
	c.Take("for", "values")
	switch {
	case c.Take("in"):
		list, _ := c.Group()
		for _, value := range list.List() {
			b.listed = append(b.listed, value.Text())
		}
	case c.Take("from"):
		from, _ := c.Group()
		c.Take("to")
		to, _ := c.Group()
		b.from, b.to = from.Text(), to.Text()
	}
	return b
}

// A Hole is the values for which a table had a partition, and has none after a change.
type Hole struct {
	// Bounds are those of the partitions that took them.
	Bounds []string
	// Lowest says that they are the first of a run of ranges, whose later ones stay.
	Lowest bool
	// End is the time before which they all lie. It is zero unless they are Lowest, and the key is a time.
	End time.Time
}

// HoleOf returns what a difference of the sort ChildrenLost leaves without a partition. It has no Bounds if all is covered.
func (d *Diff) HoleOf(difference Difference) (hole Hole) {
	var listed []string
	next := map[string]string{}
	for _, oid := range difference.NewRelation.Children {
		child := d.After.Relation(oid)
		if child.Bound == "DEFAULT" {
			return Hole{}
		}
		b := boundOf(child)
		listed, next[b.from] = append(listed, b.listed...), b.to
	}
	delete(next, "")
	lost := map[string]string{}
	for _, child := range difference.Children {
		b := boundOf(child)
		lost[b.from] = b.to
	}
	delete(lost, "")

	before, lostBefore := reversed(next), reversed(lost)
	var ends []string
	for _, child := range difference.Children {
		b := boundOf(child)
		if b.from != "" {
			// Ranges that were merged or split meet others only where their whole run does.
			b.from, b.to = endOfRun(lostBefore, b.from, ""), endOfRun(lost, b.to, "")
		}
		isMissing := func(value string) bool { return !slices.Contains(listed, value) }
		if b.from != "" && endOfRun(next, b.from, b.to) == b.to || b.listed != nil && !slices.ContainsFunc(b.listed, isMissing) {
			continue
		}
		hole.Bounds = append(hole.Bounds, child.Bound)
		if b.from == "" || next[b.to] == "" || before[b.from] != "" {
			b.to = ""
		}
		ends = append(ends, b.to)
	}
	if ends = slices.Compact(ends); len(ends) == 1 && ends[0] != "" {
		hole.Lowest, hole.End = true, timeOf(ends[0])
	}
	return hole
}

// endOfRun follows ranges, each from the end of the last, until it comes to stop or none follows.
func endOfRun(ranges map[string]string, at, stop string) string {
	for steps := 0; steps < len(ranges) && at != stop && ranges[at] != ""; steps++ {
		at = ranges[at]
	}
	return at
}

func reversed(ranges map[string]string) map[string]string {
	starts := make(map[string]string, len(ranges))
	for from, to := range ranges {
		starts[to] = from
	}
	return starts
}

// timeOf returns zero for a value that is no date or timestamp.
func timeOf(value string) time.Time {
	text := sqltext.NewCursor(value).Peek().Value()
	for _, layout := range []string{time.DateOnly, time.DateTime, time.DateTime + "-07", time.DateTime + "-07:00"} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed
		}
	}
	return time.Time{}
}
