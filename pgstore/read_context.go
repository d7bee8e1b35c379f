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

func nameArrays(objects []Match) (names, namespaces []string) {
	names, namespaces = make([]string, len(objects)), make([]string, len(objects))
	for i, object := range objects {
		names[i], namespaces[i] = object.Object, object.Namespace
	}
	return names, namespaces
}
