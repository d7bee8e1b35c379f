package history

import (
	"cmp"

	"headwater/history/plan"
	"headwater/lineage"
)

// readPlan decodes the event's plan, if it has one, without validating it.
func (e *envelope) readPlan(event *Event, options Options) error {
	if e.has(fieldPlan) && e.has(fieldSubstrait) {
		return lineage.Invalidf("/substrait", "comes with a plan: expected only one of the two")
	}
	e.read(fieldPlan, func() { event.Plan = e.Plan() })
	e.read(fieldSubstrait, func() { e.substrait(event, options) })
	if err := e.Err(); err != nil || event.Plan == nil {
		return err
	}
	e.read(fieldExpressions, func() { e.Expressions(event.Plan) })
	if err := e.Err(); err != nil {
		return err
	}
	for i := range event.Plan.Relations {
		options.place(&event.Plan.Relations[i], event.Namespace)
	}
	identifyTargets(event.Plan, event.Catalog)
	return nil
}

type relationName struct {
	namespace, catalog, database, name string
	stage                              bool
}

func nameOf(r *lineage.Relation) relationName {
	return relationName{r.Namespace, r.Catalog, r.Database, r.Name, r.Kind == lineage.Stage}
}

// identifyTargets gives each write target that has no ID the IDs of the last
// put of its name. An engine plans a CREATE before the object has any.
func identifyTargets(p *plan.Plan, catalog []lineage.CatalogChange) {
	if len(catalog) == 0 {
		return
	}
	puts := make(map[relationName]*identity, len(catalog))
	for i := range catalog {
		if catalog[i].Op == lineage.Put {
			puts[nameOf(&catalog[i].Relation)] = &identity{put: &catalog[i].Relation}
		}
	}
	for _, write := range p.Writes {
		if write.Relation < 0 || write.Relation >= len(p.Relations) {
			continue // Validate reports it.
		}
		target := &p.Relations[write.Relation]
		if known := puts[nameOf(target)]; target.ID == "" && known != nil && known.put.HasIDAddress() {
			known.giveTo(target)
		}
	}
}

type identity struct {
	put       *lineage.Relation
	columnIDs map[string]lineage.ID
}

func (known *identity) giveTo(target *lineage.Relation) {
	target.ID, target.Kind = known.put.ID, cmp.Or(target.Kind, known.put.Kind)
	if known.columnIDs == nil {
		known.columnIDs = make(map[string]lineage.ID, len(known.put.Columns))
		for _, column := range known.put.Columns {
			known.columnIDs[column.Name] = column.ID
		}
	}
	for i := range target.Columns {
		column := &target.Columns[i]
		column.ID = cmp.Or(column.ID, known.columnIDs[column.Name])
	}
}
