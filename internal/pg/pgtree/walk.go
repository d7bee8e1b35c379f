package pgtree

import (
	"cmp"
	"slices"

	"headwater/history/plan"
)

// maxInvocations bounds the calls whose writes are followed, for one client's statement.
const maxInvocations = 2000

// A callWalk lists the invocations under a client's statement.
type callWalk struct {
	// lowering resolves written tables. Its plan is not used.
	*lowering
	// matters says which steps the walk is for. A routine that can lead to none is passed over.
	matters func(*Step) bool
	// visit is called for each statement of each invocation, in the order in which they stand,
	// and visitOwn for the client's statement.
	visit, visitOwn func(*invocation, *Step)
	// unknown is called for each routine that cannot be followed.
	unknown func(reason string)
	// entersAttached says that tables' defaults, checks and policies are looked up.
	entersAttached bool

	invocations int
	// stored holds the triggers that were visited, of those whose callers do not matter.
	stored map[storedTrigger]bool
	// hidden holds the views and the attachments that were. Their callers do not matter either.
	hidden map[hiddenQuery]bool
	// leads says of each routine whether it may lead to a step that matters, and written holds the tables that are.
	leads   map[*Routine]bool
	written map[OID]bool
}

type storedTrigger struct {
	routine *Routine
	table   OID
}

func newCallWalk(catalog Catalog, matters func(*Step) bool) *callWalk {
	w := &callWalk{
		lowering: newLowering(catalog, plan.Other, new(scratch)), matters: matters,
		visitOwn: func(*invocation, *Step) {}, written: map[OID]bool{},
	}
	w.forget()
	return w
}

// forget lets the walk start anew.
func (w *callWalk) forget() {
	w.invocations, w.leads = 0, map[*Routine]bool{}
	w.stored, w.hidden = map[storedTrigger]bool{}, map[hiddenQuery]bool{}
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
		routine := w.routines.Routine(function, step.SearchPath)
		if routine == nil {
			w.unknown(w.unfollowed(function))
			return
		}
		leads, known := w.leads[routine]
		if !known {
			leads = anyStep(w.routines, []*Routine{routine}, func(s *Step) bool { return w.matters(s) || s.mayFire() })
			if w.leads[routine] = leads; !leads {
				anyStep(w.routines, []*Routine{routine}, func(s *Step) bool { w.enterUnnamed(s); return false })
			}
		}
		if leads {
			w.enterRoutine(&invocation{routine: routine, outer: in, step: step, call: call})
		}
	}
	w.enterUnnamed(step)
	for _, call := range step.facts().calls {
		enter(calledFunction(call), call)
	}
	if step.Call != nil {
		enter(step.Call.Function, node{})
	}
}

func (w *callWalk) enterTriggers(in *invocation, step *Step) {
	for _, change := range step.facts().changes {
		w.fire(in, step, change)
	}
	if step.Truncation == nil {
		return
	}
	for _, table := range slices.Concat(step.Truncation.Tables, w.routines.Truncated(*step.Truncation)) {
		w.fireStored(step, Change{table, Truncate}, true)
	}
}

// fire enters the triggers of a write, and what else the server runs for it.
func (w *callWalk) fire(in *invocation, step *Step, change namedChange) {
	command := change.Command
	d, err := w.destination(change.Table, command, change.inherited)
	if err != nil {
		return // Lowering the statement reports it.
	}
	w.written[d.oid] = true
	var assigned row
	var takeDefaults map[int]bool
	given := map[int]bool{}
	if change.assignments.tree != nil {
		assigned, takeDefaults = row{}, defaulted(change.query, change.assignments)
		for entry := range change.assignments.children() {
			assigned[d.attnums[entry.int("resno")]], given[entry.int("resno")] = 1, true
		}
	}
	// runs takes the number of a column of the relation that the statement names, or 0 for a check.
	runs := func(named int) bool {
		return command != Delete && (named == 0 || takeDefaults[named] || command == Insert && !given[named])
	}
	w.enterAttached(step, change.Table, func(a Attachment) bool { return runs(a.Attnum) })
	if d.oid != change.Table {
		w.enterAttached(step, d.oid, func(a Attachment) bool {
			for named, attnum := range d.attnums {
				if attnum == a.Attnum {
					return runs(named)
				}
			}
			return a.Attnum == 0 && runs(0) || command == Insert
		})
	}
	for _, f := range w.firings(d, command, assigned, step.SearchPath) {
		if f.When != "" {
			w.enterExpression(step, f.Table, Attachment{Tree: f.When})
		}
		w.enterTrigger(&invocation{routine: f.routine, outer: in, step: step, trigger: &f.Trigger, table: d.oid})
	}
	for _, heir := range d.heirs {
		w.fireStored(step, Change{heir, command}, false)
	}
	if command != Insert {
		for _, cascade := range w.routines.Cascades(Change{d.oid, command}) {
			w.fireStored(step, cascade, true)
		}
	}
}

// fireStored enters the triggers of a table that a statement reaches without naming it.
func (w *callWalk) fireStored(step *Step, change Change, perStatementToo bool) {
	d, err := w.destination(change.Table, change.Command, false)
	if err != nil {
		return
	}
	for _, f := range w.firings(d, change.Command, nil, step.SearchPath) {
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
