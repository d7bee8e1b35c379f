package dbt

import (
	"context"
	"slices"
	"strings"
	"time"

	"headwater/history"
	"headwater/internal/pg/dbt"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/platform/progress"
	"headwater/internal/platform/terminal"
	"headwater/internal/source"
	"headwater/lineage"
)

// A publication is one run over a project.
type publication struct {
	source.Publisher
	project   *dbt.Project
	binder    *dbt.Binder
	queryText sqltext.Disclosure
	bar       *progress.Bar
	started   time.Time
	sequence  int64
	gaps      int
}

func (p *publication) newEvent(id string) *history.Event {
	p.sequence++
	queryID := lineage.CleanText("dbt:"+id, lineage.MaxNameBytes)
	return &history.Event{
		Order:   lineage.Order{Time: p.started, Sequence: p.sequence, QueryID: queryID},
		Details: lineage.Details{Evidence: lineage.Unexecuted, Application: "dbt", Job: p.project.Name, FollowValues: true},
	}
}

func (p *publication) eventsOf(ctx context.Context, n *dbt.Node) (events []*history.Event, err error) {
	if n.NeedsSQL() && n.SQL == "" {
		return nil, nil
	}
	bound, err := p.binder.Bind(ctx, n)
	if err != nil {
		return nil, err
	}
	parents, err := p.binder.Parents(ctx, n)
	if err != nil {
		return nil, err
	}
	dependent := p.dependentOf(bound, parents)
	if len(dependent.Gaps) > 0 {
		p.gaps++
		p.bar.Printf("%s", terminal.Safe(n.ID+": "+explain(bound, dependent.Gaps)))
	}

	described := p.newEvent(n.ID)
	if dependent.Kind != "" {
		described.Dependents = []lineage.Dependent{dependent}
	}
	if bound.OID == 0 {
		if dependent.Kind == "" { // A source that the database lacks: its readers have the gaps.
			return nil, nil
		}
		return []*history.Event{described}, nil
	}
	relation := dbt.ByName(p.binder.Table(bound.OID).Relation)
	described.Catalog = []lineage.CatalogChange{{Op: lineage.Put, Relation: relation}}
	described.Annotations = []lineage.Annotation{annotationOf(bound, relation)}
	written, err := p.binder.Plan(ctx, bound)
	if err != nil {
		return nil, err
	}
	if written == nil {
		return []*history.Event{described}, nil
	}
	// An incremental model reads its own table, and such a write would retire nothing of its earlier text.
	described.Plan = pgtree.Overwrite(relation)
	built := p.newEvent(n.ID)
	built.Plan, built.QueryText, built.QueryHash = written, dependent.Text, dependent.Version
	if source.HasGap(written) {
		built.Named = namedBy(p.binder, bound, parents)
	}
	return []*history.Event{described, built}, nil
}

// explain prefers the server's own words, which may hold a literal and so go only to the terminal.
func explain(bound *dbt.Bound, gaps []string) string {
	if bound.Err != nil && bound.Blocked == nil {
		return bound.Err.Error()
	}
	return strings.Join(gaps, "; ")
}

// dependentOf gives one of no Kind for a source.
func (p *publication) dependentOf(bound *dbt.Bound, parents []*dbt.Bound) lineage.Dependent {
	d := lineage.Dependent{
		Database: p.Database, Server: lineage.ProjectServer(p.project.Name), Kind: bound.DependentKind(), Name: bound.ID,
		User: bound.OwnerName(), Version: bound.Version(), Digests: p.binder.DigestsOf(bound).List(bound.Columns),
	}
	if bound.NeedsSQL() {
		d.Text = lineage.CleanText(p.queryText.Apply(bound.SQL), lineage.MaxQueryTextBytes)
	}
	if bound.Kind != dbt.Test && bound.Kind != dbt.Exposure && bound.Kind != dbt.Operation {
		d.Schema = bound.Table().Schema
	}
	set := p.binder.Uses(bound, parents)
	for _, parent := range parents {
		if bound.Tree == nil { // An exposure names no column, and of the rest no more is known.
			set.Add(parent.OID, "", lineage.Read)
		}
	}
	for _, use := range set.Uses() {
		use.Relation = dbt.ByName(use.Relation)
		d.Uses = append(d.Uses, use)
	}
	d.Gaps = set.Gaps()
	if bound.Gap != "" {
		d.Gaps = append(d.Gaps, bound.Gap)
	}
	if bound.WritingHooks != "" {
		d.Gaps = append(d.Gaps, "it has a hook that writes, and dbt compiles no hook")
	}
	p.binder.AddCalls(&d, set.Functions())
	if len(d.Gaps) > 0 {
		d.Named = namedBy(p.binder, bound, parents)
	}
	return d
}

// namedBy returns the tables for which a node's gaps hold.
func namedBy(binder *dbt.Binder, bound *dbt.Bound, parents []*dbt.Bound) []string {
	names := binder.TablesAmong(sqltext.PossibleNames(bound.SQL + "\n" + bound.WritingHooks))
	for _, node := range append(parents, bound) {
		names = append(names, node.Table().Table)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func annotationOf(bound *dbt.Bound, relation lineage.Relation) lineage.Annotation {
	annotation := lineage.Annotation{
		Relation: relation, Description: bound.Description, Owner: bound.OwnerName(), Tags: bound.Tags,
	}
	// YAML spells a column as its author likes, and the server folds what is not quoted.
	folded := map[string]dbt.Documented{}
	for name, documented := range bound.Node.Columns {
		folded[strings.ToLower(strings.Trim(name, `"`))] = documented
	}
	for _, column := range bound.Columns {
		documented, exact := bound.Node.Columns[column.Name]
		if !exact {
			documented = folded[strings.ToLower(column.Name)]
		}
		annotation.Columns = append(annotation.Columns, lineage.ColumnAnnotation{
			Column: column.Name, DataType: column.Type, Description: documented.Description,
			Tags: slices.Compact(slices.Sorted(slices.Values(slices.Concat(documented.Tags, documented.Config.Tags)))),
		})
	}
	return annotation
}
