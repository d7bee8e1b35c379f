package replay

import (
	"headwater/internal/pg/command"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture/querycount"
	"headwater/lineage"
)

// hold keeps what the client's statement has put into settings and sequences, for the session's later statements.
func (s *session) hold() {
	run, st := s.Running, s.own()
	before := s.Held
	s.Held = routine.HeldAfterSet(before, run.Text)
	// A query's deposits are the same each time, unless they rest on dynamic SQL or on earlier ones.
	same := st != nil && st.Query != nil && run.Dynamic == 0 && len(before) == 0
	namesNothing := st == nil || st.Query == nil && len(before) == 0
	if run.Command.Dry || run.Command.Verb == command.Prepare || same && st.Query.holdsNothingAt == s.r.epoch+1 ||
		namesNothing && len(run.Called) == 0 && run.Command.Verb != command.Call {
		return
	}
	var left *routine.Deposited
	s.following(nil, func(catalog *routine.Catalog) { left = catalog.Deposited() })
	if s.Held = left.Held; len(s.Held)+len(before) > 0 {
		s.epoch++
	}
	if len(left.Sequences) > 0 { // Other sessions draw from them too.
		s.count(new(querycount.NewQuery(lineage.Dependent{
			Name: "sequences of " + sqltext.Fingerprint(run.Text), Text: s.r.shown(run.Text),
			Gaps: []string{routine.ReasonSequence}, Named: left.Sequences,
		})))
	} else if same && len(s.Held) == 0 {
		st.Query.holdsNothingAt = s.r.epoch + 1
	}
}
