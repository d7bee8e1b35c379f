package pgtree

import (
	"cmp"

	"headwater/history/plan"
)

// maxInvocations bounds the calls whose writes are followed, for one client's statement.
const maxInvocations = 2000

// An invocation is one way in which a client's statement comes to run a routine: by a chain
// of calls and triggers. Unlike a frame it belongs to no plan, and can be made anew in each.
type invocation struct {
	routine *Routine
	// step is the statement of outer that makes the call. Both are nil for the client's own statement.
	outer *invocation
	step  *Step
	// call is the place in the step's tree. It is null for a CALL and for a trigger.
	call node
	// trigger is set with the table that it is fired for.
	trigger *Trigger
	table   OID
}

// A search is for the arguments of an invocation, in the statement that is being lowered.
type search struct {
	*invocation
	frame *frame
}

func (s *search) isTrigger(t Trigger) bool {
	own := s.trigger
	return own != nil && own.OID == t.OID && own.Function == t.Function && own.Insert == t.Insert
}

// instantiate returns a frame for an invocation, with the arguments and the conditions of all its callers.
// It is nil past the bounds.
func (l *lowering) instantiate(in *invocation) *frame {
	if in.trigger != nil && (!in.trigger.seesIncoming() || in.outer == nil) {
		return l.instantiateStored(in)
	}
	if in.outer == nil {
		return l.frameFor(in.routine, nil)
	}
	outer := l.instantiate(in.outer)
	if outer == nil {
		return nil
	}
	f := l.frameFor(in.routine, outer)
	if f == nil {
		return nil
	}
	outer.require(in.step.Conditions)
	l.sought = &search{in, f}
	defer func() { l.sought = nil }()
	switch {
	case in.trigger == nil && in.call.tree == nil:
		f.addArguments(outer.operandsOf(in.step.Call, in.routine))
	case in.step.Tree != nil:
		unread := len(l.ctes)
		outer.lowerStep(in.step)
		l.lowerCTEsFrom(unread)
	case in.step.Copy != nil:
		_, _, err := l.home().copyFrom(in.step.Target, *in.step.Copy)
		l.fail(err)
	}
	if len(f.arguments) == 0 {
		f.addArguments(func(int, path) plan.Expr { return plan.Opaque(unknownVariable) })
	}
	return f
}

// instantiateStored is for a trigger whose rows are in its table, whatever put them there.
func (l *lowering) instantiateStored(in *invocation) *frame {
	f, table := l.frameFor(in.routine, nil), l.catalog.Table(in.table)
	if f == nil {
		return nil
	}
	rows := triggerRows{scope: l.home(), to: &destination{oid: in.table, table: table}, trigger: *in.trigger}
	f.addArguments(rows.arguments())
	l.home().filters = append(l.home().filters, rows.condition())
	return f
}

// A callWalk lists the invocations under a client's statement.
type callWalk struct {
	// lowering resolves written tables. Its plan is not used.
	*lowering
	// visit is called for each statement of each invocation, in the order in which they stand.
	visit func(*invocation, *Step)
	// unknown is called for each routine that cannot be followed.
	unknown func(reason string)

	invocations int
	// stored holds the triggers that were visited, of those whose callers do not matter.
	stored map[storedTrigger]bool
	// writes says of each routine whether it may write, and written holds the tables that are.
	writes, written map[OID]bool
}

type storedTrigger struct {
	routine *Routine
	table   OID
}

func newCallWalk(catalog Catalog) *callWalk {
	return &callWalk{
		lowering: newLowering(catalog, plan.Other, new(scratch)),
		stored:   map[storedTrigger]bool{}, writes: map[OID]bool{}, written: map[OID]bool{},
	}
}

func (w *callWalk) enterRoutine(in *invocation) {
	for outer := in.outer; outer != nil; outer = outer.outer {
		if outer.routine == in.routine {
			return // Its frame takes the arguments of this call too.
		}
	}
	if w.invocations++; w.invocations > maxInvocations {
		w.unknown(tooManyCalls)
		return
	}
	for _, step := range in.routine.Steps {
		for _, form := range w.routines.Forms(in.routine, step) {
			w.enterCalls(in, form)
			w.visit(in, form)
			w.enterTriggers(in, form)
		}
	}
}

func (w *callWalk) enterCalls(in *invocation, step *Step) {
	enter := func(function OID, call node) {
		routine := w.routines.Routine(function)
		if routine == nil {
			w.unknown(w.unfollowed(function))
			return
		}
		writes, known := w.writes[function]
		if !known {
			writes = anyStep(w.routines, []OID{function}, (*Step).mayWrite)
			w.writes[function] = writes
		}
		if writes {
			w.enterRoutine(&invocation{routine: routine, outer: in, step: step, call: call})
		}
	}
	if step.Tree != nil {
		for i := range step.Tree.spans {
			if call := (node{step.Tree, uint32(i)}); calledFunction(call) >= FirstUserOID {
				enter(calledFunction(call), call)
			}
		}
	}
	if step.Call != nil {
		enter(step.Call.Function, node{})
	}
}

func (w *callWalk) enterTriggers(in *invocation, step *Step) {
	if step.Copy != nil && step.Copy.From {
		w.fire(in, step, step.Target, Insert, false, nil)
	}
	if step.Tree == nil {
		return
	}
	query := step.Tree.innerQuery()
	queries := []node{query}
	for entry := range query.get("cteList").children() {
		queries = append(queries, entry.get("ctequery"))
	}
	for _, query := range queries {
		target := query.get("rtable").item(query.int("resultRelation") - 1)
		fire := func(command Command, list node) {
			if command == Insert || command == Update || command == Delete {
				w.fire(in, step, target.oid("relid"), command, command != Insert && target.bool("inh"), &list)
			}
		}
		fire(commandOf(query), query.get("targetList"))
		if set := query.get("onConflict").get("onConflictSet"); !set.null() {
			fire(Update, set)
		}
		for action := range query.get("mergeActionList").children() {
			fire(commandOf(action), action.get("targetList"))
		}
	}
}

// fire enters the triggers of a write. list holds its assignments, if they are known.
func (w *callWalk) fire(in *invocation, step *Step, table OID, command Command, inherited bool, list *node) {
	d, err := w.destination(table, command, inherited)
	if err != nil {
		return // Lowering the statement reports it.
	}
	w.written[d.oid] = true
	var assigned row
	if list != nil {
		assigned = row{}
		for entry := range list.children() {
			assigned[d.attnums[entry.int("resno")]] = 1
		}
	}
	for _, f := range w.firings(d, command, assigned) {
		w.enterTrigger(&invocation{routine: f.routine, outer: in, step: step, trigger: &f.Trigger, table: d.oid})
	}
	for _, heir := range d.heirs {
		w.fireStored(Change{heir, command}, false)
	}
	if command != Insert {
		for _, cascade := range w.routines.Cascades(Change{d.oid, command}) {
			w.fireStored(cascade, true)
		}
	}
}

// fireStored enters the triggers of a table that a statement reaches without naming it.
func (w *callWalk) fireStored(change Change, perStatementToo bool) {
	d, err := w.destination(change.Table, change.Command, false)
	if err != nil {
		return
	}
	for _, f := range w.firings(d, change.Command, nil) {
		if perStatementToo || !f.PerStatement {
			w.enterTrigger(&invocation{routine: f.routine, trigger: &f.Trigger, table: d.oid})
		}
	}
}

func (w *callWalk) enterTrigger(in *invocation) {
	if in.routine == nil {
		w.unknown("the function of the trigger " + cmp.Or(in.trigger.Name, "of a table") + " is unknown")
		return
	}
	if !in.trigger.seesIncoming() || in.outer == nil {
		key := storedTrigger{in.routine, in.table}
		if w.stored[key] {
			return
		}
		w.stored[key], in.outer, in.step = true, nil, nil
	}
	w.enterRoutine(in)
}
