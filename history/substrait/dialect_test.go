package substrait_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func TestRemovedFields(t *testing.T) {
	grouped := node("aggregate", `"input":`+s, `"groupings":[{"groupingExpressions":`+list(column(0), column(1))+`},{"grouping_expressions":`+list(column(1))+`}]`,
		`"measures":[{"measure":{"args":`+list(column(2), `{"enum":{"specified":"X"}}`)+`}}]`)
	expectAsSent(t, "grouping", `{"extensionUris":[{"uri":"x"}],`+query(node("fetch", `"input":`+grouped, `"count":"10"`), "x y z set")[1:],
		"s.a>x I; s.b>y I; s.c>z A; s.a GROUP_BY; s.b GROUP_BY", intoT)
	rows := node("read", `"virtualTable":{"values":[{"fields":[{"timestamp":"1"}]}]}`)
	expectAsSent(t, "keys and rows", query(node("hashJoin", `"left":`+u, `"right":`+rows, `"leftKeys":`+list(field(1)), `"rightKeys":`+list(field(0)), `"type":"JOIN_TYPE_SEMI"`), "x y"),
		"u.d>x I; u.e>y I; u.e JOIN", intoT)
}

// wrap returns the protobuf of a field that holds the parts.
func wrap(number protowire.Number, parts ...string) string {
	var content []byte
	for _, part := range parts {
		content = append(content, part...)
	}
	return string(protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content))
}

func TestRemovedGroupingKeysInProtobuf(t *testing.T) {
	scan := wrap(1, wrap(2, wrap(1, "a")), wrap(7, wrap(1, "s")))
	firstColumn := wrap(2, wrap(1, wrap(2)))
	aggregate := wrap(4, wrap(2, scan), wrap(3, wrap(1, firstColumn)))
	expectAsSent(t, "grouping", inBase64([]byte(wrap(3, wrap(2, wrap(1, aggregate), wrap(2, "x"))))), "s.a>x I; s.a GROUP_BY", intoT)
}

func TestProjectsWithoutEmit(t *testing.T) {
	bare := node("project", `"input":`+u, `"expressions":`+list(column(1)))
	summed := node("aggregate", `"input":`+bare, `"measures":`+list(sum(column(0))))
	expect(t, "DuckDB's expressions alone", by("DuckDB", query(bare, "x")), "u.e>x I", intoT)
	expect(t, "DuckDB following the standard", by("DuckDB", query(bare, "x y z")), "u.d>x I; u.e>y I; u.e>z I", intoT)
	expect(t, "DuckDB, either way", by("DuckDB", query(summed, "x")), "u.e>x A; gap()", intoT)
	expect(t, "DataFusion", by("datafusion", query(summed, "x")), "u.e>x A", intoT)
	expect(t, "anyone else", by("other", query(summed, "x")), "u.d>x A", intoT)
}

func TestTheNumberOfAGroupingSet(t *testing.T) {
	sets := func(keys, groupings string) string {
		return node("aggregate", `"input":`+s, `"groupingExpressions":`+keys, `"groupings":`+groupings, `"measures":`+list(sum(column(2))))
	}
	two := sets(list(column(0), column(1)), `[{"expressionReferences":[0]},{"expressionReferences":[1]}]`)
	over := func(input string, measure int, emitted string) string {
		return query(node("project", `"input":`+input, `"expressions":`+list(column(measure), column(1)), emitted), "x y")
	}
	const want = "s.b>y I; s.c>x A; s.a GROUP_BY; s.b GROUP_BY"
	expect(t, "last, as in the standard", over(two, 2, emit(4, 5)), want, intoT)
	expect(t, "absent, as from Isthmus", over(two, 2, emit(3, 4)), want, intoT)
	expect(t, "absent from the names", query(two, "k y x"), "s.a>k I; "+want, intoT)
	repeated := sets(list(column(0), column(1), column(0)), `[{"expressionReferences":[0,1]},{"expressionReferences":[2]}]`)
	expect(t, "before the measures, as from DataFusion", by("datafusion", over(repeated, 3, emit(4, 5))), want, intoT)
}

func TestARepeatedGroupingKey(t *testing.T) {
	twice := node("aggregate", `"input":`+s, `"groupingExpressions":`+list(column(0), column(0)), `"groupings":[{"expressionReferences":[0,1]}]`,
		`"measures":`+list(sum(column(2))))
	over := func(input string, measure int, emitted string) string {
		return node("project", `"input":`+input, `"expressions":`+list(column(0), column(measure)), emitted)
	}
	once, aliased := over(twice, 1, emit(2, 3)), over(twice, 2, emit(3, 4))
	for name, input := range map[string]string{"output once": once, "output once, with no project": twice, "output under each alias": aliased} {
		expect(t, name, by("datafusion", query(input, "x y")), "s.a>x I; s.c>y A; s.a GROUP_BY", intoT)
	}
	both := node("set", `"op":"SET_OP_UNION_ALL"`, `"inputs":`+list(once, over(twice, 1, emit(3, 4))))
	if got := describe(event(by("datafusion", query(both, "x y")), intoT)); !strings.HasPrefix(got, "/substrait/plan/relations/0/root/input/set/inputs/") {
		t.Errorf("both ways in one plan gave %s", got)
	}
}

func TestDataFusionsMadeUpNames(t *testing.T) {
	for _, name := range []string{"?table?", "range()"} {
		expect(t, name, by("datafusion", query(read(name, "a"), "x")), "gap(); gap(x)", intoT)
		expect(t, name+" from anyone else", query(read(name, "a"), "x"), `"`+name+`".a>x I`, intoT)
	}
}

func TestStructsThroughFunctionsWithNoType(t *testing.T) {
	points := node("read", `"namedTable":{"names":["n"]}`,
		`"baseSchema":{"names":`+names("p px py k")+`,"struct":{"types":[{"struct":{"types":[{"i32":{}},{"i32":{}}]}},{"i32":{}}]}}`)
	measures := `"measures":` + list(`{"measure":{"sorts":[{"expr":`+column(1)+`}],`+arguments(column(0))+`}}`, sum(column(1)))
	for function, columns := range map[string]string{"array_agg": "x _ _ y", "first_value:any": "x _ _ y", "count": "x y"} {
		plan := `{"extensions":[{"extensionFunction":{"name":"` + function + `"}}],` + query(node("aggregate", `"input":`+points, measures), columns)[1:]
		expect(t, function, plan, "n.k>x A; n.k>y A; n.p>x A", intoT)
	}
}
