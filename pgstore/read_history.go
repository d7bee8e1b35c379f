package pgstore

import (
	"context"
	"fmt"
)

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
// Hops stop counting at 2, which lets UNION end a cycle. An indirect use bears on
// every column of its target, which the empty name stands for.
const pastDroppedSQL = `
	WITH RECURSIVE reached(object, namespace, column_name, hops, live) AS (
		SELECT $1::text, $2::text, $3::text, 0, false
		UNION
		SELECT n.*, least(r.hops + 1, 2),
		       EXISTS (SELECT FROM lineage.objects o WHERE o.object = n.object AND o.namespace = n.namespace AND o.status = 'ACTIVE' OFFSET 0)
		FROM reached r, LATERAL (
			SELECT h.%[2]s, h.%[2]s_namespace, coalesce(pair ->> '%[2]s', '')
			FROM lineage.history h LEFT JOIN jsonb_array_elements(h.column_lineage) pair ON pair ->> '%[1]s' = r.column_name
			WHERE h.%[1]s = r.object AND h.%[1]s_namespace = r.namespace AND NOT h.retired
			  AND (r.column_name = '' OR pair IS NOT NULL OR h.column_lineage IS NULL)
			UNION
			SELECT h.%[2]s, h.%[2]s_namespace, CASE WHEN '%[2]s' = 'source' THEN coalesce(h.source_column, '') ELSE '' END
			FROM lineage.indirect_history h
			WHERE $4 AND h.%[1]s = r.object AND h.%[1]s_namespace = r.namespace AND NOT h.retired
			  AND ('%[1]s' = 'target' OR r.column_name IN ('', h.source_column))) n(object, namespace, column_name)
		WHERE NOT r.live)
	SELECT object, column_name, CASE WHEN column_name = '' THEN o.domain ELSE 'COLUMN' END, namespace, 'ACTIVE'
	FROM reached r, LATERAL (SELECT domain FROM lineage.objects o
	                         WHERE o.object = r.object AND o.namespace = r.namespace AND o.status = 'ACTIVE' LIMIT 1) o
	WHERE live AND hops = 2 AND (object, namespace) <> ($1, $2)
	ORDER BY 1, 4, 2`

// PastDropped returns the live objects or columns that w would reach by way of
// objects that are gone, such as a job's work tables. Trace finds none of them.
func (r *Reader) PastDropped(ctx context.Context, w Walk) ([]Match, error) {
	near, far := w.Direction.sides()
	return selectAll[Match](ctx, r, fmt.Sprintf(pastDroppedSQL, near, far), w.Start.Object, w.Start.Namespace, w.Start.Column, w.Indirect)
}

// sides names first the end of an edge that a walk meets first.
func (d Direction) sides() (near, far string) {
	if d == Upstream {
		return "target", "source"
	}
	return "source", "target"
}
