package plan

import "headwater/lineage"

const allOps = "scan, eval, aggregate, window, project_set, udf, async_function, union_all, expression_scan, cte_ref, filter, join, sort or limit"

func (v *validator) node(n *Node, depth int) *lineage.RejectError {
	if n == nil {
		return lineage.Invalidf("", "is missing: expected a node")
	}
	if depth > lineage.MaxPlanDepth {
		return TooDeep()
	}
	if err := checkFields(n); err != nil {
		return err
	}
	if n.Op == Scan {
		return v.scan(n, depth)
	}
	if err := v.inputs(n, depth); err != nil {
		return err
	}
	if n.Op == CTERef {
		return v.cteRef(n)
	}
	for i := range n.Items {
		if err := v.define(n.Items[i].Symbol); err != nil {
			return err.Under("items", i, "symbol")
		}
		if err := v.expr(&n.Items[i].Expr, depth+1); err != nil {
			return err.Under("items", i, "expr")
		}
	}
	if err := v.exprs(n.Keys, depth+1); err != nil {
		return err.Under("keys")
	}
	return v.rows(n, depth)
}

// checkFields refuses what n's operator would ignore, since lineage would
// silently go missing with it.
func checkFields(n *Node) *lineage.RejectError {
	var columns, items, keys, rows bool
	switch n.Op {
	case Scan, CTERef:
		columns = true
	case Eval, Window, ProjectSet, UDF, AsyncFunction:
		items = true
	case Aggregate:
		items, keys = true, true
	case UnionAll, ExpressionScan:
		rows = true
	case Filter, Join, Sort, Limit:
		keys = true
	default:
		return unknown("/op", string(n.Op), allOps)
	}
	var field string
	switch {
	case !columns && len(n.Columns) > 0:
		field = "/columns"
	case !items && len(n.Items) > 0:
		field = "/items"
	case !keys && len(n.Keys) > 0:
		field = "/keys"
	case !rows && len(n.Outputs) > 0:
		field = "/outputs"
	case !rows && len(n.Rows) > 0:
		field = "/rows"
	case n.Op != CTERef && n.CTE != "":
		field = "/cte"
	default:
		return nil
	}
	return lineage.Invalidf(field, "is not expected in a node whose op is %s", n.Op)
}

func (v *validator) inputs(n *Node, depth int) *lineage.RejectError {
	for i, input := range n.Inputs {
		if err := v.node(input, depth+1); err != nil {
			return err.Under("inputs", i)
		}
	}
	return nil
}

func (v *validator) scan(n *Node, depth int) *lineage.RejectError {
	if err := v.relation(n.Relation); err != nil {
		return err
	}
	for i, binding := range n.Columns {
		if err := v.column(n.Relation, binding.Column, i); err != nil {
			return err.Under("columns", i)
		}
		if err := v.define(binding.Symbol); err != nil {
			return err.Under("columns", i, "symbol")
		}
	}
	if len(n.Inputs) > 0 && v.plan.Relations[n.Relation].Kind != lineage.View {
		return lineage.Invalidf("/inputs", "is not expected: only the scan of a view has inputs")
	}
	v.inView++
	err := v.inputs(n, depth)
	v.inView--
	return err
}

func (v *validator) cteRef(n *Node) *lineage.RejectError {
	if _, ok := v.plan.CTEs[n.CTE]; !ok {
		return unknown("/cte", n.CTE, "a key of the plan's ctes")
	}
	for i, binding := range n.Columns {
		if err := v.define(binding.Symbol); err != nil {
			return err.Under("columns", i, "symbol")
		}
		if err := v.use("/from", binding.From); err != nil {
			return err.Under("columns", i)
		}
	}
	return nil
}

func (v *validator) rows(n *Node, depth int) *lineage.RejectError {
	for i, output := range n.Outputs {
		if err := v.define(output); err != nil {
			return err.Under("outputs", i)
		}
	}
	for i, row := range n.Rows {
		if len(row) != len(n.Outputs) {
			return lineage.Invalidf("", "has %d expressions: expected %d, one for each output", len(row), len(n.Outputs)).Under("rows", i)
		}
		if err := v.exprs(row, depth+1); err != nil {
			return err.Under("rows", i)
		}
	}
	return nil
}

func (v *validator) exprs(list []Expr, depth int) *lineage.RejectError {
	for i := range list {
		if err := v.expr(&list[i], depth); err != nil {
			return err.Under(i)
		}
	}
	return nil
}

func (v *validator) expr(e *Expr, depth int) *lineage.RejectError {
	if depth > lineage.MaxPlanDepth {
		return TooDeep()
	}
	takesArgs := e.Kind == CallExpr || e.Kind == AggregateExpr || e.Kind == WindowExpr || e.Kind == OpaqueExpr
	switch {
	case e.Kind > OpaqueExpr:
		return lineage.Invalidf("", "has the unknown kind %d: expected an expression", e.Kind)
	case !takesArgs && len(e.Args) > 0:
		return lineage.Invalidf("/args", "is not expected: only call, aggregate, window and opaque take arguments")
	case e.Kind != WindowExpr && len(e.PartitionBy)+len(e.OrderBy) > 0:
		return lineage.Invalidf("", "has partition_by or order_by: expected them only in a window")
	case e.Kind == SymbolExpr:
		return v.use("/symbol", e.Symbol)
	case e.Kind == SubqueryExpr || e.Kind == ExistsExpr:
		if err := v.node(e.Subquery, depth+1); err != nil {
			return err.Under("subquery")
		}
		if e.Kind == SubqueryExpr {
			return v.use("/output", e.Symbol)
		}
	}
	if err := v.exprs(e.Args, depth+1); err != nil {
		return err.Under("args")
	}
	if e.Kind != WindowExpr {
		return nil
	}
	if err := v.exprs(e.PartitionBy, depth+1); err != nil {
		return err.Under("partition_by")
	}
	if err := v.exprs(e.OrderBy, depth+1); err != nil {
		return err.Under("order_by")
	}
	return nil
}
