package pgstore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A source is silent once it has missed this many heartbeats.
const missedHeartbeats = 3

// The newest heartbeat says what a source is like now.
const storeHeartbeatSQL = `
	INSERT INTO lineage._heartbeat AS h
	  (key, tenant, namespace, source, last_heartbeat, due_by, origin, database, readers_since, roles, calls, bound_calls,
	   epoch, caveats)
	VALUES ($1, $2, $3, $4, $5, $6, nullif($7, ''), nullif($8, ''), $9, nullif($10::text[], '{}'), $11, $12,
	        nullif($13, ''), nullif($14::text[], '{}'))
	ON CONFLICT (key) DO UPDATE SET
	  (last_heartbeat, due_by, origin, database, readers_since, roles, calls, bound_calls, epoch, caveats) =
	  (excluded.last_heartbeat, excluded.due_by, excluded.origin, excluded.database, excluded.readers_since,
	   excluded.roles, excluded.calls, excluded.bound_calls, excluded.epoch, excluded.caveats)
	WHERE h.last_heartbeat < excluded.last_heartbeat`

// Every heartbeat adds to what its source has seen. Each stretch is made longer, so that a restart
// does not begin the watch anew. A source with no epoch reports what it misses in a break as a blind
// spot. One with an epoch remembers nothing, so only that can show that a long break lost nothing.
const (
	breakWithoutEpoch = 24 * time.Hour
	breakWithEpoch    = 3 * time.Minute
)

// This comes before the batch's newest heartbeat replaces the epoch.
const joinEpochSQL = `
	UPDATE lineage._heartbeat
	SET watched = watched + tstzmultirange(tstzrange(least(read_up_to, $3), greatest(read_up_to, $3), '[]'))
	WHERE key = $1 AND epoch = $2 AND read_up_to IS NOT NULL`

const extendWatchSQL = `
	UPDATE lineage._heartbeat SET
	  read_up_to = greatest(read_up_to, $2),
	  watched = watched + (SELECT coalesce(range_agg(tstzrange(since, until, '[]')), '{}')
	                       FROM unnest($3::timestamptz[], $4::timestamptz[]) stretch(since, until))
	WHERE key = $1`

// A sourceReport is all that one batch's heartbeats say of one source.
type sourceReport struct {
	newest   *lineage.Heartbeat
	readUpTo time.Time
	// The stretches in which it saw readers.
	since, until []time.Time
	// epochs holds the time of one heartbeat of each.
	epochs map[string]time.Time
}

func (r *sourceReport) add(h *lineage.Heartbeat) {
	if r.newest == nil || h.Time.After(r.newest.Time) {
		r.newest = h
	}
	// A time far ahead would make the source look current for good.
	readUpTo := h.ReadUpTo
	if readUpTo.After(h.Time.Add(lineage.MaxClockSkew)) {
		readUpTo = h.Time
	}
	r.readUpTo = later(r.readUpTo, readUpTo)
	if h.ReadersSince.IsZero() || h.ReadersSince.After(readUpTo) {
		return
	}
	if h.Epoch == "" {
		r.addStretch(h.ReadersSince, readUpTo.Add(breakWithoutEpoch))
		return
	}
	r.addStretch(h.ReadersSince, readUpTo.Add(breakWithEpoch))
	r.epochs[h.Epoch] = cmp.Or(r.epochs[h.Epoch], readUpTo)
	r.addStretch(r.epochs[h.Epoch], readUpTo)
}

// addStretch takes its ends in either order.
func (r *sourceReport) addStretch(one, other time.Time) {
	if one.After(other) {
		one, other = other, one
	}
	r.since, r.until = append(r.since, one), append(r.until, other)
}

func queueHeartbeats(batch *pgx.Batch, records []lineage.Record) {
	reports := map[key]*sourceReport{}
	for i := range records {
		if h := records[i].Heartbeat; h != nil {
			k := keyOf(h.Tenant, h.Namespace, h.Source)
			reports[k] = cmp.Or(reports[k], &sourceReport{epochs: map[string]time.Time{}})
			reports[k].add(h)
		}
	}
	for _, k := range sortedKeys(reports) {
		report, h := reports[k], reports[k].newest
		var dueBy *time.Time
		if h.Interval > 0 {
			dueBy = new(h.Time.Add(missedHeartbeats * h.Interval))
		}
		var readersSince *time.Time
		if !h.ReadersSince.IsZero() {
			readersSince = &h.ReadersSince
		}
		for epoch, at := range report.epochs {
			batch.Queue(joinEpochSQL, k, epoch, at)
		}
		batch.Queue(storeHeartbeatSQL, k, h.Tenant, h.Namespace, h.Source, h.Time, dueBy,
			string(h.Origin), h.Database, readersSince, h.Roles, h.Calls, h.BoundCalls, h.Epoch, h.Caveats)
		if !report.readUpTo.IsZero() {
			batch.Queue(extendWatchSQL, k, report.readUpTo, report.since, report.until)
		}
	}
}

// CountSources counts the producers of every tenant from which a heartbeat is
// expected, by whether it is overdue.
func (s *Store) CountSources(ctx context.Context) (alive, silent int, err error) {
	if err := s.pool.QueryRow(ctx, `
		SELECT count(*) FILTER (WHERE due_by >= now()), count(*) FILTER (WHERE due_by < now())
		FROM lineage._heartbeat WHERE last_heartbeat > coalesce(retired_at, '-infinity')`).Scan(&alive, &silent); err != nil {
		return 0, 0, fmt.Errorf("count sources: %w", err)
	}
	return alive, silent, nil
}

// RetireSource stops expecting heartbeats from the sources of that name, in one
// namespace or, if that is empty, in all. It returns how many there were. A replay
// does not bring one back; a later heartbeat does.
func (s *Store) RetireSource(ctx context.Context, tenant, namespace, source string, dryRun bool) (count int64, err error) {
	err = s.changeUnless(ctx, dryRun, func(tx pgx.Tx) error {
		result, err := tx.Exec(ctx, `
			UPDATE lineage._heartbeat SET retired_at = last_heartbeat
			WHERE tenant = $1 AND $2 IN ('', namespace) AND source = $3 AND last_heartbeat > coalesce(retired_at, '-infinity')`,
			cmp.Or(tenant, lineage.Default), namespace, source)
		count = result.RowsAffected()
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("retire the source: %w", err)
	}
	return count, nil
}
