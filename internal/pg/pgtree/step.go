package pgtree

import "slices"

// stepFacts are what each walk asks of a step's tree. They are worked out once.
type stepFacts struct {
	// calls are those of users' functions, and deposits those that fill a holder.
	calls, deposits []node
	// callees are the users' routines that it calls itself.
	callees []OID
	// relations are those of users that it names, and views those whose queries it runs.
	relations, views []OID
	// changes are what it does to the tables that it names.
	changes []namedChange
}

type namedChange struct {
	Change
	inherited bool
	// assignments is the list of what its query sets. Their tree is nil where that is unknown.
	query, assignments node
}

func (step *Step) facts() *stepFacts {
	if step.known != nil {
		return step.known
	}
	step.known = &stepFacts{}
	if step.Tree != nil {
		step.known.addTree(step.Tree)
	}
	if step.Call != nil {
		step.known.callees = append(step.known.callees, step.Call.Function)
	}
	if step.Refreshed != 0 {
		step.known.views = append(step.known.views, step.Refreshed)
	}
	if step.Copy != nil && step.Copy.From {
		step.known.changes = append(step.known.changes, namedChange{Change: Change{step.Target, Insert}})
	}
	return step.known
}

func (f *stepFacts) addTree(tree *Tree) {
	for _, call := range tree.named().calls {
		switch {
		case call.function >= FirstUserOID:
			f.calls, f.callees = append(f.calls, call.node), append(f.callees, call.function)
		case fillsHolder(call.function):
			f.deposits = append(f.deposits, call.node)
		}
	}
	for _, entry := range tree.named().entries {
		if relation := relationOf(entry); relation != 0 {
			if f.relations = append(f.relations, relation); entry.is("relkind", 'v') {
				f.views = append(f.views, relation)
			}
		}
	}
	slices.Sort(f.callees)
	f.callees = slices.Compact(f.callees)
	f.addAllChanges(tree)
}

// Changes returns what a statement and its CTEs do to the tables that they name.
func (t *Tree) Changes() (changes []Change) {
	var f stepFacts
	f.addAllChanges(t)
	for _, named := range f.changes {
		changes = append(changes, named.Change)
	}
	return changes
}

func (f *stepFacts) addAllChanges(tree *Tree) {
	query := tree.innerQuery()
	f.addChanges(query)
	for entry := range query.get("cteList").children() {
		f.addChanges(entry.get("ctequery"))
	}
}

func (f *stepFacts) addChanges(query node) {
	target := query.get("rtable").item(query.int("resultRelation") - 1)
	add := func(command Command, assignments node) {
		if command == Insert || command == Update || command == Delete {
			inherited := command != Insert && target.bool("inh")
			f.changes = append(f.changes, namedChange{Change{target.oid("relid"), command}, inherited, query, assignments})
		}
	}
	add(commandOf(query), query.get("targetList"))
	if set := query.get("onConflict").get("onConflictSet"); !set.null() {
		add(Update, set)
	}
	for action := range query.get("mergeActionList").children() {
		add(commandOf(action), action.get("targetList"))
	}
}

func (step *Step) callees() []OID { return step.facts().callees }

func (step *Step) deposits() bool { return len(step.facts().deposits) > 0 || step.Sets != nil }

// mayWrite reports whether a step may itself change a table.
func (step *Step) mayWrite() bool {
	return step.Gap != "" || step.Target != 0 || step.New != nil || step.Copy != nil || step.mayFire()
}

// mayFire reports whether a step may fire a trigger.
func (step *Step) mayFire() bool {
	return len(step.facts().changes) > 0 || step.Truncation != nil
}

// called returns the summaries of a step's callees. That of an unknown one is nil.
func (step *Step) called(routines Routines) (called []*Routine) {
	for _, function := range step.callees() {
		called = append(called, routines.Routine(function, step.SearchPath))
	}
	return called
}

// anyStep reports whether test holds for a step of the given routines, or of those that they call.
func anyStep(routines Routines, start []*Routine, test func(*Step) bool) bool {
	visited := map[*Routine]bool{}
	for pending := slices.Clip(start); len(pending) > 0; pending = pending[1:] {
		routine := pending[0]
		if routine == nil || visited[routine] {
			continue
		}
		visited[routine] = true
		for _, step := range routine.Steps {
			for _, form := range routines.Forms(routine, step) {
				if test(form) {
					return true
				}
				pending = append(pending, form.called(routines)...)
			}
		}
	}
	return false
}
