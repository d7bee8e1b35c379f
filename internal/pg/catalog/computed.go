package catalog

import (
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
)

// An Alteration is what is known of an ALTER TABLE beyond the two states of its table.
type Alteration struct {
	// Conversions are as command.Conversions gives them.
	Conversions map[string][]string
	// Attributes counts the table's columns before, dropped ones included.
	Attributes int
	// Functions returns those that have a name, and MayRead reports whether a
	// function's result may come from more than its arguments.
	Functions func(name string) []pgtree.OID
	MayRead   func(pgtree.OID) bool
}

const reasonComputed = "ALTER TABLE computed this column, and the server does not log from what"

// Computed returns the writes of an ALTER TABLE that fills columns, which no tree shows.
// tables must have the new state.
//
//	ALTER v TYPE bigint USING w                       w -> v
//	ADD twice int GENERATED ALWAYS AS (v * 2) STORED  v -> twice
//	ADD w int DEFAULT highest()                       a gap on w, if that may read a table
func (c Change) Computed(alteration Alteration, tables pgtree.Catalog) (writes []pgtree.Write) {
	if c.Old == nil || c.New == nil || c.New.Root != 0 {
		return nil
	}
	var pairs []columnPair
	var unknown []string
	for _, column := range c.New.Columns {
		inputs, functions := c.inputsOf(column, alteration)
		if slices.ContainsFunc(functions, alteration.MayRead) || c.New.Temporary && len(inputs) > 0 {
			unknown = append(unknown, column.Name)
		}
		for _, input := range inputs {
			pairs = append(pairs, columnPair{source: input, target: column.Name})
		}
	}
	if len(pairs) > 0 && !c.New.Temporary {
		writes = append(writes, pgtree.Write{Target: c.New.OID, Plan: mixPlan(tables.Table(c.New.OID), pairs)})
	}
	if len(unknown) == 0 {
		return writes
	}
	gaps, _ := pgtree.LowerUnknown(c.New.OID, plan.Other, reasonComputed, tables) // The table is known.
	for _, gap := range gaps {
		write := &gap.Plan.Writes[0]
		write.Values = slices.DeleteFunc(write.Values, func(v plan.Value) bool {
			return !slices.Contains(unknown, v.Column)
		})
	}
	return append(writes, gaps...)
}

// inputsOf returns the other columns, and the functions, from which a column has just been computed.
func (c Change) inputsOf(column SnapshotColumn, alteration Alteration) (inputs []string, functions []pgtree.OID) {
	names := alteration.Conversions[column.Name]
	for _, name := range names {
		functions = append(functions, alteration.Functions(name)...)
	}
	for _, d := range c.New.Defaults {
		if d.Attnum == column.Attnum && d.Attnum > alteration.Attributes {
			functions = append(functions, d.Calls)
		}
	}
	wasSo := slices.ContainsFunc(c.Old.Columns, func(old SnapshotColumn) bool {
		return old.Attnum == column.Attnum && old.Generated == column.Generated
	})
	if expression, err := pgtree.Parse(column.Generated); column.Generated != "" && !wasSo && err == nil {
		functions = append(functions, expression.Functions()...)
		for _, other := range c.New.Columns {
			if expression.HasColumn(other.Attnum) {
				inputs = append(inputs, other.Name)
			}
		}
	}
	others := slices.DeleteFunc(slices.Clone(c.New.Columns), func(other SnapshotColumn) bool { return other == column })
	isNamed := func(other SnapshotColumn) bool { return slices.Contains(names, other.Name) }
	wholeRow := slices.Contains(names, c.New.Name) && !slices.ContainsFunc(others, isNamed)
	for _, other := range others {
		if wholeRow || isNamed(other) {
			inputs = append(inputs, other.Name)
		}
	}
	return inputs, functions
}

// mixPlan returns a plan that computes columns of a table from others of the same.
func mixPlan(table *pgtree.Table, pairs []columnPair) *plan.Plan {
	scan := &plan.Node{Op: plan.Scan}
	mix := &plan.Plan{Statement: plan.Update, Input: scan, ViewsBindIDs: true, FollowRebuilds: true}
	mix.Relations = append(mix.Relations, table.Relation)
	for i, pair := range pairs {
		symbol := plan.Symbol(i + 1)
		scan.Columns = append(scan.Columns, plan.Binding{Symbol: symbol, Column: pair.source})
		value := plan.Value{Column: pair.target, Expr: plan.Call("expression", plan.Ref(symbol))}
		mix.Writes = append(mix.Writes, plan.Write{Values: []plan.Value{value}})
	}
	return mix
}
