package substrait

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"headwater/internal/pg/formula"
)

// operators are the functions of Substrait's standard extensions that SQL writes between their arguments.
var operators = map[string]string{
	"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "modulus": "%",
	"equal": "=", "not_equal": "<>", "lt": "<", "lte": "<=", "gt": ">", "gte": ">=",
	"and": "AND", "or": "OR", "like": "LIKE",
	"is_distinct_from": "IS DISTINCT FROM", "is_not_distinct_from": "IS NOT DISTINCT FROM",
}

var tests = map[string]string{
	"is_null": "IS NULL", "is_not_null": "IS NOT NULL", "is_true": "IS TRUE", "is_not_true": "IS NOT TRUE",
	"is_false": "IS FALSE", "is_not_false": "IS NOT FALSE",
}

// typeNames are those that SQL spells otherwise than Substrait.
var typeNames = map[string]string{
	"bool": "boolean", "i8": "tinyint", "i16": "smallint", "i32": "integer", "i64": "bigint", "fp32": "real",
	"fp64": "double precision", "string": "text", "fixed_char": "char", "precision_timestamp": "timestamp",
	"timestamp_tz": "timestamptz", "precision_timestamp_tz": "timestamptz", "precision_time": "time",
}

// keyword matches an enum argument, such as the YEAR of extract.
var keyword = regexp.MustCompile(`^[A-Za-z_]{1,32}$`)

func textsOf(values []value) []formula.Formula {
	texts := make([]formula.Formula, len(values))
	for i, v := range values {
		texts[i] = v.text
	}
	return texts
}

// functionName returns the declared name of the function that m calls, without its signature.
func (l *lowering) functionName(m *message) string {
	if l.functions == nil {
		l.functions = map[int64]string{}
		for _, extension := range l.root.list("extensions") {
			if declared := extension.get("extension_function"); declared != nil {
				l.functions[declared.number("function_anchor")], _, _ = strings.Cut(declared.text("name"), ":")
			}
		}
	}
	return l.functions[m.number("function_reference")]
}

// The operands of a call, by their roles. others are all that has none of these.
type operands struct {
	arguments, partitions, sorts, filter, others []value
	// sortFields run parallel to sorts.
	sortFields []*message
}

// callText prints a function, a cast, or any other expression that only computes from its operands.
func (l *lowering) callText(m *message, of operands, isWindow bool) formula.Formula {
	others := textsOf(of.others)
	switch kind := m.via.name; {
	case kind == "dynamic_parameter":
		return formula.Formula{}
	case kind == "execution_context_variable":
		variable, _ := m.choice("execution_context_variable_type")
		return formula.Atom(cmp.Or(variable, formula.Unknown.String()))
	case kind == "cast" && len(others) == 1:
		return formula.Cast(others[0], typeText(m.get("type")))
	case kind == "singular_or_list" && len(of.arguments) == 1:
		return formula.Infix(of.arguments[0].text, "IN", formula.Call("", slices.Compact(others)...))
	case kind == "singular_or_list" || kind == "multi_or_list" || kind == "cast":
		return formula.Call(kind, slices.Compact(others)...)
	}
	name, arguments := l.functionName(m), argumentTexts(m, of)
	if operator := operators[name]; operator != "" && len(arguments) >= 2 {
		text := arguments[0]
		for _, next := range arguments[1:] {
			text = formula.Infix(text, operator, next)
		}
		return text
	}
	switch {
	case len(arguments) != 1:
	case name == "not":
		return formula.Prefix("NOT", arguments[0])
	case name == "negate":
		return formula.Prefix("-", arguments[0])
	case tests[name] != "":
		return formula.Test(arguments[0], tests[name])
	}
	return aggregateText(m, cmp.Or(name, formula.Unknown.String()), arguments, of, isWindow)
}

// argumentTexts puts a call's enum arguments among the others.
func argumentTexts(m *message, of operands) (texts []formula.Formula) {
	values := of.arguments
	for _, argument := range m.list("arguments") {
		if word := argument.text("enum"); keyword.MatchString(word) {
			texts = append(texts, formula.Atom(word))
		} else if argument.has("value") && len(values) > 0 {
			texts, values = append(texts, values[0].text), values[1:]
		}
	}
	if m.has("args") { // An old plan's
		return textsOf(of.others)
	}
	return texts
}

// aggregateText prints a call with all the clauses that an aggregate or a window function may have.
func aggregateText(m *message, name string, arguments []formula.Formula, of operands, isWindow bool) formula.Formula {
	parts := []any{name, "("}
	if m.text("invocation") == "AGGREGATION_INVOCATION_DISTINCT" {
		parts = append(parts, "DISTINCT ")
	}
	if len(arguments) > 0 {
		parts = append(parts, formula.List(arguments...))
	} else if name == "count" {
		parts = append(parts, "*")
	}
	var order []any
	if len(of.sorts) > 0 {
		order = []any{"ORDER BY ", sortText(of)}
	}
	if !isWindow && order != nil {
		parts = append(append(parts, " "), order...)
	}
	if parts = append(parts, ")"); len(of.filter) > 0 {
		parts = append(parts, " FILTER (WHERE ", of.filter[0].text, ")")
	}
	if !isWindow {
		return formula.Atom(parts...)
	}
	var clauses []string
	if len(of.partitions) > 0 {
		clauses = append(clauses, formula.Atom("PARTITION BY ", formula.List(textsOf(of.partitions)...)).String())
	}
	if order != nil {
		clauses = append(clauses, formula.Atom(order...).String())
	}
	if frame := frameText(m); frame != "" {
		clauses = append(clauses, frame)
	}
	return formula.Atom(append(parts, " OVER (", strings.Join(clauses, " "), ")")...)
}

func sortText(of operands) formula.Formula {
	directions := map[string]string{
		"SORT_DIRECTION_ASC_NULLS_FIRST": " NULLS FIRST", "SORT_DIRECTION_DESC_NULLS_FIRST": " DESC",
		"SORT_DIRECTION_DESC_NULLS_LAST": " DESC NULLS LAST",
	}
	keys := textsOf(of.sorts)
	for i, field := range of.sortFields[:min(len(of.sortFields), len(keys))] {
		keys[i] = formula.Atom(keys[i], directions[field.text("direction")])
	}
	return formula.List(keys...)
}

// frameText is empty for the frame that SQL takes by default.
func frameText(m *message) string {
	bound := func(field, side string) string {
		switch kind, _ := m.get(field).choice("kind"); kind {
		case "current_row":
			return "CURRENT ROW"
		case "preceding", "following":
			return "? " + strings.ToUpper(kind)
		}
		return "UNBOUNDED " + side
	}
	unit := cmp.Or(strings.TrimPrefix(m.text("bounds_type"), "BOUNDS_TYPE_"), "RANGE")
	frame := unit + " BETWEEN " + bound("lower_bound", "PRECEDING") + " AND " + bound("upper_bound", "FOLLOWING")
	if !m.has("lower_bound") && !m.has("upper_bound") || frame == "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW" {
		return ""
	}
	return frame
}

func typeText(t *message) string {
	kind, chosen := t.choice("kind")
	name := cmp.Or(typeNames[kind], kind, formula.Unknown.String())
	switch number := func(field string) string { return strconv.FormatInt(chosen.message.number(field), 10) }; kind {
	case "decimal":
		return name + "(" + number("precision") + "," + number("scale") + ")"
	case "varchar", "fixed_char":
		return name + "(" + number("length") + ")"
	}
	return name
}
