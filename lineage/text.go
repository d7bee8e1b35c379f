package lineage

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// cutMark ends a text that was cut to fit its limit.
const cutMark = "… [cut]"

// CleanText makes free text fit to store. NUL and invalid UTF-8 become U+FFFD,
// and a longer text is cut at a character so that it fits maxBytes with cutMark.
func CleanText(text string, maxBytes int) string {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	text = strings.ReplaceAll(text, "\x00", "\uFFFD")
	if len(text) <= maxBytes {
		return text
	}
	end := max(maxBytes-len(cutMark), 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + cutMark
}

// CheckName says why a name part or an ID cannot be stored, or returns nil.
// Names are never repaired, since that could make two of them equal. The
// caller fills in the error's Field.
func CheckName(name string) *RejectError {
	switch {
	case len(name) > MaxNameBytes:
		return &RejectError{
			Class: OverLimit, Reason: fmt.Sprintf("is %d bytes long: expected at most %d", len(name), MaxNameBytes),
		}
	case strings.IndexByte(name, 0) >= 0:
		return Invalidf("", "holds a NUL character: expected a name without one")
	case !utf8.ValidString(name):
		return Invalidf("", "is %.40q: expected valid UTF-8", name)
	}
	return nil
}

// Invalidf returns the error for a field that is missing or wrong.
func Invalidf(field, format string, args ...any) *RejectError {
	return &RejectError{Class: Invalid, Field: field, Reason: fmt.Sprintf(format, args...)}
}

// Under puts the steps of a JSON pointer before e's Field, and returns e.
// A long pointer keeps only its two ends.
func (e *RejectError) Under(steps ...any) *RejectError {
	const head, tail = 120, 160
	var prefix strings.Builder
	for _, step := range steps {
		prefix.WriteByte('/')
		prefix.WriteString(pointerEscapes.Replace(fmt.Sprint(step)))
	}
	field := prefix.String() + e.Field
	if len(field) > head+tail+len("…") {
		field = strings.ToValidUTF8(field[:head], "") + "…" + strings.ToValidUTF8(field[len(field)-tail:], "")
	}
	e.Field = CleanText(field, MaxNameBytes)
	return e
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")
