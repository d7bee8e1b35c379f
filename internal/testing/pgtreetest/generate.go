package pgtreetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A term is an integer expression, with the columns that must flow into it.
type term struct {
	sql     string
	sources []string
}

// A shape is a query, or something to select from. Its columns are c0, c1 and so on.
type shape struct {
	sql     string
	columns []term
}

// A generator writes random queries, and works out their direct lineage as it goes.
type generator struct {
	*rand.Rand
	names int
}

const randomSchema = `
CREATE TABLE r0 (c0 int, c1 int, c2 int);
CREATE TABLE r1 (gone int, c0 int, c1 int, c2 int); ALTER TABLE r1 DROP gone;
CREATE TABLE r2 (c2 int, c1 int, c0 int);
CREATE VIEW r3 AS SELECT c0, c1 + c2 AS c1, c2 FROM r0`

// width is the number of columns of every table and query.
const width = 3

func combine(format string, terms ...term) term {
	var result term
	args := make([]any, len(terms))
	for i, t := range terms {
		args[i], result.sources = t.sql, append(result.sources, t.sources...)
	}
	result.sql = fmt.Sprintf(format, args...)
	return result
}

// choosing returns t as something that only chooses rows.
func choosing(t term) term { return term{sql: t.sql} }

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// surroundings are what a query can see from outside itself.
type surroundings struct {
	columns []term
	ctes    []shape
	depth   int
}

func (c surroundings) with(columns []term) surroundings {
	c.columns = slices.Concat(c.columns, columns)
	return c
}

func (c surroundings) deeper() surroundings {
	c.depth--
	return c
}

func (g *generator) expr(c surroundings) term {
	column := func() term { return pick(g, c.columns...) }
	switch n := g.IntN(16); {
	case n == 0:
		return combine("(%s + %s)", g.expr(c), column())
	case n == 1:
		return combine("CASE WHEN %s > 0 THEN %s ELSE 7 END", column(), g.expr(c))
	case n == 2:
		return combine("coalesce(%s, nullif(%s, 0))", column(), column())
	case n == 3:
		return combine("(ARRAY[%s])[%s]", column(), column())
	case n > 6 || c.depth <= 0:
		return column()
	}
	inner := g.query(c.deeper())
	output := term{"(SELECT c1 FROM (" + inner.sql + ") " + g.name("s") + ")", inner.columns[1].sources}
	return pick(g, output, combine("(%s IN %s)::int", column(), output), combine("(EXISTS %s)::int", choosing(output)))
}

// aliased gives a source a name, and its columns under that name.
func (g *generator) aliased(source shape) shape {
	alias := g.name("s")
	result := shape{sql: source.sql + " " + alias}
	for i, column := range source.columns {
		result.columns = append(result.columns, term{fmt.Sprintf("%s.c%d", alias, i), column.sources})
	}
	return result
}

func (g *generator) source(c surroundings) shape {
	switch n := g.IntN(8); {
	case n < 2 && c.depth > 0:
		inner := g.query(c.deeper())
		return g.aliased(shape{"(" + inner.sql + ")", inner.columns})
	case n < 5 && len(c.ctes) > 0:
		return g.aliased(pick(g, c.ctes...))
	}
	table := shape{sql: fmt.Sprint("r", g.IntN(4))}
	for i := range width {
		table.columns = append(table.columns, term{sources: []string{fmt.Sprintf("%s.c%d", table.sql, i)}})
	}
	return g.aliased(table)
}

func (g *generator) from(c surroundings) shape {
	left := g.source(c)
	kind := pick(g, "INNER", "LEFT", "RIGHT", "FULL")
	switch g.IntN(7) {
	case 0:
		right := g.source(c)
		on := combine("%s = %s", pick(g, left.columns...), pick(g, right.columns...))
		return shape{left.sql + " " + kind + " JOIN " + right.sql + " ON " + on.sql, slices.Concat(left.columns, right.columns)}
	case 1:
		right, alias := g.source(c), g.name("j")
		merged := term{sql: alias + ".c0"}
		if kind != "RIGHT" {
			merged.sources = left.columns[0].sources
		}
		if kind == "RIGHT" || kind == "FULL" {
			merged.sources = slices.Concat(merged.sources, right.columns[0].sources)
		}
		return shape{left.sql + " " + kind + " JOIN " + right.sql + " USING (c0) AS " + alias, slices.Concat(left.columns, right.columns, []term{merged, merged})}
	case 2:
		visible, alias := c.with(left.columns), g.name("l")
		first, second := g.expr(visible), g.expr(visible)
		lateral := fmt.Sprintf(pick(g, "(VALUES (%s), (%s))", "unnest(ARRAY[%s, %s])", "(SELECT %s UNION ALL SELECT %s)"), first.sql, second.sql)
		column := term{alias + ".x", slices.Concat(first.sources, second.sources)}
		return shape{left.sql + ", LATERAL " + lateral + " " + alias + "(x)", append(left.columns, column)}
	}
	return left
}

func (g *generator) query(c surroundings) shape {
	switch n := g.IntN(8); {
	case n == 0 && c.depth > 0:
		left, right := g.query(c.deeper()), g.query(c.deeper())
		operation := pick(g, "UNION", "UNION ALL", "EXCEPT", "INTERSECT")
		for i := range width {
			if strings.HasPrefix(operation, "UNION") {
				left.columns[i].sources = slices.Concat(left.columns[i].sources, right.columns[i].sources)
			}
		}
		return shape{"(" + left.sql + ") " + operation + " (" + right.sql + ")", left.columns}
	case n <= 2 && c.depth > 0:
		name, cte := g.name("w"), g.query(c.deeper())
		c.ctes = append(slices.Clip(c.ctes), shape{name, cte.columns})
		body := g.plainQuery(c)
		return shape{"WITH " + name + " AS " + pick(g, "", "MATERIALIZED ") + "(" + cte.sql + ") " + body.sql, body.columns}
	}
	return g.plainQuery(c)
}

func (g *generator) plainQuery(c surroundings) shape {
	from := g.from(c)
	c = c.with(from.columns)
	own := func() term { return pick(g, from.columns...) }
	outputs := []term{g.expr(c), g.expr(c), g.expr(c)}
	var head, tail string
	if g.IntN(2) == 0 {
		tail = " WHERE " + g.expr(c).sql + " > 0"
	}
	switch g.IntN(8) {
	case 0:
		key := own()
		outputs = []term{key, combine("max(%s) FILTER (WHERE %s > 0)", own(), own()), combine("count(*)::int + %s", key)}
		tail += combine(" GROUP BY %s, %s HAVING sum(%s) > 0", key, own(), own()).sql
	case 1:
		outputs[1] = combine("lag(%s) OVER (PARTITION BY %s ORDER BY %s)", own(), own(), own())
	case 2:
		tail += " ORDER BY " + own().sql + " LIMIT 5"
	case 3:
		head = "DISTINCT "
	}
	list := combine("%s AS c0, %s AS c1, %s AS c2", outputs...)
	return shape{"SELECT " + head + list.sql + " FROM " + from.sql + tail, outputs}
}
