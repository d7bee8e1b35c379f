package extractor

import (
	"testing"

	"headwater/history/plan"
	"headwater/lineage"
)

func TestClausesAreIndirect(t *testing.T) {
	grouped := compute(plan.Aggregate, scanS(), 10, aggregate(ref(sA)), aggregate(ref(sC)))
	grouped.Keys = refs(sB)
	runCases(t, []planCase{
		{"where", insert(keyed(plan.Filter, call(sB), scanS()), ref(sA)), "s.a > out.x IDENTITY; s.b > out FILTER"},
		{"on", insert(keyed(plan.Join, call(sB, uD), scanS(), scanU()), ref(sA)),
			"s.a > out.x IDENTITY; s.b > out JOIN; u.d > out JOIN"},
		{"order by", insert(keyed(plan.Sort, ref(sC), scanS()), ref(sA)), "s.a > out.x IDENTITY; s.c > out SORT"},
		{"limit", insert(keyed(plan.Limit, subquery(scanU(), uE), scanS()), ref(sA)),
			"s.a > out.x IDENTITY; u.e > out FILTER"},
		{"group by and having", insert(keyed(plan.Filter, call(11), grouped), ref(10)),
			"s.a > out.x AGGREGATION; s.b > out GROUP_BY; s.c > out FILTER"},
		{"a key that is also output", insert(grouped, ref(sB)), "s.b > out.x IDENTITY; s.b > out GROUP_BY"},
		{"one column in two roles", insert(keyed(plan.Sort, ref(sB), keyed(plan.Filter, call(sB, sB), scanS())), ref(sA)),
			"s.a > out.x IDENTITY; s.b > out FILTER; s.b > out SORT"},
		{"the when of a merge", edit(insert(scanS(), ref(sA)), func(p *plan.Plan) {
			p.Statement, p.Writes[0].When = plan.Merge, new(call(sB))
			p.Writes = append(p.Writes, write(out, call(sA), ref(sC)))
		}), "s.a > out.x TRANSFORMATION; s.c > out.y IDENTITY; s.b > out FILTER"},
		{"each branch of a multi-table insert has its own when", edit(insert(keyed(plan.Sort, ref(sC), scanS()), ref(sA)), func(p *plan.Plan) {
			p.Statement, p.Writes[0].When = plan.MultiInsert, new(exists(keyed(plan.Filter, ref(uD), scanU())))
			p.Writes = append(p.Writes, write(other, ref(sB)))
		}), "s.a > out.x IDENTITY; s.c > out SORT; u.d > out FILTER; s.b > other.x IDENTITY; s.c > other SORT"},
	})
}

func TestValues(t *testing.T) {
	window := plan.Expr{Kind: plan.WindowExpr, Name: "rank", PartitionBy: refs(sB), OrderBy: refs(sC)}
	cases := []planCase{
		{"count of a column", insert(scanS(), aggregate(ref(sA))), "s.a > out.x AGGREGATION"},
		{"count of rows", insert(scanS(), aggregate()), "s > out FILTER"},
		{"constant", insert(&plan.Node{Op: plan.Eval}, literal), ""},
		{"case conditions", insert(scanS(), plan.Call("case", call(sA), ref(sB), literal)),
			"s.a > out.x TRANSFORMATION; s.b > out.x TRANSFORMATION"},
		{"window keys", insert(compute(plan.Window, scanS(), 10, window), ref(10)),
			"s.b > out.x AGGREGATION; s.c > out.x AGGREGATION"},
		{"an aggregate's filter and order", insert(scanS(), aggregate(ref(sA), call(sB), ref(sC))),
			"s.a > out.x AGGREGATION; s.b > out.x AGGREGATION; s.c > out.x AGGREGATION"},
		{"the strongest path wins", insert(compute(plan.Eval, scanS(), 10, ref(sA), aggregate(ref(sA))), call(10, 11), plan.Call("f", aggregate(ref(sB)))),
			"s.a > out.x AGGREGATION; s.b > out.y AGGREGATION"},
		{"scalar subquery", insert(scanS(), subquery(keyed(plan.Filter, call(uD, sA), scanU()), uE)),
			"s.a > out FILTER; u.e > out.x IDENTITY; u.d > out FILTER"},
		{"in", insert(scanS(), plan.Call("in", ref(sA), subquery(scanU(), uD))),
			"s.a > out.x TRANSFORMATION; u.d > out.x TRANSFORMATION"},
		{"exists", insert(scanS(), exists(keyed(plan.Filter, call(uD, sA), scanU()))),
			"s.a > out FILTER; u.d > out FILTER"},
		{"union", insert(&plan.Node{Op: plan.UnionAll, Inputs: []*plan.Node{scanS(), scanU()}, Outputs: []plan.Symbol{10, 11}, Rows: [][]plan.Expr{refs(sA, sB), {ref(uD), literal}}}, ref(10), ref(11)),
			"s.a > out.x IDENTITY; s.b > out.y IDENTITY; u.d > out.x IDENTITY"},
		{"except and intersect", insert(keyed(plan.Filter, call(sA, uD), scanS(), scanU()), ref(sA)),
			"s.a > out.x IDENTITY; s.a > out FILTER; u.d > out FILTER"},
		{"using, in a right join", insert(keyed(plan.Join, call(sA, uD), scanS(), scanU()), ref(uD)),
			"s.a > out JOIN; u.d > out.x IDENTITY; u.d > out JOIN"},
		{"using, in a full join", insert(keyed(plan.Join, call(sA, uD), scanS(), scanU()), plan.Call("coalesce", ref(sA), ref(uD))),
			"s.a > out.x TRANSFORMATION; s.a > out JOIN; u.d > out.x TRANSFORMATION; u.d > out JOIN"},
		{"whole row, and one field", insert(scanU(), plan.Call("row", ref(uD), ref(uE)), ref(uE)),
			"u.d > out.x TRANSFORMATION; u.e > out.x TRANSFORMATION; u.e > out.y IDENTITY"},
		{"values rows by position", insert(&plan.Node{Op: plan.ExpressionScan, Inputs: []*plan.Node{scanS()}, Outputs: []plan.Symbol{10, 11}, Rows: [][]plan.Expr{refs(sA, sB), {literal, call(sC)}}}, ref(11), ref(10)),
			"s.a > out.y IDENTITY; s.b > out.x IDENTITY; s.c > out.x TRANSFORMATION"},
		{"excluded", edit(insert(compute(plan.Eval, scanS(), 10, call(sA)), ref(10)), func(p *plan.Plan) {
			p.Writes = append(p.Writes, write(out, literal, ref(10)))
		}), "s.a > out.x TRANSFORMATION; s.a > out.y TRANSFORMATION"},
		{"returning", edit(insert(&plan.Node{Op: plan.Eval}, ref(10)), func(p *plan.Plan) {
			p.Writes = append(p.Writes, write(other, ref(10)))
			p.Writes[1].When = new(exists(compute(plan.Eval, keyed(plan.Filter, ref(sB), scanS()), 10, call(sA))))
		}), "s.a > out.x TRANSFORMATION; s.b > out FILTER; s.a > other.x TRANSFORMATION; s.b > other FILTER"},
		{"generated column", insert(compute(plan.Eval, scanS(), 10, ref(sA), ref(sB), call(10, 11)), ref(10), ref(11), ref(12)),
			"s.a > out.x IDENTITY; s.a > out.z TRANSFORMATION; s.b > out.y IDENTITY; s.b > out.z TRANSFORMATION"},
		{"opaque value", insert(scanS(), plan.Opaque("reads tables", ref(sA)), plan.Opaque("")),
			"s.a > out.x TRANSFORMATION; gap out.x: reads tables; gap out.y: the producer gave no reason"},
		{"opaque key", insert(keyed(plan.Sort, ref(10), keyed(plan.Filter, ref(10), compute(plan.Eval, scanS(), 10, plan.Opaque("why", ref(sB))))), ref(sA)),
			"s.a > out.x IDENTITY; s.b > out FILTER; s.b > out SORT; gap out: why"},
		{"an opaque value that is not written", insert(compute(plan.Eval, scanS(), 10, plan.Opaque("why")), ref(sA)),
			"s.a > out.x IDENTITY"},
		{"far and negative symbols", insert(compute(plan.Eval, scan(s, -1, "a"), 1<<62, call(-1)), ref(1<<62)),
			"s.a > out.x TRANSFORMATION"},
	}
	for _, op := range []plan.Op{plan.Eval, plan.Aggregate, plan.Window, plan.ProjectSet, plan.UDF, plan.AsyncFunction} {
		cases = append(cases, planCase{"each item of " + string(op) + " by position", insert(compute(op, scanS(), 10, call(sA), call(sB)), ref(10), ref(11)),
			"s.a > out.x TRANSFORMATION; s.b > out.y TRANSFORMATION"})
	}
	runCases(t, cases)
}

func TestCTEs(t *testing.T) {
	using := func(cte *plan.Node, p *plan.Plan) *plan.Plan {
		p.CTEs = map[string]*plan.Node{"c": cte}
		return p
	}
	// WITH RECURSIVE c(p, q, r) AS (SELECT a, b, c FROM s UNION ALL SELECT q + 1, p, r FROM c)
	recursive := &plan.Node{
		Op: plan.UnionAll, Inputs: []*plan.Node{scanS(), cteRef("c", 20, 10, 11, 12)},
		Outputs: []plan.Symbol{10, 11, 12}, Rows: [][]plan.Expr{refs(1, 2, 3), {call(21), ref(20), ref(22)}},
	}
	runCases(t, []planCase{
		{"read twice", using(keyed(plan.Filter, ref(sC), scanS()), insert(keyed(plan.Join, call(10, 20), cteRef("c", 10, 1), cteRef("c", 20, 1, 2)), ref(21))),
			"s.b > out.x IDENTITY; s.a > out JOIN; s.c > out FILTER"},
		{"recursive, to a fixed point", using(recursive, insert(cteRef("c", 30, 11, 12), ref(30), ref(31))),
			"s.a > out.x TRANSFORMATION; s.b > out.x TRANSFORMATION; s.c > out.y IDENTITY"},
		{"only counted", using(scanS(), insert(cteRef("c", 10), aggregate())), "s > out FILTER"},
		{"unused", using(keyed(plan.Filter, ref(uD), scanU()), insert(scanS(), ref(sA))), "s.a > out.x IDENTITY"},
		{"unused in a view", edit(using(keyed(plan.Filter, ref(4), scanU()), insert(scan(s, 1, "a"), ref(1))), func(p *plan.Plan) { p.Statement = plan.CreateView }),
			"s.a > out.x IDENTITY; u.d > out REFERENCE; u.e > out REFERENCE; retires out"},
	})
}

func TestAViewsOwnCTEsLieBehindItsBoundary(t *testing.T) {
	// The view s reads the CTE outer, which reads inner, which scans u.
	overView := func(statement plan.Statement, kindOfU lineage.Kind, more ...*plan.Node) *plan.Plan {
		view := scan(s, 1, "a")
		view.Inputs = []*plan.Node{keyed(plan.Filter, exists(cteRef("outer", 20)))}
		p := insert(keyed(plan.Join, literal, append(more, view)...), ref(1))
		p.Statement, p.Relations[s].Kind, p.Relations[u].Kind = statement, lineage.View, kindOfU
		p.CTEs = map[string]*plan.Node{"outer": cteRef("inner", 10, 4), "inner": scanU()}
		return p
	}
	runCases(t, []planCase{
		{"a table", overView(plan.CreateView, lineage.Table), "s.a > out.x IDENTITY; retires out"},
		{"a stage", overView(plan.Insert, lineage.Stage), "s.a > out.x IDENTITY"},
		{"unless the statement reads them too", overView(plan.CreateView, lineage.Table, cteRef("outer", 30)),
			"s.a > out.x IDENTITY; u > out FILTER; u.d > out REFERENCE; u.e > out REFERENCE; retires out"},
	})
}

func TestKindsOfRelation(t *testing.T) {
	as := func(index int, r lineage.Relation, p *plan.Plan) *plan.Plan {
		p.Relations[index] = r
		return p
	}
	expanded := scanS()
	expanded.Inputs = []*plan.Node{keyed(plan.Filter, ref(1), scan(u, 1, "d"))}
	stream := with(ofKind(lineage.Stream, table("feed", "a", "b", "c")), func(r *lineage.Relation) { r.Base = new(table("base", "c", "a")) })
	stage := ofKind(lineage.Stage, table("files"))
	cases := []planCase{
		{"a view is a boundary", as(s, ofKind(lineage.View, table("v", "a", "b", "c")), insert(expanded, ref(1))),
			"v.a > out.x IDENTITY"},
		{"stream", as(s, stream, insert(keyed(plan.Filter, call(sB, sC), scanS()), ref(sA), ref(sB))),
			"base.a > out.x IDENTITY; base.c > out FILTER"},
		{"copy from a stage", as(s, stage, insert(scan(s, 1))), "@files > out"},
		{"a stage is a source of every target", edit(as(s, stage, insert(keyed(plan.Filter, ref(sB), scanS()), ref(sA))), func(p *plan.Plan) {
			p.Writes = append(p.Writes, write(other, literal))
		}), "@files > out; @files > other"},
		{"a stage's empty list of columns", as(s, with(stage, func(r *lineage.Relation) { r.Columns = []lineage.Column{} }), insert(scanS(), ref(sA))),
			"@files > out"},
		{"copy into a stage", as(out, stage, insert(scanS())), "s > @files"},
		{"a filter's table is indirect to a stage too", as(out, stage, insert(keyed(plan.Join, call(sA, uD), scanS(), scanU()), ref(sB), plan.Opaque("why"))),
			"s > @files; u.d > @files JOIN; gap @files: why"},
		{"a self-edge stays", insert(scan(out, 1, "y"), ref(1)), "out.y > out.x IDENTITY"},
		{"one table listed twice", as(u, table("s", "d", "e"), insert(keyed(plan.Join, literal, scanS(), scanU()), ref(sA), ref(uE))),
			"s.a > out.x IDENTITY; s.e > out.y IDENTITY"},
	}
	for name, skip := range map[string]func(*lineage.Relation){
		"temporary":          func(r *lineage.Relation) { r.Temporary = true },
		"memory":             func(r *lineage.Relation) { r.Engine = "MEMORY" },
		"delta":              func(r *lineage.Relation) { r.Engine = "DELTA" },
		"information_schema": func(r *lineage.Relation) { r.Database = "information_schema" },
		"pg_catalog":         func(r *lineage.Relation) { r.Database = "pg_catalog" },
	} {
		cases = append(cases,
			planCase{name + " source", as(u, with(table("u", "d", "e"), skip), insert(keyed(plan.Join, ref(uD), scanS(), scanU()), call(sA, uE))), "s.a > out.x TRANSFORMATION"},
			planCase{name + " target", as(out, with(table("out", "x"), skip), insert(scanS(), plan.Opaque("why", ref(sA)))), ""})
	}
	runCases(t, cases)
}

func TestRetiring(t *testing.T) {
	as := func(statement plan.Statement, overwrite bool, p *plan.Plan) *plan.Plan {
		p.Statement, p.Writes[0].Overwrite = statement, overwrite
		return p
	}
	runCases(t, []planCase{
		{"ctas", as(plan.CTAS, false, insert(scanS(), ref(sA))), "s.a > out.x IDENTITY; retires out"},
		{"ctas with no input", as(plan.CTAS, false, insert(nil, ref(1), plan.Opaque("unseen"))),
			"gap out.y: unseen; retires out"},
		{"view", as(plan.CreateView, false, insert(keyed(plan.Filter, ref(sB), scanS()), ref(sA))),
			"s.a > out.x IDENTITY; s.b > out FILTER; s.c > out REFERENCE; retires out"},
		{"overwrite", as(plan.Insert, true, insert(scanS(), ref(sA))), "s.a > out.x IDENTITY; retires out"},
		{"overwrite that reads its target", as(plan.Insert, true, insert(keyed(plan.Filter, exists(scan(out, 9)), scanS()), ref(1))),
			"out > out FILTER; s.a > out.x IDENTITY"},
		{"ctas that reads its target", as(plan.CTAS, false, insert(scan(out, 1, "x"), ref(1))),
			"out.x > out.x IDENTITY"},
		{"ctas that reads an earlier table of its name", edit(as(plan.CTAS, false, insert(scanS(), ref(sA))), func(p *plan.Plan) {
			p.Relations[out].ID, p.Relations[s].ID, p.Relations[s].Name = "2", "1", "out"
		}), "out.a > out.x IDENTITY; retires out"},
		{"view that reads itself", as(plan.CreateView, false, insert(scan(out, 1, "x"), ref(1))),
			"out.x > out.x IDENTITY; retires out"},
		{"replace", as(plan.Replace, false, insert(scanS(), ref(sA))), "s.a > out.x IDENTITY"},
		{"no writes", edit(insert(scanS()), func(p *plan.Plan) { p.Writes = nil }), ""},
	})
}

func TestKindsAndMentions(t *testing.T) {
	for statement, want := range map[plan.Statement]lineage.EdgeKind{
		plan.CTAS: lineage.CTAS, plan.CreateView: lineage.CreateView, plan.Insert: lineage.DML, plan.Replace: lineage.DML,
		plan.MultiInsert: lineage.DML, plan.Copy: lineage.DML, plan.Update: lineage.DML, plan.Merge: lineage.DML, plan.Other: lineage.DML,
	} {
		p := insert(scanS(), ref(sA))
		p.Statement, p.ViewsBindIDs, p.FollowRebuilds, p.Relations[other].Temporary = statement, true, true, true
		got := extractAsSent(t, p)
		if got.Kind != want || !got.ViewsBindIDs || !got.FollowRebuilds || len(got.Mentions) != 1 || got.Mentions[0].Name != "u" {
			t.Errorf("%s gave %+v: want kind %s, both switches, and u alone mentioned", statement, got, want)
		}
	}
}
