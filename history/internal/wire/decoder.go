package wire

import (
	"slices"
	"strings"
	"sync"

	"headwater/history/plan"
	"headwater/lineage"
)

// A Decoder reads plans, relations and catalog changes. It checks their shape,
// and leaves their meaning to the Check and Validate methods.
type Decoder struct {
	Cursor
	// Lists grow on these stacks, and are allocated once their length is known.
	columns  []lineage.Column
	bindings []plan.Binding
	items    []plan.Item
	values   []plan.Value
	exprs    []plan.Expr
	nodes    []*plan.Node
}

var decoders = sync.Pool{New: func() any { return new(Decoder) }}

// NewDecoder returns a decoder of data. Nothing that it decodes refers to data.
func NewDecoder(data []byte) *Decoder {
	d := decoders.Get().(*Decoder)
	d.Reset(data)
	return d
}

// Release gives d up for reuse, unless a huge record may have bloated it.
func (d *Decoder) Release() {
	if len(d.data) <= 1<<20 {
		d.Reset(nil)
		decoders.Put(d)
	}
}

// An Object iterates over the members of a JSON object. A null member counts as absent.
type Object struct {
	c      *Cursor
	fields []string
	start  int
	opened bool
	seen   uint32
	// lenient ignores unknown fields, which are otherwise refused.
	lenient bool
	// Field is the name of the member whose value comes next.
	Field string
}

// Object starts on an object that has only the given fields.
func (c *Cursor) Object(fields []string) Object {
	return Object{c: c, fields: fields, start: c.Offset()}
}

// OpenObject starts on an object whose other fields are ignored.
func (c *Cursor) OpenObject(fields []string) Object {
	return Object{c: c, fields: fields, start: c.Offset(), lenient: true}
}

// Next moves to the next known member. The caller must then read its value.
func (o *Object) Next() bool {
	for o.advance() {
		key := o.c.Key()
		i := 0
		for i < len(o.fields) && o.fields[i] != string(key) {
			i++
		}
		switch {
		case i == len(o.fields) && o.lenient:
			o.c.Skip()
		case i == len(o.fields):
			o.c.Fail(o.c.Offset(), lineage.Invalidf("", "is an unknown field: expected one of %s", strings.Join(o.fields, ", ")))
		case o.seen&(1<<i) != 0:
			o.c.Fail(o.c.Offset(), lineage.Invalidf("", "appears twice: expected each field once"))
		case o.fields[i] == "literal" || !o.c.Null(): // A literal may well be null.
			o.seen |= 1 << i
			o.Field = o.fields[i]
			return true
		}
	}
	return false
}

func (o *Object) advance() bool {
	if o.opened {
		return o.c.More('}')
	}
	o.opened = true
	return o.c.Open('{', "an object")
}

// Has reports whether Next has met the field.
func (o *Object) Has(field string) bool { return o.seen&(1<<slices.Index(o.fields, field)) != 0 }

// Require fails unless Next has met the field.
func (o *Object) Require(field, expected string) {
	if !o.Has(field) {
		o.c.Fail(o.start, lineage.Invalidf("/"+field, "is missing: expected %s", expected))
	}
}
