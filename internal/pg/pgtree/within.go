package pgtree

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"headwater/history/plan"
	"headwater/lineage"
)

// A Run is a client's statement. Set the field for its kind. A CALL may have both Tree and Block.
type Run struct {
	Tree *Tree
	// Block is the summary of a DO block, or of a CALL.
	Block *Routine
	// Copy is a COPY into Table.
	Copy  *Statement
	Table OID
	// Truncation is a TRUNCATE, and Refreshed the materialized view of a REFRESH.
	Truncation *Truncation
	Refreshed  OID
	// Fired are tables whose triggers were seen to run. A foreign key's action may fire one that no statement names.
	Fired []OID
}

// walk visits the statements that r may run, at any depth, but not r itself.
func (r Run) walk(w *callWalk) {
	if r.Block != nil && (r.Tree == nil || r.Tree.Procedure() == 0) {
		w.enterRoutine(&invocation{routine: r.Block})
		return
	}
	client := &invocation{routine: &Routine{}}
	step := &Step{Tree: r.Tree, Copy: r.Copy, Target: r.Table, Truncation: r.Truncation, Refreshed: r.Refreshed}
	w.enterCalls(client, step)
	w.visitOwn(client, step)
	w.enterTriggers(client, step)
}

// LowerWithin returns what the routines and triggers that a statement sets off may write,
// on any way through them. gaps say why there may be more, where no target is known to hang that on.
func LowerWithin(run Run, catalog Catalog) (writes []Write, gaps []string) {
	w := newCallWalk(catalog, (*Step).mayWrite)
	w.entersAttached, w.recursive = true, map[*Routine]bool{}
	w.unknown = func(reason string) { gaps = append(gaps, reason) }
	w.visit = func(in *invocation, step *Step) {
		if !step.mayWrite() {
			return
		}
		own, err := w.lowerSite(site{in, step})
		if step.Gap != "" {
			gaps = append(gaps, step.Gap)
		}
		if err != nil {
			gaps = append(gaps, in.routine.Name+", line "+strconv.Itoa(step.Line)+": "+err.Error())
		}
		for _, write := range own {
			write.Routine, write.Line, write.Text, write.EveryRow = in.routine.Name, step.Line, step.Text, false
			write.Unborn = write.Target == 0 && step.New != nil
			writes = append(writes, write)
		}
	}
	run.walk(w)
	slices.Sort(gaps)
	return writes, slices.Compact(gaps)
}

// A site is one statement of an invocation.
type site struct {
	*invocation
	step *Step
}

func (w *callWalk) lowerSite(at site) ([]Write, error) {
	step, catalog, options := at.step, w.catalog, Options{sites: []site{at}, recursive: w.recursive}
	switch {
	case step.Tree == nil && step.Copy != nil && step.Target != 0:
		return LowerCopy(step.Target, *step.Copy, catalog)
	case step.Tree == nil && step.Target != 0:
		return LowerUnknown(step.Target, plan.Other, step.Gap, catalog)
	case step.Tree == nil:
		return nil, nil
	case step.Copy != nil:
		options.File = step.Copy.File
	case step.Target != 0 || step.New != nil:
		options.filling = step
	}
	return Lower(step.Tree, catalog, options)
}

// lowerFilling lowers a step whose results go to a table that its tree does not name. The
// step is not known to run, so even a CREATE TABLE AS retires nothing.
func (j *job) lowerFilling(step *Step) ([]Write, error) {
	d := &destination{oid: step.Target, table: j.catalog.Table(step.Target)}
	if step.Target == 0 {
		d.table = &Table{Relation: *step.New}
		d.table.Relation.Columns = slices.Clone(step.New.Columns)
		for i := range d.table.Relation.Columns {
			d.table.Relation.Columns[i].ID = lineage.ID(strconv.Itoa(i + 1))
		}
		defer func() { // It has no IDs yet. The plan shares these columns.
			for i := range d.table.Relation.Columns {
				d.table.Relation.Columns[i].ID = ""
			}
		}()
	}
	if d.table == nil {
		return nil, &UnknownTargetError{d.oid}
	}
	s := j.newScope(plan.Insert)
	if d.table.Relation.Kind == lineage.View {
		s.plan.Statement = plan.CreateView
	}
	s.lower()
	values := row{}
	for i, column := range step.Columns[:min(len(step.Columns), s.visible)] {
		values[d.table.attnum(column)] = s.outputs.column(i+1, nil)
	}
	s.write(d, values, plan.Expr{})
	return s.result(d)
}

// LowerNested is Lower for a statement that the server logged within a routine while it ran
// a client's statement. Its variables have the values that they have at any call of that routine
// which the client's statement may make. Where no such call is found, they are gaps.
func LowerNested(run Run, logged Logged, catalog Catalog, options Options) ([]Write, error) {
	w := newCallWalk(catalog, (*Step).mayWrite)
	visited, complete := map[*invocation]bool{}, true
	w.unknown = func(reason string) { complete = complete && reason != tooManyCalls }
	w.visit = func(in *invocation, _ *Step) {
		if in.routine.OID != logged.Routine || visited[in] {
			return
		}
		visited[in] = true
		for _, step := range w.routines.Recognize(in.routine, logged) {
			options.sites = append(options.sites, site{in, step})
		}
	}
	run.walk(w)
	for _, table := range run.Fired {
		if len(options.sites) == 0 {
			for _, command := range []Command{Insert, Update, Delete} {
				w.fire(nil, &Step{}, namedChange{Change: Change{table, command}})
			}
		}
	}
	if len(options.sites) == 0 && len(w.routines.TriggersOf(logged.Routine)) == 0 { // This takes the server's catalog.
		w.entersAttached = true
		w.forget()
		run.walk(w)
	}
	if len(options.sites) == 0 {
		w.enterUnexplained(logged.Routine)
	}
	if options.Nested = true; !complete {
		options.sites = nil
	}
	tree := logged.Tree
	if options.sites = admitted(options.sites, catalog); len(options.sites) > 0 && options.sites[0].step.Pasted {
		tree = options.sites[0].step.Tree
	}
	writes, err := Lower(tree, catalog, options)
	if len(options.sites) > 0 && errors.Is(err, errTooLarge) {
		options.sites = nil
		writes, err = Lower(logged.Tree, catalog, options)
	}
	for i := range writes {
		for in := range visited {
			writes[i].Routine = cmp.Or(writes[i].Routine, in.routine.Name)
		}
		writes[i].Line, writes[i].Placed = logged.Line, len(options.sites) > 0
	}
	return writes, err
}

// admitted leaves out the calls whose arguments would have given a dynamic statement another text.
func admitted(sites []site, catalog Catalog) []site {
	if len(sites) < 2 {
		return sites
	}
	fitting := slices.DeleteFunc(slices.Clone(sites), func(at site) bool {
		if len(at.step.Spelled) == 0 {
			return false
		}
		f := emptyScope(catalog, plan.Other).instantiate(at.invocation)
		return f != nil && !f.admits(at.step)
	})
	if len(fitting) == 0 {
		return sites
	}
	return fitting
}

// enterUnexplained visits a routine that ran though no statement is seen to call it, as when an
// index does. Its arguments are unknown, but the rest of its variables are not.
func (w *callWalk) enterUnexplained(function OID) {
	if function == 0 {
		return
	}
	if w.enterTriggersOf(function) {
		return
	}
	if routine := w.routines.Routine(function, ""); routine != nil {
		unknown := &Value{Kind: Unknown, Name: unknownVariable}
		operands := slices.Repeat([]*Value{unknown}, max(routine.Inputs, OldRow+1))
		call := &Value{Kind: Called, Function: function, Operands: operands}
		w.enterRoutine(&invocation{routine: routine, outer: &invocation{routine: &Routine{}}, step: &Step{Call: call}})
	}
}

// enterTriggersOf is for a trigger that was deferred, or was fired by a row that moved between
// partitions. It reports whether it is known whose rows the function had.
func (w *callWalk) enterTriggersOf(function OID) bool {
	triggers := w.routines.TriggersOf(function)
	rootOf := func(t Trigger) OID {
		if table := w.catalog.Table(t.Table); table != nil {
			return cmp.Or(table.Root, t.Table)
		}
		return 0
	}
	if slices.ContainsFunc(triggers, func(t Trigger) bool { return rootOf(t) != rootOf(triggers[0]) }) {
		triggers = slices.DeleteFunc(slices.Clone(triggers), func(t Trigger) bool { return !w.written[rootOf(t)] })
	}
	entered := false
	for _, trigger := range triggers {
		for _, command := range []Command{Insert, Update, Delete} {
			if trigger, fires := trigger.on(command); fires && rootOf(trigger) != 0 {
				routine := w.routines.Triggered(trigger, "")
				w.enterTrigger(&invocation{routine: routine, trigger: &trigger, table: rootOf(trigger)})
				entered = true
			}
		}
	}
	return entered
}

// enterSites gives the scope of a statement the variables of the routine that it stands in.
func (s *scope) enterSites(sites []site) {
	s.followsRecursion = true
	for _, at := range sites {
		f := s.instantiate(at.invocation)
		if f == nil {
			s.fail(errTooLarge)
			return
		}
		f.require(at.step.Conditions)
		s.places = append(s.places, place{f, at.step})
	}
}

// ParametersAt returns where each parameter of a statement first stands in its text, by its number.
func (t *Tree) ParametersAt() map[int]int {
	offsets := map[int]int{}
	for i := range t.spans {
		if n := (node{t, uint32(i)}); n.kind() == "PARAM" && n.int("paramkind") == externalParameter {
			if offset, known := offsets[n.int("paramid")]; !known || offset < 0 {
				offsets[n.int("paramid")] = n.int("location")
			}
		}
	}
	return offsets
}
