package routine

import (
	"slices"

	"headwater/lineage"
)

// declaredResult returns the columns of the routine's result, or nil if it is no row, or one of unknown columns.
func (b *binding) declaredResult() []Field {
	var outputs []Field
	for _, argument := range b.definition.Arguments {
		if argument.isOutput() {
			outputs = append(outputs, Field{Name: argument.Name, Type: argument.Type, number: len(outputs) + 1})
		}
	}
	if len(outputs) > 1 || len(outputs) == 1 && b.definition.Kind == "p" {
		return outputs
	}
	result := b.shapeOfType(b.definition.Returns).fields
	if len(result) > 0 {
		b.use(result[0].Table, 0, lineage.Read)
	}
	return result
}

// givesWholeResult reports whether a query's one column is the routine's result, and not the first field of it.
func (b *Bound) givesWholeResult(statement *Statement) bool {
	switch {
	case len(statement.Results) != 1:
		return false
	case b.result == nil:
		return b.definition.Returns != recordType || statement.Results[0].Type == recordType
	}
	typeOID := statement.Results[0].Type
	return b.definition.Language == SQL && b.definition.Kind != "p" &&
		(typeOID == b.definition.Returns || typeOID == recordType || len(b.result) > 1)
}

// checkReturnedRows holds the query of RETURN QUERY, or the last of an SQL function, against the declared result.
func (b *binding) checkReturnedRows(statement *Statement) {
	if statement.Tree == nil || statement.Dynamic || statement.Utility || sameColumns(b.result, statement.Results) {
		return
	}
	statement.Positional = true
	returns, declared := b.definition.Returns, b.result
	if b.givesWholeResult(statement) {
		declared = []Field{{Type: returns}}
	} else if b.useFields(declared, lineage.Read); declared == nil && returns != recordType {
		declared = []Field{{Type: returns}}
	}
	if declared != nil && statement.Err == nil {
		statement.Err = b.mismatch(statement, statement.Results, declared)
	}
}

// checkReturnedValue holds a row that RETURN gives against the declared result.
// A scalar is converted through text if need be, so only its value can make that fail.
func (b *binding) checkReturnedValue(statement *Statement) {
	statement.Positional = true
	value := b.valueShape(statement)
	statement.shape = value
	switch {
	case b.definition.IsTrigger() || sameColumns(b.result, value.fields) || value.typeOID == 0:
	case b.result == nil && b.definition.Returns != recordType:
		b.useWholeRow(value.fields)
	default:
		b.useFields(b.result, lineage.Read)
		b.useFields(value.fields, lineage.Read)
		if b.result != nil && value.fields != nil && !value.mixed && statement.Err == nil {
			statement.Err = b.mismatch(statement, value.fields, b.result)
		}
	}
}

const typeNamesSQL = `SELECT pg_catalog.format_type(oid, NULL) FROM pg_catalog.unnest($1::oid[]) oid`

// mismatch returns the error that the server gives where a row does not fit.
func (b *binding) mismatch(statement *Statement, given, declared []Field) error {
	const problem = "structure of query does not match function result type: "
	if len(given) != len(declared) {
		return failure(datatypeMismatch, problem+"it has %d columns, and the result has %d", len(given), len(declared))
	}
	if slices.ContainsFunc(statement.parameters, func(s source) bool { return s.field.Type == 0 && s.shape.typeOID == 0 }) {
		return nil // The types rest on a guess.
	}
	for i := range given {
		// PL/pgSQL also wants a declared length. Only a column's is sure, since a parameter has none.
		hasLength := b.definition.Language != SQL && declared[i].Modifier > 0 && given[i].Table != 0
		if hasLength && given[i].Type == declared[i].Type && given[i].Modifier != declared[i].Modifier {
			return failure(datatypeMismatch, problem+"the length or the precision differs in column %d", i+1)
		}
		if b.fits(given[i].Type, declared[i].Type) {
			continue
		}
		if names := query[string](b, typeNamesSQL, []uint32{given[i].Type, declared[i].Type}); len(names) == 2 {
			return failure(datatypeMismatch,
				problem+"returned type %s does not match expected type %s in column %d", names[0], names[1], i+1)
		}
	}
	return nil
}

const assignmentCastSQL = `
SELECT true FROM pg_catalog.pg_cast WHERE castsource = $1::oid AND casttarget = $2::oid AND castcontext <> 'e'`

// fits follows the server: PL/pgSQL wants the very type, and SQL one that can be assigned to it.
func (b *binding) fits(given, declared uint32) bool {
	if given == declared || given == 0 || isPolymorphic(declared) {
		return true
	}
	from, to := b.typeFacts(given), b.typeFacts(declared)
	switch {
	case from.Base == to.Base:
		return true
	case b.definition.Language != SQL:
		return false
	case to.IsString, given == recordType && to.Fields != nil, declared == recordType && from.Fields != nil:
		return true
	case from.Element != 0 && to.Element != 0 && b.fits(from.Element, to.Element):
		return true
	}
	return len(query[bool](b, assignmentCastSQL, from.Base, to.Base)) > 0
}
