package inventory

import (
	"cmp"
	"maps"
	"slices"

	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// A Diff is what a change did to a schema.
//
// Statements find things by name, so the successor of a relation or a column is
// whatever has its name afterwards. Only where nothing does is it followed by its ID.
type Diff struct {
	Before, After *Inventory
	Differences   []Difference

	// sameDatabase says that an OID means the same on both sides.
	sameDatabase bool
	// renamed holds the relations that seem to have a new name, where OIDs cannot tell.
	renamed map[*Relation]*Relation
}

// A What is a sort of Difference. Those that are likelier to break a statement come first.
type What int

// The sorts of difference.
const (
	Dropped What = iota
	Renamed
	// Replaced says that the name now belongs to another relation or column.
	Replaced
	Retyped
	// Required says that a column no longer takes null.
	Required
	// LabelsLost is said of an enum.
	LabelsLost
	Added
	// ChildrenLost is said of a table that no longer has a partition for some rows, or one that inherited from it.
	ChildrenLost
	// Altered covers the rest: a definition, a grant, a collation.
	Altered
)

// A Difference is about a Part if it has one, else about a Type, a Column or the Relation, in that order.
type Difference struct {
	What What
	// Home is the name of the relation, the routine or the type: the old one, if it has an old one.
	Home Name
	// Each of these is as it was before, or nil. Those named New are as they are after.
	Relation, NewRelation *Relation
	Column, NewColumn     *Column
	Part, NewPart         *Part
	Type                  *Type
	// Labels are those that an enum lost.
	Labels []string
	// Children are those that a table lost, as they were.
	Children []*Relation
}

// AnyPart returns the part that it is about, as it was if it was there, or nil.
func (d Difference) AnyPart() *Part { return cmp.Or(d.Part, d.NewPart) }

// Kind returns that of its part, or "".
func (d Difference) Kind() lineage.DependentKind {
	if part := d.AnyPart(); part != nil {
		return part.Kind
	}
	return ""
}

// LostGrants returns those that a relation had, and that whatever now has its name lacks.
func (d Difference) LostGrants() []string {
	if d.Relation == nil || d.NewRelation == nil || d.AnyPart() != nil || d.ColumnName() != "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.Relation.Grants), func(grant string) bool {
		return slices.Contains(d.NewRelation.Grants, grant)
	})
}

// restricts reports whether a relation has been altered in a way that a statement may mind. A new grant is none.
func (d Difference) restricts() bool {
	was, now := d.Relation, d.NewRelation
	return len(d.LostGrants()) > 0 || now.Owner != was.Owner || now.Settings != was.Settings ||
		was.Populated && !now.Populated
}

// ColumnName returns the column that it is about, or "".
func (d Difference) ColumnName() string {
	if d.Kind() == Default || d.Kind() == lineage.GeneratedDependent {
		return d.AnyPart().Name
	}
	if column := cmp.Or(d.Column, d.NewColumn); column != nil {
		return column.Name
	}
	return ""
}

// Removes reports whether it takes the name of a table, a view, a column or a routine away.
func (d Difference) Removes() bool {
	if d.Part != nil && d.Part.Kind != lineage.RoutineDependent || d.Relation != nil && d.Relation.Kind == Sequence {
		return false
	}
	return d.What == Dropped || d.What == Renamed
}

// Compare compares two states. sameDatabase says that after was made from before, and is no second copy.
func Compare(before, after *Inventory, sameDatabase bool) *Diff {
	d := &Diff{Before: before, After: after, sameDatabase: sameDatabase, renamed: map[*Relation]*Relation{}}
	if !sameDatabase {
		d.inferRenames()
	}
	succeeding := map[*Relation]bool{}
	for _, relation := range before.Relations {
		succeeding[d.Successor(relation)] = true
		d.compareRelation(relation)
	}
	for _, relation := range after.Relations {
		if !succeeding[relation] {
			d.add(Difference{What: Added, Home: relation.Name, NewRelation: relation})
		}
	}
	d.compareParts()
	d.compareTypes()
	slices.SortStableFunc(d.Differences, func(a, b Difference) int { return cmp.Compare(a.What, b.What) })
	return d
}

func (d *Diff) add(difference Difference) { d.Differences = append(d.Differences, difference) }

// inferRenames pairs a relation that is gone with a new one that has the very same columns.
func (d *Diff) inferRenames() {
	fresh := slices.DeleteFunc(slices.Clone(d.After.Relations), func(r *Relation) bool {
		return d.Before.Named(r.Name) != nil
	})
	for _, was := range d.Before.Relations {
		if d.After.Named(was.Name) != nil {
			continue
		}
		i := slices.IndexFunc(fresh, func(now *Relation) bool {
			return was.Kind == now.Kind && slices.EqualFunc(was.Columns, now.Columns, func(a, b *Column) bool {
				return a.Name == b.Name && a.TypeName == b.TypeName
			})
		})
		if i >= 0 {
			d.renamed[was] = fresh[i]
			fresh = slices.Delete(fresh, i, i+1)
		}
	}
}

// Itself returns the very relation after the change, under whatever name, or nil.
func (d *Diff) Itself(was *Relation) *Relation {
	switch {
	case was == nil:
		return nil
	case d.sameDatabase:
		return d.After.Relation(was.OID)
	}
	return cmp.Or(d.After.Named(was.Name), d.renamed[was])
}

// Successor returns what stands for a relation after the change, or nil.
func (d *Diff) Successor(was *Relation) *Relation {
	if was == nil {
		return nil
	}
	return cmp.Or(d.After.Named(was.Name), d.Itself(was))
}

// ColumnItself returns the very column after the change, under whatever name, or nil.
func (d *Diff) ColumnItself(of *Relation, was *Column) *Column {
	now := d.Itself(of)
	if now == nil || was == nil {
		return nil
	}
	if d.sameDatabase {
		return now.ColumnAt(was.Attnum)
	}
	// A new name in the place of one that is gone is taken for a rename.
	if position := slices.Index(of.Columns, was); now.Column(was.Name) == nil && position < len(now.Columns) {
		if other := now.Columns[position]; of.Column(other.Name) == nil && other.TypeName == was.TypeName {
			return other
		}
	}
	return now.Column(was.Name)
}

func (d *Diff) compareRelation(was *Relation) {
	now := d.Successor(was)
	about := func(what What) Difference {
		return Difference{What: what, Home: was.Name, Relation: was, NewRelation: now}
	}
	switch {
	case now == nil:
		d.add(about(Dropped))
		return
	case now.Name != was.Name:
		d.add(about(Renamed))
	case now != d.Itself(was) || now.Kind != was.Kind:
		d.add(about(Replaced))
	case about(Altered).restricts():
		d.add(about(Altered))
	}
	if lost := d.lostChildren(was, now); len(lost) > 0 {
		difference := about(ChildrenLost)
		difference.Children = lost
		d.add(difference)
	}
	succeeding := make(map[*Column]bool, len(was.Columns))
	for _, column := range was.Columns {
		successor := now.Column(column.Name)
		if successor == nil && now == d.Itself(was) {
			successor = d.ColumnItself(was, column)
		}
		succeeding[successor] = true
		for _, what := range d.compareColumn(was, column, successor) {
			difference := about(what)
			difference.Column, difference.NewColumn = column, successor
			d.add(difference)
		}
	}
	for _, column := range now.Columns {
		if !succeeding[column] {
			difference := about(Added)
			difference.NewColumn = column
			d.add(difference)
		}
	}
}

// lostChildren leaves out a partition whose place another has taken.
func (d *Diff) lostChildren(was, now *Relation) (lost []*Relation) {
	if len(was.Children) == 0 || now.Kind != was.Kind {
		return nil
	}
	bounds, children := map[string]bool{}, map[*Relation]bool{}
	for _, oid := range now.Children {
		if child := d.After.Relation(oid); child != nil {
			bounds[child.Bound], children[child] = true, true
		}
	}
	for _, oid := range was.Children {
		child := d.Before.Relation(oid)
		if child != nil && (child.Partition && !bounds[child.Bound] || !child.Partition && !children[d.Successor(child)]) {
			lost = append(lost, child)
		}
	}
	return lost
}

func (d *Diff) compareColumn(of *Relation, was, now *Column) (differences []What) {
	switch {
	case now == nil:
		return []What{Dropped}
	case now.Name != was.Name:
		differences = append(differences, Renamed)
	case d.Successor(of) == d.Itself(of) && now != d.ColumnItself(of, was):
		differences = append(differences, Replaced)
	}
	if d.Retyping(was, now) != SameType {
		differences = append(differences, Retyped)
	} else if now.Collation != was.Collation {
		differences = append(differences, Altered)
	}
	if d.After.Requires(now) && !d.Before.Requires(was) {
		differences = append(differences, Required)
	}
	return differences
}

type partKey struct {
	kind lineage.DependentKind
	home Name
	name string
}

func (d *Diff) compareParts() {
	byName, byOID := map[partKey]*Part{}, map[pgtree.OID]*Part{}
	for _, part := range d.After.Parts {
		byName[partKey{part.Kind, part.Home, part.Name}] = part
		if d.sameDatabase {
			byOID[part.OID] = part
		}
	}
	succeeding := map[*Part]bool{}
	for _, was := range d.Before.Parts {
		relation, home := d.Before.Relation(was.Of), was.Home
		if successor := d.Successor(relation); successor != nil {
			home = successor.Name
		}
		now := cmp.Or(byName[partKey{was.Kind, home, was.Name}], byOID[was.OID])
		succeeding[now], succeeding[byOID[was.OID]] = true, true
		difference := Difference{Home: was.Home, Relation: relation, NewRelation: d.Successor(relation), Part: was,
			NewPart: now}
		switch {
		case now == nil:
			difference.What = Dropped
		case was.Kind == lineage.RoutineDependent && now.Home != was.Home,
			was.Kind == lineage.ConstraintDependent && now.Name != was.Name:
			difference.What = Renamed
		case now.Disabled != was.Disabled,
			now.Definition != was.Definition && (now != byOID[was.OID] || now.Stamp != was.Stamp):
			difference.What = Altered
		default:
			continue
		}
		d.add(difference)
	}
	predecessors := make(map[*Relation]*Relation, len(d.Before.Relations))
	for _, was := range d.Before.Relations {
		predecessors[d.Itself(was)], predecessors[d.Successor(was)] = was, was
	}
	delete(predecessors, nil)
	for _, now := range d.After.Parts {
		if succeeding[now] {
			continue
		}
		difference := Difference{What: Added, Home: now.Home, NewRelation: d.After.Relation(now.Of), NewPart: now}
		if difference.Relation = predecessors[difference.NewRelation]; difference.Relation != nil {
			difference.Home = difference.Relation.Name
		}
		d.add(difference)
	}
}

// compareTypes goes by name first, since a label is taken away by making the type anew.
func (d *Diff) compareTypes() {
	enums := map[Name]*Type{}
	for _, t := range d.After.types {
		if t.Labels != nil {
			enums[t.Home] = t
		}
	}
	for _, oid := range slices.Sorted(maps.Keys(d.Before.types)) {
		was := d.Before.types[oid]
		now := enums[was.Home]
		if now == nil && d.sameDatabase {
			now = d.After.types[oid]
		}
		if was.Labels == nil || now == nil {
			continue
		}
		if lost := lostLabels(was, now); len(lost) > 0 {
			d.add(Difference{What: LabelsLost, Home: was.Home, Type: was, Labels: lost})
		}
	}
}
