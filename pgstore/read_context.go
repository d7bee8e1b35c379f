package pgstore

import (
	"context"
	"errors"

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

func nameArrays(objects []Match) (names, namespaces []string) {
	names, namespaces = make([]string, len(objects)), make([]string, len(objects))
	for i, object := range objects {
		names[i], namespaces[i] = object.Object, object.Namespace
	}
	return names, namespaces
}
