package pgtree

import "math/bits"

// The lowest and the highest bit of each byte of a word.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// load returns the eight bytes from i on, in one instruction.
func load(text string, i int) uint64 {
	b := text[i : i+8]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

const blockBytes = 64

// brackets returns a bit for each byte of the block at i that may be a bracket.
// It does not branch on the text, where a processor would often guess wrong.
func brackets(text string, i int) uint64 {
	if len(text)-i < blockBytes {
		return 1<<(len(text)-i) - 1
	}
	b := text[i:][:blockBytes]
	return bracketsOf(load(b, 0)) | bracketsOf(load(b, 8))<<8 | bracketsOf(load(b, 16))<<16 | bracketsOf(load(b, 24))<<24 |
		bracketsOf(load(b, 32))<<32 | bracketsOf(load(b, 40))<<40 | bracketsOf(load(b, 48))<<48 | bracketsOf(load(b, 56))<<56
}

// bracketsOf returns a bit for each byte that is a parenthesis, or from '{' up.
func bracketsOf(word uint64) uint64 {
	const gatherHighs = 0x0002040810204081 // moves each byte's high bit into the top byte

	word &^= highs // so that no byte carries into the next
	braces := word + (0x80-'{')*ones
	parentheses := highs - ((word | ones) ^ (')' * ones))
	return (braces | parentheses) & highs * gatherHighs >> 56
}

// endOfType returns the offset past the type of a node, which starts at i.
func endOfType(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		// Capitals and the underscore have the same three top bits.
		if other := load(text, i)&(0xe0*ones) ^ 0x40*ones; other != 0 {
			i += bits.TrailingZeros64(other) / 8
			break
		}
	}
	for i < len(text) && text[i] > ' ' && text[i] <= '_' && text[i] != '(' && text[i] != ')' {
		i++
	}
	return i
}
