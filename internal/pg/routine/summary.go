package routine

import (
	"slices"
	"strings"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A summary is made by following a routine's statements once, in order, and keeping for
// each variable where its value comes from:
//
//	v := a;                            v is a
//	v := b;                            v is b: an assignment that always runs replaces the value
//	IF c THEN v := d; END IF;          v is b or d, as c chooses
//	IF e THEN INSERT ... (v); END IF;  a step that takes v, and runs if e holds
type summary struct {
	*pgtree.Routine
	// sites hold what it takes to recognize each step in the server's log.
	sites []*site
	// names are those on whose meaning it rests.
	names   []string
	hasGaps bool
	sql     bool
}

// maxWork bounds the making of one summary, in values that are copied or compared.
const maxWork = 5_000_000

type summarizer struct {
	*Bound
	*summary
	work int

	// standIns are the variables that stand for tables of the routine's own.
	standIns map[*Variable]bool
	landings []*landing
	// catchers hold the state in which each handler around the present statement may start.
	catchers []*state
	// jumps counts the ways that have left by EXIT, CONTINUE or RETURN and not yet landed, and raises the errors.
	jumps, raises int
	// returns hold each way out, with its result as the value of no variable. skips are a trigger's RETURN NULL.
	returns, skips []*state
	resultRows     []*value
}

// summarize returns the summary of b. trigger and table are set for a trigger function.
func (b *Bound) summarize(trigger *pgtree.Trigger, table *pgtree.Table) *summary {
	d := b.definition
	s := &summarizer{Bound: b, standIns: map[*Variable]bool{}, summary: &summary{
		Routine: &pgtree.Routine{OID: d.OID, Name: d.Label(), Defaults: d.Defaults},
		hasGaps: len(b.Gaps) > 0, sql: d.Language == SQL,
	}}
	var inputs []*value
	for _, argument := range d.Arguments {
		if argument.isInput() {
			inputs = append(inputs, &value{Kind: pgtree.Argument, Number: len(inputs)})
		}
	}
	s.Inputs = len(inputs)
	newRow := triggerRow(pgtree.NewRow, table)
	switch {
	case d.IsCompiled():
		s.summarizeCompiled(inputs, trigger, newRow)
		return s.summary
	case b.body == nil:
		s.giveUp(strings.Join(b.Gaps, "; "), inputs, newRow)
	default:
		if s.follow(inputs, newRow, triggerRow(pgtree.OldRow, table)); s.work > maxWork {
			s.giveUp(d.Label()+" is too large to follow", inputs, newRow)
		}
	}
	if trigger != nil {
		s.findSets(newRow)
	}
	return s.summary
}

func triggerRow(argument int, table *pgtree.Table) *value {
	whole := &value{Kind: pgtree.Argument, Number: argument}
	if table == nil {
		return whole
	}
	row := &value{Kind: pgtree.Row}
	for _, column := range table.Relation.Columns {
		attnum := pgtree.Attnum(column)
		member := pgtree.Member{Number: attnum, Name: column.Name, Value: fieldOf(whole, attnum, "")}
		row.Members = append(row.Members, member)
	}
	return row
}

func (s *summarizer) giveUp(reason string, inputs []*value, newRow *value) {
	s.Steps, s.sites, s.Rows = []*pgtree.Step{{Line: 1, Gap: reason, Named: s.Named}}, nil, nil
	s.Result = computedFrom(append(inputs, unknown(reason))...)
	if s.definition.ReturnsSet {
		s.Rows = []*value{unknown(reason)}
	}
	if s.definition.IsTrigger() {
		s.Result = either(newRow, unknown(reason), nil)
	}
}

func (s *summarizer) follow(inputs []*value, newRow, oldRow *value) {
	st := &state{values: map[*Variable]*value{}}
	for i, argument := range s.definition.Arguments {
		v, given := s.body.arguments[i], constant()
		if argument.isInput() {
			given, inputs = inputs[0], inputs[1:]
		}
		s.assign(st, Target{Variable: v}, given, s.declared[v].fields)
	}
	if s.body.new != nil {
		arguments := &value{Kind: pgtree.Texts}
		for _, argument := range s.facts.arguments {
			arguments.Operands = append(arguments.Operands, text(argument))
		}
		st.values[s.body.new], st.values[s.body.old], st.values[s.body.triggerArguments] = newRow, oldRow, arguments
	}
	for _, statement := range s.Statements {
		if v := statement.effect.standIn; v != nil {
			s.standIns[v] = true
		}
	}
	if end := s.run([]*Node{s.body.Root}, st); end != nil && !s.definition.IsTrigger() {
		s.runReturn(&Node{}, end)
	}
	var result *state
	for _, way := range slices.Backward(s.returns) {
		if result = s.join(way, result); s.work > maxWork {
			return
		}
		result.decisions, _ = fork(result.decisions, way.decisions)
	}
	switch {
	case len(s.resultRows) > 0:
		s.Result = &value{Kind: pgtree.Either, Operands: s.resultRows}
	case result != nil:
		s.Result = result.values[nil]
	}
	for _, way := range s.skips {
		s.Rows = append(s.Rows, choosing(way.decisions)...)
	}
}

// findSets compares the row that a trigger function returns with the one that it was given.
func (s *summarizer) findSets(given *value) {
	if s.Skips = s.Result == nil; s.Skips {
		return
	}
	for _, member := range given.Members {
		if returned := fieldOf(s.Result, member.Number, member.Name); returned != member.Value {
			s.Sets = append(s.Sets, pgtree.Member{Number: member.Number, Name: member.Name, Value: returned})
		}
	}
}

func (s *summarizer) runReturn(n *Node, st *state) *state {
	s.jumps++
	way := &state{values: map[*Variable]*value{}, decisions: st.decisions}
	if n.SQL != nil && s.definition.IsTrigger() {
		c := sqltext.NewCursor(n.SQL.Text)
		if c.Take("null") && c.Done() {
			s.skips = append(s.skips, way)
			return nil
		}
		if c.At("coalesce", "(", "new", ",") { // It is for a DELETE, whose row is not stored.
			way.values[nil], s.returns = st.values[s.body.new], append(s.returns, way)
			return nil
		}
	}
	way.values[nil] = s.returned(n, st)
	s.returns = append(s.returns, way)
	return nil
}

// returned is the value of RETURN or RETURN NEXT: their expression, or else the output arguments.
func (s *summarizer) returned(n *Node, st *state) *value {
	if n.SQL != nil {
		given := s.expression(n.SQL, st)
		if s.result == nil {
			return given.value
		}
		return converted(given.value, given.fields, s.result)
	}
	row := &value{Kind: pgtree.Row}
	for i, argument := range s.definition.Arguments {
		if argument.isOutput() {
			held := st.values[s.body.arguments[i]]
			row.Members = append(row.Members, pgtree.Member{Number: len(row.Members) + 1, Name: argument.Name, Value: held})
		}
	}
	if len(row.Members) == 1 && s.definition.Kind != "p" {
		return row.Members[0].Value
	}
	return row
}

func (s *summarizer) addResultRows(n *Node, st *state) {
	s.Rows = append(s.Rows, conditionsOf(st.decisions)...)
	s.work += len(st.decisions)
	if n.Kind == ReturnNext {
		s.resultRows = append(s.resultRows, s.returned(n, st))
		return
	}
	rows := s.statement(n.SQL, st)
	if s.set(st, s.body.found, rows.presence); s.definition.ReturnsSet {
		s.Rows = append(s.Rows, rows.presence)
	}
	statement := s.byFragment[n.SQL]
	isScalar := s.result == nil && s.definition.Returns != recordType && len(rows.fields) <= 1
	switch {
	case isScalar || !statement.Dynamic && s.givesWholeResult(statement):
		rows.value = fieldOf(rows.value, 1, "")
	case s.result != nil:
		rows.value = converted(rows.value, rows.fields, s.result)
	}
	s.resultRows = append(s.resultRows, rows.value)
}
