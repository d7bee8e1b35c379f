package pgtree

import "headwater/history/plan"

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
		outer.pass(in.step.Call, f)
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
