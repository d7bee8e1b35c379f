package dbt

import (
	"strconv"
	"strings"

	"headwater/internal/pg/pgtree"
)

// Digests tell whether a model's values would be what they were. Each covers all that is
// upstream within the project, so a change shows in just those columns that it reaches.
type Digests struct {
	rows string
	// Columns are by name.
	Columns map[string]string
}

// DigestsOf returns those of a node that has been bound. They are empty where its SQL was not, and it is no seed.
func (b *Binder) DigestsOf(bound *Bound) Digests {
	if known, found := b.digests[bound.Node]; found {
		return known
	}
	digests := Digests{Columns: map[string]string{}}
	switch {
	case bound.Tree != nil && bound.IsRelation():
		var values []string
		digests.rows, values = bound.Tree.Digests(digester{b, bound})
		for i, name := range bound.Tree.Statement().Columns {
			digests.Columns[name] = values[i]
		}
	case bound.Kind == Seed:
		digests.rows = pgtree.Hash(bound.Checksum.Value)
		for _, column := range bound.Columns {
			digests.Columns[column.Name] = pgtree.Hash(digests.rows, column.Name)
		}
	}
	b.digests[bound.Node] = digests
	return digests
}

// List returns the digests as a store keeps them, in the order of the given columns.
func (d Digests) List(columns []Column) (list []string) {
	for _, column := range columns {
		if digest := d.Columns[column.Name]; digest != "" {
			list = append(list, digest+" "+column.Name)
		}
	}
	return list
}

// ParseDigests is the reverse of List.
func ParseDigests(list []string) Digests {
	d := Digests{Columns: map[string]string{}}
	for _, entry := range list {
		digest, name, _ := strings.Cut(entry, " ")
		d.Columns[name] = digest
	}
	return d
}

// A digester serves the tree of one node.
type digester struct {
	*Binder
	own *Bound
}

func (d digester) nameOf(oid pgtree.OID) Name {
	if table := d.Table(oid); table != nil {
		return Name{table.Relation.Database, table.Relation.Name}
	}
	return Name{}
}

func (d digester) IsOwn(oid pgtree.OID) bool { return d.nameOf(oid) == d.own.Table() }

// Digest knows what lies outside the project by its name.
func (d digester) Digest(oid pgtree.OID, attnum int) string {
	name, column := d.nameOf(oid), ""
	if table := d.Table(oid); table != nil {
		for _, c := range table.Relation.Columns {
			if string(c.ID) == strconv.Itoa(attnum) {
				column = c.Name
			}
		}
	}
	if parent := d.owners[oid]; parent != nil && !d.IsOwn(oid) {
		digests := d.DigestsOf(parent)
		if attnum == 0 && digests.rows != "" {
			return digests.rows
		}
		if digest := digests.Columns[column]; digest != "" {
			return digest
		}
	}
	return pgtree.Hash(name.Schema, name.Table, column)
}
