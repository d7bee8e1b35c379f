// Package pgtree reads the node trees that PostgreSQL 15 to 18 print for bound
// statements, and lowers them to plans. It is pure, and no literal's value
// leaves it: neither in a plan nor in an error.
package pgtree

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

const (
	// maxTreeBytes is PostgreSQL's own limit on a string.
	maxTreeBytes = 1 << 30
	// maxTreeDepth is far more than the server's default stack allows.
	maxTreeDepth = 50_000
)

// A Tree is a parsed node tree. It never changes, so goroutines may share it.
type Tree struct {
	text string
	// entries are in preorder. The first is the null node, and the root follows.
	entries []entry
}

// An entry is a field or a list item. It holds offsets and no pointers, so a
// whole tree is one allocation that the collector need not scan.
type entry struct {
	key uint32
	// start and length locate a scalar's token, or a node's type.
	start uint32
	// next is the index just past this entry's descendants.
	next      uint32
	length    uint16
	keyLength uint8
	form      form
}

type form uint8

const (
	nullForm form = iota
	scalarForm
	nodeForm
	listForm
)

// endsToken marks the bytes that stop a scan: delimiters, and the escape.
var endsToken = [256]bool{' ': true, '\n': true, '\t': true, '(': true, ')': true, '{': true, '}': true, '\\': true}

// Parse reads a tree as the server logs it with debug_pretty_print off, or as
// it stores one in a catalog.
func Parse(text string) (*Tree, error) {
	if len(text) > maxTreeBytes {
		return nil, errors.New("node tree: longer than 1 GiB")
	}
	t := &Tree{text: rejoin(text), entries: make([]entry, 1, len(text)/24+8)}
	if err := t.parse(); err != nil {
		return nil, fmt.Errorf("node tree: %w", err)
	}
	return t, nil
}

// Text returns a text that parses to t. It holds the statement's literals.
func (t *Tree) Text() string { return t.text }

func (t *Tree) parse() error {
	text, entries := t.text, t.entries
	open := make([]uint32, 0, 128)
	// A field's key waits in pending until its value comes. Keys and values
	// alternate, which is all that tells a key from a column named ":relid".
	var pending entry
	inNode := false
	for i := 0; i < len(text); {
		switch c := text[i]; c {
		case ' ', '\n', '\t':
			i++
		case '{', '(':
			if len(open) == maxTreeDepth {
				return fmt.Errorf("nested more than %d deep", maxTreeDepth)
			}
			i++
			pending.form = listForm
			if inNode = c == '{'; inNode {
				end := tokenEnd(text, i)
				pending.form, pending.start, pending.length = nodeForm, uint32(i), uint16(min(end-i, math.MaxUint16))
				i = end
			}
			open = append(open, uint32(len(entries)))
			entries, pending = append(entries, pending), entry{}
		case '}', ')':
			if len(open) == 0 || inNode != (c == '}') {
				return fmt.Errorf("unmatched %q at byte %d", c, i)
			}
			entries[open[len(open)-1]].next = uint32(len(entries))
			open, pending = open[:len(open)-1], entry{}
			inNode = len(open) > 0 && entries[open[len(open)-1]].form == nodeForm
			i++
		default:
			start := i
			i = tokenEnd(text, i)
			token := text[start:i]
			switch wantsKey := inNode && pending.keyLength == 0; {
			case wantsKey && c == ':':
				pending.key, pending.keyLength = uint32(start+1), uint8(min(len(token)-1, math.MaxUint8))
			case wantsKey && c == '[': // the bytes of a literal
				n := strings.IndexByte(text[start:], ']')
				if n < 0 {
					return fmt.Errorf("unmatched '[' at byte %d", start)
				}
				i = start + n + 1
			case inNode && (token == "<>" || token == "0" && pending.keyLength != uint8(len("arg"))):
				// These read the same when absent, but for an option's "arg 0".
				pending = entry{}
			default:
				if token != "<>" {
					pending.form, pending.start, pending.length = scalarForm, uint32(start), uint16(min(len(token), math.MaxUint16))
				}
				pending.next = uint32(len(entries) + 1)
				entries, pending = append(entries, pending), entry{}
			}
			if i < len(text) && text[i] == ' ' {
				i++
			}
		}
	}
	switch {
	case len(open) > 0:
		return errors.New("cut short")
	case len(entries) == 1 || entries[1].form < nodeForm || int(entries[1].next) != len(entries):
		return errors.New("expected one node or list")
	}
	t.entries = entries
	return nil
}

func tokenEnd(text string, i int) int {
	for ; i < len(text); i++ {
		if endsToken[text[i]] {
			if text[i] != '\\' {
				return i
			}
			i++
		}
	}
	return len(text)
}

// logLineBytes is where the server wraps a logged tree.
const logLineBytes = 78

// rejoin removes the line breaks that the server put inside a token because a
// whole line had no space. Every other break stands for a space.
func rejoin(text string) string {
	var joined strings.Builder
	copied := 0
	for start := 0; ; {
		length := strings.IndexByte(text[start:], '\n')
		end := start + length
		if length < 0 || end == len(text)-1 {
			break
		}
		if next := text[end+1]; length == logLineBytes && next != ':' && next != '"' &&
			strings.IndexByte(text[start+1:end], ' ') < 0 {
			joined.WriteString(text[copied:end])
			copied = end + 1
		}
		start = end + 1
	}
	if copied == 0 {
		return text
	}
	joined.WriteString(text[copied:])
	return joined.String()
}
