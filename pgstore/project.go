package pgstore

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// `ingest dbt` has no memory, so it cannot say which models have left a project. But each run
// annotates every relation of the project, and ends in a snapshot. So a relation has left
// if the project's annotation of it is older than that. The store then says what the
// project would have: that it gives the relation no edges and no annotation any more.
// The relation itself goes too, if it is known only by its name and no other project has it.
const selectDepartedSQL = `
	SELECT o.namespace, o.catalog, coalesce(o.database, ''), o.name, c.ended_before,
	       NOT EXISTS (SELECT FROM lineage._annotation other
	                   WHERE other.object = a.object AND other.origin = a.origin AND other.speaker <> a.speaker
	                     AND other.column_names <> '{}')
	FROM lineage._dependent_cutoff c
	JOIN lineage._annotation a ON a.speaker = $4 AND a.column_names <> '{}'
	 -- A stamp starts with its time, as markAt writes it.
	 AND a.stamp < int8send((extract(epoch FROM c.ended_before) * 1000000)::int8 # (1::int8 << 63))
	JOIN lineage._object o ON o.key = a.object AND (o.tenant, o.namespace, o.catalog) = (c.tenant, c.namespace, c.database)
	WHERE (c.tenant, c.kind, c.server) = ($1, $2, $3)`

type project struct{ tenant, name string }

// saveDepartures follows the rest of a batch, so that the order of arrival cannot matter.
func saveDepartures(ctx context.Context, tx pgx.Tx, records []lineage.Record, now time.Time) error {
	var departures []lineage.Statement
	asked := map[project]bool{}
	for s := range statementsOf(records) {
		p := project{tenantOf(s), s.Job}
		if s.Origin != lineage.FromDBT || asked[p] {
			continue
		}
		asked[p] = true
		found, err := p.departures(ctx, tx)
		if err != nil {
			return fmt.Errorf("find what has left a dbt project: %w", err)
		}
		departures = append(departures, found...)
	}
	if len(departures) == 0 {
		return nil
	}
	records = []lineage.Record{{Statements: departures}}
	c, err := gather(records)
	if err != nil {
		return err
	}
	var last pgx.Batch
	stirred, err := c.save(ctx, tx, now, &last)
	if err != nil {
		return err
	}
	queueAnnotations(&last, records)
	if err := send(ctx, tx, &last); err != nil {
		return err
	}
	return stirred.updateBridges(ctx, tx)
}

func (p project) departures(ctx context.Context, tx pgx.Tx) ([]lineage.Statement, error) {
	rows, _ := tx.Query(ctx, selectDepartedSQL, p.tenant, string(lineage.ModelDependent), lineage.ProjectServer(p.name),
		keyOf("speaker", string(lineage.FromDBT), p.name))
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (lineage.Statement, error) {
		s := lineage.Statement{Tenant: p.tenant, Details: lineage.Details{
			Origin: lineage.FromDBT, Job: p.name, Evidence: lineage.Unexecuted,
		}}
		var relation lineage.Relation
		var isAlone bool
		err := row.Scan(&relation.Namespace, &relation.Catalog, &relation.Database, &relation.Name, &s.Time, &isAlone)
		s.QueryID = "dbt:removed"
		s.Lineage = &lineage.QueryLineage{Kind: lineage.DML, Targets: []lineage.Target{{Relation: relation, Retires: true}}}
		s.Annotations = []lineage.Annotation{{Relation: relation}}
		if isAlone {
			s.Catalog = []lineage.CatalogChange{{Op: lineage.Drop, Relation: relation}}
		}
		return s, err
	})
}
