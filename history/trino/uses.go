package trino

import (
	"regexp"
	"slices"

	"headwater/history/internal/foreign"
	"headwater/history/internal/foreignsql"
	"headwater/lineage"
)

// addUses states the query as a dependent, or the view that it creates.
func (q *query) addUses(statement *lineage.Statement) {
	var uses []lineage.Use
	words := foreignsql.Words(q.sql)
	for _, t := range q.tables {
		uses = append(uses, q.read(t, words))
	}
	if q.output != nil && !q.createsView() && !q.does("CREATE TABLE") {
		uses = append(uses, q.write(words))
	}
	// It stays in Trino's namespace, whatever it reads: no other server could bind its text.
	dependent := lineage.Dependent{Namespace: q.Namespace, Text: statement.QueryText, Uses: uses}
	switch {
	case q.output != nil && q.createsView():
		dependent.Kind, dependent.Name = lineage.ViewDependent, q.viewName(name(q.output.ioName))
		dependent.Schema, dependent.Version = q.output.Schema, statement.QueryHash
	case len(uses) > 0:
		dependent.Kind, dependent.Name = lineage.QueryDependent, statement.QueryHash
		dependent.User, dependent.Application = statement.User, statement.Application
	default:
		return
	}
	statement.Dependents = []lineage.Dependent{dependent}
}

func (q *query) viewName(n name) string {
	view := q.relation(n)
	return foreign.Label(view.QualifiedName())
}

// plainStar matches a query in which a * only takes columns out to the client. With a
// parenthesis before its WHERE, a second SELECT or a sort by position, their order may matter.
var (
	plainStar    = regexp.MustCompile(`(?is)^select\b[^(]*\*[^(]*(\bwhere\b.*)?$`)
	orderMatters = regexp.MustCompile(`(?is).\b(select|distinct|union|intersect|except|by\s*\?)|,\s*\?\s*(asc|desc|limit|$)`)
)

func (q *query) read(t *table, words []string) lineage.Use {
	use := lineage.Use{Relation: q.relation(t.name, t.columns...)}
	mayBeStar := t.isDirect && q.output == nil && plainStar.MatchString(q.sql) && !orderMatters.MatchString(q.sql)
	for _, column := range t.columns {
		how := lineage.Read
		if _, isNamed := slices.BinarySearch(words, column); mayBeStar && !isNamed {
			how = lineage.Star
		}
		use.Columns = append(use.Columns, lineage.ColumnUse{Column: column, How: how})
	}
	return use
}

// write returns the use of the output. Trino does not say what an UPDATE, a DELETE or a
// MERGE reads of its own target, so each word of its text counts. The store shows a use
// only on a column that exists.
func (q *query) write(words []string) lineage.Use {
	var use lineage.Use
	columns := q.output.columnNames()
	for _, column := range distinct(columns) {
		use.Columns = append(use.Columns, lineage.ColumnUse{Column: column, How: lineage.Write})
	}
	if len(columns) == 0 {
		use.Columns = append(use.Columns, lineage.ColumnUse{How: lineage.Write})
	}
	if q.does("UPDATE", "DELETE", "MERGE") {
		for _, word := range words {
			if !slices.Contains(columns, word) && lineage.CheckName(word) == nil && word != "" {
				use.Columns = append(use.Columns, lineage.ColumnUse{Column: word, How: lineage.Read})
			}
		}
	}
	use.Relation = q.relation(name(q.output.ioName), columns...)
	return use
}
