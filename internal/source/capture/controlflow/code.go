package controlflow

import (
	"maps"
	"slices"
	"strconv"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture/serverlog"
)

// A Kind is a sort of step.
type Kind uint8

// The kinds of step.
const (
	// Expression computes a value or a condition, or only joins other steps.
	Expression Kind = iota
	// Statement is written out, so the server binds it once and keeps it.
	Statement
	// Dynamic computes a statement, which the server binds anew each time.
	Dynamic
	Commit
	Rollback
)

// A Step is one thing that a routine does.
type Step struct {
	Kind Kind
	// Line is as in the server's call stacks: in LANGUAGE sql, it is the statement's number.
	Line int
	Text string
	// TextLine is where the expression of a Dynamic step starts.
	TextLine int
	// Caught says that a handler of this routine may undo the step and go on.
	Caught bool
	// Key tells it from the routine's other steps, but for those of its line that differ only in literals.
	Key string

	// next are the steps that may follow, and handlers those that an error may lead to.
	next, handlers []int
	// blocks are the first steps of the blocks to which those handlers belong.
	blocks []int
}

// All Code has an Entry and an Exit, which do nothing. Its other steps are numbered from First.
const (
	Entry = iota
	Exit
	First
)

// Code is the steps of one routine, and the ways between them.
type Code struct {
	Steps []Step
	// RollsBack says that one of them is a Rollback.
	RollsBack bool
	byLine    map[int][]int
}

func newCode() *Code { return &Code{Steps: make([]Step, First), byLine: map[int][]int{}} }

// Sequence returns code that runs statements in turn. They are steps First, First+1 and so on.
func Sequence(statements ...string) *Code {
	code, previous := newCode(), Entry
	for i, text := range statements {
		step := code.add(Step{Kind: Statement, Line: i + 1, Text: text})
		code.Steps[previous].next, previous = []int{step}, step
	}
	code.Steps[previous].next = []int{Exit}
	return code
}

// Opaque is code of which nothing is known: its First step runs any statement, any number of times.
var Opaque = &Code{Steps: []Step{
	Entry: {next: []int{First, Exit}},
	First: {Kind: Dynamic, Key: "any", next: []int{First, Exit}},
}}

// Of returns the code of a routine.
func Of(d *routine.Definition) *Code {
	if d.Language != routine.SQL {
		body, err := routine.Parse(d)
		if err != nil {
			return Opaque
		}
		code := newCode()
		first := compiler{Code: code}.node(body.Root, Exit)
		code.Steps[Entry].next = []int{first}
		return code
	}
	var texts []string
	for _, st := range sqltext.Split(d.Source) {
		texts = append(texts, st.Text)
	}
	if stored, err := pgtree.Parse(d.Atomic); d.Atomic != "" && err == nil {
		texts = make([]string, len(stored.Queries()))
	}
	if len(texts) == 0 {
		return Opaque
	}
	return Sequence(texts...)
}

func (c *Code) add(step Step) int {
	if step.Key = KeyOf(step.Line, step.Text); step.Kind == Dynamic {
		step.Key += " dynamic"
	}
	c.Steps = append(c.Steps, step)
	c.byLine[step.Line] = append(c.byLine[step.Line], len(c.Steps)-1)
	return len(c.Steps) - 1
}

// KeyOf returns the Key of a step.
func KeyOf(line int, text string) string { return strconv.Itoa(line) + " " + sqltext.Fingerprint(text) }

// At returns a step. A number that other code gave, before its routine was replaced, gives some step too.
func (c *Code) At(step int) *Step { return &c.Steps[min(step, len(c.Steps)-1)] }

// StepsAt returns the steps that a frame of a call stack may be at, and whether the
// frame's text is their own. inner are the frames that it has called.
func (c *Code) StepsAt(frame serverlog.Frame, inner []serverlog.Frame) (steps []int, exact bool) {
	onLine := c.byLine[frame.Line]
	those := func(test func(*Step) bool) []int {
		return slices.DeleteFunc(slices.Clone(onLine), func(step int) bool { return !test(&c.Steps[step]) })
	}
	switch {
	case c == Opaque:
		return []int{First}, true
	case frame.Line == 0:
		return []int{Entry}, true
	case frame.Text != "" && !frame.Expression:
		key := KeyOf(frame.Line, frame.Text)
		steps = those(func(s *Step) bool { return s.Kind == Statement && s.Key == key })
		// The server does not say that a cursor or a RETURN QUERY runs under EXECUTE.
		if len(steps) == 0 || frame.Dynamic {
			steps = append(steps, those(func(s *Step) bool { return s.Kind == Dynamic })...)
		}
		exact = len(steps) > 0
	case len(inner) > 0:
		steps, exact = those(func(s *Step) bool { return slices.Contains(command.CalledNames(s.Text), inner[0].Name) }), true
	default:
		exact = true
	}
	if len(steps) == 0 {
		steps = onLine
	}
	return steps, exact
}

// Fits reports whether a frame can be at one of the code's own steps.
func (c *Code) Fits(frame serverlog.Frame) bool {
	steps, exact := c.StepsAt(frame, nil)
	return exact && len(steps) > 0
}

// A compiler works backwards, so that it knows what follows each statement. A copy
// of it stands for the inside of a block or a loop.
type compiler struct {
	*Code
	handlers, blocks []int
	caught           bool
	// exits and repeats say where EXIT and CONTINUE lead, by label. The innermost loop has "" too.
	exits, repeats map[string]int
}

func (c compiler) list(nodes []*routine.Node, next int) int {
	for _, n := range slices.Backward(nodes) {
		next = c.node(n, next)
	}
	return next
}

// node returns the first step of a statement after which next follows.
func (c compiler) node(n *routine.Node, next int) int {
	switch n.Kind {
	case routine.Block:
		return c.block(n, next)
	case routine.Loop:
		return c.loop(n, next)
	case routine.If:
		return c.branches(n, next)
	case routine.Run, routine.Open, routine.ReturnQuery:
		return c.statement(n, next)
	case routine.Exit:
		return c.exits[n.Label]
	case routine.Continue:
		return c.repeats[n.Label]
	case routine.Return:
		return c.expression(n.Line, n.SQL, Exit)
	case routine.Raise:
		return c.expression(n.Line, nil)
	}
	return c.expression(n.Line, n.SQL, next)
}

func (c compiler) step(line int, next ...int) Step {
	return Step{Line: line, Caught: c.caught, next: next, handlers: c.handlers, blocks: c.blocks}
}

func (c compiler) expression(line int, sql *routine.Fragment, next ...int) int {
	step := c.step(line, next...)
	if sql != nil {
		step.Text = sql.Text
	}
	return c.add(step)
}

func (c compiler) statement(n *routine.Node, next int) int {
	step := c.step(n.Line, next)
	step.Kind = Statement
	if n.SQL == nil {
		return next
	}
	step.Text = n.SQL.Text
	switch verb := command.Parse(step.Text).Verb; {
	case n.SQL.Dynamic:
		step.Kind, step.Text, step.TextLine = Dynamic, "", n.SQL.Line
		run := c.add(step)
		c.Steps[run].Key += " " + sqltext.Fingerprint(n.SQL.Text) // One line may have several.
		return c.expression(n.Line, n.SQL, run)
	case n.SQL.Expression: // PERFORM
		step.Text = "SELECT " + step.Text
	case verb == command.Commit:
		step.Kind = Commit
	case verb == command.Rollback:
		step.Kind, c.RollsBack = Rollback, true
	}
	return c.add(step)
}

func (c compiler) branches(n *routine.Node, next int) int {
	otherwise := next
	for _, branch := range slices.Backward(n.Branches) {
		if taken := c.list(branch.Body, next); branch.Condition == nil {
			otherwise = taken
		} else {
			otherwise = c.expression(n.Line, branch.Condition, taken, otherwise)
		}
	}
	return otherwise
}

func (c compiler) block(n *routine.Node, next int) int {
	if n.Label != "" {
		c.exits = with(c.exits, next, n.Label)
	}
	if n.Handlers == nil {
		return c.list(n.Body, next)
	}
	inside := c
	for _, handler := range n.Handlers {
		inside.handlers = append(slices.Clip(inside.handlers), c.expression(0, nil, c.list(handler, next)))
		inside.caught = inside.caught || !alwaysRaises(handler)
	}
	// The block has a step of its own, since its first statement may fail before it is logged.
	first := inside.expression(0, nil)
	inside.blocks = append(slices.Clip(inside.blocks), first)
	body := inside.list(n.Body, next)
	c.Steps[first].next = []int{body}
	return first
}

// alwaysRaises reports whether a handler passes its error on, as after a word to the log.
func alwaysRaises(handler []*routine.Node) bool {
	leaves := false
	(&routine.Node{Body: handler}).Walk(func(n *routine.Node) {
		leaves = leaves || n.Kind == routine.Return || n.Kind == routine.Exit || n.Kind == routine.Continue
	})
	if leaves || len(handler) == 0 {
		return false
	}
	last := handler[len(handler)-1]
	return last.Kind == routine.Raise || last.Kind == routine.Block && last.Handlers == nil && alwaysRaises(last.Body)
}

func (c compiler) loop(n *routine.Node, next int) int {
	test := c.expression(n.Line, n.SQL)
	inside := c
	inside.exits, inside.repeats = with(c.exits, next, "", n.Label), with(c.repeats, test, "", n.Label)
	ways := []int{inside.list(n.Body, test)}
	if n.SQL != nil || n.Head != nil {
		ways = append(ways, next)
	}
	c.Steps[test].next = ways
	if n.Head == nil {
		return test
	}
	return c.node(n.Head, test)
}

func with(steps map[string]int, step int, labels ...string) map[string]int {
	extended := map[string]int{}
	maps.Copy(extended, steps)
	for _, label := range labels {
		extended[label] = step
	}
	return extended
}
