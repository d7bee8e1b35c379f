// Package controlflow works out what routines did between two points at which they were seen.
//
// The server logs a statement of a routine when it binds it. That is each time for
// one under EXECUTE, and only the first time in a session for one that is written out:
//
//	FOREACH c IN ARRAY '{a,b}' LOOP
//	  TRUNCATE t;                                           -- logged in the first round
//	  IF c = 'a' THEN INSERT INTO audit VALUES (1); END IF; -- logged in the first round
//	  EXECUTE format('INSERT INTO t SELECT %I FROM s', c);  -- logged in both
//	END LOOP;
//
// Every way from the first EXECUTE to the second passes the TRUNCATE, so that surely
// ran again. Only some pass the INSERT, so that may have. No way passes a statement
// that has never been logged, since its first run would have been.
package controlflow

import "slices"

// maxPoints bounds the steps that one search visits, counting a routine's once for each way to call it.
const maxPoints = 100_000

// A Place is one step of one routine.
type Place struct {
	Routine string `json:",omitempty"`
	Step    int
}

// A Stack is a place and those that called it, outermost first.
type Stack []Place

// Innermost returns the last place, or the zero Place if there is none.
func (s Stack) Innermost() Place {
	if len(s) == 0 {
		return Place{}
	}
	return s[len(s)-1]
}

// Within reports whether s is in a routine that the step at outer has called, at any depth.
func (s Stack) Within(outer Stack) bool {
	return len(s) > len(outer) && slices.Equal(s[:len(outer)], outer)
}

// A Program says what is known of the routines that a session has run.
type Program interface {
	Code(routine string) *Code
	// Calls returns the routines that a step may call, any number of times. With
	// once set, there is one, and each run of the step calls it exactly once.
	Calls(Place) (routines []string, once bool)
	// Silent reports whether a step can run without being logged.
	Silent(Place) bool
	// Matters reports whether a run of a step is worth a Visit.
	Matters(Place) bool
}

// A Visit is a step that ran unseen, or may have.
type Visit struct {
	Stack Stack
	Sure  bool

	route *Route
	point int
}

// A Route is all the ways from one sighting to the next.
type Route struct {
	// Visits are in order. Those that are not Sure come between the same two
	// sure ones as the last time that they could have run, or later.
	Visits []Visit
	// Reached are those of the goals that have a way to them.
	Reached []Stack
	// Cut says that the search met its bound, so that the rest is incomplete.
	Cut bool

	program Program
	points  []point
	index   map[point]int
	// edges lead from each point to the next, and only on ways that reach a goal.
	edges [][]int
	// onward has the next point on a shortest way from each of those to the end.
	onward map[int]int
}

// A point is a place in one call of its routine. Routes refer to points by their index.
type point struct {
	// caller is the point whose step made the call, or start.
	caller int
	Place
	// calling says that the step has begun, and is between two of its calls.
	calling bool
}

// The first two points of every route.
const (
	start = iota
	end
)

// Find returns the route from any of the steps that have begun, to the beginning of any of the goals.
func Find(program Program, begun, goals []Stack) *Route {
	r := newRoute(program)
	if r.explore(begun, goals, nil); len(r.Reached) > 0 {
		r.dropDeadEnds()
		r.Visits = r.visitsFrom(start)
	}
	return r
}

// Undoes reports whether every way to the goals passes a handler of a block around a
// step, while the session is still in that run of the block. What the step wrote is then undone.
func Undoes(program Program, step Stack, begun, goals []Stack) bool {
	r, avoided, orAgain := newRoute(program), map[int]bool{}, slices.Clone(goals)
	for depth, place := range step {
		sibling := func(other int) Stack { return append(slices.Clone(step[:depth]), Place{place.Routine, other}) }
		around := r.step(point{Place: place})
		for _, handler := range around.handlers {
			avoided[r.pointOf(sibling(handler))] = true
		}
		for _, block := range around.blocks {
			orAgain = append(orAgain, sibling(block))
		}
	}
	r.explore(begun, orAgain, avoided)
	return len(r.Reached) == 0 && !r.Cut
}

func newRoute(program Program) *Route {
	return &Route{program: program, points: make([]point, 2), edges: make([][]int, 2), index: map[point]int{}}
}

// explore finds the edges of all that can run unseen.
func (r *Route) explore(begun, goals []Stack, avoided map[int]bool) {
	// A step that holds a goal has been seen in that goal's call stack.
	isGoal, holdsGoal := map[int]Stack{}, map[int]bool{}
	for _, stack := range goals {
		goal := r.pointOf(stack)
		isGoal[goal] = stack
		for p := r.points[goal].caller; p != start; p = r.points[p].caller {
			holdsGoal[p] = true
		}
	}
	arrive := func(from int, steps []int) {
		for _, p := range steps {
			if stack := isGoal[p]; stack != nil {
				r.edges[from] = append(r.edges[from], end)
				if !slices.ContainsFunc(r.Reached, func(s Stack) bool { return slices.Equal(s, stack) }) {
					r.Reached = append(r.Reached, stack)
				}
			}
			if !avoided[p] && (holdsGoal[p] || r.points[p].calling || r.program.Silent(r.points[p].Place)) {
				r.edges[from] = append(r.edges[from], p)
			}
		}
	}
	for _, stack := range begun {
		arrive(start, r.after(r.pointOf(stack)))
	}
	visited := map[int]bool{start: true, end: true}
	for queue := slices.Clone(r.edges[start]); len(queue) > 0; queue = queue[1:] {
		if r.Cut = len(r.points) > maxPoints; r.Cut {
			break
		}
		if p := queue[0]; !visited[p] {
			visited[p] = true
			arrive(p, r.after(p))
			queue = append(queue, r.edges[p]...)
		}
	}
}

// Followers returns the visits that surely come after this one, if it ran.
func (v Visit) Followers() []Visit {
	return slices.DeleteFunc(v.route.visitsFrom(v.point), func(later Visit) bool { return !later.Sure })
}

func (r *Route) intern(p point) int {
	i, known := r.index[p]
	if !known {
		i = len(r.points)
		r.index[p], r.points, r.edges = i, append(r.points, p), append(r.edges, nil)
	}
	return i
}

func (r *Route) pointOf(stack Stack) int {
	p := start
	for _, place := range stack {
		p = r.intern(point{caller: p, Place: place})
	}
	return p
}

func (r *Route) stackOf(p int) (stack Stack) {
	for ; p != start; p = r.points[p].caller {
		stack = append(stack, r.points[p].Place)
	}
	slices.Reverse(stack)
	return stack
}

// after returns the points that can come straight after one.
func (r *Route) after(i int) (next []int) {
	p := r.points[i]
	add := func(from point, steps []int) {
		for _, step := range steps {
			next = append(next, r.intern(point{caller: from.caller, Place: Place{from.Routine, step}}))
		}
	}
	if p.Step == Exit {
		if p.caller == start {
			return nil
		}
		caller := r.points[p.caller]
		if _, once := r.program.Calls(caller.Place); once {
			add(caller, r.step(caller).next)
			return next
		}
		caller.calling = true
		return []int{r.intern(caller)}
	}

	begun := r.intern(point{caller: p.caller, Place: p.Place})
	routines, once := r.program.Calls(p.Place)
	for _, routine := range routines {
		if r.mayEnter(routine, begun) {
			next = append(next, r.intern(point{caller: begun, Place: Place{routine, Entry}}))
		}
	}
	if !once || len(next) == 0 {
		add(p, r.step(p).next)
	}
	for failing := begun; failing != start; failing = r.points[failing].caller {
		add(r.points[failing], r.step(r.points[failing]).handlers)
	}
	return next
}

func (r *Route) step(p point) *Step { return r.program.Code(p.Routine).At(p.Step) }

// mayEnter follows a recursion one level down, which shows each step that the deeper
// levels have. It goes further only along the call stacks that were seen.
func (r *Route) mayEnter(routine string, caller int) bool {
	depth := 0
	for p := caller; p != start; p = r.points[p].caller {
		if r.points[p].Routine == routine {
			depth++
		}
	}
	return depth < 2 || slices.ContainsFunc(r.points, func(p point) bool { return p.caller == caller })
}

func (r *Route) dropDeadEnds() {
	before := make([][]int, len(r.points))
	for p, edges := range r.edges {
		for _, next := range edges {
			before[next] = append(before[next], p)
		}
	}
	r.onward = map[int]int{end: end}
	isDeadEnd := func(p int) bool { _, leadsOn := r.onward[p]; return !leadsOn }
	for queue := []int{end}; len(queue) > 0; queue = queue[1:] {
		for _, p := range before[queue[0]] {
			if isDeadEnd(p) {
				r.onward[p], queue = queue[0], append(queue, p)
			}
		}
	}
	for p := range r.edges {
		r.edges[p] = slices.DeleteFunc(r.edges[p], isDeadEnd)
	}
}

// visitsFrom takes one way to the end, and explores all that branches off it. A point
// of that way is sure unless a branch from before it comes back after it.
func (r *Route) visitsFrom(first int) (visits []Visit) {
	visit := func(p int, sure bool) {
		if p != first && p != end && !r.points[p].calling && r.program.Matters(r.points[p].Place) {
			visits = append(visits, Visit{Stack: r.stackOf(p), Sure: sure, route: r, point: p})
		}
	}
	way, position := []int{first}, map[int]int{first: 0}
	for p := first; p != end; way = append(way, p) {
		p = r.onward[p]
		position[p] = len(way)
	}
	explored, furthest := map[int]bool{}, 0
	for i, p := range way {
		visit(p, furthest <= i)
		for queue := slices.Clone(r.edges[p]); len(queue) > 0; queue = queue[1:] {
			if rejoins, onWay := position[queue[0]]; onWay {
				furthest = max(furthest, rejoins)
			} else if branch := queue[0]; !explored[branch] {
				explored[branch], queue = true, append(queue, r.edges[branch]...)
				visit(branch, false)
			}
		}
	}
	return visits
}
