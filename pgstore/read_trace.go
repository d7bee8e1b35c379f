package pgstore

import (
	"cmp"
	"context"
	"time"

	"headwater/lineage"
)

// A Direction says which way a walk goes.
type Direction string

// The two directions.
const (
	Upstream   Direction = "UPSTREAM"
	Downstream Direction = "DOWNSTREAM"
)

// The bounds of a Walk that states none.
const (
	DefaultDistance = 100
	DefaultMaxRows  = 100_000
)

// A Walk is a question for Trace.
type Walk struct {
	// Start comes from Resolve or Search.
	Start     Match
	Direction Direction
	// Distance is the most hops to take; zero means DefaultDistance.
	Distance int
	// Indirect also follows columns that only decide which rows arrive.
	Indirect bool
	// Since, unless zero, leaves out edges last seen before it.
	Since time.Time
	// MaxRows is the size past which Trace fails with ErrTooManyRows; zero
	// means DefaultMaxRows.
	MaxRows int
	// QueryText fills in Process.QueryText, which may add 16 KiB to every edge.
	QueryText bool
}

// An Edge is one row of lineage.trace. What is null there is empty here.
type Edge struct {
	Distance        int              `json:"distance"`
	Source          string           `json:"source"`
	SourceColumn    string           `json:"source_column"`
	Target          string           `json:"target"`
	TargetColumn    string           `json:"target_column"`
	Flow            lineage.Flow     `json:"flow"`
	Kind            lineage.EdgeKind `json:"kind"`
	SourceStatus    string           `json:"source_status"`
	TargetStatus    string           `json:"target_status"`
	SourceNamespace string           `json:"source_namespace"`
	TargetNamespace string           `json:"target_namespace"`
	Process         Process          `json:"process"`
}

// A Process is the newest statement that made an edge.
type Process struct {
	QueryID     string           `json:"query_id"`
	UpdatedOn   time.Time        `json:"updated_on"`
	User        string           `json:"user_name,omitempty"`
	Application string           `json:"application,omitempty"`
	QueryHash   string           `json:"query_parameterized_hash,omitempty"`
	QueryText   string           `json:"query_text,omitempty"`
	DurationMS  *float64         `json:"query_duration_ms,omitempty"`
	WrittenRows *int64           `json:"written_rows,omitempty"`
	ScanRows    *int64           `json:"scan_rows,omitempty"`
	Evidence    lineage.Evidence `json:"evidence,omitempty"`
	LineageKind lineage.EdgeKind `json:"lineage_kind,omitempty"`
	EdgeKind    lineage.EdgeKind `json:"edge_kind,omitempty"`
	Origin      lineage.Origin   `json:"origin,omitempty"`
	// Routine is the routine whose statement wrote, and Expression how it computes the target column.
	Routine    string `json:"routine,omitempty"`
	Expression string `json:"expression,omitempty"`
	// Through is set on a bridge: the names of what the values passed. Bridge says what left it.
	Through []string `json:"through,omitempty"`
	Bridge  string   `json:"bridge,omitempty"`
}

const traceSQL = `
	SELECT distance, source, coalesce(source_column, ''), target, coalesce(target_column, ''),
	       coalesce(flow, ''), kind, source_status, target_status, source_namespace, target_namespace,
	       CASE WHEN $9 THEN process ELSE process - 'query_text' END
	FROM lineage.trace($1, $2, $3, $4, $5, $6, $7, $8)`

// Trace returns the edges of a walk, nearest first.
func (r *Reader) Trace(ctx context.Context, w Walk) ([]Edge, error) {
	domain := cmp.Or(w.Start.Domain, "TABLE")
	if w.Start.Column != "" {
		domain = "COLUMN"
	}
	var since *time.Time
	if !w.Since.IsZero() {
		since = &w.Since
	}
	return selectAll[Edge](ctx, r, traceSQL, w.Start.Name(), domain, string(w.Direction),
		cmp.Or(w.Distance, DefaultDistance), w.Start.Namespace, w.Indirect, since,
		cmp.Or(w.MaxRows, DefaultMaxRows), w.QueryText)
}

// A Gap says that some sources of a target are unknown.
type Gap struct {
	Target string `json:"target"`
	// TargetColumn is empty where the gap concerns the whole target.
	TargetColumn    string    `json:"target_column"`
	TargetNamespace string    `json:"target_namespace"`
	Reason          string    `json:"reason"`
	QueryID         string    `json:"query_id"`
	LastSeen        time.Time `json:"last_seen"`
}

// Gaps returns every gap of the given objects, whatever column each names.
func (r *Reader) Gaps(ctx context.Context, objects []Match) ([]Gap, error) {
	names, namespaces := nameArrays(objects)
	return selectAll[Gap](ctx, r, `
		SELECT target, coalesce(target_column, ''), target_namespace, reason, query_id, last_seen
		FROM lineage.gaps
		WHERE target = ANY ($1) AND (target, target_namespace) IN (SELECT * FROM unnest($1::text[], $2::text[]))
		ORDER BY 1, 3, 2, 4`, names, namespaces)
}
