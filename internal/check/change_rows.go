package check

// An empty table accepts
//
//	ALTER TABLE guest ADD COLUMN vip boolean NOT NULL
//
// and a table with a single row refuses it. The copy has no rows, so after each step
// that may have done that, the catalog is asked whether a new column that nothing can
// have filled is now required.

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"headwater/internal/check/inventory"
	"headwater/internal/check/migration"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A rowWatch follows what a change would have done to the rows of the original's tables.
type rowWatch struct {
	// unfilled holds each column that the change has added, and true while it would hold only nulls.
	unfilled map[addedColumn]bool
	// emptied are the tables that a step may have emptied, by their bare names.
	emptied map[string]bool
}

type addedColumn struct {
	table  pgtree.OID
	attnum int
}

func newRowWatch() rowWatch {
	return rowWatch{unfilled: map[addedColumn]bool{}, emptied: map[string]bool{}}
}

// hasRows is true unless the source showed that a table and all its children are empty.
func (r *rehearsal) hasRows(table *inventory.Relation) bool {
	return slices.ContainsFunc(r.before.Inventory.Family(table.OID), func(member *inventory.Relation) bool {
		return member.Kind == inventory.Table && !r.original.EmptyTables[member.Schema+"."+member.Name.Name]
	})
}

// A column is born filled if it has a default, its domain's included, even one that the same statement drops.
const columnsSQL = `
SELECT attrelid, attnum, attname::text, attnotnull OR typnotnull,
       atthasdef OR atthasmissing OR attidentity <> '' OR typdefaultbin IS NOT NULL
FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
WHERE attrelid IN (SELECT oid FROM pg_catalog.pg_class WHERE relname = ANY ($1::text[]::name[]))
  AND attnum > 0 AND NOT attisdropped`

func (a *application) watchRows(ctx context.Context, session *pgx.Conn, step migration.Step) error {
	c, words := sqltext.NewCursor(step.Text), sqltext.PossibleNames(step.Text)
	has := func(word string) bool { return containsAll(words, []string{word}) }
	if has("truncate") && !has("trigger") && !has("grant") || c.At("delete") && !has("where") {
		for _, word := range words {
			a.emptied[word] = true
		}
	}
	mayFill := c.Peek().IsAny("update", "merge", "with", "insert", "select", "call") ||
		c.At("do") && (has("update") || has("merge") || has("perform") || has("call") || has("execute")) ||
		c.At("alter") && has("type") && has("using")
	if mayFill {
		a.assumeFilled()
	}
	if !has("alter") || !has("add") && !has("null") {
		return nil
	}
	var column addedColumn
	var name string
	var required, bornFilled bool
	rows, _ := session.Query(ctx, columnsSQL, pgx.QueryExecModeExec, words) // ForEachRow reports the error
	_, err := pgx.ForEachRow(rows, []any{&column.table, &column.attnum, &name, &required, &bornFilled}, func() error {
		table := a.before.Inventory.Relation(column.table)
		if table == nil || table.ColumnAt(column.attnum) != nil {
			return nil
		}
		if _, known := a.unfilled[column]; !known {
			a.unfilled[column] = !bornFilled && !mayFill && !a.precedesProgram(step)
		}
		if a.unfilled[column] && required && a.hasRows(table) && !a.emptied[table.Name.Name] {
			a.unfilled[column] = false
			a.addRefusalOfNulls(step, table, name)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("read the copy's columns after %s:%d: %w", step.File, step.Line, err)
	}
	return nil
}

func (w rowWatch) assumeFilled() {
	for column := range w.unfilled {
		w.unfilled[column] = false
	}
}

// precedesProgram reports whether a step that is not SQL comes later, and so may fill a column that this one adds.
func (a *application) precedesProgram(step migration.Step) bool {
	steps := stepsOf(a.Change)
	return !sqltext.NewCursor(step.Text).Has("not", "null") &&
		slices.ContainsFunc(steps[slices.Index(steps, step)+1:], func(later migration.Step) bool {
			return later.NotSQL != ""
		})
}

func (a *application) addRefusalOfNulls(step migration.Step, table *inventory.Relation, column string) {
	f := a.aboutStep(step, Breaks, column)
	f.Object, f.Column = a.object(table.Name), column
	f.Change = "the server refuses the change on a table that has rows"
	f.Effect = fmt.Sprintf("column %q of relation %q contains null values", column, table.Name.Name)
	f.Advice = "Give the column a default, or fill it before it is made NOT NULL."
	a.report.add(f)
}
