package dbt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A Name is a relation's, within its database.
type Name struct{ Schema, Table string }

// Table returns the name that the server gives a node's relation.
func (n *Node) Table() Name {
	// Quoting is a setting, so only the spelling says whether the case is kept.
	if parts := sqltext.NewCursor(n.RelationName).Names("."); len(parts) >= 2 {
		return Name{parts[len(parts)-2], parts[len(parts)-1]}
	}
	return Name{n.Schema, cmp.Or(n.Identifier, n.Alias, n.Name)}
}

func quote(parts ...string) string { return pgx.Identifier(parts).Sanitize() }

// query returns what gives a node's rows. A snapshot's adds the columns that dbt's macros do.
func (n *Node) query() string {
	// What ends it may be a comment, which a line break must close, or a semicolon.
	sql := "SELECT * FROM (" + sqltext.NewCursor(n.SQL).Text() + "\n) AS model"
	if n.Kind != Snapshot {
		return sql
	}
	c := n.Config
	updated := cmp.Or(c.UpdatedAt, "now()::timestamp")
	var keys []string
	for _, key := range append(slices.Clone(c.UniqueKey), updated) {
		keys = append(keys, "coalesce(cast("+key+" AS varchar), '')")
	}
	columns := [][2]string{
		{"dbt_scd_id", "md5(" + strings.Join(keys, " || '|' || ") + ")"},
		{"dbt_updated_at", updated},
		{"dbt_valid_from", updated},
		{"dbt_valid_to", fmt.Sprintf("nullif(%s, %[1]s)", updated)},
	}
	if c.HardDeletes == "new_record" {
		columns = append(columns, [2]string{"dbt_is_deleted", "'False'::text"})
	}
	list := "*"
	for _, column := range columns {
		list += ", " + column[1] + " AS " + cmp.Or(c.MetaColumns[column[0]], column[0])
	}
	sql = "SELECT " + list + " FROM (" + sql + ") AS model"
	if c.Strategy == "check" && len(c.CheckCols) > 0 && !slices.Equal(c.CheckCols, names{"all"}) {
		sql += " WHERE ROW(" + strings.Join(c.CheckCols, ", ") + ") IS NOT NULL"
	}
	return "SELECT * FROM (" + sql + ") AS model"
}

// afterTable are the keywords that may follow a table with no alias.
var afterTable = strings.Fields(`cross except fetch for full group having inner intersect join left limit natural
	offset on order right tablesample union using where window`)

// withStandIns returns a query in which a CTE takes the place of each of the given relations:
//
//	SELECT id FROM "shop"."marts"."orders"
//
// becomes, where orders is a model that has the number 7,
//
//	WITH headwater_stand_in_7 AS (SELECT NULL::integer AS "id") SELECT id FROM headwater_stand_in_7 AS "orders"
//
// Other names lose their database, so that a project binds on a copy that has another name.
func withStandIns(sql, database string, standIns map[Name]*Bound) string {
	var out strings.Builder
	var entries []string
	defined, copied := map[Name]bool{}, 0
	for c := sqltext.NewCursor(sql); !c.Done(); {
		before, tokens := c.PeekAt(-1), takeDottedName(c)
		if len(tokens) < 2 {
			continue
		}
		from := tokens[0].Offset
		// In three parts, the first may be a schema that is named as its database is.
		if len(tokens) > 2 && tokens[0].Name() == database && standIns[nameOf(tokens)] == nil {
			if tokens = tokens[1:]; before.IsAny("from", "join") {
				out.WriteString(sql[copied:from])
				copied, from = tokens[0].Offset, tokens[0].Offset
			}
		}
		name := nameOf(tokens)
		if standIns[name] == nil {
			continue
		}
		out.WriteString(sql[copied:from])
		copied = tokens[1].End()
		if len(tokens) > 2 || c.At(".") { // It qualifies a column, or a *.
			out.WriteString(quote(name.Table))
			continue
		}
		cte := pgtree.StandInName(standIns[name].OID)
		out.WriteString(cte)
		if hasAlias := c.Peek().IsName() && !c.Peek().IsAny(afterTable...); !hasAlias && !before.Is("table") {
			out.WriteString(" AS " + quote(name.Table))
		}
		if !defined[name] {
			defined[name], entries = true, append(entries, cte+" AS ("+emptyRow(standIns[name].Columns)+")")
		}
	}
	if out.WriteString(sql[copied:]); len(entries) == 0 {
		return out.String()
	}
	return "WITH " + strings.Join(entries, ", ") + " " + out.String()
}

// takeDottedName consumes one token, and the names that dots join to it.
func takeDottedName(c *sqltext.Cursor) []sqltext.Token {
	tokens := []sqltext.Token{c.Next()}
	for tokens[0].IsName() && c.PeekAt(1).IsName() && c.Take(".") {
		tokens = append(tokens, c.Next())
	}
	return tokens
}

func nameOf(tokens []sqltext.Token) Name { return Name{tokens[0].Name(), tokens[1].Name()} }

func emptyRow(columns []Column) string {
	values := make([]string, len(columns))
	for i, column := range columns {
		values[i] = "CAST(NULL AS " + column.Type + ") AS " + quote(column.Name)
	}
	return "SELECT " + strings.Join(values, ", ")
}
