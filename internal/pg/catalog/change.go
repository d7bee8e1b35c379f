package catalog

import (
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// A Change is the difference between two snapshots of one relation, however they
// were come by. Its methods say what the store must be told:
//
//	CREATE VIEW v AS TABLE t         Op is a put of v, and Redefines is true
//	ALTER VIEW v RENAME a TO b       the same, and the views on v are among StaleViews
//	ALTER TABLE p ATTACH PARTITION t no Op, and Move takes t's rows to p
//	DROP TABLE t                     Op is a drop
type Change struct {
	// Old is nil for a new relation, and New for a dropped one.
	Old, New *Snapshot
	// Stored says that the store has been sent a put of Old.
	Stored bool
}

// IsObject reports whether the store has the relation after the change. A partition
// is no object, unless it was one before it was attached.
func (c Change) IsObject() bool { return c.New != nil && (c.Stored || c.New.Root == 0) }

// Op returns the put of New or the drop of Old that the store needs, if it needs one.
func (c Change) Op() (op lineage.CatalogOp, needed bool) {
	if c.New == nil {
		// A statement's mention may have made it an object.
		return lineage.Drop, c.Old != nil && (c.Stored || c.Old.Root == 0)
	}
	if !c.Stored {
		return lineage.Put, c.IsObject()
	}
	renamed := c.Old.Schema != c.New.Schema || c.Old.Name != c.New.Name
	return lineage.Put, renamed || len(c.Old.Columns) != len(c.New.Columns) || c.RenamesColumn()
}

// RenamesColumn reports whether any position that both states have holds another name or column.
func (c Change) RenamesColumn() bool {
	if c.Old == nil || c.New == nil {
		return false
	}
	for i := range min(len(c.Old.Columns), len(c.New.Columns)) {
		if old, now := c.Old.Columns[i], c.New.Columns[i]; old.Name != now.Name || old.Attnum != now.Attnum {
			return true
		}
	}
	return false
}

// Redefines reports whether the lineage that a view or a foreign table has by its
// definition is new or different. Definition then gives it.
func (c Change) Redefines() bool {
	switch {
	case c.New == nil || c.New.Extension || !c.New.IsView() && c.New.Foreign == nil:
		return false
	case c.Old == nil || !c.Stored && c.IsObject():
		return true
	case c.New.Foreign != nil && (c.Old.Root != c.New.Root || c.Old.Schema != c.New.Schema || c.Old.Name != c.New.Name):
		return true
	}
	return c.Old.Definition != c.New.Definition || !slices.Equal(c.Old.Columns, c.New.Columns) ||
		!reflect.DeepEqual(c.Old.Foreign, c.New.Foreign)
}

// ReasonNotLowered is the reason for the gap that stands in for a tree that cannot be lowered.
const ReasonNotLowered = "the statement's bound tree could not be read, or is too large"

// Definition returns the plan that a view or a foreign table has by its definition, or nil.
func Definition(s *Snapshot, tables pgtree.Catalog, ownNamespace string) *plan.Plan {
	if s == nil || s.Extension || s.Temporary {
		return nil
	}
	if s.Foreign != nil {
		return foreignRead(s, tables, ownNamespace)
	}
	if !s.IsView() {
		return nil
	}
	writes, err := pgtree.LowerView(s.OID, tables)
	if err != nil {
		writes, _ = pgtree.LowerUnknown(s.OID, plan.CreateView, ReasonNotLowered, tables)
	}
	// A function that the view calls may write too, but not until someone reads the view.
	for _, write := range writes {
		if write.Target == s.OID {
			return write.Plan
		}
	}
	return nil
}

// StaleViews returns, sorted, those of all the relations whose Definition differs
// because of a change to something else. A view's lineage also depends on the
// column names of other views, on roots and children, and on what its functions read.
func StaleViews(changes []Change, functions []pgtree.OID, all iter.Seq[*Snapshot]) []pgtree.OID {
	var tables []pgtree.OID
	for _, c := range changes {
		switch {
		case c.Old == nil:
		case c.New == nil:
			if c.Old.Root == 0 {
				tables = append(tables, c.Old.Ancestors...)
			}
		case c.Old.Root != c.New.Root, !slices.Equal(c.Old.Children, c.New.Children),
			c.New.IsView() && c.RenamesColumn():
			tables = append(tables, c.New.OID)
		case !slices.Equal(c.Old.Ancestors, c.New.Ancestors):
			tables = append(tables, c.Old.Ancestors...)
		}
	}
	if len(tables)+len(functions) == 0 {
		return nil
	}
	var stale []pgtree.OID
	for s := range all {
		if mentions(s.Definition, ":relid ", tables) || mentions(s.Definition, "funcid ", functions) {
			stale = append(stale, s.OID)
		}
	}
	slices.Sort(stale)
	return slices.Compact(stale)
}

// mentions reports whether a stored tree has one of the OIDs in a field, without parsing it.
func mentions(tree, field string, oids []pgtree.OID) bool {
	for found := len(oids) > 0; found; {
		_, tree, found = strings.Cut(tree, field)
		digits, _, _ := strings.Cut(tree, " ")
		if oid, err := strconv.ParseUint(digits, 10, 32); err == nil && slices.Contains(oids, pgtree.OID(oid)) {
			return true
		}
	}
	return false
}

// Moves reports whether a table was attached as a partition or detached. Its rows
// then become its root's, or the reverse.
func (c Change) Moves() (from, to pgtree.OID, moves bool) {
	switch {
	case c.Old == nil || c.New == nil:
	case c.Old.Root == 0 && c.New.Root != 0:
		return c.New.OID, c.New.Root, true
	case c.Old.Root != 0 && c.New.Root == 0:
		return c.Old.Root, c.New.OID, true
	}
	return 0, 0, false
}

// Move returns the plan for such rows, or nil. Without it, their sources would lead nowhere.
func Move(from, to pgtree.OID, tables pgtree.Catalog) *plan.Plan {
	source, target := tables.Table(from), tables.Table(to)
	if source == nil || target == nil {
		return nil
	}
	var columns []columnPair
	for _, column := range source.Relation.Columns {
		columns = append(columns, columnPair{column.Name, column.Name})
	}
	return copyPlan(source.Relation, target.Relation, columns)
}
