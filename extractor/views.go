package extractor

import (
	"slices"

	"headwater/history/plan"
	"headwater/lineage"
)

// ctesOfViews returns the CTEs that only the definitions of scanned views read.
// They lie behind the view's boundary, though they stand beside the plan's own.
// It returns none for a plan whose unread CTEs give no edge anyway.
func ctesOfViews(p *plan.Plan) map[string]bool {
	has := func(kind lineage.Kind) bool {
		return slices.ContainsFunc(p.Relations, func(r lineage.Relation) bool { return r.Kind == kind })
	}
	if len(p.CTEs) == 0 || !has(lineage.View) || p.Statement != plan.CreateView && !has(lineage.Stage) {
		return nil
	}
	var statement cteReads
	statement.node(p.Input, false)
	for _, w := range p.Writes {
		if w.When != nil {
			statement.exprs(false, *w.When)
		}
		for _, value := range w.Values {
			statement.exprs(false, value.Expr)
		}
	}
	reads, inViews := make(map[string]cteReads, len(p.CTEs)), statement.inViews
	for name, cte := range p.CTEs {
		var r cteReads
		r.node(cte, false)
		reads[name], inViews = r, append(inViews, r.inViews...)
	}
	behind := reachable(inViews, reads)
	own := statement.own
	for name := range p.CTEs {
		if !behind[name] {
			own = append(own, name)
		}
	}
	for name := range reachable(own, reads) {
		delete(behind, name)
	}
	return behind
}

// reachable returns the pending CTEs, and those that they read outside any view.
func reachable(pending []string, reads map[string]cteReads) map[string]bool {
	found := map[string]bool{}
	for len(pending) > 0 {
		name := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !found[name] {
			found[name], pending = true, append(pending, reads[name].own...)
		}
	}
	return found
}

// cteReads lists the CTEs that one tree reads, outside and inside its views' definitions.
type cteReads struct{ own, inViews []string }

func (r *cteReads) node(n *plan.Node, inView bool) {
	switch {
	case n == nil:
		return
	case n.Op == plan.CTERef && inView:
		r.inViews = append(r.inViews, n.CTE)
	case n.Op == plan.CTERef:
		r.own = append(r.own, n.CTE)
	}
	for _, input := range n.Inputs {
		r.node(input, inView || n.Op == plan.Scan)
	}
	for _, item := range n.Items {
		r.exprs(inView, item.Expr)
	}
	for _, row := range n.Rows {
		r.exprs(inView, row...)
	}
	r.exprs(inView, n.Keys...)
}

func (r *cteReads) exprs(inView bool, list ...plan.Expr) {
	for i := range list {
		r.node(list[i].Subquery, inView)
		r.exprs(inView, list[i].Args...)
		r.exprs(inView, list[i].PartitionBy...)
		r.exprs(inView, list[i].OrderBy...)
	}
}
