package wire

import (
	"headwater/history/plan"
	"headwater/lineage"
)

var exprFields = []string{"symbol", "call", "args", "literal", "aggregate", "window", "partition_by", "order_by", "subquery", "output", "opaque"}

// functionFields names the field that holds the Name of each kind that has one.
var functionFields = [...]string{
	plan.CallExpr: "call", plan.AggregateExpr: "aggregate", plan.WindowExpr: "window", plan.OpaqueExpr: "opaque",
}

func (d *Decoder) expr(depth int) (e plan.Expr) {
	if depth > lineage.MaxPlanDepth {
		d.Fail(d.Offset(), plan.TooDeep())
		return e
	}
	forms, hasOutput := 0, false
	o := d.Object(exprFields)
	for o.Next() {
		switch o.Field {
		case "args":
			e.Args = d.exprList(depth + 1)
		case "partition_by":
			e.PartitionBy = d.exprList(depth + 1)
		case "order_by":
			e.OrderBy = d.exprList(depth + 1)
		case "output":
			e.Symbol, hasOutput = plan.Symbol(d.Int()), true
		default:
			d.form(&e, o.Field, depth)
			forms++
		}
	}
	switch {
	case forms != 1:
		d.Fail(o.start, lineage.Invalidf("", "expected exactly one of symbol, literal, call, aggregate, window, subquery and opaque"))
	case hasOutput && e.Kind != plan.ExistsExpr:
		d.Fail(o.start, lineage.Invalidf("/output", "is not expected: only a subquery has an output"))
	case hasOutput:
		e.Kind = plan.SubqueryExpr
	}
	return e
}

// form reads the field that says what kind of expression e is.
func (d *Decoder) form(e *plan.Expr, field string, depth int) {
	switch field {
	case "symbol":
		e.Kind, e.Symbol = plan.SymbolExpr, plan.Symbol(d.Int())
	case "literal":
		d.Skip()
	case "call":
		e.Kind, e.Name = plan.CallExpr, d.Name()
	case "aggregate":
		e.Kind, e.Name = plan.AggregateExpr, d.Name()
	case "window":
		e.Kind, e.Name = plan.WindowExpr, d.Name()
	case "opaque":
		e.Kind, e.Name = plan.OpaqueExpr, d.Name()
	case "subquery":
		e.Kind, e.Subquery = plan.ExistsExpr, d.node(depth+1)
	}
	e.Name = lineage.CleanText(e.Name, lineage.MaxNameBytes)
}

func (d *Decoder) exprList(depth int) []plan.Expr {
	mark := len(d.exprs)
	for more := d.Open('[', "a list of expressions"); more; more = d.More(']') {
		e := d.expr(depth)
		d.exprs = push(&d.Cursor, d.exprs, e)
	}
	return pop(&d.exprs, mark)
}
