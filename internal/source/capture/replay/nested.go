package replay

import (
	"fmt"
	"maps"
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/platform/lists"
	"headwater/internal/source/capture/controlflow"
	"headwater/internal/source/capture/serverlog"
)

// A statement inside a routine is seen when it is bound, and DDL again by its note.
// Each such sighting says where the client's statement has got to. Package controlflow
// tells what has run unseen since the sighting before, and that is applied first:
//
//	CALL load();          -- the second time in this session
//	  TRUNCATE t;         -- unseen, and surely ran
//	  EXECUTE 'INSERT…';  -- seen
//	  IF … THEN UPDATE t  -- unseen, and may have run

// nesting is how far the client's statement has got within the routines that it calls.
type nesting struct {
	// At is the last sighting. There are several where the steps of one line look alike.
	At []controlflow.Stack `json:",omitempty"`
	// Runs have begun and not ended, outermost first.
	Runs []*run `json:",omitempty"`
	// Called are the routines that it was seen to call, beyond what its tree shows.
	Called []string `json:",omitempty"`
	// Planned are the nested statements that have logged a plan since the last sighting.
	Planned []controlflow.Place `json:"PlannedAt,omitempty"`
	// Starting is the call stack of a function of LANGUAGE sql that is binding all
	// its statements, and Started counts them.
	Starting string `json:",omitempty"`
	Started  int    `json:",omitempty"`
	// Dynamic counts the dynamic statements so far, and LastRan says what it was when each place last ran.
	Dynamic int            `json:",omitempty"`
	LastRan map[string]int `json:",omitempty"`
	// SetsPath says that a routine has set search_path, which its return may undo.
	SetsPath bool `json:",omitempty"`
}

// A run is one execution of a nested statement. It is applied when it ends, since
// what it writes may come from routines that it has yet to call.
type run struct {
	Stack     controlflow.Stack
	Statement *statement
	// Seen says that its tree was logged for this very run.
	Seen bool `json:",omitempty"`
	// Filled is the table that it has made from a query, as a note says.
	Filled pgtree.OID `json:",omitempty"`
	// Finished says that a plan has shown it to have ended without an error.
	Finished bool `json:",omitempty"`
}

func (s *session) nestedTree(record *serverlog.Record) {
	frames := serverlog.Stack(record.Context)
	if len(frames) == 0 {
		s.countInlined(record)
		return
	}
	if s.Running == nil { // Deferred triggers fire after the statement's execute record.
		s.start("", record)
	}
	frame := frames[len(frames)-1]
	st := s.readStatement(record, frame.Text)
	if frame.Language == serverlog.SQL && frame.Line == 0 {
		s.startingUp(frames, st, record)
		return
	}
	s.Running.Starting = ""
	stacks := s.locate(frames, true)
	place := stacks[0].Innermost()
	if frame.Expression || frame.Language == serverlog.PLpgSQL && frame.Text == "" {
		s.keepAs(place.Routine, controlflow.KeyOf(frame.Line, frame.Text), frame.Line, st)
		s.countUse(s.executionOf(st, controlflow.Stack{clientPlace, place}))
		return
	}
	if frame.Language == serverlog.SQL {
		st.Text = s.step(place).Text
	}

	switch last := s.runAt(stacks); {
	case last != nil && s.takeInner(last.Statement.command(), last.Statement, st):
		return
	case last != nil && last.Statement.Key == st.Key && last.Statement.Location < st.Location: // the next of one string
		stacks = []controlflow.Stack{last.Stack}
		s.Running.At = stacks
	default:
		stacks = s.advance(stacks, record)
	}
	s.endRuns(stacks[0])
	st.Once = frame.Dynamic || s.step(place).Kind == controlflow.Dynamic || st.command().Verb == command.CopyQuery
	for _, stack := range stacks {
		s.keep(stack.Innermost(), st)
		if f, step := s.functionAt(place), s.step(stack.Innermost()); f != nil && step.Kind == controlflow.Dynamic {
			f.Ran = lists.Union(f.Ran, []int{step.TextLine})
		}
	}
	s.enter(record)
	if s.ownSearchPath(stacks[0]) == "" {
		s.learnNames(st)
	}
	s.Running.Runs = append(s.Running.Runs, &run{Stack: stacks[0], Statement: st, Seen: true})
}

// startingUp keeps a statement that a function binds before it runs any. Only the call is a sighting.
func (s *session) startingUp(frames []serverlog.Frame, st *statement, record *serverlog.Record) {
	client := s.Running
	if client.Starting != record.Context {
		s.advance(s.locate(frames, true), record)
		s.enter(record)
		client.Starting, client.Started = record.Context, 0
	}
	place := client.At[0].Innermost()
	place.Step = controlflow.First + client.Started
	steps := s.Code(place.Routine).Steps
	if client.Started++; place.Step+1 >= len(steps) {
		client.Starting = ""
	}
	if place.Routine == opaque { // Its order is unknown, so each statement is taken to run as it is bound.
		s.finish(&run{Stack: client.At[0], Statement: st})
	} else if place.Step < len(steps) {
		st.Text = steps[place.Step].Text
		s.keep(place, st)
		s.countUse(s.executionOf(st, controlflow.Stack{clientPlace, place}))
	}
}

// nestedNote takes a note for a sighting of the DDL statement that caused it.
func (s *session) nestedNote(record *serverlog.Record) {
	frames := serverlog.Stack(record.Caller())
	if len(frames) == 0 || s.Running == nil {
		return
	}
	stacks := s.locate(frames, false)
	if last := s.runAt(stacks); last != nil {
		s.endRunsUnless(func(open *run) bool { return !open.Stack.Within(last.Stack) })
		return
	}
	stack := s.advance(stacks, record)[0]
	s.endRuns(stack)
	st := s.statementAt(stack.Innermost())
	if st == nil || st.Once {
		st = &statement{Text: frames[len(frames)-1].Text}
	}
	s.Running.Runs = append(s.Running.Runs, &run{Stack: stack, Statement: st})
}

// runAt returns the run that has begun at one of the stacks, or nil.
func (s *session) runAt(stacks []controlflow.Stack) *run {
	for _, open := range s.Running.Runs {
		if slices.ContainsFunc(stacks, func(stack controlflow.Stack) bool { return slices.Equal(stack, open.Stack) }) {
			return open
		}
	}
	return nil
}

// advanceToEnd applies all that the client's statement did after its last sighting.
func (s *session) advanceToEnd(record *serverlog.Record) {
	if len(s.Routines) > 0 {
		s.advance([]controlflow.Stack{{{Step: controlflow.Exit}}}, record)
	}
	s.endRuns(nil)
}

// advance applies what ran unseen before a sighting. It returns those of the goals that can have been meant.
func (s *session) advance(goals []controlflow.Stack, record *serverlog.Record) []controlflow.Stack {
	client := s.Running
	if client.At == nil {
		client.At = []controlflow.Stack{{clientPlace}}
	}
	committed := s.Transaction == nil || s.Transaction.Virtual != record.Transaction
	known := s.program(committed)
	route := controlflow.Find(known, client.At, goals)
	client.Runs = slices.DeleteFunc(client.Runs, func(open *run) bool {
		e := s.executionOf(open.Statement, open.Stack)
		undone := len(route.Reached) > 0 && e.Catches && controlflow.Undoes(known, open.Stack, client.At, goals)
		if undone && open.Seen {
			s.countUse(e)
		}
		return undone
	})
	if route.Cut {
		s.r.options.Missed("a statement in session " + s.id + " calls routines in too many ways to follow")
	}
	for visits := route.Visits; len(visits) > 0; {
		visit, taken := visits[0], 1
		// A run that the sighting is inside goes on, unless it has surely begun anew.
		s.endRunsUnless(func(open *run) bool {
			return visit.Stack.Within(open.Stack) || !visit.Sure && goals[0].Within(open.Stack)
		})
		switch {
		case s.endsTransaction(visit):
			s.endProcedureTransaction(visit, !slices.ContainsFunc(visits[1:], s.endsTransaction), record)
		case visit.Sure:
			st := s.statementAt(visit.Stack.Innermost())
			client.Runs = append(client.Runs, &run{Stack: visit.Stack, Statement: st})
		default:
			for taken < len(visits) && !visits[taken].Sure && !s.endsTransaction(visits[taken]) {
				taken++
			}
			s.applyPossible(visits[:taken])
		}
		visits = visits[taken:]
	}
	if len(route.Reached) > 0 {
		goals = route.Reached
	}
	client.At, client.Planned = goals, nil
	return goals
}

func (s *session) endsTransaction(visit controlflow.Visit) bool {
	kind := s.step(visit.Stack.Innermost()).Kind
	return kind == controlflow.Commit || kind == controlflow.Rollback
}

// endProcedureTransaction applies a procedure's COMMIT or ROLLBACK. After the last
// one, the record's transaction begins.
func (s *session) endProcedureTransaction(visit controlflow.Visit, last bool, record *serverlog.Record) {
	s.endRuns(nil)
	if visit.Sure && s.step(visit.Stack.Innermost()).Kind == controlflow.Rollback {
		s.open().End = command.Rollback
	} else if visit.Sure {
		s.open().End = command.Commit
	}
	s.conclude(movedOn)
	s.Transaction = &transaction{Virtual: unlogged}
	if last && record.Transaction != "" {
		s.Transaction.Virtual, s.Transaction.XID = record.Transaction, record.XID
	}
}

// applyPossible applies steps that may have run, in any order. So each table is first
// taken to have perhaps lost its rows, and then to have perhaps gained others.
func (s *session) applyPossible(visits []controlflow.Visit) {
	possibly := func(visit controlflow.Visit) execution {
		e := s.executionOf(s.statementAt(visit.Stack.Innermost()), visit.Stack)
		e.possible, e.planned = true, slices.Contains(s.Running.Planned, visit.Stack.Innermost())
		return e
	}
	for _, visit := range visits {
		for _, t := range s.emptiedBy(possibly(visit)) {
			var following []write
			for _, later := range visit.Followers() {
				if follower := possibly(later); follower.bound.writes() && follower.bound.tree() != nil {
					following = append(following, s.lowered(follower)...)
				}
			}
			s.suspectEmptying(t, slices.DeleteFunc(following, func(w write) bool { return w.Target != t.OID }))
		}
	}
	for _, visit := range visits {
		if s.runAt([]controlflow.Stack{visit.Stack}) == nil { // One that goes on is applied when it ends.
			s.perform(possibly(visit))
		}
	}
}

// endRuns applies the runs that are over once the session is at a stack.
func (s *session) endRuns(at controlflow.Stack) {
	s.endRunsUnless(func(open *run) bool { return at.Within(open.Stack) })
}

func (s *session) endRunsUnless(goesOn func(*run) bool) {
	for client := s.Running; client != nil && len(client.Runs) > 0; {
		last := client.Runs[len(client.Runs)-1]
		if goesOn(last) {
			return
		}
		s.finish(last)
		client.Runs = client.Runs[:len(client.Runs)-1]
	}
}

func (s *session) finish(ended *run) {
	e := s.executionOf(ended.Statement, ended.Stack)
	if e.filled = ended.Filled; ended.Seen {
		e.query = s.countUse(e)
		if s.LogsPlans && e.Catches && ended.Statement.writes() && !ended.Finished {
			return // it failed
		}
	}
	s.perform(e)
	if client := s.Running; client.Dynamic > 0 {
		if client.LastRan == nil {
			client.LastRan = map[string]int{}
		}
		client.LastRan[fmt.Sprint(ended.Stack.Innermost())] = client.Dynamic
	}
}

// endNested forgets what lasts only as long as the client's statement, and the functions that are gone.
func (s *session) endNested() {
	if s.Running == nil {
		return
	}
	s.endRuns(nil)
	if s.Running.SetsPath {
		s.setPath("")
	}
	s.Running.nesting = nesting{}
	for key, loaded := range s.Routines {
		if !s.isCurrent(loaded) {
			delete(s.Routines, key)
		}
		loaded.Dynamic = nil
		maps.DeleteFunc(loaded.Statements, func(_ string, kept *routineStatement) bool { return kept.Statement.Once })
	}
}

// planned takes what a plan adds, in a session that logs them.
func (s *session) planned(record *serverlog.Record) {
	if s.LogsPlans = s.LogsPlans || record.Context != ""; s.Running == nil || !record.Modifies() {
		return
	}
	frames := serverlog.Stack(record.Context)
	if len(frames) == 0 {
		s.Running.Rows = record.WrittenRows()
		return
	}
	stacks := s.locate(frames, false)
	if open := s.runAt(stacks); open != nil && !open.Finished {
		open.Finished = true
		return
	}
	for _, stack := range stacks {
		if place := stack.Innermost(); !slices.Contains(s.Running.Planned, place) {
			s.Running.Planned = append(s.Running.Planned, place)
		}
	}
}
