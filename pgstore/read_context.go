package pgstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Attempt calls f so that a failed read within it leaves the snapshot usable.
func (r *Reader) Attempt(ctx context.Context, f func(*Reader) error) error {
	return pgx.BeginFunc(ctx, r.tx, func(savepoint pgx.Tx) error { return f(&Reader{tx: savepoint}) })
}

// TraceIfFits is Trace, except that a walk past MaxRows reports false and
// leaves the snapshot usable.
func (r *Reader) TraceIfFits(ctx context.Context, w Walk) (edges []Edge, fits bool, err error) {
	err = r.Attempt(ctx, func(r *Reader) (err error) {
		edges, err = r.Trace(ctx, w)
		return err
	})
	if errors.Is(err, ErrTooManyRows) {
		return nil, false, nil
	}
	return edges, err == nil, err
}

const objectOnlySQL = `
	SELECT 1, source, '', target, '', '', kind, source_status, 'ACTIVE', source_namespace, target_namespace,
	       process - 'query_text'
	FROM lineage.edges WHERE object_only AND `

// ObjectOnlyEdges returns the edges that lead on from the given objects and name
// no columns: those of stages, and of producers that report objects alone. A walk
// from a column cannot follow them, though the column's values may.
func (r *Reader) ObjectOnlyEdges(ctx context.Context, objects []Match, direction Direction) ([]Edge, error) {
	filter := `source = ANY ($1) AND (source, source_namespace)`
	if direction == Upstream {
		filter = `target = ANY ($1) AND (target, target_namespace)`
	}
	names, namespaces := nameArrays(objects)
	return selectAll[Edge](ctx, r, objectOnlySQL+filter+`
		IN (SELECT * FROM unnest($1::text[], $2::text[])) ORDER BY 2, 4, 10, 11`, names, namespaces)
}

// CapturedNeighbors returns what was one hop from an object or a column when
// statements ran, under the names of that time. Retired edges are left out.
func (r *Reader) CapturedNeighbors(ctx context.Context, start Match, direction Direction) ([]Match, error) {
	near, far := direction.sides()
	return selectAll[Match](ctx, r, fmt.Sprintf(`
		SELECT DISTINCT h.%[2]s, coalesce(pair ->> '%[2]s', ''), '', h.%[2]s_namespace, ''
		FROM lineage.history h LEFT JOIN jsonb_array_elements(h.column_lineage) pair ON pair ->> '%[1]s' = $3
		WHERE h.%[1]s = $1 AND h.%[1]s_namespace = $2 AND NOT h.retired AND ($3 = '' OR pair IS NOT NULL)
		ORDER BY 1, 4, 2`, near, far), start.Object, start.Namespace, start.Column)
}

// History has names as captured, so the walk goes by name, and ends at a live one.
// Hops stop counting at 2, which lets UNION end a cycle.
const pastDroppedSQL = `
	WITH RECURSIVE reached(object, namespace, column_name, hops, live) AS (
		SELECT $1::text, $2::text, $3::text, 0, false
		UNION
		SELECT n.*, least(r.hops + 1, 2),
		       EXISTS (SELECT FROM lineage.objects o WHERE o.object = n.object AND o.namespace = n.namespace AND o.status = 'ACTIVE' OFFSET 0)
		FROM reached r, LATERAL (
			SELECT DISTINCT h.%[2]s, h.%[2]s_namespace, coalesce(pair ->> '%[2]s', '')
			FROM lineage.history h LEFT JOIN jsonb_array_elements(h.column_lineage) pair ON pair ->> '%[1]s' = r.column_name
			WHERE h.%[1]s = r.object AND h.%[1]s_namespace = r.namespace AND NOT h.retired
			  AND (r.column_name = '' OR pair IS NOT NULL OR h.column_lineage IS NULL)) n(object, namespace, column_name)
		WHERE NOT r.live)
	SELECT object, column_name, CASE WHEN column_name = '' THEN o.domain ELSE 'COLUMN' END, namespace, 'ACTIVE'
	FROM reached r, LATERAL (SELECT domain FROM lineage.objects o
	                         WHERE o.object = r.object AND o.namespace = r.namespace AND o.status = 'ACTIVE' LIMIT 1) o
	WHERE live AND hops = 2 AND (object, namespace) <> ($1, $2)
	ORDER BY 1, 4, 2`

// PastDropped returns the live objects or columns that values linked to start by
// way of objects that are gone, such as a job's work tables. No walk finds them.
func (r *Reader) PastDropped(ctx context.Context, start Match, direction Direction) ([]Match, error) {
	near, far := direction.sides()
	return selectAll[Match](ctx, r, fmt.Sprintf(pastDroppedSQL, near, far), start.Object, start.Namespace, start.Column)
}

// maxReaderEdges bounds the one hop of GapsOfReaders, past which it fails.
const maxReaderEdges = 1_000_000

// GapsOfReaders returns the gaps of the objects that read any part of a live
// object. Each may hide a use of any of its columns.
func (r *Reader) GapsOfReaders(ctx context.Context, object Match) ([]Gap, error) {
	readers, err := selectAll[Match](ctx, r, `
		SELECT DISTINCT target, '', '', target_namespace, ''
		FROM lineage.trace($1, CASE WHEN $1 LIKE '@%' THEN 'STAGE' ELSE 'TABLE' END, 'DOWNSTREAM', 1, $2, true, NULL, $3)`,
		object.Object, object.Namespace, maxReaderEdges)
	if err != nil {
		return nil, err
	}
	return r.Gaps(ctx, readers)
}

// sides names first the end of an edge that a walk meets first.
func (d Direction) sides() (near, far string) {
	if d == Upstream {
		return "target", "source"
	}
	return "source", "target"
}

func nameArrays(objects []Match) (names, namespaces []string) {
	names, namespaces = make([]string, len(objects)), make([]string, len(objects))
	for i, object := range objects {
		names[i], namespaces[i] = object.Object, object.Namespace
	}
	return names, namespaces
}
