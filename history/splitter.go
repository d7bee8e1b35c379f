package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"headwater/lineage"
)

// A splitter cuts text into records. It holds little more than one record.
// Offsets count from the start of the text.
type splitter struct {
	source  io.Reader
	readErr error
	// buffer holds the text from offset base on.
	buffer []byte
	base   int
	// start is where the current record starts. All before it may be forgotten.
	start int
	// line is the line of offset counted, which is never behind base.
	line, counted int
	// indent is that of the current record's first line.
	indent  int
	inArray bool
	// doubtful is how far a broken record was followed. Up to there no record
	// is followed past a line that could start another, which keeps reading linear.
	doubtful int
	finished bool
}

const (
	readSize = 64 << 10
	// window leaves room to look past a record of the greatest size.
	window = lineage.MaxRecordBytes + readSize
	noByte = -1
)

// at returns the byte at offset, or noByte past the end.
func (s *splitter) at(offset int) int {
	if offset-s.base >= len(s.buffer) && !s.fill(offset) {
		return noByte
	}
	return int(s.buffer[offset-s.base])
}

func (s *splitter) fill(offset int) bool {
	for offset-s.base >= len(s.buffer) {
		if s.readErr != nil {
			return false
		}
		keep := max(s.start, s.base)
		if offset-s.start > window+readSize { // The record is too large, and only its end is sought.
			keep = offset - readSize
		}
		if keep = min(keep, s.base+len(s.buffer)); keep > s.base {
			s.countLines(keep)
			s.buffer = s.buffer[:copy(s.buffer, s.buffer[keep-s.base:])]
			s.base = keep
		}
		s.buffer = slices.Grow(s.buffer, readSize)
		n, err := s.source.Read(s.buffer[len(s.buffer) : len(s.buffer)+readSize])
		s.buffer, s.readErr = s.buffer[:len(s.buffer)+n], err
	}
	return true
}

func (s *splitter) countLines(upTo int) {
	if upTo > s.counted {
		s.line += bytes.Count(s.buffer[s.counted-s.base:upTo-s.base], []byte("\n"))
		s.counted = upTo
	}
}

// next returns the next record and its line, or io.EOF.
func (s *splitter) next() (data []byte, line int, err error) {
	first := s.skipSeparators()
	s.countLines(s.start)
	start, line := s.start, s.line
	if first == noByte {
		s.finished = true
		return nil, line, s.ending()
	}
	var end int
	if first == '{' {
		end = s.objectEnd()
	} else {
		end = s.textEnd()
	}
	s.start = end
	if start < s.base {
		return nil, line, tooLarge(end - start)
	}
	data = bytes.TrimRight(s.buffer[start-s.base:end-s.base], " \t\r\n")
	if len(data) > lineage.MaxRecordBytes {
		return nil, line, tooLarge(len(data))
	}
	return bytes.Clone(data), line, nil
}

func (s *splitter) ending() error {
	switch {
	case errors.Is(s.readErr, io.ErrUnexpectedEOF):
		return fmt.Errorf("the file is cut short: %w", s.readErr)
	case !errors.Is(s.readErr, io.EOF):
		return s.readErr
	case s.inArray:
		return &lineage.RejectError{Class: lineage.Malformed, Reason: "the file ends inside an array: expected more records or a closing ]"}
	}
	return io.EOF
}

// skipSeparators moves start to the next record, and returns its first byte.
func (s *splitter) skipSeparators() int {
	const recordSeparator, endOfFile = 0x1E, 0x1A
	for atLineStart := s.start == 0; ; s.start++ {
		switch b := s.at(s.start); {
		case b == '\n':
			s.indent, atLineStart = 0, true
		case b == ' ' || b == '\t':
			if atLineStart {
				s.indent++
			}
		case b == '\r' || b == ',' || b == recordSeparator || b == endOfFile:
		case b == 0xEF && s.at(s.start+1) == 0xBB && s.at(s.start+2) == 0xBF: // Each of several joined files may have a BOM.
			s.start += 2
		case b == '[' && !s.inArray && s.opensArray():
			s.inArray = true
		case b == ']' && s.inArray:
			s.inArray = false
		default:
			return b
		}
	}
}

// opensArray tells an array of records from a log line that starts with a bracket.
func (s *splitter) opensArray() bool {
	for i := s.start + 1; i < s.start+readSize; i++ {
		if b := s.at(i); b != ' ' && b != '\t' && b != '\r' {
			return b == '{' || b == ']' || b == '\n' || b == '"' || bytes.HasPrefix(s.buffer[min(i-s.base, len(s.buffer)):], []byte("null"))
		}
	}
	return false
}

// textEnd returns the end of a record that is no object: that of its line, or
// of its place in an array.
func (s *splitter) textEnd() int {
	quoted, depth := false, 0
	for i := s.start; ; i++ {
		switch b := s.at(i); {
		case b == noByte || b == '\n':
			return i
		case !s.inArray:
		case quoted && b == '\\' && s.at(i+1) > ' ':
			i++
		case b == '"':
			quoted = !quoted
		case quoted:
		case depth == 0 && (b == ',' || b == ']'):
			return i
		case b == '[' || b == '{':
			depth++
		case depth > 0 && (b == ']' || b == '}'):
			depth--
		}
	}
}
