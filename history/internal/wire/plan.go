package wire

import (
	"headwater/history/plan"
	"headwater/lineage"
)

var (
	planFields    = []string{"statement", "relations", "input", "ctes", "writes", "views_bind_ids", "follow_rebuilds"}
	writeFields   = []string{"relation", "values", "when", "overwrite"}
	valueFields   = []string{"column", "expr"}
	nodeFields    = []string{"op", "inputs", "relation", "columns", "items", "keys", "outputs", "rows", "cte"}
	itemFields    = []string{"symbol", "expr"}
	bindingFields = []string{"symbol", "column", "from"}
)

// Plan reads a plan.
func (d *Decoder) Plan() *plan.Plan {
	p := new(plan.Plan)
	for o := d.Object(planFields); o.Next(); {
		switch o.Field {
		case "statement":
			p.Statement = plan.Statement(d.Name())
		case "relations":
			for more := d.Open('[', "a list of relations"); more; more = d.More(']') {
				p.Relations = push(&d.Cursor, p.Relations, d.Relation())
			}
		case "input":
			p.Input = d.node(1)
		case "ctes":
			p.CTEs = d.ctes()
		case "writes":
			for more := d.Open('[', "a list of writes"); more; more = d.More(']') {
				p.Writes = push(&d.Cursor, p.Writes, d.write())
			}
		case "views_bind_ids":
			p.ViewsBindIDs = d.Bool()
		case "follow_rebuilds":
			p.FollowRebuilds = d.Bool()
		}
	}
	return p
}

func (d *Decoder) ctes() (ctes map[string]*plan.Node) {
	for more := d.Open('{', "an object of named nodes"); more; more = d.More('}') {
		name := d.intern(d.Key())
		if ctes == nil {
			ctes = map[string]*plan.Node{}
		}
		if ctes[name] != nil {
			d.Fail(d.Offset(), lineage.Invalidf("", "appears twice: expected each CTE once"))
		}
		ctes[name] = d.node(1)
	}
	return ctes
}

func (d *Decoder) write() (w plan.Write) {
	o := d.Object(writeFields)
	for o.Next() {
		switch o.Field {
		case "relation":
			w.Relation = int(d.Int())
		case "values":
			w.Values = d.valueList()
		case "when":
			w.When = new(d.expr(1))
		case "overwrite":
			w.Overwrite = d.Bool()
		}
	}
	o.Require("relation", "an index into the plan's relations")
	return w
}

func (d *Decoder) valueList() []plan.Value {
	for more := d.Open('[', "a list of values"); more; more = d.More(']') {
		var value plan.Value
		o := d.Object(valueFields)
		for o.Next() {
			if o.Field == "column" {
				value.Column = d.Name()
			} else {
				value.Expr = d.expr(1)
			}
		}
		o.Require("column", "the name of the written column")
		o.Require("expr", "an expression")
		d.values = push(&d.Cursor, d.values, value)
	}
	return pop(&d.values, 0)
}

func (d *Decoder) node(depth int) *plan.Node {
	n := new(plan.Node)
	if depth > lineage.MaxPlanDepth {
		d.Fail(d.Offset(), plan.TooDeep())
		return n
	}
	// The op may come last, so the columns are judged once the node is read.
	var notScanned, notFromCTE int
	o := d.Object(nodeFields)
	for o.Next() {
		switch o.Field {
		case "op":
			n.Op = plan.Op(d.Name())
		case "inputs":
			n.Inputs = d.nodeList(depth + 1)
		case "relation":
			n.Relation = int(d.Int())
		case "columns":
			n.Columns, notScanned, notFromCTE = d.bindingList()
		case "items":
			n.Items = d.itemList(depth + 1)
		case "keys":
			n.Keys = d.exprList(depth + 1)
		case "outputs":
			for more := d.Open('[', "a list of symbols"); more; more = d.More(']') {
				n.Outputs = push(&d.Cursor, n.Outputs, plan.Symbol(d.Int()))
			}
		case "rows":
			for more := d.Open('[', "a list of rows"); more; more = d.More(']') {
				n.Rows = push(&d.Cursor, n.Rows, d.exprList(depth+1))
			}
		case "cte":
			n.CTE = d.Name()
		}
	}
	o.Require("op", "the node's operator")
	switch {
	case n.Op == plan.Scan && notScanned > 0:
		d.Fail(notScanned, lineage.Invalidf("", `expected "symbol" and "column" alone in a scan`))
	case n.Op == plan.CTERef && notFromCTE > 0:
		d.Fail(notFromCTE, lineage.Invalidf("", `expected "symbol" and "from" alone in a cte_ref`))
	case n.Op == plan.Scan:
		o.Require("relation", "an index into the plan's relations")
	case o.Has("relation"):
		d.Fail(o.start, lineage.Invalidf("/op", "is %.40q: expected scan, since the node has a relation", n.Op))
	case n.Op == plan.CTERef:
		o.Require("cte", "a key of the plan's ctes")
	}
	return n
}

func (d *Decoder) nodeList(depth int) []*plan.Node {
	mark := len(d.nodes)
	for more := d.Open('[', "a list of nodes"); more; more = d.More(']') {
		n := d.node(depth)
		d.nodes = push(&d.Cursor, d.nodes, n)
	}
	return pop(&d.nodes, mark)
}

// bindingList also returns the offsets of the first binding that would not fit
// a scan and of the first that would not fit a cte_ref, or zero.
func (d *Decoder) bindingList() (list []plan.Binding, notScanned, notFromCTE int) {
	for more := d.Open('[', "a list of columns"); more; more = d.More(']') {
		var binding plan.Binding
		var hasColumn, hasFrom bool
		o := d.Object(bindingFields)
		for o.Next() {
			switch o.Field {
			case "symbol":
				binding.Symbol = plan.Symbol(d.Int())
			case "column":
				binding.Column, hasColumn = d.Name(), true
			case "from":
				binding.From, hasFrom = plan.Symbol(d.Int()), true
			}
		}
		o.Require("symbol", "an integer")
		if notScanned == 0 && (!hasColumn || hasFrom) {
			notScanned = o.start
		}
		if notFromCTE == 0 && (!hasFrom || hasColumn) {
			notFromCTE = o.start
		}
		d.bindings = push(&d.Cursor, d.bindings, binding)
	}
	return pop(&d.bindings, 0), notScanned, notFromCTE
}

func (d *Decoder) itemList(depth int) []plan.Item {
	mark := len(d.items)
	for more := d.Open('[', "a list of items"); more; more = d.More(']') {
		var item plan.Item
		o := d.Object(itemFields)
		for o.Next() {
			if o.Field == "symbol" {
				item.Symbol = plan.Symbol(d.Int())
			} else {
				item.Expr = d.expr(depth)
			}
		}
		o.Require("symbol", "an integer")
		o.Require("expr", "an expression")
		d.items = push(&d.Cursor, d.items, item)
	}
	return pop(&d.items, mark)
}
