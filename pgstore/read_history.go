package pgstore

import (
	"cmp"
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

// PastDropped returns the live objects or columns that w would reach by way of
// objects that are gone, such as a job's work tables, where no bridge leads to them.
func (r *Reader) PastDropped(ctx context.Context, w Walk) ([]Match, error) {
	domain := cmp.Or(w.Start.Domain, "TABLE")
	if w.Start.Column != "" {
		domain = "COLUMN"
	}
	return selectAll[Match](ctx, r, `
		SELECT object, coalesce(column_name, ''), domain, namespace, 'ACTIVE'
		FROM lineage.past_dropped($1, $2, $3, $4, $5)`,
		w.Start.Name(), domain, string(w.Direction), w.Start.Namespace, w.Indirect)
}

// sides names first the end of an edge that a walk meets first.
func (d Direction) sides() (near, far string) {
	if d == Upstream {
		return "target", "source"
	}
	return "source", "target"
}
