package history

// objectEnd returns the end of the record that starts with a brace.
//
// A whole object ends at its closing brace, however it is laid out. A broken
// one ends at the first line that could start another record. That line may
// lie far behind by the time the break shows, so it is remembered.
func (s *splitter) objectEnd() int {
	depth, nextRecord := 0, 0
	previous := int('[')
	i := s.start
scan:
	for ; nextRecord == 0 || i-s.start <= window; i++ {
		b := s.at(i)
		switch b {
		case noByte:
			break scan
		case ' ', '\t', '\r':
			continue
		case '\n':
			if nextRecord == 0 && i-s.start <= window && s.couldStartRecord(i+1) {
				nextRecord = i
			}
			if nextRecord != 0 && i < s.doubtful {
				break scan
			}
			continue
		case '"':
			var closed bool
			if i, closed = s.closingQuote(i+1, nextRecord != 0); !closed {
				break scan
			}
		case '{', '[':
			if previous != ':' && previous != '[' && previous != ',' && nextRecord != 0 {
				break scan
			}
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				if s.endsCleanly(i + 1) {
					return i + 1
				}
				break scan
			}
		}
		previous = b
	}
	s.doubtful = max(s.doubtful, i)
	if nextRecord >= max(s.base, 1) {
		return nextRecord
	}
	for s.at(i) != noByte && (s.at(i) != '\n' || !s.couldStartRecord(i+1)) {
		i++
	}
	return i
}

// closingQuote finds the end of the string whose text starts at i. A string
// cannot span lines. A bounded search also stops at the end of the window.
func (s *splitter) closingQuote(i int, bounded bool) (offset int, closed bool) {
	for ; !bounded || i-s.start <= window; i++ {
		switch s.at(i) {
		case '"':
			return i, true
		case '\n', noByte:
			return i, false
		case '\\':
			if s.at(i+1) > ' ' {
				i++
			}
		}
	}
	return i, false
}

// lookAhead bounds how much white space is crossed to judge what follows it.
const lookAhead = 1024

// couldStartRecord reports whether the line at offset i is indented no further
// than the current record, and does not look like more of it.
func (s *splitter) couldStartRecord(i int) bool {
	for end := i + min(s.indent, lookAhead); i < end && (s.at(i) == ' ' || s.at(i) == '\t'); {
		i++
	}
	b := s.at(i)
	if b == ']' {
		return s.inArray
	}
	return b > ' ' && b != '"' && b != '}' && b != ','
}

// endsCleanly reports whether what follows a closing brace can follow a record.
// Otherwise the brace was a stray one, and the record goes on.
func (s *splitter) endsCleanly(i int) bool {
	for end := i + lookAhead; i < end; i++ {
		if b := s.at(i); b != ' ' && b != '\t' && b != ',' {
			return s.inArray || b < ' ' || b == '{' || b == 0xEF
		}
	}
	return true
}
