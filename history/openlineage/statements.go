package openlineage

import (
	"slices"

	"headwater/lineage"
)

// A builder turns a whole report into statements.
type builder struct {
	*report
	// relations are those of the report's datasets, at the same indexes.
	relations []lineage.Relation
	columns   map[columnOf]bool
	// inputs are the datasets that were read, and unexplained those of them
	// that no facet names.
	inputs, unexplained []int
	outputs             int
	tooManyImplied      bool
}

type columnOf struct {
	dataset int
	name    string
}

// statements returns one copy of base for each kind of edge in r. They have
// one Order, so the store takes them as one statement.
func (r *report) statements(base lineage.Statement) []lineage.Statement {
	if len(r.Datasets) == 0 {
		return nil
	}
	base.Origin, base.Job, base.Application = lineage.FromOpenLineage, r.retiringJob(), r.Job
	base.QueryText = lineage.CleanText(r.SQL, lineage.MaxQueryTextBytes)
	base.WrittenRows, base.ScanRows = r.WrittenRows, r.ScanRows
	r = r.withTableNames()
	r.useFullNames()
	r.respellColumns()
	r.checkGuesses()
	base.Named = slices.Compact(slices.Sorted(slices.Values(r.named)))
	b := newBuilder(r)
	var statements []lineage.Statement
	lineageOf := func(kind lineage.EdgeKind) *lineage.QueryLineage {
		for _, statement := range statements {
			if statement.Lineage.Kind == kind {
				return statement.Lineage
			}
		}
		base.Lineage = &lineage.QueryLineage{Kind: kind}
		statements = append(statements, base)
		return base.Lineage
	}
	var catalog []lineage.CatalogChange
	used := make([]bool, len(r.Datasets))
	for i := range r.Datasets {
		if d := &r.Datasets[i]; d.Output && !b.relations[i].Skipped() {
			used[i] = true
			l := lineageOf(d.edgeKind())
			l.Targets = append(l.Targets, b.target(i, used))
			catalog = append(catalog, d.catalogChanges(b.relations[i])...)
		}
	}
	if len(statements) == 0 {
		lineageOf(lineage.DML)
	}
	statements[0].Catalog = catalog
	var unlinked []lineage.Relation
	for _, i := range b.inputs {
		if !used[i] {
			unlinked = append(unlinked, b.relations[i])
		}
	}
	for _, statement := range statements { // the gaps of each hold for these too
		statement.Lineage.Mentions = unlinked
	}
	return statements
}

func newBuilder(r *report) *builder {
	b := &builder{
		report: r, relations: make([]lineage.Relation, len(r.Datasets)), columns: map[columnOf]bool{},
		tooManyImplied: r.impliedEdges() > maxImpliedEdges,
	}
	for i, d := range r.Datasets {
		b.relations[i] = d.identifier().relation()
		if valueOf(d.View) && b.relations[i].Kind == lineage.Table {
			b.relations[i].Kind = lineage.View
		}
		for _, name := range valueOf(d.Schema) {
			b.addColumn(i, name)
		}
		if d.Input && !b.relations[i].Skipped() {
			b.inputs = append(b.inputs, i)
		}
		if d.Output {
			b.outputs++
		}
	}
	named := make([]bool, len(r.Datasets))
	for i := range r.Datasets {
		links, _ := r.Datasets[i].links()
		for _, l := range links {
			b.addColumn(i, l.To)
			if l.Dataset != noDataset {
				named[l.Dataset] = true
				b.addColumn(l.Dataset, l.From)
			}
		}
		for _, g := range valueOf(r.Datasets[i].Gaps) {
			b.addColumn(i, g.Field)
		}
	}
	b.unexplained = slices.DeleteFunc(slices.Clone(b.inputs), func(i int) bool { return named[i] })
	return b
}

func (b *builder) addColumn(dataset int, name string) {
	relation, key := &b.relations[dataset], columnOf{dataset, name}
	if name != "" && relation.Kind != lineage.Stage && !b.columns[key] {
		b.columns[key] = true
		relation.Columns = append(relation.Columns, lineage.Column{Name: name})
	}
}

// edgeKind trusts CREATE for the kind alone: see retires.
func (d *datasetInfo) edgeKind() lineage.EdgeKind {
	switch {
	case valueOf(d.View):
		return lineage.CreateView
	case d.change() == "CREATE", d.Rebuilt:
		return lineage.CTAS
	}
	return lineage.DML
}

// catalogChanges states columns only where the event is about the dataset's
// shape. A write's schema may list just the columns that it wrote.
func (d *datasetInfo) catalogChanges(relation lineage.Relation) []lineage.CatalogChange {
	if len(valueOf(d.Schema)) == 0 {
		relation.Columns = nil
	}
	put := lineage.CatalogChange{Op: lineage.Put, Relation: relation}
	switch d.change() {
	case "ALTER":
		return []lineage.CatalogChange{put}
	case "RENAME":
		if d.Lifecycle.Previous.Name == "" {
			return []lineage.CatalogChange{put}
		}
		return []lineage.CatalogChange{{Op: lineage.Drop, Relation: d.Lifecycle.Previous.relation()}, put}
	case "DROP":
		return []lineage.CatalogChange{{Op: lineage.Drop, Relation: relation}}
	}
	return nil
}
