package substrait_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/extractor"
	"headwater/history"
)

var functions = strings.Fields("add:i32_i32 multiply:i32_i32 gt:any_any and:bool is_null:any sum:i32 count rank extract:req_ts")

// declaring adds the declarations of functions to a plan.
func declaring(plan string) string {
	var declared []string
	for i, name := range functions {
		declared = append(declared, fmt.Sprintf(`{"extensionFunction":{"functionAnchor":%d,"name":%q}}`, i+1, name))
	}
	return `{"extensions":` + list(declared...) + "," + plan[1:]
}

func calling(name string) string {
	i := slices.IndexFunc(functions, func(declared string) bool { return strings.HasPrefix(declared, name) })
	return fmt.Sprintf(`"functionReference":%d`, i+1)
}

func TestExpressionsArePrinted(t *testing.T) {
	const secret = `{"literal":{"string":"secret"}}`
	a, b, c := column(0), column(1), column(2)
	apply := func(name string, values ...string) string {
		return node("scalarFunction", calling(name), arguments(values...))
	}
	total := node("aggregate", `"input":`+s, `"measures":[{"measure":{`+calling("sum")+`,`+arguments(a)+
		`,"invocation":"AGGREGATION_INVOCATION_DISTINCT"},"filter":`+apply("is_null", b)+`},{"measure":{`+calling("count")+`}}]`)
	for want, input := range map[string]string{
		"s.b":                               selecting(b),
		"(s.a + s.b) * ?":                   selecting(apply("multiply", apply("add", a, b), secret)),
		"s.a > ? AND s.b AND s.c":           selecting(apply("and", apply("gt", a, literal), b, c)),
		"(s.a + ?)::decimal(9,2)":           selecting(node("cast", `"input":`+apply("add", a, literal), `"type":{"decimal":{"precision":9,"scale":2}}`)),
		"s.a IN (?)":                        selecting(node("singularOrList", `"value":`+a, `"options":`+list(secret, secret))),
		"extract(YEAR, s.c)":                selecting(node("scalarFunction", calling("extract"), `"arguments":[{"enum":"YEAR"},{"value":`+c+`}]`)),
		"s.a + u.d":                         selecting(apply("add", a, scalar(read("u", "d")))),
		"s.a; u.e":                          node("set", `"op":"SET_OP_UNION_ALL"`, `"inputs":`+list(read("s", "a b", emit(0)), read("u", "d e", emit(1)))),
		"CASE s.a WHEN ? THEN s.b END":      selecting(node("switchExpression", `"match":`+a, `"ifs":[{"if":{"string":"secret"},"then":`+b+`}]`)),
		"CASE WHEN s.a THEN ? ELSE s.c END": selecting(node("ifThen", `"ifs":[{"if":`+a+`,"then":`+secret+`}]`, `"else":`+c)),
		"sum(DISTINCT s.a) FILTER (WHERE s.b IS NULL) * count(*)": node("project",
			`"input":`+total, `"expressions":`+list(apply("multiply", a, b)), emit(2)),
		"rank() OVER (PARTITION BY s.a ORDER BY s.b DESC ROWS BETWEEN ? PRECEDING AND CURRENT ROW)": selecting(node("windowFunction",
			calling("rank"), `"partitions":`+list(a), `"sorts":[{"expr":`+b+`,"direction":"SORT_DIRECTION_DESC_NULLS_FIRST"}]`,
			`"boundsType":"BOUNDS_TYPE_ROWS"`, `"lowerBound":{"preceding":{"offset":7}}`, `"upperBound":{"currentRow":{}}`)),
	} {
		plan := declaring(query(input, "x"))
		for _, encoded := range []string{plan, inBase64(asProtobuf(t, plan))} {
			converted, err := history.NewConverter(history.Options{}, extractor.Extract, 0).Convert(event(encoded, intoT))
			if err != nil {
				t.Fatalf("%s: %v", want, err)
			}
			if got := converted.Statements[0].Lineage.Targets[0].Expressions["x"]; got != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
		}
	}
}
