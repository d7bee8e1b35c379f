package wire

import (
	"maps"
	"slices"

	"headwater/history/plan"
	"headwater/lineage"
)

// Plan writes the plan of an event in the given namespace. Equal plans give
// equal bytes, which lets the consumer reuse its work.
func (e *Encoder) Plan(p *plan.Plan, namespace string) {
	e.Open('{')
	e.Key("statement").Quote(string(p.Statement))
	list(e, "relations", p.Relations, func(r *lineage.Relation) { e.relation(r, namespace) })
	if len(p.CTEs) > 0 {
		e.Key("ctes").Open('{')
		for _, name := range slices.Sorted(maps.Keys(p.CTEs)) {
			e.FreeKey(name).node(p.CTEs[name])
		}
		e.Close('}')
	}
	if p.Input != nil {
		e.Key("input").node(p.Input)
	}
	list(e, "writes", p.Writes, e.write)
	e.Flag("views_bind_ids", p.ViewsBindIDs)
	e.Flag("follow_rebuilds", p.FollowRebuilds)
	e.Close('}')
}

func (e *Encoder) write(w *plan.Write) {
	e.Open('{')
	e.Key("relation").Int(int64(w.Relation))
	list(e, "values", w.Values, func(value *plan.Value) {
		e.Open('{')
		e.Key("column").Quote(value.Column)
		e.Key("expr").expr(&value.Expr)
		e.Close('}')
	})
	if w.When != nil {
		e.Key("when").expr(w.When)
	}
	e.Flag("overwrite", w.Overwrite)
	e.Close('}')
}

func (e *Encoder) node(n *plan.Node) {
	e.Open('{')
	e.Key("op").Quote(string(n.Op))
	if n.Op == plan.Scan {
		e.Key("relation").Int(int64(n.Relation))
	}
	if n.Op == plan.CTERef {
		e.Key("cte").Quote(n.CTE)
	}
	list(e, "inputs", n.Inputs, func(input **plan.Node) { e.node(*input) })
	list(e, "columns", n.Columns, func(binding *plan.Binding) {
		e.Open('{')
		e.Key("symbol").Int(int64(binding.Symbol))
		if n.Op == plan.Scan {
			e.Key("column").Quote(binding.Column)
		} else {
			e.Key("from").Int(int64(binding.From))
		}
		e.Close('}')
	})
	list(e, "items", n.Items, func(item *plan.Item) {
		e.Open('{')
		e.Key("symbol").Int(int64(item.Symbol))
		e.Key("expr").expr(&item.Expr)
		e.Close('}')
	})
	list(e, "keys", n.Keys, e.expr)
	list(e, "outputs", n.Outputs, func(s *plan.Symbol) { e.Int(int64(*s)) })
	list(e, "rows", n.Rows, func(row *[]plan.Expr) {
		e.Open('[')
		for i := range *row {
			e.expr(&(*row)[i])
		}
		e.Close(']')
	})
	e.Close('}')
}

func (e *Encoder) expr(x *plan.Expr) {
	e.Open('{')
	switch x.Kind {
	case plan.LiteralExpr:
		e.Flag("literal", true)
	case plan.SymbolExpr:
		e.Key("symbol").Int(int64(x.Symbol))
	case plan.ExistsExpr:
		e.Key("subquery").node(x.Subquery)
	case plan.SubqueryExpr:
		e.Key("subquery").node(x.Subquery)
		e.Key("output").Int(int64(x.Symbol))
	case plan.CallExpr, plan.AggregateExpr, plan.WindowExpr, plan.OpaqueExpr:
		e.Key(functionFields[x.Kind]).Quote(lineage.CleanText(x.Name, lineage.MaxNameBytes))
		list(e, "args", x.Args, e.expr)
		list(e, "partition_by", x.PartitionBy, e.expr)
		list(e, "order_by", x.OrderBy, e.expr)
	}
	e.Close('}')
}
