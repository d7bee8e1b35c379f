package pgtree

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"headwater/history/plan"
	"headwater/internal/pg/formula"
	"headwater/lineage"
)

// Contents say what has flowed into a temporary table, down to lasting
// relations. They never change once built, and the zero Contents are empty.
type Contents struct {
	Sources []ContentSource `json:",omitempty"`
	// A gap's Column is an attnum of the temporary table, or empty.
	Gaps []lineage.Gap `json:",omitempty"`
	// Texts are the expressions that have filled each column, by attnum.
	Texts map[string][]string `json:",omitempty"`
}

// A ContentSource is one relation that a temporary table was filled from.
// The Target of each of its column edges is an attnum of the temporary table.
type ContentSource struct {
	OID OID `json:",omitempty"`
	lineage.Source
}

const unknownContents = "a temporary table was filled by statements that were not seen"

// Fill returns a temporary table's contents after w. Repeating a write does not
// make them grow. extract is the extractor's entry point.
func (w Write) Fill(old *Contents, extract func(*plan.Plan) (*lineage.QueryLineage, error)) (*Contents, error) {
	lasting := *w.Plan
	lasting.Relations = slices.Clone(lasting.Relations)
	table := &Table{Relation: lasting.Relations[lasting.Writes[0].Relation]}
	lasting.Relations[lasting.Writes[0].Relation].Temporary = false
	flow, err := extract(&lasting)
	if err != nil {
		return nil, fmt.Errorf("follow a write to a temporary table: %w", err)
	}

	contents := &Contents{}
	switch {
	case lasting.Statement == plan.CTAS:
	case old == nil:
		contents.Gaps = append(contents.Gaps, lineage.Gap{Reason: unknownContents})
		for _, column := range table.Relation.Columns {
			contents.Gaps = append(contents.Gaps, lineage.Gap{Column: string(column.ID), Reason: unknownContents})
		}
	default:
		contents.Sources, contents.Gaps = slices.Clone(old.Sources), slices.Clone(old.Gaps)
		contents.Texts = maps.Clone(old.Texts)
	}
	if w.EveryRow {
		for _, value := range lasting.Writes[0].Values {
			contents.forget(strconv.Itoa(table.attnum(value.Column)))
		}
	}
	for _, write := range lasting.Writes {
		for _, value := range write.Values {
			contents.addText(strconv.Itoa(table.attnum(value.Column)), value.Text)
		}
	}
	for _, target := range flow.Targets {
		for _, gap := range target.Gaps {
			if gap.Column != "" {
				gap.Column = strconv.Itoa(table.attnum(gap.Column))
			}
			contents.Gaps = append(contents.Gaps, gap)
		}
		for _, source := range target.Sources {
			source.Columns = slices.Clone(source.Columns)
			for i, edge := range source.Columns {
				source.Columns[i].Target = strconv.Itoa(table.attnum(edge.Target))
			}
			index := slices.IndexFunc(lasting.Relations, func(r lineage.Relation) bool { return r.SameObject(&source.Relation) })
			if index >= 0 {
				contents.add(ContentSource{OID: w.oids[index], Source: source})
			}
		}
	}
	contents.Gaps = unite(contents.Gaps, nil, func(a, b lineage.Gap) int {
		return cmp.Or(cmp.Compare(a.Column, b.Column), cmp.Compare(a.Reason, b.Reason))
	})
	return contents, nil
}

// addText keeps only a few, since an UPDATE that is repeated makes a longer one each time.
func (c *Contents) addText(attnum, text string) {
	const maxTexts = 4
	known := c.Texts[attnum]
	if len(known) == maxTexts {
		text = formula.Unknown.String()
	}
	if text == "" || len(known) > maxTexts || slices.Contains(known, text) {
		return
	}
	if c.Texts == nil {
		c.Texts = map[string][]string{}
	}
	c.Texts[attnum] = append(slices.Clip(known), text)
}

// forget removes the sources and gaps of one column.
func (c *Contents) forget(attnum string) {
	delete(c.Texts, attnum)
	c.Gaps = slices.DeleteFunc(c.Gaps, func(gap lineage.Gap) bool { return gap.Column == attnum })
	for i, source := range c.Sources {
		c.Sources[i].Columns = slices.DeleteFunc(slices.Clone(source.Columns), func(edge lineage.ColumnEdge) bool { return edge.Target == attnum })
	}
}

// add merges a source with one that has the same names for the same columns.
func (c *Contents) add(source ContentSource) {
	for i := range c.Sources {
		known := &c.Sources[i]
		if !known.Relation.SameObject(&source.Relation) || !slices.Equal(known.Relation.Columns, source.Relation.Columns) {
			continue
		}
		known.Columns = unite(known.Columns, source.Columns, func(a, b lineage.ColumnEdge) int {
			return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target), cmp.Compare(a.Flow, b.Flow))
		})
		known.Indirect = unite(known.Indirect, source.Indirect, func(a, b lineage.IndirectEdge) int {
			return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Flow, b.Flow))
		})
		return
	}
	c.Sources = append(c.Sources, source)
}

func unite[T comparable](a, b []T, compare func(T, T) int) []T {
	all := slices.Concat(a, b)
	slices.SortFunc(all, compare)
	return slices.Compact(all)
}

// readContents reads a temporary table as the relations that filled it.
func (s *scope) readContents(table *Table) reader {
	contents := table.Contents
	if contents == nil {
		return s.readUnknown(unknownContents)
	}
	readers := make([]reader, len(contents.Sources))
	for i := range contents.Sources {
		readers[i] = s.readContentSource(&contents.Sources[i])
	}
	for _, gap := range contents.Gaps {
		if gap.Column == "" {
			s.doubt(gap.Reason)
		}
	}
	return func(column string) plan.Expr {
		attnum := strconv.Itoa(table.attnum(column))
		var values []plan.Expr
		for i, source := range contents.Sources {
			for _, edge := range source.Columns {
				if edge.Target == attnum {
					values = append(values, withFlow(readers[i](edge.Source), edge.Flow))
				}
			}
		}
		for _, gap := range contents.Gaps {
			if gap.Column == attnum {
				values = append(values, plan.Opaque(gap.Reason))
			}
		}
		if len(contents.Texts[attnum]) == 0 {
			return s.either(values)
		}
		return s.spell(s.either(values), spelling{print: func(*printer) formula.Formula {
			var texts []formula.Formula
			for _, text := range contents.Texts[attnum] {
				texts = append(texts, formula.Kept(text))
			}
			return formula.Either(texts...)
		}})
	}
}

// readContentSource scans a relation under its present names, and repeats the
// keys that it gave to the temporary table.
func (s *scope) readContentSource(source *ContentSource) reader {
	then := &Table{Relation: source.Relation}
	now := then
	if current := s.catalog.Table(source.OID); current != nil && current.Relation.ID == then.Relation.ID {
		now = current
	}
	scan := s.scan(source.OID, &now.Relation)
	// A dropped relation may be in the plan already, as another snapshot saw it.
	now = &Table{Relation: s.plan.Relations[scan.Relation]}
	read := func(column string) plan.Expr {
		if name := now.columnName(then.attnum(column)); name != "" {
			return plan.Ref(s.bind(scan, name))
		}
		return plan.Expr{} // dropped since, and its edges with it
	}
	for _, edge := range source.Indirect {
		keys := &s.filters
		switch edge.Flow {
		case lineage.Join:
			keys = &s.joins
		case lineage.GroupBy:
			keys = &s.groups
		case lineage.Sort:
			keys = &s.sorts
		}
		*keys = append(*keys, read(edge.Source))
	}
	return read
}

func withFlow(value plan.Expr, flow lineage.Flow) plan.Expr {
	switch flow {
	case lineage.Transformation:
		return computed(value)
	case lineage.Aggregation:
		return plan.Expr{Kind: plan.AggregateExpr, Name: "aggregate", Args: []plan.Expr{value}}
	}
	return value
}
