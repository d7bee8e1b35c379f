package substrait

import (
	"strings"
	"sync"

	"github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A schema describes one type of message, in every version of Substrait.
//
// The generated Go types are not decoded into, because each version of them
// silently drops the fields of the others, grouping keys among them. Only their
// descriptors are used, with the removed fields put back.
type schema struct {
	// name is the type's name within the substrait package, such as "Expression.Cast".
	name     string
	byName   map[string]*field
	byNumber map[protowire.Number]*field
	// lenient is set where an unknown field cannot bear on lineage.
	lenient bool
}

type field struct {
	name, jsonName string
	kind           fieldKind
	repeated       bool
	// oneof names the group of which a message may set only one field.
	oneof   string
	message *schema
	enum    protoreflect.EnumValueDescriptors
}

type fieldKind uint8

const (
	ignoredField fieldKind = iota
	messageField
	textField
	integerField
	boolField
	enumField
)

// removedFields are those that older producers still send. The value of one
// that names no message is ignored.
var removedFields = []struct {
	from, name, jsonName string
	number               protowire.Number
	repeatedMessage      string
}{
	{"AggregateRel.Grouping", "grouping_expressions", "groupingExpressions", 1, "Expression"},
	{"AggregateFunction", "args", "args", 2, "Expression"},
	{"Expression.ScalarFunction", "args", "args", 2, "Expression"},
	{"Expression.WindowFunction", "args", "args", 8, "Expression"},
	{"HashJoinRel", "left_keys", "leftKeys", 4, "Expression.FieldReference"},
	{"HashJoinRel", "right_keys", "rightKeys", 5, "Expression.FieldReference"},
	{"MergeJoinRel", "left_keys", "leftKeys", 4, "Expression.FieldReference"},
	{"MergeJoinRel", "right_keys", "rightKeys", 5, "Expression.FieldReference"},
	{"ReadRel.VirtualTable", "values", "values", 1, "Expression.Literal.Struct"},
	{"Expression", "enum", "enum", 10, ""},
	{"FetchRel", "offset", "offset", 3, ""},
	{"FetchRel", "count", "count", 4, ""},
}

var lenientPrefixes = []string{"Type", "Version", "Execution", "Expression.Literal", "RelCommon.Hint", "ReadRel.LocalFiles.FileOrFiles", "extensions.", "google."}

var planSchema = sync.OnceValue(func() *schema {
	all := map[string]*schema{}
	root := describe(new(substraitpb.Plan).ProtoReflect().Descriptor(), all)
	root.lenient = true
	for _, removed := range removedFields {
		f := &field{name: removed.name, jsonName: removed.jsonName}
		if removed.repeatedMessage != "" {
			f.kind, f.repeated, f.message = messageField, true, all[removed.repeatedMessage]
		}
		all[removed.from].add(f, removed.number)
	}
	return root
})

func describe(descriptor protoreflect.MessageDescriptor, all map[string]*schema) *schema {
	name := strings.TrimPrefix(string(descriptor.FullName()), "substrait.")
	if all[name] != nil {
		return all[name]
	}
	s := &schema{name: name, byName: map[string]*field{}, byNumber: map[protowire.Number]*field{}}
	all[name] = s
	for _, prefix := range lenientPrefixes {
		s.lenient = s.lenient || strings.HasPrefix(name, prefix)
	}
	if strings.HasPrefix(name, "google.") {
		return s // The JSON of an Any has the fields of whatever it holds.
	}
	for i := range descriptor.Fields().Len() {
		d := descriptor.Fields().Get(i)
		f := &field{name: string(d.Name()), jsonName: d.JSONName(), repeated: d.IsList()}
		if oneof := d.ContainingOneof(); oneof != nil {
			f.oneof = string(oneof.Name())
		}
		switch kind := d.Kind(); {
		case kind == protoreflect.MessageKind && d.Name() != "optimization": // It was not always a list.
			f.kind, f.message = messageField, describe(d.Message(), all)
		case strings.HasPrefix(name, "Expression.Literal"): // No literal's value is ever read.
		case kind == protoreflect.StringKind:
			f.kind = textField
		case kind == protoreflect.BoolKind && !s.lenient:
			f.kind = boolField
		case kind == protoreflect.Int32Kind || kind == protoreflect.Uint32Kind:
			f.kind = integerField
		case kind == protoreflect.EnumKind && !s.lenient:
			f.kind, f.enum = enumField, d.Enum().Values()
		}
		s.add(f, d.Number())
	}
	return s
}

func (s *schema) add(f *field, number protowire.Number) {
	s.byName[f.name], s.byName[f.jsonName], s.byNumber[number] = f, f, f
}
