package replay

import (
	"maps"
	"slices"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
)

// maxAbsent bounds the memory of OIDs that the server did not know.
const maxAbsent = 10_000

// A Table is one state of a relation. It does not change once it is in a catalog.
type Table struct {
	catalog.Snapshot
	// Attributes counts its columns, dropped ones included.
	Attributes int
	// Parents are the tables that it inherits from directly, other than as a partition.
	Parents []pgtree.OID `json:",omitempty"`
	// References are the tables that its foreign keys point to.
	References []pgtree.OID `json:",omitempty"`

	// Announced says that the store has been sent a put for it.
	Announced bool `json:",omitempty"`
	// Scratch belongs to a temporary table.
	Scratch scratch `json:",omitzero"`

	lowerable  *pgtree.Table
	definition *pgtree.Tree
}

// view returns the definition of a plain view, or nil.
func (t *Table) view() *pgtree.Tree {
	if t.definition == nil && t.Kind == "v" {
		t.definition, _ = pgtree.Parse(t.Definition) // Lowering gives the gap for one that cannot be read.
	}
	return t.definition
}

// calls returns the functions that a statement may call by naming the relation.
func (t *Table) calls(writes bool) (functions []pgtree.OID) {
	if t.view() != nil {
		functions = t.view().Functions()
	}
	for _, d := range t.Defaults {
		if writes {
			functions = append(functions, d.Calls)
		}
	}
	return functions
}

func (t *Table) snapshot() *catalog.Snapshot {
	if t == nil {
		return nil
	}
	return &t.Snapshot
}

// changes are new states by OID. A nil one is a drop.
type changes struct {
	Tables    map[pgtree.OID]*Table    `json:",omitempty"`
	Functions map[pgtree.OID]*Function `json:",omitempty"`
}

func newChanges() changes {
	return changes{Tables: map[pgtree.OID]*Table{}, Functions: map[pgtree.OID]*Function{}}
}

// index holds what can be derived from a State.
type index struct {
	byName    map[string][]pgtree.OID
	byRowType map[pgtree.OID]pgtree.OID
	// uncommitted is each session's pending DDL, which only it can see.
	uncommitted map[string]changes
	// functionsByName has each name that a function has had, committed or not.
	functionsByName map[string][]pgtree.OID
	absent          map[pgtree.OID]bool
	// links are what the server has said of sequences and types, which no note describes.
	links map[pgtree.OID]catalog.Link
}

func (r *Replayer) buildIndex() {
	r.index = index{byName: map[string][]pgtree.OID{}, absent: map[pgtree.OID]bool{}}
	r.functionsByName, r.byRowType = map[string][]pgtree.OID{}, map[pgtree.OID]pgtree.OID{}
	r.links = map[pgtree.OID]catalog.Link{}
	r.commit(changes{Tables: r.Tables, Functions: r.Functions})
	if r.FilledFrom == nil {
		r.FilledFrom = map[string][]string{}
	}
	for id, s := range r.Sessions {
		if s.r, s.id = r, id; s.Running != nil && s.Running.Text != "" {
			s.Running.Command = command.Parse(s.Running.Text) // The state has only a part of it.
		}
	}
	r.indexPending()
}

func (r *Replayer) indexPending() {
	r.uncommitted = map[string]changes{}
	for _, d := range r.Pending {
		r.overlay(d)
	}
	r.epoch++
}

func (r *Replayer) overlay(d *definition) {
	own, ok := r.uncommitted[d.Session]
	if !ok {
		own = newChanges()
		r.uncommitted[d.Session] = own
	}
	maps.Copy(own.Tables, d.Tables)
	maps.Copy(own.Functions, d.Functions)
	r.indexFunctions(d.Functions)
	r.epoch++
}

func (r *Replayer) indexFunctions(functions map[pgtree.OID]*Function) {
	for oid, f := range functions {
		if f != nil && !slices.Contains(r.functionsByName[f.Name], oid) {
			r.functionsByName[f.Name] = append(r.functionsByName[f.Name], oid)
		}
	}
}

// commit makes changes visible to every session.
func (r *Replayer) commit(c changes) {
	for oid, t := range c.Tables {
		if old := r.Tables[oid]; old != nil {
			r.byName[old.Name] = slices.DeleteFunc(r.byName[old.Name], func(o pgtree.OID) bool { return o == oid })
			delete(r.byRowType, old.RowType)
			if len(r.byName[old.Name]) == 0 {
				delete(r.byName, old.Name)
			}
		}
		if t == nil {
			delete(r.Tables, oid)
			delete(r.Histories, oid)
			continue
		}
		r.Tables[oid] = t
		r.byName[t.Name], r.byRowType[t.RowType] = append(r.byName[t.Name], oid), oid
		r.IDs.Highest = max(r.IDs.Highest, oid)
	}
	for oid, f := range c.Functions {
		if r.Functions[oid] = f; f == nil {
			delete(r.Functions, oid)
		}
	}
	r.indexFunctions(c.Functions)
	r.epoch++
}

func (r *Replayer) lowerable(t *Table) *pgtree.Table {
	if t.lowerable == nil {
		t.lowerable = r.Identity.Table(&t.Snapshot)
		t.lowerable.Relation.ID = r.RelationID(t.OID)
		t.lowerable.Contents = t.Scratch.Contents
	}
	return t.lowerable
}

// mayAsk reports whether to ask the server about an OID, which is done once.
func (r *Replayer) mayAsk(oid pgtree.OID) bool {
	if oid < pgtree.FirstUserOID || r.absent[oid] || r.err != nil {
		return false
	}
	if len(r.absent) >= maxAbsent {
		clear(r.absent)
	}
	r.absent[oid] = true
	return true
}
