package substrait_test

import "testing"

func TestRelations(t *testing.T) {
	join := func(kind, joinType string, more ...string) string {
		return node(kind, append(more, `"left":`+s, `"right":`+u, `"type":"JOIN_TYPE_`+joinType+`"`)...)
	}
	on, sorts := `"expression":`+call(column(0), column(3)), `"sorts":[{"expr":`+column(1)+`}]`
	keys := `"keys":[{"left":` + field(0) + `,"right":` + field(1) + `}]`
	set := func(op string) string {
		return node("set", `"op":"SET_OP_`+op+`"`, `"inputs":`+list(read("s", "a b c", emit(0)), read("u", "d e", emit(1))))
	}
	files := func(uri string) string { return `{"uriFile":"` + uri + `","parquet":{}}` }
	const schema = `"baseSchema":{"names":["a"]}`
	for _, c := range [][4]string{
		{"read", read("main shop s", "a b c", `"filter":`+column(0), `"bestEffortFilter":`+column(1), `"projection":{"select":{"structItems":[{"field":2},{}]}}`), "x y",
			"main.shop.s.a>y I; main.shop.s.c>x I; main.shop.s.a FILTER; main.shop.s.b FILTER"},
		{"files", node("read", schema, `"localFiles":{"items":`+list(files("s3://key:secret@lake/a?sig=1"), files("abfs://box@lake/b?.csv"))+`}`), "x", "@s3://lake/a; @abfs://box@lake/b?.csv"},
		{"iceberg", node("read", schema, `"icebergTable":{"direct":{"metadataUri":"s3://lake/t/metadata/7.json"}}`), "x", "@s3://lake/t"},
		{"virtual table", node("read", schema, `"virtualTable":{"expressions":[{"fields":[`+literal+`]},{"fields":[`+scalar(read("u", "d"))+`]}]}`), "x", "u.d>x I"},
		{"extension table", node("read", schema, `"extensionTable":{}`), "x", "gap(); gap(x)"},
		{"project", node("project", `"input":`+u, `"expressions":`+list(call(column(0)))), "x y z", "u.d>x I; u.d>z T; u.e>y I"},
		{"sort", node("sort", `"input":`+s, sorts, emit(0)), "x", "s.a>x I; s.b SORT"},
		{"top n", node("topN", `"input":`+s, sorts, `"count":`+scalar(read("u", "d")), emit(0)), "x", "s.a>x I; s.b SORT; u.d FILTER"},
		{"fetch", node("fetch", `"input":`+s, `"countExpr":`+scalar(read("u", "d")), emit(2)), "x", "s.c>x I; u.d FILTER"},
		{"exchange", node("exchange", `"input":`+s, `"scatterByFields":{"fields":[`+field(1)+`]}`, emit(0)), "x", "s.a>x I"},
		{"cross", node("cross", `"left":`+s, `"right":`+u, emit(4)), "x", "s. FILTER; u.e>x I"},
		{"join", join("join", "LEFT", on, `"postJoinFilter":`+column(1), emit(4)), "x", "s.a JOIN; s.b FILTER; u.e>x I; u.d JOIN"},
		{"semi join", join("nestedLoopJoin", "LEFT_SEMI", on), "x y z", "s.a>x I; s.b>y I; s.c>z I; s.a JOIN; u.d JOIN"},
		{"right anti join", join("hashJoin", "RIGHT_ANTI", keys, `"postJoinFilter":`+column(0)), "x y", "s.a JOIN; u.d>x I; u.e>y I; u.d FILTER; u.e JOIN"},
		{"mark join", join("mergeJoin", "RIGHT_MARK", keys, emit(2)), "x", "s.a>x T; s.a JOIN; u.e>x T; u.e JOIN"},
		{"lateral join", node("lateralJoin", `"left":`+s, `"right":`+filter(u, outer(`"relReference":7`, 2)), `"type":"JOIN_TYPE_INNER"`, `"common":{"relAnchor":7,"emit":{"outputMapping":[3]}}`), "x", "s.c FILTER; u.d>x I"},
		{"aggregate", node("aggregate", `"input":`+s, `"groupingExpressions":`+list(column(0)), `"groupings":[{"expressionReferences":[0]},{}]`,
			`"measures":[{"measure":{`+arguments(column(1))+`},"filter":`+column(2)+`}]`), "x y set", "s.a>x I; s.b>y A; s.c>y A; s.a GROUP_BY"},
		{"window", node("window", `"input":`+s, `"windowFunctions":[{`+arguments(column(0))+`}]`, `"partitionExpressions":`+list(column(2)), sorts, emit(3)), "x", "s.a>x A; s.b>x A; s.c>x A"},
		{"expand", node("expand", `"input":`+s, `"fields":[{"switchingField":{"duplicates":`+list(column(0), column(1))+`}},{"consistentField":`+literal+`}]`), "x y z n", "s.a>x I; s.b>x I; s.c>z I"},
		{"union", set("UNION_DISTINCT"), "x", "s.a>x I; u.e>x I"},
		{"minus", set("MINUS_PRIMARY"), "x", "s.a>x I; s.a FILTER; u.e FILTER"},
		{"intersection", set("INTERSECTION_MULTISET"), "x", "s.a>x I; s.a FILTER; u.e FILTER"},
		{"table function", node("tableFunction", `"function":{`+arguments(scalar(read("u", "d")))+`,"schema":{"types":[{"i32":{}}]}}`), "x", "u.d>x T; u.d FILTER; gap(x)"},
		{"extension", node("extensionSingle", `"input":`+s), "x y", "s. FILTER; gap(); gap(x); gap(y)"},
		{"columns before an extension stay known", node("cross", `"left":`+u, `"right":{"extensionLeaf":{}}`), "x y z", "u.d>x I; u.e>y I; gap(); gap(z)"},
		{"columns after one do not", node("cross", `"left":{"extensionMulti":{}}`, `"right":`+u, emit(0)), "x", "u. FILTER; gap(); gap(x)"},
		{"enhancement", read("u", "d", `"advancedExtension":{"enhancement":{}}`), "x", "u.d>x I; gap()"},
		{"optimization", read("u", "d", `"advancedExtension":{"optimization":[{}]}`), "x", "u.d>x I"},
	} {
		expect(t, c[0], query(c[1], c[2]), c[3], intoT)
	}
}

func TestExpressions(t *testing.T) {
	a, b, c := column(0), column(1), column(2)
	const all = "s.a>x T; s.b>x T; s.c>x T"
	pair, d := `{"nested":{"struct":{"fields":`+list(a, b)+`}}}`, read("u", "d")
	for _, test := range [][3]string{
		{"literal", literal, "s. FILTER"},
		{"parameter", `{"dynamicParameter":{}}`, "s. FILTER"},
		{"current date", `{"executionContextVariable":{"currentDate":{}}}`, "s. FILTER"},
		{"cast", node("cast", `"input":`+a, `"type":{"string":{}}`), "s.a>x T"},
		{"if", node("ifThen", `"ifs":[{"if":`+a+`,"then":`+b+`}]`, `"else":`+c), all},
		{"switch", node("switchExpression", `"match":`+a, `"ifs":[{"if":{"i32":1},"then":`+b+`}]`, `"else":`+c), all},
		{"in list", node("singularOrList", `"value":`+a, `"options":`+list(b, c)), all},
		{"row in list", node("multiOrList", `"value":`+list(a), `"options":[{"fields":`+list(b, c)+`}]`), all},
		{"map", `{"nested":{"map":{"keyValues":[{"key":` + a + `,"value":` + call(b, c) + `}]}}}`, all},
		{"window", node("windowFunction", `"partitions":`+list(a), `"sorts":[{"expr":`+b+`}]`, `"lowerBound":{"preceding":{"offsetExpr":`+c+`}}`), "s.a>x A; s.b>x A; s.c>x A"},
		{"part of a column", column(1, 0), "s.b>x T"},
		{"field of a built struct", object("selection", reference(`"expression":`+pair, 1)), "s.b>x I"},
		{"mask", `{"selection":{"maskedReference":{"select":{"structItems":[{"field":2}]}},"rootReference":{}}}`, "s.c>x I"},
		{"lambda", call(a, node("lambda", `"body":`+call(parameter(0), b))), "s.a>x T; s.b>x T"},
		{"invoked lambda", node("lambdaInvocation", `"lambda":{"body":`+parameter(1)+`}`, `"arguments":{"fields":`+list(a, b)+`}`), "s.b>x I"},
		{"correlated scalar", scalar(filter(d, call(a, outer(`"stepsOut":1`, 2)))), "s.c FILTER; u.d>x I; u.d FILTER"},
		{"two steps out", scalar(filter(d, scalar(filter(read("v", "f"), outer(`"stepsOut":2`, 1))))), "s.b FILTER; u.d>x I; v.f FILTER"},
		{"in subquery", object("subquery", node("inPredicate", `"needles":`+list(b), `"haystack":`+d)), "s.b>x T; u.d>x T"},
		{"any", object("subquery", node("setComparison", `"left":`+b, `"right":`+d)), "s.b>x T; u.d>x T"},
		{"exists", object("subquery", node("setPredicate", `"tuples":`+filter(u, b))), "s. FILTER; u.e FILTER"},
	} {
		expect(t, test[0], query(selecting(test[1]), "x"), test[2], intoT)
	}
}

func TestNestedNames(t *testing.T) {
	const point = `{"struct":{"types":[{"i32":{}},{"i32":{}}]}}`
	nested := node("read", `"namedTable":{"names":["n"]}`, `"baseSchema":{"names":`+names("p px py l lx ly m mx my last")+`,"struct":{"types":`+
		list(point, `{"list":{"type":{"alias":{"typeAliasReference":1}}}}`, `{"map":{"key":{"i32":{}},"value":`+point+`}}`, `{"i32":{}}`)+`}}`)
	plan := `{"typeAliases":[{"typeAliasAnchor":1,"type":` + point + `}],` + query(nested, "a _ _ b _ _ c _ _ d")[1:]
	expect(t, "read", plan, "n.l>b I; n.last>d I; n.m>c I; n.p>a I", intoT)

	built := selecting(`{"nested":{"struct":{"fields":`+list(column(0), `{"literal":{"struct":{"fields":[{"i32":1}]}}}`)+`}}}`,
		node("scalarFunction", arguments(column(1)), `"outputType":`+point), column(2))
	expect(t, "computed", query(built, "x f g h y _ _ z"), "s.a>x T; s.b>y T; s.c>z I", intoT)
}

func TestSharedAndDetachedSubtrees(t *testing.T) {
	const first = `{"reference":{}}`
	expect(t, "shared", relations(object("rel", filter(s, column(2))), root(node("cross", `"left":`+first, `"right":`+first, emit(0, 4)), "x y")),
		"s.a>x I; s.b>y I; s.c FILTER", intoT)

	correlated := object("rel", node("project", `"input":`+read("u", "d"), `"expressions":`+list(outer(`"stepsOut":1`, 0)), emit(1)))
	over := func(table string) string {
		return node("project", `"input":`+read(table, "k"), `"expressions":`+list(scalar(first)), emit(1))
	}
	expect(t, "correlated with each reader", relations(correlated, root(node("cross", `"left":`+over("v"), `"right":`+over("w")), "x y")),
		"v.k>x I; u. FILTER; w.k>y I", intoT)

	invoked := node("lambdaInvocation", `"namedLambda":{"lambdaReference":4}`, `"arguments":{"fields":`+list(column(0), column(2))+`}`)
	expect(t, "detached", `{"namedLambdas":[{"lambdaAnchor":4,"lambda":{"body":`+parameter(1)+`}}],"relations":[{"detachedExpressions":`+list(invoked)+
		`,"detachedRels":`+list(selecting(`{"detachedExpressionOrdinal":0}`))+`,"root":{"names":["x"],"input":{"detachedRelOrdinal":0}}}]}`, "s.c>x I", intoT)
}

func TestTargets(t *testing.T) {
	const schema, named = `"tableSchema":{"names":["x","y"]}`, `{"names":["w"]}`
	write := func(op, mode, input string) string {
		return node("write", `"namedTable":`+named, schema, `"op":"WRITE_OP_`+op+`"`, `"createMode":"CREATE_MODE_`+mode+`"`, `"input":`+input)
	}
	ddl := func(op, kind string, more ...string) string {
		return node("ddl", append(more, `"namedObject":`+named, schema, `"op":"DDL_OP_`+op+`"`, `"object":"DDL_OBJECT_`+kind+`"`)...)
	}
	const pairs = "; u.d>x I; u.e>y I"
	for _, c := range [][3]string{
		{"insert", write("INSERT", "UNSPECIFIED", u), "DML w retires=false" + pairs},
		{"overwrite", write("INSERT", "REPLACE_IF_EXISTS", u), "DML w retires=true" + pairs},
		{"ctas", write("CTAS", "UNSPECIFIED", u), "CTAS w retires=true" + pairs},
		{"ctas that appends", write("CTAS", "APPEND_IF_EXISTS", u), "DML w retires=false" + pairs},
		{"ctas that may do nothing", write("CTAS", "IGNORE_IF_EXISTS", u), "DML w retires=false" + pairs + "; gap()"},
		{"delete", write("DELETE", "UNSPECIFIED", u), ""},
		{"update", node("update", `"namedTable":`+named, schema, `"condition":`+column(0), `"transformations":[{"columnTarget":1,"transformation":`+scalar(read("u", "d"))+`}]`),
			"DML w retires=false; w.x FILTER; u.d>y I"},
		{"view", ddl("CREATE_OR_REPLACE", "VIEW", `"viewDefinition":`+read("s", "a b c", emit(2, 0))), "CREATE_VIEW w retires=true; s.a>y I; s.c>x I"},
		{"create table", ddl("CREATE", "TABLE"), "CTAS w retires=true; put  w"},
		{"alter table", ddl("ALTER", "TABLE"), "put  w"},
		{"drop view", ddl("DROP_IF_EXIST", "VIEW"), "drop view w"},
	} {
		expect(t, c[0], relations(object("rel", c[1])), c[2])
	}
	other := node("write", `"namedTable":{"names":["z"]}`, `"tableSchema":{"names":["x"]}`, `"op":"WRITE_OP_INSERT"`, `"input":`+filter(read("s", "a"), column(0)))
	expect(t, "two writes keep their own filters", relations(object("rel", other), root(write("UPDATE", "UNSPECIFIED", u), "n")),
		"DML w retires=false"+pairs+"; DML z retires=false; s.a>x I; s.a FILTER")

	listing := func(columns string) string { return `"target":{"name":"t","columns":` + columns + `}` }
	expect(t, "by position", query(u, "p q"), "u.d>q I; u.e>p I", listing(`[{"name":"q"},{"name":"p"}]`))
	expect(t, "by name", query(u, "P Q"), "u.d>p I; u.e>q I", listing(`[{"name":"q"},{"name":"r"},{"name":"p"}]`))
	for name, plan := range map[string]string{"repeated names": query(u, "id id"), "no names": relations(object("rel", u))} {
		expect(t, "a stage takes "+name, plan, "DML @files retires=false; u", `"target":{"name":"files","kind":"stage"}`)
	}
	expect(t, "no root", relations(object("rel", u)), "CREATE_VIEW t retires=true; u.d>q I; u.e>p I", listing(`[{"name":"q"},{"name":"p"}]`), `"statement":"create_view"`)
}
