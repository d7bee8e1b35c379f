package pgstore

import (
	"context"
	"fmt"

	"headwater/lineage"
)

// A Pair is one column's part in an edge. TargetColumn is empty for an indirect
// flow, and SourceColumn too where only the source's rows count.
type Pair struct {
	SourceColumn string       `json:"source_column"`
	TargetColumn string       `json:"target_column"`
	Flow         lineage.Flow `json:"flow"`
	// QueryID names the newest statement that had this pair.
	QueryID string `json:"query_id"`
}

const pairsSQL = `
	SELECT * FROM (
		SELECT source_column, target_column, flow, process->>'query_id' FROM lineage.column_edges
		WHERE source = $1 AND source_namespace = $2 AND target = $3 AND target_namespace = $4
		UNION ALL
		SELECT coalesce(source_column, ''), '', flow, process->>'query_id' FROM lineage.indirect_edges
		WHERE source = $1 AND source_namespace = $2 AND target = $3 AND target_namespace = $4) pair
	ORDER BY target_column = '', 2, 1, 3
	LIMIT $5`

// Pairs returns at most limit of the pairs between two objects, direct ones first.
func (r *Reader) Pairs(ctx context.Context, source, target Match, limit int) ([]Pair, error) {
	return selectAll[Pair](ctx, r, pairsSQL, source.Object, source.Namespace, target.Object, target.Namespace, limit)
}

// The walk starts from a column if one is named, else from the target, which
// usually has fewer edges. A direct edge goes before an indirect one.
const processSQL = `
	SELECT process FROM lineage.trace($1, $2, $3, 1, $4, true)
	WHERE source = $5 AND source_namespace = $6 AND coalesce(source_column, '') = $7
	  AND target = $8 AND target_namespace = $9 AND coalesce(target_column, '') = $10
	ORDER BY coalesce(flow, 'IDENTITY') IN ('IDENTITY', 'TRANSFORMATION', 'AGGREGATION') DESC,
	         (process->>'updated_on')::timestamptz DESC
	LIMIT 1`

// ProcessBetween returns the newest statement that linked two objects, two
// columns, or a column and the object whose rows it decides. It fails with
// ErrNotFound if none did.
func (r *Reader) ProcessBetween(ctx context.Context, source, target Match) (Process, error) {
	start, direction := target, Upstream
	if source.Column != "" && target.Column == "" {
		start, direction = source, Downstream
	}
	found, err := selectAll[struct{ Process Process }](ctx, r, processSQL,
		start.Name(), start.Domain, string(direction), start.Namespace,
		source.Object, source.Namespace, source.Column, target.Object, target.Namespace, target.Column)
	if err != nil {
		return Process{}, err
	}
	if len(found) == 0 {
		return Process{}, &ReadError{Kind: ErrNotFound,
			Message: fmt.Sprintf("no edge leads from %s to %s", source.Name(), target.Name())}
	}
	return found[0].Process, nil
}
