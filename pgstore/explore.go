package pgstore

import (
	"context"

	"headwater/lineage"
)

// AvoidJIT keeps PostgreSQL from compiling the queries that follow. The views'
// estimates are high enough to set it off, for reads that take milliseconds.
func (r *Reader) AvoidJIT(ctx context.Context) error {
	_, err := r.tx.Exec(ctx, `SET LOCAL jit = off`)
	return err
}

// An Outline is a live object with the first of its columns.
type Outline struct {
	Object      string          `json:"object"`
	Namespace   string          `json:"namespace"`
	Domain      string          `json:"domain"`
	Columns     []OutlineColumn `json:"columns"`
	ColumnCount int             `json:"column_count"`
	Description string          `json:"description,omitempty"`
	Owner       string          `json:"owner,omitempty"`
}

// An OutlineColumn is one column of an Outline.
type OutlineColumn struct {
	Name        string `json:"name"`
	Masked      bool   `json:"masked"`
	DataType    string `json:"data_type,omitempty"`
	Description string `json:"description,omitempty"`
}

const outlinesSQL = `
	WITH listed AS (
		SELECT object, namespace, count(*) AS total,
		       (array_agg(jsonb_build_object('name', column_name, 'masked', masked,
		                                     'data_type', data_type, 'description', description)
		                  ORDER BY position))[:$3] AS columns
		FROM lineage.columns WHERE object = ANY ($1) GROUP BY 1, 2),
	live AS (
		SELECT DISTINCT ON (1, 2) object, namespace, domain, description, owner
		FROM lineage.objects WHERE object = ANY ($1) AND status = 'ACTIVE' ORDER BY 1, 2, 3)
	SELECT object, namespace, domain, coalesce(to_jsonb(columns), '[]'), coalesce(total, 0),
	       coalesce(description, ''), coalesce(owner, '')
	FROM live LEFT JOIN listed USING (object, namespace)
	WHERE (object, namespace) IN (SELECT * FROM unnest($1::text[], $2::text[]))`

// Outlines describes those of the objects that are live, in no order, each with
// at most maxColumns columns.
func (r *Reader) Outlines(ctx context.Context, objects []Match, maxColumns int) ([]Outline, error) {
	names, namespaces := nameArrays(objects)
	return selectAll[Outline](ctx, r, outlinesSQL, names, namespaces, maxColumns)
}

// A Link is one flow between two objects, direct or indirect.
type Link struct {
	Source, SourceNamespace string
	Target, TargetNamespace string
	// Flow is empty for a direct edge that has no column pairs.
	Flow     lineage.Flow
	Kind     lineage.EdgeKind
	Replaced bool
	// Through is as in Process.
	Through []string
}

const linksSQL = `
	SELECT t.source, t.source_namespace, t.target, t.target_namespace, coalesce(t.flow, ''), t.kind,
	       t.source_status = 'REPLACED', t.process -> 'through'
	FROM unnest($1::text[], $2::text[]) o(object, namespace),
	     lineage.trace(o.object, CASE WHEN o.object LIKE '@%' THEN 'STAGE' ELSE 'TABLE' END, $3, 1, o.namespace, $4) t
	LIMIT $5`

// Links returns the edges one hop from each of the objects. Past maxRows it
// fails with ErrTooManyRows.
func (r *Reader) Links(
	ctx context.Context, objects []Match, direction Direction, indirect bool, maxRows int,
) ([]Link, error) {
	names, namespaces := nameArrays(objects)
	links, err := selectAll[Link](ctx, r, linksSQL, names, namespaces, string(direction), indirect, maxRows+1)
	if len(links) > maxRows {
		return nil, &ReadError{ErrTooManyRows, "these objects have too many edges to read at once",
			"Ask for fewer hops."}
	}
	return links, err
}
