package replay

import (
	"cmp"
	"slices"
	"strings"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/lists"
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
		fired := loaded.Table != 0 && c.fires(written, c.known(loaded.Table), loaded.Function)
		if fired || loaded.Table == 0 && slices.Contains(functions, loaded.Function) {
			keys = append(keys, key)
		}
	}
	return lists.Union(slices.DeleteFunc(keys, func(key string) bool {
		loaded := s.Routines[key]
		return loaded == nil || loaded.Function != 0 && !s.isCurrent(loaded)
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

// functionsAt returns the functions that a step calls itself, or through views and defaults.
func (s *session) functionsAt(place controlflow.Place) (functions []pgtree.OID) {
	c, st := s.lookup(), s.boundFor(s.statementAt(place))
	if st.isReadable() {
		functions = st.tree().Functions()
		for _, t := range c.reach(st.Relations) {
			functions = append(functions, t.calls(st.writes())...)
		}
	} else if text := s.textAt(place); s.step(place).Kind == controlflow.Expression || command.HoldsQuery(text) {
		functions = c.functionsNamedAny(command.CalledNames(text)) // Version 15 prints no tree for a CALL.
	}
	// The planner may put the body of a function of LANGUAGE sql in place of its call.
	return lists.Closure(functions, func(oid pgtree.OID) []pgtree.OID {
		f := c.knownFunction(oid)
		if f == nil || f.Language != routine.SQL || f.Kind != "f" || len(c.code(f).Steps) != controlflow.First+1 {
			return nil
		}
		return c.functionsNamedAny(command.CalledNames(c.code(f).At(controlflow.First).Text))
	})
}

// isSingleCall reports whether a call of a routine is all that a step does.
func (s *session) isSingleCall(place controlflow.Place, key string) bool {
	f := s.functionAt(controlflow.Place{Routine: key})
	if f == nil {
		return sqltext.NewCursor(s.textAt(place)).At("do") && s.Routines[key].Source != ""
	}
	if st := s.statementAt(place); st != nil && strings.Contains(st.Tree, ":hasTargetSRFs true") && !f.ReturnsSet {
		return false
	}
	return command.SoleCall(s.textAt(place)) == f.Name
}

// writtenAt returns the changes that a step may make itself.
func (s *session) writtenAt(place controlflow.Place) (changes []pgtree.Change) {
	st, c := s.boundFor(s.statementAt(place)), s.lookup()
	add := func(tables []*Table, command pgtree.Command) {
		for _, t := range tables {
			changes = append(changes, pgtree.Change{Table: t.OID, Command: command})
		}
	}
	switch {
	case st == nil:
	case st.command().Verb == command.Truncate:
		for _, name := range st.command().Tables {
			add(c.named(name), pgtree.Truncate)
		}
	case st.command().Verb == command.Copy && st.command().From:
		add(c.named(st.command().Tables[0]), pgtree.Insert)
	case st.tree() == nil: // It has had to make room.
		for _, command := range []pgtree.Command{pgtree.Insert, pgtree.Update, pgtree.Delete} {
			add(c.reach([]pgtree.OID{st.Result}), command)
		}
	case st.writes():
		for _, named := range st.tree().Changes() {
			add(c.reach([]pgtree.OID{named.Table}), named.Command)
		}
	}
	return changes
}

// fires reports whether changes may fire a trigger of a table that calls a function.
// Deletions, updates and truncations pass on along foreign keys.
func (c lookup) fires(changes []pgtree.Change, t *Table, function pgtree.OID) bool {
	hasTrigger := func(command pgtree.Command) bool {
		return slices.ContainsFunc(t.Triggers, func(trigger pgtree.Trigger) bool {
			return trigger.Function == function && trigger.IsFor(command)
		})
	}
	return t != nil && slices.ContainsFunc(changes, func(made pgtree.Change) bool {
		if made.Table == t.OID || made.Table == t.Root {
			return hasTrigger(made.Command)
		}
		setsNull := made.Command == pgtree.Delete && hasTrigger(pgtree.Update)
		return made.Command != pgtree.Insert && (setsNull || hasTrigger(made.Command)) &&
			slices.Contains(oidsOf(c.follow(t.References, func(t *Table) []pgtree.OID { return t.References })), made.Table)
	})
}

func (c lookup) triggerFunctions(changes []pgtree.Change) (functions []pgtree.OID) {
	for _, made := range changes {
		for _, trigger := range c.known(made.Table).Triggers {
			functions = append(functions, trigger.Function)
		}
	}
	return functions
}

// firing returns the table whose trigger has called a function after the changes, or 0.
func (c lookup) firing(function pgtree.OID, changes []pgtree.Change) pgtree.OID {
	var tables []pgtree.OID
	for _, made := range changes {
		if c.fires([]pgtree.Change{made}, c.known(made.Table), function) {
			tables = lists.Union(tables, []pgtree.OID{made.Table})
		}
	}
	if len(tables) == 0 && len(changes) > 0 {
		tables = oidsOf(c.search(func(t *Table) bool { return len(t.References) > 0 && c.fires(changes, t, function) }))
	}
	return cmp.Or(tables...)
}
