package lineage

import "slices"

// Known reports whether k is a kind of dependent.
func (k DependentKind) Known() bool {
	return k == QueryDependent || slices.Contains(CatalogDependents, k) || slices.Contains(ProjectDependents, k)
}

const kindsExpected = "query, view, routine, trigger, rule, policy, generated, partition_key, publication, " +
	"index, constraint, statistics, model, test or exposure"

// Check says why d cannot be stored, or returns nil. The error's Field is
// relative to the dependent.
func (d *Dependent) Check() *RejectError {
	switch {
	case !d.Kind.Known():
		return Invalidf("/kind", "is %.40q: expected %s", d.Kind, kindsExpected)
	case d.Name == "":
		return Invalidf("/name", "is missing: expected what the dependent is called")
	case d.Count != nil && d.Count.Calls < 0:
		return Invalidf("/count/calls", "is %d: expected 0 or more", d.Count.Calls)
	}
	if err := checkNames("database", d.Database, "schema", d.Schema, "server", d.Server); err != nil {
		return err
	}
	for i := range d.Uses {
		if err := d.Uses[i].check(); err != nil {
			return err.Under("uses", i)
		}
	}
	if d.Rebuilds != nil {
		if err := d.Rebuilds.Check(); err != nil {
			return err.Under("rebuilds")
		}
	}
	return nil
}

func (u *Use) check() *RejectError {
	if err := u.Relation.Check(); err != nil {
		return err.Under("relation")
	}
	for i, column := range u.Columns {
		if column.How != Read && column.How != Write && column.How != Star {
			return Invalidf("/how", "is %.40q: expected READ, WRITE or STAR", column.How).Under("columns", i)
		}
		if err := CheckName(column.Column); err != nil {
			return err.Under("columns", i, "column")
		}
	}
	return nil
}

// checkNames takes pairs of a field and its value.
func checkNames(pairs ...string) *RejectError {
	for pair := range slices.Chunk(pairs, 2) {
		if err := CheckName(pair[1]); err != nil {
			return err.Under(pair[0])
		}
	}
	return nil
}
