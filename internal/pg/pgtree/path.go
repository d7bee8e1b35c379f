package pgtree

import (
	"encoding/binary"
	"slices"
	"strings"

	"headwater/history/plan"
)

// A path selects a part of a value, then a part of that, and so on. Carrying it
// down to where the value was built is what lets one field of a whole row, or one
// key of a JSON object, stand for one column:
//
//	to_jsonb(client) ->> 'city'     asks the row of client for the part named city
//	to_jsonb(client) - 'tax_no'     asks it for all but tax_no
//
// An expression that cannot tell its parts apart answers with the whole.
type path []selector

// maxPath bounds a path. Past it, a part stands for the whole value.
const maxPath = 8

// A selector picks from a row or from a JSON object.
type selector struct {
	// number is a field's, counted from 1. Where it is zero, name decides.
	number int
	name   string
	// without says that name lists keys, each ended by a zero byte, and that all others are wanted.
	without bool
}

// within returns the path that first applies a selector, and then p.
func (p path) within(first selector) path { return append(path{first}, p[:min(len(p), maxPath-1)]...) }

// lessKeys returns what to ask of an object for p to be asked of it without some keys.
// ok is false if p selects one of those.
func (p path) lessKeys(keys []string) (inner path, ok bool) {
	if len(p) > 0 && !p[0].without {
		return p, !slices.Contains(keys, p[0].name)
	}
	if len(p) > 0 {
		keys = slices.Concat(keys, strings.Split(strings.TrimSuffix(p[0].name, "\x00"), "\x00"))
	}
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	return path{{name: strings.Join(keys, "\x00") + "\x00", without: true}}, true
}

// ofElements returns what to ask of each element of an array. A key that is taken
// from an array is not taken from the objects in it.
func (p path) ofElements() path {
	if len(p) > 0 && p[0].without {
		return nil
	}
	return p
}

// asKeys returns what to ask of a JSON object for p to be asked of a row made from it.
func (p path) asKeys() path {
	var keys path
	for _, s := range p {
		if s.name == "" {
			break
		}
		keys = append(keys, selector{name: s.name, without: s.without})
	}
	return keys
}

func (s selector) excludes(name string) bool {
	lists := func(key string) bool { return strings.Contains("\x00"+s.name, "\x00"+key+"\x00") }
	return lists(name) || name != "" && lists(everyKey)
}

// everyKey stands for all the keys that are spelled out.
const everyKey = "\xff"

// onlyKeys asks for what an object's keys come from, and for none of its values.
var onlyKeys = path{{name: everyKey + "\x00", without: true}}

// withValues returns p, or where that asks only for an object's keys, the path of that object.
func (p path) withValues() path {
	if last := len(p) - 1; last >= 0 && p[last].without && p[last].excludes(everyKey) {
		return p[:last]
	}
	return p
}

func (p path) asksCursor() bool { return len(p) > 0 && p[0].name == CursorRows }

func (p path) key(column int) string {
	key := binary.AppendVarint(nil, int64(column))
	for _, s := range p {
		number := s.number
		if s.without {
			number = -1
		}
		key = binary.AppendVarint(binary.AppendVarint(key, int64(number)), int64(len(s.name)))
		key = append(key, s.name...)
	}
	return string(key)
}

// A member is one field of a row, or one key of an object. Its number or its name may be unknown.
type member struct {
	number int
	name   string
}

func numbered(names []string) []member {
	members := make([]member, len(names))
	for i, name := range names {
		members[i] = member{i + 1, name}
	}
	return members
}

// wholeRowName is that of the call which makes a row of its members.
const wholeRowName = "row"

// pick lowers the part of a row that a path selects. part lowers one member, by its index.
func (l *lowering) pick(members []member, fields path, part func(i int, rest path) plan.Expr) plan.Expr {
	l.spend(len(members) / 8)
	var parts []plan.Expr
	if len(fields) == 0 || fields[0].without {
		for i, m := range members {
			if len(fields) == 0 || !fields[0].excludes(m.name) {
				parts = append(parts, part(i, nil))
			}
		}
		if len(parts) == 0 {
			return plan.Expr{}
		}
		return plan.Call(wholeRowName, parts...)
	}
	wanted := fields[0]
	for i, m := range members {
		switch {
		case wanted.number > 0 && m.number > 0:
			if m.number == wanted.number {
				return part(i, fields[1:])
			}
		case wanted.name == "" || m.name == "": // It may be the one.
			parts = append(parts, computed(part(i, nil)))
		case m.name == wanted.name:
			parts = append(parts, part(i, fields[1:]))
		}
	}
	return l.either(parts)
}
