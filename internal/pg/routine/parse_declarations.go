package routine

// triggerVariables are what a trigger function has besides NEW, OLD and TG_ARGV.
var triggerVariables = []Argument{
	{Name: "tg_name", Type: nameType}, {Name: "tg_when", Type: textType}, {Name: "tg_level", Type: textType},
	{Name: "tg_op", Type: textType}, {Name: "tg_relid", Type: oidType}, {Name: "tg_relname", Type: nameType},
	{Name: "tg_table_name", Type: nameType}, {Name: "tg_table_schema", Type: nameType},
	{Name: "tg_nargs", Type: integerType},
}

func (p *parser) declareBuiltIns(d *Definition) {
	switch {
	case d.IsTrigger():
		p.body.new, p.body.old = p.declare("new", recordType), p.declare("old", recordType)
		for _, variable := range triggerVariables {
			p.declare(variable.Name, variable.Type)
		}
		p.body.triggerArguments = p.declare("tg_argv", textArrayType)
	case d.Returns == eventTriggerType:
		p.declare("tg_event", textType)
		p.declare("tg_tag", textType)
	case isPolymorphic(d.Returns):
		p.declare("$0", d.Returns)
	}
	p.body.found = p.declare("found", booleanType)
	p.body.raised = map[string]*Variable{
		"message": p.newVariable("sqlerrm", textType),
		"detail":  p.newVariable("detail", textType), "hint": p.newVariable("hint", textType),
	}
}

// declarations reads up to BEGIN. It returns an assignment for each variable,
// since each entry to the block gives it its first value anew.
func (p *parser) declarations() []*Node {
	var assignments []*Node
	for !p.Done() && !p.At("begin") {
		if p.Take("declare") {
			continue
		}
		line, name := p.line(), p.Name()
		switch {
		case p.Take("alias", "for"):
			v, _ := p.names.lookup(p.Names("."), anyVariable)
			if v == nil {
				p.fail("expected a variable after ALIAS FOR")
			}
			p.names = p.names.with(name, v)
		case p.Take("cursor") || p.Take("scroll", "cursor") || p.Take("no", "scroll", "cursor"):
			p.cursorDeclaration(name)
		default:
			p.Take("constant")
			v := p.typedVariable(name)
			assignment := &Node{Kind: Assign, Line: line, Into: []Target{{Variable: v}}}
			p.textUntil(":", "=", "default") // COLLATE and NOT NULL
			if p.Take(":", "=") || p.TakeAny("=", "default") {
				assignment.SQL = p.expression()
			}
			p.names = p.names.with(name, v)
			assignments = append(assignments, assignment)
		}
		p.endStatement()
	}
	return assignments
}

func (p *parser) typedVariable(name string) *Variable {
	v := p.newVariable(name, 0)
	v.typeText, v.typeNames = p.textUntil("collate", "not", ":", "=", "default", ",", ")"), p.names
	if v.typeText == "" {
		p.fail("expected a type")
	}
	return v
}

func (p *parser) cursorDeclaration(name string) {
	cursor, outer := p.newVariable(name, cursorType), p.names
	p.names = p.names.enter(name)
	if p.Take("(") {
		for more := true; more; more = p.Take(",") {
			parameter := p.typedVariable(p.Name())
			p.names = p.names.with(parameter.Name, parameter)
			cursor.parameters = append(cursor.parameters, parameter)
		}
		p.expect(")")
	}
	if !p.Take("is") {
		p.expect("for")
	}
	cursor.query = p.query()
	p.names = outer.with(name, cursor)
}
