// Package worktables tells which of the tables that a statement reads its own session has filled.
//
//	TRUNCATE buffer;
//	INSERT INTO buffer SELECT ssn FROM staff;
//	INSERT INTO payroll SELECT v FROM buffer;  -- buffer is a work table, with one fill
//
// With that, the store knows that what a later load puts into buffer never reaches payroll.
package worktables

import (
	"maps"
	"slices"

	"headwater/history"
	"headwater/lineage"
)

// Past these bounds a table counts as an ordinary one, which can only add edges. They
// keep a loop between two tables from making new fills for ever.
const (
	maxFills = 64
	maxDepth = 32
)

// maxNames bounds the names that are remembered to be those of work tables.
const maxNames = 50_000

// A Tracker has an entry for each live table that has been created or written. The
// zero Tracker is ready to use. Its JSON is part of capture's state.
type Tracker struct {
	Tables map[lineage.ID]*table `json:",omitempty"`
	// Names are those under which a table has been read as a work table.
	Names map[string]bool `json:",omitempty"`
}

// A table says who has written one table since it was last emptied.
type table struct {
	Name    string
	Session string   `json:",omitempty"`
	Fills   []string `json:",omitempty"`
	// Depth is the most work tables that its rows have passed through.
	Depth int `json:",omitempty"`
	// Ordinary says that it is no session's work table until it is emptied again.
	Ordinary bool `json:",omitempty"`
}

// Observe sets the event's WorkTables. It must be given each event once, in the order
// in which the statements ran, with the session whose statement it came from.
// extracted is the lineage of its plan, or nil if it has none that the consumer would take.
func (t *Tracker) Observe(session string, event *history.Event, extracted *lineage.QueryLineage) {
	if event.Failed {
		return
	}
	for i := range event.Catalog {
		t.observeChange(&event.Catalog[i])
	}
	if extracted == nil || extracted.Kind == lineage.CreateView {
		return
	}
	work, depth := t.workTablesOf(session, extracted)
	event.WorkTables = work
	for i := range extracted.Targets {
		t.observeWrite(session, &extracted.Targets[i], work, depth)
	}
}

// Undo takes back what was observed of a table. Whose rows it then holds is unknown.
func (t *Tracker) Undo(id lineage.ID) {
	if known := t.Tables[id]; known != nil {
		*known = table{Name: known.Name, Ordinary: true}
	}
}

// Keep forgets the tables that are not live.
func (t *Tracker) Keep(isLive func(lineage.ID) bool) {
	maps.DeleteFunc(t.Tables, func(id lineage.ID, _ *table) bool { return !isLive(id) })
}

// IsEmpty reports whether nothing has been written to a table since it was emptied.
func (t *Tracker) IsEmpty(id lineage.ID) bool {
	known := t.Tables[id]
	return known != nil && !known.Ordinary && len(known.Fills) == 0
}

// HasServed reports whether a table of this name has been a work table, which other loads may fill in turn.
// With too many names to remember, any may have been.
func (t *Tracker) HasServed(relation *lineage.Relation) bool {
	return t.Names[relation.QualifiedName()] || len(t.Names) >= maxNames
}

func (t *Tracker) observeChange(change *lineage.CatalogChange) {
	known := t.Tables[change.Relation.ID]
	switch {
	case known == nil:
	case change.Op != lineage.Put:
		delete(t.Tables, change.Relation.ID)
	case known.Name != change.Relation.QualifiedName():
		// A table that is swapped in by renaming is a rebuild, whoever filled it.
		*known = table{Name: change.Relation.QualifiedName(), Ordinary: true}
	}
}

// workTablesOf also returns the depth of what the statement writes.
func (t *Tracker) workTablesOf(session string, l *lineage.QueryLineage) (work []lineage.WorkTable, depth int) {
	for i := range l.Targets {
		target := &l.Targets[i]
		for j := range target.Sources {
			source := &target.Sources[j].Relation
			known := t.Tables[source.ID]
			if known == nil || known.Session != session || len(known.Fills) == 0 ||
				source.SameObject(&target.Relation) || lineage.FillsOf(source, work) != nil {
				continue
			}
			work = append(work, lineage.WorkTable{ID: source.ID, Fills: slices.Sorted(slices.Values(known.Fills))})
			depth = max(depth, known.Depth+1)
			if t.Names == nil {
				t.Names = map[string]bool{}
			}
			if len(t.Names) < maxNames {
				t.Names[known.Name] = true
			}
		}
	}
	return work, depth
}

func (t *Tracker) observeWrite(session string, target *lineage.Target, work []lineage.WorkTable, depth int) {
	if !target.Relation.HasIDAddress() {
		return
	}
	known := t.Tables[target.Relation.ID]
	if known == nil || target.Retires {
		if t.Tables == nil {
			t.Tables = map[lineage.ID]*table{}
		}
		known = &table{Name: target.Relation.QualifiedName()}
		t.Tables[target.Relation.ID] = known
	}
	onlyEmpties := target.Retires && len(target.Sources) == 0
	if onlyEmpties || known.Ordinary {
		return
	}
	if fill := target.Fill(work); !slices.Contains(known.Fills, fill) {
		known.Fills = append(known.Fills, fill)
	}
	isShared := known.Session != "" && known.Session != session
	known.Session, known.Depth = session, max(known.Depth, depth)
	if isShared || len(known.Fills) > maxFills || known.Depth > maxDepth {
		*known = table{Name: known.Name, Ordinary: true}
	}
}
