package substrait

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"headwater/history/plan"
	"headwater/lineage"
)

// A message is a decoded protobuf message of any type. A nil message reads as
// an empty one. Fields go by their names in the .proto files.
type message struct {
	schema  *schema
	members []member
	// raw is the message as it was sent.
	raw []byte

	parent *message
	via    *field
	index  int
	// levels counts the relations and expressions around it, and depth all messages.
	levels, depth int32
}

// A member is a field's value, or one of a repeated field's.
type member struct {
	field   *field
	number  int64
	text    string
	message *message
}

func (m *message) member(name string) member {
	if m != nil {
		for _, member := range m.members {
			if member.field.name == name {
				return member
			}
		}
	}
	return member{}
}

func (m *message) has(name string) bool     { return m.member(name).field != nil }
func (m *message) get(name string) *message { return m.member(name).message }
func (m *message) number(name string) int64 { return m.member(name).number }

// text returns a string, or the name of an enum's value.
func (m *message) text(name string) string { return m.member(name).text }

func (m *message) all(name string) (members []member) {
	if m != nil {
		for _, member := range m.members {
			if member.field.name == name {
				members = append(members, member)
			}
		}
	}
	return members
}

func (m *message) list(name string) (messages []*message) {
	for _, member := range m.all(name) {
		messages = append(messages, member.message)
	}
	return messages
}

// choice returns the field of a oneof that is set, or a member with no name.
func (m *message) choice(oneof string) (name string, chosen member) {
	if m != nil {
		for _, member := range m.members {
			if member.field.oneof == oneof {
				return member.field.name, member
			}
		}
	}
	return "", member{}
}

func (m *message) require(name, expected string) *message {
	child := m.get(name)
	if child == nil {
		m.rejectField(name, "is missing: expected %s", expected)
	}
	return child
}

// A rejection unwinds decoding and lowering, and never leaves Lower.
type rejection struct{ err *lineage.RejectError }

func (m *message) fail(err *lineage.RejectError) {
	var steps []any
	for ; m != nil && m.via != nil; m = m.parent {
		if m.via.repeated {
			steps = append(steps, m.index)
		}
		steps = append(steps, m.via.jsonName)
	}
	slices.Reverse(steps)
	panic(rejection{err.Under(steps...)})
}

func (m *message) reject(format string, args ...any) { m.fail(lineage.Invalidf("", format, args...)) }

func (m *message) rejectField(name, format string, args ...any) {
	m.fail(lineage.Invalidf("", format, args...).Under(m.schema.byName[name].jsonName))
}

func (m *message) overLimit(format string, limit int) {
	m.fail(&lineage.RejectError{Class: lineage.OverLimit, Reason: fmt.Sprintf(format, limit)})
}

// maxMembers bounds the memory of a decoded plan, since a message may take two bytes to send.
const maxMembers = 1_000_000

// A builder puts messages together for both encodings.
type builder struct{ members int }

func (b *builder) child(parent *message, f *field) *message {
	m := &message{schema: f.message, parent: parent, via: f, levels: parent.levels, depth: parent.depth + 1}
	for _, earlier := range slices.Backward(parent.members) {
		if earlier.field == f {
			m.index = earlier.message.index + 1
			break
		}
	}
	if m.schema.name == "Rel" || m.schema.name == "Expression" {
		m.levels++
	}
	if m.levels > lineage.MaxPlanDepth || m.depth > 4*lineage.MaxPlanDepth {
		m.fail(plan.TooDeep())
	}
	b.add(parent, member{field: f, message: m})
	return m
}

func (b *builder) add(m *message, added member) {
	if b.members++; b.members > maxMembers {
		m.overLimit("the plan is too large: expected at most %d fields", maxMembers)
	}
	f := added.field
	if f.kind == enumField && added.text == "" {
		added.text = fmt.Sprint(added.number)
		if value := f.enum.ByNumber(protoreflect.EnumNumber(added.number)); value != nil {
			added.text = string(value.Name())
		}
	}
	if !f.repeated {
		for _, earlier := range m.members {
			if earlier.field == f || f.oneof != "" && earlier.field.oneof == f.oneof {
				m.rejectField(f.name, "comes after %s: expected only one of the two", earlier.field.jsonName)
			}
		}
	}
	m.members = append(m.members, added)
}

// ignore notes that a field is set, without its value.
func (b *builder) ignore(m *message, f *field) {
	if !f.repeated {
		b.add(m, member{field: f})
	}
}

// unknown refuses a field of a newer Substrait, where it could hide a source.
func (m *message) unknown(name any) {
	if !m.schema.lenient {
		m.fail(lineage.Invalidf("", "is an unknown field: expected one that Substrait %s has in %s", newestVersion, m.schema.name).Under(name))
	}
}
