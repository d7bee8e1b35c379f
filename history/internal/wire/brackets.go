package wire

import (
	"encoding/binary"
	"math/bits"
)

// NestedEnd returns the offset after the bracket that closes the one at i.
//
// It is most of the cost of a repeated plan, so it takes eight bytes at a time. Only where
// those have an escape, or enough closing brackets to be the end, does it go byte by byte.
func NestedEnd(data []byte, i int) int {
	depth := 0
	var inString uint64 // all ones inside a string
	for i < len(data) {
		for ; i+8 <= len(data); i += 8 {
			word := binary.LittleEndian.Uint64(data[i:])
			// The product has in each byte the number of quotes up to there. Odd means inside.
			quoted := (matches(word, '"')>>7*eachByte)<<7 ^ inString
			braces := word | 0x20*eachByte // [ and ] differ from { and } in this bit alone
			closing := bits.OnesCount64(matches(braces, '}') &^ quoted)
			if closing >= depth || matches(word, '\\') != 0 {
				break
			}
			depth += bits.OnesCount64(matches(braces, '{')&^quoted) - closing
			inString = uint64(int64(quoted) >> 63)
		}
		for end := min(i+8, len(data)); i < end; i++ {
			switch b := data[i]; {
			case b == '\\':
				i++
			case b == '"':
				inString = ^inString
			case inString != 0:
			case b == '{' || b == '[':
				depth++
			case b == '}' || b == ']':
				if depth--; depth == 0 {
					return i + 1
				}
			}
		}
	}
	return len(data)
}

const eachByte = 0x0101010101010101

// matches sets the top bit of each byte of word that is b, and no other bit.
func matches(word uint64, b byte) uint64 {
	const lowBits = 0x7f * eachByte
	difference := word ^ uint64(b)*eachByte
	return ^((difference&lowBits + lowBits) | difference | lowBits)
}
