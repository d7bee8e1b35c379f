// Package wire reads and writes the JSON of plans and relations.
//
// Reading is the consumer's hottest loop, so it goes through a Cursor that
// neither reflects nor tracks a path. Only after a failure does jsontext read
// the record again, to say where and why.
package wire

import (
	"bytes"
	"fmt"

	"headwater/lineage"
)

// A Cursor reads JSON values in place. After its first failure it reads only
// zero values, so callers check Err once, at the end.
type Cursor struct {
	data []byte
	pos  int
	// failure's Field is relative to the value that starts at failedAt.
	failure  *lineage.RejectError
	failedAt int
	// lookedAhead counts the bytes that restOfList has passed over.
	lookedAhead int
	// unescaped holds the last string that had escapes.
	unescaped []byte
	// recent holds strings read before, so that repeated names are allocated once.
	recent [4096]string
}

// Reset makes c read data from its start.
func (c *Cursor) Reset(data []byte) { c.data, c.pos, c.failure, c.lookedAhead = data, 0, nil, 0 }

// Seek moves to an offset that Offset returned.
func (c *Cursor) Seek(offset int) {
	if c.failure == nil {
		c.pos = offset
	}
}

// Offset returns where the next value starts.
func (c *Cursor) Offset() int {
	c.Peek()
	return c.pos
}

// Failed reports whether c has met an error.
func (c *Cursor) Failed() bool { return c.failure != nil }

// Fail records err against the value that starts at offset, unless c has failed before.
func (c *Cursor) Fail(offset int, err *lineage.RejectError) {
	if c.failure == nil {
		c.failure, c.failedAt, c.pos = err, offset, len(c.data)
	}
}

// Expected fails at the next value, saying what it is and what it should be.
func (c *Cursor) Expected(what string) {
	if c.failure != nil {
		return
	}
	start := c.Offset()
	var found string
	switch c.Peek() {
	case '{':
		found = "an object"
	case '[':
		found = "a list"
	default:
		found = fmt.Sprintf("%.40s", c.Span())
	}
	c.Fail(start, lineage.Invalidf("", "is %s: expected %s", lineage.CleanText(found, lineage.MaxNameBytes), what))
}

// Peek returns the first byte of the next token, or 0 at the end.
func (c *Cursor) Peek() byte {
	for ; c.pos < len(c.data); c.pos++ {
		if b := c.data[c.pos]; b > ' ' || b != ' ' && b != '\n' && b != '\t' && b != '\r' {
			return b
		}
	}
	return 0
}

// End fails unless all the data has been read.
func (c *Cursor) End() {
	if c.Offset() < len(c.data) {
		c.Expected("the end of the record")
	}
}

// Null reads a null, if one comes next.
func (c *Cursor) Null() bool { return c.Peek() == 'n' && c.word("null") }

func (c *Cursor) word(w string) bool {
	if !bytes.HasPrefix(c.data[c.pos:], []byte(w)) {
		return false
	}
	c.pos += len(w)
	return true
}

// Bool reads true or false.
func (c *Cursor) Bool() bool {
	c.Peek()
	if c.word("true") {
		return true
	}
	if !c.word("false") {
		c.Expected("true or false")
	}
	return false
}

// Open enters an object ('{') or a list ('['), and reports whether it has a
// first member. It starts a loop that More continues.
func (c *Cursor) Open(bracket byte, what string) bool {
	if c.Peek() != bracket {
		c.Expected(what)
		return false
	}
	c.pos++
	if c.Peek() == bracket+2 { // In ASCII, each closing bracket is two past its opening one.
		c.pos++
		return false
	}
	return true
}

// More reports whether another member comes before the closing bracket.
func (c *Cursor) More(closing byte) bool {
	switch c.Peek() {
	case ',':
		c.pos++
		return true
	case closing:
		c.pos++
	default:
		c.Expected("a comma or " + string(closing))
	}
	return false
}

// Key reads a member's name and its colon. The name lasts until the next read.
func (c *Cursor) Key() []byte {
	key := c.Bytes("the name of a field")
	if c.Peek() != ':' {
		c.Expected("a colon")
		return nil
	}
	c.pos++
	return key
}

// Span passes over the next value by its brackets and quotes alone, and
// returns it. Whether it is valid JSON is left to whoever reads it.
func (c *Cursor) Span() []byte {
	start, data := c.Offset(), c.data
	end := start
	switch c.Peek() {
	case '"':
		end = stringEnd(data, start+1)
	case '{', '[':
		end = NestedEnd(data, start)
	default:
		for end < len(data) && data[end] > ' ' && data[end] != ',' && data[end] != '}' && data[end] != ']' {
			end++
		}
	}
	c.pos = end
	return data[start:end]
}

// stringEnd returns the offset after the quote that closes a string whose text starts at i.
func stringEnd(data []byte, i int) int {
	for ; i < len(data); i++ {
		switch data[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(data)
}
