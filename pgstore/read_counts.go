package pgstore

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// ObjectCounts say how many objects a tenant has. All but Dropped count live ones.
type ObjectCounts struct {
	Tables  int64 `json:"tables"`
	Views   int64 `json:"views"`
	Stages  int64 `json:"stages"`
	Dropped int64 `json:"dropped"`
	Columns int64 `json:"columns"`
}

// CountObjects reads every object of the tenant.
func (r *Reader) CountObjects(ctx context.Context) (ObjectCounts, error) {
	return selectOne[ObjectCounts](ctx, r, `
		SELECT count(*) FILTER (WHERE status = 'ACTIVE' AND domain NOT IN ('VIEW', 'STAGE')),
		       count(*) FILTER (WHERE status = 'ACTIVE' AND domain = 'VIEW'),
		       count(*) FILTER (WHERE status = 'ACTIVE' AND domain = 'STAGE'),
		       count(*) FILTER (WHERE status <> 'ACTIVE'),
		       (SELECT count(*) FROM lineage.columns)
		FROM lineage.objects`)
}

// EdgeCounts say how many edges hold between a tenant's live objects.
type EdgeCounts struct {
	Objects  int64 `json:"between_objects"`
	Columns  int64 `json:"between_columns"`
	Indirect int64 `json:"indirect"`
	// Newest is the time of the newest statement that made a direct edge, if any.
	Newest *time.Time `json:"newest"`
}

const queryCanceled = "57014"

// CountEdges reads every edge of the tenant. It gives up and returns nil once
// that has taken longer than a budget above zero.
func (r *Reader) CountEdges(ctx context.Context, budget time.Duration) (_ *EdgeCounts, err error) {
	savepoint, err := r.tx.Begin(ctx)
	if err != nil {
		return nil, err
	}
	// Rolling back also undoes the settings.
	defer func() { err = errors.Join(err, savepoint.Rollback(ctx)) }()
	// Whole views are joined best by hashing, whatever the estimates say.
	milliseconds := min((budget + time.Millisecond - 1).Milliseconds(), 1<<31-1)
	if _, err := savepoint.Exec(ctx, `
		SELECT set_config('enable_nestloop', 'off', true), set_config('jit', 'off', true),
		       set_config('statement_timeout', $1, true)`,
		strconv.FormatInt(max(milliseconds, 0), 10)); err != nil {
		return nil, err
	}
	counts, err := selectOne[EdgeCounts](ctx, &Reader{tx: savepoint}, `
		SELECT count(*), (SELECT count(*) FROM lineage.column_edges),
		       (SELECT count(*) FROM lineage.indirect_edges), max(last_seen)
		FROM lineage.edges`)
	if server, ok := errors.AsType[*pgconn.PgError](err); ok && server.Code == queryCanceled {
		return nil, nil
	}
	return &counts, err
}
