package pgtree

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"headwater/history/plan"
	"headwater/internal/pg/formula"
)

// A NameKind is a sort of object that a tree gives only by its OID.
type NameKind uint8

// The sorts of object.
const (
	FunctionName NameKind = iota + 1
	OperatorName
	TypeName
	CollationName
	// FieldName is that of the field of a given number, in a type.
	FieldName
)

// Namer is what a Catalog also implements if it knows the names of objects that are not built in.
type Namer interface {
	// NameOf returns a name as SQL spells it, or "" if it is unknown.
	NameOf(kind NameKind, oid OID, number int) string
}

func (p *printer) nameOf(kind NameKind, oid OID, number int) (name string) {
	if namer, ok := p.catalog.(Namer); ok {
		name = namer.NameOf(kind, oid, number)
	}
	return cmp.Or(name, formula.Unknown.String())
}

func (p *printer) functionName(oid OID) string {
	if name := builtIn().functions.of(oid); name != "" {
		return name
	}
	return p.nameOf(FunctionName, oid, 0)
}

var patternOperators = map[string]string{"~~": "LIKE", "!~~": "NOT LIKE", "~~*": "ILIKE", "!~~*": "NOT ILIKE"}

func (p *printer) operatorName(oid OID) string {
	switch name := builtIn().operators.of(oid); {
	case name == "":
		return p.nameOf(OperatorName, oid, 0)
	case len(name) == 1:
		return name
	default:
		return cmp.Or(patternOperators[name], name)
	}
}

// typeName returns a type with its modifier, which is no literal: numeric(9,2).
func (p *printer) typeName(oid OID, modifier int) string {
	name := builtIn().types.of(oid)
	if name == "" {
		return p.nameOf(TypeName, oid, 0)
	}
	if modifier < 0 {
		return name
	}
	name, isArray := strings.CutSuffix(name, "[]")
	first, rest, _ := strings.Cut(name, " with")
	switch length := modifier - lengthBytes; {
	case modifier <= 0 && !strings.HasPrefix(name, "time"):
	case name == "numeric":
		const scaleBits = 11 // with a sign
		name = fmt.Sprintf("numeric(%d,%d)", length>>16, int16(length<<(16-scaleBits))>>(16-scaleBits))
	case name == "character varying" || name == "bpchar":
		name = fmt.Sprintf("%s(%d)", name, length)
	case strings.HasPrefix(name, "time"):
		name = fmt.Sprintf("%s(%d) with%s", first, modifier, rest)
	case name == `"bit"` || name == "bit varying":
		name = fmt.Sprintf("%s(%d)", name, modifier)
	}
	if isArray {
		return name + "[]"
	}
	return name
}

// The units that EXTRACT takes are keywords, though a tree holds them as strings.
var units = strings.Fields(`century day decade dow doy epoch hour isodow isoyear julian microseconds millennium
	milliseconds minute month quarter second timezone timezone_hour timezone_minute week year`)

func (p *printer) function(s *scope, call node) formula.Formula {
	const explicitCast = 1
	args := call.get("args")
	if format := call.int("funcformat"); format == explicitCast || format == implicitCast {
		modifier := -1
		if bytes := datum(args.item(1)); len(bytes) >= 4 && call.oid("funcid") < FirstUserOID {
			modifier = int(int32(binary.LittleEndian.Uint32(bytes)))
		}
		return formula.Cast(p.expr(s, args.item(0)), p.typeName(call.oid("funcresulttype"), modifier))
	}
	function := call.oid("funcid")
	name, arguments := p.functionName(function), p.arguments(s, call, function)
	switch {
	case name == "extract" && len(arguments) == 2:
		if unit, _ := constantKey(args.item(0)); slices.Contains(units, strings.ToLower(unit)) {
			return formula.Atom("extract(", strings.ToLower(unit), " FROM ", arguments[1], ")")
		}
	case name == "position" && len(arguments) == 2:
		return formula.Atom("position(", arguments[1].Operand(), " IN ", arguments[0].Operand(), ")")
	case call.bool("funcvariadic") && len(arguments) > 0:
		arguments[len(arguments)-1] = formula.Atom("VARIADIC ", arguments[len(arguments)-1])
	}
	return formula.Call(name, arguments...)
}

func (p *printer) operator(s *scope, expr node) formula.Formula {
	name, operands := p.operatorName(expr.oid("opno")), p.arguments(s, expr, expr.oid("opfuncid"))
	switch len(operands) {
	case 1:
		return formula.Prefix(name, operands[0])
	case 2:
		return formula.Infix(operands[0], name, operands[1])
	}
	return formula.Unknown
}

// arguments prints those of a call. Keys of JSON show.
func (p *printer) arguments(s *scope, call node, function OID) []formula.Formula {
	if builtInJSONRules().of(function) == 0 {
		return p.exprs(s, call.get("args"))
	}
	var arguments []formula.Formula
	for argument := range call.get("args").children() {
		if p.takesKey(s, call, builtIn().functions.of(function), len(arguments)) {
			arguments = append(arguments, p.key(s, argument))
		} else {
			arguments = append(arguments, p.expr(s, argument))
		}
	}
	return arguments
}

// takesKey reports whether an argument of a built-in function, counted from 0, is a key or a path of keys.
func (p *printer) takesKey(s *scope, call node, function string, position int) bool {
	switch jsonFamily(function) {
	case "json_build_object":
		return position%2 == 0 && !call.bool("funcvariadic")
	case "json_object_field", "json_extract_path", "json_set", "json_insert", "json_delete_path":
		return position == 1
	case "json_delete", "json_exists", "json_exists_any", "json_exists_all":
		// On an array these take a value, which must not show.
		return position == 1 && p.isBuiltObject(s, call.get("args").item(0))
	}
	return false
}

// isBuiltObject reports whether an expression is known to be an object, because the statement builds it.
func (p *printer) isBuiltObject(s *scope, expr node) bool {
	for range maxPrintDepth {
		operand := expr.get("args").item(0)
		switch builtIn().functions.of(calledFunction(expr)) {
		case "jsonb_build_object":
			return true
		case "to_jsonb":
			_, column, _ := operand.variable()
			return operand.kind() == "ROWEXPR" || operand.kind() == "VAR" && column == 0 ||
				operand.kind() == "PARAM" && p.isRow(p.leaves[spot{s, operand}])
		case "jsonb_delete":
			expr = operand
			continue
		}
		source, column := p.sourceOf(s, expr)
		if source == nil || column < 1 || column >= len(source.symbols) {
			return false
		}
		as := p.origin(plan.Ref(source.symbols[column])).spelling
		if as == nil || as.print != nil || as.field != "" {
			return false
		}
		s, expr = as.scope, as.expr
	}
	return false
}

func (p *printer) isRow(value plan.Expr) bool {
	origin := p.origin(value)
	return origin.expr != nil && origin.expr.Name == wholeRowName
}

// key prints a key of JSON, or an array of them.
func (p *printer) key(s *scope, expr node) formula.Formula {
	if key, ok := constantKey(expr); ok {
		return formula.Key(key)
	}
	keys, ok := constantKeys(expr)
	if !ok {
		return p.expr(s, expr)
	}
	elements := make([]formula.Formula, len(keys))
	for i, key := range keys {
		elements[i] = formula.Key(key)
	}
	return formula.Array(elements)
}

var jsonConstructors = []string{
	"", "json_object", "json_array", "json_objectagg", "json_arrayagg", "json", "json_scalar", "json_serialize",
}

func (p *printer) jsonConstructor(s *scope, expr node, arguments []formula.Formula) formula.Formula {
	if aggregate := expr.get("func"); !aggregate.null() {
		return p.expr(s, aggregate)
	}
	if expr.int("type") == objectConstructor {
		var pairs []formula.Formula
		for i, key := range expr.get("args").items() {
			if i%2 == 0 && i+1 < len(arguments) {
				pairs = append(pairs, formula.Atom(p.key(s, key).Operand(), ": ", arguments[i+1]))
			}
		}
		arguments = pairs
	}
	return formula.Call(wordOf(jsonConstructors, expr.int("type")), arguments...)
}

func (p *printer) aggregate(s *scope, call node) formula.Formula {
	entries := call.get("args")
	arguments := p.scratch.formulas.take(entries.count())[:0]
	for entry := range entries.children() {
		if !entry.junk() {
			arguments = append(arguments, p.expr(s, entry))
		}
	}
	var order []formula.Formula
	for clause := range call.get("aggorder").children() {
		for entry := range entries.children() {
			if entry.int("ressortgroupref") == clause.int("tleSortGroupRef") {
				order = append(order, p.sortKey(s, entry, clause))
			}
		}
	}
	parts := append(make([]string, 0, 12), p.functionName(call.oid("aggfnoid")), "(")
	switch {
	case len(order) > 0 && !call.is("aggkind", 'n') && call.int("aggkind") != 'n': // an ordered-set aggregate
		if direct := p.exprs(s, call.get("aggdirectargs")); len(direct) > 0 {
			parts = append(parts, formula.List(direct...).Part())
		}
		parts = append(parts, ") WITHIN GROUP (ORDER BY ", formula.List(order...).Part())
	case len(arguments) == 0:
		parts = append(parts, "*")
	default:
		if !call.get("aggdistinct").null() {
			parts = append(parts, "DISTINCT ")
		}
		if parts = append(parts, formula.List(arguments...).Part()); len(order) > 0 {
			parts = append(parts, " ORDER BY ", formula.List(order...).Part())
		}
	}
	return formula.Concat(append(parts, ")", p.filter(s, call))...)
}

func (p *printer) filter(s *scope, call node) string {
	if filter := call.get("aggfilter"); !filter.null() {
		return " FILTER (WHERE " + p.expr(s, filter).Part() + ")"
	}
	return ""
}

// sortKey prints an expression with the direction that a clause gives it.
func (p *printer) sortKey(s *scope, expr, clause node) formula.Formula {
	words := ""
	switch descending, first := strings.Contains(p.operatorName(clause.oid("sortop")), ">"), clause.bool("nulls_first"); {
	case descending && first:
		words = " DESC"
	case descending:
		words = " DESC NULLS LAST"
	case first:
		words = " NULLS FIRST"
	}
	return formula.Concat(p.expr(s, expr).Part(), words)
}

func (p *printer) window(s *scope, call node) formula.Formula {
	name, arguments := p.functionName(call.oid("winfnoid")), p.exprs(s, call.get("args"))
	if call.bool("winstar") {
		arguments = []formula.Formula{formula.Atom("*")}
	}
	over := ""
	if window := s.windowOf(call); window != nil {
		if window.over == "" {
			window.over = p.over(s, window.node)
		}
		over = window.over
	}
	return formula.Concat(formula.Call(name, arguments...).Part(), p.filter(s, call), " OVER (", over, ")")
}

// over prints what stands in the parentheses of OVER.
func (p *printer) over(s *scope, window node) string {
	clauses := make([]string, 0, 3)
	for _, list := range [...]struct{ field, words string }{{"partitionClause", "PARTITION BY "}, {"orderClause", "ORDER BY "}} {
		keys := make([]formula.Formula, 0, 4)
		for clause := range window.get(list.field).children() {
			if i := s.sortedBy(clause); i >= 0 && list.field == "orderClause" {
				keys = append(keys, p.sortKey(s, s.results[i].expr, clause))
			} else if i >= 0 {
				keys = append(keys, p.expr(s, s.results[i].expr))
			}
		}
		if len(keys) > 0 {
			clauses = append(clauses, list.words+formula.List(keys...).Part())
		}
	}
	if frame := p.frameOf(s, window); frame != "" {
		clauses = append(clauses, frame)
	}
	return strings.Join(clauses, " ")
}

// The words for the bits of a window's frameOptions. Those of its end are one place to the left of those of its start.
var (
	frameModes  = map[int]string{0x2: "RANGE", 0x4: "ROWS", 0x8: "GROUPS"}
	frameBounds = map[int]string{
		0x20: "UNBOUNDED PRECEDING", 0x80: "UNBOUNDED FOLLOWING", 0x200: "CURRENT ROW",
		0x800: " PRECEDING", 0x2000: " FOLLOWING",
	}
	frameExclusions = map[int]string{0x8000: " EXCLUDE CURRENT ROW", 0x10000: " EXCLUDE GROUP", 0x20000: " EXCLUDE TIES"}
)

func (p *printer) frameOf(s *scope, window node) string {
	const written, modes, bounds, exclusions = 0x1, 0xe, 0x2aa0, 0x38000
	options := window.int("frameOptions")
	if options&written == 0 {
		return ""
	}
	bound := func(bits int, offset node) string {
		if offset.null() {
			return frameBounds[bits&bounds]
		}
		return p.expr(s, offset).Part() + frameBounds[bits&bounds]
	}
	return frameModes[options&modes] + " BETWEEN " + bound(options, window.get("startOffset")) +
		" AND " + bound(options>>1, window.get("endOffset")) + frameExclusions[options&exclusions]
}
