package pgtree

import (
	"fmt"
	"strings"
)

// A hiddenQuery is one that the server runs besides the one that it was given: a view, with no
// Attachment, or an expression that belongs to a table, a domain or a function.
type hiddenQuery struct {
	owner OID
	Attachment
	searchPath string
}

// enterUnnamed enters the calls that a step makes, though it does not name them: those of the views and
// the row policies through which it reads, of domains' checks, and of the defaults of arguments.
func (w *callWalk) enterUnnamed(step *Step) {
	for _, view := range step.facts().views {
		if table := w.catalog.Table(view); table != nil {
			w.enterHidden(hiddenQuery{owner: view, searchPath: step.SearchPath}, table.Definition)
		}
	}
	for _, table := range step.facts().relations {
		w.enterAttached(step, table, func(a Attachment) bool { return a.Policy })
	}
	if step.Tree != nil {
		for _, domain := range step.Tree.named().domains {
			w.enterAttached(step, domain, func(Attachment) bool { return true })
		}
	}
	for _, call := range step.facts().calls {
		given := map[int]bool{}
		for n, argument := range call.get("args").items() {
			if argument.kind() == "NAMEDARGEXPR" {
				n = argument.int("argnumber")
			}
			given[n] = true
		}
		w.enterOmitted(step, calledFunction(call), func(n int) bool { return !given[n] })
	}
	if call := step.Call; call != nil {
		w.enterOmitted(step, call.Function, call.omits)
	}
}

func (w *callWalk) enterOmitted(step *Step, function OID, isOmitted func(n int) bool) {
	routine := w.routines.Routine(function, step.SearchPath)
	if routine == nil || routine.Defaults == "" {
		return
	}
	if tree, err := Parse(routine.Defaults); err == nil {
		defaults := node{tree, 1}.items()
		for i, expr := range defaults {
			if isOmitted(routine.Inputs - len(defaults) + i) {
				w.enterExpression(step, function, Attachment{Tree: expr.text()})
			}
		}
	}
}

func (w *callWalk) enterAttached(step *Step, owner OID, applies func(Attachment) bool) {
	if !w.entersAttached {
		return
	}
	for _, attached := range w.routines.Attached(owner) {
		if applies(attached) {
			w.enterExpression(step, owner, attached)
		}
	}
}

const (
	// rowsQuery is the tree of a query of one expression. Its table stands twice, for a trigger's OLD and NEW.
	rowsQuery = `{QUERY :commandType 1 :rtable (%[1]s %[1]s) :jointree {FROMEXPR :fromlist (%s)} ` +
		`:targetList ({TARGETENTRY :expr %s :resjunk false})}`
	rowsEntry = `{RANGETBLENTRY :rtekind 0 :relid %d :relkind r :inh false}`
)

func (w *callWalk) enterExpression(step *Step, owner OID, attached Attachment) {
	table, from := owner, "{RANGETBLREF :rtindex 1}"
	if attached.Attnum != 0 || !strings.Contains(attached.Tree, "{VAR") { // It sees no row.
		table, from = 0, ""
	}
	// What a domain's check is given is not followed. A parameter of no kind makes a gap of it.
	expr := strings.ReplaceAll(attached.Tree, "{COERCETODOMAINVALUE", "{PARAM :paramkind -1")
	query := fmt.Sprintf(rowsQuery, fmt.Sprintf(rowsEntry, table), from, expr)
	w.enterHidden(hiddenQuery{owner, attached, step.SearchPath}, query)
}

// enterHidden enters the calls of a query, once.
func (w *callWalk) enterHidden(query hiddenQuery, text string) {
	if w.hidden[query] {
		return
	}
	w.hidden[query] = true
	if tree, err := Parse(text); err == nil { // Lowering what reads it gives the gap.
		in, step := &invocation{routine: &Routine{}}, &Step{Tree: tree, SearchPath: query.searchPath}
		w.enterCalls(in, step)
		w.visitOwn(in, step)
	}
}
