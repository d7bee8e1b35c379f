package routine

import (
	"regexp"
	"slices"
	"strings"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A site is a step, with what it takes to put a tree from the server's log in its place.
//
// Such a tree is better than one that is bound later: its tables may be temporary or gone by
// now, and its text may have been computed. Its parameters are numbered in PL/pgSQL's own
// way, but each gives its place in the text, and the name that stands there is a variable's.
type site struct {
	step *pgtree.Step
	// words are the tokens of its text. A dynamic statement has none.
	words   string
	visible *names
	// values are those of the variables that it may name.
	values map[*Variable]*value
	// inputs are the parameters of a statement in LANGUAGE sql.
	inputs []*value
	// readsOwn and writesOwn say that it names a table that the routine itself makes.
	readsOwn, writesOwn bool

	// text is that of a dynamic statement. template and pattern are made from it when first needed.
	text     *value
	template *pgtree.Template
	pattern  *regexp.Regexp
}

// A siteForm is a logged statement in the place of a site.
type siteForm struct {
	at *site
	*pgtree.Step
}

func joinWords(tokens []sqltext.Token) string {
	words := make([]string, len(tokens))
	for i, token := range tokens {
		words[i] = token.Text
	}
	return strings.Join(words, " ")
}

func (s *summarizer) addSite(step *pgtree.Step, f *Fragment, statement *Statement, st *state) {
	c := sqltext.NewCursor(f.Text)
	at := &site{
		step: step, words: joinWords(c.Rest()), visible: f.names, values: map[*Variable]*value{},
		readsOwn:  slices.ContainsFunc(statement.parameters, func(p source) bool { return s.standIns[p.variable] }),
		writesOwn: statement.effect.standIn != nil,
	}
	for !c.Done() {
		if token := c.Peek(); !token.IsName() && token.Kind != sqltext.Parameter {
			c.Next()
		} else if v, _ := f.names.lookup(dottedName(c), anyVariable); v != nil {
			at.values[v] = st.values[v]
		}
	}
	for i, argument := range s.definition.Arguments {
		if s.sql && argument.isInput() {
			at.inputs = append(at.inputs, st.values[s.body.arguments[i]])
		}
	}
	s.sites = append(s.sites, at)
}

func (s *summarizer) addDynamicSite(step *pgtree.Step, text *value, f *Fragment, st *state) {
	at := &site{step: step, text: text, visible: f.using, values: map[*Variable]*value{}}
	for _, operand := range f.using.block.byName {
		at.values[operand.variable] = st.values[operand.variable]
	}
	s.sites = append(s.sites, at)
}

// sitesOf returns the sites at which a logged statement may stand.
func (s *summary) sitesOf(logged pgtree.Logged) []*site {
	if s.sql {
		if logged.Line < 1 || logged.Line > len(s.sites) {
			return nil
		}
		return s.sites[logged.Line-1 : logged.Line]
	}
	spellings := spellingsOf(logged.Text)
	var here, elsewhere, dynamic []*site
	for _, at := range s.sites {
		switch matches := slices.Contains(spellings, at.words); {
		case at.words == "":
			if at.step.Line == logged.Line {
				dynamic = append(dynamic, at)
			}
		case matches && at.step.Line == logged.Line:
			here = append(here, at)
		case matches:
			elsewhere = append(elsewhere, at)
		}
	}
	switch {
	case len(here) > 0:
		return here
	case len(dynamic) > 0 && sqltext.NewCursor(logged.Text).Peek().IsAny(statementWords...):
		return dynamic
	}
	return elsewhere
}

// statementWords start the dynamic statements whose trees matter.
var statementWords = []string{
	"select", "with", "values", "table", "(", "insert", "update", "delete", "merge", "create", "call", "explain", "set",
}

// spellingsOf returns what the routine's source may say for a text that the server parsed. That
// has SELECT in place of PERFORM, and an assignment's target before its expression.
func spellingsOf(text string) []string {
	c := sqltext.NewCursor(text)
	spellings := []string{joinWords(c.Rest())}
	if c.Take("select") || len(dottedName(c)) <= 2 && (c.Take(":", "=") || c.Take("=")) {
		spellings = append(spellings, joinWords(c.Rest()))
	}
	return spellings
}

// Texts recognizes the statements of some routines by their texts, whatever their literals.
type Texts map[string]bool

// Add takes in a routine's statements.
func (t Texts) Add(d *Definition) {
	body, err := Parse(d)
	if err != nil {
		return
	}
	add := func(f *Fragment) {
		if f != nil {
			t[sqltext.Fingerprint(f.Text)] = true
		}
	}
	body.Root.Walk(func(n *Node) {
		add(n.SQL)
		for _, branch := range n.Branches {
			add(branch.Condition)
		}
	})
}

// Has reports whether a text is what the server parses for one of those statements.
func (t Texts) Has(text string) bool {
	return slices.ContainsFunc(spellingsOf(text), func(spelling string) bool { return t[sqltext.Fingerprint(spelling)] })
}

// formsOf returns a logged statement in each place where it may stand.
func (s *summary) formsOf(logged pgtree.Logged) (forms []siteForm) {
	sites := s.sitesOf(logged)
	if len(sites) > 0 && sites[0].text != nil {
		return dynamicForms(sites, logged)
	}
	for _, at := range sites {
		forms = append(forms, siteForm{at, at.form(logged)})
	}
	return forms
}

// form returns the site's step with a logged tree in place of its own.
func (at *site) form(logged pgtree.Logged) *pgtree.Step {
	if at.step.Call != nil {
		return at.step // Its tree is that of its arguments.
	}
	step := &pgtree.Step{
		Line: at.step.Line, Text: at.step.Text, Tree: logged.Tree, Conditions: at.step.Conditions, Parameters: at.inputs,
		SearchPath: at.step.SearchPath,
	}
	if at.inputs != nil {
		return step
	}
	for number, offset := range logged.Tree.ParametersAt() {
		if number < 1 || number > maxVariables {
			continue
		}
		if missing := number - len(step.Parameters); missing > 0 {
			step.Parameters = append(step.Parameters, make([]*value, missing)...)
		}
		step.Parameters[number-1] = at.variableAt(logged.Text, offset)
	}
	return step
}

// maxVariables bounds the number of a logged parameter. One past it is a gap.
const maxVariables = 1 << 16

func (at *site) variableAt(text string, offset int) *value {
	if offset >= 0 && offset < len(text) {
		// Three names, with room for their quotes and for comments between them.
		const longestReference = 1024
		c := sqltext.NewCursor(text[offset:min(len(text), offset+longestReference)])
		v, fields := at.visible.lookup(dottedName(c), anyVariable)
		if held, known := at.values[v]; known && len(fields) == 0 {
			return held
		} else if known {
			return fieldOf(held, 0, fields[0])
		}
	}
	return unknown("a value comes from a variable that is not known")
}

// forms returns what stands for each step that was seen to run.
func (s *summary) forms(log []pgtree.Logged) map[*pgtree.Step][]*pgtree.Step {
	forms := map[*pgtree.Step][]*pgtree.Step{}
	for _, logged := range log {
		if logged.Routine != s.OID || logged.Tree == nil {
			continue
		}
		for _, form := range s.formsOf(logged) {
			at := form.at
			// A table of its own may have been emptied since. The summary knows what it held at the time.
			if len(forms[at.step]) == 0 && at.step.Tree != nil && (at.writesOwn || at.readsOwn && !s.hasGaps) {
				forms[at.step] = append(forms[at.step], at.step)
			}
			if !slices.Contains(forms[at.step], form.Step) {
				forms[at.step] = append(forms[at.step], form.Step)
			}
		}
	}
	return forms
}
