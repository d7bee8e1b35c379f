package pgstore

import (
	"cmp"
	"strings"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A catalogOf is one database, as one tenant knows it.
type catalogOf struct{ tenant, namespace, database string }

// snapshots holds, for each server that a database has been on, the mark of the newest
// list of all its objects. An object of which nothing has been said since is missing.
// That is worked out whenever either changes, so the order of arrival cannot matter.
type snapshots map[catalogOf]map[string]stamp

const storeSnapshotSQL = `
	INSERT INTO lineage._snapshot AS s VALUES ($1, $2, $3, $4, $5, $6)
	ON CONFLICT (tenant, key) DO UPDATE SET taken_at = greatest(s.taken_at, excluded.taken_at)`

const selectSnapshotsSQL = `
	SELECT tenant, namespace, database, server, taken_at FROM lineage._snapshot WHERE tenant = ANY ($1)`

// The objects that a new snapshot may find missing, or displaced by another server's.
const selectUnlistedSQL = `
	SELECT ` + objectFields + ` FROM lineage._object o
	WHERE (o.tenant, o.namespace, o.catalog) = ($1, $2, $3) AND o.live AND o.id IS NOT NULL
	  AND (starts_with(o.id, $4) AND o.seen_at < $5 OR NOT o.holds_name)`

// A newSnapshot is one that a batch brings.
type newSnapshot struct {
	catalogOf
	server string
	lineage.Order
}

func snapshotOf(s *lineage.Statement) newSnapshot {
	of := catalogOf{tenantOf(s), cmp.Or(s.Snapshot.Namespace, lineage.Default), s.Snapshot.Database}
	return newSnapshot{of, s.Snapshot.Server, s.Order}
}

func (s *newSnapshot) queueSave(batch *pgx.Batch) {
	batch.Queue(storeSnapshotSQL, s.tenant, keyOf(s.namespace, s.database, s.server), s.namespace, s.database, s.server,
		s.Time)
}

func (all snapshots) queueLoad(batch *pgx.Batch, tenants []string) {
	batch.Queue(selectSnapshotsSQL, tenants).Query(func(rows pgx.Rows) error {
		var s newSnapshot
		_, err := pgx.ForEachRow(rows, []any{&s.tenant, &s.namespace, &s.database, &s.server, &s.Time}, func() error {
			if all[s.catalogOf] == nil {
				all[s.catalogOf] = map[string]stamp{}
			}
			all[s.catalogOf][s.server] = markAt(s.Time)
			return nil
		})
		return err
	})
}

// serverOf returns the server that o came from, and its mark, if that has given a snapshot.
func (all snapshots) serverOf(o *object) (server string, mark stamp) {
	if o.id == "" {
		return "", ""
	}
	for prefix, at := range all[catalogOf{o.tenant, o.namespace, o.name.catalog}] {
		if strings.HasPrefix(string(o.id), prefix) && len(prefix) >= len(server) {
			server, mark = prefix, at
		}
	}
	return server, mark
}

func (objects objectSet) markMissing(all snapshots) {
	for _, o := range objects {
		_, mark := all.serverOf(o)
		o.missing = o.seenAt < mark
	}
}

// displaced returns the live objects whose names another server's objects hold, as after
// a restore. Nothing says that they are gone, and their lineage is that of their names.
func (objects objectSet) displaced(all snapshots) []*object {
	if len(all) == 0 {
		return nil
	}
	holders := map[key]*object{}
	for _, o := range objects {
		if o.holdsName {
			holders[o.name.key] = o
		}
	}
	var displaced []*object
	for _, address := range sortedKeys(objects) {
		o := objects[address]
		if holder := holders[o.name.key]; holder != nil && holder != o && o.id != "" && o.live() {
			own, _ := all.serverOf(o)
			if other, _ := all.serverOf(holder); own != other {
				displaced = append(displaced, o)
			}
		}
	}
	return displaced
}
