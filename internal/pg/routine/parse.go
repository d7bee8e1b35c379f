package routine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"headwater/internal/pg/sqltext"
)

const (
	// maxSourceBytes bounds a body.
	maxSourceBytes = 8 << 20
	// maxNesting bounds blocks, loops and conditions within one another.
	maxNesting = 200
)

// A SyntaxError says why a body cannot be read. It quotes nothing from the body.
type SyntaxError struct {
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Parse reads the source of an SQL or PL/pgSQL routine. It finds where each piece
// of SQL starts and ends, and leaves what is within to the server.
func Parse(d *Definition) (*Body, error) {
	if d.Language != SQL && d.Language != PLpgSQL {
		return nil, fmt.Errorf("it is written in %s", d.Language)
	}
	if len(d.Source) > maxSourceBytes {
		return nil, fmt.Errorf("it is longer than %d MiB", maxSourceBytes>>20)
	}
	p := &parser{Cursor: sqltext.NewCursor(d.Source), body: &Body{}}
	for offset := range len(d.Source) {
		if d.Source[offset] == '\n' {
			p.lineEnds = append(p.lineEnds, offset)
		}
	}
	p.names = p.names.enter(d.Name)
	p.declareArguments(d)
	if d.Language == SQL {
		p.sqlBody(d)
	} else {
		p.plpgsqlBody(d)
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.body, nil
}

// A parser reads one body. After its first error it is at the end of the text,
// so every loop ends, and what it then builds is thrown away.
type parser struct {
	*sqltext.Cursor
	body     *Body
	names    *names
	lineEnds []int
	depth    int
	err      error
}

func (p *parser) fail(problem string) {
	if p.err == nil {
		p.err = &SyntaxError{Line: p.line(), Problem: problem}
	}
	p.Until()
}

func (p *parser) expect(keywords ...string) {
	if !p.Take(keywords...) {
		p.fail("expected " + strings.ToUpper(strings.Join(keywords, " ")))
	}
}

// endStatement takes a semicolon. The cursor has left out the last one.
func (p *parser) endStatement() {
	if !p.Done() {
		p.expect(";")
	}
}

func (p *parser) line() int { return p.lineAt(p.Peek().Offset) }

func (p *parser) lineAt(offset int) int {
	before, _ := slices.BinarySearch(p.lineEnds, offset)
	return before + 1
}

// textUntil consumes all before a semicolon or one of the stops, outside brackets.
// A word after a dot is a field, whatever it spells.
func (p *parser) textUntil(stops ...string) string {
	start := p.Peek().Offset
	end := start
	for !p.Done() && !p.At(";") && (!p.Peek().IsAny(stops...) || p.PeekAt(-1).Is(".")) {
		p.Skip()
		end = p.PeekAt(-1).End()
	}
	return p.Source()[start:end]
}

func (p *parser) expression(stops ...string) *Fragment {
	line := p.line()
	text := p.textUntil(stops...)
	if text == "" {
		p.fail("expected an expression")
	}
	return p.expressionOf(text, line)
}

func (p *parser) expressionOf(text string, line int) *Fragment {
	return &Fragment{Text: text, Line: line, Expression: true, names: p.names}
}

func (p *parser) query(stops ...string) *Fragment {
	query := p.expression(stops...)
	query.Expression = false
	return query
}

// newVariable makes a variable, and gives it no name by which to be found.
func (p *parser) newVariable(name string, typeOID uint32) *Variable {
	v := &Variable{Name: name, typeOID: typeOID, line: p.line()}
	p.body.Variables = append(p.body.Variables, v)
	return v
}

func (p *parser) declare(name string, typeOID uint32) *Variable {
	v := p.newVariable(name, typeOID)
	p.names = p.names.with(name, v)
	return v
}

func (p *parser) declareArguments(d *Definition) {
	number := 0
	for _, argument := range d.Arguments {
		v := p.newVariable(cmp.Or(argument.Name, "$"+strconv.Itoa(number+1)), argument.Type)
		p.body.arguments = append(p.body.arguments, v)
		if d.Language == SQL && !argument.isInput() {
			continue
		}
		number++
		p.names = p.names.with("$"+strconv.Itoa(number), v)
		if argument.Name != "" {
			p.names = p.names.with(argument.Name, v)
		}
	}
}

// sqlBody reads a list of statements, of which the last gives the result.
func (p *parser) sqlBody(d *Definition) {
	p.body.conflict = columnWins
	root := &Node{Kind: Block, Line: 1}
	for _, statement := range sqltext.Split(d.Source) {
		sql := &Fragment{Text: statement.Text, Line: statement.Line, names: p.names}
		root.Body = append(root.Body, &Node{Kind: Run, Line: statement.Line, SQL: sql})
	}
	if len(root.Body) > 0 && d.Returns != voidType {
		root.Body[len(root.Body)-1].Kind = ReturnQuery
	}
	p.body.Root = root
}

func (p *parser) plpgsqlBody(d *Definition) {
	p.body.conflict = conflictRule(cmp.Or(d.VariableConflict, string(conflictFails)))
	for p.Take("#") {
		option, value := p.Name(), p.Name()
		if option == "variable_conflict" {
			p.body.conflict = conflictRule(value)
		}
	}
	p.declareBuiltIns(d)
	p.body.Root = p.block(p.label())
	if !p.Done() {
		p.fail("expected nothing after the last END")
	}
}

func (p *parser) label() string {
	if !p.Take("<", "<") {
		return ""
	}
	label := p.Name()
	p.expect(">", ">")
	return label
}

// endLabel takes the label that may follow an END.
func (p *parser) endLabel() {
	if p.Peek().IsName() {
		p.Next()
	}
}

func (p *parser) block(label string) *Node {
	outer := p.names
	defer func() { p.names = outer }()
	p.names = p.names.enter(label)

	block := &Node{Kind: Block, Line: p.line(), Label: label}
	var declarations []*Node
	if p.Take("declare") {
		declarations = p.declarations()
	}
	p.expect("begin")
	block.Body = p.statements()
	if p.Take("exception") {
		p.names = p.names.enter("")
		p.declare("sqlstate", textType)
		p.names = p.names.with("sqlerrm", p.body.raised["message"])
		for p.Take("when") {
			p.textUntil("then")
			p.expect("then")
			block.Handlers = append(block.Handlers, p.statements())
		}
	}
	p.expect("end")
	p.endLabel()
	return sequence(append(declarations, block)...) // A block's handlers do not cover its declarations.
}

// sequence returns one statement that runs several.
func sequence(nodes ...*Node) *Node {
	if len(nodes) == 1 {
		return nodes[0]
	}
	block := &Node{Kind: Block, Body: nodes}
	if len(nodes) > 0 {
		block.Line = nodes[0].Line
	}
	return block
}

// statements reads up to the word that ends a list of them.
func (p *parser) statements() []*Node {
	if p.depth++; p.depth > maxNesting {
		p.fail(fmt.Sprintf("statements are nested more than %d deep", maxNesting))
	}
	var nodes []*Node
	for !p.Done() && (p.atAssignment() || !p.Peek().IsAny("end", "else", "elsif", "elseif", "when", "exception")) {
		nodes = append(nodes, p.statement())
		p.endStatement()
	}
	p.depth--
	return nodes
}
