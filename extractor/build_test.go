package extractor

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"headwater/history"
	"headwater/history/plan"
	"headwater/lineage"
)

// These builders keep the plans of the tests short.

func table(name string, columns ...string) lineage.Relation {
	r := lineage.Relation{Name: name}
	for _, column := range columns {
		r.Columns = append(r.Columns, lineage.Column{Name: column})
	}
	return r
}

func with(r lineage.Relation, change func(*lineage.Relation)) lineage.Relation {
	change(&r)
	return r
}

func ofKind(kind lineage.Kind, r lineage.Relation) lineage.Relation {
	r.Kind = kind
	return r
}

// scan defines one symbol for each column, counting up from first.
func scan(relation int, first plan.Symbol, columns ...string) *plan.Node {
	n := &plan.Node{Op: plan.Scan, Relation: relation}
	for i, column := range columns {
		n.Columns = append(n.Columns, plan.Binding{Symbol: first + plan.Symbol(i), Column: column})
	}
	return n
}

// compute defines one symbol for each expression, counting up from first.
func compute(op plan.Op, input *plan.Node, first plan.Symbol, exprs ...plan.Expr) *plan.Node {
	n := &plan.Node{Op: op, Inputs: []*plan.Node{input}}
	for i, e := range exprs {
		n.Items = append(n.Items, plan.Item{Symbol: first + plan.Symbol(i), Expr: e})
	}
	return n
}

func keyed(op plan.Op, key plan.Expr, inputs ...*plan.Node) *plan.Node {
	return &plan.Node{Op: op, Inputs: inputs, Keys: []plan.Expr{key}}
}

// cteRef defines one symbol for each of the CTE's, counting up from first.
func cteRef(name string, first plan.Symbol, from ...plan.Symbol) *plan.Node {
	n := &plan.Node{Op: plan.CTERef, CTE: name}
	for i, s := range from {
		n.Columns = append(n.Columns, plan.Binding{Symbol: first + plan.Symbol(i), From: s})
	}
	return n
}

var (
	ref     = plan.Ref
	literal = plan.Expr{}
)

func refs(symbols ...plan.Symbol) []plan.Expr {
	var list []plan.Expr
	for _, s := range symbols {
		list = append(list, ref(s))
	}
	return list
}

func call(symbols ...plan.Symbol) plan.Expr { return plan.Call("f", refs(symbols...)...) }

func aggregate(args ...plan.Expr) plan.Expr {
	return plan.Expr{Kind: plan.AggregateExpr, Name: "sum", Args: args}
}

func subquery(n *plan.Node, output plan.Symbol) plan.Expr {
	return plan.Expr{Kind: plan.SubqueryExpr, Subquery: n, Symbol: output}
}

func exists(n *plan.Node) plan.Expr { return plan.Expr{Kind: plan.ExistsExpr, Subquery: n} }

// write stores the expressions in the columns x, y and z.
func write(relation int, exprs ...plan.Expr) plan.Write {
	w := plan.Write{Relation: relation}
	for i, e := range exprs {
		w.Values = append(w.Values, plan.Value{Column: string(rune('x' + i)), Expr: e})
	}
	return w
}

// The relations of insert.
const (
	out = iota
	s
	u
	other
)

// insert writes the values to out(x, y, z). It may read s(a, b, c) and u(d, e).
func insert(input *plan.Node, values ...plan.Expr) *plan.Plan {
	return &plan.Plan{
		Statement: plan.Insert, Input: input, Writes: []plan.Write{write(out, values...)},
		Relations: []lineage.Relation{table("out", "x", "y", "z"), table("s", "a", "b", "c"), table("u", "d", "e"), table("other", "x", "y")},
	}
}

func edit(p *plan.Plan, change func(*plan.Plan)) *plan.Plan {
	change(p)
	return p
}

// scanS defines a, b and c as 1, 2 and 3, and scanU defines d and e as 4 and 5.
// The symbols of s.a to u.e, as scanS and scanU define them.
const (
	sA plan.Symbol = iota + 1
	sB
	sC
	uD
	uE
)

func scanS() *plan.Node { return scan(s, sA, "a", "b", "c") }
func scanU() *plan.Node { return scan(u, uD, "d", "e") }

// extractAsSent extracts p after it has been through the wire format.
func extractAsSent(t *testing.T, p *plan.Plan) *lineage.QueryLineage {
	t.Helper()
	payload, err := history.Encode(&history.Event{Order: lineage.Order{QueryID: "q", Time: time.Unix(1, 0)}, Plan: p})
	if err != nil {
		t.Fatal(err)
	}
	record, err := history.Decode(payload, history.Options{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := Extract(record.Event.Plan)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// describe lists all that q says, in its own order.
func describe(q *lineage.QueryLineage) []string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, target := range q.Targets {
		to := target.Relation.QualifiedName()
		for _, source := range target.Sources {
			from := source.Relation.QualifiedName()
			if source.ObjectEdge {
				add("%s > %s", from, to)
			}
			for _, pair := range source.Columns {
				add("%s.%s > %s.%s %s", from, pair.Source, to, pair.Target, pair.Flow)
			}
			for _, decider := range source.Indirect {
				add("%s > %s %s", strings.TrimSuffix(from+"."+decider.Source, "."), to, decider.Flow)
			}
		}
		for _, gap := range target.Gaps {
			add("gap %s: %s", strings.TrimSuffix(to+"."+gap.Column, "."), gap.Reason)
		}
		if target.Retires {
			add("retires %s", to)
		}
	}
	return lines
}

func expectLines(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got:\n\t%s\nwant:\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

type planCase struct {
	name string
	plan *plan.Plan
	// want has the lines of describe, joined by semicolons.
	want string
}

func runCases(t *testing.T, cases []planCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var want []string
			for line := range strings.SplitSeq(c.want, ";") {
				if line != "" {
					want = append(want, strings.TrimSpace(line))
				}
			}
			expectLines(t, describe(extractAsSent(t, c.plan)), want)
		})
	}
}
