package replay

import (
	"regexp"
	"slices"

	"headwater/internal/source/capture/serverlog"
)

// undoing says how code may undo a write without a trace in the log.
type undoing struct {
	// Catches says that it may have an exception handler.
	Catches bool `json:",omitempty"`
	// RollsBack says that it may end a transaction with ROLLBACK.
	RollsBack bool `json:",omitempty"`
}

func (u undoing) or(v undoing) undoing {
	return undoing{Catches: u.Catches || v.Catches, RollsBack: u.RollsBack || v.RollsBack}
}

var (
	exceptionWord = regexp.MustCompile(`(?i)\b(raise\s+)?exception\b`)
	rollbackWord  = regexp.MustCompile(`(?i)\brollback\b`)
)

// undoingIn judges a DO block as describe_functions does a function: by its
// words, so that it may err only towards doubt.
func undoingIn(source string) undoing {
	handles := func(match []string) bool { return match[1] == "" }
	return undoing{
		Catches:   slices.ContainsFunc(exceptionWord.FindAllStringSubmatch(source, -1), handles),
		RollsBack: rollbackWord.MatchString(source),
	}
}

// undoingAround says how the callers of a nested statement could undo it.
func (s *session) undoingAround(context string) undoing {
	names, otherLanguage := serverlog.Callers(context)
	u := undoing{Catches: otherLanguage, RollsBack: otherLanguage}
	for _, name := range names {
		switch {
		case name != serverlog.DoBlock:
			u = u.or(s.r.undoingOf(name))
		case s.Running == nil:
			return undoing{Catches: true, RollsBack: true}
		default:
			// The block is the client's statement, or else quoted in the call stack.
			u = u.or(s.Running.undoing).or(undoingIn(context))
		}
	}
	return u
}
