package pgstore

import (
	"context"
	"time"

	"headwater/lineage"
)

// A Source is a producer that sends heartbeats. The fields from Origin on are those
// of lineage.sources, and are empty for one that watches no PostgreSQL database.
type Source struct {
	Namespace     string    `json:"namespace"`
	Name          string    `json:"source"`
	LastHeartbeat time.Time `json:"last_heartbeat"`
	// DueBy is nil for a source that stopped on purpose.
	DueBy *time.Time `json:"due_by"`
	// Silent says that a heartbeat is overdue.
	Silent       bool           `json:"silent"`
	Origin       lineage.Origin `json:"origin"`
	Database     string         `json:"database"`
	ReadUpTo     *time.Time     `json:"read_up_to"`
	ReadersSince *time.Time     `json:"readers_since"`
	// Roles is empty where it sees all.
	Roles      []string `json:"roles"`
	Calls      int64    `json:"calls"`
	BoundCalls int64    `json:"bound_calls"`
	// Caveats say what it may miss all the same.
	Caveats []string `json:"caveats"`
}

// Sources returns every producer that has sent a heartbeat, silent ones first.
func (r *Reader) Sources(ctx context.Context) ([]Source, error) {
	return selectAll[Source](ctx, r, `
		SELECT namespace, source, last_heartbeat, due_by, coalesce(due_by < now(), false),
		       coalesce(origin, ''), coalesce(database, ''), read_up_to, readers_since,
		       coalesce(roles, '{}'), coalesce(calls, 0), coalesce(bound_calls, 0), coalesce(caveats, '{}')
		FROM lineage.sources ORDER BY 5 DESC, 1, 2`)
}

// A BlindSpot is one row of lineage.blind_spots.
type BlindSpot struct {
	ID        string     `json:"id"`
	Namespace string     `json:"namespace"`
	Database  string     `json:"database"`
	Since     *time.Time `json:"since"`
	Until     time.Time  `json:"until"`
	Reason    string     `json:"reason"`
}

// BlindSpots returns those that still count, newest first.
func (r *Reader) BlindSpots(ctx context.Context) ([]BlindSpot, error) {
	return selectAll[BlindSpot](ctx, r, `
		SELECT id, coalesce(namespace, ''), coalesce(database, ''), since, until, reason
		FROM lineage.blind_spots ORDER BY until DESC, id`)
}

// A Rejection is what any reader may know of a dead letter.
type Rejection struct {
	ID int64
	// Position is its topic, partition and offset.
	Position, Reason string
	StoredAt         time.Time
	// Namespace is empty where it is unknown. Named are the bare names of tables.
	Namespace string
	Named     []string
	// Total counts all that there are, also those past the limit.
	Total int
}

// Rejections returns the newest limit of the dead letters that may be the tenant's.
// Those that stand for lost records are left out, since they are blind spots too.
func (r *Reader) Rejections(ctx context.Context, limit int) ([]Rejection, error) {
	return selectAll[Rejection](ctx, r, `
		SELECT id, format('%s/%s@%s', topic, partition, "offset"), reason, stored_at,
		       coalesce(namespace, ''), named_tables, count(*) OVER ()
		FROM lineage.dead_letters
		WHERE class <> 'lost' AND (tenant IS NULL OR tenant = (SELECT lineage.current_tenant()))
		ORDER BY id DESC LIMIT $1`, limit)
}

// A ScopedGap is a Gap with all that says for which tables it holds.
type ScopedGap struct {
	Gap
	Role, QueryText string
	// Named is as in lineage.gaps, and nil for a gap stored before that was kept.
	Named []string
	// Sources are the objects that any statement has read into its target, and its job's other inputs.
	Sources []Match
}

const scopedGapsSQL = `
	WITH gap AS MATERIALIZED (SELECT * FROM lineage.gaps),
	link AS (
		SELECT source, source_namespace, target, target_namespace FROM lineage.edges
		WHERE target = ANY ($1)
		UNION
		SELECT source, source_namespace, target, target_namespace FROM lineage.indirect_edges
		WHERE target = ANY ($1)),
	linked AS (
		SELECT target, target_namespace,
		       jsonb_agg(jsonb_build_object('object', source, 'namespace', source_namespace)
		                 ORDER BY source, source_namespace) AS sources
		FROM link GROUP BY 1, 2)
	SELECT target, coalesce(target_column, ''), target_namespace, reason, query_id, last_seen,
	       coalesce(process ->> 'user_name', ''), coalesce(process ->> 'query_text', ''), named_tables,
	       coalesce(sources || other_inputs, sources, other_inputs)
	FROM gap LEFT JOIN linked USING (target, target_namespace)
	ORDER BY 1, 3, 2, 4`

// ScopedGaps returns every gap of the tenant's live objects.
func (r *Reader) ScopedGaps(ctx context.Context) ([]ScopedGap, error) {
	// The views of edges use their indexes only for names that are known beforehand.
	found, err := selectOne[struct{ Targets []string }](ctx, r, `SELECT array_agg(DISTINCT target) FROM lineage.gaps`)
	if err != nil || len(found.Targets) == 0 {
		return nil, err
	}
	return selectAll[ScopedGap](ctx, r, scopedGapsSQL, found.Targets)
}

// A Table is a live object, with the parts of its name as PostgreSQL calls them.
type Table struct {
	Object, Namespace      string
	Database, Schema, Name string
	// ID is the engine's, or empty.
	ID string
}

const tablesSQL = `
	SELECT object, namespace, coalesce(catalog, ''), coalesce(database, ''), name, coalesce(id, '')
	FROM lineage.objects WHERE status = 'ACTIVE'`

// Tables describes those of the objects that are live.
func (r *Reader) Tables(ctx context.Context, objects []Match) ([]Table, error) {
	names, namespaces := nameArrays(objects)
	return selectAll[Table](ctx, r, tablesSQL+`
		AND object = ANY ($1) AND (object, namespace) IN (SELECT * FROM unnest($1::text[], $2::text[]))
		ORDER BY 1, 2`, names, namespaces)
}

// AllTables describes every live object of the tenant.
func (r *Reader) AllTables(ctx context.Context) ([]Table, error) {
	return selectAll[Table](ctx, r, tablesSQL+` ORDER BY 1, 2`)
}
