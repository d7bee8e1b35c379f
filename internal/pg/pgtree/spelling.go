package pgtree

import (
	"headwater/history/plan"
	"headwater/internal/pg/formula"
)

// A plan keeps only the leaves of an expression. So each expression is given a symbol, and
// its spelling says where in a tree it stands. When the plan is done, the tree is printed
// from there, with each column replaced by the text of the symbol that lowering found for it.
// That is how subqueries, CTEs, views and variables come to be inlined.
type spelling struct {
	scope *scope
	expr  node
	// field is set where the symbol is one column of a function in FROM.
	field string
	// print is set in place of the above.
	print func(*printer) formula.Formula
}

// A spot is a node, as one scope lowered it.
type spot struct {
	scope *scope
	expr  node
}

// spell gives a value a symbol of its own, which is printed as said.
func (s *scope) spell(value plan.Expr, as spelling) plan.Expr {
	symbol := s.newSymbol()
	s.eval.Items = append(s.scratch.items.grow(s.eval.Items), plan.Item{Symbol: symbol, Expr: value})
	s.spellings = append(s.scratch.spellings.grow(s.spellings), symbolSpelling{symbol, as})
	return plan.Ref(symbol)
}

type symbolSpelling struct {
	symbol plan.Symbol
	spelling
}

// spellAs is spell for a value that is printed as another.
func (s *scope) spellAs(value, shown plan.Expr) plan.Expr {
	return s.spell(value, spelling{print: func(p *printer) formula.Formula { return p.lowered(shown) }})
}

// remember keeps what a leaf was lowered to, where the printer could not find that again.
func (s *scope) remember(leaf node, value plan.Expr) plan.Expr {
	if s.leaves == nil {
		s.leaves = map[spot]plan.Expr{}
	}
	if _, known := s.leaves[spot{s, leaf}]; !known {
		s.leaves[spot{s, leaf}] = value
	}
	return value
}

// maxPrintDepth bounds the symbols and nodes that are printed within one another.
const maxPrintDepth = 10_000

// A printer writes the expressions of one finished plan. It changes nothing of the plan.
type printer struct {
	*lowering
	// meanings are indexed by symbol.
	meanings []meaning
	// names run parallel to the plan's relations, and are quoted when first needed.
	names []string
	depth int
}

// A meaning is how a plan defines a symbol. One of its first four fields is set.
type meaning struct {
	spelling *spelling
	expr     *plan.Expr
	// node is a scan, a CTE's reference or a union, which has the symbol at index.
	node  *plan.Node
	index int

	text              formula.Formula
	printing, printed bool
}

// printValues gives each written value its text.
func (l *lowering) printValues() {
	p := &printer{lowering: l, meanings: l.scratch.meanings.take(int(l.symbols) + 1), names: l.scratch.pieces.take(len(l.oids))}
	for _, nodes := range [][]*plan.Node{l.nodes, l.choices} {
		for _, n := range nodes {
			for i := range n.Items {
				p.meanings[n.Items[i].Symbol].expr = &n.Items[i].Expr
			}
			for i, binding := range n.Columns {
				p.meanings[binding.Symbol].node, p.meanings[binding.Symbol].index = n, i
			}
			for i, output := range n.Outputs {
				p.meanings[output].node, p.meanings[output].index = n, i
			}
		}
	}
	for i := range l.spellings {
		p.meanings[l.spellings[i].symbol].spelling = &l.spellings[i].spelling
	}
	for _, write := range l.plan.Writes {
		for i, value := range write.Values {
			if text := p.lowered(value.Expr); !text.IsLiteral() && text != formula.Unknown {
				write.Values[i].Text = text.String()
			}
		}
	}
}

func (p *printer) symbol(symbol plan.Symbol) formula.Formula {
	if symbol <= 0 {
		return formula.Unknown
	}
	m := &p.meanings[symbol]
	if m.printed {
		return m.text
	}
	if m.printing || p.depth > maxPrintDepth { // It rests on itself, through a loop or a recursive query.
		return formula.Unknown
	}
	m.printing = true
	p.depth++
	m.text, m.printed = p.meaning(m), true
	p.depth--
	return m.text
}

func (p *printer) meaning(m *meaning) formula.Formula {
	switch as := m.spelling; {
	case as != nil && as.print != nil:
		return as.print(p)
	case as != nil && as.field != "":
		return formula.Atom("(", p.expr(as.scope, as.expr), ").", formula.Name(as.field))
	case as != nil:
		return p.expr(as.scope, as.expr)
	case m.expr != nil:
		return p.lowered(*m.expr)
	case m.node == nil:
		return formula.Unknown
	case m.node.Op == plan.Scan:
		name := &p.names[m.node.Relation]
		if *name == "" {
			*name = formula.Name(p.plan.Relations[m.node.Relation].Name)
		}
		return formula.ColumnOf(*name, m.node.Columns[m.index].Column)
	case m.node.Op == plan.CTERef:
		return p.symbol(m.node.Columns[m.index].From)
	}
	alternatives := p.scratch.formulas.take(len(m.node.Rows))
	for i, row := range m.node.Rows {
		alternatives[i] = p.lowered(row[m.index])
	}
	return formula.Either(alternatives...)
}

// lowered prints a value as far as the plan alone shows it.
func (p *printer) lowered(value plan.Expr) formula.Formula {
	switch value.Kind {
	case plan.LiteralExpr:
		return formula.Formula{}
	case plan.SymbolExpr, plan.SubqueryExpr:
		return p.symbol(value.Symbol)
	}
	if len(value.Args) == 0 {
		return formula.Unknown
	}
	if value.Name == wholeRowName {
		return formula.Call("ROW", p.allLowered(value.Args)...)
	}
	return formula.Call(formula.Unknown.String(), p.allLowered(value.Args)...)
}

func (p *printer) allLowered(values []plan.Expr) []formula.Formula {
	texts := p.scratch.formulas.take(len(values))
	for i, value := range values {
		texts[i] = p.lowered(value)
	}
	return texts
}

// sourceOf returns what a VAR reads, or nil for any other expression.
func (p *printer) sourceOf(s *scope, expr node) (r *source, column int) {
	if expr.kind() != "VAR" {
		return nil, 0
	}
	index, column, levelsUp := expr.variable()
	for ; s != nil && levelsUp > 0; levelsUp-- {
		s = s.parent
	}
	if s == nil || index < 1 || index > len(s.sources) {
		return nil, 0
	}
	if index == s.target && s.returnedRow(expr) != nil {
		return s.returnedRow(expr), column
	}
	return &s.sources[index-1], column
}

// variable prints a VAR.
func (p *printer) variable(s *scope, expr node) formula.Formula {
	r, column := p.sourceOf(s, expr)
	if r == nil {
		return formula.Unknown
	}
	switch lasting := r.table != nil && !r.table.Relation.Temporary; {
	case column == 0 && lasting && r.entry.tree != nil:
		return formula.Atom(formula.Name(r.table.Relation.Name), ".*")
	case column >= 0 && column < len(r.symbols) && r.symbols[column] != 0:
		return p.symbol(r.symbols[column])
	case column != 0:
		return formula.Unknown
	}
	var parts []formula.Formula
	for _, symbol := range r.symbols {
		if symbol != 0 {
			parts = append(parts, p.symbol(symbol))
		}
	}
	return formula.Call("ROW", parts...)
}

// origin follows a value back through plain copies.
func (p *printer) origin(value plan.Expr) meaning {
	for range maxPrintDepth {
		if value.Kind != plan.SymbolExpr && value.Kind != plan.SubqueryExpr || value.Symbol <= 0 {
			break
		}
		switch m := p.meanings[value.Symbol]; {
		case m.spelling != nil:
			return m
		case m.expr != nil:
			value = *m.expr
		case m.node != nil && m.node.Op == plan.CTERef:
			value = plan.Ref(m.node.Columns[m.index].From)
		case m.node != nil && len(m.node.Rows) == 1:
			value = m.node.Rows[0][m.index]
		default:
			return m
		}
	}
	return meaning{expr: &value}
}

// isCopy reports whether a value can be printed in full, and is no mere part of one.
func (p *printer) isCopy(value plan.Expr) bool {
	origin := p.origin(value)
	return origin.spelling != nil || origin.node != nil || origin.expr != nil && isLiteral(*origin.expr)
}
