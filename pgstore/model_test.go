package pgstore_test

import (
	"cmp"
	"slices"
	"strconv"

	"headwater/lineage"
)

// A model plays events in their true order, and so needs no clocks. It shares no
// code with the store: this package sees only what the store exports.
type model struct {
	objects  map[address]*modelObject
	everHeld map[address]bool
	facts    []fact
	// followsRevived says that a put revived a source of follow_rebuilds edges after its purge.
	followsRevived bool
}

// An address has an id or a name, and not both.
type address struct{ namespace, id, name string }

type modelObject struct {
	address
	name           address
	kind           lineage.Kind
	live, purged   bool
	changed        bool // by a put or a drop
	namedAt, putAt int
	put, mentioned []modelColumn
	// firm is mentioned without OpenLineage's reports.
	firm []modelColumn
	// rebuiltAt is its last rebuild that retires every origin.
	rebuiltAt  int
	namedSince map[address]int
}

type modelColumn struct {
	lineage.Column
	at int
}

// A fact is one pair, one indirect use, one object edge, or one gap.
type fact struct {
	at                   int
	queryID, handle, gap string
	kind                 lineage.EdgeKind
	flow                 lineage.Flow
	source, target       address
	sourceName           address
	from, to             lineage.Column
	follows              bool
	origin               lineage.Origin
	job                  string
}

func nameOf(r lineage.Relation) address {
	if r.Kind == lineage.Stage {
		return address{namespace: r.Namespace, name: "@" + r.Name}
	}
	return address{namespace: r.Namespace, name: r.Name}
}

func addressOf(r lineage.Relation) address {
	if r.ID == "" || r.Kind == lineage.Stage || r.CatalogType != "" {
		return nameOf(r)
	}
	return address{namespace: r.Namespace, id: string(r.ID)}
}

// columnOf returns how an edge at the given address names a column of r.
func columnOf(r lineage.Relation, at address, name string) lineage.Column {
	for _, c := range r.Columns {
		if c.Name == name && at.id != "" && r.Kind != lineage.View {
			return lineage.Column{Name: name, ID: c.ID}
		}
	}
	return lineage.Column{Name: name}
}

func play(statements []lineage.Statement) *model {
	m := &model{objects: map[address]*modelObject{}, everHeld: map[address]bool{}}
	sorted := slices.SortedFunc(slices.Values(statements), func(a, b lineage.Statement) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.QueryID, b.QueryID))
	})
	for i, s := range sorted {
		if s.Lineage != nil {
			m.write(i+1, s)
		}
		for _, change := range s.Catalog {
			m.change(i+1, change)
		}
		m.forget(func(f fact) bool { return slices.Contains(s.Withdrawn, f.handle) })
	}
	return m
}

func (m *model) forget(f func(fact) bool) { m.facts = slices.DeleteFunc(m.facts, f) }

func (m *model) object(at int, r lineage.Relation) *modelObject {
	a := addressOf(r)
	if m.objects[a] == nil {
		m.objects[a] = &modelObject{address: a, namedSince: map[address]int{}}
	}
	if a.id != "" && r.Name != "" {
		m.everHeld[nameOf(r)] = true
		m.objects[a].namedSince[nameOf(r)] = cmp.Or(m.objects[a].namedSince[nameOf(r)], at)
	}
	return m.objects[a]
}

func columnsAt(at int, r lineage.Relation) (columns []modelColumn) {
	for _, c := range r.Columns {
		c.ID = columnOf(r, addressOf(r), c.Name).ID
		columns = append(columns, modelColumn{c, at})
	}
	return columns
}

func (m *model) mention(at int, r lineage.Relation, origin lineage.Origin) {
	o := m.object(at, r)
	if o.id == "" || !o.changed {
		o.name, o.kind, o.live, o.namedAt = nameOf(r), r.Kind, true, at
	}
	for _, c := range columnsAt(2*at, r) {
		isSame := func(old modelColumn) bool { return old.ID == c.ID && (c.ID != "" || old.Name == c.Name) }
		o.mentioned = append(slices.DeleteFunc(o.mentioned, isSame), c)
		if origin != lineage.FromOpenLineage {
			o.firm = append(slices.DeleteFunc(o.firm, isSame), c)
		}
	}
}

func (m *model) change(at int, c lineage.CatalogChange) {
	r, o := c.Relation, m.object(at, c.Relation)
	o.changed, o.live = true, c.Op == lineage.Put
	switch {
	case c.Op == lineage.Put:
		m.followsRevived = m.followsRevived || o.purged && o.id != ""
		o.name, o.kind, o.namedAt = nameOf(r), r.Kind, at
		if r.Columns != nil {
			o.put, o.putAt = columnsAt(2*at+1, r), 2*at+1 // just after the event's own mentions
			o.mentioned, o.firm = nil, nil
		}
	case c.Op == lineage.Purge || r.Kind == lineage.View || r.Transient:
		o.purged = true
		m.forget(func(f fact) bool {
			return f.at < at && (f.target == o.address || f.source == o.address && !f.follows)
		})
	}
}

func (m *model) write(at int, s lineage.Statement) {
	l := s.Lineage
	for _, t := range l.Targets {
		blank := fact{at: at, queryID: s.QueryID, kind: l.Kind, target: addressOf(t.Relation), follows: l.FollowRebuilds}
		blank.origin, blank.job = s.Origin, s.Job
		retiresAll := (s.Origin == lineage.FromNative || s.Origin == lineage.FromCapture) && s.Evidence != lineage.Unexecuted
		m.forget(func(f fact) bool {
			return t.Retires && f.at < at && f.target == blank.target && (retiresAll || f.origin == s.Origin && f.job == s.Job)
		})
		if t.Retires && retiresAll {
			m.object(at, t.Relation).rebuiltAt = at
		}
		for _, gap := range t.Gaps {
			f := blank
			f.gap, f.to = gap.Reason, columnOf(t.Relation, f.target, gap.Column)
			m.facts = append(m.facts, f)
		}
		for _, source := range t.Sources {
			m.mention(at, source.Relation, s.Origin)
			f := blank
			f.source, f.sourceName, f.handle = addressOf(source.Relation), nameOf(source.Relation), source.Handle
			bothByID := f.source.id != "" && f.target.id != ""
			if f.source == f.target || !bothByID && f.sourceName == nameOf(t.Relation) {
				continue
			}
			if l.Kind == lineage.CreateView && !l.ViewsBindIDs {
				f.source = f.sourceName
			}
			if source.ObjectEdge {
				m.facts = append(m.facts, f)
			}
			for _, use := range source.Indirect {
				f.flow, f.from = use.Flow, columnOf(source.Relation, f.source, use.Source)
				m.facts = append(m.facts, f)
			}
			for _, pair := range source.Columns {
				f.flow, f.from, f.to = pair.Flow, columnOf(source.Relation, f.source, pair.Source), columnOf(t.Relation, f.target, pair.Target)
				m.facts = append(m.facts, f)
			}
		}
		m.mention(at, t.Relation, s.Origin)
	}
}

func number[S ~string](id S) int {
	n, _ := strconv.Atoi(string(id))
	return n
}

// at returns the live object to which an address now leads, or nil.
func (m *model) at(a address) (found *modelObject) {
	if !m.everHeld[a] {
		if o := m.objects[a]; o != nil && o.live {
			return o
		}
		return nil
	}
	for _, o := range m.objects {
		if o.id != "" && o.live && o.name == a &&
			(found == nil || cmp.Or(o.namedAt-found.namedAt, number(o.id)-number(found.id)) > 0) {
			found = o
		}
	}
	return found
}

// holding returns the facts that no rebuild of their target's ID or name has retired.
func (m *model) holding() []fact {
	return slices.DeleteFunc(slices.Clone(m.facts), func(f fact) bool {
		target := m.at(f.target)
		if target == nil || f.at < target.rebuiltAt {
			return true
		}
		byName := m.objects[target.name]
		return byName != nil && m.at(target.name) == target && f.at < byName.rebuiltAt && target.namedSince[target.name] < byName.rebuiltAt
	})
}

func (m *model) columns(o *modelObject) []modelColumn {
	mentionsOf := func(named *modelObject) []modelColumn {
		if o.putAt > 0 {
			return named.firm
		}
		return named.mentioned
	}
	mentioned := slices.Clone(mentionsOf(o))
	if byName := m.objects[o.name]; o.id != "" && byName != nil && m.at(o.name) == o {
		mentioned = slices.Concat(byName.put, mentionsOf(byName), mentioned)
	}
	// Best claim to a name first: having an ID, then being newer.
	slices.Reverse(mentioned)
	slices.SortStableFunc(mentioned, func(a, b modelColumn) int {
		return cmp.Or(min(len(b.ID), 1)-min(len(a.ID), 1), b.at-a.at, number(b.ID)-number(a.ID))
	})
	columns := slices.Clone(o.put)
	for _, c := range mentioned {
		taken := slices.IndexFunc(columns, func(held modelColumn) bool { return held.Name == c.Name || c.ID != "" && held.ID == c.ID })
		if taken < 0 && c.at > o.putAt {
			columns = append(columns, c)
		} else if taken >= 0 && o.id == "" {
			columns[taken].Masked = c.Masked
		}
	}
	return columns
}

// A node is a column of an object, or with no column the object itself.
type node struct {
	*modelObject
	column string
	masked bool
}

func (m *model) node(o *modelObject, captured lineage.Column) (node, bool) {
	if o == nil || captured.Name == "" {
		return node{modelObject: o}, o != nil
	}
	columns := m.columns(o)
	i := slices.IndexFunc(columns, func(c modelColumn) bool { return c.ID != "" && c.ID == captured.ID })
	if i < 0 {
		i = slices.IndexFunc(columns, func(c modelColumn) bool { return c.Name == captured.Name && (c.ID == "" || captured.ID == "") })
	}
	if i < 0 {
		return node{}, false
	}
	return node{o, columns[i].Name, columns[i].Masked}, true
}
