package pgtree

import (
	"encoding/binary"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Constants are read only where they are keys of JSON, which count as names.

// The OIDs of built-in types, which are the same in every version.
const (
	textType      = 25
	jsonType      = 114
	unknownType   = 705
	textArrayType = 1009
	varcharType   = 1043
	recordType    = 2249
	jsonbType     = 3802
)

// lengthBytes is the size of the length with which a string's datum starts.
const lengthBytes = 4

// datum returns the bytes of a CONST, which print as "5 [ 20 0 0 0 107 ]".
func datum(constant node) []byte {
	_, list, _ := strings.Cut(constant.scalar("constvalue"), "[")
	list, _, _ = strings.Cut(list, "]")
	var bytes []byte
	for word := range strings.FieldsSeq(list) {
		number, _ := strconv.Atoi(word)
		bytes = append(bytes, byte(number))
	}
	return bytes
}

// constantKey returns the string that an expression is, if it is one.
func constantKey(expr node) (key string, ok bool) {
	for expr.kind() == "RELABELTYPE" {
		expr = expr.get("arg")
	}
	if expr.kind() != "CONST" {
		return "", false
	}
	switch expr.int("consttype") {
	case unknownType:
		key = strings.TrimSuffix(string(datum(expr)), "\x00")
	case textType, varcharType:
		bytes := datum(expr)
		key = string(bytes[min(lengthBytes, len(bytes)):])
	}
	return key, isKeyText(key)
}

// isKeyText is false for text in another encoding, which would match no column's name.
func isKeyText(key string) bool {
	return key != "" && utf8.ValidString(key) && !strings.Contains(key, "\x00")
}

// constantKeys returns the strings of an expression that is one, or an array of them.
func constantKeys(expr node) (keys []string, ok bool) {
	switch {
	case expr.kind() == "ARRAYEXPR":
		for element := range expr.get("elements").children() {
			key, ok := constantKey(element)
			if !ok {
				return nil, false
			}
			keys = append(keys, key)
		}
		return keys, len(keys) > 0
	case expr.kind() == "CONST" && expr.int("consttype") == textArrayType:
		return textArray(datum(expr))
	}
	key, ok := constantKey(expr)
	return []string{key}, ok
}

// jsonPathKeys returns the keys of a constant JSON path that has nothing else but [*], as '$.items[*].name' has.
func jsonPathKeys(expr node) (keys []string, ok bool) {
	// Each item is its type, the distance to the next, and for a key its length and its text.
	const jsonPathType, headerBytes, itemBytes, anyElement, key, root = 4072, 8, 8, 21, 25, 27
	if expr.kind() != "CONST" || expr.int("consttype") != jsonPathType {
		return nil, false
	}
	bytes, word := datum(expr), binary.LittleEndian.Uint32
	if len(bytes) <= headerBytes || bytes[headerBytes] != root {
		return nil, false
	}
	for item := bytes[headerBytes:]; len(item) >= itemBytes; {
		switch text := item[min(itemBytes+lengthBytes, len(item)):]; {
		case item[0] == key && len(text) > 0 && int(word(item[itemBytes:])) <= len(text):
			if keys = append(keys, string(text[:word(item[itemBytes:])])); !isKeyText(keys[len(keys)-1]) {
				return nil, false
			}
		case item[0] != root && item[0] != anyElement:
			return nil, false
		}
		next := int(word(item[lengthBytes:]))
		if next == 0 {
			return keys, true
		}
		item = item[min(next, len(item)):]
	}
	return nil, false
}

// textArray decodes an array of one dimension and no nulls, as a little-endian server lays it out.
func textArray(bytes []byte) (elements []string, ok bool) {
	// Six words come first: size, dimensions, the place of the nulls' end, type, count, lower bound.
	const headerBytes = 24
	word := binary.LittleEndian.Uint32
	if len(bytes) < headerBytes || word(bytes[4:]) != 1 || word(bytes[8:]) != 0 {
		return nil, false
	}
	for rest := bytes[headerBytes:]; len(rest) >= lengthBytes; {
		size := int(word(rest) >> 2)
		if size < lengthBytes || size > len(rest) || !isKeyText(string(rest[lengthBytes:size])) {
			return nil, false
		}
		elements = append(elements, string(rest[lengthBytes:size]))
		rest = rest[min((size+3)&^3, len(rest)):]
	}
	return elements, len(elements) > 0
}
