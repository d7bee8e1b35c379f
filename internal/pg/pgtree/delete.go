package pgtree

import (
	"slices"

	"headwater/history/plan"
	"headwater/lineage"
)

// Emptied returns the tables from which a statement, or one of its CTEs, deletes
// every row, as TRUNCATE would. Lower gives no write for such a DELETE.
func Emptied(tree *Tree, catalog Catalog) []OID {
	query := tree.query()
	for utility := query.get("utilityStmt"); !utility.get("query").null(); utility = query.get("utilityStmt") {
		query = utility.get("query")
	}
	queries := []node{query}
	for entry := range query.get("cteList").children() {
		queries = append(queries, entry.get("ctequery"))
	}
	var emptied, written []OID
	for _, query := range queries {
		target := query.get("rtable").item(query.int("resultRelation") - 1)
		oid := target.oid("relid")
		if oid < FirstUserOID {
			continue
		}
		if !deletesUnfiltered(query) {
			written = append(written, oid)
		} else if table := catalog.Table(oid); table != nil && !table.MayKeepRows {
			emptied = append(emptied, oid)
			if target.bool("inh") {
				emptied = append(emptied, table.Children...)
			}
		}
	}
	return slices.DeleteFunc(emptied, func(oid OID) bool {
		table := catalog.Table(oid)
		// A statement that also writes to the table may be putting its rows back.
		return table == nil || table.MayKeepRows || table.Relation.Kind == lineage.View || slices.Contains(written, oid)
	})
}

// deletesUnfiltered reports whether a query is a DELETE with no USING, and no WHERE
// other than the `true` or `1 = 1` that some tools insist on.
func deletesUnfiltered(query node) bool {
	from := query.get("jointree")
	return commandOf(query) == Delete && from.get("fromlist").count() == 1 && isAlwaysTrue(from.get("quals"))
}

func isAlwaysTrue(condition node) bool {
	const integersEqual = 96
	if condition.oid("opno") == integersEqual {
		operands := condition.get("args")
		return isOne(operands.item(0)) && isOne(operands.item(1))
	}
	return condition.null() || isOne(condition)
}

// isOne reports whether an expression is the constant true or 1, whose datum prints as "4 [ 1 0 0 0 0 0 0 0 ]".
func isOne(expr node) bool {
	if expr.kind() != "CONST" {
		return false
	}
	return string(datum(expr)) == "\x01\x00\x00\x00\x00\x00\x00\x00"
}

// Overwrite returns a plan that retires a table's edges and gives none.
func Overwrite(table lineage.Relation) *plan.Plan {
	table.Columns = nil
	return &plan.Plan{
		Statement: plan.Insert, Relations: []lineage.Relation{table}, Writes: []plan.Write{{Overwrite: true}},
		ViewsBindIDs: true, FollowRebuilds: true,
	}
}
