package trino

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"headwater/history/internal/foreign"
	"headwater/history/internal/foreignsql"
	"headwater/lineage"
)

// The reasons for gaps. They are part of stored hashes, so rewording one stores its gaps anew.
const (
	reasonNoColumns = "Trino does not say which columns this statement moves"
	reasonLost      = "Trino does not follow all of this column's sources"
)

func (o *output) columnNames() []string {
	names := make([]string, len(o.Columns))
	for i, column := range o.Columns {
		names[i] = column.Name
	}
	return names
}

// addWrite adds what flows into the output, and its shape if the query made it.
func (q *query) addWrite(statement *lineage.Statement) {
	creates := q.does("CREATE TABLE") || q.createsView()
	// With no columns, it is a CREATE TABLE IF NOT EXISTS that found the table.
	if q.output == nil || creates && len(q.output.Columns) == 0 {
		return
	}
	written := name(q.output.ioName)
	target := lineage.Target{Relation: q.relation(written, q.output.columnNames()...), Retires: creates}
	kind := lineage.DML
	if q.createsView() {
		kind, target.Relation.Kind = lineage.CreateView, lineage.View
	} else if creates {
		kind = lineage.CTAS
	}
	target.Sources = q.sources()
	if slices.ContainsFunc(q.tables, func(t *table) bool { return t.name == written }) {
		target.Retires = false // it keeps values of its older sources
	}
	q.addGaps(&target)
	if len(target.Sources) > 0 || creates {
		statement.Lineage = &lineage.QueryLineage{Kind: kind, Targets: []lineage.Target{target}}
	}
	if creates && !q.isMapped(written) {
		statement.Catalog = []lineage.CatalogChange{{Op: lineage.Put, Relation: target.Relation}}
		types := lineage.Annotation{Relation: target.Relation}
		for _, column := range q.output.Columns {
			types.Columns = append(types.Columns,
				lineage.ColumnAnnotation{Column: column.Name, DataType: foreign.Label(column.Type)})
		}
		statement.Annotations = []lineage.Annotation{types}
	}
}

// sources returns the tables that the text names. Trino tells neither how a value
// flows, nor what the other columns are read for: those count as filters.
func (q *query) sources() []lineage.Source {
	var read []*table
	known, pairs := map[name]*table{}, map[name][]lineage.ColumnEdge{}
	for _, t := range q.tables {
		if t.isDirect {
			read, known[t.name] = append(read, t), t
		}
	}
	for _, column := range q.output.Columns {
		for _, from := range column.Sources {
			if known[from.name] == nil {
				known[from.name] = &table{name: from.name}
				read = append(read, known[from.name])
			}
			pairs[from.name] = append(pairs[from.name],
				lineage.ColumnEdge{Source: from.Column, Target: column.Name, Flow: lineage.Transformation})
		}
	}
	sources := make([]lineage.Source, len(read))
	for i, t := range read {
		sources[i] = q.source(t, pairs[t.name])
	}
	slices.SortFunc(sources, func(a, b lineage.Source) int {
		return cmp.Compare(a.Relation.QualifiedName(), b.Relation.QualifiedName())
	})
	return sources
}

func (q *query) source(t *table, pairs []lineage.ColumnEdge) lineage.Source {
	slices.SortFunc(pairs, func(a, b lineage.ColumnEdge) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target))
	})
	source := lineage.Source{Columns: slices.Compact(pairs)}
	columns, givesValues := slices.Clone(t.columns), map[string]bool{}
	for _, pair := range source.Columns {
		columns, givesValues[pair.Source] = append(columns, pair.Source), true
	}
	for _, column := range t.columns {
		if !givesValues[column] {
			source.Indirect = append(source.Indirect, lineage.IndirectEdge{Source: column, Flow: lineage.Filter})
		}
	}
	if len(columns) == 0 { // as in count(*)
		source.Indirect = []lineage.IndirectEdge{{Flow: lineage.Filter}}
	}
	source.Relation = q.relation(t.name, columns...)
	if t.isView {
		source.Relation.Kind = lineage.View
	}
	return source
}

// losesSources matches the constructs behind which Trino 434 was seen to lose a
// column's sources without a word, and those that work like them.
var losesSources = regexp.MustCompile(
	`(?i)\b(using|unnest|recursive|match_recognize|json_table|lateral|window|exists\s*\(|table\s*\()|\)\s*\.\s*\*`)

// addGaps also links the objects, since values may flow where no pair shows it.
func (q *query) addGaps(target *lineage.Target) {
	switch {
	case len(target.Sources) == 0, q.does("DELETE"):
		return
	case q.does("MERGE"), len(q.output.Columns) == 0:
		target.Gaps = []lineage.Gap{{Reason: reasonNoColumns}}
	case q.sql == "" || losesSources.MatchString(q.sql):
		for _, column := range q.doubtfulColumns() {
			target.Gaps = append(target.Gaps, lineage.Gap{Column: column, Reason: reasonLost})
		}
	}
	for i := range target.Sources {
		source := &target.Sources[i]
		source.ObjectEdge = len(target.Gaps) > 0 && len(source.Columns) == 0
	}
}

// doubtfulColumns returns the output's columns, but for those of which the text
// plainly has no source that Trino lacks.
func (q *query) doubtfulColumns() []string {
	names := map[*foreignsql.Table]name{}
	tables := map[name]*foreignsql.Table{}
	know := func(n name, columns []string) {
		// Trino lists every column that the statement names, so for this text there is no other.
		tables[n] = &foreignsql.Table{Columns: columns, Complete: true}
		names[tables[n]] = n
	}
	for _, t := range q.tables {
		know(t.name, t.columns)
	}
	if written := name(q.output.ioName); tables[written] == nil {
		know(written, q.output.columnNames())
	}
	writes, ok := foreignsql.Read(q.sql, foreignsql.Options{
		Fold: strings.ToLower,
		Find: func(parts []string) *foreignsql.Table { return tables[q.resolve(parts)] },
	})
	var doubtful []string
	for _, column := range q.output.Columns {
		if !ok || len(writes) != 1 || !bearsOut(writes[0], column, names) {
			doubtful = append(doubtful, column.Name)
		}
	}
	return distinct(doubtful)
}

func bearsOut(write foreignsql.Write, column outputColumn, names map[*foreignsql.Table]name) bool {
	inText, found := write.Lookup(column.Name)
	isUntold := func(s foreignsql.Source) bool {
		return !slices.Contains(column.Sources, sourceColumn{names[s.Table], s.Column})
	}
	return found && !inText.Unsure && !slices.ContainsFunc(inText.Sources, isUntold)
}
