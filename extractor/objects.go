package extractor

import (
	"slices"

	"headwater/lineage"
)

// skipped stands for a relation that is never an end of an edge.
const skipped = -1

// An object is a relation that edges may join. Several of a plan's relations
// may be one object, as in a self-join, or a table and a stream on it.
type object struct {
	relation lineage.Relation
	// positions indexes the columns by name, where there are many.
	positions map[string]int
	// firstLeaf is the vertex that says "this object is scanned". The vertices
	// of its columns follow it, in order.
	firstLeaf vertex
	// target is one more than its index into extraction.targets, or zero.
	target int
	// reported is set once the object is in the result, as a source or a target.
	reported bool
}

// An address is an object's ID, or else its name.
type address struct {
	namespace, catalog, database, name string
	id                                 lineage.ID
	stage                              bool
}

func addressOf(r *lineage.Relation) address {
	if r.HasIDAddress() {
		return address{namespace: r.Namespace, id: r.ID}
	}
	return address{
		namespace: r.Namespace, catalog: r.Catalog, database: r.Database, name: r.Name, stage: r.Kind == lineage.Stage,
	}
}

func (x *extraction) identifyObjects() {
	x.objects = slices.Grow(x.objects, len(x.plan.Relations))
	for i := range x.plan.Relations {
		x.objectOf = append(x.objectOf, x.identify(&x.plan.Relations[i]))
	}
	leaves := len(x.objects)
	for i := range x.objects {
		leaves += len(x.objects[i].relation.Columns)
	}
	x.leaves, x.graph.vertices = slices.Grow(x.leaves, leaves), slices.Grow(x.graph.vertices, 2*leaves)
	for i := range x.objects {
		o := &x.objects[i]
		o.firstLeaf = x.addLeaf(leaf{object: int32(i)})
		for _, column := range o.relation.Columns {
			x.addLeaf(leaf{object: int32(i), name: column.Name})
		}
	}
}

func (x *extraction) identify(r *lineage.Relation) int32 {
	if r.Kind == lineage.Stream && !r.Skipped() {
		r = r.Base
	}
	if r.Skipped() {
		return skipped
	}
	key := addressOf(r)
	if index, ok := x.addresses[key]; ok {
		x.objects[index].unite(r.Columns)
		return index
	}
	index := int32(len(x.objects))
	x.addresses[key] = index
	x.objects = append(x.objects, object{relation: *r})
	x.objects[index].relation.Columns = slices.Clip(r.Columns) // So that unite never writes into the plan.
	return index
}

func (o *object) unite(columns []lineage.Column) {
	for i, column := range columns {
		if o.position(column.Name, i) < 0 {
			if o.positions != nil {
				o.positions[column.Name] = len(o.relation.Columns)
			}
			o.relation.Columns = append(o.relation.Columns, column)
		}
	}
}

// position returns the index of the named column, or -1. Columns mostly come in
// their relation's order, so the usual index is tried first.
func (o *object) position(name string, usual int) int {
	columns := o.relation.Columns
	if usual < len(columns) && columns[usual].Name == name {
		return usual
	}
	if len(columns) <= 32 {
		for i := range columns {
			if columns[i].Name == name {
				return i
			}
		}
		return -1
	}
	if o.positions == nil {
		o.positions = make(map[string]int, len(columns))
		for i, column := range columns {
			o.positions[column.Name] = i
		}
	}
	if i, ok := o.positions[name]; ok {
		return i
	}
	return -1
}

func (o *object) isStage() bool { return o.relation.Kind == lineage.Stage }

// A leaf is where a value comes from: a column of an object, the object as a
// whole if name is empty, or a gap whose reason is name.
type leaf struct {
	object int32
	// slot is zero outside sortByLeaf.
	slot int32
	name string
}

// gap takes the place of a leaf's object where the source is unknown.
const gap = -1

func (x *extraction) addLeaf(l leaf) vertex {
	x.leaves = append(x.leaves, l)
	return x.graph.addLeaf(int32(len(x.leaves) - 1))
}

func (x *extraction) gapLeaf(reason string) vertex {
	if reason == "" {
		reason = "the producer gave no reason"
	}
	v, ok := x.gaps[reason]
	if !ok {
		v = x.addLeaf(leaf{object: gap, name: lineage.CleanText(reason, lineage.MaxNameBytes)})
		x.gaps[reason] = v
	}
	return v
}
