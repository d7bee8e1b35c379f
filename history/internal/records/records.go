// Package records cuts a text into records. A JSON decoder finds where each ends.
// Where it cannot, the record is broken, and ends before the next line that could
// start one. So this text has three records, on lines 1, 2 and 5:
//
//	{"query_id": "cut sho
//	{
//	  "query_id": "indented"
//	}
//	2026-10-01 INFO a line of a log
package records

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"headwater/history/internal/wire"
	"headwater/lineage"
)

// A Record is one JSON value, broken or not, or one line of other text.
type Record struct {
	Line int
	// Data is nil where Size is past lineage.MaxRecordBytes.
	Data []byte
	Size int
}

// All yields the records of text, as soon as each has arrived. An error is the last thing yielded.
func All(text io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		s := scanner{source: text, line: 1}
		for s.skipSeparators() {
			if !yield(s.record(), nil) {
				return
			}
		}
		if err := s.ending(); err != nil {
			yield(Record{Line: s.line}, err)
		}
	}
}

const (
	readSize = 256 << 10
	// maxIndent bounds how much white space is crossed to judge what follows it.
	maxIndent = 1024
)

// A scanner holds little more than one record.
type scanner struct {
	source  io.Reader
	readErr error
	// held has been read from source, and not yet taken.
	held    bytes.Buffer
	decoder jsontext.Decoder

	line int
	// indent is that of the current line. It is counted until pastIndent.
	indent      int
	pastIndent  bool
	insideArray bool
}

// peek returns the byte that is i ahead. It is false at the end of the text.
func (s *scanner) peek(i int) (byte, bool) {
	for i >= s.held.Len() {
		if s.readErr != nil {
			return 0, false
		}
		s.held.Grow(readSize)
		free := s.held.AvailableBuffer()[:readSize]
		var n int
		n, s.readErr = s.source.Read(free)
		s.held.Write(free[:n])
	}
	return s.held.Bytes()[i], true
}

// take returns the next n bytes, which are valid until the next peek.
func (s *scanner) take(n int) []byte {
	taken := s.held.Next(n)
	s.line += bytes.Count(taken, []byte("\n"))
	return taken
}

// A lookahead reads the scanner's text without taking it.
type lookahead struct {
	scanner *scanner
	offset  int
}

func (l *lookahead) Read(p []byte) (int, error) {
	if _, ok := l.scanner.peek(l.offset); !ok {
		return 0, l.scanner.readErr
	}
	n := copy(p[:min(len(p), readSize/64)], l.scanner.held.Bytes()[l.offset:]) // most records are short
	l.offset += n
	return n, nil
}

// skipSeparators moves to the next record, and reports whether there is one.
func (s *scanner) skipSeparators() bool {
	const recordSeparator, endOfFile, byteOrderMark = 0x1E, 0x1A, "\uFEFF"
	for {
		b, ok := s.peek(0)
		switch {
		case !ok:
			return false
		case b == '\n':
			s.indent, s.pastIndent = 0, false
		case b == ' ' || b == '\t':
			if !s.pastIndent {
				s.indent++
			}
		case b == '\r' || b == ',' || b == recordSeparator || b == endOfFile:
		case b == byteOrderMark[0] && s.startsWith(byteOrderMark): // each of several joined files may have one
			s.take(len(byteOrderMark) - 1)
		case b == '[' && !s.insideArray && s.opensArray():
			s.insideArray, s.pastIndent = true, true
		case b == ']' && s.insideArray:
			s.insideArray = false
		default:
			s.pastIndent = true
			return true
		}
		s.take(1)
	}
}

func (s *scanner) startsWith(prefix string) bool {
	s.peek(len(prefix) - 1)
	return bytes.HasPrefix(s.held.Bytes(), []byte(prefix))
}

// opensArray tells an array of records from a log line that starts with a bracket.
func (s *scanner) opensArray() bool {
	b := s.firstAfterSpaces(1, maxIndent)
	return b == '{' || b == ']' || b == '"' || b == '\r' || b == '\n' || s.startsWith("[null")
}

// firstAfterSpaces returns the byte after at most limit spaces from i on, or 0 at the end of the text.
func (s *scanner) firstAfterSpaces(i, limit int) byte {
	for end := i + limit; ; i++ {
		if b, _ := s.peek(i); i == end || b != ' ' && b != '\t' {
			return b
		}
	}
}

func (s *scanner) record() Record {
	record := Record{Line: s.line}
	if first, _ := s.peek(0); first != '{' && !s.insideArray {
		return s.takeLines(record, func() bool { return true })
	}
	if length := s.objectLine(); length > 0 {
		record.Data, record.Size = bytes.Clone(s.take(length)), length
		return record
	}
	// What is wrong inside a well-formed value is for the record's own decoder to say.
	s.decoder.Reset(io.LimitReader(&lookahead{scanner: s}, lineage.MaxRecordBytes),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	value, err := s.decoder.ReadValue()
	if err != nil {
		return s.takeLines(record, s.nextLineCouldStartRecord)
	}
	record.Data, record.Size = bytes.Clone(s.take(len(value))), len(value)
	return record
}

// objectLine returns the length of the rest of the line if that is one object by its brackets, and
// another starts the next line. Valid or not, it is then one record, and needs no decoder. Otherwise it is 0.
func (s *scanner) objectLine() int {
	held := s.held.Bytes()
	// A read mostly ends within a record. Whatever that turns out to be, more of it is needed.
	if bytes.IndexByte(held, '\n') < 0 && held[0] == '{' && wire.NestedEnd(held, 0) == len(held) && held[len(held)-1] != '}' {
		s.peek(len(held))
		held = s.held.Bytes()
	}
	length := bytes.IndexByte(held, '\n')
	if length < 0 || length > lineage.MaxRecordBytes || held[0] != '{' || !bytes.HasPrefix(held[length:], []byte("\n{")) ||
		wire.NestedEnd(held[:length+1], 0) != length {
		return 0
	}
	return length
}

// takeLines gives record the text up to the first line break at which ends is true.
func (s *scanner) takeLines(record Record, ends func() bool) Record {
	for {
		b, ok := s.peek(0)
		if !ok || b == '\n' && ends() {
			break
		}
		length := s.held.Len()
		if lineBreak := bytes.IndexByte(s.held.Bytes()[1:], '\n'); lineBreak >= 0 {
			length = 1 + lineBreak
		}
		record.Data = append(record.Data, s.take(length)...)
		if record.Size += length; record.Size > lineage.MaxRecordBytes {
			record.Data = nil
		}
	}
	record.Data = bytes.TrimRight(record.Data, " \t\r\n")
	return record
}

// nextLineCouldStartRecord reports whether the line after the break that comes
// next is indented no further than the current record, and does not look like more of it.
func (s *scanner) nextLineCouldStartRecord() bool {
	b := s.firstAfterSpaces(1, min(s.indent, maxIndent))
	if b == ']' {
		return s.insideArray
	}
	return b > ' ' && b != '"' && b != '}' && b != ','
}

func (s *scanner) ending() error {
	switch {
	case errors.Is(s.readErr, io.ErrUnexpectedEOF):
		return fmt.Errorf("the file is cut short: %w", s.readErr)
	case !errors.Is(s.readErr, io.EOF):
		return s.readErr
	case s.insideArray:
		const reason = "the file ends inside an array: expected more records or a closing ]"
		return &lineage.RejectError{Class: lineage.Malformed, Reason: reason}
	}
	return nil
}
