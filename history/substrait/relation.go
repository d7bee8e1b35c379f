package substrait

import (
	"headwater/history/plan"
)

func (l *lowering) input(m *message, field string) row {
	return l.relation(m.require(field, "a relation"))
}

// relation lowers a Rel, and returns its output.
func (l *lowering) relation(rel *message) row {
	l.enter(rel)
	defer l.leave()
	kind, chosen := rel.choice("rel_type")
	if kind == "" {
		rel.reject("is empty: expected a relation")
	}
	if kind == "detached_rel_ordinal" {
		return l.relation(detached(l.tree.rels, rel, kind))
	}
	m := chosen.message
	output := l.naturalOutput(kind, m)
	if kind != "write" && kind != "ddl" && kind != "update" { // They do it for their own targets.
		l.noteEnhancement(m)
	}
	if emit := m.get("common").get("emit"); emit != nil {
		output = l.emit(emit, output, kind == "project" && m.has("expressions"))
	}
	l.spend(m, len(m.members)+len(output.columns))
	return output
}

func (l *lowering) emit(emit *message, natural row, endsInExpression bool) (emitted row) {
	dropsLast := endsInExpression && (l.hasGroupingSets || l.repeatsKey != nil) && natural.rest == nil
	for _, position := range emit.all("output_mapping") {
		emitted.columns = append(emitted.columns, natural.at(position.number, emit, "output_mapping"))
		dropsLast = dropsLast && position.number != int64(len(natural.columns)-1)
	}
	l.dropsLastExpression = l.dropsLastExpression || dropsLast
	return emitted
}

// noteEnhancement reports an extension that changes what a relation means.
func (l *lowering) noteEnhancement(m *message) {
	if m.get("advanced_extension").has("enhancement") || m.get("common").get("advanced_extension").has("enhancement") {
		l.gap("an extension changes the meaning of a Substrait " + m.via.jsonName + " relation")
	}
}

func (l *lowering) naturalOutput(kind string, m *message) row {
	switch kind {
	case "read":
		return l.read(m)
	case "table_function":
		return l.tableFunction(m.require("function", "a table function"))
	case "reference":
		return l.sharedSubtree(m)
	case "cross", "join", "lateral_join", "hash_join", "merge_join", "nested_loop_join":
		return l.join(kind, m)
	case "set":
		return l.set(m)
	case "write":
		return l.write(m)
	case "update":
		return l.update(m)
	case "ddl":
		return l.ddl(m)
	case "extension_leaf", "extension_single", "extension_multi":
		for _, input := range append(m.list("input"), m.list("inputs")...) {
			l.relation(input)
		}
		return row{rest: new(l.gap("a Substrait extension relation"))}
	default:
		return l.singleInput(kind, m, siteOf(m, l.input(m, "input")))
	}
}

func (l *lowering) singleInput(kind string, m *message, input site) row {
	switch kind {
	case "filter":
		l.decide(plan.Filter, l.within(m, input, "condition")...)
	case "sort", "fetch", "top_n":
		l.decide(plan.Sort, l.within(m, input, "sorts")...)
		l.decide(plan.Limit, l.within(m, input, "offset_expr", "count_expr")...)
		if kind == "top_n" {
			l.decide(plan.Limit, l.within(m, input, "offset", "count")...)
		}
	case "exchange": // It moves rows, and keeps them all.
	case "project":
		computed := l.within(m, input, "expressions")
		if l.dialect.expressionsOnly {
			return row{columns: computed}
		}
		return input.with(computed...)
	case "window":
		keys := operands{
			partitions: l.within(m, input, "partition_expressions"), sorts: l.within(m, input, "sorts"), sortFields: m.list("sorts"),
		}
		var computed []value
		for _, function := range m.list("window_functions") {
			l.spend(function, len(keys.partitions)+len(keys.sorts))
			computed = append(computed, l.function(plan.WindowExpr, function, input, keys))
		}
		return input.with(computed...)
	case "aggregate":
		return l.aggregate(m, input)
	case "expand":
		return l.expand(m, input)
	default:
		m.reject("is a relation that Headwater cannot lower: expected one of Substrait %s", newestVersion)
	}
	return input.row
}

func (l *lowering) expand(m *message, input site) row {
	var expanded row
	for _, field := range m.list("fields") {
		expanded.columns = append(expanded.columns, l.either(field, l.inside(field, input)))
	}
	untouched := row{columns: input.columns[min(len(expanded.columns), len(input.columns)):], rest: input.rest}
	return expanded.then(untouched).with(value{}) // The number of the duplicate.
}

// tableFunction reports a gap, since a function may read what its arguments do not show.
func (l *lowering) tableFunction(function *message) (output row) {
	arguments := l.inside(function, site{})
	l.decide(plan.Filter, arguments...)
	v := l.derive(plan.OpaqueExpr, "a Substrait table function", arguments...)
	for _, t := range function.require("schema", "the function's columns").list("types") {
		output.columns = append(output.columns, value{symbol: v.symbol, text: v.text, shape: l.shapeOfType(t)})
	}
	return output
}
