package serverlog

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"strings"
	"time"
)

// LongQueryBytes is the length past which a query that runs DDL has the server stop repeating it.
const LongQueryBytes = 16 << 10

const (
	// maxHeldBytes bounds the records that one session has waiting.
	maxHeldBytes = 32 << 20
	// maxSessions bounds the sessions that have an entry. The one silent for longest loses its own.
	maxSessions = 1000
)

// Texts gives each tree its Statement where the server has stopped repeating that, as it does
// from the first DDL of a long query until the end of the transaction:
//
//	tree      Statement: "CREATE …; CREATE …"       the text is remembered,
//	tree                                            and given to this one
//	duration  "statement: CREATE …; CREATE …"       the query is over
//	tree                                            this one is held,
//	duration  "statement: COMMIT"                   until here
//
// What is held has not committed, so nothing waits for it. The keys are sessions.
type Texts map[string]*sessionText

type sessionText struct {
	Seen time.Time
	// Text is that of the running query, if it is known.
	Text []byte `json:",omitempty"`
	// Held are the records that wait for it, and HeldBytes their size.
	Held      heldRecords `json:",omitempty"`
	HeldBytes int         `json:",omitempty"`
}

// heldRecords are saved with gob, since JSON would change text that is not UTF-8.
type heldRecords []*Record

func (h heldRecords) MarshalText() ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode([]*Record(h))
	return base64.StdEncoding.AppendEncode(nil, encoded.Bytes()), err
}

func (h *heldRecords) UnmarshalText(text []byte) error {
	return gob.NewDecoder(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(text))).Decode((*[]*Record)(h))
}

// Restore takes the next record, and returns those that are ready. lost says that some lack their text for the bound.
func (t *Texts) Restore(r *Record) (ready []*Record, lost bool) {
	kind, s := r.Kind(), (*t)[r.Session]
	topTree := kind == Tree && r.Context == ""
	switch {
	case kind == Startup:
		clear(*t) // their transactions went with the server
		return []*Record{r}, false
	case s == nil && topTree && (r.Statement == "" || len(r.Statement) > LongQueryBytes):
		s = t.add(r)
	case s == nil && len(r.announcedText()) > 0:
		s = t.add(r)
	case s == nil:
		return []*Record{r}, false
	}
	s.Seen = r.Time

	text, ends := r.endedText(kind)
	if announced := r.announcedText(); announced != "" {
		s.Text = []byte(announced)
	} else if topTree && r.Statement != "" {
		s.Text = []byte(r.Statement)
	}
	s.Held = append(s.Held, r)
	s.HeldBytes += len(r.Detail) + len(r.Message) + len(r.Context)
	if lost = s.Text == nil && s.HeldBytes > maxHeldBytes; s.Text == nil && !ends && !lost {
		return nil, false
	}
	if s.Text != nil {
		text = string(s.Text)
	}
	if ends {
		delete(*t, r.Session)
	}
	return s.release(text), lost
}

func (s *sessionText) release(text string) []*Record {
	ready := s.Held
	s.Held, s.HeldBytes = nil, 0
	for _, r := range ready {
		if r.Statement == "" && r.Context == "" && r.Kind() == Tree {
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

// announcedText returns the text in a record that log_statement writes before a query runs.
func (r *Record) announcedText() string {
	if r.Origin != "exec_simple_query" && r.Origin != "exec_execute_message" || r.Kind() != Other {
		return ""
	}
	_, text, _ := strings.Cut(r.Message, ": ")
	return text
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
