package wire

import (
	"slices"

	"headwater/history/plan"
	"headwater/lineage"
)

// The texts of a plan's values stand beside the plan, since a plan may have no
// unknown field: one list for each write, with one string for each of its values.

// Expressions reads those texts into p.
func (d *Decoder) Expressions(p *plan.Plan) {
	start := d.Offset()
	text := func() string { return lineage.CleanText(d.Name(), lineage.MaxExpressionBytes) }
	writes := listOf(&d.Cursor, "a list for each write", func() []string {
		return listOf(&d.Cursor, "a list of strings", text)
	})
	fits := func(write plan.Write, texts []string) bool { return len(write.Values) == len(texts) }
	if !slices.EqualFunc(p.Writes, writes, fits) {
		d.Fail(start, lineage.Invalidf("", "does not fit the plan: expected a list for each write, and a string for each value"))
		return
	}
	for i, texts := range writes {
		for j, text := range texts {
			p.Writes[i].Values[j].Text = text
		}
	}
}

// Expressions writes the value_expressions member, unless no value of p has a text.
func (e *Encoder) Expressions(p *plan.Plan) {
	hasText := func(write plan.Write) bool {
		return slices.ContainsFunc(write.Values, func(value plan.Value) bool { return value.Text != "" })
	}
	if !slices.ContainsFunc(p.Writes, hasText) {
		return
	}
	list(e, "value_expressions", p.Writes, func(write *plan.Write) {
		e.Open('[')
		for _, value := range write.Values {
			e.Quote(lineage.CleanText(value.Text, lineage.MaxExpressionBytes))
		}
		e.Close(']')
	})
}
