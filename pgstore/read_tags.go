package pgstore

import (
	"context"

	"headwater/lineage"
)

// A Tag is one row of lineage.tags. What is null there is empty here.
type Tag struct {
	Object    string `json:"object"`
	Column    string `json:"column_name"`
	Namespace string `json:"namespace"`
	Tag       string `json:"tag"`
	// InheritedFrom is the tagged column that the values came from, or empty where the tag was given.
	InheritedFrom          string       `json:"inherited_from"`
	InheritedFromNamespace string       `json:"inherited_from_namespace"`
	Flow                   lineage.Flow `json:"flow"`
}

const tagsSQL = `
	SELECT object, coalesce(column_name, ''), namespace, tag,
	       coalesce(inherited_from, ''), coalesce(inherited_from_namespace, ''), coalesce(flow, '')
	FROM lineage.tags`

// Tagged returns every place that has a tag, first those where it was given.
func (r *Reader) Tagged(ctx context.Context, tag string) ([]Tag, error) {
	return selectAll[Tag](ctx, r, tagsSQL+` WHERE tag = $1 ORDER BY inherited_from IS NOT NULL, 1, 3, 2, 5, 6`, tag)
}

// TagsOf returns the tags of some objects and of their columns. It follows every tag of the tenant.
func (r *Reader) TagsOf(ctx context.Context, objects []Match) ([]Tag, error) {
	names, namespaces := nameArrays(objects)
	return selectAll[Tag](ctx, r, tagsSQL+`
		WHERE (object, namespace) IN (SELECT * FROM unnest($1::text[], $2::text[])) ORDER BY 1, 3, 2, 4, 5, 6`,
		names, namespaces)
}

// TagNames returns the tags that anything live has.
func (r *Reader) TagNames(ctx context.Context) ([]string, error) {
	found, err := selectOne[struct{ Tags []string }](ctx, r,
		`SELECT array_agg(DISTINCT tag ORDER BY tag) FROM lineage.tags`)
	return found.Tags, err
}
