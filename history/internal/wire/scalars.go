package wire

import (
	"bytes"
	"hash/maphash"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"headwater/lineage"
)

// Bytes reads a string, which lasts until the next read. Invalid UTF-8 is kept
// and a lone surrogate becomes invalid UTF-8, for the caller to refuse or replace.
func (c *Cursor) Bytes(what string) []byte {
	if c.Peek() != '"' {
		c.Expected(what)
		return nil
	}
	rest := c.data[c.pos+1:]
	for i, b := range rest {
		if b == '"' {
			c.pos += i + 2
			return rest[:i]
		}
		if b == '\\' || b < ' ' {
			break
		}
	}
	return c.unescape(rest)
}

func (c *Cursor) unescape(rest []byte) []byte {
	out := c.unescaped[:0]
	for i := 0; i < len(rest) && rest[i] >= ' '; {
		switch b := rest[i]; b {
		case '"':
			c.pos += i + 2
			if cap(out) <= 4*lineage.MaxQueryTextBytes {
				c.unescaped = out
			}
			return out
		case '\\':
			var size int
			if out, size = appendEscape(out, rest[i:]); size == 0 {
				i = len(rest)
			}
			i += size
		default:
			out = append(out, b)
			i++
		}
	}
	c.Expected("a well-formed string")
	return nil
}

// appendEscape decodes the escape that starts s, and returns its size, or 0 if it is malformed.
func appendEscape(out, s []byte) ([]byte, int) {
	if len(s) < 2 {
		return out, 0
	}
	if i := bytes.IndexByte([]byte(`"\/bfnrt`), s[1]); i >= 0 {
		return append(out, "\"\\/\b\f\n\r\t"[i]), 2
	}
	r, ok := codeUnit(s)
	if !ok {
		return out, 0
	}
	if !utf16.IsSurrogate(r) {
		return utf8.AppendRune(out, r), 6
	}
	low, _ := codeUnit(s[6:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return append(out, 0xFF), 6
	}
	return utf8.AppendRune(out, r), 12
}

func codeUnit(s []byte) (rune, bool) {
	if len(s) < 6 || s[0] != '\\' || s[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(s[2:6]), 16, 16)
	return rune(unit), err == nil
}

var recentSeed = maphash.MakeSeed()

// Name reads a string that is likely to recur.
func (c *Cursor) Name() string { return c.intern(c.Bytes("a string")) }

func (c *Cursor) intern(b []byte) string {
	if len(b) > 64 {
		return string(b)
	}
	slot := &c.recent[maphash.Bytes(recentSeed, b)%uint64(len(c.recent))]
	if *slot != string(b) {
		*slot = string(b)
	}
	return *slot
}

// ID reads a string, or an integer of any size as its decimal text.
func (c *Cursor) ID() string {
	if c.Peek() == '"' {
		return c.Name()
	}
	return c.intern(c.digits("a string or an integer"))
}

// digits reads an integer, which may be written with a fraction of zeros.
func (c *Cursor) digits(what string) []byte {
	start, data := c.Offset(), c.data
	first := start
	if first < len(data) && data[first] == '-' {
		first++
	}
	end := first
	for end < len(data) && data[end]-'0' <= 9 {
		end++
	}
	next := end
	if next+1 < len(data) && data[next] == '.' && data[next+1] == '0' {
		for next++; next < len(data) && data[next] == '0'; {
			next++
		}
	}
	runsOn := next < len(data) && (data[next]-'0' <= 9 || data[next] == '.' || data[next]|0x20 == 'e')
	if end == first || runsOn || data[first] == '0' && end > first+1 {
		c.Expected(what)
		return nil
	}
	c.pos = next
	if data[first] == '0' {
		return data[first:end] // -0 is 0.
	}
	return data[start:end]
}

// Int reads an integer that fits 64 bits.
func (c *Cursor) Int() int64 {
	start := c.Offset()
	n, err := strconv.ParseInt(string(c.digits("an integer")), 10, 64)
	if err != nil {
		c.Seek(start)
		c.Expected("an integer of at most 64 bits")
	}
	return n
}

// Float reads a finite number.
func (c *Cursor) Float() float64 {
	start := c.Offset()
	n, err := strconv.ParseFloat(string(c.Skip()), 64)
	if err != nil {
		c.Seek(start)
		c.Expected("a number")
	}
	return n
}
