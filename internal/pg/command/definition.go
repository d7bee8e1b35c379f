package command

import "headwater/internal/pg/sqltext"

// A Definition is what a DDL statement needs in order to run again, and the bare names
// by which its like can be matched. For what a view needs, see its definition.
type Definition struct {
	// Makes is the table, view, index, constraint or statistics that it makes, if that is named.
	Makes string
	// Drops are the indexes, constraints and statistics that it drops.
	Drops      []string
	References []Reference
}

// Defines reads one statement. Of any that is not DDL it knows nothing.
func Defines(sql string) (d Definition) {
	switch c := sqltext.NewCursor(sql); {
	case c.Take("create", "index"), c.Take("create", "unique", "index"):
		c.Take("concurrently")
		if c.Take("if", "not", "exists"); !c.Take("on") {
			d.Makes = c.Name()
			c.Take("on")
		}
		c.Take("only")
		d.References = []Reference{{Table: parseTable(c), Columns: namesIn(c)}}
	case c.Take("create", "statistics"):
		c.Take("if", "not", "exists")
		d.Makes = parseTable(c.Until("on")).Name
		columns := namesIn(c.Until("from"))
		c.Take("from")
		d.References = []Reference{{Table: parseTable(c), Columns: columns}}
	case c.Take("comment", "on", "column"):
		if names := append([]string{"", ""}, c.Names(".")...); len(names) > 2 {
			names = names[len(names)-3:]
			d.References = []Reference{{Table: Table{Schema: names[0], Name: names[1]}, Columns: names[2:]}}
		}
	case c.Take("alter", "table"):
		return alteration(c)
	case c.Take("drop", "index"), c.Take("drop", "statistics"):
		c.Take("concurrently")
		c.Take("if", "exists")
		for _, item := range c.List() {
			d.Drops = append(d.Drops, parseTable(item).Name)
		}
	case c.Take("create"):
		if made := parseCreate(c).Creates; made != nil {
			d.Makes, d.References = made.Table.Name, References(sql)
		}
	}
	return d
}

func alteration(c *sqltext.Cursor) (d Definition) {
	c.Take("if", "exists")
	c.Take("only")
	altered := Reference{Table: parseTable(c)}
	c.Take("*")
	for _, action := range c.List() {
		switch {
		case action.Take("drop", "constraint"):
			action.Take("if", "exists")
			d.Drops = append(d.Drops, action.Name())
		case action.Take("add", "constraint"):
			d.Makes = action.Name()
		}
		own := action.Until("references")
		if !own.At("drop") {
			altered.Columns = append(altered.Columns, namesIn(own)...)
		}
		if action.Take("references") {
			d.References = append(d.References, Reference{Table: parseTable(action), Columns: parseColumns(action)})
		}
	}
	d.References = append(d.References, altered)
	return d
}
