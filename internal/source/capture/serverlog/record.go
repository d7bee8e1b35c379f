// Package serverlog reads PostgreSQL's JSON log: its files, its records, and
// the plans and call stacks inside them.
package serverlog

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"time"
)

// A Record is one line of the log.
type Record struct {
	// Time counts to the millisecond. Records of different sessions may be
	// slightly out of order.
	Time time.Time
	// Session and Line identify the record. A session numbers its lines from 1.
	Session string
	Line    int64
	// Transaction is the virtual transaction ID, or empty between transactions.
	Transaction string
	// XID is the top transaction's ID, which is zero until it first writes.
	XID uint32

	User, Application, Backend string
	Severity, Message, Detail  string
	// Context is the call stack, innermost first. It is empty at top level.
	Context string
	// Statement is all that the client sent in its current message.
	Statement string
	// Origin is the server's C function that wrote the record. A user's RAISE
	// can imitate any message, but not this.
	Origin string
}

const recordStart = `{"timestamp":"`

var errMalformed = errors.New("not a record of the JSON log")

// Decode reads one line. Strings keep their bytes, because the server wraps
// trees in the middle of characters and writes in the database's encoding.
func Decode(line []byte, zone *Zone) (*Record, error) {
	record, err := decodeWhole(line, zone)
	// A crash can leave half a record in front of the next one.
	if err != nil {
		if start := bytes.LastIndex(line, []byte(recordStart)); start > 0 {
			return decodeWhole(line[start:], zone)
		}
	}
	return record, err
}

func decodeWhole(line []byte, zone *Zone) (*Record, error) {
	if !bytes.HasPrefix(line, []byte(recordStart)) {
		return nil, errMalformed
	}
	var r Record
	var stamp, sessionStart string
	for rest := line[1:]; ; {
		key, value, after, ok := nextField(rest)
		if !ok {
			return nil, errMalformed
		}
		switch string(key) {
		case "timestamp":
			stamp = string(value)
		case "session_start":
			sessionStart = string(value)
		default:
			r.set(string(key), value)
		}
		if rest = after[1:]; after[0] == '}' && !bytes.Contains(rest, []byte(recordStart)) {
			break
		} else if after[0] != ',' {
			return nil, errMalformed
		}
	}
	zone.learn(r.Session, sessionStart)
	var err error
	r.Time, err = zone.Parse(stamp)
	return &r, err
}

func (r *Record) set(key string, value []byte) {
	switch key {
	case "session_id":
		r.Session = string(value)
	case "line_num":
		r.Line, _ = strconv.ParseInt(string(value), 10, 64)
	case "vxid":
		if !bytes.HasSuffix(value, []byte("/0")) {
			r.Transaction = string(value)
		}
	case "txid":
		xid, _ := strconv.ParseUint(string(value), 10, 32)
		r.XID = uint32(xid)
	case "user":
		r.User = unescape(value)
	case "application_name":
		r.Application = unescape(value)
	case "backend_type":
		r.Backend = unescape(value)
	case "error_severity":
		r.Severity = string(value)
	case "message":
		r.Message = unescape(value)
	case "detail":
		r.Detail = unescape(value)
	case "context":
		r.Context = unescape(value)
	case "statement":
		r.Statement = unescape(value)
	case "func_name":
		r.Origin = string(value)
	}
}

// nextField cuts "key":value from the front of b. What is left is not empty.
func nextField(b []byte) (key, value, rest []byte, ok bool) {
	key, rest, ok = cutString(b)
	if !ok || len(rest) < 2 || rest[0] != ':' {
		return nil, nil, nil, false
	}
	if rest[1] == '"' {
		value, rest, ok = cutString(rest[1:])
		return key, value, rest, ok && len(rest) > 0
	}
	end := bytes.IndexAny(rest, ",{}")
	if end < 0 {
		return nil, nil, nil, false
	}
	return key, rest[1:end], rest[end:], true
}

func cutString(b []byte) (content, rest []byte, ok bool) {
	if len(b) == 0 || b[0] != '"' {
		return nil, nil, false
	}
	for end := 1; ; end++ {
		quote := bytes.IndexByte(b[end:], '"')
		if quote < 0 {
			return nil, nil, false
		}
		end += quote
		backslashes := 0
		for b[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return b[1:end], b[end+1:], true
		}
	}
}

// unescape undoes the server's escapes, which use \u only for control characters.
func unescape(b []byte) string {
	var out strings.Builder
	out.Grow(len(b))
	for {
		i := bytes.IndexByte(b, '\\')
		if i < 0 || i == len(b)-1 {
			out.Write(b)
			return out.String()
		}
		out.Write(b[:i])
		escape := b[i+1]
		b = b[i+2:]
		if control := strings.IndexByte("bfnrt", escape); control >= 0 {
			out.WriteByte("\b\f\n\r\t"[control])
		} else if escape == 'u' && len(b) >= 4 {
			code, _ := strconv.ParseUint(string(b[:4]), 16, 16)
			out.WriteRune(rune(code))
			b = b[4:]
		} else {
			out.WriteByte(escape)
		}
	}
}

// Recode converts the record's texts from the database's encoding. A tree's line breaks and locations
// count the server's bytes, so Detail and Statement are left to be converted once they have been used.
func (r *Record) Recode(decode func(string) string) {
	for _, text := range []*string{&r.User, &r.Application, &r.Message, &r.Context} {
		*text = decode(*text)
	}
}
