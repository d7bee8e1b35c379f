// Package pgtree reads the node trees that PostgreSQL 15 to 18 print for bound
// statements, and lowers them to plans. It is pure, and no literal's value
// leaves it: neither in a plan nor in an error.
package pgtree

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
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
	spans    []span
	gathered atomic.Pointer[named]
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
	// Rejoining is rarely needed, and is faster once the text is in the processor's cache.
	spans, err := pairBrackets(text)
	if joined := rejoin(text); len(joined) < len(text) {
		text = joined
		spans, err = pairBrackets(text)
	}
	if err != nil {
		return nil, fmt.Errorf("node tree: %w", err)
	}
	return &Tree{text: text, spans: spans}, nil
}

// Text returns a text that parses to t. It holds the statement's literals.
func (t *Tree) Text() string { return t.text }

var spanBuffers = sync.Pool{New: func() any { return new([]span) }}

// pairBrackets gathers the spans in a reused buffer, as their number is unknown.
func pairBrackets(text string) ([]span, error) {
	const maxKeptSpans = 1 << 16
	buffer := spanBuffers.Get().(*[]span)
	spans, err := appendSpans(append((*buffer)[:0], span{}), text)
	if err != nil || len(spans) > maxKeptSpans {
		return spans, err
	}
	own := slices.Clone(spans)
	*buffer = spans
	spanBuffers.Put(buffer)
	return own, nil
}

func appendSpans(spans []span, text string) ([]span, error) {
	// An open span's next is the index of the span around it.
	var innermost uint32
	depth := 0
	for block := 0; block < len(text); {
		found, nextBlock := brackets(text, block), block+blockBytes
		for found != 0 {
			i := block + bits.TrailingZeros64(found)
			found &= found - 1
			c := text[i]
			if i > 0 && text[i-1] == '\\' && isEscaped(text, i) {
				continue
			}
			switch c {
			case '{', '(':
				if depth == maxTreeDepth {
					return nil, fmt.Errorf("nested more than %d deep", maxTreeDepth)
				}
				if flatKind(text[i:]) > 0 {
					if spans, nextBlock = appendFlat(spans, text, i); nextBlock < 0 {
						return nil, errCutShort
					}
					found = 0
					continue
				}
				opened := span{start: uint32(i + 1), typeEnd: uint32(i + 1), next: innermost}
				if c == '{' {
					opened.typeEnd = uint32(endOfType(text, i+1))
				}
				innermost, depth, spans = uint32(len(spans)), depth+1, append(spans, opened)
			case '}', ')':
				closed := &spans[innermost]
				if depth == 0 || (text[closed.start-1] == '{') != (c == '}') {
					return nil, fmt.Errorf("unmatched %q at byte %d", c, i)
				}
				innermost, depth = closed.next, depth-1
				closed.end, closed.next = uint32(i), uint32(len(spans))
			}
		}
		block = nextBlock
	}
	switch {
	case depth > 0:
		return nil, errCutShort
	case len(spans) == 1 || strings.TrimSpace(text[:spans[1].start-1]) != "" || strings.TrimSpace(text[spans[1].end+1:]) != "":
		return nil, errors.New("expected one node or list")
	}
	return spans, nil
}

// flatKind returns the length of the type of a VAR or a CONST that starts text,
// or 0. Half of a tree is these two, which hold no names and no nodes.
func flatKind(text string) int {
	switch {
	case len(text) > 4 && text[:4] == "{VAR" && text[4] <= ' ':
		return len("VAR")
	case len(text) > 6 && text[:6] == "{CONST" && text[6] <= ' ':
		return len("CONST")
	}
	return 0
}

// appendFlat appends the run of flat nodes at i. It returns the offset past
// them, or -1 if one does not end.
func appendFlat(spans []span, text string, i int) ([]span, int) {
	for kind := flatKind(text[i:]); kind > 0; kind = flatKind(text[i:]) {
		length := strings.IndexByte(text[i:], '}')
		if length < 0 {
			return nil, -1
		}
		spans = append(spans, span{start: uint32(i + 1), typeEnd: uint32(i + 1 + kind), end: uint32(i + length), next: uint32(len(spans) + 1)})
		if i += length + 1; i < len(text) && text[i] <= ' ' {
			i++
		}
	}
	return spans, i
}

func isEscaped(text string, i int) bool {
	return (i-len(strings.TrimRight(text[:i], `\`)))%2 == 1
}
