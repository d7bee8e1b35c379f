package routine

import (
	"slices"
	"strconv"
	"strings"

	"headwater/internal/pg/sqltext"
)

// statement reads one PL/pgSQL statement, up to its semicolon.
func (p *parser) statement() *Node {
	if p.atAssignment() {
		return p.assignment()
	}
	label := p.label()
	line := p.line()
	switch {
	case p.At("declare") || p.At("begin"):
		return p.block(label)
	case p.Peek().IsAny("loop", "while", "for", "foreach"):
		return p.loop(label)
	case p.Take("if"):
		return p.ifStatement(line)
	case p.Take("case"):
		return p.caseStatement(line)
	case p.Take("exit"):
		return p.jump(Exit, line)
	case p.Take("continue"):
		return p.jump(Continue, line)
	case p.Take("return"):
		return p.returnStatement(line)
	case p.Take("raise"):
		return p.raise(line)
	case p.Take("assert"):
		return sequence(p.operands()...)
	case p.Take("perform"):
		return &Node{Kind: Run, Line: line, SQL: p.expression()}
	case p.At("execute"):
		return p.execute(&Node{Kind: Run, Line: line})
	case p.Take("open"):
		return p.open(line)
	case p.Take("fetch"):
		return p.fetch(line)
	case p.Take("get"):
		return p.diagnostics(line)
	case p.TakeAny("null", "close", "move"):
		p.textUntil()
		return &Node{Kind: Block, Line: line}
	}
	return p.sqlStatement(line)
}

// atAssignment looks past the first word, since most keywords may name a variable.
func (p *parser) atAssignment() bool {
	if first := p.Peek(); !first.IsName() && first.Kind != sqltext.Parameter {
		return false
	}
	next := p.PeekAt(1)
	return next.IsAny("=", "[", ".") || next.Is(":") && p.PeekAt(2).Is("=")
}

func (p *parser) assignment() *Node {
	line, target := p.line(), p.target()
	p.Take(":")
	p.expect("=")
	return &Node{Kind: Assign, Line: line, Into: []Target{target}, SQL: p.expression()}
}

func (p *parser) target() Target {
	line, start := p.line(), p.Peek().Offset
	variable, fields := p.names.lookup(p.Names("."), anyVariable)
	if variable == nil {
		p.fail("expected a variable")
		return Target{}
	}
	target := Target{Variable: variable}
	if len(fields) > 0 {
		target.Field = fields[0]
	}
	if len(fields) > 1 {
		target.Part = p.expressionOf("NULL", line) // Only an assignment's target may spell such a name.
		target.Keys = fields[1:]
	}
	if p.At("[") {
		target.Keys = p.keys(target.Keys)
		if len(fields) <= 1 {
			target.Part = p.expressionOf(p.Source()[start:p.PeekAt(-1).End()], line)
		}
	}
	return target
}

// keys reads subscripts and fields. It adds them to those before, or returns nil if one is no key of JSON.
func (p *parser) keys(keys []string) []string {
	spelled := true
	for p.At("[") || p.Take(".") {
		key := p.PeekAt(1)
		_, err := strconv.Atoi(strings.TrimSpace(key.Value()))
		spelled = spelled && p.At("[") && key.Kind == sqltext.String && p.PeekAt(2).Is("]") && err != nil && key.Value() != ""
		keys = append(slices.Clip(keys), key.Value())
		p.Skip()
	}
	if !spelled {
		return nil
	}
	return keys
}

func (p *parser) targets() []Target {
	p.Take("strict")
	var targets []Target
	for more := true; more; more = p.Take(",") {
		targets = append(targets, p.target())
	}
	return targets
}

// sqlStatement reads a statement that the server runs as it is, less its INTO clause.
func (p *parser) sqlStatement(line int) *Node {
	n := &Node{Kind: Run, Line: line}
	if p.At(";") {
		p.fail("expected a statement")
	}
	first := p.Peek()
	start, end := first.Offset, first.Offset
	var text strings.Builder
	// A rule's parentheses and a routine's BEGIN ATOMIC may hold semicolons.
	parentheses, blocks := 0, 0
	for !p.Done() && (!p.At(";") || parentheses > 0 || blocks > 0) {
		previous, token := p.PeekAt(-1), p.Next()
		switch {
		case token.Is("("):
			parentheses++
		case token.Is(")"):
			parentheses--
		case previous.Is("begin") && token.Is("atomic"), blocks > 0 && token.Is("case"):
			blocks++
		case blocks > 0 && token.Is("end"):
			blocks--
		case token.Is("into") && !previous.IsAny("insert", "merge", ".") && !first.Is("import"):
			text.WriteString(p.Source()[start:token.Offset])
			n.Into = p.targets()
			start = p.PeekAt(-1).End()
		}
		end = p.PeekAt(-1).End()
	}
	text.WriteString(p.Source()[start:max(start, end)])
	n.SQL = &Fragment{Text: text.String(), Line: line, names: p.names}
	return n
}

func (p *parser) ifStatement(line int) *Node {
	n := &Node{Kind: If, Line: line}
	for more := true; more; more = p.TakeAny("elsif", "elseif") {
		condition := p.expression("then")
		p.expect("then")
		n.Branches = append(n.Branches, Branch{condition, p.statements()})
	}
	if p.Take("else") {
		n.Branches = append(n.Branches, Branch{Body: p.statements()})
	}
	p.expect("end", "if")
	return n
}

func (p *parser) caseStatement(line int) *Node {
	n := &Node{Kind: If, Line: line}
	subject := p.textUntil("when")
	for p.Take("when") {
		condition := p.expression("then")
		if subject != "" {
			condition.Text = "(" + subject + ") IN (" + condition.Text + ")"
		}
		p.expect("then")
		n.Branches = append(n.Branches, Branch{condition, p.statements()})
	}
	otherwise := []*Node{{Kind: Raise, Line: line}} // CASE_NOT_FOUND
	if p.Take("else") {
		otherwise = p.statements()
	}
	n.Branches = append(n.Branches, Branch{Body: otherwise})
	p.expect("end", "case")
	return n
}

func (p *parser) jump(kind Kind, line int) *Node {
	n := &Node{Kind: kind, Line: line}
	if p.Peek().IsName() && !p.At("when") {
		n.Label = p.Name()
	}
	if p.Take("when") {
		return &Node{Kind: If, Line: line, Branches: []Branch{{p.expression(), []*Node{n}}}}
	}
	return n
}

func (p *parser) returnStatement(line int) *Node {
	n := &Node{Kind: Return, Line: line}
	if p.Take("query") {
		if n.Kind = ReturnQuery; p.At("execute") {
			return p.execute(n)
		}
		n.SQL = p.query()
		return n
	}
	if p.Take("next") {
		n.Kind = ReturnNext
	}
	if !p.Done() && !p.At(";") {
		n.SQL = p.expression()
	}
	return n
}

func (p *parser) raise(line int) *Node {
	isMessage := p.TakeAny("debug", "log", "info", "notice", "warning")
	p.textUntil(",", "using") // the level, and the format or the condition's name
	var nodes []*Node
	raise := &Node{Kind: Raise, Line: line, says: map[*Variable][]*Variable{}}
	say := func(option string, operand *Node) {
		if nodes = append(nodes, operand); !isMessage && p.body.raised[option] != nil {
			said, to := p.newVariable(option, textType), p.body.raised[option]
			operand.Into, raise.says[to] = []Target{{Variable: said}}, append(raise.says[to], said)
		}
	}
	if p.Take(",") {
		for _, operand := range p.operands("using") {
			say("message", operand)
		}
	}
	for more := p.Take("using"); more; more = p.Take(",") {
		option := p.Name()
		p.Take(":")
		p.expect("=")
		say(option, &Node{Kind: Assign, Line: line, SQL: p.expression(",")})
	}
	if !isMessage {
		nodes = append(nodes, raise)
	}
	return sequence(nodes...)
}

// operands reads a list of expressions, as assignments to nothing.
func (p *parser) operands(stops ...string) []*Node {
	var nodes []*Node
	stops = append(slices.Clip(stops), ",")
	for more := true; more; more = p.Take(",") {
		nodes = append(nodes, &Node{Kind: Assign, Line: p.line(), SQL: p.expression(stops...)})
	}
	return nodes
}

// execute reads EXECUTE and its clauses into n, and returns n after the assignments
// of its USING list. A statement that is written out as one string is not dynamic.
func (p *parser) execute(n *Node, stops ...string) *Node {
	p.expect("execute")
	stops = append(slices.Clip(stops), "into", "using")
	first := p.Peek()
	n.SQL = p.expression(stops...)
	n.SQL.Dynamic = true
	var nodes []*Node
	parameters := (*names)(nil).enter("")
	for p.At("into") || p.At("using") {
		if p.Next().Is("into") {
			n.Into = p.targets()
			continue
		}
		for _, operand := range p.operands(stops...) {
			nodes = append(nodes, operand)
			parameter := p.newVariable("$"+strconv.Itoa(len(nodes)), 0)
			operand.Into, parameters = []Target{{Variable: parameter}}, parameters.with(parameter.Name, parameter)
		}
	}
	n.SQL.using, n.SQL.Line = parameters, n.Line // The server's log has the line on which the statement starts.
	if first.Kind == sqltext.String && first.Text == n.SQL.Text {
		if statements := sqltext.Split(first.Value()); len(statements) == 1 {
			n.SQL = &Fragment{Text: statements[0].Text, Line: n.SQL.Line, names: parameters}
		}
	}
	return sequence(append(nodes, n)...)
}

// raisedItems are the items of GET DIAGNOSTICS that an option of RAISE gives.
var raisedItems = map[string]string{"message_text": "message", "pg_exception_detail": "detail", "pg_exception_hint": "hint"}

// diagnostics reads GET DIAGNOSTICS. Only what an error says can come from a column.
func (p *parser) diagnostics(line int) *Node {
	p.TakeAny("current", "stacked")
	p.expect("diagnostics")
	var nodes []*Node
	for more := true; more; more = p.Take(",") {
		n := &Node{Kind: Assign, Line: line, Into: []Target{p.target()}}
		p.Take(":")
		p.Take("=")
		if said := p.body.raised[raisedItems[p.Peek().Name()]]; said != nil {
			n.SQL = &Fragment{Text: said.Name, Line: line, Expression: true, names: (*names)(nil).enter("").with(said.Name, said)}
		}
		p.textUntil(",")
		nodes = append(nodes, n)
	}
	return sequence(nodes...)
}
