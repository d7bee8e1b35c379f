package pgstore

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"headwater/lineage"
)

// A statedDependent is all that one batch says of one dependent.
type statedDependent struct {
	key    key
	tenant string
	// newest is the statement of it with the highest stamp.
	newest    *lineage.Dependent
	origin    lineage.Origin
	at        stamp
	statedAt  time.Time
	firstSeen time.Time
	// uses and routines are a query's from every statement, and otherwise the newest's.
	uses     map[key]storedUse
	routines map[key]bool
	readings []reading
}

// A storedUse is a row of _use. Its lists run in parallel, with "" for null.
type storedUse struct {
	object, nameKey  key
	own              bool
	ids, names, hows []string
}

// gatherDependents merges what the records say of each dependent.
func gatherDependents(records []lineage.Record) map[key]*statedDependent {
	type mention struct {
		statement *lineage.Statement
		dependent *lineage.Dependent
	}
	var mentions []mention
	for s := range statementsOf(records) {
		for k := range s.Dependents {
			mentions = append(mentions, mention{s, &s.Dependents[k]})
		}
	}
	stated := make([]*statedDependent, len(mentions))
	inParallel(len(mentions), func(i int) { stated[i] = stateDependent(mentions[i].statement, mentions[i].dependent) })
	all := make(map[key]*statedDependent, len(stated))
	for _, d := range stated {
		if known := all[d.key]; known != nil {
			d = mergeDependents(known, d)
		}
		all[d.key] = d
	}
	return all
}

func stateDependent(s *lineage.Statement, d *lineage.Dependent) *statedDependent {
	at := s.Time.Truncate(time.Microsecond)
	stated := &statedDependent{
		tenant: tenantOf(s), newest: d, origin: cmp.Or(s.Origin, lineage.FromNative), statedAt: at, firstSeen: at,
		uses: map[key]storedUse{}, routines: map[key]bool{},
	}
	stated.key = dependentKey(stated.tenant, d, stated.origin)
	if !d.Ended {
		stated.addUses(d)
		if d.Kind == lineage.QueryDependent {
			stated.readings = []reading{readingOf(s, d.Count)}
		}
	}
	stated.at = stampOf(markBefore(s.Order), planRank, stated.contentHash())
	return stated
}

func (stated *statedDependent) isQuery() bool { return stated.newest.Kind == lineage.QueryDependent }

func (stated *statedDependent) addUses(d *lineage.Dependent) {
	for i := range d.Uses {
		if !d.Uses[i].Relation.Skipped() {
			use := storedUseOf(stated.tenant, &d.Uses[i])
			stated.uses[use.shape()] = use
		}
	}
	for _, name := range d.Routines {
		routine := lineage.Dependent{Namespace: d.Namespace, Database: d.Database, Kind: lineage.RoutineDependent, Name: name}
		stated.routines[dependentKey(stated.tenant, &routine, "")] = true
	}
}

// dependentKey is a stored format. Several origins may describe one view, but each
// counts a query's calls for itself.
func dependentKey(tenant string, d *lineage.Dependent, origin lineage.Origin) key {
	parts := []string{"dependent", tenant, cmp.Or(d.Namespace, lineage.Default), d.Database, string(d.Kind), d.Name}
	if d.Kind == lineage.QueryDependent {
		parts = append(parts, d.User, d.Application, string(origin))
	}
	return keyOf(parts...)
}

// readingOf takes a query without a count for a counter of its own, which stands at 1.
func readingOf(s *lineage.Statement, count *lineage.CallCount) reading {
	if count == nil {
		count = &lineage.CallCount{Counter: string(markBefore(s.Order)), Calls: 1}
	}
	counter := keyOf(count.Counter)
	return reading{Counter: binary.BigEndian.Uint32(counter[:]), Calls: count.Calls, Time: s.Time.UnixMicro()}
}

func storedUseOf(tenant string, use *lineage.Use) storedUse {
	r := refer(tenant, &use.Relation)
	stored := storedUse{object: r.address, nameKey: r.nameKey, own: use.Own}
	columns := slices.Clone(use.Columns)
	slices.SortFunc(columns, func(a, b lineage.ColumnUse) int {
		return cmp.Or(cmp.Compare(a.Column, b.Column), cmp.Compare(a.How, b.How))
	})
	if len(columns) == 0 {
		columns = []lineage.ColumnUse{{How: lineage.Read}}
	}
	columns = slices.Compact(columns)
	named := indexColumns(r).list(len(columns), r.hasColumnIDs(), func(i int) string { return columns[i].Column })
	stored.ids, stored.names, stored.hows = named.ids, named.names, make([]string, len(columns))
	for i, column := range columns {
		stored.hows[i] = string(column.How)
	}
	return stored
}

// shape is a stored format.
func (u *storedUse) shape() key {
	f := make(fields, 0, 1024).key(u.object).key(u.nameKey).flag(u.own)
	for i := range u.names {
		f = f.text(u.ids[i]).text(u.names[i]).text(u.hows[i])
	}
	return f.sum()
}

func (stated *statedDependent) usesHash() key {
	f := fields{}.number(len(stated.uses))
	for _, k := range slices.Concat(sortedKeys(stated.uses), sortedKeys(stated.routines)) {
		f = f.key(k)
	}
	return f.sum()
}

// contentHash decides between two statements of a dependent that have one place in the order.
func (stated *statedDependent) contentHash() key {
	d := stated.newest
	if d.Ended {
		return key{} // The lowest hash, so that a tie never hides a dependent.
	}
	address, name := stated.rebuilds()
	f := fields{}.key(stated.usesHash()).key(address).key(name).number(len(d.Gaps)).number(len(d.Named))
	for _, text := range slices.Concat([]string{string(stated.origin), d.Schema, d.Server, d.Text, d.Version}, d.Gaps, d.Named, d.Digests) {
		f = f.text(text)
	}
	return f.sum()
}

// rebuilds returns the addresses of the table that a query rebuilds and of its name, or zeros.
func (stated *statedDependent) rebuilds() (address, name key) {
	if stated.newest.Rebuilds == nil {
		return key{}, key{}
	}
	r := refer(stated.tenant, stated.newest.Rebuilds)
	return r.address, r.nameKey
}

func mergeDependents(older, newer *statedDependent) *statedDependent {
	if older.at > newer.at {
		older, newer = newer, older
	}
	if older.firstSeen.Before(newer.firstSeen) {
		newer.firstSeen = older.firstSeen
	}
	if !newer.isQuery() {
		return newer
	}
	for shape, use := range older.uses {
		newer.uses[shape] = use
	}
	for routine := range older.routines {
		newer.routines[routine] = true
	}
	newer.readings = append(older.readings, newer.readings...)
	return newer
}
