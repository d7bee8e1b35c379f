package trino

import (
	"strings"

	"headwater/history/internal/foreignsql"
	"headwater/lineage"
)

// The event of a DROP or a RENAME names no table, so these are read from its text.

// resolve completes a name with the session's catalog and schema.
func (q *query) resolve(parts []string) name {
	whole := []string{q.Context.Catalog, q.Context.Schema, ""}
	if len(parts) > len(whole) {
		return name{}
	}
	copy(whole[len(whole)-len(parts):], parts)
	return name{strings.ToLower(whole[0]), strings.ToLower(whole[1]), strings.ToLower(whole[2])}
}

func (q *query) addDrop(statement *lineage.Statement) {
	if !q.does("DROP TABLE", "DROP VIEW", "DROP MATERIALIZED VIEW") {
		return
	}
	parts, _ := foreignsql.Subject(q.sql)
	gone := q.resolve(parts)
	if gone.check("") != nil || q.isMapped(gone) {
		return
	}
	relation := q.relation(gone)
	// A table that takes the name later must not inherit these sources.
	statement.Lineage = &lineage.QueryLineage{
		Kind: lineage.DML, Targets: []lineage.Target{{Relation: relation, Retires: true}},
	}
	statement.Catalog = []lineage.CatalogChange{{Op: lineage.Drop, Relation: relation}}
	if !q.does("DROP TABLE") {
		statement.Dependents = []lineage.Dependent{
			{Namespace: q.Namespace, Kind: lineage.ViewDependent, Name: q.viewName(gone), Ended: true},
		}
	}
}

// addRename links the old name to the new one. Trino's tables have no IDs, so their
// edges stay with the old name, and to drop that would hide them.
func (q *query) addRename(statement *lineage.Statement) {
	if !q.does("RENAME TABLE", "RENAME VIEW", "RENAME MATERIALIZED VIEW") {
		return
	}
	fromParts, toParts := foreignsql.Subject(q.sql)
	from, to := q.resolve(fromParts), q.resolve(toParts)
	if len(toParts) == 1 { // it stays in its schema
		to.Catalog, to.Schema = from.Catalog, from.Schema
	}
	if from.check("") != nil || to.check("") != nil || q.isMapped(from) {
		return
	}
	statement.Lineage = &lineage.QueryLineage{Kind: lineage.CTAS, Targets: []lineage.Target{{
		Relation: q.relation(to), Retires: true,
		Sources: []lineage.Source{{Relation: q.relation(from), ObjectEdge: true}},
	}}}
}
