// Package pgtree reads the node trees that PostgreSQL 15 to 18 print for bound
// statements, and lowers them to plans. It is pure, and no literal's value
// leaves it: neither in a plan nor in an error.
package pgtree

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
)

const (
	// maxTreeBytes is PostgreSQL's own limit on a string.
	maxTreeBytes = 1 << 30
	// maxTreeDepth is far more than the server's default stack allows.
	maxTreeDepth = 50_000
)

var errCutShort = errors.New("cut short")

// A Tree is a parsed node tree. It never changes, so goroutines may share it.
//
// Lineage needs few of a tree's fields. So parsing only pairs its brackets, and
// a scalar field is found in the text when it is asked for.
type Tree struct {
	text string
	// spans are in preorder. The first is the null node, and the root follows.
	spans []span
}

// A span is a node in braces or a list in parentheses. It holds no pointers, so
// a whole tree is one allocation that the collector need not scan.
type span struct {
	// start is just past the opening bracket, and end is at the closing one.
	start, end uint32
	// typeEnd is where a node's type ends. A list has none.
	typeEnd uint32
	// next is the index just past the span's descendants.
	next uint32
}

// Parse reads a tree as the server logs it with debug_pretty_print off, or as
// it stores one in a catalog.
func Parse(text string) (*Tree, error) {
	if len(text) > maxTreeBytes {
		return nil, errors.New("node tree: longer than 1 GiB")
	}
	text = rejoin(text)
	spans, err := pairBrackets(text)
	if err != nil {
		return nil, fmt.Errorf("node tree: %w", err)
	}
	return &Tree{text: text, spans: spans}, nil
}

// Text returns a text that parses to t. It holds the statement's literals.
func (t *Tree) Text() string { return t.text }

func pairBrackets(text string) ([]span, error) {
	const bytesPerSpan = 80 // a little under what is usual
	spans := make([]span, 1, len(text)/bytesPerSpan+8)
	open := make([]uint32, 0, 128)
	for i := nextBracket(text, 0); i < len(text); i = nextBracket(text, i) {
		c := text[i]
		if i++; i > 1 && text[i-2] == '\\' && isEscaped(text, i-1) {
			continue
		}
		switch c {
		case '{', '(':
			if len(open) == maxTreeDepth {
				return nil, fmt.Errorf("nested more than %d deep", maxTreeDepth)
			}
			start := i
			// Half of a tree is these two, which hold no names and no nodes.
			if kind := flatKind(text[i-1:]); kind > 0 {
				length := strings.IndexByte(text[i:], '}')
				if length < 0 {
					return nil, errCutShort
				}
				i += length + 1
				spans = append(spans, span{start: uint32(start), typeEnd: uint32(start + kind), end: uint32(i - 1), next: uint32(len(spans) + 1)})
				if strings.HasPrefix(text[i:], " {") {
					i++
				}
				continue
			}
			for c == '{' && i < len(text) && text[i] > ' ' && text[i] <= '_' && text[i] != '(' && text[i] != ')' {
				i++
			}
			open, spans = append(open, uint32(len(spans))), append(spans, span{start: uint32(start), typeEnd: uint32(i)})
		case '}', ')':
			if len(open) == 0 || (text[spans[open[len(open)-1]].start-1] == '{') != (c == '}') {
				return nil, fmt.Errorf("unmatched %q at byte %d", c, i-1)
			}
			closed := &spans[open[len(open)-1]]
			closed.end, closed.next, open = uint32(i-1), uint32(len(spans)), open[:len(open)-1]
		}
	}
	switch {
	case len(open) > 0:
		return nil, errCutShort
	case len(spans) == 1 || strings.TrimSpace(text[:spans[1].start-1]) != "" || strings.TrimSpace(text[spans[1].end+1:]) != "":
		return nil, errors.New("expected one node or list")
	}
	return spans, nil
}

// flatKind returns the length of the type of a VAR or a CONST that starts text, or 0.
func flatKind(text string) int {
	switch {
	case len(text) > 4 && text[:4] == "{VAR" && text[4] <= ' ':
		return len("VAR")
	case len(text) > 6 && text[:6] == "{CONST" && text[6] <= ' ':
		return len("CONST")
	}
	return 0
}

// The lowest and the highest bit of each byte of a word.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// load returns the eight bytes from i on, in one instruction.
func load(text string, i int) uint64 {
	b := text[i : i+8]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// nextBracket returns the first offset from i on that may hold a bracket. It
// tests eight bytes at a time, for those from '{' up and for the parentheses.
func nextBracket(text string, i int) int {
	if i < len(text) && (text[i] >= '{' || text[i]|1 == ')') {
		return i
	}
	for ; i+8 <= len(text); i += 8 {
		word := load(text, i) &^ highs // so that no byte carries into the next
		braces := word + (0x80-'{')*ones
		parentheses := ^(((word | ones) ^ (')' * ones)) + 0x7f*ones)
		if found := (braces | parentheses) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

func isEscaped(text string, i int) bool {
	return (i-len(strings.TrimRight(text[:i], `\`)))%2 == 1
}
