package pgstore

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

const exportObjectsSQL = `
SELECT o.namespace, o.object, o.domain, coalesce(o.catalog, ''), coalesce(o.database, ''), o.name, c.names
FROM lineage.objects o
LEFT JOIN (SELECT namespace, object, array_agg(column_name ORDER BY position, column_name COLLATE "C") AS names
           FROM lineage.columns GROUP BY 1, 2) c USING (namespace, object)
WHERE o.status = 'ACTIVE'
ORDER BY o.namespace COLLATE "C", o.object COLLATE "C", o.domain`

// Gaps have no source, so they come first within their target.
const exportEdgesSQL = `
SELECT target_namespace COLLATE "C", target COLLATE "C", source_namespace COLLATE "C", source COLLATE "C",
       coalesce(source_column, '') COLLATE "C", coalesce(target_column, '') COLLATE "C", detail COLLATE "C"
FROM (SELECT target_namespace, target, source_namespace, source, source_column, target_column, flow FROM lineage.column_edges
      UNION ALL
      SELECT target_namespace, target, source_namespace, source, source_column, NULL, flow FROM lineage.indirect_edges
      UNION ALL
      SELECT target_namespace, target, source_namespace, source, NULL, NULL, '' FROM lineage.edges WHERE object_only
      UNION ALL
      SELECT DISTINCT target_namespace, target, '', '', NULL, target_column, reason FROM lineage.gaps
     ) e (target_namespace, target, source_namespace, source, source_column, target_column, detail)
ORDER BY 1, 2, 3, 4, 5, 6, 7`

// The export reads whole views, where one wrong estimate would make a nested
// loop run for hours.
const exportSettingsSQL = `SELECT set_config('enable_nestloop', 'off', true), set_config('jit', 'off', true)`

type printedName struct{ namespace, object string }

// Export calls f once for each live object, with all that flows into it, under
// current names. The objects with no source and no gap come last.
// It holds every object's columns in memory, and one object's edges.
func (r *Reader) Export(ctx context.Context, f func(*lineage.Target) error) error {
	if _, err := r.tx.Exec(ctx, exportSettingsSQL); err != nil {
		return fmt.Errorf("prepare the export: %w", err)
	}
	objects, names, err := r.exportObjects(ctx)
	if err != nil {
		return fmt.Errorf("read objects: %w", err)
	}
	written := make(map[printedName]bool, len(names))
	var (
		target               *lineage.Target
		to, from, lastFrom   printedName
		fromColumn, toColumn string
		detail               string // a flow, or a gap's reason
	)
	rows, _ := r.tx.Query(ctx, exportEdgesSQL) // ForEachRow returns its error
	scan := []any{&to.namespace, &to.object, &from.namespace, &from.object, &fromColumn, &toColumn, &detail}
	_, err = pgx.ForEachRow(rows, scan, func() error {
		if !written[to] {
			if target != nil {
				if err := f(target); err != nil {
					return err
				}
			}
			written[to], target, lastFrom = true, &lineage.Target{Relation: objects[to]}, printedName{}
		}
		if from.object == "" {
			target.Gaps = append(target.Gaps, lineage.Gap{Column: toColumn, Reason: detail})
			return nil
		}
		if from != lastFrom {
			lastFrom, target.Sources = from, append(target.Sources, lineage.Source{Relation: objects[from]})
		}
		addExportedEdge(&target.Sources[len(target.Sources)-1], fromColumn, toColumn, lineage.Flow(detail))
		return nil
	})
	if err == nil && target != nil {
		err = f(target)
	}
	for _, name := range names {
		if err == nil && !written[name] {
			err = f(&lineage.Target{Relation: objects[name]})
		}
	}
	return err
}

func addExportedEdge(source *lineage.Source, from, to string, flow lineage.Flow) {
	switch {
	case flow == "":
		source.ObjectEdge = true
	case flow.Direct():
		source.Columns = append(source.Columns, lineage.ColumnEdge{Source: from, Target: to, Flow: flow})
	default:
		source.Indirect = append(source.Indirect, lineage.IndirectEdge{Source: from, Flow: flow})
	}
}

// exportObjects returns the live objects, and their names in order.
func (r *Reader) exportObjects(ctx context.Context) (map[printedName]lineage.Relation, []printedName, error) {
	var (
		objects  = map[printedName]lineage.Relation{}
		names    []printedName
		name     printedName
		relation lineage.Relation
		domain   string
		columns  []string
	)
	rows, _ := r.tx.Query(ctx, exportObjectsSQL) // ForEachRow returns its error
	scan := []any{&name.namespace, &name.object, &domain, &relation.Catalog, &relation.Database, &relation.Name, &columns}
	_, err := pgx.ForEachRow(rows, scan, func() error {
		if _, taken := objects[name]; taken {
			return nil // two live objects may hold one name, and the export knows only names
		}
		relation.Namespace, relation.Kind = name.namespace, lineage.Kind(strings.ToLower(domain))
		relation.Columns = make([]lineage.Column, 0, len(columns))
		for _, column := range columns {
			relation.Columns = append(relation.Columns, lineage.Column{Name: column})
		}
		objects[name], names = relation, append(names, name)
		return nil
	})
	return objects, names, err
}
