package pgtree

import (
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/formula"
)

const (
	// maxFrames bounds the calls that are followed for one plan, and maxCallDepth their nesting.
	// A call past either is a gap.
	maxFrames    = 5000
	maxCallDepth = 50
	// maxInnerParts bounds how many nested parts of one value are told apart. A loop could ask without end.
	maxInnerParts = 64
)

const tooManyCalls = "routines call each other too often, or too deeply, to follow"

// A frame is one call of a routine, within one plan. Each of its values is lowered when
// first needed, so a plan holds only the steps that bear on it.
type frame struct {
	*lowering
	routine *Routine
	// caller is the frame of the routine that calls it, or nil.
	caller *frame
	depth  int
	// arguments has more than one entry where several places make the same call, as in a recursion.
	arguments []arguments
	wanted    []wantedArgument
	// literals gives an argument of its first call, where that is a constant string.
	literals func(n, hops int) (literal, bool)
	// site is the scope in which an invocation's call was found.
	site *scope

	symbols    map[valuePart]plan.Symbol
	innerParts map[*Value]int
	steps      map[*Step][]*scope
	calls      map[*Value]*frame
}

// arguments lowers an argument of a call, counted from 0, or a part of it.
type arguments func(n int, fields path) plan.Expr

type valuePart struct {
	value *Value
	part  string
}

// A wantedArgument has a row for each of a frame's arguments, so that a later caller can add its own.
type wantedArgument struct {
	number int
	fields path
	choice *plan.Node
}

// A place is a step of a frame. It says what the parameters of a statement are.
type place struct {
	frame *frame
	step  *Step
}

// frameFor returns the frame for a call, or nil past the bounds. A routine that is already
// running shares its frame, which is what ends a recursion.
func (l *lowering) frameFor(routine *Routine, caller *frame) *frame {
	for running := caller; running != nil; running = running.caller {
		if running.routine == routine {
			return running
		}
	}
	f := &frame{
		lowering: l, routine: routine, caller: caller, symbols: map[valuePart]plan.Symbol{},
		innerParts: map[*Value]int{}, steps: map[*Step][]*scope{}, calls: map[*Value]*frame{},
	}
	if caller != nil {
		f.depth = caller.depth + 1
	}
	if l.frames++; l.frames > maxFrames || f.depth > maxCallDepth {
		return nil
	}
	if l.followsRecursion {
		l.later(f.lowerRecursiveCalls)
	}
	return f
}

// lowerRecursiveCalls lowers the steps through which the routine may call itself, since they give it more arguments.
func (f *frame) lowerRecursiveCalls() {
	if !f.isRecursive() {
		return
	}
	for _, step := range f.routine.Steps {
		for _, form := range f.routines.Forms(f.routine, step) {
			if !f.callsBack(form) && !anyStep(f.routines, form.called(f.routines), f.callsBack) {
				continue
			}
			if f.scopesOf(step); form.Call != nil {
				f.called(form.Call)
			}
		}
	}
}

func (f *frame) callsBack(step *Step) bool { return slices.Contains(step.callees(), f.routine.OID) }

func (f *frame) isRecursive() bool {
	recursive, known := f.recursive[f.routine]
	if !known {
		if f.recursive == nil {
			f.recursive = map[*Routine]bool{}
		}
		recursive = f.routine.OID != 0 && anyStep(f.routines, []*Routine{f.routine}, f.callsBack)
		f.recursive[f.routine] = recursive
	}
	return recursive
}

// home returns the scope that defines all values of routines. It becomes an input of the plan.
func (l *lowering) home() *scope {
	if l.homeScope == nil {
		l.homeScope = l.newScope(node{&Tree{spans: make([]span, 1)}, 0}, nil)
	}
	return l.homeScope
}

// later puts work off until the statement is lowered. So no chain of variables deepens the stack.
func (l *lowering) later(work func()) { l.pending = append(l.pending, work) }

// withRoutines does the work that was put off, and returns a plan's input with the steps that it needed.
func (l *lowering) withRoutines(input *plan.Node) *plan.Node {
	for i := 0; i < len(l.pending) && l.spend(1); i++ { // the list grows meanwhile
		l.pending[i]()
	}
	if l.homeScope == nil {
		return input
	}
	l.homeScope.finish()
	return &plan.Node{Op: plan.Join, Inputs: []*plan.Node{input, l.homeScope.top}}
}

func (f *frame) addArguments(given arguments) {
	f.arguments = append(f.arguments, given)
	for _, wanted := range f.wanted {
		f.give(wanted, given)
	}
}

func (f *frame) give(wanted wantedArgument, given arguments) {
	f.later(func() {
		wanted.choice.Rows = append(wanted.choice.Rows, []plan.Expr{given(wanted.number, wanted.fields)})
	})
}

func (f *frame) argument(n int, fields path) plan.Expr {
	wanted := wantedArgument{n, fields, &plan.Node{Op: plan.ExpressionScan, Outputs: []plan.Symbol{f.newSymbol()}}}
	f.home().addInput(wanted.choice)
	f.wanted, f.choices = append(f.wanted, wanted), append(f.choices, wanted.choice)
	for _, given := range f.arguments {
		f.give(wanted, given)
	}
	return plan.Ref(wanted.choice.Outputs[0])
}

// value returns a symbol for v or a part of it, which is defined later. That is how a value can rest on itself.
func (f *frame) value(v *Value, fields path) plan.Expr {
	if v == nil {
		return plan.Expr{}
	}
	key := valuePart{v, fields.key(0)}
	if symbol, known := f.symbols[key]; known {
		return plan.Ref(symbol)
	}
	if len(fields) > 1 {
		if f.innerParts[v]++; f.innerParts[v] > maxInnerParts {
			return computed(f.value(v, fields[:1]))
		}
	}
	symbol := f.newSymbol()
	f.symbols[key] = symbol
	f.later(func() {
		item := plan.Item{Symbol: symbol, Expr: f.lowerValue(v, fields)}
		eval := f.home().eval
		eval.Items = append(f.scratch.items.grow(eval.Items), item)
	})
	return plan.Ref(symbol)
}

func (f *frame) values(list []*Value, fields path) []plan.Expr {
	values := make([]plan.Expr, len(list))
	for i, v := range list {
		values[i] = f.value(v, fields)
	}
	return values
}

func (f *frame) lowerValue(v *Value, fields path) plan.Expr {
	if fields.asksCursor() && (v.Kind == Text || v.Kind == Computed && len(v.Operands) > 0) {
		return plan.Opaque(unknownCursor)
	}
	switch v.Kind {
	case Argument:
		return f.argument(v.Number, fields)
	case Results, Presence:
		return f.outcome(v, fields)
	case Field:
		return f.value(v.Operands[0], fields.within(selector{number: v.Number, name: v.Name}))
	case Row:
		members := make([]member, len(v.Members))
		for i, m := range v.Members {
			members[i] = member{m.Number, m.Name}
		}
		return f.pick(members, fields, func(i int, rest path) plan.Expr { return f.value(v.Members[i].Value, rest) })
	case Either:
		return f.choice(v, fields)
	case Filtered:
		f.require(v.Conditions)
		return f.value(v.Operands[0], fields)
	case Computed:
		return computed(f.values(v.Operands, nil)...)
	case Called:
		if callee := f.called(v); callee != nil {
			return callee.value(callee.routine.Result, fields)
		}
		return plan.Opaque(f.unfollowed(v.Function))
	case Tampered:
		if anyStep(f.routines, v.Step.called(f.routines), func(step *Step) bool { return step.mayWriteUnseen(v.Name) }) {
			return plan.Opaque("a routine may write the table " + v.Name + ", which its caller made")
		}
	case Unknown:
		return plan.Opaque(v.Name)
	}
	return plan.Expr{}
}

func (step *Step) mayWriteUnseen(table string) bool {
	return step.Gap != "" && (len(step.Named) == 0 || slices.Contains(step.Named, table))
}

// choice treats conditions as CASE does. Whether a query gave rows is no value, and counts as EXISTS does.
func (f *frame) choice(v *Value, fields path) plan.Expr {
	chosen, conditions := f.either(f.values(v.Operands, fields)), f.values(v.Conditions, nil)
	if slices.ContainsFunc(v.Conditions, func(c *Value) bool { return c.Kind != Presence }) {
		return f.home().spell(computed(append(conditions, chosen)...), spelling{print: func(p *printer) formula.Formula {
			return formula.Chosen(p.lowered(chosen), p.allLowered(conditions)...)
		}})
	}
	return f.home().spellAs(f.either(append(conditions, chosen)), chosen)
}

// require makes conditions decide the plan's rows.
func (f *frame) require(conditions []*Value) {
	for _, condition := range f.values(conditions, nil) {
		if !isLiteral(condition) {
			f.home().filters = append(f.home().filters, condition)
		}
	}
}

// outcome lowers the Results or the Presence of a step.
func (f *frame) outcome(v *Value, fields path) plan.Expr {
	if v.Step == nil {
		f.values(v.Operands, nil) // Their steps decide the rows.
		return plan.Expr{}
	}
	scopes := f.scopesOf(v.Step)
	switch {
	case len(scopes) == 0 && v.Step.Gap != "":
		return plan.Opaque(v.Step.Gap)
	case len(scopes) == 0 && v.Kind == Results: // It was not bound, and can reach no table.
		return computed(f.values(v.Step.Parameters, nil)...)
	}
	var values []plan.Expr
	for _, s := range scopes {
		switch {
		case v.Kind == Presence:
		case s.command == Utility:
			values = append(values, s.value(s.procedureCall(), fields))
		default:
			values = append(values, s.pick(s.resultMembers(), fields, func(i int, rest path) plan.Expr {
				return plan.Ref(s.outputs.column(i+1, rest))
			}))
		}
	}
	return f.either(values)
}

// scopesOf lowers each form of a step, once.
func (f *frame) scopesOf(step *Step) []*scope {
	scopes, known := f.steps[step]
	if known {
		return scopes
	}
	for _, form := range f.routines.Forms(f.routine, step) {
		if form.Tree != nil && f.admits(form) {
			scopes = append(scopes, f.lowerStep(form))
		}
	}
	f.steps[step] = scopes
	return scopes
}

func (f *frame) lowerStep(step *Step) *scope {
	s := f.newScope(step.Tree.innerQuery(), nil)
	s.places = []place{{f, step}}
	s.lower()
	f.home().addInput(s.top)
	return s
}

// called returns the frame of a Called value, or nil.
func (f *frame) called(call *Value) *frame {
	callee, known := f.calls[call]
	if known {
		return callee
	}
	if routine := f.routines.Routine(call.Function, call.Name); routine != nil {
		if callee = f.frameFor(routine, f); callee != nil {
			f.pass(call, callee)
		}
	}
	f.calls[call] = callee
	return callee
}

// omits reports whether a Called value leaves an argument to its default.
func (call *Value) omits(n int) bool {
	return n >= len(call.Operands) || call.Operands[n] != nil && call.Operands[n].Kind == Omitted
}

// pass gives a callee the operands of a Called value.
func (f *frame) pass(call *Value, callee *frame) {
	callee.literals = func(n, hops int) (literal, bool) {
		if n >= len(call.Operands) {
			return literal{}, false
		}
		return f.literalOf(call.Operands[n], hops)
	}
	callee.addArguments(func(n int, fields path) plan.Expr {
		if call.omits(n) {
			return f.home().defaultArgument(callee.routine, n)
		}
		return f.value(call.Operands[n], fields)
	})
}

// variableOf lowers the parameter of the given number, from 1, of a statement in a routine.
func (s *scope) variableOf(number int, fields path) plan.Expr {
	values := make([]plan.Expr, len(s.places))
	for i, at := range s.places {
		if values[i] = plan.Opaque(unknownVariable); number >= 1 && number <= len(at.step.Parameters) {
			values[i] = at.frame.value(at.step.Parameters[number-1], fields)
		}
	}
	return s.either(values)
}

const unknownVariable = "a value comes from a variable or an argument of a function"

// procedureCall returns the call of a CALL, which PostgreSQL prints from version 16 on.
func (s *scope) procedureCall() node { return s.query.get("utilityStmt").get("funcexpr") }

// searchPath returns the one under which s runs.
func (s *scope) searchPath() string {
	if len(s.places) == 0 {
		return ""
	}
	return s.places[0].step.SearchPath
}

// routine returns a function that s calls, or nil.
func (s *scope) routine(function OID) *Routine { return s.routines.Routine(function, s.searchPath()) }

// frame returns the call within which s runs, or nil.
func (s *scope) frame() *frame {
	if len(s.places) == 0 {
		return nil
	}
	return s.places[0].frame
}
