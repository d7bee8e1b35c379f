package lineage

// An Annotation is all that one producer says of a relation and its columns, apart
// from their lineage. It replaces what the same origin, and the same Details.Job, said
// of that relation before. So one that says nothing takes the earlier one back.
type Annotation struct {
	// Relation needs Columns only to give them IDs. Like a Use's relation, it creates
	// no object: the annotation shows once the store knows the object.
	Relation    Relation
	Description string
	Owner       string
	Tags        []string
	Columns     []ColumnAnnotation
	// Partial says that it may leave columns out, and so takes nothing back.
	Partial bool
}

// A ColumnAnnotation describes one column of its Annotation's relation.
type ColumnAnnotation struct {
	Column string
	// DataType is written as the engine writes it.
	DataType    string
	Description string
	Tags        []string
}

// Check says why a cannot be stored, or returns nil. The error's Field is relative to the annotation.
func (a *Annotation) Check() *RejectError {
	if err := a.Relation.Check(); err != nil {
		return err.Under("relation")
	}
	for i, column := range a.Columns {
		if column.Column == "" {
			return Invalidf("/column", "is missing: expected the column's name").Under("columns", i)
		}
		if err := CheckName(column.Column); err != nil {
			return err.Under("columns", i, "column")
		}
	}
	return nil
}
