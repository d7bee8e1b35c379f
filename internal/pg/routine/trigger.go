package routine

import (
	"slices"
	"strconv"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// operations is a set of the statements that can fire a trigger.
// A routine that no trigger calls is treated as if all of them did.
type operations uint8

const (
	inserting operations = 1 << iota
	updating
	deleting
	truncating
	anyOperation = inserting | updating | deleting | truncating
)

var operationNames = map[operations]string{
	inserting: "INSERT", updating: "UPDATE", deleting: "DELETE", truncating: "TRUNCATE",
}

// triggerFacts are what a trigger function can ask about its trigger.
//
// One function often serves several triggers, and asks which has called it:
//
//	IF TG_TABLE_NAME = 'orders' THEN ... NEW.total ... END IF;
//
// For another table that branch never runs. It would not bind, and is no use.
type triggerFacts struct {
	operations operations
	// values are those of the TG_ variables that are the same at each call.
	values map[string]string
	// arguments are TG_ARGV.
	arguments []string
}

const triggerTableSQL = `
SELECT pg_catalog.jsonb_build_object(
  'Schema', nspname, 'Name', relname, 'Type', reltype::int8, 'Partitioned', relkind = 'p')
FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE pg_class.oid = $1::oid`

// enterTrigger takes in what a trigger tells its function, and returns the shape of its rows.
func (b *binding) enterTrigger(trigger *pgtree.Trigger) shape {
	b.facts.operations = anyOperation
	if trigger == nil {
		return shape{}
	}
	tables := query[struct {
		Schema, Name string
		Type         uint32
		Partitioned  bool
	}](b, triggerTableSQL, uint32(trigger.Table))
	if len(tables) == 0 { // dropped meanwhile
		return shape{typeOID: recordType}
	}
	table := tables[0]
	b.facts = factsOf(trigger)
	if b.triggerTable = table.Name; !table.Partitioned || trigger.PerStatement { // A row's trigger runs on its partition.
		b.facts.values["tg_table_schema"] = table.Schema
		b.facts.values["tg_table_name"], b.facts.values["tg_relname"] = table.Name, table.Name
	}
	for _, name := range []string{trigger.OldTable, trigger.NewTable} {
		if name != "" {
			b.standIns[name] = &standIn{relation: quote(table.Schema, table.Name)}
		}
	}
	// An argument that spells a column is how a general trigger, such as moddatetime, is told of it.
	row := b.shapeOfType(table.Type)
	for _, argument := range trigger.Arguments {
		b.spelled[argument] = true
		if field, ok := row.field(argument); ok {
			b.useField(field, lineage.Read)
		}
	}
	b.triggerArguments = trigger.Arguments
	return row
}

func factsOf(trigger *pgtree.Trigger) triggerFacts {
	facts := triggerFacts{values: map[string]string{"tg_name": trigger.Name, "tg_when": "BEFORE", "tg_level": "ROW"}}
	facts.arguments = trigger.Arguments
	for i, argument := range trigger.Arguments {
		facts.values["tg_argv "+strconv.Itoa(i)] = argument
	}
	for operation, fires := range map[operations]bool{
		inserting: trigger.Insert, updating: trigger.Update, deleting: trigger.Delete, truncating: trigger.Truncate,
	} {
		if fires {
			facts.operations |= operation
		}
	}
	if trigger.After {
		facts.values["tg_when"] = "AFTER"
	} else if trigger.Instead {
		facts.values["tg_when"] = "INSTEAD OF"
	}
	if trigger.PerStatement {
		facts.values["tg_level"] = "STATEMENT"
	}
	return facts
}

// split returns those of the operations under which a condition may hold, and those under which it may not.
func (f triggerFacts) split(condition *Fragment, reaching operations) (taking, passing operations) {
	if f.values == nil {
		return reaching, reaching
	}
	c := sqltext.NewCursor(condition.Text)
	if c.Has("case") || c.Has("between") || c.Has("from") { // Their ANDs are not the condition's own.
		return reaching, reaching
	}
	for operation, name := range operationNames {
		if reaching&operation == 0 {
			continue
		}
		verdict := judge{f, name}.either(*c, 0)
		if verdict != never {
			taking |= operation
		}
		if verdict != always {
			passing |= operation
		}
	}
	return taking, passing
}

// A verdict is ordered so that AND takes the least and OR the greatest.
type verdict int

const (
	never verdict = iota - 1
	perhaps
	always
)

// A judge decides conditions that compare TG_ variables with strings.
type judge struct {
	triggerFacts
	operation string
}

func (j judge) either(c sqltext.Cursor, depth int) verdict {
	if depth > maxNesting {
		return perhaps
	}
	best := never
	for more := true; more; more = c.Take("or") {
		terms, all := c.Until("or"), always
		for more := true; more; more = terms.Take("and") {
			all = min(all, j.term(*terms.Until("and"), depth))
		}
		best = max(best, all)
	}
	return best
}

// operand consumes a TG_ variable, and returns its value if that is known.
func (j judge) operand(c *sqltext.Cursor) (value string, known bool) {
	within, isGroup := c.Group()
	if !isGroup {
		within = c
	}
	subject := within.Next()
	name := subject.Name()
	if within.At("[") && within.PeekAt(2).Is("]") {
		name += " " + within.PeekAt(1).Text
		within.Skip()
	}
	within.Take(":", ":", "text")
	if value, known = j.values[name]; name == "tg_op" {
		value, known = j.operation, true
	}
	return value, known && subject.IsName() && (!isGroup || within.Done())
}

func (j judge) term(c sqltext.Cursor, depth int) verdict {
	sign := always
	for c.Take("not") {
		sign = -sign
	}
	ahead := c
	if inside, ok := ahead.Group(); ok && ahead.Done() {
		return sign * j.either(*inside, depth+1)
	}
	value, known := j.operand(&c)
	if !known {
		return perhaps
	}
	if c.Take("<", ">") || c.Take("!", "=") || c.Take("not") {
		sign = -sign
	} else if !c.Take("=") && !c.At("in") {
		return perhaps
	}
	list := &c
	if c.Take("in") {
		if list, _ = c.Group(); !c.Done() {
			return perhaps
		}
	}
	var values []string
	for _, item := range list.List() {
		if token := item.Next(); token.Kind == sqltext.String && item.Done() {
			values = append(values, token.Value())
		} else {
			return perhaps
		}
	}
	if slices.Contains(values, value) {
		return sign
	}
	return -sign
}
