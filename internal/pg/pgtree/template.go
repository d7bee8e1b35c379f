package pgtree

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Dynamic SQL may have a variable's value in its very text:
//
//	EXECUTE format('INSERT INTO %I VALUES (%L, 0)', name, r.total);
//
// The server logs the tree of INSERT INTO sums VALUES ('12', 0), in which nothing says that the 12
// came from a column. A Template finds that out, by matching the text against how it was made.
type Template struct {
	// Pattern is a regular expression, with a group for each of Holes.
	Pattern string
	Holes   []Hole
}

// A Hole is a part of a text that is computed.
type Hole struct {
	Value *Value
	// Quoting is the letter of format that puts it there: s, I or L.
	Quoting byte
}

// maxPatternBytes bounds a template. Each IF that adds to a text doubles it.
const maxPatternBytes = 32 << 10

var holePatterns = map[byte]string{'s': `(.*?)`, 'I': `("(?:[^"]|"")*"|[^\s"]+?)`, 'L': `(E?'(?:[^']|'')*'|NULL)`}

// TemplateOf returns how a text is put together. Whatever is not understood is one hole.
func TemplateOf(text *Value) Template {
	b := &templateBuilder{open: map[*Value]bool{}}
	if b.value(text); b.isFull() {
		return Template{holePatterns['s'], []Hole{{text, 's'}}}
	}
	return Template{b.pattern.String(), b.holes}
}

type templateBuilder struct {
	pattern strings.Builder
	holes   []Hole
	// open are the values that are being described. One that a loop makes comes back to itself.
	open  map[*Value]bool
	steps int
}

func (b *templateBuilder) isFull() bool { return b.pattern.Len()+b.steps > maxPatternBytes }

func (b *templateBuilder) hole(v *Value, quoting byte) {
	b.pattern.WriteString(holePatterns[quoting])
	b.holes = append(b.holes, Hole{v, quoting})
}

// text lets the white space and the semicolons at the end go, as the log does.
func (b *templateBuilder) text(text string) {
	const spare = " \t\r\n;"
	core := strings.Trim(text, spare)
	if core == "" || !strings.HasPrefix(text, core) {
		b.pattern.WriteString(`[\s;]*`)
	}
	if b.pattern.WriteString(regexp.QuoteMeta(core)); !strings.HasSuffix(text, core) {
		b.pattern.WriteString(`[\s;]*`)
	}
}

func (b *templateBuilder) value(v *Value) {
	if b.steps++; v == nil || b.isFull() {
		return
	}
	if b.open[v] || len(b.open) > maxLiteralHops {
		b.hole(v, 's')
		return
	}
	b.open[v] = true
	defer delete(b.open, v)
	var step *Step
	var expr node
	if v.Kind == Field {
		step, expr = resultOf(v)
	}
	switch {
	case v.Kind == Text && isKeyText(v.Name):
		b.text(v.Name)
	case v.Kind == Computed && len(v.Operands) == 0: // It may be a number, so it is not left out.
		b.hole(v, 's')
	case v.Kind == Either:
		b.pattern.WriteString("(?:")
		for i, operand := range v.Operands {
			if i > 0 {
				b.pattern.WriteString("|")
			}
			b.value(operand)
		}
		b.pattern.WriteString(")")
	case step != nil:
		b.expression(step, expr)
	default:
		b.hole(v, 's')
	}
}

func (b *templateBuilder) expression(step *Step, expr node) {
	if b.steps++; b.isFull() {
		return
	}
	if text, ok := constantKey(expr); ok {
		b.text(text)
		return
	}
	expr = withoutNaming(expr)
	args := expr.get("args").items()
	switch name := builtIn().functions.of(calledFunction(expr)); {
	case expr.kind() == "PARAM":
		b.value(step.valueOf(expr))
	case expr.bool("funcvariadic") || len(args) == 0:
		b.hole(step.valueOf(expr), 's')
	case name == "concat" || builtIn().operators.of(expr.oid("opno")) == "||" && expr.int("opresulttype") == textType:
		for _, argument := range args {
			b.expression(step, argument)
		}
	case name == "quote_literal" || name == "quote_nullable":
		b.hole(step.valueOf(args[0]), 'L')
	case name == "quote_ident":
		b.hole(step.valueOf(args[0]), 'I')
	case name != "format" || !b.format(step, args):
		b.hole(step.valueOf(expr), 's')
	}
}

var formatSpecifier = regexp.MustCompile(`^(?:([1-9]\d{0,3})\$)?([sIL%])`)

// format describes a call of that function, unless its format is computed or gives widths.
func (b *templateBuilder) format(step *Step, args []node) bool {
	format, ok := constantKey(args[0])
	if v := step.valueOf(args[0]); v != nil && v.Kind == Text && isKeyText(v.Name) {
		format, ok = v.Name, true
	}
	var parts []func()
	for position := 0; ok; {
		text, rest, more := strings.Cut(format, "%")
		if parts = append(parts, func() { b.text(text) }); !more {
			break
		}
		specifier := formatSpecifier.FindStringSubmatch(rest)
		if specifier == nil {
			return false
		}
		if format = rest[len(specifier[0]):]; specifier[2] == "%" {
			parts = append(parts, func() { b.text("%") })
			continue
		}
		if position++; specifier[1] != "" {
			position, _ = strconv.Atoi(specifier[1])
		}
		if position >= len(args) {
			return false
		}
		argument := args[position]
		if specifier[2] == "s" {
			parts = append(parts, func() { b.expression(step, argument) })
		} else {
			parts = append(parts, func() { b.hole(step.valueOf(argument), specifier[2][0]) })
		}
	}
	for _, part := range parts {
		part()
	}
	return ok
}

// valueOf returns the value of a part of a step that reads no rows.
func (step *Step) valueOf(expr node) *Value {
	expr = withoutNaming(expr)
	if number := expr.int("paramid"); expr.kind() == "PARAM" && number >= 1 && number <= len(step.Parameters) {
		return step.Parameters[number-1]
	}
	tree, err := Parse("{QUERY :commandType 1 :targetList ({TARGETENTRY :expr " + expr.text() + " :resjunk false})}")
	if err != nil {
		return &Value{Kind: Unknown, Name: unknownVariable}
	}
	part := &Step{Line: step.Line, Tree: tree, Parameters: step.Parameters, SearchPath: step.SearchPath}
	return &Value{Kind: Field, Number: 1, Operands: []*Value{{Kind: Results, Step: part}}}
}

// text returns a node with its brackets.
func (n node) text() string {
	if n.null() {
		return "<>"
	}
	own := n.tree.spans[n.index]
	return n.tree.text[own.start-1 : own.end+1]
}

// Constants returns where each constant of a statement stands in its text, in order.
// It leaves out those that are read as names: keys of JSON, settings and sequences.
func (t *Tree) Constants() (offsets []int) {
	names := map[node]bool{}
	for i := range t.spans {
		n := node{t, uint32(i)}
		if n.kind() == "CONST" && !names[n] && n.int("location") >= 0 {
			offsets = append(offsets, n.int("location"))
		}
		function := calledFunction(n)
		if function == 0 {
			continue
		}
		rule := builtInJSONRules().of(function)
		takesKey := rule == TakesKey || rule == TakesPath || rule == DeletesKeys || rule == SetsPath
		for position, argument := range n.get("args").items() {
			names[argument] = position == 1 && takesKey || position == 0 && (readsHolder(function) || fillsHolder(function))
		}
	}
	slices.Sort(offsets)
	return slices.Compact(offsets)
}

// WithParameters returns t with a parameter in place of each constant whose offset has a number.
func (t *Tree) WithParameters(numbers map[int]int) (*Tree, error) {
	var text strings.Builder
	copied := uint32(0)
	for i, own := range t.spans {
		if n := (node{t, uint32(i)}); n.kind() == "CONST" && numbers[n.int("location")] > 0 {
			text.WriteString(t.text[copied:own.start])
			text.WriteString("PARAM :paramkind 0 :paramid " + strconv.Itoa(numbers[n.int("location")]) +
				" :paramtype " + strconv.Itoa(n.int("consttype")) + " :location -1")
			copied = own.end
		}
	}
	return Parse(text.String() + t.text[copied:])
}

// admits reports whether a form can be what this call ran, by the strings that went into its text.
func (f *frame) admits(form *Step) bool {
	return !slices.ContainsFunc(form.Spelled, func(spelled Member) bool {
		given, known := f.literalOf(spelled.Value, 0)
		return known && !given.isArray && given.strings[0] != spelled.Name
	})
}
