package pgstore

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A storedDependent is what a dependent's row held when it was read. It is zero for a new one.
type storedDependent struct {
	at        stamp
	usesHash  key
	firstSeen time.Time
	lastSeen  time.Time
	history   callHistory
}

const selectDependentsSQL = `
	SELECT key, stamp, uses_hash, first_seen, last_seen, call_history FROM lineage._dependent WHERE key = ANY ($1)`

const stateDependentSQL = `
	INSERT INTO lineage._dependent
	VALUES ($1, $7, $8, $9, $10, $11, nullif($12, ''), nullif($13, ''), $14, nullif($15, ''), $16, $17,
	        nullif($18, ''), nullif($19, ''), coalesce($20, '{}'::text[]), coalesce($21, '{}'::text[]), $22, $23, $24, $25, $26,
	        $2, $3, $4, $5, $6, $27)
	ON CONFLICT (key) DO UPDATE SET
	  (origin, schema_name, server, ended, query_text, version, gaps, named_tables, rebuilds, rebuilds_name,
	   stated_at, stamp, uses_hash, first_seen, last_seen, calls, longest_pause, call_history, digests) =
	  (excluded.origin, excluded.schema_name, excluded.server, excluded.ended, excluded.query_text, excluded.version,
	   excluded.gaps, excluded.named_tables, excluded.rebuilds, excluded.rebuilds_name, excluded.stated_at, excluded.stamp,
	   excluded.uses_hash, excluded.first_seen, excluded.last_seen, excluded.calls, excluded.longest_pause, excluded.call_history,
	   excluded.digests)`

// A late statement can only add to what is known of a dependent's past.
const backdateDependentSQL = `
	UPDATE lineage._dependent SET (first_seen, last_seen, calls, longest_pause, call_history) = ($2, $3, $4, $5, $6)
	WHERE key = $1`

const insertUseSQL = `
	INSERT INTO lineage._use VALUES ($1, $2, $3, $4, $5, array_replace($6::text[], '', NULL), array_replace($7::text[], '', NULL), $8)
	ON CONFLICT DO NOTHING`

const insertCallsSQL = `INSERT INTO lineage._call SELECT $2, * FROM unnest($1::uuid[]) ON CONFLICT DO NOTHING`

const removeUsesSQL = `
	WITH calls AS (DELETE FROM lineage._call WHERE caller = $1) DELETE FROM lineage._use WHERE dependent = $1`

// saveDependents merges the records' dependents and snapshots with those that are
// stored. The caller holds the tenants' locks.
func saveDependents(ctx context.Context, tx pgx.Tx, records []lineage.Record, last *pgx.Batch) error {
	stated := gatherDependents(records)
	keys := sortedKeys(stated)
	stored, err := loadDependents(ctx, tx, keys)
	if err != nil {
		return err
	}
	for _, k := range keys {
		if err := stated[k].queueSave(last, stored[k]); err != nil {
			return err
		}
	}
	queueFor(last, applyCutoffsToDependentsSQL, keys)
	queueSnapshotCutoffs(last, records)
	return nil
}

func loadDependents(ctx context.Context, tx pgx.Tx, keys []key) (map[key]storedDependent, error) {
	stored := make(map[key]storedDependent, len(keys))
	if len(keys) == 0 {
		return stored, nil
	}
	var (
		k           key
		row         storedDependent
		at, history []byte
	)
	rows, _ := tx.Query(ctx, selectDependentsSQL, keys)
	_, err := pgx.ForEachRow(rows, []any{&k, &at, &row.usesHash, &row.firstSeen, &row.lastSeen, &history}, func() error {
		row.at, row.history = stamp(at), callHistory{}
		if history != nil {
			if err := json.Unmarshal(history, &row.history); err != nil {
				return err
			}
		}
		stored[k] = row
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read dependents: %w", err)
	}
	return stored, nil
}

func (stated *statedDependent) queueSave(batch *pgx.Batch, stored storedDependent) error {
	args, err := stated.timeline(stored)
	if err != nil {
		return err
	}
	d, usesHash := stated.newest, stated.usesHash()
	isNewest, isQuery := stated.at > stored.at, d.Kind == lineage.QueryDependent
	if isNewest {
		rebuilds, rebuildsName := stated.rebuilds()
		batch.Queue(stateDependentSQL, append(args,
			stated.tenant, cmp.Or(d.Namespace, lineage.Default), d.Database, string(d.Kind), d.Name, d.User, d.Application,
			string(stated.origin), d.Schema, d.Server, d.Ended, d.Text, d.Version, d.Gaps, d.Named,
			nullableKey(rebuilds), nullableKey(rebuildsName), stated.statedAt, []byte(stated.at), usesHash, d.Digests)...)
	} else {
		batch.Queue(backdateDependentSQL, args...)
	}
	if usesHash == stored.usesHash || !isNewest && !isQuery {
		return nil
	}
	if !isQuery && stored.at != "" {
		batch.Queue(removeUsesSQL, stated.key)
	}
	for _, shape := range sortedKeys(stated.uses) {
		use := stated.uses[shape]
		batch.Queue(insertUseSQL, stated.key, shape, use.object, use.nameKey, use.own, use.ids, use.names, use.hows)
	}
	queueFor(batch, insertCallsSQL, sortedKeys(stated.routines), stated.key)
	return nil
}

// timeline returns the first six arguments of both statements that save a dependent:
// its key, first_seen, last_seen, calls, longest_pause and call_history.
func (stated *statedDependent) timeline(stored storedDependent) ([]any, error) {
	firstSeen := stated.firstSeen
	if stored.at != "" && stored.firstSeen.Before(firstSeen) {
		firstSeen = stored.firstSeen
	}
	if stated.newest.Kind != lineage.QueryDependent {
		return []any{stated.key, firstSeen, later(stored.lastSeen, stated.statedAt), nil, nil, nil}, nil
	}
	for _, r := range stated.readings {
		stored.history.add(r)
	}
	history, err := json.Marshal(stored.history)
	if err != nil {
		return nil, fmt.Errorf("encode a query's calls: %w", err)
	}
	ran := stored.history.summary()
	return []any{stated.key, firstSeen, later(firstSeen, ran.lastRun), ran.calls, ran.longestPause, history}, nil
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func nullableKey(k key) *key {
	if k == (key{}) {
		return nil
	}
	return &k
}
