package lineage

import "slices"

// Check says why r cannot be stored, or returns nil. The error's Field is
// relative to the relation.
func (r *Relation) Check() *RejectError {
	if r.Name == "" {
		return Invalidf("/name", "is missing: expected the relation's name")
	}
	return r.checkParts()
}

// Check says why c cannot be applied, or returns nil. The error's Field is
// relative to the change.
func (c *CatalogChange) Check() *RejectError {
	var err *RejectError
	switch {
	case c.Op != Put && c.Op != Drop && c.Op != Purge:
		return Invalidf("/op", "is %.40q: expected put, drop or purge", c.Op)
	case c.Op != Put && c.Relation.HasIDAddress():
		err = c.Relation.checkParts()
	default:
		err = c.Relation.Check()
	}
	if err != nil {
		return err.Under("relation")
	}
	return nil
}

func (r *Relation) checkParts() *RejectError {
	for _, part := range [...]struct{ field, value string }{
		{"namespace", r.Namespace}, {"catalog", r.Catalog}, {"database", r.Database}, {"name", r.Name},
		{"id", string(r.ID)}, {"catalog_type", r.CatalogType}, {"engine", r.Engine},
	} {
		if err := CheckName(part.value); err != nil {
			return err.Under(part.field)
		}
	}
	switch r.Kind {
	case "", Table, View, Stage, Stream:
	default:
		return Invalidf("/kind", "is %.40q: expected table, view, stage or stream", r.Kind)
	}
	if err := checkColumns(r.Columns); err != nil {
		return err.Under("columns")
	}
	return r.checkBase()
}

func (r *Relation) checkBase() *RejectError {
	switch {
	case r.Base == nil:
		return nil
	case r.Kind != Stream:
		return Invalidf("/base", "is not expected: only a stream has a backing table")
	case r.Base.Kind == Stream || r.Base.Kind == Stage:
		return Invalidf("/base/kind", "is %q: expected table or view", r.Base.Kind)
	case r.Base.Columns == nil:
		return Invalidf("/base/columns", "is missing: expected the backing table's columns")
	}
	if err := r.Base.Check(); err != nil {
		return err.Under("base")
	}
	return nil
}

func checkColumns(columns []Column) *RejectError {
	// A short list is quicker to search than to index.
	var names map[string]bool
	var ids map[ID]bool
	if len(columns) > 32 {
		names, ids = make(map[string]bool, len(columns)), make(map[ID]bool, len(columns))
	}
	for i, column := range columns {
		if column.Name == "" {
			return Invalidf("/name", "is missing: expected the column's name").Under(i)
		}
		if err := CheckName(column.Name); err != nil {
			return err.Under(i, "name")
		}
		if err := CheckName(string(column.ID)); err != nil {
			return err.Under(i, "id")
		}
		var sameName, sameID bool
		if names == nil {
			sameName = slices.ContainsFunc(columns[:i], func(c Column) bool { return c.Name == column.Name })
			sameID = slices.ContainsFunc(columns[:i], func(c Column) bool { return c.ID == column.ID })
		} else {
			sameName, sameID = names[column.Name], ids[column.ID]
			names[column.Name], ids[column.ID] = true, true
		}
		if sameName {
			return Invalidf("/name", "repeats %.80q: expected each column once", column.Name).Under(i)
		}
		if sameID && column.ID != "" {
			return Invalidf("/id", "repeats %.80q: expected each column to have its own ID", column.ID).Under(i)
		}
	}
	return nil
}
