package routine

import (
	"cmp"
	"maps"
	"slices"
)

// A state is what is known at one point of a routine. It is nil where control cannot come.
type state struct {
	values map[*Variable]*value
	// decisions are those that led here.
	decisions []*decision
}

// A decision is one way out of one condition.
type decision struct {
	condition *value
	// guards says that the other way only raises an error. It so decides whether later writes run, and chooses no value.
	guards bool
}

func (st *state) clone() *state {
	return &state{values: maps.Clone(st.values), decisions: slices.Clip(st.decisions)}
}

// after returns a copy of st that has come through a condition.
func (st *state) after(condition *value) *state {
	next := st.clone()
	if condition != nil {
		next.decisions = append(next.decisions, &decision{condition: condition})
	}
	return next
}

func conditionsOf(decisions []*decision) []*value {
	var conditions []*value
	listed := map[*value]bool{}
	for _, d := range decisions {
		if !listed[d.condition] {
			conditions, listed[d.condition] = append(conditions, d.condition), true
		}
	}
	return conditions
}

// choosing returns the conditions of those decisions that choose values.
func choosing(decisions []*decision) []*value {
	return conditionsOf(slices.DeleteFunc(slices.Clone(decisions), func(d *decision) bool { return d.guards }))
}

// fork returns the decisions that two ways share, and those that either has after they part.
func fork(a, b []*decision) (shared, apart []*decision) {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return slices.Clip(a[:n]), slices.Concat(a[n:], b[n:])
}

// join returns the state where two ways meet. A variable that differs takes in the conditions
// at which they parted. The result has the decisions of both, until settle drops them.
func (s *summarizer) join(a, b *state) *state {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	s.work += len(a.values) + len(a.decisions) + len(b.decisions)
	shared, apart := fork(a.decisions, b.decisions)
	conditions := choosing(apart)
	joined := &state{values: maps.Clone(b.values), decisions: append(shared, apart...)}
	for v, own := range a.values {
		if _, both := b.values[v]; !both {
			joined.values[v] = own
		}
	}
	for v := range joined.values {
		if s.standIns[v] { // Conditions decide a table's rows, which each write has seen to.
			joined.values[v] = either(a.values[v], b.values[v], nil)
		} else {
			joined.values[v] = either(a.values[v], b.values[v], conditions)
		}
	}
	return joined
}

// A mark is the start of a statement that has several ways through it.
type mark struct{ decisions, jumps, raises int }

func (s *summarizer) mark(st *state) mark { return mark{len(st.decisions), s.jumps, s.raises} }

// settle ends such a statement. Its decisions still matter only if some way left it by a jump or an error.
func (s *summarizer) settle(st *state, start mark) *state {
	if st == nil || s.jumps > start.jumps {
		return st
	}
	own := st.decisions[start.decisions:]
	st.decisions = slices.Clip(st.decisions[:start.decisions])
	if s.raises > start.raises {
		for _, condition := range conditionsOf(own) {
			st.decisions = append(st.decisions, &decision{condition: condition, guards: true})
		}
	}
	return st
}

// set gives a variable a value. A handler may find it with that value or with any before it.
func (s *summarizer) set(st *state, v *Variable, to *value) {
	st.values[v] = to
	for _, caught := range s.catchers {
		caught.values[v] = either(caught.values[v], to, nil)
	}
	if s.work += 1 + len(s.catchers); isRow(to) {
		s.work += len(to.Members) * (1 + len(s.catchers))
	}
}
