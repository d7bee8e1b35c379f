package dbt

import (
	"context"
	"maps"
	"slices"
	"strings"

	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
)

// judgeBuild finds what would fail around a query that binds: in the SQL that dbt itself
// adds, or in its checks. It also gives a table that is kept the columns that it would then have.
func (b *Binder) judgeBuild(ctx context.Context, bound *Bound) error {
	config, result := bound.Config, bound.Columns
	var configured []string
	for _, index := range config.Indexes {
		configured = append(configured, index.Columns...)
	}
	isKept := bound.Built != nil && !config.FullRefresh && (config.Materialized == "incremental" || bound.Kind == Snapshot)
	if isKept && bound.Kind == Model {
		configured = config.UniqueKey // Its indexes are made only with its table.
	}
	for _, expression := range configured {
		if c := sqltext.NewCursor(expression); len(c.Rest()) == 1 && indexOf(result, c.Peek().Name()) < 0 {
			bound.fail("its configuration names the column %s, which it does not give", c.Name())
		}
	}
	if config.Contract.Enforced {
		if err := b.judgeContract(ctx, bound); err != nil {
			return err
		}
	}
	if isKept {
		return b.judgeIncrement(ctx, bound)
	}
	return nil
}

func (b *Binder) judgeContract(ctx context.Context, bound *Bound) error {
	var promised []Column
	for _, name := range slices.Sorted(maps.Keys(bound.Node.Columns)) {
		promised = append(promised, Column{name, bound.Node.Columns[name].DataType})
	}
	tree, err := b.server.ProbeUnrecorded(ctx, b.path, "SELECT * FROM ("+emptyRow(promised)+") AS contract")
	if statistics.IsRefusal(err) { // dbt knows other names of types than the server does.
		return nil
	} else if err != nil {
		return err
	}
	if promised, err = b.resultOf(ctx, tree); err != nil {
		return err
	}
	for _, column := range slices.Concat(promised, bound.Columns) {
		isSame := func(other Column) bool {
			return strings.EqualFold(other.Name, column.Name) && withoutModifier(other.Type) == withoutModifier(column.Type)
		}
		if !slices.ContainsFunc(promised, isSame) || !slices.ContainsFunc(bound.Columns, isSame) {
			bound.fail("its column %s breaks its contract", column.Name)
		}
	}
	return nil
}

func withoutModifier(dataType string) string {
	before, rest, _ := strings.Cut(dataType, "(")
	_, after, _ := strings.Cut(rest, ")")
	return before + after
}

// judgeIncrement follows on_schema_change. A snapshot always appends new columns.
func (b *Binder) judgeIncrement(ctx context.Context, bound *Bound) error {
	policy, result := bound.Config.OnSchemaChange, bound.Columns
	if bound.Kind == Snapshot {
		policy = "append_new_columns"
	}
	if policy == "sync_all_columns" {
		return nil
	}
	kept := slices.Clone(bound.Built)
	var filled []string
	var values []Column
	for _, column := range result {
		at := indexOf(bound.Built, column.Name)
		switch {
		case policy == "fail" && (at < 0 || withoutModifier(bound.Built[at].Type) != withoutModifier(column.Type)):
			bound.fail("its column %s differs from its table's, and on_schema_change is fail", column.Name)
		case at < 0 && policy == "append_new_columns":
			kept = append(kept, column)
		case at >= 0 && bound.Built[at].Type != column.Type:
			filled, values = append(filled, quote(column.Name)), append(values, column)
		}
	}
	for _, column := range bound.Built {
		if policy != "append_new_columns" && indexOf(result, column.Name) < 0 {
			bound.fail("it no longer gives the column %s, which its table has", column.Name)
		}
	}
	if len(values) > 0 && bound.Err == nil {
		name := bound.Table()
		target := quote(name.Schema, name.Table) + " (" + strings.Join(filled, ", ") + ")"
		insert := "INSERT INTO " + target + " " + emptyRow(values)
		if _, err := b.server.ProbeUnrecorded(ctx, b.path, insert); statistics.IsRefusal(err) {
			bound.Err, bound.Gap = err, "its table does not take the types that it now gives"
		} else if err != nil {
			return err
		}
	}
	// Its tree writes the relation of its result, and its children read the one that is kept.
	bound.result = bound.OID
	b.assume(bound, kept)
	return nil
}
