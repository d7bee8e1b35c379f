package extractor

import (
	"slices"

	"headwater/history/plan"
)

// A target gathers all the writes to one object.
type target struct {
	object int32
	scope  scope
	// values has the vertex of each written column, by position, and zero for
	// the others. A stage has one for all its values.
	values    []vertex
	overwrite bool
	// texts has each distinct text of a written column, by its name. A MERGE may give several.
	texts map[string][]string
}

// definePlan builds the graph.
func (x *extraction) definePlan() {
	p := x.plan
	x.viewed, x.stages = x.graph.add(), x.graph.add()
	names := make([]string, 0, 8)
	for name := range p.CTEs {
		names = append(names, name)
	}
	slices.Sort(names)
	behindViews := ctesOfViews(p)
	for _, name := range names {
		x.behindView = behindViews[name]
		x.defineNode(p.CTEs[name], x.cteScope(name))
	}
	x.behindView = false
	input := x.newScope()
	if p.Input != nil {
		x.defineNode(p.Input, input)
	}
	for i := range p.Writes {
		x.defineWrite(&p.Writes[i], input)
	}
	for _, use := range x.earlyUses {
		x.include(use.scope, x.symbols.at(use.symbol).scope)
	}
}

func (x *extraction) cteScope(name string) scope {
	if x.ctes[name] == 0 {
		x.ctes[name] = x.newScope()
	}
	return x.ctes[name]
}

func (x *extraction) defineWrite(w *plan.Write, input scope) {
	t := x.targetOf(x.objectOf[w.Relation])
	t.overwrite = t.overwrite || w.Overwrite
	x.include(t.scope, input)
	if w.When != nil {
		x.defineExpr(t.scope.of(filtering), w.When, copied, t.scope)
	}
	for i := range w.Values {
		position := 0
		if t.object != skipped && !x.objects[t.object].isStage() {
			position = x.objects[t.object].position(w.Values[i].Column, i)
			t.addText(&w.Values[i])
		}
		if t.values[position] == 0 {
			t.values[position] = x.graph.add()
		}
		x.defineExpr(t.values[position], &w.Values[i].Expr, copied, t.scope)
	}
}

func (t *target) addText(value *plan.Value) {
	// More would be cut off anyway.
	const maxTexts = 64
	known := t.texts[value.Column]
	if value.Text == "" || len(known) >= maxTexts || slices.Contains(known, value.Text) {
		return
	}
	if t.texts == nil {
		t.texts = map[string][]string{}
	}
	t.texts[value.Column] = append(known, value.Text)
}

func (x *extraction) targetOf(index int32) *target {
	if index == skipped {
		// It is never resolved, but its expressions may define symbols that other writes use.
		return &target{object: skipped, scope: x.newScope(), values: make([]vertex, 1)}
	}
	o := &x.objects[index]
	if o.target == 0 {
		values := make([]vertex, max(len(o.relation.Columns), 1))
		x.targets = append(x.targets, target{object: index, scope: x.newScope(), values: values})
		o.target = len(x.targets)
	}
	return &x.targets[o.target-1]
}

func (x *extraction) defineNode(n *plan.Node, in scope) {
	if n.Op == plan.Scan {
		x.defineScan(n, in) // A view is a boundary, so its inputs are not followed.
		return
	}
	for _, input := range n.Inputs {
		x.defineNode(input, in)
	}
	if n.Op == plan.CTERef {
		x.include(in, x.cteScope(n.CTE))
	}
	for _, binding := range n.Columns {
		x.defineAsCopy(binding.Symbol, x.use(binding.From, in), in)
	}
	for i := range n.Items {
		x.defineExpr(x.define(n.Items[i].Symbol, in), &n.Items[i].Expr, copied, in)
	}
	for i := range n.Keys {
		x.defineExpr(in.of(roleOfKeys(n.Op)), &n.Keys[i], copied, in)
	}
	for i, output := range n.Outputs {
		v := x.define(output, in)
		for _, row := range n.Rows {
			x.defineExpr(v, &row[i], copied, in)
		}
	}
}

func (x *extraction) defineScan(n *plan.Node, in scope) {
	index := x.objectOf[n.Relation]
	if index == skipped {
		for _, binding := range n.Columns {
			x.define(binding.Symbol, in)
		}
		return
	}
	o := &x.objects[index]
	x.graph.link(in.of(scanning), o.firstLeaf, copied)
	if o.isStage() && !x.behindView {
		x.graph.link(x.stages, o.firstLeaf, copied)
	}
	x.noteViewed(o.firstLeaf)
	for i, binding := range n.Columns {
		// A column that a stream has and its backing table lacks is metadata.
		if position := o.position(binding.Column, i); position >= 0 && !o.isStage() {
			column := o.firstLeaf + 1 + vertex(position)
			x.defineAsCopy(binding.Symbol, column, in)
			x.noteViewed(column)
		} else {
			x.define(binding.Symbol, in)
		}
	}
}

func (x *extraction) noteViewed(leaf vertex) {
	if x.plan.Statement == plan.CreateView && !x.behindView {
		x.graph.link(x.viewed, leaf, copied)
	}
}

// defineExpr links v to every symbol inside e, with at least the given strength.
func (x *extraction) defineExpr(v vertex, e *plan.Expr, least strength, in scope) {
	switch e.Kind {
	case plan.LiteralExpr:
	case plan.SymbolExpr:
		x.graph.link(v, x.use(e.Symbol, in), least)
	case plan.ExistsExpr:
		x.defineNode(e.Subquery, in)
	case plan.SubqueryExpr:
		x.defineNode(e.Subquery, in)
		x.graph.link(v, x.use(e.Symbol, in), least)
	case plan.OpaqueExpr:
		x.graph.link(v, x.gapLeaf(e.Name), least)
		x.defineExprs(v, e.Args, max(least, transformed), in)
	case plan.CallExpr:
		x.defineExprs(v, e.Args, max(least, transformed), in)
	case plan.AggregateExpr, plan.WindowExpr:
		x.defineExprs(v, e.Args, aggregated, in)
		x.defineExprs(v, e.PartitionBy, aggregated, in)
		x.defineExprs(v, e.OrderBy, aggregated, in)
	}
}

func (x *extraction) defineExprs(v vertex, list []plan.Expr, least strength, in scope) {
	for i := range list {
		x.defineExpr(v, &list[i], least, in)
	}
}
