package replay

import (
	"slices"
	"strings"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture/controlflow"
)

// A program is a session's routines as one search for a route sees them.
type program struct {
	*session
	// committed says that the transaction has changed since the last sighting.
	committed bool
	calls     map[controlflow.Place]calls
}

type calls struct {
	routines []string
	once     bool
}

func (s *session) program(committed bool) program {
	return program{session: s, committed: committed, calls: map[controlflow.Place]calls{}}
}

func (p program) Silent(place controlflow.Place) bool {
	switch p.step(place).Kind {
	case controlflow.Expression:
		return true
	case controlflow.Commit, controlflow.Rollback:
		return p.committed
	}
	st := p.statementAt(place)
	if st == nil || st.Once {
		return false
	}
	return !p.LogsPlans || !st.writes() || slices.Contains(p.Running.Planned, place)
}

func (p program) Matters(place controlflow.Place) bool {
	switch p.step(place).Kind {
	case controlflow.Commit, controlflow.Rollback:
		return p.committed
	case controlflow.Statement:
		st := p.statementAt(place)
		return st != nil && !st.Once && (st.writes() || st.command().Verb != "")
	}
	return false
}

func (p program) Calls(place controlflow.Place) ([]string, bool) {
	found, known := p.calls[place]
	if !known {
		found.routines = p.routinesAt(place)
		found.once = len(found.routines) == 1 && p.isSingleCall(place, found.routines[0])
		p.calls[place] = found
	}
	return found.routines, found.once
}

// routinesAt returns, sorted, the loaded routines that a step may call. Any other would be seen if it ran.
func (s *session) routinesAt(place controlflow.Place) (keys []string) {
	if place.Step < controlflow.First {
		return nil
	}
	if place == clientPlace {
		keys = slices.Clone(s.Running.Called)
	} else if caller := s.Routines[place.Routine]; caller != nil {
		keys = slices.Clone(caller.Called[s.step(place).Key])
	}
	c, functions, written := s.lookup(), s.functionsAt(place), s.writtenAt(place)
	for key, loaded := range s.Routines {
		fired := loaded.Table != 0 && c.fires(written, loaded.Table, loaded.Function)
		if fired || loaded.Table == 0 && slices.Contains(functions, loaded.Function) {
			keys = append(keys, key)
		}
	}
	// A function that has been replaced since is loaded anew.
	return union(nil, slices.DeleteFunc(keys, func(key string) bool {
		loaded := s.Routines[key]
		if loaded == nil || loaded.Function == 0 {
			return loaded == nil
		}
		f := c.knownFunction(loaded.Function)
		return f == nil || f.Digest != loaded.Digest
	}))
}

// textAt returns the statement or the expression of a step.
func (s *session) textAt(place controlflow.Place) string {
	if place == clientPlace {
		return s.Running.Text
	}
	if s.step(place).Kind == controlflow.Dynamic && s.statementAt(place) != nil {
		return s.statementAt(place).Text
	}
	return s.step(place).Text
}

// boundAt is statementAt, but gives the prepared statement that an EXECUTE runs.
func (s *session) boundAt(place controlflow.Place) *statement {
	st := s.statementAt(place)
	if st != nil && st.command().Verb == command.Execute {
		return s.prepared(st.command().Label)
	}
	return st
}

// functionsAt returns the functions that a step calls itself, or through views and defaults.
func (s *session) functionsAt(place controlflow.Place) (functions []pgtree.OID) {
	c, st := s.lookup(), s.boundAt(place)
	if st.tree() != nil && st.about().Command != pgtree.Hidden {
		functions = st.tree().Functions()
		for oid := range c.reach(st.Relations) {
			functions = append(functions, c.known(oid).calls(st.writes())...)
		}
	} else if text := s.textAt(place); s.step(place).Kind == controlflow.Expression || command.HoldsQuery(text) {
		functions = c.functionsCalledIn(text) // Version 15 prints no tree for a CALL.
	}
	// The planner may put the body of a function of LANGUAGE sql in place of its call.
	for i := 0; i < len(functions); i++ {
		if f := c.knownFunction(functions[i]); f != nil && f.Language == routine.SQL && f.Kind == "f" {
			for _, inner := range c.functionsCalledIn(f.Source) {
				if len(c.code(f).Steps) == controlflow.First+1 && !slices.Contains(functions, inner) {
					functions = append(functions, inner)
				}
			}
		}
	}
	return functions
}

// isSingleCall reports whether a call of a routine is all that a step does, as in
// CALL p(1), SELECT * FROM f(1), or the f(1) of an assignment.
func (s *session) isSingleCall(place controlflow.Place, key string) bool {
	c, f := sqltext.NewCursor(s.textAt(place)), s.functionAt(controlflow.Place{Routine: key})
	if f == nil {
		return c.At("do") && s.Routines[key].Source != ""
	}
	if st := s.statementAt(place); st != nil && strings.Contains(st.Tree, ":hasTargetSRFs true") && !f.ReturnsSet {
		return false
	}
	if c.TakeAny("call", "select") && !c.Take("*", "from") {
		c.Take("from")
	}
	names := c.Names(".")
	_, isCall := c.Group()
	if c.Take("as"); !c.Peek().IsAny(",", "from") {
		c.Next() // its alias
	}
	return isCall && names[len(names)-1] == f.Name && c.Done()
}

// A change is what a statement does to one table, as far as that decides which triggers fire.
type change struct {
	table                            pgtree.OID
	insert, update, delete, truncate bool
}

// writtenAt returns the changes that a step may make itself.
func (s *session) writtenAt(place controlflow.Place) (changes []change) {
	st, c := s.boundAt(place), s.lookup()
	if st == nil {
		return nil
	}
	utility := st.command()
	for _, name := range utility.Tables {
		for _, t := range c.named(name) {
			changes = append(changes, change{table: t.OID, insert: utility.From, truncate: utility.Verb == command.Truncate})
		}
	}
	if !st.writes() {
		return changes
	}
	targets := []pgtree.OID{st.Result}
	if strings.Contains(st.Tree, ":hasModifyingCTE true") {
		targets = st.Relations
	}
	// Its words also tell of a CTE, of a MERGE's actions and of ON CONFLICT. A body in SQL's standard form has none.
	words := sqltext.NewCursor(st.Text)
	does := func(verb string) bool { return words.Done() || words.Has(verb) }
	made := change{insert: does("insert"), update: does("update"), delete: does("delete")}
	for made.table = range c.reach(targets) {
		changes = append(changes, made)
	}
	return changes
}

// fires reports whether changes may fire a trigger of a table that calls a function.
// Deletions, updates and truncations pass on along foreign keys.
func (c lookup) fires(changes []change, table, function pgtree.OID) bool {
	t := c.known(table)
	if t == nil {
		return false
	}
	return slices.ContainsFunc(changes, func(made change) bool {
		if made.table != table && made.table != t.Root {
			if made.insert && !made.update || !c.refersTo(t, made.table) {
				return false
			}
			made.insert, made.update = false, made.update || made.delete // ON DELETE SET NULL
		}
		return slices.ContainsFunc(t.Triggers, func(trigger pgtree.Trigger) bool {
			return trigger.Function == function && (trigger.Insert && made.insert || trigger.Update && made.update ||
				trigger.Delete && made.delete || trigger.Truncate && made.truncate)
		})
	})
}

// refersTo reports whether a chain of foreign keys leads from one table to another.
func (c lookup) refersTo(t *Table, other pgtree.OID) bool {
	chain := slices.Clone(t.References)
	for i := 0; i < len(chain); i++ {
		if referred := c.known(chain[i]); referred != nil {
			for _, oid := range referred.References {
				if !slices.Contains(chain, oid) {
					chain = append(chain, oid)
				}
			}
		}
	}
	return slices.Contains(chain, other)
}

func (c lookup) triggerFunctions(changes []change) (functions []pgtree.OID) {
	for _, made := range changes {
		if t := c.known(made.table); t != nil {
			for _, trigger := range t.Triggers {
				functions = append(functions, trigger.Function)
			}
		}
	}
	return functions
}

// firing returns the table whose trigger has called a function after the changes, or 0.
func (c lookup) firing(function pgtree.OID, changes []change) pgtree.OID {
	var tables []pgtree.OID
	for _, made := range changes {
		if c.fires([]change{made}, made.table, function) {
			tables = append(tables, made.table)
		}
	}
	if len(tables) > 0 {
		return slices.Min(tables)
	}
	for _, t := range c.search(func(t *Table) bool { return len(changes) > 0 && len(t.References) > 0 }) {
		if c.fires(changes, t.OID, function) {
			return t.OID
		}
	}
	return 0
}
