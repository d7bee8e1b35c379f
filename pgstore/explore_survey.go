package pgstore

import (
	"context"
	"time"
)

// A Survey says how much lineage a tenant has, and where to start reading it.
type Survey struct {
	Objects int `json:"objects"`
	Edges   int `json:"edges"`
	Gaps    int `json:"gaps"`
	// Recent are the targets written last, and MostRead the sources with most targets.
	Recent   []Landmark `json:"recent"`
	MostRead []Landmark `json:"most_read"`
}

// A Landmark is an object of a Survey, with a summary of the edges on one side of it.
type Landmark struct {
	Object    string    `json:"object"`
	Namespace string    `json:"namespace"`
	Edges     int       `json:"edges"`
	LastSeen  time.Time `json:"last_seen"`
}

const surveySQL = `
	WITH edge AS MATERIALIZED (SELECT source, source_namespace, target, target_namespace, last_seen FROM lineage.edges),
	recent AS (
		SELECT target AS object, target_namespace AS namespace, count(*) AS edges, max(last_seen) AS last_seen
		FROM edge GROUP BY 1, 2 ORDER BY 4 DESC, 1, 2 LIMIT $1),
	most_read AS (
		SELECT source AS object, source_namespace AS namespace, count(*) AS edges, max(last_seen) AS last_seen
		FROM edge GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT $1)
	SELECT (SELECT count(*) FROM lineage.objects WHERE status = 'ACTIVE'),
	       (SELECT count(*) FROM edge),
	       (SELECT count(*) FROM lineage.gaps),
	       (SELECT coalesce(jsonb_agg(r ORDER BY last_seen DESC, object, namespace), '[]') FROM recent r),
	       (SELECT coalesce(jsonb_agg(r ORDER BY edges DESC, object, namespace), '[]') FROM most_read r)`

// Survey reads every edge of the tenant, and lists at most limit landmarks of each sort.
func (r *Reader) Survey(ctx context.Context, limit int) (Survey, error) {
	rows, err := selectAll[Survey](ctx, r, surveySQL, limit)
	if err != nil {
		return Survey{}, err
	}
	return rows[0], nil
}

// State returns the tenant that is read, and a text that changes whenever anything
// is committed on the server.
func (r *Reader) State(ctx context.Context) (tenant, state string, err error) {
	rows, err := selectAll[struct{ Tenant, State string }](ctx, r, `SELECT lineage.current_tenant(), pg_current_snapshot()::text`)
	if err != nil {
		return "", "", err
	}
	return rows[0].Tenant, rows[0].State, nil
}

// Probe fails unless the lineage schema is there and this role may read it.
func (r *Reader) Probe(ctx context.Context) error {
	_, err := selectAll[struct{ Object string }](ctx, r, `SELECT object FROM lineage.objects LIMIT 1`)
	return err
}
