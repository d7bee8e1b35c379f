package workload

import (
	"fmt"
	"strconv"
	"time"

	"headwater/lineage"
)

// Rebuilds returns the statements of a project of 20 models that is built again
// and again, as dbt does on PostgreSQL. Each model reads the one before it and
// the table raw. Every fifth is a view, and every fourth of the rest incremental.
// All others are built under another name, swapped in, and the old one dropped.
func Rebuilds(builds int) (statements []lineage.Statement) {
	const models = 20
	ids := 0
	create := func(name string, kind lineage.Kind) lineage.Relation {
		ids++
		return lineage.Relation{Namespace: lineage.Default, Name: name, ID: lineage.ID(strconv.Itoa(ids)), Kind: kind,
			Columns: []lineage.Column{{Name: "id", ID: "1"}, {Name: "amount", ID: "2"}}}
	}
	run := func(l *lineage.QueryLineage, changes ...lineage.CatalogChange) {
		n := len(statements)
		statements = append(statements, lineage.Statement{Tenant: lineage.Default, Lineage: l, Catalog: changes,
			Order: lineage.Order{Time: epoch.Add(time.Duration(n) * time.Second), QueryID: fmt.Sprint("q", n)}})
	}
	put := func(r lineage.Relation) lineage.CatalogChange {
		return lineage.CatalogChange{Op: lineage.Put, Relation: r}
	}

	current := make([]lineage.Relation, models+1)
	current[0] = create("raw", lineage.Table)
	for build := range builds {
		for m := 1; m <= models; m++ {
			fill := func(kind lineage.EdgeKind, target lineage.Relation) *lineage.QueryLineage {
				sources := []lineage.Source{{Relation: current[m-1], Columns: []lineage.ColumnEdge{{Source: "amount", Target: "amount", Flow: lineage.Identity}}}}
				if m > 1 {
					sources = append(sources, lineage.Source{Relation: current[0], Columns: []lineage.ColumnEdge{{Source: "id", Target: "id", Flow: lineage.Identity}}})
				}
				return &lineage.QueryLineage{Kind: kind, ViewsBindIDs: true, FollowRebuilds: true,
					Targets: []lineage.Target{{Relation: target, Retires: kind != lineage.DML, Sources: sources}}}
			}
			name, kind, edgeKind := fmt.Sprint("model_", m), lineage.Table, lineage.CTAS
			if m%5 == 0 {
				kind, edgeKind = lineage.View, lineage.CreateView
			} else if m%4 == 0 && build > 0 {
				run(fill(lineage.DML, current[m]))
				continue
			}
			old, next := current[m], create(name+"__dbt_tmp", kind)
			run(fill(edgeKind, next), put(next))
			next.Name, old.Name = name, name+"__dbt_backup"
			if current[m] = next; build == 0 {
				run(nil, put(next))
				continue
			}
			run(nil, put(old), put(next))
			run(nil, lineage.CatalogChange{Op: lineage.Drop, Relation: old})
		}
	}
	return statements
}
