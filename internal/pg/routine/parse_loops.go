package routine

import (
	"slices"
	"strings"

	"headwater/internal/pg/sqltext"
)

// loop reads a loop of any form, after whatever must run once before it.
func (p *parser) loop(label string) *Node {
	outer := p.names
	defer func() { p.names = outer }()
	p.names = p.names.enter(label)

	n := &Node{Kind: Loop, Line: p.line(), Label: label}
	var head *Node
	switch {
	case p.Take("while"):
		n.SQL = p.expression("loop")
	case p.Take("for"):
		head = p.forHead(n.Line)
	case p.Take("foreach"):
		head = p.foreachHead(n.Line)
	}
	var before []*Node
	if n.Head = head; head != nil && head.Kind == Block && len(head.Body) > 0 {
		last := len(head.Body) - 1
		before, n.Head = slices.Clip(head.Body[:last]), head.Body[last]
	}
	p.expect("loop")
	n.Body = p.statements()
	p.expect("end", "loop")
	p.endLabel()
	return sequence(append(before, n)...)
}

// forHead returns statements of which the last gives the loop's variables their values.
func (p *parser) forHead(line int) *Node {
	// Only what follows IN tells whether the loop declares its variable.
	atTargets := *p.Cursor
	name := p.Peek().Name()
	p.textUntil("in")
	p.expect("in")
	if cursor := p.atDeclaredCursor(); cursor != nil {
		p.Names(".")
		opening := p.openDeclared(cursor, line)
		row := []Target{{Variable: p.declare(name, recordType)}}
		return sequence(opening, &Node{Kind: Fetch, Line: line, Cursor: cursor, Into: row})
	}
	if bounds := p.integerRange(line); bounds != nil {
		return &Node{Kind: Assign, Line: line, SQL: bounds, Into: []Target{{Variable: p.declare(name, integerType)}}}
	}
	*p.Cursor = atTargets
	n := &Node{Kind: Run, Line: line, Into: p.targets()}
	if p.expect("in"); p.At("execute") {
		return p.execute(n, "loop")
	}
	n.SQL = p.query("loop")
	return n
}

func (p *parser) atDeclaredCursor() *Variable {
	ahead := *p.Cursor
	if v, fields := p.names.lookup(ahead.Names("."), anyVariable); v != nil && len(fields) == 0 && v.query != nil {
		return v
	}
	return nil
}

// integerRange reads [REVERSE] a .. b [BY c] as one expression, or else consumes nothing.
func (p *parser) integerRange(line int) *Fragment {
	atRange := *p.Cursor
	p.Take("reverse")
	text := p.textUntil("loop")
	for c := sqltext.NewCursor(text); !c.Done(); c.Skip() {
		// In 1..9 the lexer may give either dot to a number.
		token := c.Peek()
		if token.Kind != sqltext.Number && !token.Is(".") {
			continue
		}
		dots := strings.Index(text[token.Offset:min(token.End()+1, len(text))], "..")
		if dots < 0 {
			continue
		}
		rest := sqltext.NewCursor(text[token.Offset+dots+2:])
		bounds := []string{text[:token.Offset+dots] + "\n", rest.Until("by").Text()} // It may end in a comment.
		if rest.Take("by") {
			bounds = append(bounds, rest.Text())
		}
		return p.expressionOf("ROW((SELECT "+strings.Join(bounds, "), (SELECT ")+"))::text", line)
	}
	*p.Cursor = atRange
	return nil
}

func (p *parser) foreachHead(line int) *Node {
	n := &Node{Kind: Assign, Line: line, Into: p.targets()}
	sliced := p.Take("slice") && p.Next().Text != "0"
	p.expect("in", "array")
	if n.SQL = p.expression("loop"); !sliced {
		n.SQL.Text = "pg_catalog.unnest((SELECT " + n.SQL.Text + "))"
	}
	return n
}

func (p *parser) open(line int) *Node {
	cursor := p.target().Variable
	if cursor != nil && cursor.query != nil {
		return p.openDeclared(cursor, line)
	}
	p.Take("no")
	p.Take("scroll")
	p.expect("for")
	n := &Node{Kind: Open, Line: line, Into: []Target{{Variable: cursor}}}
	if p.At("execute") {
		return p.execute(n)
	}
	n.SQL = p.query()
	return n
}

// openDeclared reads the arguments of a cursor that was declared with its query.
func (p *parser) openDeclared(cursor *Variable, line int) *Node {
	var nodes []*Node
	for more := p.Take("("); more; more = p.Take(",") {
		position := len(nodes)
		if p.PeekAt(1).Is(":") && p.PeekAt(2).Is("=") || p.PeekAt(1).Is("=") && p.PeekAt(2).Is(">") {
			name := p.Name()
			position = slices.IndexFunc(cursor.parameters, func(v *Variable) bool { return v.Name == name })
			p.Next()
			p.Next()
		}
		if position < 0 || position >= len(cursor.parameters) {
			p.fail("the cursor has no such argument")
			break
		}
		into := []Target{{Variable: cursor.parameters[position]}}
		nodes = append(nodes, &Node{Kind: Assign, Line: line, Into: into, SQL: p.expression(",", ")")})
	}
	p.Take(")")
	return sequence(append(nodes, &Node{Kind: Open, Line: line, SQL: cursor.query, Into: []Target{{Variable: cursor}}})...)
}

func (p *parser) fetch(line int) *Node {
	if ahead := *p.Cursor; ahead.Names(".") != nil && !ahead.At("into") {
		p.textUntil("from", "in") // the direction
		p.Next()
	}
	n := &Node{Kind: Fetch, Line: line, Cursor: p.target().Variable}
	p.expect("into")
	n.Into = p.targets()
	return n
}
