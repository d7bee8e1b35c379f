package pgstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// Locks each partition's row, in order. A new row starts at offset 0.
const lockOffsetsSQL = `
	INSERT INTO lineage._offset AS o (topic, partition, topic_id, next_offset, leader_epoch, updated_at)
	SELECT *, 0, -1, now() FROM unnest($1::text[], $2::integer[], $3::uuid[]) ORDER BY 1, 2
	ON CONFLICT (topic, partition) DO UPDATE SET updated_at = o.updated_at
	RETURNING topic, partition, topic_id, next_offset, leader_epoch`

const advanceOffsetSQL = `
	UPDATE lineage._offset
	SET topic_id = $3, next_offset = $4, leader_epoch = $5, last_event_time = greatest(last_event_time, $6), updated_at = now()
	WHERE (topic, partition) = ($1, $2) AND next_offset < $4`

const noteTenantSQL = `
	INSERT INTO lineage._tenant_partition AS t VALUES ($1, $2, $3, $4)
	ON CONFLICT (tenant, topic, partition) DO UPDATE SET last_event_time = greatest(t.last_event_time, excluded.last_event_time)`

// Positions returns how far each known partition of the topics has been stored.
func (s *Store) Positions(ctx context.Context, topics []string) ([]lineage.Position, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT topic, partition, topic_id, next_offset, leader_epoch FROM lineage._offset
		WHERE topic = ANY ($1) ORDER BY 1, 2`, topics)
	positions, err := pgx.CollectRows(rows, scanPosition)
	if err != nil {
		return nil, fmt.Errorf("read offsets: %w", err)
	}
	return positions, nil
}

// Seek sets a partition's position, forwards or back, provided that it still is
// from, or that from is nil and there is none. Otherwise it fails with
// [lineage.ErrPositionLost].
func (s *Store) Seek(ctx context.Context, from *lineage.Position, to lineage.Position) error {
	sql, args := `
		INSERT INTO lineage._offset (topic, partition, topic_id, next_offset, leader_epoch, updated_at)
		VALUES ($1, $2, $3, $4, $5, now()) ON CONFLICT DO NOTHING`, []any{to.Topic, to.Number, to.TopicID, to.Next, to.Epoch}
	if from != nil {
		sql, args = `
			UPDATE lineage._offset SET topic_id = $3, next_offset = $4, leader_epoch = $5, updated_at = now()
			WHERE (topic, partition, topic_id, next_offset, leader_epoch) = ($1, $2, $6, $7, $8)`,
			append(args, from.TopicID, from.Next, from.Epoch)
	}
	return s.change(ctx, func(tx pgx.Tx) error {
		result, err := tx.Exec(ctx, sql, args...)
		if err == nil && result.RowsAffected() == 0 {
			err = lineage.ErrPositionLost
		}
		if err != nil {
			return fmt.Errorf("move the offset of %s partition %d: %w", to.Topic, to.Number, err)
		}
		return nil
	})
}

func scanPosition(row pgx.CollectableRow) (p lineage.Position, err error) {
	err = row.Scan(&p.Topic, &p.Number, &p.TopicID, &p.Next, &p.Epoch)
	return p, err
}

// lockOffsets returns the batch's records that are not yet stored.
func lockOffsets(ctx context.Context, tx pgx.Tx, b lineage.Batch) ([]lineage.Record, error) {
	if len(b.Spans) == 0 {
		return b.Records, nil
	}
	topics, numbers, ids := make([]string, len(b.Spans)), make([]int32, len(b.Spans)), make([]key, len(b.Spans))
	for i, span := range b.Spans {
		topics[i], numbers[i], ids[i] = span.Topic, span.Number, span.TopicID
	}
	rows, _ := tx.Query(ctx, lockOffsetsSQL, topics, numbers, ids)
	positions, err := pgx.CollectRows(rows, scanPosition)
	if err != nil {
		return nil, fmt.Errorf("lock offsets: %w", err)
	}
	stored := make(map[lineage.Partition]lineage.Position, len(positions))
	for _, p := range positions {
		stored[p.Partition] = p
	}
	for _, span := range b.Spans {
		if !continues(span, stored[span.Partition]) {
			return nil, fmt.Errorf("%s partition %d: %w", span.Topic, span.Number, lineage.ErrPositionLost)
		}
	}
	isStored := func(r lineage.Record) bool {
		p, tracked := stored[r.Partition]
		return tracked && r.Offset < p.Next
	}
	if !slices.ContainsFunc(b.Records, isStored) {
		return b.Records, nil
	}
	return slices.DeleteFunc(slices.Clone(b.Records), isStored), nil
}

// continues reports whether span goes on from p, or overlaps it, in the same log.
func continues(span lineage.Span, p lineage.Position) bool {
	otherTopic := p.TopicID != span.TopicID && p.TopicID != (key{}) && span.TopicID != (key{})
	// Between two leader epochs the log may have been cut, and then equal offsets
	// are not equal records. Only the broker can tell.
	perhapsCut := span.From < p.Next && span.Epoch != p.Epoch && min(span.Epoch, p.Epoch) >= 0
	return span.From <= p.Next && !otherTopic && !perhapsCut
}

func queueOffsets(batch *pgx.Batch, spans []lineage.Span, records []lineage.Record) {
	newest := map[lineage.Partition]map[string]time.Time{}
	for _, span := range spans {
		newest[span.Partition] = map[string]time.Time{}
	}
	for i := range records {
		byTenant := newest[records[i].Partition]
		note := func(tenant string, at time.Time) {
			if byTenant != nil && at.After(byTenant[tenant]) {
				byTenant[tenant] = at
			}
		}
		for j := range records[i].Statements {
			note(tenantOf(&records[i].Statements[j]), records[i].Statements[j].Time)
		}
		if piece := records[i].RunPiece; piece != nil {
			note(piece.Tenant, piece.Time)
		}
	}
	for _, span := range spans {
		var last *time.Time
		for tenant, at := range newest[span.Partition] {
			batch.Queue(noteTenantSQL, tenant, span.Topic, span.Number, at)
			if at.After(*cmp.Or(last, &time.Time{})) {
				last = &at
			}
		}
		batch.Queue(advanceOffsetSQL, span.Topic, span.Number, span.TopicID, span.Next, span.Epoch, last)
	}
}
