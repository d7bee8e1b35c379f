package replay

import (
	"cmp"
	"fmt"
	"slices"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/lists"
	"headwater/internal/source/capture/controlflow"
	"headwater/internal/source/capture/serverlog"
)

// A loadedRoutine is a routine that a session has run, with the statements that the
// server has bound for it there. Those can run again without being logged.
type loadedRoutine struct {
	// Function is 0 for a DO block, which has Source, and for code that cannot be read.
	Function pgtree.OID `json:",omitempty"`
	Source   string     `json:",omitempty"`
	// Digest is that of the function's text.
	Digest string `json:",omitempty"`
	// Table is set for a trigger function, which the server loads anew for each trigger.
	Table pgtree.OID `json:",omitempty"`
	// Statements are by the key of their step. Expressions are among them.
	Statements map[string]*routineStatement `json:",omitempty"`
	// Dynamic are the statements that it has computed during the client's present statement.
	Dynamic []*routineStatement `json:",omitempty"`
	// Called are the routines that a step was seen to call, beyond what its tree shows.
	Called map[string][]string `json:",omitempty"`

	code *controlflow.Code
}

type routineStatement struct {
	Line      int
	Statement *statement
	// Number counts the dynamic statements of the client's statement.
	Number int `json:",omitempty"`
}

// maxDynamic bounds the dynamic statements that are kept of one routine.
const maxDynamic = 256

// The keys of routines whose code is not known. Compiled code, such as a foreign
// key's, catches no errors. Any other may.
const (
	compiled = "compiled"
	opaque   = "opaque"
)

var (
	// clientPlace is the client's statement, as the only step of a routine with no key.
	clientPlace = controlflow.Place{Step: controlflow.First}
	clientCode  = controlflow.Sequence("")
)

func (s *session) keep(place controlflow.Place, st *statement) {
	step := s.step(place)
	s.keepAs(place.Routine, step.Key, step.Line, st)
}

func (s *session) keepAs(routine, key string, line int, st *statement) {
	loaded := s.Routines[routine]
	if loaded.Statements == nil {
		loaded.Statements = map[string]*routineStatement{}
	}
	old := loaded.Statements[key]
	if old != nil && old.Statement != st && old.Statement.Once && s.passesValues(old.Statement) {
		loaded.Dynamic = lists.WithLatest(loaded.Dynamic, old, maxDynamic)
	}
	if st.Once {
		s.Running.Dynamic++
	}
	loaded.Statements[key] = &routineStatement{Line: line, Statement: st, Number: s.Running.Dynamic}
	s.epoch++
}

// statementAt returns what was last bound for a step, or nil.
func (s *session) statementAt(place controlflow.Place) *statement {
	if place == clientPlace {
		return s.own()
	}
	if loaded := s.Routines[place.Routine]; loaded != nil {
		if kept := loaded.Statements[s.step(place).Key]; kept != nil {
			return kept.Statement
		}
	}
	return nil
}

// Code returns the code of a routine, by its key.
func (s *session) Code(key string) *controlflow.Code {
	loaded := s.Routines[key]
	switch {
	case key == "":
		return clientCode
	case loaded == nil:
		return controlflow.Opaque
	case loaded.code != nil:
	case loaded.Source != "":
		loaded.code = controlflow.Of(&routine.Definition{Language: routine.PLpgSQL, Source: loaded.Source})
	case loaded.Function != 0:
		loaded.code = s.lookup().code(s.lookup().knownFunction(loaded.Function))
	}
	return cmp.Or(loaded.code, controlflow.Opaque)
}

func (s *session) step(place controlflow.Place) *controlflow.Step {
	return s.Code(place.Routine).At(place.Step)
}

// maxStacks bounds the ways in which one call stack may be read.
const maxStacks = 64

// locate returns the stacks of steps that frames may stand for. There is at least one.
// binding says that the innermost frame is binding its statement.
func (s *session) locate(frames []serverlog.Frame, binding bool) []controlflow.Stack {
	stacks, callerText := []controlflow.Stack{{clientPlace}}, s.Running.Text
	push := func(key string, steps []int) {
		var longer []controlflow.Stack
		for _, stack := range stacks {
			s.noteCall(stack.Innermost(), key)
			for _, step := range steps {
				longer = append(longer, append(slices.Clip(stack), controlflow.Place{Routine: key, Step: step}))
			}
		}
		stacks = longer[:min(len(longer), maxStacks)]
	}
	for i, frame := range frames {
		key := s.load(frame, stacks, callerText, binding && i == len(frames)-1)
		steps, exact := s.Code(key).StepsAt(frame, frames[i+1:])
		if len(steps) == 0 {
			key, steps, exact = s.loadAs(opaque, &loadedRoutine{}), []int{controlflow.First}, true
		}
		push(key, steps)
		if !exact { // The statement is one that compiled code ran on behalf of that line.
			push(s.loadAs(compiled, &loadedRoutine{}), []int{controlflow.First})
		}
		callerText = cmp.Or(frame.Text, s.step(stacks[0].Innermost()).Text)
	}
	return stacks
}

// load returns the key of a frame's routine.
func (s *session) load(frame serverlog.Frame, callers []controlflow.Stack, callerText string, binding bool) string {
	if frame.Language == serverlog.Compiled {
		return s.loadAs(compiled, &loadedRoutine{})
	}
	if frame.Name == serverlog.DoBlock {
		for _, st := range sqltext.Split(callerText) {
			block, _ := routine.Anonymous(st.Text)
			if block != nil && block.Language == routine.PLpgSQL {
				key := s.loadAs("do "+keyOf(block.Source), &loadedRoutine{Source: block.Source})
				if s.Code(key).Fits(frame) {
					return key
				}
			}
		}
	}
	f := s.functionOf(frame, callers, binding)
	if f == nil {
		return s.loadAs(opaque, &loadedRoutine{})
	}
	loaded := &loadedRoutine{Function: f.OID, code: s.lookup().code(f)}
	loaded.Digest = f.Digest
	for _, place := range slices.Backward(callers[0]) {
		if f.IsTrigger() && loaded.Table == 0 {
			loaded.Table = s.lookup().firing(f.OID, s.writtenAt(place))
		}
	}
	return s.loadAs(routineKey(f, loaded.Table), loaded)
}

func routineKey(f *Function, table pgtree.OID) string {
	return fmt.Sprintf("%d/%d/%s", f.OID, table, f.Digest)
}

func (s *session) loadAs(key string, loaded *loadedRoutine) string {
	if s.Routines == nil {
		s.Routines = map[string]*loadedRoutine{}
	}
	if s.Routines[key] == nil {
		s.Routines[key] = loaded
	}
	return key
}

// functionOf returns the function of a frame, or nil. A call stack gives only its name, which
// many may share. So each further fact narrows them down, unless it would leave none.
func (s *session) functionOf(frame serverlog.Frame, callers []controlflow.Stack, binding bool) *Function {
	c := s.lookup()
	functions := c.functionsNamed(frame.Name)
	narrow := func(fits func(*Function) bool) {
		if len(functions) > 1 && slices.ContainsFunc(functions, fits) {
			functions = slices.DeleteFunc(functions, func(f *Function) bool { return !fits(f) })
		}
	}
	var called []pgtree.OID
	for _, stack := range callers {
		if len(functions) > 1 {
			called = append(called, s.functionsAt(stack.Innermost())...)
			called = append(called, c.triggerFunctions(s.writtenAt(stack.Innermost()))...)
		}
	}
	narrow(func(f *Function) bool { return f.Schema == frame.Schema })
	narrow(func(f *Function) bool { return slices.Contains(called, f.OID) })
	narrow(func(f *Function) bool { return (f.Language == routine.SQL) == (frame.Language == serverlog.SQL) })
	narrow(func(f *Function) bool {
		return frame.Language == serverlog.PLpgSQL && sameTypes(f.Signature, frame.Signature)
	})
	narrow(func(f *Function) bool { return c.code(f).Fits(frame) })
	narrow(func(f *Function) bool {
		steps, _ := c.code(f).StepsAt(frame, nil)
		return binding && len(steps) > 0 &&
			s.statementAt(controlflow.Place{Routine: routineKey(f, 0), Step: max(steps[0], controlflow.First)}) == nil
	})
	narrow(func(f *Function) bool {
		isInside := func(p controlflow.Place) bool { return s.functionAt(p) == f }
		return slices.ContainsFunc(slices.Concat(s.Running.At...), isInside)
	})
	if len(functions) == 0 {
		return nil
	}
	return functions[0]
}

func sameTypes(a, b string) bool { return sqltext.Fingerprint(a) == sqltext.Fingerprint(b) }

// noteCall records that a step was seen to call a routine.
func (s *session) noteCall(place controlflow.Place, key string) {
	if slices.Contains(s.routinesAt(place), key) || place.Step < controlflow.First {
		return
	}
	if place == clientPlace {
		s.Running.Called = append(s.Running.Called, key)
		return
	}
	caller, step := s.Routines[place.Routine], s.step(place).Key
	if caller.Called == nil {
		caller.Called = map[string][]string{}
	}
	caller.Called[step] = append(caller.Called[step], key)
}

// isCurrent reports whether a routine is a function that has not been dropped or replaced since it was loaded.
func (s *session) isCurrent(loaded *loadedRoutine) bool {
	f := s.lookup().knownFunction(loaded.Function)
	return f != nil && f.Digest == loaded.Digest
}

// functionAt returns the function that holds a step, or nil.
func (s *session) functionAt(place controlflow.Place) *Function {
	if loaded := s.Routines[place.Routine]; loaded != nil && loaded.Function != 0 {
		return s.lookup().knownFunction(loaded.Function)
	}
	return nil
}

// ownSearchPath returns that of the innermost function on a stack that sets one, or "".
func (s *session) ownSearchPath(stack controlflow.Stack) string {
	for _, place := range slices.Backward(stack) {
		if f := s.functionAt(place); f != nil && f.SearchPath != "" {
			return f.SearchPath
		}
	}
	return ""
}
