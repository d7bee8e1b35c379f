package pgstore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A blind spot only grows, and has the reason that was given for its latest end.
// An unknown start is earlier than any other.
const storeBlindSpotSQL = `
	INSERT INTO lineage._blind_spot AS b VALUES ($1, $2, $3, nullif($4, ''), $5, $6, $7, $8)
	ON CONFLICT (key) DO UPDATE SET
	  since = CASE WHEN b.since IS NOT NULL AND excluded.since IS NOT NULL THEN least(b.since, excluded.since) END,
	  until = greatest(b.until, excluded.until),
	  reason = CASE WHEN (excluded.until, excluded.reason) > (b.until, b.reason) THEN excluded.reason ELSE b.reason END`

// Records that the consumer lost may have been those of any tenant on their topic, and
// of any namespace. The loss began after the newest event that the partition gave.
const storeLossSQL = `
	INSERT INTO lineage._blind_spot (key, tenant, since, until, reason)
	SELECT encode(substr(sha256(uuid_send($1) || convert_to(tenant, 'UTF8')), 1, 16), 'hex')::uuid, tenant,
	       (SELECT min(last_event_time) FROM lineage._offset WHERE (topic, partition) = ($2, $3) AND last_event_time <= now()),
	       now(), $4
	FROM (SELECT tenant FROM lineage._tenant_partition WHERE topic = $2 UNION SELECT 'default') tenants
	ON CONFLICT DO NOTHING`

func queueBlindSpots(batch *pgx.Batch, records []lineage.Record, losses []lineage.Loss) {
	for _, loss := range losses {
		queueLoss(batch, loss.After, loss.Reason)
	}
	for s := range statementsOf(records) {
		for _, spot := range s.BlindSpots {
			queueBlindSpot(batch, s, spot)
		}
	}
	for i := range records {
		if r := &records[i]; r.DeadLetter != nil && r.DeadLetter.Class == lineage.Lost {
			queueLoss(batch, lineage.Position{Partition: r.Partition, Next: r.Offset + 1}, r.DeadLetter.Reason)
		}
	}
}

func queueBlindSpot(batch *pgx.Batch, s *lineage.Statement, spot lineage.BlindSpot) {
	tenant, namespace := tenantOf(s), cmp.Or(spot.Namespace, lineage.Default)
	origin := string(cmp.Or(s.Origin, lineage.FromNative))
	var since *time.Time
	if !spot.Since.IsZero() && !spot.Since.After(spot.Until) {
		since = &spot.Since
	}
	k := keyOf("blind spot", tenant, namespace, spot.Database, origin, spot.Key)
	batch.Queue(storeBlindSpotSQL, k, tenant, namespace, spot.Database, origin, since, spot.Until, spot.Reason)
}

func queueLoss(batch *pgx.Batch, at lineage.Position, reason string) {
	reason = fmt.Sprintf("topic %s, partition %d: %s", at.Topic, at.Number, reason)
	k := fields{}.text(reason).key(at.TopicID).number(int(at.Next)).sum()
	batch.Queue(storeLossSQL, k, at.Topic, at.Number, reason)
}

// ClearBlindSpot stops a blind spot from counting, and reports whether the tenant
// has one of that ID. One that still lasts returns when its source next reports it.
func (s *Store) ClearBlindSpot(ctx context.Context, tenant, id string, dryRun bool) (found bool, err error) {
	err = s.changeUnless(ctx, dryRun, func(tx pgx.Tx) error {
		result, err := tx.Exec(ctx,
			`UPDATE lineage._blind_spot SET cleared_through = until WHERE tenant = $1 AND lineage._short_id(key) = $2`,
			cmp.Or(tenant, lineage.Default), id)
		found = result.RowsAffected() > 0
		return err
	})
	if err != nil {
		return false, fmt.Errorf("clear the blind spot: %w", err)
	}
	return found, nil
}
