package pgtree

// A statement can keep working after a change and yet mean something else. In
//
//	DELETE FROM orders WHERE id IN (SELECT id FROM refunds)
//
// the second id is that of refunds. Once that column is dropped it is that of orders,
// and every order goes. Bindings lists what each place in a text stands for, so that
// two trees of one text can be compared.

import (
	"slices"
	"strconv"
	"strings"
)

// A Referent is a column of a relation, or with no Attnum the relation itself.
type Referent struct {
	Relation OID
	Attnum   int
	// RowType stands in place of Relation for a field of a value, such as a trigger's NEW.
	RowType OID
	// Label describes what is no relation's column, such as a subquery's sum.
	Label string
}

// A Binding ties a place in a statement, or a value that it moves by position, to a referent.
type Binding struct {
	// Place is the same in each tree of one text.
	Place string
	// From is set where a column's position alone ties it to To: under INSERT and UNION.
	From, To Referent
}

// Bindings are all that the server decided when it bound a text.
type Bindings struct {
	// Names are the columns and relations that the text names, or that ORDER BY 2 or a natural join picks.
	Names []Binding
	// Pairs are the columns that meet by position.
	Pairs []Binding
	// WholeRows are the relations whose rows it takes as one value, as to_jsonb(t) does.
	WholeRows []OID
	// Calls holds the function of each call, and Constants the type of each constant, by its offset in the text.
	Calls, Constants map[int]OID
}

// Bindings returns those of a tree. text is the string that the server parsed. parameters
// holds, by their numbers, those that stand for a column, as a trigger's NEW.total does.
func (t *Tree) Bindings(text string, parameters map[int]Referent) Bindings {
	w := &bindingWalk{text: text, parameters: parameters}
	w.Calls, w.Constants = map[int]OID{}, map[int]OID{}
	w.visit(node{t, 1}, nil)
	return w.Bindings
}

type bindingWalk struct {
	Bindings
	text       string
	parameters map[int]Referent
	// queries counts those that have been met, which numbers their places.
	queries int
}

// A level is one query, within those whose columns it can see.
type level struct {
	query node
	outer *level
	// merged holds the names of the columns that its joins merge, once they have been asked for.
	merged []string
}

func (l *level) up(levels int) *level {
	for ; l != nil && levels > 0; levels-- {
		l = l.outer
	}
	return l
}

func (l *level) entry(index int) node { return l.query.get("rtable").item(index - 1) }

func (w *bindingWalk) visit(n node, within *level) {
	switch n.kind() {
	case "QUERY":
		within = &level{query: n, outer: within}
		w.addQuery(within)
	case "VAR":
		if location := n.int("location"); !w.isStar(location) {
			w.name("@"+strconv.Itoa(location), within.referent(n, 0))
		}
		if isWholeRow(n) {
			w.WholeRows = append(w.WholeRows, within.referent(n, 0).Relation)
		}
	case "CONST":
		if location := n.int("location"); location >= 0 {
			w.Constants[location] = n.oid("consttype")
		}
	case "FUNCEXPR", "AGGREF", "WINDOWFUNC":
		if !isCast(n) {
			w.Calls[n.int("location")] = calledFunction(n)
		}
	case "JOINEXPR":
		if n.bool("isNatural") {
			w.addJoinColumns(n.get("quals"), "natural join "+strconv.Itoa(n.int("rtindex")), within)
		}
	}
	for child := range n.children() {
		if !child.under("joinaliasvars") && !child.under("eref") {
			w.visit(child, within)
		}
	}
}

// isStar also holds for a column that stands nowhere in the text, as those of TABLE t do.
func (w *bindingWalk) isStar(location int) bool {
	return location < 0 || location >= len(w.text) || startsWithStar(w.text[location:])
}

func (w *bindingWalk) name(place string, to Referent) {
	w.Names = append(w.Names, Binding{Place: place, To: to})
}

func (w *bindingWalk) addJoinColumns(condition node, place string, within *level) {
	if condition.kind() == "VAR" {
		sides := &level{query: within.query, outer: within.outer, merged: []string{}} // Here each side counts.
		w.name(place, sides.referent(condition, 0))
	}
	for child := range condition.children() {
		w.addJoinColumns(child, place, within)
	}
}

func (w *bindingWalk) addQuery(l *level) {
	w.queries++
	place := "query " + strconv.Itoa(w.queries)
	var source *level
	var branches [][]Referent
	for i, entry := range l.query.get("rtable").items() {
		if relation := relationOf(entry); relation != 0 {
			w.name(place+" table "+strconv.Itoa(i), Referent{Relation: relation})
		}
		if subquery := entry.get("subquery"); !subquery.null() {
			source = &level{query: subquery, outer: l}
			if !l.query.get("setOperations").null() {
				branches = append(branches, w.values(source, subquery.get("targetList")))
			}
		}
	}
	for i := 1; i < len(branches); i++ {
		w.pair(place+" branch "+strconv.Itoa(i), branches[0], branches[i])
	}
	w.addSorting(place, l)
	if commandOf(l.query) == Insert {
		w.addInsertion(place, l, l.query.get("targetList"), source)
	}
	for i, action := range l.query.get("mergeActionList").items() {
		if commandOf(action) == Insert {
			w.addInsertion(place+" action "+strconv.Itoa(i), l, action.get("targetList"), nil)
		}
	}
}

// addSorting covers SELECT * FROM t ORDER BY 2, where no name stands for the column.
func (w *bindingWalk) addSorting(place string, l *level) {
	for i, key := range l.query.get("sortClause").items() {
		for entry := range l.query.get("targetList").children() {
			expr := entry.get("expr")
			isKey := entry.int("ressortgroupref") == key.int("tleSortGroupRef")
			if isKey && expr.kind() == "VAR" && w.isStar(expr.int("location")) {
				w.name(place+" sort "+strconv.Itoa(i), l.referent(expr, 0))
			}
		}
	}
}

// addInsertion pairs each value with the column that takes it. source is the query of an INSERT … SELECT.
func (w *bindingWalk) addInsertion(place string, l *level, assignments node, source *level) {
	values := w.values(l, assignments)
	if source != nil {
		values = w.values(source, source.query.get("targetList"))
	}
	target := l.entry(l.query.int("resultRelation")).oid("relid")
	var columns []Referent
	for entry := range assignments.children() {
		columns = append(columns, Referent{Relation: target, Attnum: entry.int("resno")})
	}
	w.pair(place+" insert", values, columns)
}

func (w *bindingWalk) pair(place string, from, to []Referent) {
	for i := range min(len(from), len(to)) {
		w.Pairs = append(w.Pairs, Binding{Place: place, From: from[i], To: to[i]})
	}
}

// values tells the entries of a list apart in a way that holds when a * grows or shrinks:
// those of a * by their columns, and the others by their order among themselves.
func (w *bindingWalk) values(l *level, list node) []Referent {
	var values []Referent
	written := 0
	for entry := range list.children() {
		switch expr := withoutCasts(entry.get("expr")); {
		case entry.junk():
		case expr.kind() == "PARAM" && w.parameters[expr.int("paramid")] != Referent{}:
			values = append(values, w.parameters[expr.int("paramid")])
		case expr.kind() == "FIELDSELECT", expr.kind() == "VAR" && w.isStar(expr.int("location")):
			values = append(values, l.referent(expr, 0))
		default:
			written++
			values = append(values, Referent{Label: "value " + strconv.Itoa(written)})
		}
	}
	return values
}

func isCast(expr node) bool {
	const explicitCast, implicitCast = 1, 2
	format := expr.int("funcformat")
	return expr.kind() == "FUNCEXPR" && (format == explicitCast || format == implicitCast)
}

func withoutCasts(expr node) node {
	for {
		switch kind := expr.kind(); {
		case kind == "RELABELTYPE", kind == "COERCEVIAIO", kind == "COERCETODOMAIN", kind == "ARRAYCOERCEEXPR":
			expr = expr.get("arg")
		case kind == "FUNCEXPR" && isCast(expr):
			expr = expr.get("args").item(0)
		default:
			return expr
		}
	}
}

// referent follows a column through joins, subqueries and CTEs, for as long as they only hand it on.
func (l *level) referent(expr node, depth int) Referent {
	if expr.kind() == "FIELDSELECT" {
		row := expr.get("arg")
		if field := typeFields[row.kind()]; field != "" && row.oid(field) >= FirstUserOID {
			return Referent{RowType: row.oid(field), Attnum: expr.int("fieldnum")}
		}
		return Referent{Label: "field " + strconv.Itoa(expr.int("fieldnum"))}
	}
	index, column, levelsUp := expr.variable()
	owner := l.up(levelsUp)
	if owner == nil {
		return Referent{}
	}
	entry := owner.entry(index)
	name := columnNameOf(entry, column)
	// Which side of USING gives the merged column depends on their types, and makes no difference.
	if owner.merges(name) {
		return Referent{Label: "the joined column " + name}
	}
	if relation := relationOf(entry); relation != 0 {
		return Referent{Relation: relation, Attnum: column}
	}
	inner, handed := owner.handedOn(entry, column)
	if handed = withoutCasts(handed); handed.kind() == "VAR" && depth < maxQueryDepth {
		return inner.referent(handed, depth+1)
	}
	return Referent{Label: strings.TrimSuffix(entry.get("eref").name("aliasname")+"."+name, ".")}
}

// merges reports whether a join of this level has merged two columns of a name.
func (l *level) merges(name string) bool {
	if l.merged == nil {
		l.merged = []string{}
		for entry := range l.query.get("rtable").children() {
			if entry.int("rtekind") == joinEntry {
				l.merged = append(l.merged, entry.get("eref").get("colnames").names()[:entry.int("joinmergedcols")]...)
			}
		}
	}
	return slices.Contains(l.merged, name)
}

func columnNameOf(entry node, column int) string {
	if names := entry.get("eref").get("colnames").names(); column > 0 && column <= len(names) {
		return names[column-1]
	}
	return ""
}

// handedOn returns the expression behind a column of a range table entry, or null, and the level that has it.
func (l *level) handedOn(entry node, column int) (*level, node) {
	switch inner := l.queryBehind(entry); {
	case column < 1:
	case entry.int("rtekind") == joinEntry:
		return l, entry.get("joinaliasvars").item(column - 1)
	case entry.int("rtekind") == groupEntry:
		return l, entry.get("groupexprs").item(column - 1)
	case inner != nil && commandOf(inner.query) == Select:
		return inner, inner.query.get("targetList").item(column - 1).get("expr")
	case inner != nil:
		return inner, inner.query.get("returningList").item(column - 1).get("expr")
	}
	return l, node{entry.tree, 0}
}

// queryBehind returns the subquery or the CTE that a range table entry reads, or nil.
func (l *level) queryBehind(entry node) *level {
	if entry.int("rtekind") == subqueryEntry {
		return &level{query: entry.get("subquery"), outer: l}
	}
	if owner := l.up(entry.int("ctelevelsup")); owner != nil && entry.int("rtekind") == cteEntry {
		for cte := range owner.query.get("cteList").children() {
			if cte.borrowName("ctename") == entry.borrowName("ctename") {
				return &level{query: cte.get("ctequery"), outer: owner}
			}
		}
	}
	return nil
}
