package pgstore

import (
	"encoding/binary"
	"errors"

	"headwater/lineage"
)

// stateVersion leads _object.state. A new layout takes a new number, and the older
// ones must stay readable. Version 2 adds to the end of version 1.
const stateVersion = 2

// encodeState writes an object's clocks. shown is a hash of the rest of its row,
// by which a writer sees that only the clocks have moved.
func (o *object) encodeState(shown key) []byte {
	f := append(make(fields, 0, 384+24*(len(o.stated)+len(o.mentioned))), stateVersion)
	f = f.key(shown).text(o.tenant).text(o.namespace).text(string(o.id))
	f = f.text(o.name.catalog).text(o.name.database).text(o.name.name).text(string(o.name.kind)).key(o.name.key)
	f = f.flag(o.isAlias).flag(o.holdsName).flag(o.dropped).flag(o.name.stated)
	f = f.columnSet(&o.columnSet).text(string(o.name.at)).text(string(o.livedAt))

	if f = f.flag(o.missing).flag(o.firm != nil); o.firm != nil {
		f = f.columnSet(o.firm)
	}
	return f.past(&o.objectPast)
}

func (f fields) columnSet(s *columnSet) fields {
	f = f.columns(s.stated).text(string(s.statedAt))

	// Columns mostly share a stamp. Stamps come last, as they are what changes.
	stamps, numbers := []stamp{}, map[stamp]int{}
	f = f.number(len(s.mentioned))
	number := 0
	for i, m := range s.mentioned {
		if i == 0 || m.at != s.mentioned[i-1].at {
			var known bool
			if number, known = numbers[m.at]; !known {
				number, numbers[m.at] = len(stamps), len(stamps)
				stamps = append(stamps, m.at)
			}
		}
		f = f.text(m.Name).text(string(m.ID)).flag(m.Masked).number(m.position).number(number)
	}
	return f.stamps(stamps)
}

func (f fields) stamps(stamps []stamp) fields {
	f = f.number(len(stamps))
	for _, at := range stamps {
		f = f.text(string(at))
	}
	return f
}

func (f fields) past(p *objectPast) fields {
	for _, list := range [][]keyedStamp{p.names, p.scopeMarks} {
		f = f.number(len(list))
		for _, k := range list {
			f = f.text(k.key).text(string(k.at))
		}
	}
	f = f.columns(p.formerColumns).number(len(p.copies))
	for _, c := range p.copies {
		f = f.text(string(c.from)).text(string(c.to)).text(c.fromName)
	}
	return f.stamps(p.rebuilds).text(string(p.rebuiltBefore)).text(string(p.seenAt))
}

var errBadState = errors.New("an object's stored state is damaged")

func (o *object) decodeState(state []byte) (shown key, err error) {
	r := fieldReader{raw: state, whole: string(state)}
	version := r.number()
	if version < 1 || version > stateVersion {
		return key{}, errBadState
	}
	shown = r.key()
	o.tenant, o.namespace, o.id = r.text(), r.text(), lineage.ID(r.text())
	o.name = objectName{
		catalog: r.text(), database: r.text(), name: r.text(), kind: lineage.Kind(r.text()), key: r.key(),
	}
	o.isAlias, o.holdsName, o.dropped, o.name.stated = r.flag(), r.flag(), r.flag(), r.flag()
	o.columnSet = r.columnSet()
	o.name.at, o.livedAt = r.stamp(), r.stamp()
	if version == 1 {
		o.inferPast()
	} else {
		o.missing = r.flag()
		if r.flag() {
			o.firm = new(r.columnSet())
		}
		o.objectPast = r.past()
	}
	if r.failed || r.next != len(state) {
		return key{}, errBadState
	}
	return shown, nil
}

// inferPast gives an object of version 1 as much of a past as its clocks tell.
func (o *object) inferPast() {
	o.seenAt = max(o.name.at, o.livedAt)
	for _, m := range o.mentioned {
		o.seenAt = max(o.seenAt, m.at)
	}
	if o.id != "" && o.name.name != "" {
		o.rememberName(o.name.key, o.name.at)
	}
}

func (r *fieldReader) columnSet() columnSet {
	s := columnSet{stated: readList(r, r.column), statedAt: r.stamp()}
	s.mentioned = make([]stampedColumn, r.count())
	numbers := make([]int, len(s.mentioned))
	for i := range s.mentioned {
		s.mentioned[i].Column, s.mentioned[i].position, numbers[i] = r.column(), r.number(), r.number()
	}
	stamps := readList(r, r.stamp)
	for i, number := range numbers {
		if number >= len(stamps) {
			r.failed = true
			break
		}
		s.mentioned[i].at = stamps[number]
	}
	return s
}

func (r *fieldReader) past() objectPast {
	keyed := func() keyedStamp { return keyedStamp{r.text(), r.stamp()} }
	return objectPast{
		names:         readList(r, keyed),
		scopeMarks:    readList(r, keyed),
		formerColumns: readList(r, r.column),
		copies: readList(r, func() columnCopy {
			return columnCopy{from: lineage.ID(r.text()), to: lineage.ID(r.text()), fromName: r.text()}
		}),
		rebuilds:      readList(r, r.stamp),
		rebuiltBefore: r.stamp(),
		seenAt:        r.stamp(),
	}
}

func readList[T any](r *fieldReader, item func() T) []T {
	list := make([]T, r.count())
	for i := range list {
		list[i] = item()
	}
	return list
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

func (r *fieldReader) stamp() stamp { return stamp(r.text()) }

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
