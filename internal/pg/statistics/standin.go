package statistics

// A job's temporary tables and work tables are gone by the time its texts are bound.
// But the statements that made and filled them are in the statistics too. So for
//
//	CREATE TEMP TABLE big AS SELECT id, cents FROM orders
//	INSERT INTO report SELECT sum(cents) FROM big
//
// the second is bound as
//
//	WITH "big" AS (SELECT id, cents FROM orders) INSERT INTO report SELECT sum(cents) FROM "big"
//
// which also shows where its values came from.

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"headwater/internal/pg/command"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

const (
	// maxStandInDepth bounds a chain of tables that are each filled from the one before.
	maxStandInDepth = 24
	// maxDefinitions and maxFillers bound the statements that are tried for one table.
	maxDefinitions = 4
	maxFillers     = 32
)

// A standIn is a query that takes the place of a table.
type standIn struct {
	query string
	// doubt says why it may not show all that flowed into the table.
	doubt string
}

type standInKey struct {
	role       string
	table      command.Table
	definition int
}

// definitions returns the recorded statements that may have made what a name stood for, unless the catalog has that.
func (b *binding) definitions(table command.Table) []creation {
	var temporary, lasting []creation
	for _, made := range b.workload.made[table.Name] {
		switch schema := made.Creates.Table.Schema; {
		case made.Creates.View && b.IsOneOff(made.Statement): // A migration made it, and its readers went with it.
		case !made.Creates.Temporary && (schema == table.Schema || schema == "" || table.Schema == ""):
			lasting = append(lasting, made)
		case made.Creates.Temporary && made.role == b.role && (table.Schema == "" || table.Schema == "pg_temp"):
			temporary = append(temporary, made)
		}
	}
	switch {
	case len(temporary) > 0 && b.find(table) != 0:
		b.shadowed = true
		if b.preferLasting {
			return nil
		}
		return temporary
	case len(temporary) > 0:
		return temporary
	case len(lasting) == 0 || b.findRenamed(table) != 0:
		return nil
	case table.Schema == "" && len(b.byName[table.Name]) > 0 && !b.workload.dropped[table.Name]:
		return nil // It was made under another search path.
	}
	return lasting
}

// withStandIns returns a query that binds without the tables that are gone. It leaves the one named skip to the caller.
func (b *binding) withStandIns(ctx context.Context, sql, skip string) string {
	var names, entries []string
	mentions := mentionsIn(sqltext.Tokens(sql))
	sql = replaceTokens(sql, func(_ []sqltext.Token, i int) (string, int) {
		m, ok := mentions[i]
		switch {
		case !ok || len(b.definitions(m.table)) == 0:
			return "", 0
		case m.table.Name != skip && !slices.Contains(names, m.table.Name):
			made, ok := b.standIn(ctx, m.table)
			if !ok {
				return "", 0
			}
			names = append(names, m.table.Name)
			entries = append(entries, quote(m.table.Name)+" AS ("+made.query+")")
			if made.doubt != "" {
				b.doubt = made.doubt
			}
		}
		return quote(m.table.Name), m.length
	})
	return prependCTEs(entries, sql)
}

func prependCTEs(entries []string, sql string) string {
	if len(entries) == 0 {
		return sql
	}
	list := strings.Join(entries, ", ")
	switch c := sqltext.NewCursor(sql); {
	case c.Take("with", "recursive"):
		return "WITH RECURSIVE " + list + ", " + c.Text()
	case c.Take("with"):
		return "WITH " + list + ", " + c.Text()
	case c.At("(", "with"): // A statement takes one WITH, whichever side of the parenthesis it is on.
		return "WITH " + list + " SELECT * FROM (" + c.Text() + ") AS whole"
	}
	return "WITH " + list + " " + sql
}

// standIn returns false where the recorded statements do not bind.
func (b *binding) standIn(ctx context.Context, table command.Table) (standIn, bool) {
	definitions := b.definitions(table)
	b.choices = max(b.choices, min(len(definitions), maxDefinitions))
	key := standInKey{b.role, table, b.choice % len(definitions)}
	if known, ok := b.standIns[key]; ok {
		return known, known.query != ""
	}
	if slices.Contains(b.making, table.Name) || len(b.making) == maxStandInDepth {
		return standIn{}, false
	}
	// While it is being made, its name means the lasting table, as in CREATE TEMP TABLE t AS TABLE t.
	b.making = append(b.making, table.Name)
	outerDoubt := b.doubt
	b.doubt = ""
	query := b.define(ctx, definitions[key.definition], table)
	made := standIn{query, b.doubt}
	b.making, b.doubt = b.making[:len(b.making)-1], outerDoubt
	if b.err == nil {
		b.standIns[key] = made
	}
	return made, made.query != ""
}

// define returns the union of what a table was created with and of all that was written to it, or "".
func (b *binding) define(ctx context.Context, made creation, table command.Table) string {
	base := b.withStandIns(ctx, made.Query, "")
	if made.Query == "" {
		base = b.emptyRow(ctx, made)
	} else if len(made.Creates.Columns) > 0 {
		base = "SELECT * FROM (" + base + ") AS made (" + quoteAll(made.Creates.Columns) + ")"
	}
	bound := b.bind(ctx, base)
	if bound.tree == nil {
		return ""
	}
	columns := bound.tree.Statement().Columns
	query := bound.sql
	if made.Creates.NoData {
		var holes []string
		for _, column := range columns {
			holes = append(holes, "$1 AS "+quote(column))
		}
		query = "SELECT " + strings.Join(holes, ", ")
	}
	fillers := slices.DeleteFunc(slices.Clone(b.workload.filled[table.Name]), func(w write) bool {
		return w.constant || made.Creates.Temporary && w.role != made.role ||
			w.table.Schema != "" && table.Schema != "" && w.table.Schema != table.Schema
	})
	// An UPDATE or an INSERT that reads the table itself comes after those that do not.
	slices.SortStableFunc(fillers, func(x, y write) int {
		return strings.Count(x.query, quote(table.Name)) - strings.Count(y.query, quote(table.Name))
	})
	for i, filler := range fillers {
		var filled attemptedBinding
		if i < maxFillers && filler.query != "" && len(query) < MaxTextBytes {
			filled = b.fill(ctx, query, table.Name, columns, filler)
		}
		if filled.tree == nil {
			b.doubt = "not all that fills " + lineage.QuoteName(table.Name) + ", which is gone, can be followed"
			continue
		}
		query = filled.sql
	}
	return query
}

// fill adds what one statement writes to the query that stands for its table.
func (b *binding) fill(ctx context.Context, query, name string, columns []string, filler write) attemptedBinding {
	before := []string{quote(name) + " AS (" + query + ")"}
	written := "SELECT * FROM (" + b.withStandIns(ctx, filler.query, name) + ") AS written"
	alone := b.bind(ctx, prependCTEs(before, written))
	if alone.tree == nil {
		return alone
	}
	width, targets := len(alone.tree.Statement().Columns), filler.columns
	if targets == nil {
		targets = columns[:min(width, len(columns))]
	}
	aliases, values := make([]string, width), slices.Repeat([]string{"NULL"}, len(columns))
	for i := range width {
		aliases[i] = "c" + strconv.Itoa(i)
		if i >= len(targets) || !slices.Contains(columns, targets[i]) {
			return attemptedBinding{}
		}
		values[slices.Index(columns, targets[i])] = aliases[i]
	}
	return b.bind(ctx, prependCTEs(before, "TABLE "+quote(name)+" UNION ALL SELECT "+strings.Join(values, ", ")+
		" FROM ("+written+") AS written ("+strings.Join(aliases, ", ")+")"))
}

const likeSQL = `
SELECT 'NULL::' || pg_catalog.format_type(atttypid, NULL) || ' AS ' || pg_catalog.quote_ident(attname)
FROM pg_catalog.pg_attribute WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum`

// emptyRow returns a query with the columns that a CREATE TABLE lists.
func (b *binding) emptyRow(ctx context.Context, made creation) string {
	c := sqltext.NewCursor(made.Text)
	c.Until("(")
	list, _ := c.Group()
	var columns []string
	for _, item := range list.List() {
		switch {
		case item.Take("like"):
			columns = append(columns, b.names(ctx, likeSQL, uint32(b.findRenamed(command.TakeTable(item))))...)
		case item.Peek().IsAny("constraint", "primary", "unique", "check", "foreign", "exclude", "not"):
		default:
			name := item.Name()
			kind := item.Until("not", "null", "default", "primary", "unique", "check", "references", "generated",
				"collate", "constraint", "compression", "storage").Text()
			if strings.Contains(strings.ToLower(kind), "serial") && len(sqltext.Tokens(kind)) == 1 {
				kind = "bigint"
			}
			columns = append(columns, "CAST(NULL AS "+kind+") AS "+quote(name))
		}
	}
	return "SELECT " + strings.Join(columns, ", ")
}
