package substrait_test

import (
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
