package pgstore_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"headwater/lineage"
)

// A warehouse runs random loads on tables that hold, in place of values, the columns
// that those values have been in. So it knows what flowed, and has no idea of a bridge.
type warehouse struct {
	t       *rapid.T
	tables  map[string]*table
	ids     int
	session int
	loads   []load
	history []lineage.Statement
	log     []string
}

type table struct {
	id      lineage.ID
	name    string
	columns []*column
	// definition is a view's.
	definition *load
	// session has filled it with fills since it was last emptied. It is -1 once that is several.
	session int
	fills   []string
}

type column struct {
	lineage.Column
	holds map[marker]bool
}

// A marker is a column that a value has been in, with the name that its table had then.
type marker struct {
	table  *table
	column *column
	name   string
}

// A load is a statement that can run again. It goes by names, as SQL does.
type load struct {
	target string
	pairs  []loadPair
}

type loadPair struct{ table, from, to string }

var tableNames, columnNames = []string{"a", "b", "c", "d", "e"}, []string{"x", "y"}

func runWarehouse(t *rapid.T) *warehouse {
	w := &warehouse{t: t, tables: map[string]*table{}, session: 1}
	for _, name := range tableNames[:3] {
		w.tell(nil, w.create(name, nil).put())
	}
	steps := []func(){
		w.insert, w.insert, w.insert, w.insert, w.repeat, w.repeat, w.truncate, w.truncate, w.reload, w.drop, w.recreate,
		w.recreate, w.swap, w.createView, w.rename, w.replaceColumn, w.update, w.reconnect,
	}
	for range choose(t, 6, 12, 18, 24) {
		choose(t, steps...)()
	}
	return w
}

func (w *warehouse) say(format string, args ...any) {
	w.log = append(w.log, fmt.Sprintf(format, args...))
}

func (w *warehouse) tell(l *lineage.QueryLineage, changes ...lineage.CatalogChange) *lineage.Statement {
	n := len(w.history)
	w.history = append(w.history, lineage.Statement{
		Tenant: lineage.Default, Order: lineage.Order{Time: time.Unix(int64(n/2), 0), Sequence: int64(n % 2), QueryID: fmt.Sprint("q", n)},
		Details: lineage.Details{Origin: lineage.FromCapture, FollowValues: true}, Lineage: l, Catalog: changes,
	})
	return &w.history[n]
}

func (w *warehouse) newColumn(name string) *column {
	w.ids++
	return &column{lineage.Column{Name: name, ID: lineage.ID(fmt.Sprint(w.ids))}, map[marker]bool{}}
}

func (w *warehouse) create(name string, definition *load) *table {
	w.ids++
	created := &table{id: lineage.ID(fmt.Sprint(w.ids)), name: name, definition: definition}
	for _, name := range columnNames {
		created.columns = append(created.columns, w.newColumn(name))
	}
	w.tables[name] = created
	return created
}

func (t *table) relation() lineage.Relation {
	r := lineage.Relation{Namespace: "n", Name: t.name, ID: t.id}
	if t.definition != nil {
		r.Kind = lineage.View
	}
	for _, c := range t.columns {
		r.Columns = append(r.Columns, c.Column)
	}
	return r
}

func (t *table) put() lineage.CatalogChange {
	return lineage.CatalogChange{Op: lineage.Put, Relation: t.relation()}
}

func (t *table) column(name string) *column { return t.columns[slices.Index(columnNames, name)] }

// pick returns a live table that is no view, or nil.
func (w *warehouse) pick() *table {
	if picked := w.tables[choose(w.t, tableNames...)]; picked != nil && picked.definition == nil {
		return picked
	}
	return nil
}

func (w *warehouse) drawLoad(target string) load {
	l := load{target: target}
	for range choose(w.t, 1, 1, 2, 3) {
		p := loadPair{choose(w.t, tableNames...), choose(w.t, columnNames...), choose(w.t, columnNames...)}
		if p.table != target && w.tables[p.table] != nil && !slices.Contains(l.pairs, p) {
			l.pairs = append(l.pairs, p)
		}
	}
	return l
}

// read returns what a column shows now.
func (w *warehouse) read(t *table, name string) map[marker]bool {
	c := t.column(name)
	found := maps.Clone(c.holds)
	found[marker{t, c, t.name}] = true
	if t.definition != nil {
		for _, p := range t.definition.pairs {
			if p.to == name {
				maps.Copy(found, w.read(w.tables[p.table], p.from))
			}
		}
	}
	return found
}

// run moves values into target, and tells of it as capture would.
func (w *warehouse) run(l load, target *table, kind lineage.EdgeKind) {
	w.say("%s %s#%s %v", kind, target.name, target.id, l.pairs)
	written := lineage.Target{Relation: target.relation(), Retires: kind != lineage.DML}
	var work []lineage.WorkTable
	arriving := make([]map[marker]bool, len(l.pairs))
	for i, p := range l.pairs {
		source := w.tables[p.table]
		arriving[i] = w.read(source, p.from)
		at := slices.IndexFunc(written.Sources, func(s lineage.Source) bool { return s.Relation.ID == source.id })
		if at < 0 {
			at, written.Sources = len(written.Sources), append(written.Sources, lineage.Source{Relation: source.relation()})
			if source != target && source.session == w.session && kind != lineage.CreateView {
				work = append(work, lineage.WorkTable{ID: source.id, Fills: slices.Clone(source.fills)})
			}
		}
		written.Sources[at].Columns = append(written.Sources[at].Columns, lineage.ColumnEdge{Source: p.from, Target: p.to, Flow: lineage.Identity})
	}
	statement := w.tell(&lineage.QueryLineage{Kind: kind, Targets: []lineage.Target{written}, ViewsBindIDs: true, FollowRebuilds: true})
	statement.WorkTables = work
	if kind != lineage.DML {
		statement.Catalog = []lineage.CatalogChange{target.put()}
	}
	if kind == lineage.CreateView || len(l.pairs) == 0 {
		return
	}
	for i, p := range l.pairs {
		maps.Copy(target.column(p.to).holds, arriving[i])
	}
	if target.fills = append(target.fills, written.Fill(work)); target.session == 0 {
		target.session = w.session
	} else if target.session != w.session {
		target.session = -1
	}
}

func (w *warehouse) insert() {
	if target := w.pick(); target != nil {
		w.loads = append(w.loads, w.drawLoad(target.name))
		w.run(w.loads[len(w.loads)-1], target, lineage.DML)
	}
}

func (w *warehouse) repeat() {
	if len(w.loads) == 0 {
		return
	}
	l := choose(w.t, w.loads...)
	target := w.tables[l.target]
	if target != nil && target.definition == nil && !slices.ContainsFunc(l.pairs, func(p loadPair) bool { return w.tables[p.table] == nil }) {
		w.run(l, target, lineage.DML)
	}
}

func (w *warehouse) update() {
	if target := w.pick(); target != nil {
		from := choose(w.t, 0, 1)
		w.loads = append(w.loads, load{target.name, []loadPair{{target.name, columnNames[from], columnNames[1-from]}}})
		w.run(w.loads[len(w.loads)-1], target, lineage.DML)
	}
}

func (w *warehouse) truncate() {
	if target := w.pick(); target != nil {
		w.say("truncate %s", target.name)
		for _, c := range target.columns {
			clear(c.holds)
		}
		target.session, target.fills = 0, nil
		w.tell(&lineage.QueryLineage{Kind: lineage.DML, Targets: []lineage.Target{{Relation: target.relation(), Retires: true}}})
	}
}

func (w *warehouse) reload() {
	w.truncate()
	w.repeat()
}

// remove drops a table, and with it the views on it.
func (w *warehouse) remove(t *table) {
	for _, name := range tableNames {
		view := w.tables[name]
		if view != nil && view.definition != nil && slices.ContainsFunc(view.definition.pairs, func(p loadPair) bool { return p.table == t.name }) {
			w.remove(view)
		}
	}
	w.say("drop %s", t.name)
	delete(w.tables, t.name)
	w.tell(nil, lineage.CatalogChange{Op: lineage.Drop, Relation: t.relation()})
}

func (w *warehouse) drop() {
	if t := w.tables[choose(w.t, tableNames...)]; t != nil {
		w.remove(t)
	}
}

func (w *warehouse) vacate() string {
	name := choose(w.t, tableNames...)
	if old := w.tables[name]; old != nil {
		w.remove(old)
	}
	return name
}

func (w *warehouse) recreate() {
	name := w.vacate()
	l := w.drawLoad(name)
	w.run(l, w.create(name, nil), lineage.CTAS)
}

func (w *warehouse) createView() {
	name := w.vacate()
	l := w.drawLoad(name)
	w.run(l, w.create(name, &l), lineage.CreateView)
}

// swap builds a table under another name, perhaps from the one that it replaces.
func (w *warehouse) swap() {
	if old := w.pick(); old != nil {
		l := w.drawLoad("next")
		next := w.create("next", nil)
		w.run(l, next, lineage.CTAS)
		w.remove(old)
		w.move(next, old.name)
	}
}

func (w *warehouse) rename() {
	if t, name := w.pick(), choose(w.t, tableNames...); t != nil && w.tables[name] == nil && !w.isViewed(t) {
		w.move(t, name)
	}
}

func (w *warehouse) move(t *table, name string) {
	w.say("rename %s to %s", t.name, name)
	delete(w.tables, t.name)
	t.name, t.session, w.tables[name] = name, -1, t
	w.tell(nil, t.put())
}

func (w *warehouse) isViewed(t *table) bool {
	for _, view := range w.tables {
		if view.definition != nil && slices.ContainsFunc(view.definition.pairs, func(p loadPair) bool { return p.table == t.name }) {
			return true
		}
	}
	return false
}

func (w *warehouse) replaceColumn() {
	if t := w.pick(); t != nil && !w.isViewed(t) {
		i := choose(w.t, 0, 1)
		w.say("drop and add %s.%s", t.name, columnNames[i])
		t.columns[i] = w.newColumn(columnNames[i])
		w.tell(nil, t.put())
	}
}

func (w *warehouse) reconnect() {
	w.say("reconnect")
	w.session++
}

// flows returns each pair of live columns, as "a.x c.y", where the second shows values
// that have been in the first. With byName, a table also stands for those that had its name.
func (w *warehouse) flows(byName bool) map[string]bool {
	flows := map[string]bool{}
	for _, t := range w.tables {
		for _, c := range t.columns {
			for m := range w.read(t, c.Name) {
				source, isLive := m.table.name, w.tables[m.table.name] == m.table
				if !isLive {
					source = m.name
				}
				if m.column != c && (isLive && slices.Contains(m.table.columns, m.column) || !isLive && byName) {
					flows[fmt.Sprintf("%s.%s %s.%s", source, m.column.Name, t.name, c.Name)] = true
				}
			}
		}
	}
	return flows
}

func (w *warehouse) String() string { return strings.Join(w.log, "\n") }
