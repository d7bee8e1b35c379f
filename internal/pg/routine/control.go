package routine

import (
	"slices"

	"headwater/internal/pg/pgtree"
)

// A landing is a block or a loop, with the ways that jump to its end or to its next round.
type landing struct {
	*Node
	exits, continues []*state
}

// run follows statements from a state, which it may change, and returns the state after them.
func (s *summarizer) run(nodes []*Node, st *state) *state {
	for _, n := range nodes {
		if st == nil || s.work > maxWork {
			return nil
		}
		switch n.Kind {
		case Block:
			st = s.runBlock(n, st)
		case If:
			st = s.runIf(n, st)
		case Loop:
			st = s.runLoop(n, st)
		case Exit, Continue:
			st = s.jump(n, st)
		case Raise:
			st = s.raise(n, st)
		case Return:
			st = s.runReturn(n, st)
		case ReturnNext, ReturnQuery:
			s.addResultRows(n, st)
		default:
			s.deliver(n, s.produce(n, st), st)
		}
	}
	return st
}

func (s *summarizer) runBlock(n *Node, st *state) *state {
	if n.Label == "" && len(n.Handlers) == 0 {
		return s.run(n.Body, st)
	}
	start, caught := s.mark(st), st.clone()
	if len(n.Handlers) > 0 {
		s.catchers = append(s.catchers, caught)
		for _, said := range s.body.raised {
			delete(caught.values, said)
		}
	}
	here := s.enter(n)
	end := s.run(n.Body, st)
	if len(n.Handlers) > 0 {
		s.catchers = s.catchers[:len(s.catchers)-1]
	}
	for _, handler := range n.Handlers {
		end = s.join(end, s.run(handler, caught.clone()))
	}
	return s.settle(s.leave(here, end), start)
}

// raise tells the handlers around it which conditions lead to them, and what it says.
func (s *summarizer) raise(n *Node, st *state) *state {
	for _, caught := range s.catchers {
		shared, apart := fork(caught.decisions, st.decisions)
		caught.decisions = append(shared, apart...)
		s.work += len(apart)
		for to, operands := range n.says {
			said := computedFrom(caught.values[to])
			for _, operand := range operands {
				said.Operands = append(said.Operands, st.values[operand])
			}
			caught.values[to] = said
		}
	}
	s.raises++
	return nil
}

// runIf treats each ELSIF as an IF within the ELSE before it, so a later condition has no say in an earlier branch.
func (s *summarizer) runIf(n *Node, st *state) *state {
	var ends []*state
	var starts []mark
	for _, branch := range n.Branches {
		if st == nil || s.work > maxWork {
			break
		}
		taking, passing := anyOperation, operations(0)
		if branch.Condition != nil {
			taking, passing = s.facts.split(branch.Condition, s.facts.operations)
		}
		starts = append(starts, s.mark(st))
		var condition *value
		if taking != 0 && passing != 0 {
			condition = s.expression(branch.Condition, st).value
		}
		var end *state
		if taking != 0 {
			end = s.run(branch.Body, st.after(condition))
		}
		s.work += 2 * len(st.values)
		if ends, st = append(ends, end), st.after(condition); passing == 0 {
			st = nil
		}
	}
	for i, end := range slices.Backward(ends) {
		st = s.settle(s.join(end, st), starts[i])
	}
	return st
}

func (s *summarizer) enter(n *Node) *landing {
	s.landings = append(s.landings, &landing{Node: n})
	return s.landings[len(s.landings)-1]
}

// leave returns the state past the end of a block or a loop.
func (s *summarizer) leave(here *landing, end *state) *state {
	s.landings = s.landings[:len(s.landings)-1]
	s.jumps -= len(here.exits) + len(here.continues)
	for _, exit := range slices.Backward(here.exits) {
		end = s.join(exit, end)
	}
	return end
}

func (s *summarizer) jump(n *Node, st *state) *state {
	for _, to := range slices.Backward(s.landings) {
		if n.Label != to.Label && n.Label != "" || n.Label == "" && to.Kind != Loop {
			continue
		}
		if s.jumps++; n.Kind == Exit {
			to.exits = append(to.exits, st)
		} else {
			to.continues = append(to.continues, st)
		}
		break
	}
	return nil
}

// runLoop follows a body once. Whatever the body assigns starts as a choice, to which
// the value at the end of the round is added afterwards.
func (s *summarizer) runLoop(n *Node, st *state) *state {
	start := s.mark(st)
	var head product
	if n.Head != nil {
		head = s.produce(n.Head, st)
	}
	carried := s.carry(n, st)
	goesOn := head.presence
	if n.SQL != nil {
		goesOn = s.expression(n.SQL, st).value
	}
	var end *state
	if n.SQL != nil || n.Head != nil {
		end = st.after(goesOn)
	}
	round, here := st.after(goesOn), s.enter(n)
	if n.Head != nil {
		s.deliver(n.Head, head, round)
	}
	round = s.run(n.Body, round)
	for _, next := range slices.Backward(here.continues) {
		round = s.join(next, round)
	}
	if round != nil {
		s.closeCarried(carried, round, start)
	}
	if end = s.settle(s.leave(here, end), start); end != nil && n.Head != nil {
		s.set(end, s.body.found, head.presence)
	}
	return end
}

// A carried is a variable, or one field of it, that one round of a loop may hand to the next.
type carried struct {
	variable *Variable
	field    string
	choice   *value
}

// carry replaces the value of all that a loop may assign.
func (s *summarizer) carry(loop *Node, st *state) (all []carried) {
	for v, fields := range s.assignedIn(loop) {
		start := func(field string, first *value) *value {
			choice := &value{Kind: pgtree.Either, Operands: []*value{first}}
			all = append(all, carried{v, field, choice})
			return choice
		}
		// A record that is assigned whole may get other fields.
		held, whole := st.values[v], fields[""]
		if !isRow(held) || whole && s.declared[v].fields == nil && !s.standIns[v] && v != s.body.new {
			s.set(st, v, start("", held))
			continue
		}
		members := slices.Clone(held.Members)
		for i, member := range members {
			if whole || fields[member.Name] {
				members[i].Value = start(member.Name, member.Value)
			}
		}
		s.set(st, v, &value{Kind: pgtree.Row, Members: members})
	}
	return all
}

func (s *summarizer) closeCarried(all []carried, round *state, start mark) {
	conditions := choosing(round.decisions[start.decisions:])
	for _, c := range all {
		last := round.values[c.variable]
		if c.field != "" {
			last = fieldOf(last, 0, c.field)
		}
		if c.choice.Operands = append(c.choice.Operands, last); !s.standIns[c.variable] && last != c.choice {
			c.choice.Conditions = conditions
		}
	}
}

// assignedIn returns the fields of each variable that a loop may assign. No name stands for the whole.
func (s *summarizer) assignedIn(loop *Node) map[*Variable]map[string]bool {
	assigned := map[*Variable]map[string]bool{}
	add := func(targets ...Target) {
		for _, target := range targets {
			if target.Variable == nil {
				continue
			}
			if assigned[target.Variable] == nil {
				assigned[target.Variable] = map[string]bool{}
			}
			assigned[target.Variable][target.Field] = true
		}
	}
	add(Target{Variable: s.body.found})
	for v := range s.standIns {
		add(Target{Variable: v})
	}
	loop.Walk(func(n *Node) {
		s.work++
		add(n.Into...)
		if statement := s.byFragment[n.SQL]; statement != nil {
			if add(statement.effect.mayAssign...); statement.effect.call != nil {
				add(statement.effect.call.outputs...)
			}
		}
	})
	return assigned
}
