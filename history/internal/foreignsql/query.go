package foreignsql

import "strings"

// A scope holds the names that one WITH or one FROM clause brings in.
type scope struct {
	outer *scope
	// ctes may stand in a FROM clause, and items do.
	ctes, items []namedResult
}

type namedResult struct {
	name string
	Result
}

func nameOfResult(r namedResult) string { return r.name }

// withClause reads the WITH clause with which p may start, and returns what follows it.
func (r *reader) withClause(p phrase, outer *scope) (phrase, *scope) {
	if !p.at(0).is("with") {
		return p, outer
	}
	isRecursive := p.at(1).is("recursive")
	s := &scope{outer: outer}
	for p = p[1:].without("recursive"); p.at(0).isName(); p = p[1:] {
		cte := namedResult{name: r.spell(p[0].token)}
		list, body := p.at(1), p.from(p.index("as")+1).without("not", "materialized")
		inner := s
		if isRecursive {
			inner = &scope{outer: s, ctes: []namedResult{{cte.name, Result{Opaque: true}}}}
		}
		if cte.Result = r.query(body.at(0).inside, inner); list.isGroup() {
			cte.Result = cte.renamed(r.names(list.inside))
		}
		s.ctes = append(s.ctes, cte)
		if p = body.from(1); !p.at(0).is(",") {
			break
		}
	}
	return p, s
}

func (r *reader) query(p phrase, outer *scope) Result {
	p, s := r.withClause(p, outer)
	end := p.index(setOperators...)
	result := r.branch(p[:end], s)
	for end < len(p) && r.spend(len(result.Columns)) {
		operator := p[end]
		p = p[end+1:].without("all", "distinct")
		end = p.index(setOperators...)
		other := r.branch(p[:end], s)
		if operator.is("union", "intersect") { // what EXCEPT takes away gives no values
			result = result.united(other)
		}
	}
	return result
}

// laterClauses may follow a query's FROM clause.
var laterClauses = []string{
	"where", "group", "having", "qualify", "window", "order", "limit", "offset", "fetch", "for",
	"cluster", "distribute", "sort", "connect",
}

// branch reads a query that has no UNION or the like.
func (r *reader) branch(p phrase, outer *scope) Result {
	switch {
	case !r.spend(len(p)):
		return Result{Opaque: true}
	case p.at(0).isGroup():
		return r.query(p[0].inside, outer)
	case p.at(0).is("values"):
		return r.values(p[1:], outer)
	case !p.at(0).is("select"):
		r.readsOf(p, outer)
		return Result{Opaque: true}
	}
	from := p.index("from")
	end := from + p[from:].index(laterClauses...)
	s := r.fromClause(p[min(from+1, end):end], outer)
	r.subqueries(p[end:], s)

	list := p[1:min(from, p.index("into", "where"))].without("all", "distinct")
	if list.at(0).is("on") || list.at(0).is("top") && !list.at(1).is(",") { // DISTINCT ON (x), TOP 10
		list = list.from(2)
	}
	var result Result
	for _, item := range list.split(",") {
		if all, isStar := r.star(item, s); isStar {
			if r.spend(len(result.Columns) + len(all.Columns) + len(result.Stars) + len(all.Stars)) {
				result.append(all)
			}
		} else {
			result.Columns = append(result.Columns, r.selectItem(item, s, result))
		}
	}
	return result
}

func (r *reader) values(rows phrase, s *scope) Result {
	var result Result
	for _, row := range rows {
		for i, value := range row.inside.split(",") {
			if i == len(result.Columns) {
				result.Columns = append(result.Columns, Column{})
			}
			result.Columns[i].add(r.expression(value, s, Result{}))
		}
	}
	return result
}

// star returns the columns of an item that is * or t.*.
func (r *reader) star(item phrase, s *scope) (Result, bool) {
	qualifier, rest := item.dottedName()
	if qualifier != nil && !rest.at(0).is(".") {
		return Result{}, false
	}
	if rest = rest.without("."); !rest.at(0).is("*") {
		return Result{}, false
	}
	var all Result
	switch {
	case len(rest) > 1: // * EXCEPT (x), * REPLACE (y AS x) and the like
		all.Opaque = true
	case qualifier == nil:
		for _, from := range s.items {
			if r.spend(len(all.Columns) + len(from.Columns)) {
				all.append(from.Result)
			}
		}
	default:
		var found bool
		all, found = s.item(r.spell(qualifier[len(qualifier)-1]))
		all.Opaque = all.Opaque || !found
	}
	return all, true
}

// selectItem is given the items before it, since some engines let it name them.
func (r *reader) selectItem(item phrase, s *scope, earlier Result) Column {
	last, before := item.at(len(item)-1), item.at(len(item)-2)
	endsOperand := before.isGroup() || before.kind == literal || before.isName() && !before.is(operators...)
	var name string
	switch parts, rest := item.dottedName(); {
	case before.is("as") && last.isName():
		name, item = r.spell(last.token), item[:len(item)-2]
	case last.isName() && !last.isKeyword() && endsOperand && !item.endsInType():
		name, item = r.spell(last.token), item[:len(item)-1]
	case parts != nil && (len(rest) == 0 || rest.at(0).is(":") && rest.at(1).is(":") && len(rest) == 3):
		name = r.spell(parts[len(parts)-1])
	}
	column := r.expression(item, s, earlier)
	column.Name = name
	return column
}

func (s *scope) item(name string) (Result, bool) {
	for ; s != nil; s = s.outer {
		if i := find(s.items, name, nameOfResult); i >= 0 {
			return s.items[i].Result, true
		}
	}
	return Result{}, false
}

var joinWords = []string{"inner", "left", "right", "full", "outer", "cross", "natural", "semi", "anti", "asof"}

func (r *reader) fromClause(p phrase, outer *scope) *scope {
	s := &scope{outer: outer}
	r.addItems(p, s)
	return s
}

func (r *reader) addItems(p phrase, s *scope) {
	for _, item := range p.split(",", "join", "apply") {
		end := item.index("on", "using")
		conditions := item[end:]
		for item = item[:end]; item.at(len(item) - 1).is(joinWords...); {
			item = item[:len(item)-1]
		}
		if r.spend(len(s.items)) {
			r.addItem(item.without("lateral", "only"), s)
		}
		r.subqueries(conditions, s)
	}
}

func (r *reader) addItem(p phrase, s *scope) {
	item := namedResult{Result: Result{Opaque: true}}
	name, rest := p.dottedName()
	switch {
	case p.at(0).isGroup() && p[0].inside.isQuery():
		item.Result, rest = r.query(p[0].inside, s), p[1:]
	case p.at(0).isGroup() && len(p) == 1: // a join in parentheses
		r.addItems(p[0].inside, s)
		return
	case name == nil || rest.at(0).isGroup(): // a function, such as UNNEST, or a file
		r.subqueries(p, s)
		rest = rest.from(1).without("with", "ordinality")
	default:
		item = namedResult{r.spell(name[len(name)-1]), r.relation(name, s)}
	}
	if rest = rest.without("as"); rest.at(0).isName() {
		item.name, rest = r.spell(rest[0].token), rest[1:]
		if rest.at(0).isGroup() {
			item.Result, rest = item.renamed(r.names(rest[0].inside)), rest[1:]
		}
	}
	if len(rest) > 0 { // PIVOT, LATERAL VIEW and the like add columns
		item.Opaque = true
	}
	s.items = append(s.items, item)
}

// relation returns the columns of a CTE, a temporary table or a table.
func (r *reader) relation(name []token, s *scope) Result {
	for ; s != nil && len(name) == 1; s = s.outer {
		if i := find(s.ctes, r.spell(name[0]), nameOfResult); r.spend(len(s.ctes)) && i >= 0 {
			return s.ctes[i].Result
		}
	}
	if strings.EqualFold(name[0].text, "dual") {
		return Result{}
	}
	table := r.table(name)
	if made := r.made[table]; made != nil {
		r.noteRead(made.Reads...)
		return made.Result
	}
	r.noteRead(table)
	if !r.spend(len(table.Columns)) {
		return Result{Opaque: true}
	}
	return resultOf(table)
}

// subqueries notes the tables that the subqueries in p read.
func (r *reader) subqueries(p phrase, s *scope) {
	for _, n := range p {
		if n.inside.isQuery() {
			r.query(n.inside, s)
		} else {
			r.subqueries(n.inside, s)
		}
	}
}
