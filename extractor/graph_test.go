package extractor

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"headwater/history/plan"
	"headwater/lineage"
)

// wide returns a plan in which source column i is symbol i, items are numbered
// on from there, and each output is written to a column of its own.
func wide(columns int, items, outputs []plan.Expr) *plan.Plan {
	names := func(n int) (list []string) {
		for i := range n {
			list = append(list, fmt.Sprint("c", i))
		}
		return list
	}
	p := &plan.Plan{
		Statement: plan.Insert, Writes: []plan.Write{{}},
		Relations: []lineage.Relation{table("out", names(len(outputs))...), table("s", names(columns)...)},
		Input:     compute(plan.Eval, scan(s, 0, names(columns)...), plan.Symbol(columns), items...),
	}
	for i, name := range names(len(outputs)) {
		p.Writes[0].Values = append(p.Writes[0].Values, plan.Value{Column: name, Expr: outputs[i]})
	}
	return p
}

// fixedPoint is the plain definition of direct lineage: repeat until nothing grows.
func fixedPoint(columns int, items, outputs []plan.Expr) (lines []string) {
	all := slices.Concat(items, outputs)
	flows := make([][]lineage.Flow, columns+len(all))
	for i := range flows {
		if flows[i] = make([]lineage.Flow, columns); i < columns {
			flows[i][i] = lineage.Identity
		}
	}
	least := map[plan.ExprKind]lineage.Flow{plan.CallExpr: lineage.Transformation, plan.AggregateExpr: lineage.Aggregation}
	for grew := true; grew; {
		grew = false
		for i, e := range all {
			args := e.Args
			if e.Kind == plan.SymbolExpr {
				args = []plan.Expr{e}
			}
			for _, arg := range args {
				for column, flow := range flows[arg.Symbol] {
					if known := &flows[columns+i][column]; flow != "" && flow.Stronger(least[e.Kind]).Stronger(*known) != *known {
						*known, grew = flow.Stronger(least[e.Kind]).Stronger(*known), true
					}
				}
			}
		}
	}
	for i := range outputs {
		for column, flow := range flows[columns+len(items)+i] {
			if flow != "" {
				lines = append(lines, fmt.Sprintf("s.c%d > out.c%d %s", column, i, flow))
			}
		}
	}
	return lines
}

func TestRandomGraphsMatchTheDefinition(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		columns, count, cyclic := 1+random.IntN(8), random.IntN(40), seed%2 == 0
		fanIn := 4
		if seed%20 == 1 { // Sets this large are not remembered.
			columns, fanIn = 400, 300
		}
		expr := func(known int) plan.Expr {
			symbols := make([]plan.Symbol, 1+random.IntN(1+random.IntN(fanIn)*random.IntN(2)))
			for i := range symbols {
				if symbols[i] = plan.Symbol(random.IntN(known)); i < 2 && known > columns && random.IntN(3) > 0 {
					symbols[i] = plan.Symbol(columns + random.IntN(known-columns))
				}
			}
			return []plan.Expr{ref(symbols[0]), ref(symbols[0]), call(symbols...), call(symbols...), call(symbols...), aggregate(refs(symbols...)...)}[random.IntN(6)]
		}
		var items, outputs []plan.Expr
		for i := range count {
			if cyclic {
				i = count
			}
			items = append(items, expr(columns+i))
		}
		for range 1 + random.IntN(6) {
			outputs = append(outputs, expr(columns+count))
		}
		result, err := Extract(wide(columns, items, outputs))
		if err != nil {
			t.Fatal(err)
		}
		got := slices.DeleteFunc(describe(result), func(line string) bool { return line == "s > out FILTER" })
		want := fixedPoint(columns, items, outputs)
		slices.Sort(got)
		slices.Sort(want)
		if expectLines(t, got, want); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

// hardShapes each defeat one simple way of resolving symbols. Their pairs grow no faster than n.
var hardShapes = map[string]func(n int) *plan.Plan{
	"doubling": func(n int) *plan.Plan {
		return wide(1, repeat(n, func(i plan.Symbol) plan.Expr { return call(i, i) }), refs(plan.Symbol(n)))
	},
	"chain that gains a column at each link": func(n int) *plan.Plan {
		return wide(n, repeat(n, func(i plan.Symbol) plan.Expr { return call(i, plan.Symbol(n)+i-1) }), refs(plan.Symbol(2*n-1)))
	},
	"many values on one chain": func(n int) *plan.Plan {
		return wide(1, repeat(n, func(i plan.Symbol) plan.Expr { return call(i) }), repeat(n, func(i plan.Symbol) plan.Expr { return ref(i + 1) }))
	},
	"many values on one cycle": func(n int) *plan.Plan {
		return wide(1, repeat(n, func(i plan.Symbol) plan.Expr { return call(0, (i+1)%plan.Symbol(n)+1) }), repeat(n, func(i plan.Symbol) plan.Expr { return ref(i + 1) }))
	},
	"ladder of two values": func(n int) *plan.Plan {
		last := plan.Symbol(n - 1)
		return wide(n, repeat(n, func(i plan.Symbol) plan.Expr { return call(i, last+i&^1, last+i&^1-1) }), refs(2*last+1, 2*last))
	},
}

func repeat(n int, expr func(plan.Symbol) plan.Expr) (list []plan.Expr) {
	for i := range plan.Symbol(n) {
		list = append(list, expr(i))
	}
	return list
}

func TestResolvingTakesLinearSteps(t *testing.T) {
	const n = 10_000
	for name, shape := range hardShapes {
		x := newExtraction(shape(n))
		x.identifyObjects()
		x.definePlan()
		x.graph.prepare()
		if _, err := x.resolveTarget(&x.targets[0]); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if x.directPairs == 0 || x.graph.steps > 10*n || len(x.graph.remembered) > 10*n {
			t.Errorf("%s: %d symbols took %d steps and %d remembered leaves, for %d pairs", name, n, x.graph.steps, len(x.graph.remembered), x.directPairs)
		}
	}
}

// expectRefusal also checks that no room was made for the result.
func expectRefusal(t *testing.T, p *plan.Plan, reason string) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Extract(p)
	runtime.ReadMemStats(&after)
	if reject, ok := errors.AsType[*lineage.RejectError](err); !ok || reject.Class != lineage.OverLimit || !strings.HasPrefix(err.Error(), "/plan/writes: "+reason) {
		t.Errorf("got %v, want %s", err, reason)
	}
	if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 50 {
		t.Errorf("allocated %d MiB to say that the plan %s", allocated, reason)
	}
}

func TestTooManyPairs(t *testing.T) {
	const n = 2000
	everything := plan.Call("f", repeat(n, ref)...)
	expectRefusal(t, wide(n, []plan.Expr{everything}, repeat(n, func(plan.Symbol) plan.Expr { return ref(n) })), "has too many column pairs")

	filtered := wide(n, nil, nil)
	filtered.Input = keyed(plan.Filter, everything, filtered.Input)
	for i := range n {
		filtered.Writes = append(filtered.Writes, plan.Write{Relation: len(filtered.Relations)})
		filtered.Relations = append(filtered.Relations, table(fmt.Sprint("t", i)))
	}
	expectRefusal(t, filtered, "has too many indirect column pairs")
}

// Every link of the chain is shared, and reaches too many columns to be
// remembered. So each value walks all of it, for few pairs.
func TestTooManySteps(t *testing.T) {
	const columns, links, values = 150, 20_000, maxSteps/20_000 + 1
	items := []plan.Expr{plan.Call("f", repeat(columns, ref)...)}
	items = append(items, repeat(links, func(i plan.Symbol) plan.Expr { return call(columns + i) })...)
	items = append(items, plan.Call("f", repeat(links, func(i plan.Symbol) plan.Expr { return ref(columns + i) })...))
	expectRefusal(t, wide(columns, items, repeat(values, func(plan.Symbol) plan.Expr { return ref(columns + links) })), "has values too entangled")
}

func TestExactlyTheLimitOfPairs(t *testing.T) {
	const n = 1000
	result, err := Extract(wide(n, []plan.Expr{plan.Call("f", repeat(n, ref)...)}, repeat(n, func(plan.Symbol) plan.Expr { return ref(n) })))
	if err != nil || len(result.Targets[0].Sources[0].Columns) != lineage.MaxColumnPairs {
		t.Fatalf("got %v", err)
	}
}

// BenchmarkHardShapes shows how time grows: compare the two sizes of each shape.
func BenchmarkHardShapes(b *testing.B) {
	for name, shape := range hardShapes {
		for _, n := range []int{500, 5000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				p := shape(n)
				for b.Loop() {
					if _, err := Extract(p); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
