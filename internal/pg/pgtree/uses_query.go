package pgtree

// The server spells out each * before it prints a tree, so the columns of a * look
// like any others. Yet in
//
//	SELECT *, s.b + 1 FROM (SELECT * FROM t) s WHERE s.a > 0
//
// only t.a and t.b are named, and the rest of t merely goes out to the client.
//
// So a query is walked in two steps. Opening it records all that it names outright,
// and passes over the entries of its select list that a * made. Such an entry is
// followed only when someone asks for it: the client, or a column of an outer query.

import (
	"regexp"
	"slices"
	"strings"

	"headwater/lineage"
)

// A demand says what becomes of a value.
type demand struct {
	// how applies to the columns that are reached with no name, through a * or a
	// whole row. It is empty where nothing takes the value.
	how lineage.How
	// named says that the value was asked for by its name or its position.
	named bool
}

var (
	unused = demand{}
	needed = demand{how: lineage.Read, named: true}
)

// A useWalk adds one tree to a set.
type useWalk struct {
	set     *UseSet
	options UseOptions
	// views counts the temporary views that are being read inline.
	views int
	// sortsByPosition is nil until the text has been searched for that.
	sortsByPosition *bool
}

// A useScope is one level of query.
type useScope struct {
	*useWalk
	parent *useScope
	// entries is the range table. It is empty around a bare expression.
	entries []rangeEntry
	// subqueries are those in FROM, by their range table index, and ctes those of WITH, by name.
	subqueries map[int]*useScope
	ctes       map[string]*useScope
	query      node
	outputs    []output
	opened     bool
}

// A rangeEntry is an entry of a range table, with the fields that each of its columns asks for.
type rangeEntry struct {
	node
	sort int
	// relation is the table or view that it reads, or 0. inherits says that it does so without ONLY.
	relation OID
	inherits bool
	// joined are the columns of a join, once one has been asked for.
	joined []node
}

func rangeEntryOf(n node) rangeEntry {
	entry := rangeEntry{node: n, sort: n.int("rtekind")}
	if entry.relation = relationOf(n); entry.relation != 0 {
		entry.inherits = n.bool("inh")
	}
	return entry
}

// An output is an entry of a select list or of RETURNING.
type output struct {
	expr node
	// starred says that a * made it.
	starred bool
	// sorted says that ORDER BY, GROUP BY, DISTINCT or a window refers to it.
	sorted bool
	hidden bool
	// answered are the demands for which it has been walked.
	answered []demand
}

// statements walks the root of a tree.
func (w *useWalk) statements(root node) {
	switch root.kind() {
	case "":
		for item := range root.children() {
			w.statements(item)
		}
	case "QUERY":
		w.statement(root, w.options.Kept || w.options.Stored)
	default:
		(&useScope{useWalk: w}).expression(root, needed)
	}
}

func (w *useWalk) statement(query node, kept bool) {
	switch utility := query.get("utilityStmt"); utility.kind() {
	case "EXPLAINSTMT", "DECLARECURSORSTMT":
		w.statement(utility.get("query"), kept)
	case "CREATETABLEASSTMT":
		w.statement(utility.get("query"), true)
	case "CALLSTMT":
		(&useScope{useWalk: w}).expression(utility.get("funcexpr"), needed)
	default:
		result := demand{how: lineage.Star}
		if kept {
			result = needed
		}
		w.newScope(query, nil).open().result(result)
	}
}

func (w *useWalk) newScope(query node, parent *useScope) *useScope {
	s := &useScope{useWalk: w, parent: parent, query: query}
	s.subqueries, s.ctes = map[int]*useScope{}, map[string]*useScope{}
	s.entries = make([]rangeEntry, 0, query.get("rtable").count())
	for entry := range query.get("rtable").children() {
		s.entries = append(s.entries, rangeEntryOf(entry))
		if subquery := entry.get("subquery"); !subquery.null() {
			s.subqueries[len(s.entries)] = w.newScope(subquery, s)
		}
	}
	for entry := range query.get("cteList").children() {
		s.ctes[entry.borrowName("ctename")] = w.newScope(entry.get("ctequery"), s)
	}
	list := "returningList"
	if commandOf(query) == Select {
		list = "targetList"
	}
	s.outputs = w.outputsOf(query.get(list))
	return s
}

// startsWithStar reports whether text starts with a *, or with the names that qualify one.
func startsWithStar(text string) bool {
	quoted := false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '*':
			return i == 0 || strings.HasSuffix(strings.TrimSpace(text[:i]), ".")
		case strings.IndexByte(",();:+-/|<>='", c) >= 0:
			return false
		case c <= ' ' && !strings.HasSuffix(strings.TrimSpace(text[:i]), ".") && !strings.HasPrefix(strings.TrimSpace(text[i:]), "."):
			return false
		}
	}
	return false
}

// outputsOf tells the entries of a * by their location, which is that of the *.
func (w *useWalk) outputsOf(list node) []output {
	outputs := make([]output, 0, list.count())
	previous := -1
	for entry := range list.children() {
		o := output{expr: entry.get("expr"), sorted: entry.int("ressortgroupref") != 0, hidden: entry.junk()}
		location := -1
		if o.expr.kind() == "VAR" && o.expr.int("varattno") > 0 && !o.hidden && !w.options.Stored {
			switch location = o.expr.int("location"); {
			case location < 0: // TABLE t has a * that stands nowhere.
				o.starred = true
			case location == previous:
				o.starred, outputs[len(outputs)-1].starred = true, true
			case location < len(w.options.Text):
				o.starred = startsWithStar(w.options.Text[location:])
			}
		}
		outputs, previous = append(outputs, o), location
	}
	return outputs
}

// open records all that a query names outright.
func (s *useScope) open() *useScope {
	if s.opened {
		return s
	}
	s.opened = true
	for part := range s.query.children() {
		switch {
		case part.under("rtable"):
			s.openRangeTable()
		case part.under("cteList"):
			for entry := range part.children() {
				body := s.ctes[entry.borrowName("ctename")].open()
				body.firstOutputs(len(entry.get("aliascolnames").names()))
			}
		case part.under("onConflict"):
			s.openConflict(part)
		case part.under("targetList") && commandOf(s.query) == Select, part.under("returningList"):
			s.openOutputs()
		default:
			s.expression(part, needed)
		}
	}
	if !s.query.get("setOperations").null() {
		for _, branch := range s.subqueries {
			branch.result(needed)
		}
	}
	s.openWrites()
	return s
}

// byPosition matches each text that may have ORDER BY 2 or the like. A tree shows it as if it named the column.
var byPosition = regexp.MustCompile(`(?is)\b(?:by|on)\b(?:.*[,(])?\s*\d+\s*(?:[,);]|$|[a-z])`)

func (w *useWalk) maySortByPosition() bool {
	if w.sortsByPosition == nil {
		w.sortsByPosition = new(byPosition.MatchString(w.options.Text))
	}
	return *w.sortsByPosition
}

func (s *useScope) openOutputs() {
	earlierMayBeUnused, asked := false, 0
	for i, o := range s.outputs {
		earlierMayBeUnused = earlierMayBeUnused || o.starred && !o.sorted
		switch {
		case o.sorted && o.starred && earlierMayBeUnused && s.maySortByPosition():
			for ; asked <= i; asked++ {
				s.output(asked+1, needed)
			}
		case o.sorted, o.hidden, s.options.Stored && o.expr.kind() == "VAR" && o.expr.int("varattno") > 0:
			s.output(i+1, needed)
		default:
			s.output(i+1, unused)
		}
	}
}

func (s *useScope) openRangeTable() {
	for i, entry := range s.entries {
		if subquery := s.subqueries[i+1]; subquery != nil {
			subquery.open()
		}
		for part := range entry.children() {
			if !part.under("subquery") && !part.under("joinaliasvars") && part.kind() != "ALIAS" {
				s.expression(part, needed)
			}
		}
		// Aliases are given by position, so each column that has one must stay where it is.
		for position, alias := range entry.get("alias").get("colnames").names() {
			if alias != "" { // A dropped column keeps its place, with no name.
				s.column(i+1, position+1, needed)
			}
		}
	}
}

// openConflict passes over the list of EXCLUDED's columns, which has them all.
func (s *useScope) openConflict(conflict node) {
	for part := range conflict.children() {
		if !part.under("exclRelTlist") {
			s.expression(part, needed)
		}
	}
	s.write(conflict.get("onConflictSet"))
	if conflict.oid("constraint") == 0 {
		return
	}
	// ON CONSTRAINT shows its columns only among those that the role must be allowed to select.
	// PostgreSQL 16 moved that set out of the range table.
	const firstAttnum = 7
	target := s.target()
	permissions := target.node
	if index := target.int("perminfoindex"); index > 0 {
		permissions = s.query.get("rteperminfos").item(index - 1)
	}
	for _, member := range permissions.get("selectedCols").names() {
		if number, _ := cutInt(member); number > firstAttnum {
			s.set.AddAttnum(target.oid("relid"), number-firstAttnum, lineage.Read)
		}
	}
}

func (s *useScope) openWrites() {
	switch commandOf(s.query) {
	case Insert, Update, Delete:
		s.writeRows(s.query)
	case Merge:
		for action := range s.query.get("mergeActionList").children() {
			if commandOf(action) != Utility { // DO NOTHING
				s.writeRows(action)
			}
		}
	}
}

// writeRows records a statement or a MERGE's action. One that sets no column still writes its table.
func (s *useScope) writeRows(action node) {
	if list := action.get("targetList"); list.null() {
		s.set.addThrough(s.target(), 0, lineage.Write)
	} else {
		s.write(list)
	}
}

func (s *useScope) write(assignments node) {
	for entry := range assignments.children() {
		if !entry.junk() {
			s.set.addThrough(s.target(), entry.int("resno"), lineage.Write)
		}
	}
}

func (s *useScope) target() rangeEntry { return s.entry(s.query.int("resultRelation")) }

// entry returns an entry of the range table, counted from 1, or null.
func (s *useScope) entry(index int) rangeEntry {
	if index < 1 || index > len(s.entries) {
		s.set.AddGap(errMalformed.Error())
		return rangeEntry{node: node{&Tree{spans: make([]span, 1)}, 0}}
	}
	return s.entries[index-1]
}

// result asks for every column that the query shows.
func (s *useScope) result(d demand) {
	for i, o := range s.outputs {
		if !o.hidden {
			s.output(i+1, d)
		}
	}
}

func (s *useScope) firstOutputs(count int) {
	for n := 1; n <= count; n++ {
		s.output(n, needed)
	}
}

// output asks for one entry of the select list, counted from 1.
func (s *useScope) output(n int, d demand) {
	// SEARCH and CYCLE add columns that the list lacks.
	if n < 1 || n > len(s.outputs) {
		return
	}
	o := &s.outputs[n-1]
	if slices.Contains(o.answered, d) || len(o.answered) > 0 && !passesDemand(o.expr) {
		return
	}
	if o.answered = append(o.answered, d); o.starred {
		s.variable(o.expr, d)
	} else {
		s.expression(o.expr, d)
	}
}
