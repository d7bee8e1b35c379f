package dbt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"headwater/history/plan"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// Uses returns all that a node's SQL names, and all that its uncompiled SQL may.
func (b *Binder) Uses(bound *Bound, parents []*Bound) *pgtree.UseSet {
	set := pgtree.NewUseSet(b)
	if bound.Tree != nil {
		set.AddTree(bound.Tree, pgtree.UseOptions{Text: bound.Text, Kept: bound.IsRelation()})
	}
	for _, m := range b.Mentions(bound, parents) {
		set.Add(m.OID, "", lineage.Read)
		set.AddReferenced(m.OID, m.Words, false)
	}
	return set
}

// Plan returns what building a model or a snapshot writes, which may be a gap. It is nil
// for other nodes. Its relations go by their names. The error is as for Bind.
func (b *Binder) Plan(ctx context.Context, bound *Bound) (*plan.Plan, error) {
	target := cmp.Or(bound.result, bound.OID)
	if target == 0 || bound.Kind != Model && bound.Kind != Snapshot {
		return nil, nil
	}
	tables := b.library.Over(ctx, b, b.path)
	var writes []pgtree.Write
	var err error
	if bound.Tree != nil {
		writes, err = pgtree.Lower(bound.Tree, tables, pgtree.Options{Into: target})
	}
	if bound.Tree == nil || err != nil {
		writes, _ = pgtree.LowerUnknown(target, plan.CTAS, cmp.Or(bound.Gap, catalog.ReasonNotLowered), tables)
	}
	for _, write := range writes {
		if write.Target == target {
			p := *write.Plan
			p.Relations = slices.Clone(p.Relations)
			for i, relation := range p.Relations {
				p.Relations[i] = ByName(relation)
			}
			return &p, tables.Err()
		}
	}
	return nil, tables.Err()
}

// ByName returns a relation without its IDs. dbt knows tables by their names, and makes them anew in each run.
func ByName(relation lineage.Relation) lineage.Relation {
	relation.ID, relation.Columns = "", slices.Clone(relation.Columns)
	for i := range relation.Columns {
		relation.Columns[i].ID = ""
	}
	return relation
}

// CheckDatabase refuses a project that was compiled for another database.
func (p *Project) CheckDatabase(database string) error {
	for _, n := range p.Nodes {
		if n.Kind == Model && n.Database != "" && n.Database != database {
			return fmt.Errorf("%s was compiled for the database %s, and --source is %s: "+
				"run `dbt compile` with a target for that", n.ID, lineage.QuoteName(n.Database), lineage.QuoteName(database))
		}
	}
	return nil
}

var dependentKinds = map[Kind]lineage.DependentKind{
	Model: lineage.ModelDependent, Snapshot: lineage.ModelDependent, Seed: lineage.ModelDependent,
	Test: lineage.TestDependent, Exposure: lineage.ExposureDependent, Operation: lineage.ModelDependent,
}

// DependentKind returns the kind of a node's uses. A source has none.
func (n *Node) DependentKind() lineage.DependentKind { return dependentKinds[n.Kind] }

// Version changes when a node's SQL or hooks do, but for their literals and their comments.
func (n *Node) Version() string {
	if n.Kind == Operation { // Its compiled SQL differs with what the run has done.
		return sqltext.Fingerprint(n.hooks[0])
	}
	return sqltext.Fingerprint(n.SQL + "\n" + strings.Join(n.hooks, "\n"))
}
