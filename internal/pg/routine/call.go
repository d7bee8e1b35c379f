package routine

import (
	"slices"
	"strings"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A call is a CALL of a procedure.
type call struct {
	procedure *Definition
	// inputs has the position in the CALL of each input argument, counted from 1, or 0 for its default.
	inputs []int
	// outputs has the variable that takes each output argument, or none.
	outputs []Target
}

// An operand is one argument, as a CALL gives it.
type operand struct {
	name, text string
}

const proceduresSQL = `
SELECT p.oid FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace
WHERE proname = $1::text::name AND prokind = 'p' AND (nspname = $2::text OR $2::text = ''
  AND (nspname = ANY ($3::text[]::name[]) OR pg_catalog.pg_function_is_visible(p.oid)))
ORDER BY pg_catalog.array_position($3::text[], nspname::text), pg_catalog.pg_function_is_visible(p.oid) DESC
LIMIT 100`

func (b *binding) bindCall(statement *Statement, c *sqltext.Cursor, visible *names) {
	b.probe(statement, c.Text(), visible)
	statement.Utility = true
	c.Take("call")
	name := c.Names(".")
	if len(name) == 0 {
		return
	}
	list, _ := c.Group()
	var operands []operand
	var texts []string
	for _, item := range list.List() {
		var given operand
		item.Take("variadic")
		if ahead := *item; ahead.Next().IsName() && (ahead.Take("=", ">") || ahead.Take(":", "=")) {
			given.name, *item = item.Peek().Name(), ahead
		}
		given.text = item.Text()
		operands, texts = append(operands, given), append(texts, "("+given.text+")")
	}
	procedure := b.findProcedure(statement.Tree, name, len(operands))
	if procedure == nil {
		if statement.Tree != nil {
			b.addGap(statement, "it calls one of several procedures of the same name", nil)
		}
		for i := range operands {
			statement.effect.mayAssign = append(statement.effect.mayAssign, b.outputTarget(operands, i, visible))
		}
		return
	}
	made := &call{procedure: procedure}
	for i, argument := range procedure.Arguments {
		position := slices.IndexFunc(operands, func(o operand) bool { return o.name != "" && o.name == argument.Name })
		if i < len(operands) && operands[i].name == "" {
			position = i
		}
		if argument.Mode == "v" && position == i && len(operands) > i+1 {
			texts = append(texts[:i], "ROW("+strings.Join(texts[i:], ", ")+")::text")
		}
		if argument.isInput() {
			made.inputs = append(made.inputs, position+1)
		}
		if argument.isOutput() {
			made.outputs = append(made.outputs, b.outputTarget(operands, position, visible))
		}
	}
	statement.effect.call = made
	statement.arguments = &Statement{}
	b.probe(statement.arguments, "SELECT "+strings.Join(texts, ", "), visible)
}

// findProcedure takes the procedure from the tree. On PostgreSQL 15, which prints none, and
// for a CALL that was not bound, it goes by name.
func (b *binding) findProcedure(tree *pgtree.Tree, name []string, operands int) *Definition {
	var candidates []uint32
	if tree != nil && tree.Procedure() != 0 {
		candidates = append(candidates, uint32(tree.Procedure()))
	} else {
		schema := ""
		if len(name) > 1 {
			schema = name[len(name)-2]
		}
		candidates = query[uint32](b, proceduresSQL, name[len(name)-1], schema, sqltext.NewCursor(b.searchPath).Names(","))
	}
	if len(candidates) == 0 {
		return nil
	}
	definitions := query[*Definition](b, DefinitionsSQL, candidates)
	first := slices.IndexFunc(definitions, func(d *Definition) bool { return uint32(d.OID) == candidates[0] })
	if first < 0 {
		return nil
	}
	schema := definitions[first].Schema
	definitions = slices.DeleteFunc(definitions, func(d *Definition) bool { return d.Schema != schema })
	if len(definitions) > 1 {
		definitions = slices.DeleteFunc(definitions, func(d *Definition) bool {
			return len(d.Arguments) != operands && (d.Defaults == "" || len(d.Arguments) < operands)
		})
	}
	if len(definitions) != 1 {
		return nil
	}
	return definitions[0]
}

func (b *binding) outputTarget(operands []operand, position int, visible *names) Target {
	if position < 0 || b.definition.Language != PLpgSQL {
		return Target{}
	}
	c := sqltext.NewCursor(operands[position].text)
	v, fields := visible.lookup(c.Names("."), b.hasFields)
	if !c.Done() {
		return Target{}
	}
	if len(fields) > 0 {
		return Target{Variable: v, Field: fields[0]}
	}
	return Target{Variable: v}
}
