package wire

import "headwater/lineage"

var (
	dependentFields = []string{
		"kind", "name", "database", "schema", "server", "ended", "user", "application", "text", "version",
		"uses", "routines", "gaps", "named_tables", "count", "rebuilds", "digests",
	}
	useFields       = []string{"relation", "columns", "own"}
	columnUseFields = []string{"column", "how"}
	countFields     = []string{"counter", "calls"}
)

// listOf reads a list, each of whose elements read takes.
func listOf[T any](c *Cursor, what string, read func() T) []T {
	var elements []T
	for more := c.Open('[', what); more; more = c.More(']') {
		elements = push(c, elements, read())
	}
	return elements
}

// Label reads a short text that is shown and never parsed, so it is cleaned and cut, and not refused.
func (c *Cursor) Label() string { return lineage.CleanText(c.Name(), lineage.MaxNameBytes) }

// Labels reads a list of such texts.
func (c *Cursor) Labels() []string { return listOf(c, "a list of strings", c.Label) }

// Dependents reads a list of dependents. Like the rest of the envelope, they may have unknown fields.
func (d *Decoder) Dependents() []lineage.Dependent {
	return listOf(&d.Cursor, "a list of dependents", d.dependent)
}

func (d *Decoder) dependent() (dependent lineage.Dependent) {
	o := d.OpenObject(dependentFields)
	for o.Next() {
		switch o.Field {
		case "kind":
			dependent.Kind = lineage.DependentKind(d.Name())
		case "name":
			dependent.Name = d.Label()
		case "database":
			dependent.Database = d.Name()
		case "schema":
			dependent.Schema = d.Name()
		case "server":
			dependent.Server = d.Name()
		case "ended":
			dependent.Ended = d.Bool()
		case "user":
			dependent.User = d.Label()
		case "application":
			dependent.Application = d.Label()
		case "text":
			dependent.Text = lineage.CleanText(d.Name(), lineage.MaxQueryTextBytes)
		case "version":
			dependent.Version = d.Label()
		case "uses":
			dependent.Uses = listOf(&d.Cursor, "a list of uses", d.use)
		case "digests":
			dependent.Digests = d.Labels()
		case "routines":
			dependent.Routines = d.Labels()
		case "gaps":
			dependent.Gaps = d.Labels()
		case "named_tables":
			dependent.Named = d.Labels()
		case "count":
			dependent.Count = d.callCount()
		case "rebuilds":
			dependent.Rebuilds = new(d.relation(true, false))
		}
	}
	if err := dependent.Check(); err != nil {
		d.Fail(o.start, err)
	}
	return dependent
}

func (d *Decoder) use() (use lineage.Use) {
	for o := d.OpenObject(useFields); o.Next(); {
		switch o.Field {
		case "relation":
			use.Relation = d.relation(true, false)
		case "columns":
			use.Columns = listOf(&d.Cursor, "a list of columns", d.columnUse)
		case "own":
			use.Own = d.Bool()
		}
	}
	return use
}

func (d *Decoder) columnUse() (use lineage.ColumnUse) {
	for o := d.OpenObject(columnUseFields); o.Next(); {
		if o.Field == "column" {
			use.Column = d.Name()
		} else {
			use.How = lineage.How(d.Name())
		}
	}
	return use
}

func (d *Decoder) callCount() *lineage.CallCount {
	count := new(lineage.CallCount)
	o := d.OpenObject(countFields)
	for o.Next() {
		if o.Field == "counter" {
			count.Counter = d.Label()
		} else {
			count.Calls = d.Int()
		}
	}
	o.Require("calls", "the calls since the counter started")
	return count
}

// Label writes a member that [Cursor.Label] reads, unless it is empty.
func (e *Encoder) Label(name, value string) {
	e.Optional(name, lineage.CleanText(value, lineage.MaxNameBytes))
}

// Labels writes a member that [Cursor.Labels] reads, unless it is empty.
func (e *Encoder) Labels(name string, values []string) {
	list(e, name, values, func(value *string) { e.Quote(lineage.CleanText(*value, lineage.MaxNameBytes)) })
}

// Dependents writes the dependents member of an event in the given namespace.
func (e *Encoder) Dependents(dependents []lineage.Dependent, namespace string) {
	list(e, "dependents", dependents, func(d *lineage.Dependent) {
		e.Open('{')
		e.Key("kind").Quote(string(d.Kind))
		e.Label("name", d.Name)
		e.Optional("database", d.Database)
		e.Optional("schema", d.Schema)
		e.Optional("server", d.Server)
		e.Flag("ended", d.Ended)
		e.Label("user", d.User)
		e.Label("application", d.Application)
		e.Optional("text", lineage.CleanText(d.Text, lineage.MaxQueryTextBytes))
		e.Label("version", d.Version)
		list(e, "uses", d.Uses, func(use *lineage.Use) { e.use(use, namespace) })
		e.Labels("digests", d.Digests)
		e.Labels("routines", d.Routines)
		e.Labels("gaps", d.Gaps)
		e.Labels("named_tables", d.Named)
		if d.Count != nil {
			e.Key("count").Open('{')
			e.Label("counter", d.Count.Counter)
			e.Key("calls").Int(d.Count.Calls)
			e.Close('}')
		}
		if d.Rebuilds != nil {
			e.Key("rebuilds").relation(d.Rebuilds, namespace)
		}
		e.Close('}')
	})
}

func (e *Encoder) use(use *lineage.Use, namespace string) {
	e.Open('{')
	e.Key("relation").relation(&use.Relation, namespace)
	list(e, "columns", use.Columns, func(column *lineage.ColumnUse) {
		e.Open('{')
		e.Optional("column", column.Column)
		e.Key("how").Quote(string(column.How))
		e.Close('}')
	})
	e.Flag("own", use.Own)
	e.Close('}')
}
