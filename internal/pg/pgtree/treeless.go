package pgtree

import (
	"cmp"

	"headwater/history/plan"
)

// emptyScope is the scope of a statement that has no query.
func emptyScope(catalog Catalog, statement plan.Statement) *scope {
	return newLowering(catalog, statement, new(scratch)).newScope(node{&Tree{spans: make([]span, 1)}, 0}, nil)
}

// LowerUnknown returns a write whose sources are all unknown, for the given reason.
func LowerUnknown(target OID, statement plan.Statement, reason string, catalog Catalog) ([]Write, error) {
	s := emptyScope(catalog, statement)
	d := &destination{oid: target, table: catalog.Table(target)}
	if d.table == nil {
		return nil, &UnknownTargetError{target}
	}
	if statement != plan.CTAS && statement != plan.CreateView {
		var err error
		if d, err = s.destination(target, Utility, false); err != nil {
			return nil, err
		}
	}
	values, unknown := row{}, s.define(plan.Opaque(reason))
	for _, column := range d.table.Relation.Columns {
		values[attnumOf(column)] = unknown
	}
	if len(values) == 0 {
		s.doubt(reason)
	}
	s.write(d, values, plan.Expr{})
	return s.result(d)
}

// LowerCopy lowers a COPY between a table and a file, a program or the client.
// Rows from the client have no source, like those of VALUES.
func LowerCopy(table OID, statement Statement, catalog Catalog) ([]Write, error) {
	if table < FirstUserOID || !statement.From && statement.File == "" {
		return nil, nil
	}
	named := catalog.Table(table)
	if named == nil {
		return nil, &UnknownTargetError{table}
	}
	s := emptyScope(catalog, plan.Copy)
	if !statement.From {
		values, read := row{}, s.read(cmp.Or(named.Root, table))
		for i, column := range copiedColumns(named, statement) {
			values[i+1] = s.define(read(column))
		}
		return s.writeFile(statement.File, values)
	}
	d, copied, err := s.copyFrom(table, statement)
	if err != nil {
		return nil, err
	}
	if copied.lost {
		s, copied = emptyScope(catalog, plan.Copy), branch{}
	}
	s.write(d, copied.values, plan.Expr{})
	return s.result(d)
}

func copiedColumns(table *Table, statement Statement) []string {
	columns := statement.Columns
	if len(columns) == 0 {
		for _, column := range table.Relation.Columns {
			if _, generated := table.Generated[attnumOf(column)]; !generated {
				columns = append(columns, column.Name)
			}
		}
	}
	return columns
}

// copyFrom lowers the rows that a COPY brings into a table.
func (s *scope) copyFrom(table OID, statement Statement) (*destination, branch, error) {
	named := s.catalog.Table(table)
	if named == nil {
		return nil, branch{}, &UnknownTargetError{table}
	}
	// COPY fires no rules, and reaches a view only through its trigger.
	command := Copy
	if named.Definition != "" {
		command = Insert
	}
	d, err := s.destination(table, command, false)
	if err != nil {
		return nil, branch{}, err
	}
	d.alsoRules = false
	var value plan.Expr
	if statement.Program {
		value = plan.Opaque("rows come from a program")
	} else if statement.File != "" {
		s.scan(0, file(statement.File))
	}
	values, symbol := row{}, s.define(value)
	for _, column := range copiedColumns(named, statement) {
		values[d.attnums[named.attnum(column)]] = symbol
	}
	return d, branch{values: values, lost: !s.addImplicit(d, values, Insert)}, nil
}
