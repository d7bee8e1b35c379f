package serverlog

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"slices"
	"strings"
	"time"
)

const (
	// maxHeldBytes bounds the records that one session has waiting.
	maxHeldBytes = 32 << 20
	// maxSessions bounds the sessions that have an entry. The one silent for longest loses its own.
	maxSessions = 10_000
)

// Texts gives a message's text to each of its records. The server logs it only once, since a
// script that stood beside each of its own trees would fill the log with the square of its length:
//
//	statement: INSERT …; UPDATE …    the text is remembered,
//	tree                             and given to this one,
//	tree                             to this one,
//	duration: 2 ms                   and to the record that ends the query
//
//	tree                             this one is held,
//	duration: 1 ms  parse p: INSERT  until its text comes
//
// What is held has not committed, so nothing waits for it. The keys are sessions.
type Texts map[string]*sessionText

type sessionText struct {
	Seen time.Time
	// Announced is the message that the running query began with, if there was one.
	Announced string
	// Held are the records that wait for a text, and HeldBytes their size.
	Held      []*Record
	HeldBytes int
}

// savedText lacks sessionText's methods, which gob would call.
type savedText sessionText

// MarshalText uses gob, since JSON would change text that is not UTF-8.
func (s *sessionText) MarshalText() ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode((*savedText)(s))
	return base64.StdEncoding.AppendEncode(nil, encoded.Bytes()), err
}

func (s *sessionText) UnmarshalText(text []byte) error {
	return gob.NewDecoder(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(text))).Decode((*savedText)(s))
}

// Restore takes the next record, and returns those that are ready. lost says that some lack their text for the bound.
func (t *Texts) Restore(r *Record) (ready []*Record, lost bool) {
	kind, s := r.Kind(), (*t)[r.Session]
	switch {
	case kind == Startup:
		clear(*t) // their transactions went with the server
		return []*Record{r}, false
	case s == nil && !r.lacksText() && !r.announces():
		return []*Record{r}, false
	case s == nil:
		s = t.add(r)
	}
	s.Seen = r.Time
	if r.announces() {
		s.Announced = r.Message
		s.keepTrees(0)
	}
	if (kind == Finished || kind == Executed) && s.Announced != "" && strings.HasSuffix(r.Message, " ms") {
		r.Message += "  " + s.Announced // as the server words it where nothing is announced
	}
	if kind == Parsed || kind == Bound {
		s.keepTrees(1)
	}
	s.Held = append(s.Held, r)
	s.HeldBytes += len(r.Detail) + len(r.Message) + len(r.Context)

	text, ends := r.endedText(kind)
	if s.Announced != "" {
		_, text, _ = strings.Cut(s.Announced, ": ")
	} else if lost = !ends && s.HeldBytes > maxHeldBytes; !ends && !lost {
		return nil, false
	}
	if ends {
		delete(*t, r.Session)
	}
	return s.release(text), lost
}

// keepTrees lets only the last few held trees count. Any other came of a Describe, which runs
// nothing and logs no text, and must not pass for a statement of the message that follows it.
func (s *sessionText) keepTrees(few int) {
	for _, r := range slices.Backward(s.Held) {
		if !r.lacksText() {
			continue
		}
		if few--; few < 0 {
			r.Origin, r.Detail = "", ""
		}
	}
}

func (s *sessionText) release(text string) []*Record {
	ready := s.Held
	s.Held, s.HeldBytes = nil, 0
	for _, r := range ready {
		if r.lacksText() {
			r.Statement = text
		}
	}
	return ready
}

func (t *Texts) add(r *Record) *sessionText {
	if *t == nil {
		*t = Texts{}
	}
	if len(*t) >= maxSessions {
		oldest := ""
		for id, s := range *t {
			if oldest == "" || s.Seen.Before((*t)[oldest].Seen) {
				oldest = id
			}
		}
		delete(*t, oldest)
	}
	(*t)[r.Session] = &sessionText{}
	return (*t)[r.Session]
}

// lacksText reports whether the record is the tree of a client's statement, without that.
func (r *Record) lacksText() bool { return r.Statement == "" && r.Context == "" && r.Kind() == Tree }

// announces reports whether the record is the one that log_statement writes before a query runs.
func (r *Record) announces() bool {
	return (r.Origin == "exec_simple_query" || r.Origin == "exec_execute_message") && r.Kind() == Other
}

// endedText reports whether a record ends a query or a step of one, and returns its text if it has that.
func (r *Record) endedText(kind Kind) (text string, ends bool) {
	switch kind {
	case Finished:
		return r.Query(), true
	case Parsed, Bound, Executed:
		_, text, _ = r.Step()
		return text, true
	case Failed, Disconnected:
		return r.Statement, true
	}
	return "", false
}
