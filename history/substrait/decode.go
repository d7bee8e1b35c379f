package substrait

import (
	"errors"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"headwater/history/internal/wire"
	"headwater/lineage"
)

func decodeJSON(data []byte) *message {
	d := jsonDecoder{Decoder: wire.NewDecoder(data), data: data}
	defer d.Release()
	root := &message{schema: planSchema()}
	d.object(root)
	d.End()
	if err, failed := errors.AsType[*lineage.RejectError](d.Err()); failed {
		panic(rejection{err})
	}
	return root
}

type jsonDecoder struct {
	*wire.Decoder
	builder
	data []byte
}

func (d *jsonDecoder) object(m *message) {
	start := d.Offset()
	for more := d.Open('{', "an object"); more; more = d.More('}') {
		key := d.Key()
		switch f := m.schema.byName[string(key)]; {
		case d.Failed() || d.Null():
		case f == nil:
			m.unknown(string(key))
			d.Skip()
		case f.kind == ignoredField:
			d.ignore(m, f)
			d.Skip()
		case f.repeated:
			for more := d.Open('[', "a list"); more; more = d.More(']') {
				d.value(m, f)
			}
		default:
			d.value(m, f)
		}
	}
	m.raw = d.data[start:d.Offset()]
}

func (d *jsonDecoder) value(m *message, f *field) {
	start := d.Offset()
	switch quoted := d.Peek() == '"'; {
	case f.kind == messageField:
		d.object(d.child(m, f))
	case f.kind == textField || f.kind == enumField && quoted:
		d.add(m, member{field: f, text: d.Name()})
	case f.kind == boolField:
		if d.Bool() {
			d.add(m, member{field: f, number: 1})
		}
	case quoted:
		number, err := strconv.ParseInt(d.Name(), 10, 64)
		if err != nil {
			d.Seek(start)
			d.Expected("an integer")
		}
		d.add(m, member{field: f, number: number})
	default:
		d.add(m, member{field: f, number: d.Int()})
	}
}

func decodeProtobuf(data []byte) *message {
	root := &message{schema: planSchema()}
	new(builder).protobuf(root, data)
	return root
}

func (b *builder) protobuf(m *message, data []byte) {
	for m.raw = data; len(data) > 0; {
		number, wireType, tagSize := protowire.ConsumeTag(data)
		size := -1
		if tagSize > 0 && wireType != protowire.StartGroupType {
			size = protowire.ConsumeFieldValue(number, wireType, data[tagSize:])
		}
		if size < 0 {
			m.reject("is cut short or is not protobuf: expected a serialized %s", m.schema.name)
		}
		value := data[tagSize : tagSize+size]
		data = data[tagSize+size:]

		f := m.schema.byNumber[number]
		if wireType == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		switch delimited := wireType == protowire.BytesType; {
		case f == nil:
			m.unknown(number)
		case f.kind == ignoredField:
			b.ignore(m, f)
		case f.kind == messageField && delimited:
			b.protobuf(b.child(m, f), value)
		case f.kind == textField && delimited:
			b.add(m, member{field: f, text: string(value)})
		case f.kind >= integerField && (wireType == protowire.VarintType || delimited && f.repeated):
			b.varints(m, f, value)
		default:
			m.rejectField(f.name, "has wire type %d: expected the type that Substrait gives this field", wireType)
		}
	}
}

func (b *builder) varints(m *message, f *field, data []byte) {
	for len(data) > 0 {
		number, size := protowire.ConsumeVarint(data)
		if size < 0 {
			m.rejectField(f.name, "is cut short: expected an integer")
		}
		b.add(m, member{field: f, number: int64(number)})
		data = data[size:]
	}
}
