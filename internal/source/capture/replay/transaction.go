package replay

import (
	"maps"
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source"
	"headwater/internal/source/capture/refills"
)

// A transaction holds the writes that wait for its outcome.
type transaction struct {
	Virtual string
	// XID stays zero in one that changes no row. Only the log then tells its outcome.
	XID uint32 `json:",omitempty"`
	// Block says that it began with BEGIN.
	Block bool `json:",omitempty"`
	// End is the statement that ended it.
	End command.Verb `json:",omitempty"`
	// Failed says that its last statement ended in an error.
	Failed bool `json:",omitempty"`
	// Uncertain says that an undo may have gone unseen.
	Uncertain bool `json:",omitempty"`
	// SetsPath says that it has set search_path or the role, and SetsLocalPath that this ends with it.
	SetsPath, SetsLocalPath bool `json:",omitempty"`
	// Emptied is the time of its last TRUNCATE, sure or not.
	Emptied int64 `json:",omitempty"`
	// Levels are the transaction itself, and then its open savepoints.
	Levels []*level `json:",omitempty"`
	Bytes  int      `json:",omitempty"`
}

type level struct {
	Savepoint string `json:",omitempty"`
	// Effects are keyed by their plans, so a repeat replaces its earlier run.
	Effects   map[string]*effect    `json:",omitempty"`
	Temporary map[pgtree.OID]*Table `json:",omitempty"`
}

// An effect is a write to Target, its truncation, or any other event that waits for the commit.
type effect struct {
	Event   source.SavedEvent
	Target  pgtree.OID `json:",omitempty"`
	Empties bool       `json:",omitempty"`
	// Suspected says that the log does not prove the truncation. Event is then a gap,
	// and Write sums up the writes that followed if it happened.
	Suspected bool `json:",omitempty"`
	refills.Write
	// Doubtful says that a procedure may have rolled it back, which logs nothing.
	Doubtful bool `json:",omitempty"`
	Size     int  `json:",omitempty"`
}

func (t *transaction) level() *level {
	if len(t.Levels) == 0 {
		t.Levels = []*level{{}}
	}
	return t.Levels[len(t.Levels)-1]
}

func (t *transaction) add(key string, e *effect) {
	l := t.level()
	if l.Effects == nil {
		l.Effects = map[string]*effect{}
	}
	if old := l.Effects[key]; old != nil {
		t.Bytes -= old.Size
	}
	if l.Effects[key] = e; e.Empties {
		t.Emptied = max(t.Emptied, e.Event.Time.UnixMicro())
	}
	t.Bytes += e.Size
}

func (t *transaction) hasEffects() bool {
	return slices.ContainsFunc(t.Levels, func(l *level) bool { return len(l.Effects) > 0 || len(l.Temporary) > 0 })
}

// cut removes the levels from a savepoint on, and returns them. A savepoint that
// the log did not show is older than all that it did.
func (t *transaction) cut(savepoint string) []*level {
	from := max(len(t.Levels)-1, 0)
	for from > 0 && t.Levels[from].Savepoint != savepoint {
		from--
	}
	removed := slices.Clone(t.Levels[from:])
	t.Levels = t.Levels[:from]
	for _, l := range removed {
		for _, e := range l.Effects {
			t.Bytes -= e.Size
		}
	}
	return removed
}

func (t *transaction) savepoint(name string) {
	t.level()
	t.Levels = append(t.Levels, &level{Savepoint: name})
}

func (t *transaction) release(savepoint string) {
	for _, l := range t.cut(savepoint) {
		for key, e := range l.Effects {
			t.add(key, e)
		}
		if parent := t.level(); parent.Temporary == nil {
			parent.Temporary = l.Temporary
		} else {
			maps.Copy(parent.Temporary, l.Temporary)
		}
	}
}

// undo takes back what levels of a transaction have changed outside it.
func (s *session) undo(t *transaction, levels []*level) {
	for _, l := range levels {
		for _, e := range l.Effects {
			s.r.WorkTables.Undo(s.r.RelationID(e.Target))
		}
	}
	if t.SetsPath {
		s.setPath("")
	}
	s.epoch++
}

// control applies a top-level statement that has succeeded to its transaction.
func (s *session) control(c command.Command) {
	t := s.Transaction
	if c.Verb == command.Commit || c.Verb == command.Rollback {
		s.Chained = c.Chain
	}
	if t == nil {
		return
	}
	switch c.Verb {
	case command.Begin:
		t.Block = true
	case command.Commit, command.Rollback, command.PrepareTransaction:
		t.End = c.Verb
	case command.Savepoint:
		t.savepoint(c.Label)
	case command.Release:
		t.release(c.Label)
	case command.RollbackTo:
		s.undo(t, t.cut(c.Label))
		t.savepoint(c.Label)
		t.Failed = false
	}
}
