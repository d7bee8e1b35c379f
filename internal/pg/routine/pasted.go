package routine

import (
	"regexp"
	"slices"
	"strings"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A filling is the part of a dynamic statement's text that one value gave.
type filling struct {
	pgtree.Hole
	from, to int
}

// match returns the parts of a logged text that were computed at a dynamic site. If the text
// cannot have been made there, as when it is one of several statements, it is all one part.
func (at *site) match(text string) (fillings []filling, matches bool) {
	if at.template == nil {
		at.template = new(pgtree.TemplateOf(at.text))
		at.pattern, _ = regexp.Compile(`(?s)^\s*` + at.template.Pattern + `[\s;]*$`) // Nil matches nothing.
	}
	var places []int
	if at.pattern != nil {
		places = at.pattern.FindStringSubmatchIndex(text)
	}
	if places == nil {
		return []filling{{pgtree.Hole{Value: at.text}, 0, len(text)}}, false
	}
	for i, hole := range at.template.Holes {
		if from, to := places[2*i+2], places[2*i+3]; from >= 0 {
			fillings = append(fillings, filling{hole, from, to})
		}
	}
	// Where nothing but white space parts two holes of any length, it is unknown where the first ends.
	for i := len(fillings) - 1; i > 0; i-- {
		first, second := fillings[i-1], fillings[i]
		if first.Quoting != 'L' && second.Quoting != 'L' && strings.TrimSpace(text[first.to:second.from]) == "" {
			both := filling{pgtree.Hole{Value: computedFrom(first.Value, second.Value)}, first.from, second.to}
			fillings = slices.Replace(fillings, i-1, i+1, both)
		}
	}
	return fillings, true
}

// dynamicForms returns the forms of a logged statement at those of a line's dynamic sites that can
// have made its text. They share one tree, which has a parameter for each constant that was pasted in.
func dynamicForms(sites []*site, logged pgtree.Logged) (forms []siteForm) {
	fillings := map[*site][]filling{}
	var matching []*site
	for _, at := range sites {
		var matches bool
		if fillings[at], matches = at.match(logged.Text); matches {
			matching = append(matching, at)
		}
	}
	if len(matching) > 0 {
		sites = matching
	}
	constants, tokens, numbers := logged.Tree.Constants(), sqltext.Tokens(logged.Text), map[int]int{}
	for _, at := range sites {
		form := at.form(logged)
		form.Spelled = spelledIn(tokens, fillings[at])
		form.Sets = setIn(logged.Text, fillings[at])
		for _, offset := range constants {
			pasted := pastedAt(offset, endAt(offset, tokens), fillings[at])
			if pasted != nil {
				numbers[offset] = len(form.Parameters) + 1
			}
			form.Parameters = append(form.Parameters, pasted)
		}
		forms = append(forms, siteForm{at, form})
	}
	if len(numbers) == 0 {
		return forms
	}
	if tree, err := logged.Tree.WithParameters(numbers); err == nil { // One node has only become another.
		for _, form := range forms {
			form.Tree, form.Pasted = tree, true
		}
	}
	return forms
}

// setIn returns the setting of a SET with what was pasted in after its name, or nil.
func setIn(text string, fillings []filling) *pgtree.Member {
	c := sqltext.NewCursor(text)
	if !c.Take("set") {
		return nil
	}
	c.TakeAny("local", "session")
	name := strings.Join(c.Names("."), ".")
	if pasted := pastedAt(c.Peek().Offset, len(text), fillings); pasted != nil && c.TakeAny("=", "to") {
		return &pgtree.Member{Name: name, Value: pasted}
	}
	return nil
}

// tokenAt returns the token that starts at an offset, or none.
func tokenAt(offset int, tokens []sqltext.Token) sqltext.Token {
	if i, found := slices.BinarySearchFunc(tokens, offset, func(t sqltext.Token, at int) int { return t.Offset - at }); found {
		return tokens[i]
	}
	return sqltext.Token{}
}

// endAt returns where the constant ends that starts at an offset.
func endAt(offset int, tokens []sqltext.Token) int {
	end := max(offset+1, tokenAt(offset, tokens).End())
	if tokenAt(offset, tokens).Is("-") {
		return max(end, tokenAt(end, tokens).End())
	}
	return end
}

// pastedAt returns the value of the constant between two offsets, or nil if the routine spells it out.
func pastedAt(from, to int, fillings []filling) *value {
	var givers []*value
	for _, part := range fillings {
		if part.from == from && part.to == to {
			return filtered(part.Value) // a copy, and never nil
		}
		if part.from < to && from < part.to || from < part.from && part.to < to {
			givers = append(givers, part.Value)
		}
	}
	if len(givers) == 0 {
		return nil
	}
	return computedFrom(givers...)
}

// spelledIn returns the string that each part of a text was made from, where the part is one whole token.
func spelledIn(tokens []sqltext.Token, fillings []filling) (spelled []pgtree.Member) {
	for _, part := range fillings {
		token := tokenAt(part.from, tokens)
		given := token.Text
		switch {
		case token.End() != part.to:
			continue
		case part.Quoting == 'L' && token.Kind == sqltext.String:
			given = token.Value()
		case part.Quoting == 'I':
			given = token.Name()
		case part.Quoting != 's':
			continue
		}
		spelled = append(spelled, pgtree.Member{Name: given, Value: part.Value})
	}
	return spelled
}
