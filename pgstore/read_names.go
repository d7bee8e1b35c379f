package pgstore

import (
	"context"

	"headwater/lineage"
)

// A Match is an object, or one of its columns, under its current name.
type Match struct {
	// Object is the qualified name, quoted as every answer writes it.
	Object string `json:"object"`
	// Column is a bare name, or empty for the object itself.
	Column string `json:"column_name"`
	// Domain is TABLE, VIEW, STAGE or COLUMN.
	Domain    string `json:"domain"`
	Namespace string `json:"namespace"`
	// Status is DROPPED for what is gone. Search finds only what is ACTIVE.
	Status string `json:"status"`
}

// Name returns a name that resolves to m within its namespace.
func (m Match) Name() string {
	if m.Column == "" {
		return m.Object
	}
	return m.Object + "." + lineage.QuoteName(m.Column)
}

// Resolve finds what a name means. An empty domain is inferred, and an empty
// namespace is any. It fails with ErrNotFound or ErrAmbiguous.
func (r *Reader) Resolve(ctx context.Context, name, domain, namespace string) (Match, error) {
	matches, err := selectAll[Match](ctx, r, `
		SELECT object, coalesce(column_name, ''), domain, namespace, status
		FROM lineage.resolve($1, nullif($2, ''), nullif($3, ''))`, name, domain, namespace)
	if err != nil {
		return Match{}, err
	}
	if len(matches) == 0 {
		return Match{}, &ReadError{Kind: ErrNotFound, Message: "nothing is named " + name}
	}
	return matches[0], nil
}

// Renamed returns the live objects or columns that once had a name. An empty namespace is any.
func (r *Reader) Renamed(ctx context.Context, name, namespace string) ([]Match, error) {
	return selectAll[Match](ctx, r, `
		SELECT object, coalesce(column_name, ''), domain, namespace, 'ACTIVE'
		FROM lineage.renamed($1, nullif($2, '')) ORDER BY 1, 4, 2`, name, namespace)
}

// A Hit is what Search finds.
type Hit struct {
	Match
	Description string `json:"description,omitempty"`
}

const searchSQL = `
	SELECT s.object, coalesce(s.column_name, ''), s.domain, s.namespace, 'ACTIVE', coalesce(
		CASE WHEN s.column_name IS NULL
		THEN (SELECT max(o.description) FROM lineage.objects o
		      WHERE o.object = s.object AND o.namespace = s.namespace AND o.status = 'ACTIVE')
		ELSE (SELECT max(c.description) FROM lineage.columns c
		      WHERE c.object = s.object AND c.namespace = s.namespace AND c.column_name = s.column_name) END, '')
	FROM lineage.search($1, $2, $3) WITH ORDINALITY s ORDER BY s.ordinality`

// Search returns at most limit objects and columns whose names or descriptions are
// like text, best first, after skipping the first skip.
func (r *Reader) Search(ctx context.Context, text string, limit, skip int) ([]Hit, error) {
	return selectAll[Hit](ctx, r, searchSQL, text, limit, skip)
}

// ObjectsWithTail returns at most limit live objects that have a tail of their
// name which starts with prefix. A final dot in prefix also matches the name's end.
func (r *Reader) ObjectsWithTail(ctx context.Context, prefix string, limit int) ([]Match, error) {
	return selectAll[Match](ctx, r, `
		SELECT object, '', domain, namespace, status FROM lineage.objects
		WHERE status = 'ACTIVE' AND strpos('.' || object || '.', '.' || $1) > 0
		ORDER BY 1, 4 LIMIT $2`, prefix, limit)
}

// ColumnsOf returns the live columns of an object, in their order.
func (r *Reader) ColumnsOf(ctx context.Context, object Match) ([]Match, error) {
	return selectAll[Match](ctx, r, `
		SELECT object, column_name, 'COLUMN', namespace, CASE WHEN masked THEN 'MASKED' ELSE 'ACTIVE' END
		FROM lineage.columns WHERE object = $1 AND namespace = $2 ORDER BY position, column_name`,
		object.Object, object.Namespace)
}
