package pgtree

import (
	"slices"
	"strconv"

	"headwater/history/plan"
)

// A cte is one query of a WITH clause. It is lowered when first read.
type cte struct {
	entry node
	name  string
	owner *scope
	// key and body are set from the moment that lowering starts, because a
	// recursive query reads itself.
	key  string
	body *scope
}

func (c *cte) lower() {
	if c.body != nil {
		return
	}
	l := c.owner.lowering
	if l.plan.CTEs == nil {
		l.plan.CTEs = map[string]*plan.Node{}
	}
	c.key = "with" + strconv.Itoa(int(l.newSymbol()))
	c.body = l.newScope(c.entry.get("ctequery"), c.owner)
	c.body.lower()
	l.plan.CTEs[c.key] = c.body.top
}

// column returns the producer's symbol for a column. SEARCH adds one column to
// those of the query, and CYCLE two more.
func (c *cte) column(n int, fields path) plan.Symbol {
	if n <= c.body.visible {
		return c.body.outputs.column(n, fields)
	}
	list := c.entry.get("cycle_clause").get("cycle_col_list")
	if search := c.entry.get("search_clause"); !search.null() && n == c.body.visible+1 {
		list = search.get("search_col_list")
	}
	names := c.entry.get("ctecolnames").names()
	var keys []plan.Expr
	for _, name := range list.names() {
		if i := slices.Index(names, name); i >= 0 {
			keys = append(keys, plan.Ref(c.body.outputs.column(i+1, nil)))
		}
	}
	return c.body.define(computed(keys...))
}

func (s *scope) openCTE(r *source) {
	owner := s.up(r.entry.int("ctelevelsup"))
	if owner == nil {
		return
	}
	name := r.entry.borrowName("ctename")
	i := owner.cteFinder.find(name, len(owner.with), func(i int) string { return owner.with[i].name })
	if i < 0 {
		s.fail(errMalformed)
		return
	}
	c := &owner.with[i]
	c.lower()
	reference := s.newNode(plan.CTERef)
	reference.CTE = c.key
	s.addInput(reference)
	r.define = func(n int, fields path) plan.Expr {
		binding := plan.Binding{From: c.column(n, fields), Symbol: s.newSymbol()}
		reference.Columns = append(s.scratch.bindings.grow(reference.Columns), binding)
		return plan.Ref(binding.Symbol)
	}
	if !c.entry.get("cycle_clause").null() && !r.entry.bool("self_reference") {
		last := len(r.entry.get("eref").get("colnames").names())
		s.filters = append(s.filters, plan.Ref(r.column(last, nil)))
	}
}

// lowerCTEsFrom lowers the CTEs from the given one on, read or not.
func (l *lowering) lowerCTEsFrom(first int) {
	for i := first; i < len(l.ctes) && l.err == nil; i++ { // the list grows meanwhile
		l.ctes[i].lower()
	}
}
