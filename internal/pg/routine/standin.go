package routine

import (
	"slices"
	"strings"

	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// A standIn is a table that a routine's statements name, and the catalog lacks.
//
// A trigger's transition table is read as the trigger's own table. One that the routine
// makes cannot be made in a read-only transaction, so it is treated as a row variable:
//
//	SELECT sum(n) FROM work       becomes  SELECT sum(n) FROM (SELECT $1 AS id, $2 AS n) work
//	UPDATE work SET n = n * 2     becomes  SELECT n * 2 FROM (SELECT $1 AS id, $2 AS n) work
//
// and the second's result is given to the field n.
type standIn struct {
	// relation is the quoted name of the table that a transition table has the rows of.
	relation string
	// The rest are for a table that the routine makes. schema is empty unless it was given.
	schema   string
	variable *Variable
	fields   []Field
	// lasting is set unless it is temporary.
	lasting *lineage.Relation
}

func (b *binding) standInNamed(parts []string) *standIn {
	if len(parts) == 0 {
		return nil
	}
	table := b.standIns[parts[len(parts)-1]]
	if table == nil || len(parts) > 1 && parts[len(parts)-2] != table.schema {
		return nil
	}
	return table
}

// standInRow returns the row type of the stand-in that text names, if it names one.
func (b *binding) standInRow(text string) (shape, bool) {
	c := sqltext.NewCursor(text)
	if table := b.standInNamed(c.Names(".")); table != nil && table.variable != nil && c.Done() {
		return shape{typeOID: recordType, fields: table.fields}, true
	}
	return shape{}, false
}

// standInReference looks at the dotted name between two cursors.
func (b *binding) standInReference(start sqltext.Cursor, end *sqltext.Cursor, parts []string, in clause) *reference {
	table, previous, next := b.standInNamed(parts), start.PeekAt(-1), end.Peek()
	if table == nil || in != fromList || next.Is("(") ||
		!previous.IsAny("from", "join", ",", "(", "using", "table", "only") {
		return nil
	}
	name := parts[len(parts)-1]
	if definesCTE(start.Source(), name) && len(parts) == 1 {
		return nil
	}
	r := &reference{
		source:  source{variable: table.variable, shape: shape{typeOID: recordType, fields: table.fields}},
		standIn: table, state: replaced, start: start.Peek().Offset, end: end.PeekAt(-1).End(),
	}
	if previous.IsAny("table", "only") {
		r.start = previous.Offset
	}
	if previous.Is("table") {
		r.before = "SELECT * FROM "
	}
	if !next.IsName() || next.IsAny(wordsAfterItem...) {
		r.after = " AS " + quote(name)
	}
	return r
}

func definesCTE(sql, name string) bool {
	for c := sqltext.NewCursor(sql); !c.Done(); {
		previous, token := c.PeekAt(-1), c.Next()
		if previous.IsAny("with", "recursive", ",") && token.IsName() && token.Name() == name && c.At("as", "(") {
			return true
		}
	}
	return false
}

// writtenName consumes a statement up to the end of the name of the table that it writes, or returns nil.
func writtenName(c *sqltext.Cursor) []string {
	if c.At("with") {
		c.Until("insert", "update", "delete", "merge", "select")
	}
	if !c.Take("insert", "into") && !c.Take("update") && !c.Take("delete", "from") && !c.Take("merge", "into") {
		return nil
	}
	c.Take("only")
	return c.Names(".")
}

// bindWriteToStandIn binds an INSERT, UPDATE or DELETE of a stand-in, if the statement is one.
func (b *binding) bindWriteToStandIn(statement *Statement, c sqltext.Cursor, visible *names) bool {
	ahead := c
	name := writtenName(&ahead)
	table := b.standInNamed(name)
	if table == nil || table.variable == nil {
		return false
	}
	with := ""
	if c.At("with") {
		with = c.Until("insert", "update", "delete", "merge").Text() + "\n"
	}
	var sql string
	write := effect{standIn: table.variable, creates: table.lasting}
	switch rest := ahead.Until("returning"); {
	case !ahead.Done():
	case c.At("insert"):
		sql, write.columns = insertAsQuery(rest, table)
	case c.At("update"):
		sql, write.columns, write.everyRow = updateAsQuery(rest, quote(name...))
	case c.At("delete"):
		write.empties = !rest.Has("where") && !rest.Has("using")
		sql = "SELECT FROM " + quote(name...) + " " + rest.Until("using").Text()
		if rest.Take("using") {
			sql += ", " + rest.Text()
		}
	}
	if sql == "" {
		statement.effect.spoils = []*Variable{table.variable}
		b.addGap(statement, "it writes a table of its own in a form that is not followed",
			append(b.tablesNamedIn(statement.Text), name[len(name)-1]))
		return true
	}
	statement.Positional = true
	if b.probe(statement, with+sql, visible); statement.Tree == nil {
		return true
	}
	statement.effect = write
	if len(statement.Results) > len(write.columns) && statement.Err == nil {
		statement.Err = failure(syntaxError, "INSERT has more expressions than target columns")
	}
	if listed := c.At("insert") && len(write.columns) != len(table.fields); listed && statement.Err == nil &&
		len(statement.Results) < len(write.columns) {
		statement.Err = failure(syntaxError, "INSERT has more target columns than expressions")
	}
	return true
}

// insertAsQuery reads what follows an INSERT's table.
func insertAsQuery(c *sqltext.Cursor, table *standIn) (sql string, columns []string) {
	alias := ""
	if c.Take("as") {
		alias = c.Next().Text
	}
	if c.At("(") && !c.PeekAt(1).IsAny("select", "with", "values", "table", "(") {
		list, _ := c.Group()
		for _, column := range list.List() {
			columns = append(columns, column.Name())
		}
	} else {
		for _, field := range table.fields {
			columns = append(columns, field.Name)
		}
	}
	if c.Take("overriding") {
		c.Next()
		c.Take("value")
	}
	if c.At("default", "values") {
		return "SELECT", nil
	}
	var text strings.Builder
	copied := c.Peek().Offset
	for !c.Done() && !c.At("on", "conflict") {
		previous, token := c.PeekAt(-1), c.Next()
		if token.Is("default") && previous.IsAny("(", ",") {
			text.WriteString(c.Source()[copied:token.Offset] + "NULL")
		} else {
			text.WriteString(c.Source()[copied:token.End()])
		}
		copied = token.End()
	}
	if c.Until("do"); !c.Take("do", "update") {
		return text.String(), columns
	}
	// An upsert gives the inserted values, and then those that it sets.
	set, condition := c.Until("where").Text(), c.Text()
	var names, inserted []string
	for _, column := range columns {
		names, inserted = append(names, quote(column)), append(inserted, "excluded."+quote(column))
	}
	update := alias + " " + set + " FROM (" + text.String() + ") excluded(" + strings.Join(names, ", ") + ") " + condition
	sql, updated, _ := updateAsQuery(sqltext.NewCursor(update), quote(table.variable.Name))
	if sql == "" {
		return "", nil
	}
	return "SELECT " + strings.Join(inserted, ", ") + "," + strings.TrimPrefix(sql, "SELECT"), append(columns, updated...)
}

// updateAsQuery reads what follows an UPDATE's table.
func updateAsQuery(c *sqltext.Cursor, table string) (sql string, columns []string, everyRow bool) {
	from := " FROM " + table + " " + c.Until("set").Text()
	c.Take("set")
	start := *c
	for !c.Done() && !c.At("where") && (!c.At("from") || c.PeekAt(-1).Is("distinct")) {
		c.Skip()
	}
	everyRow = c.Done()
	var values []string
	for _, assignment := range sqltext.NewCursor(c.Source()[start.Peek().Offset:c.Peek().Offset]).List() {
		targets, several := assignment.Group()
		if !several {
			targets = assignment.Until("=")
		}
		assignment.Take("=")
		for _, target := range targets.List() {
			columns = append(columns, target.Name())
			everyRow = everyRow && target.Done()
		}
		switch {
		case assignment.At("default"):
			values = append(values, "NULL")
		case !several:
			values = append(values, assignment.Text())
		case assignment.PeekAt(1).IsAny("select", "with"):
			alias := quote("assigned " + columns[len(columns)-1])
			values, from = append(values, alias+".*"), from+", LATERAL "+assignment.Text()+" "+alias
			if c.At("from") { // It would have to come after those items.
				return "", nil, false
			}
		default:
			assignment.Take("row")
			list, _ := assignment.Group()
			values = append(values, list.Text())
		}
	}
	if c.Take("from") {
		from += ","
	}
	return "SELECT " + strings.Join(values, ", ") + from + " " + c.Text(), slices.Clip(columns), everyRow
}
