package statistics

// PostgreSQL 18 identifies a query by its tables' aliases or bare names and its columns' positions, so
//
//	SELECT a.email FROM users a
//
// is counted under an earlier SELECT a.ssn FROM accounts a. Any table could be meant by such a text, so
// its shape points to none. But the server also counts the scans of each table. One that is scanned
// though nothing known can account for it has a reader that the statistics do not show.

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// What the statistics of a version that Merges cannot show, and why a table then has a gap.
const (
	MergingCaveat    = "PostgreSQL 18 may count a query under that of another table with the same alias or name"
	ReasonUnrecorded = "the server counts scans of that table, and no recorded statement names it"
)

// Merges reports whether a major version counts the statements of different tables as one.
func Merges(version int) bool { return version >= firstMergingVersion }

// DatesScans reports whether a major version has what ReadScans needs.
func DatesScans(version int) bool { return version >= 16 }

// A Scanned is a table that has been read.
type Scanned struct {
	Schema, Name string
	Scans        int64
	// LastWhole and LastByIndex are when it was last read in either way, or nil.
	LastWhole, LastByIndex *time.Time
	Indexes                []string
}

// Subject names the readers that are not recorded, as a dependent.
func (s Scanned) Subject() string {
	return "unrecorded readers of " + lineage.QuoteName(s.Schema) + "." + lineage.QuoteName(s.Name)
}

// To build an index is to scan its table.
const scansSQL = `
SELECT schemaname::text, relname::text, seq_scan + COALESCE(idx_scan, 0),
       CASE WHEN seq_scan > (SELECT pg_catalog.count(*) FROM pg_catalog.pg_index WHERE indrelid = relid)
            THEN last_seq_scan END, last_idx_scan,
       ARRAY(SELECT c.relname::text FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid
             WHERE indrelid = relid)
FROM pg_catalog.pg_stat_user_tables WHERE seq_scan > 0 OR idx_scan > 0`

// ReadScans returns the tables of q's database that have been read. Call it before the statistics
// are read, which then hold each statement whose scans it shows.
func ReadScans(ctx context.Context, q catalog.Querier) ([]Scanned, error) {
	rows, _ := q.Query(ctx, scansSQL) // CollectRows reports the error
	scans, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Scanned])
	if err != nil {
		return nil, fmt.Errorf("read which tables were scanned: %w", err)
	}
	return scans, nil
}

// An activity is a way in which a statement may have to do with a table.
type activity uint8

const (
	// maintains is for pg_dump and for DDL, which read a table only as a whole.
	maintains activity = 1 << iota
	reads
	writes
)

// maxActivities bounds the names whose activities outlast ForgetTexts.
const maxActivities = 200_000

// noteActivity takes each name of a statement for a table's, with what qualifies it.
func (w *Workload) noteActivity(s Statement) {
	tokens, does := sqltext.Tokens(s.Text), reads
	switch {
	case s.Kind == Other && s.Creates != nil, len(tokens) == 0 || tokens[0].IsAny("grant", "revoke", "comment"):
		return
	case s.Kind == Copy && !s.From, s.Kind == Tables && s.Dry, s.Kind == Other, s.Kind == Referring:
		does = maintains
	case s.Kind != Query, slices.ContainsFunc(tokens, func(t sqltext.Token) bool {
		return t.IsAny("insert", "update", "delete", "merge")
	}):
		does = reads | writes
	}
	w.maintainsAll = w.maintainsAll || s.Kind == Other && rebuildsAll(s.Text)
	for i, token := range tokens {
		switch {
		case token.Kind == sqltext.String:
			for _, name := range sqltext.PossibleNames(token.Text) {
				w.activities[command.Table{Name: name}] |= does
			}
		case token.IsName() && i >= 2 && tokens[i-1].Is("."):
			w.activities[command.Table{Schema: tokens[i-2].Name(), Name: token.Name()}] |= does
		case token.IsName() && (i+1 == len(tokens) || !tokens[i+1].Is(".")):
			w.activities[command.Table{Name: token.Name()}] |= does
		}
	}
	if !w.aliases && s.Kind == Query {
		w.aliases = slices.ContainsFunc(slices.Collect(maps.Values(mentionsIn(tokens))), func(m mention) bool {
			return m.aliased && !isSystemName(m.table)
		})
	}
}

// rebuildsAll reports whether a statement rebuilds tables or their indexes without naming them.
func rebuildsAll(sql string) bool {
	c := sqltext.NewCursor(sql)
	verb := c.Next()
	options, _ := c.Group()
	isFull := options.Has("full") || c.At("full")
	for c.TakeAny("full", "freeze", "verbose", "analyze", "analyse") {
	}
	return verb.Is("reindex") && c.Peek().IsAny("database", "schema") ||
		(verb.Is("cluster") || verb.Is("vacuum") && isFull) && !c.Peek().IsName()
}

// These give the tables that something in the catalog reads: a view, a policy, a parent or an extension.
const (
	reachedSQL = `
SELECT DISTINCT relname::text FROM pg_catalog.pg_class WHERE oid >= 16384 AND oid IN (
  SELECT refobjid FROM pg_catalog.pg_depend WHERE refclassid = 'pg_catalog.pg_class'::regclass AND deptype = 'n'
    AND classid IN ('pg_catalog.pg_rewrite'::regclass, 'pg_catalog.pg_policy'::regclass, 'pg_catalog.pg_proc'::regclass)
  UNION ALL SELECT objid FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_class'::regclass AND deptype = 'e'
  UNION ALL SELECT inhrelid FROM pg_catalog.pg_inherits)`
	bodiesSQL = `SELECT prosrc FROM pg_catalog.pg_proc WHERE oid >= 16384`
	// Each row is a table's name, that of one which it refers to, and whether a write to that one changes it.
	foreignKeysSQL = `
SELECT pg_catalog.format('%I,%I,%s', own.relname, other.relname, confdeltype NOT IN ('a', 'r') OR confupdtype NOT IN ('a', 'r'))
FROM pg_catalog.pg_constraint JOIN pg_catalog.pg_class own ON own.oid = conrelid
JOIN pg_catalog.pg_class other ON other.oid = confrelid WHERE contype = 'f'`
)

// Unrecorded returns those of the tables that have been read since a time, by nothing that is known. With
// onlyMerged, it leaves out those whose reader could not have been counted under another table's.
func (r *Resolver) Unrecorded(
	ctx context.Context, scans []Scanned, since time.Time, onlyMerged bool,
) (unrecorded []Scanned, err error) {
	w, renamed := r.workload, map[string]activity{}
	for table, does := range w.activities {
		if len(w.tableRenames[table.Name]) > 0 {
			for _, later := range w.laterTables(table, anyTime) {
				renamed[later.Name] |= does
			}
		}
	}
	isRecent := func(last *time.Time) bool { return last != nil && last.After(since) }
	for _, s := range scans {
		table := command.Table{Schema: s.Schema, Name: s.Name}
		does := w.activities[table] | w.activities[command.Table{Name: s.Name}] | renamed[s.Name]
		isMaintained := w.maintainsAll || does&maintains != 0 || slices.ContainsFunc(s.Indexes, func(index string) bool {
			return (w.activities[command.Table{Schema: s.Schema, Name: index}]|w.activities[command.Table{Name: index}])&maintains != 0
		})
		isRead := isRecent(s.LastByIndex) || isRecent(s.LastWhole) && !isMaintained
		mayBeHidden := !onlyMerged || w.aliases || len(r.byName[s.Name]) > 1
		if isRead && does&reads == 0 && mayBeHidden && r.byFullName[table] != 0 && !IsOwn(s.Schema) {
			unrecorded = append(unrecorded, s)
		}
	}
	if len(unrecorded) == 0 {
		return nil, nil
	}
	reached, err := r.reachedByCatalog(ctx, renamed)
	return slices.DeleteFunc(unrecorded, func(s Scanned) bool { return reached[s.Name] }), err
}

// reachedByCatalog returns the bare names of the tables that may be read with no client's naming them.
func (r *Resolver) reachedByCatalog(ctx context.Context, renamed map[string]activity) (map[string]bool, error) {
	b, reached := &binding{Resolver: r}, map[string]bool{}
	for _, name := range b.names(ctx, reachedSQL) {
		reached[name] = true
	}
	if r.inRoutines == nil {
		r.inRoutines = map[string]bool{}
		for _, body := range b.names(ctx, bodiesSQL) {
			for _, name := range sqltext.PossibleNames(body) {
				r.inRoutines[name] = true
			}
		}
	}
	maps.Copy(reached, r.inRoutines)
	written := maps.Clone(reached)
	for table, does := range r.workload.activities {
		written[table.Name] = written[table.Name] || does&writes != 0
	}
	for name, does := range renamed {
		written[name] = written[name] || does&writes != 0
	}
	// A write is checked against the other end of each foreign key, and may cascade.
	var keys [][]string
	for _, key := range b.names(ctx, foreignKeysSQL) {
		keys = append(keys, sqltext.NewCursor(key).Names(","))
	}
	for spreads := true; spreads; {
		spreads = false
		for _, key := range keys {
			own, other, cascades := key[0], key[1], key[2] == "t"
			reached[own], reached[other] = reached[own] || written[other], reached[other] || written[own]
			if cascades && written[other] && !written[own] {
				written[own], spreads = true, true
			}
		}
	}
	if b.err != nil {
		r.inRoutines = nil
	}
	return reached, b.err
}
