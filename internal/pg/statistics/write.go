package statistics

import (
	"strings"

	"headwater/internal/pg/command"
	"headwater/internal/pg/sqltext"
)

// A write is an INSERT, UPDATE, DELETE or MERGE, outlined so that it can be bound when its table is gone.
type write struct {
	table command.Table
	role  string
	// addsValues is false for a DELETE.
	addsValues bool
	// query is a SELECT that reads what the statement does, and gives the values that
	// it writes. It is empty where the statement cannot be put that way.
	query string
	// columns are those that take the query's results. Nil means the table's first ones.
	columns []string
	// constant says that it takes no value from anywhere.
	constant bool
}

// parseWrite returns false for any other statement.
func parseWrite(sql string) (write, bool) {
	c := sqltext.NewCursor(sql)
	var with string
	if c.At("with") {
		with = c.Until("insert", "update", "delete", "merge", "select", "values", "table").Text()
	}
	w := write{addsValues: !c.At("delete")}
	switch {
	case c.Take("insert", "into"):
		w.table = command.TakeTable(c)
		w.outlineInsert(c)
	case c.Take("update"):
		w.table = command.TakeTable(c)
		w.outlineUpdate(c)
	case c.Take("delete", "from"):
		w.table = command.TakeTable(c)
		alias := c.Until("using", "where", "returning").Text()
		w.query = "SELECT FROM " + quote(w.table.Name) + " " + alias + otherSources(c, "using")
	case c.Take("merge", "into"):
		w.table = command.TakeTable(c)
	default:
		return w, false
	}
	if with != "" && w.query != "" {
		w.query = with + " SELECT * FROM (" + w.query + ") AS written"
	}
	return w, true
}

func (w *write) outlineInsert(c *sqltext.Cursor) {
	if c.Take("as") {
		c.Next()
	}
	if c.At("(") && !c.PeekAt(1).IsAny("select", "with", "values", "table", "(") {
		list, _ := c.Group()
		for _, column := range list.List() {
			w.columns = append(w.columns, column.Name())
		}
	}
	if c.Take("overriding") {
		c.Find("value")
	}
	w.constant = c.Peek().IsAny("values", "default") && !c.Has("select") && !c.Has("table")
	if c.At("default") {
		w.query = "SELECT"
		return
	}
	start, end := c.Peek().Offset, c.Peek().Offset
	for !c.Done() && !c.At("returning") && !c.At("on", "conflict") {
		c.Skip()
		end = c.PeekAt(-1).End()
	}
	if !c.Has("select") { // Otherwise what follows reads tables too.
		w.query = withoutDefaults(c.Source()[start:end])
	}
}

func (w *write) outlineUpdate(c *sqltext.Cursor) {
	alias := c.Until("set").Text()
	c.Take("set")
	var values []string
	for more := true; more; more = c.Take(",") {
		if c.At("(") { // SET (a, b) = ...
			return
		}
		w.columns = append(w.columns, c.Name())
		c.Until("=")
		c.Take("=")
		values = append(values, withoutDefaults(c.Until(",", "from", "where", "returning").Text()))
	}
	w.query = "SELECT " + strings.Join(values, ", ") + " FROM " + quote(w.table.Name) + " " + alias +
		otherSources(c, "from")
}

// otherSources returns the rest of an UPDATE or a DELETE as it would follow the first table of a SELECT.
func otherSources(c *sqltext.Cursor, keyword string) string {
	if c.Take(keyword) {
		return ", " + c.Until("returning").Text()
	}
	return " " + c.Until("returning").Text()
}

// withoutDefaults puts a hole for each DEFAULT, which only a write may hold.
func withoutDefaults(sql string) string {
	return replaceTokens(sql, func(tokens []sqltext.Token, i int) (string, int) {
		if tokens[i].Is("default") {
			return "$1", 1
		}
		return "", 0
	})
}

// replaceTokens calls replace for each token, which returns a text and how many tokens from there on it replaces.
func replaceTokens(sql string, replace func(tokens []sqltext.Token, i int) (string, int)) string {
	var out strings.Builder
	tokens, copied := sqltext.Tokens(sql), 0
	for i := 0; i < len(tokens); i++ {
		if text, count := replace(tokens, i); count > 0 {
			out.WriteString(sql[copied:tokens[i].Offset] + text)
			i += count - 1
			copied = tokens[i].End()
		}
	}
	return out.String() + sql[copied:]
}

// quote always quotes, since a name may be a keyword.
func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}
