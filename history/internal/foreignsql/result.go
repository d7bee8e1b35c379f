package foreignsql

import "slices"

// A Source is a column of a table.
type Source struct {
	Table  *Table
	Column string
}

// A Column is one column of a result.
type Column struct {
	// Name is empty where the engine makes one up.
	Name string
	// Sources are those of which the text leaves no doubt. Unsure says that there may be others.
	Sources []Source
	Unsure  bool
}

func (c *Column) add(other Column) {
	c.Unsure = c.Unsure || other.Unsure
	for _, source := range other.Sources {
		if len(c.Sources) >= maxSources {
			c.Unsure = true
			return
		}
		if !slices.Contains(c.Sources, source) {
			c.Sources = append(slices.Clip(c.Sources), source)
		}
	}
}

// maxSources bounds the sources of one column, each of which is compared with the others.
const maxSources = 256

// A Result is the columns of a table or a query.
type Result struct {
	Columns []Column
	// Stars are the tables whose unknown columns it also has, under their own names.
	Stars []*Table
	// Opaque says that it may have further columns, of which nothing is known.
	Opaque bool
}

func resultOf(table *Table) Result {
	var result Result
	for _, name := range table.Columns {
		result.Columns = append(result.Columns, Column{Name: name, Sources: []Source{{table, name}}})
	}
	if !table.Complete {
		result.Stars = []*Table{table}
	}
	return result
}

// Closed reports whether Columns are all, and in their order.
func (r Result) Closed() bool { return len(r.Stars) == 0 && !r.Opaque }

// Lookup returns the column of that name. It is false if the result can have none.
func (r Result) Lookup(name string) (Column, bool) {
	if i := r.index(name); i >= 0 {
		return r.Columns[i], true
	}
	if len(r.Stars) == 1 && !r.Opaque {
		return Column{Name: name, Sources: []Source{{r.Stars[0], name}}}, true
	}
	return Column{Name: name, Unsure: true}, !r.Closed()
}

func (r Result) index(name string) int {
	return find(r.Columns, name, func(c Column) string { return c.Name })
}

func (r *Result) append(other Result) {
	r.Columns = append(slices.Clip(r.Columns), other.Columns...)
	r.Stars = append(slices.Clip(r.Stars), other.Stars...)
	r.Opaque = r.Opaque || other.Opaque
}

// renamed gives the first columns the listed names, as a list after a table's name does.
func (r Result) renamed(names []string) Result {
	if !r.Closed() { // their order is unknown
		unsure := Result{Opaque: true}
		for _, name := range names {
			unsure.Columns = append(unsure.Columns, Column{Name: name, Unsure: true})
		}
		return unsure
	}
	r.Columns = slices.Clone(r.Columns)
	for i := range min(len(names), len(r.Columns)) {
		r.Columns[i].Name = names[i]
	}
	return r
}

// doubted returns r with each column perhaps having further sources.
func (r Result) doubted() Result {
	r.Columns = slices.Clone(r.Columns)
	for i := range r.Columns {
		r.Columns[i].Unsure = true
	}
	r.Opaque = r.Opaque || len(r.Stars) > 0
	return r
}

// united returns the result of r UNION other, whose columns meet by position.
func (r Result) united(other Result) Result {
	if !r.Closed() || !other.Closed() || len(r.Columns) != len(other.Columns) {
		return r.doubted()
	}
	r.Columns = slices.Clone(r.Columns)
	for i := range r.Columns {
		r.Columns[i].add(other.Columns[i])
	}
	return r
}
