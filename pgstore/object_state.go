package pgstore

import (
	"encoding/binary"
	"errors"

	"headwater/lineage"
)

// stateVersion leads _object.state. A new layout takes a new number, and this
// one must stay readable.
const stateVersion = 1

// encodeState writes an object's clocks. shown is a hash of the rest of its row,
// by which a writer sees that only the clocks have moved.
func (o *object) encodeState(shown key) []byte {
	f := append(make(fields, 0, 256+24*(len(o.stated)+len(o.mentioned))), stateVersion)
	f = f.key(shown).text(o.tenant).text(o.namespace).text(string(o.id))
	f = f.text(o.name.catalog).text(o.name.database).text(o.name.name).text(string(o.name.kind)).key(o.name.key)
	f = f.flag(o.isAlias).flag(o.holdsName).flag(o.dropped).flag(o.name.stated)
	f = f.columns(o.stated).text(string(o.statedAt))

	// Columns mostly share a stamp. Stamps come last, as they are what changes.
	stamps, numbers := []stamp{}, map[stamp]int{}
	f = f.number(len(o.mentioned))
	number := 0
	for i, m := range o.mentioned {
		if i == 0 || m.at != o.mentioned[i-1].at {
			var known bool
			if number, known = numbers[m.at]; !known {
				number, numbers[m.at] = len(stamps), len(stamps)
				stamps = append(stamps, m.at)
			}
		}
		f = f.text(m.Name).text(string(m.ID)).flag(m.Masked).number(m.position).number(number)
	}
	f = f.number(len(stamps))
	for _, at := range stamps {
		f = f.text(string(at))
	}
	return f.text(string(o.name.at)).text(string(o.livedAt))
}

var errBadState = errors.New("an object's stored state is damaged")

func (o *object) decodeState(state []byte) (shown key, err error) {
	r := fieldReader{raw: state, whole: string(state)}
	if r.number() != stateVersion {
		return key{}, errBadState
	}
	shown = r.key()
	o.tenant, o.namespace, o.id = r.text(), r.text(), lineage.ID(r.text())
	o.name = objectName{catalog: r.text(), database: r.text(), name: r.text(), kind: lineage.Kind(r.text()), key: r.key()}
	o.isAlias, o.holdsName, o.dropped, o.name.stated = r.flag(), r.flag(), r.flag(), r.flag()
	o.stated = make([]lineage.Column, r.count())
	for i := range o.stated {
		o.stated[i] = r.column()
	}
	o.statedAt = stamp(r.text())

	o.mentioned = make([]stampedColumn, r.count())
	numbers := make([]int, len(o.mentioned))
	for i := range o.mentioned {
		o.mentioned[i].Column, o.mentioned[i].position, numbers[i] = r.column(), r.number(), r.number()
	}
	stamps := make([]stamp, r.count())
	for i := range stamps {
		stamps[i] = stamp(r.text())
	}
	for i, number := range numbers {
		if number >= len(stamps) {
			return key{}, errBadState
		}
		o.mentioned[i].at = stamps[number]
	}
	o.name.at, o.livedAt = stamp(r.text()), stamp(r.text())
	if r.failed || r.next != len(state) {
		return key{}, errBadState
	}
	return shown, nil
}

// A fieldReader reads fields back. Its strings are slices of one copy.
type fieldReader struct {
	raw    []byte
	whole  string
	next   int
	failed bool
}

func (r *fieldReader) number() int {
	n, size := binary.Uvarint(r.raw[r.next:])
	if size <= 0 || n > 1<<30 {
		r.failed = true
		return 0
	}
	r.next += size
	return int(n)
}

// count reads how many items follow, each of which takes at least a byte.
func (r *fieldReader) count() int {
	n := r.number()
	if n > len(r.raw)-r.next {
		r.failed = true
		return 0
	}
	return n
}

func (r *fieldReader) text() string {
	size := r.count()
	r.next += size
	return r.whole[r.next-size : r.next]
}

func (r *fieldReader) flag() bool { return r.number() != 0 }

func (r *fieldReader) key() (k key) {
	size := copy(k[:], r.raw[r.next:])
	r.next += size
	r.failed = r.failed || size < len(k)
	return k
}

func (r *fieldReader) column() lineage.Column {
	return lineage.Column{Name: r.text(), ID: lineage.ID(r.text()), Masked: r.flag()}
}
