package pgtree

import (
	"encoding/binary"

	"headwater/lineage"
)

// expression records what any node or list names. It needs no knowledge of a
// node's type, so a new type loses no column.
func (s *useScope) expression(expr node, d demand) {
	switch expr.kind() {
	case "VAR":
		d.named = !isWholeRow(expr)
		s.variable(expr, d)
		return
	case "QUERY":
		s.newScope(expr, s).open().result(needed)
		return
	case "SUBLINK":
		s.sublink(expr, d)
		return
	case "RANGETBLREF":
		s.rows(expr.int("rtindex"))
		return
	case "FIELDSELECT":
		s.set.AddAttnum(s.tableOf(expr.get("arg")), expr.int("fieldnum"), lineage.Read)
	case "ROWEXPR", "FIELDSTORE": // A table's row that is built by position needs each column in its place.
		s.set.AddAll(s.tableOf(expr), lineage.Read)
	case "CONST":
		if class := constantClass(expr); class != 0 {
			s.set.addClass(class)
		} else if expr.oid("consttype") >= FirstUserOID && !expr.bool("constisnull") {
			s.set.AddAll(s.tableOf(expr), lineage.Read)
		}
		return
	}
	if ignoresColumns(expr) {
		d = unused
	} else if !wrapsRows(expr) {
		d = needed
	}
	for child := range expr.children() {
		s.expression(child, d)
	}
}

// constantClass returns the relation that a constant of the type regclass names, or 0.
func constantClass(constant node) OID {
	const regclass, oidBytes = 2205, 4
	if constant.oid("consttype") != regclass || len(datum(constant)) < oidBytes {
		return 0
	}
	return OID(binary.LittleEndian.Uint32(datum(constant)))
}

// passesDemand reports whether what an expression names may depend on what becomes of its value.
func passesDemand(expr node) bool {
	return expr.kind() == "VAR" || expr.kind() == "SUBLINK" || wrapsRows(expr)
}

// wrapsRows reports whether expr hands on a whole row in another form, without looking into it.
func wrapsRows(expr node) bool {
	const text = 25
	switch expr.kind() {
	case "", "TARGETENTRY", "COALESCEEXPR", "CASEEXPR", "CASEWHEN", "ARRAYEXPR":
		return true
	case "COERCEVIAIO":
		return expr.oid("resulttype") == text
	case "FUNCEXPR", "AGGREF":
		return wrappingFunctions[calledFunction(expr)] && expr.get("aggdistinct").null() && !sortsRows(expr)
	}
	return false
}

var wrappingFunctions = map[OID]bool{
	3176: true, 3787: true, // to_json, to_jsonb
	3155: true, 3156: true, 3153: true, 3154: true, // row_to_json, array_to_json
	3175: true, 3267: true, 2335: true, // json_agg, jsonb_agg, array_agg
	3200: true, 3273: true, 3198: true, 3271: true, // json_build_object, json_build_array, and those for jsonb
}

func sortsRows(aggregate node) bool {
	for argument := range aggregate.get("args").children() {
		if argument.kind() == "TARGETENTRY" && argument.int("ressortgroupref") != 0 && isWholeRow(argument.get("expr")) {
			return true
		}
	}
	return false
}

// ignoresColumns reports whether expr works on whole rows whatever their columns
// are, as count(t), t IS NULL and OLD.* IS DISTINCT FROM NEW.* do.
func ignoresColumns(expr node) bool {
	const count = 2147
	switch expr.kind() {
	case "AGGREF":
		return expr.oid("aggfnoid") == count && expr.get("aggdistinct").null()
	case "NULLTEST":
		return isWholeRow(expr.get("arg"))
	case "DISTINCTEXPR", "OPEXPR":
		args := expr.get("args")
		left := args.item(0)
		if !isWholeRow(left) {
			return false
		}
		right := args.item(1)
		return isWholeRow(right) && expr.oid("opfuncid") < FirstUserOID &&
			left.oid("vartype") >= FirstUserOID && left.oid("vartype") == right.oid("vartype")
	}
	return false
}

func isWholeRow(expr node) bool { return expr.kind() == "VAR" && expr.int("varattno") == 0 }

func (s *useScope) sublink(link node, d demand) {
	s.expression(link.get("testexpr"), needed)
	inner := s.newScope(link.get("subselect"), s).open()
	switch link.int("subLinkType") {
	case existsLink:
	case scalarLink, arrayLink:
		inner.result(demand{how: d.how, named: true})
	default:
		inner.result(needed)
	}
}

func (s *useScope) variable(expr node, d demand) {
	index, column, levelsUp := expr.variable()
	owner := s.up(levelsUp)
	switch {
	case owner == nil:
	case len(owner.entries) == 0 && column == 0:
		if d.how != "" {
			s.set.AddAll(s.options.Of, d.how)
		}
	case len(owner.entries) == 0:
		s.set.AddAttnum(s.options.Of, column, lineage.Read)
	case column == 0:
		for _, each := range owner.columnsOf(index) {
			owner.column(index, each, demand{how: d.how})
		}
	default:
		owner.column(index, column, d)
	}
}

func (s *useScope) up(levels int) *useScope {
	outer := s
	for ; outer != nil && levels > 0; levels-- {
		outer = outer.parent
	}
	if outer == nil {
		s.set.AddGap(errMalformed.Error())
	}
	return outer
}

// columnsOf returns the numbers of the columns of a range table entry.
func (s *useScope) columnsOf(index int) []int {
	var numbers []int
	for i, name := range s.entry(index).get("eref").get("colnames").names() {
		if name != "" { // A dropped column keeps its place, with no name.
			numbers = append(numbers, i+1)
		}
	}
	// A stored tree still lists columns that were dropped since, and lacks those that were added.
	if oid := s.entry(index).relation; oid >= FirstUserOID && s.options.Stored {
		if table := s.set.table(oid); table != nil {
			numbers = numbers[:0]
			for _, column := range table.Relation.Columns {
				numbers = append(numbers, attnumOf(column))
			}
		}
	}
	return numbers
}

// relationOf returns the table or view that a range table entry reads, or 0.
func relationOf(entry node) OID {
	kind := entry.int("rtekind")
	if kind != relationEntry && kind != transitionTableEntry || entry.is("relkind", 'S') {
		return 0
	}
	return entry.oid("relid")
}

// rows records an item of FROM, which is used even if none of its columns is.
func (s *useScope) rows(index int) {
	entry := s.entry(index)
	if entry.sort == relationEntry && entry.relation == 0 { // a sequence
		s.set.addClass(entry.oid("relid"))
	}
	s.set.addThrough(entry, 0, lineage.Read)
	// A temporary view is nobody's dependent, so whoever reads it uses what it uses.
	table := s.set.table(entry.relation)
	if table == nil || !table.Relation.Temporary || table.Definition == "" {
		return
	}
	definition, err := Parse(table.Definition)
	if err != nil || s.views == maxQueryDepth {
		s.set.AddGap(unknownDefinition(table))
		return
	}
	inline := &useWalk{set: s.set, options: UseOptions{Stored: true}, views: s.views + 1}
	inline.statements(node{definition, 1})
}

// column follows one column of a range table entry to the relation that has it.
func (s *useScope) column(index, n int, d demand) {
	how := d.how
	if d.named {
		how = lineage.Read
	}
	if how == "" {
		return
	}
	switch entry := s.entry(index); entry.sort {
	case relationEntry, transitionTableEntry:
		s.set.addThrough(entry, n, how)
	case subqueryEntry:
		if subquery := s.subqueries[index]; subquery != nil {
			subquery.output(n, d)
		}
	case cteEntry:
		if owner := s.up(entry.int("ctelevelsup")); owner != nil && owner.ctes[entry.borrowName("ctename")] != nil {
			owner.ctes[entry.borrowName("ctename")].output(n, d)
		}
	case joinEntry:
		// A join's columns come from entries before it. Those that USING merges are named by its condition.
		if entry.joined == nil {
			entry.joined = entry.get("joinaliasvars").appendItems(nil)
			s.entries[index-1] = entry
		}
		if n >= 1 && n <= len(entry.joined) && entry.joined[n-1].kind() == "VAR" && entry.joined[n-1].int("varno") < index {
			s.variable(entry.joined[n-1], d)
		}
	case functionEntry:
		for function := range entry.get("functions").children() {
			if n >= 1 && n <= function.int("funccolcount") {
				s.set.AddAttnum(s.tableOf(function.get("funcexpr")), n, how)
			}
			n -= function.int("funccolcount")
		}
	}
}

// typeFields are the fields in which the kinds of expression that can give a row keep their type.
var typeFields = map[string]string{
	"VAR": "vartype", "PARAM": "paramtype", "CONST": "consttype", "FUNCEXPR": "funcresulttype",
	"OPEXPR": "opresulttype", "NULLIFEXPR": "opresulttype", "ROWEXPR": "row_typeid", "AGGREF": "aggtype",
	"WINDOWFUNC": "wintype", "CASEEXPR": "casetype", "COALESCEEXPR": "coalescetype", "MINMAXEXPR": "minmaxtype",
	"SUBSCRIPTINGREF": "refrestype", "FIELDSELECT": "resulttype", "FIELDSTORE": "resulttype",
	"RELABELTYPE": "resulttype", "COERCEVIAIO": "resulttype", "CONVERTROWTYPEEXPR": "resulttype",
	"COERCETODOMAIN": "resulttype", "COERCETODOMAINVALUE": "typeId",
}

// tableOf returns the relation whose row is the type of expr, or 0.
func (s *useScope) tableOf(expr node) OID {
	if expr.kind() == "SUBLINK" {
		return s.tableOf(expr.get("subselect").get("targetList").item(0).get("expr"))
	}
	rowTypes, known := s.set.catalog.(RowTypes)
	field := typeFields[expr.kind()]
	if !known || field == "" || expr.oid(field) < FirstUserOID {
		return 0
	}
	return rowTypes.TableOfType(expr.oid(field))
}
