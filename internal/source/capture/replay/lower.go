package replay

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"headwater/history/plan"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/lists"
	"headwater/internal/source/capture/controlflow"
)

// following calls work with a catalog through whose routines values are followed. The
// server binds their statements now. While it cannot, as behind a lock, those are gaps, and the log does not wait.
func (c lookup) following(work func(*routine.Catalog)) {
	path := ""
	if c.s != nil {
		user := `"` + strings.ReplaceAll(cmp.Or(c.s.Role, c.s.User), `"`, `""`) + `"`
		path = strings.ReplaceAll(cmp.Or(c.s.Path, `"$user", public`), `"$user"`, user)
	}
	for {
		catalog := c.r.library.Over(c.r.ctx, c, path)
		if work(catalog); catalog.Err() == nil || c.r.server == nil {
			return
		}
		slog.Warn("cannot bind a routine now; what it was not seen to run becomes a gap", "error", catalog.Err())
		c.r.newLibrary(nil)
	}
}

// following is that of a lookup for a statement within a stack of routines. The trees that the
// session has logged stand for the statements that ran, and its settings and sequences can be read.
func (s *session) following(stack controlflow.Stack, work func(*routine.Catalog)) {
	s.lookup().following(func(catalog *routine.Catalog) {
		if catalog.Logged, catalog.Held = s.logged(stack), s.Held; s.Running != nil {
			catalog.Client = func() pgtree.Run { return s.clientRun(catalog, stack) }
		}
		work(catalog)
	})
}

func (r *Replayer) newLibrary(server routine.Server) {
	r.library, r.server = routine.NewLibrary(nil), nil
	if server != nil {
		r.server = &binder.PastLocks{Server: server}
		r.library = routine.NewLibrary(r.server)
	}
}

// lowered keeps a statement's writes while nothing that they depend on changes.
type lowered struct {
	epoch [2]int64
	// client is the client's statement, from which a nested one's variables may have their values.
	client *statement
	writes []write
}

func (s *session) lowered(e execution) []write {
	st, fresh := e.bound, lowered{epoch: [2]int64{s.r.epoch, s.epoch}, client: s.own()}
	cacheable := !s.hasUnknownParameters(e) && fresh.client != nil
	if cacheable && st.lowered.epoch == fresh.epoch && st.lowered.client == fresh.client {
		return st.lowered.writes
	}
	c := s.lookup()
	writes, _ := s.lower(e, pgtree.Options{})
	var redirected []pgtree.OID
	for _, t := range c.reach([]pgtree.OID{st.Result}) {
		redirected = lists.Union(redirected, t.RuleTargets(st.about().Command))
	}
	for _, oid := range redirected {
		writes = append(writes, c.unknown(oid, plan.Other, reasonRedirected)...)
	}
	fresh.writes = c.ready(writes)
	var read []string
	if len(writes) == 1 && !writes[0].Placed {
		read = s.mayHavePasted(st, e.stack)
	}
	if len(read) > 0 {
		for _, gap := range c.ready(c.unknown(writes[0].Target, plan.Other, reasonPasted)) {
			gap.named = read
			fresh.writes = append(fresh.writes, gap)
		}
	}
	if cacheable {
		st.lowered = fresh
	}
	return fresh.writes
}

// mayHavePasted returns the names of the tables whose values a routine may have put,
// as literals, into dynamic SQL that is this statement or holds it.
func (s *session) mayHavePasted(st *statement, stack controlflow.Stack) (names []string) {
	place, isDynamic := stack.Innermost(), func(p controlflow.Place) bool { return s.step(p).Kind == controlflow.Dynamic }
	isLiteral := func(t sqltext.Token) bool { return t.Kind == sqltext.String || t.Kind == sqltext.Number }
	if !st.Once && !slices.ContainsFunc(stack, isDynamic) || st.about().Command == pgtree.Delete ||
		!slices.ContainsFunc(sqltext.Tokens(st.Text), isLiteral) || place.Routine == compiled {
		return nil
	}
	var read []pgtree.OID
	for other := range s.statements() {
		if other != st && other.Name == "" && s.passesValues(other) {
			read = append(read, other.Relations...)
		}
	}
	if client := s.own(); client != nil {
		read = append(read, client.Relations...)
	}
	for _, change := range s.writtenAt(clientPlace) {
		read = append(read, change.Table)
	}
	for _, t := range s.lookup().follow(read, nil) {
		names = append(names, t.Name)
	}
	if place.Routine == opaque { // Its variables may outlast any statement.
		names = append(names, s.lookup().tablesNamedIn(st.Text)...)
	}
	return lists.Union(names)
}

// hasUnknownParameters reports whether a prepared statement may be running with
// values that came from a table. The log has no bound form of an EXECUTE's arguments.
func (s *session) hasUnknownParameters(e execution) bool {
	return e.bound.Name != "" && (e.stack != nil || s.Running != nil && s.Running.Command.Calls)
}

func (s *session) lower(e execution, options pgtree.Options) (writes []pgtree.Write, err error) {
	st, place := e.bound, e.stack.Innermost()
	options.Nested = e.stack != nil || s.hasUnknownParameters(e)
	inRoutine := e.stack != nil && st.Name == ""
	if inRoutine && place.Routine == compiled {
		// A foreign key's action has the key as its parameters. Only ON UPDATE CASCADE writes that.
		isAction := strings.Contains(st.Text, " OPERATOR(")
		inRoutine, options.Nested = false, !isAction || strings.Contains(st.Text, `" = $`)
	}
	s.following(e.stack, func(catalog *routine.Catalog) {
		if inRoutine {
			logged := s.Routines[place.Routine].logged(s.step(place).Line, st)
			writes, err = pgtree.LowerNested(s.clientRun(catalog, e.stack), logged, catalog, options)
		} else {
			writes, err = pgtree.Lower(st.tree(), catalog, options)
		}
	})
	if err != nil && !errors.As(err, new(*pgtree.UnknownTargetError)) {
		slog.Warn("cannot lower a statement; it becomes a gap", "session", s.id, "line", s.Line, "error", err)
		if st.Result != 0 {
			writes = append(writes, s.lookup().unknown(st.Result, plan.Other, reasonNotLowered)...)
		}
	}
	return writes, err
}

// clientRun returns the client's statement, as the cause of those that are nested.
func (s *session) clientRun(catalog *routine.Catalog, stack controlflow.Stack) (run pgtree.Run) {
	c := s.Running.Command
	if st := s.own(); st.isReadable() {
		run.Tree = st.tree()
	}
	if c.Verb == command.Call {
		run.Block = catalog.Block(s.Running.Text)
	}
	if c.Verb == command.Copy && c.From {
		if tables := s.resolve(c.Tables[0], nil); len(tables) == 1 {
			run = pgtree.Run{Copy: new(c.Transfer()), Table: tables[0].OID}
		}
	}
	for _, place := range stack {
		if loaded := s.Routines[place.Routine]; loaded != nil && loaded.Table != 0 {
			run.Fired = append(run.Fired, loaded.Table)
		}
	}
	return run
}

func (l *loadedRoutine) logged(line int, st *statement) pgtree.Logged {
	// A tree's locations count from the start of the whole string.
	text := strings.Repeat(" ", st.Offset) + st.Text
	return pgtree.Logged{Routine: l.Function, Line: line, Text: text, Tree: st.tree()}
}

// logged returns the nested statements through which values may have come to a statement.
// Of the dynamic ones, those are the latest of each line, and all since that statement last ran.
func (s *session) logged(stack controlflow.Stack) (logged []pgtree.Logged) {
	add := func(loaded *loadedRoutine, kept *routineStatement) {
		if s.passesValues(kept.Statement) {
			logged = append(logged, loaded.logged(kept.Line, kept.Statement))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Routines)) {
		loaded := s.Routines[key]
		if key == compiled || key == opaque {
			continue
		}
		for _, step := range slices.Sorted(maps.Keys(loaded.Statements)) {
			add(loaded, loaded.Statements[step])
		}
		for _, kept := range loaded.Dynamic {
			if stack == nil || kept.Number > s.Running.LastRan[fmt.Sprint(stack.Innermost())] {
				add(loaded, kept)
			}
		}
	}
	return logged
}

// passesValues reports whether a statement may give values to a variable, a routine or a temporary table.
func (s *session) passesValues(st *statement) bool {
	if !st.isReadable() {
		return false
	}
	target := s.lookup().known(st.Result)
	return target == nil || target.Temporary || len(target.Triggers) > 0 || target.IsView() ||
		len(st.tree().Functions()) > 0 || !strings.Contains(st.Tree, ":returningList <>")
}
