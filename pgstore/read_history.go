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

const pastDroppedSQL = `
	WITH near AS MATERIALIZED (
		SELECT object, namespace FROM lineage.near_dropped WHERE object = ANY ($1) AND direction = $4)
	SELECT DISTINCT p.object, coalesce(p.column_name, ''), p.domain, p.namespace, 'ACTIVE'
	FROM (SELECT * FROM unnest($1::text[], $2::text[], $3::text[]) n(object, namespace, name)
	      WHERE (object, namespace) IN (SELECT * FROM near) OFFSET 0) n,
	     lineage.past_dropped(n.name,
	                          CASE WHEN n.name <> n.object THEN 'COLUMN' WHEN n.object LIKE '@%' THEN 'STAGE' ELSE 'TABLE' END,
	                          $4, n.namespace, $5) p
	ORDER BY 1, 4, 2`

// PastDropped returns the live objects or columns that a walk would reach from some nodes
// by way of objects that are gone, such as a job's work tables, where no bridge leads to them.
func (r *Reader) PastDropped(ctx context.Context, nodes []Match, direction Direction, indirect bool) ([]Match, error) {
	objects, namespaces := nameArrays(nodes)
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name()
	}
	return selectAll[Match](ctx, r, pastDroppedSQL, objects, namespaces, names, string(direction), indirect)
}

// sides names first the end of an edge that a walk meets first.
func (d Direction) sides() (near, far string) {
	if d == Upstream {
		return "target", "source"
	}
	return "source", "target"
}
