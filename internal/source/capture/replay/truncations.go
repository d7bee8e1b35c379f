package replay

import (
	"cmp"
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
	"headwater/lineage"
)

// A cachedTruncation is one lasting table of a TRUNCATE that is written out in
// a function. It logs nothing after its first run.
type cachedTruncation struct {
	place
	Table pgtree.OID
	// Named is the bare name by which the statement reaches Table.
	Named string `json:",omitempty"`
	// FiredBy are the tables whose triggers may have run it.
	FiredBy []pgtree.OID `json:",omitempty"`
	turn
}

// A turn is what is known of a truncation during the client's present statement.
type turn struct {
	// Due says that its function has been called, and no record has shown it to be past that point.
	Due bool `json:",omitempty"`
	// Counted says that it has been seen or suspected.
	Counted bool `json:",omitempty"`
	// Unplaced says that the log does not show which writes it came before.
	Unplaced bool `json:",omitempty"`
	// Written is the line of its own function that last wrote to the table, or 0.
	Written int `json:",omitempty"`
	// Refilled says that one such line runs whenever the truncation has.
	Refilled bool `json:",omitempty"`
}

func (s *session) rememberTruncation(table pgtree.OID, cause truncation) {
	if !cause.repeats() {
		return
	}
	cached := &cachedTruncation{place: cause.Place, Table: table, Named: cause.Table.Name.Name, turn: turn{Counted: true}}
	if name := cached.Site.Call().Name; name != serverlog.DoBlock && s.timesCalled(name) == 0 {
		cached.FiredBy = s.beingWritten()
	}
	kept := slices.DeleteFunc(s.Truncations, func(old *cachedTruncation) bool {
		same := old.Site == cached.Site && old.Table == table
		if same {
			cached.FiredBy = slices.DeleteFunc(union(cached.FiredBy, old.FiredBy), func(oid pgtree.OID) bool { return s.scope().known(oid) == nil })
		}
		return same
	})
	s.Truncations = append(kept[max(0, len(kept)+1-maxRepeatable):], cached)
}

// beingWritten returns the targets of the statements that are bound and have not finished.
func (s *session) beingWritten() (tables []pgtree.OID) {
	if st := s.own(); st != nil && st.Result != 0 {
		tables = append(tables, st.Result)
	}
	for _, st := range s.Cached {
		if st.fresh() && st.Result != 0 {
			tables = append(tables, st.Result)
		}
	}
	return tables
}

// fireTruncations notes that a table's triggers may have run.
func (s *session) fireTruncations(table pgtree.OID) {
	for _, cached := range s.Truncations {
		if !cached.Counted && slices.Contains(cached.FiredBy, table) {
			cached.Due = true
		}
	}
}

// suspectTruncation records that a table may have lost its rows. That retires
// nothing: the TRUNCATE may stand under an IF, be undone, or be followed by the same rows.
func (s *session) suspectTruncation(t *Table, o *origin) {
	s.open().add("suspect "+string(s.r.lowerable(t).Relation.ID), s.suspicion(t, o))
}

func (s *session) suspicion(t *Table, o *origin) *effect {
	event := s.r.newEvent(o, lineage.Details{})
	event.Plan = GapFor(overwriteOf(s.r.lowerable(t).Relation), reasonTruncated)
	event.Plan.Writes[0].Overwrite = false
	return &effect{Event: savedEvent{event}, Target: t.OID, Empties: true, Suspected: true}
}

func (s *session) suspect(cached *cachedTruncation, record *serverlog.Record) {
	cached.Counted = true
	if t := s.scope().known(cached.Table); t != nil {
		s.suspectTruncation(t, s.r.originOf(record))
	}
}

// repeatTruncations suspects the chosen ones, once their function has come to them.
func (s *session) repeatTruncations(record *serverlog.Record, chosen func(place) bool) {
	for _, cached := range s.Truncations {
		if cached.Counted || !chosen(cached.place) {
			continue
		}
		order, own := cached.compare(serverlog.Stack(record.Context))
		if cached.Due = order < 0; !cached.Due {
			cached.Unplaced = own && order == 0
			s.suspect(cached, record)
		}
	}
}

// compare says whether a stack is before, at or after the place, in the innermost
// function that both have, and whether that is the place's own. With none it is after.
func (p place) compare(stack []serverlog.Call) (order int, own bool) {
	for depth, call := range serverlog.Stack(p.Context) {
		i := slices.IndexFunc(stack, func(other serverlog.Call) bool { return other.Name == call.Name })
		if i < 0 || call.Name == serverlog.DoBlock {
			continue
		}
		if depth == 0 {
			call = p.Site.Call()
		}
		return cmp.Compare(stack[i].Line, call.Line), depth == 0
	}
	return 1, false
}

// beforeRows suspects each truncation that may have run since the table was last given rows.
func (s *session) beforeRows(w pgtree.Write, how execution) {
	if w.Plan.Statement == plan.Update {
		return
	}
	for _, cached := range s.Truncations {
		if cached.Table != w.Target {
			continue
		}
		function, writer := cached.Site.Call().Name, how.site().Call()
		if !cached.Counted && !cached.Due {
			if s.timesCalled(function) == 0 {
				continue
			}
			cached.Unplaced = true
		}
		if writer.Name != function {
			writer.Line = 0
		}
		if s.mayComeAgain(cached) && !s.followsLastWrite(cached, writer.Line) {
			s.suspect(cached, how.record)
		}
		cached.Written, cached.Refilled = writer.Line, cached.Refilled || s.alwaysFollows(cached, writer.Line)
	}
}

// mayComeAgain reports whether the client's statement may run a truncation at a point that the log does not show.
func (s *session) mayComeAgain(cached *cachedTruncation) bool {
	if name := cached.Site.Call().Name; cached.Unplaced || name != serverlog.DoBlock && s.timesCalled(name) != 1 {
		return true
	}
	return s.mayHave(cached.place, func(o outline) bool { return slices.Contains(o.Looped, cached.Named) })
}

// followsLastWrite reports whether a line of a truncation's function can be
// reached only by way of the truncation and then the last write.
func (s *session) followsLastWrite(cached *cachedTruncation, line int) bool {
	return cached.Site.Call().Line < cached.Written && cached.Written < line &&
		!s.mayHave(cached.place, func(o outline) bool { return anyBetween(o.Joins, cached.Written, line) })
}

// alwaysFollows reports whether a truncation's function has no way round a later line.
func (s *session) alwaysFollows(cached *cachedTruncation, line int) bool {
	from := cached.Site.Call().Line
	return from < line &&
		!s.mayHave(cached.place, func(o outline) bool { return anyBetween(o.Joins, from, line) || anyBetween(o.Forks, from, line) })
}

func anyBetween(lines []int, first, last int) bool {
	return slices.ContainsFunc(lines, func(line int) bool { return first <= line && line <= last })
}

// mayHave reports whether the source that holds a place passes a test, or is unknown.
func (s *session) mayHave(p place, test func(outline) bool) bool {
	name := p.Site.Call().Name
	if name == serverlog.DoBlock && len(serverlog.Stack(p.Context)) == 1 {
		return test(s.reading().outline)
	}
	functions := s.r.functionsNamed(name)
	return len(functions) == 0 || slices.ContainsFunc(functions, func(f *Function) bool { return test(f.outline) })
}

// endTruncations suspects those that may have come after the last write of the client's
// statement. One that failed may have committed a part, in the functions that were seen to run.
func (s *session) endTruncations(record *serverlog.Record, succeeded bool) {
	s.Truncations = slices.DeleteFunc(s.Truncations, func(cached *cachedTruncation) bool {
		function := cached.Site.Call().Name
		last := cached.Due || !cached.Counted && succeeded && s.timesCalled(function) > 0 ||
			cached.Counted && !cached.Refilled && s.mayComeAgain(cached)
		if t := s.scope().known(cached.Table); last && t != nil {
			s.open().add("suspect last "+string(s.r.lowerable(t).Relation.ID), s.suspicion(t, s.r.originOf(record)))
		}
		cached.turn = turn{}
		return function == serverlog.DoBlock
	})
}

// A reading keeps what the text of the client's statement tells, since each of its writes may ask.
type reading struct {
	outline
	epoch int64
	times map[string]int
}

func (s *session) reading() *reading {
	run := s.Running
	if run == nil {
		return &reading{times: map[string]int{}}
	}
	if run.reading == nil {
		run.reading = &reading{outline: outlineOfStatement(run.Text)}
	}
	if run.reading.epoch != s.r.epoch {
		run.reading.epoch, run.reading.times = s.r.epoch, map[string]int{}
	}
	return run.reading
}

func (s *session) timesCalled(function string) int {
	read := s.reading()
	if _, known := read.times[function]; !known {
		read.times[function] = s.r.timesCalled(read.outline, function)
	}
	return read.times[function]
}
