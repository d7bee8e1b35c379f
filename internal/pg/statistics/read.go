// Package statistics reads pg_stat_statements, and has a server bind the texts that it holds.
package statistics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// A Key tells an entry from the server's others.
type Key struct {
	Database, Role pgtree.OID
	QueryID        int64
	// Nested says that the statement ran inside a routine. Only track=all records those.
	Nested bool
}

// An Entry is one row of pg_stat_statements.
type Entry struct {
	Key Key
	// Role is a name, or the OID in decimal for a role that has been dropped.
	Role  string
	Calls int64
	// Since is when the entry was made. It is zero before PostgreSQL 17.
	Since time.Time
	// Text is that of the first of its calls, without most literals. It is empty where the server has lost it.
	Text string
}

// A Reading is the statistics of one database at one moment.
type Reading struct {
	// Time is the server's, from just before it was read.
	Time time.Time
	// Role is the one that read it.
	Role string
	// Missing says why nothing could be read, and what to ask an administrator for. The rest is then empty.
	Missing string
	// Unseen says what else keeps statements out of sight, by the role that runs them, or "" for any.
	Unseen map[string]string

	// Standbys counts those that stream from the server. Each keeps statistics of its own.
	Standbys int

	Entries []Entry
	// HiddenCalls counts the calls of the entries that this role may not see.
	HiddenCalls int64
	// Elsewhere are the keys of other databases' entries, which compete for the same room.
	Elsewhere []Key

	// ResetAt is when all entries were last removed.
	ResetAt time.Time
	// Evictions counts the times since then that the server made room, and EvictionSize is how many entries go each time.
	Evictions    int64
	EvictionSize int

	function string
}

// CountedSince returns when the statistics of this database were last empty. Only from
// PostgreSQL 17 on does that show a reset of one database, which leaves ResetAt as it is.
func (r *Reading) CountedSince() time.Time {
	oldest := r.Time
	for _, entry := range r.Entries {
		if entry.Since.Before(oldest) {
			oldest = entry.Since
		}
	}
	if oldest.After(r.ResetAt) {
		return oldest
	}
	return r.ResetAt
}

// WatchedSince returns the time from which the statistics hold every statement that ran.
func (r *Reading) WatchedSince() time.Time {
	if r.Evictions > 0 { // Nothing says when, so a rare job may have gone at any time.
		return r.Time
	}
	return r.CountedSince()
}

// Caveats says, in a clause each, what the statistics of a major version may lack with no sign of it.
func (r *Reading) Caveats(version int) (caveats []string) {
	if Merges(version) {
		caveats = append(caveats, MergingCaveat)
	}
	if r.Standbys > 0 {
		caveats = append(caveats, "queries on this server's standbys are seen only by a scan of each")
	}
	return caveats
}

// Read returns the statistics of q's database, with their texts.
func Read(ctx context.Context, q catalog.Querier) (*Reading, error) {
	reading, err := ReadCounts(ctx, q)
	if err != nil {
		return nil, err
	}
	return reading, reading.LoadTexts(ctx, q, func(Entry) bool { return true })
}

// A role's own setting overrides the server's, and shows only in pg_db_role_setting.
const setupSQL = `
SELECT pg_catalog.clock_timestamp(), current_user::text, d.oid,
       COALESCE(n.nspname::text, ''), COALESCE(pg_catalog.has_schema_privilege(n.oid, 'USAGE'), false),
       ARRAY(SELECT pg_catalog.unnest(proargnames) FROM pg_catalog.pg_proc
             WHERE proname = 'pg_stat_statements' AND pronamespace = n.oid),
       COALESCE(pg_catalog.current_setting('pg_stat_statements.max', true), '0')::int,
       COALESCE(pg_catalog.current_setting('pg_stat_statements.track', true), ''),
       COALESCE(pg_catalog.current_setting('pg_stat_statements.track_utility', true), ''),
       pg_catalog.current_setting('compute_query_id'),
       (SELECT pg_catalog.jsonb_object_agg(COALESCE(rolname, ''), setting)
        FROM pg_catalog.pg_db_role_setting LEFT JOIN pg_catalog.pg_roles r ON r.oid = setrole,
             pg_catalog.unnest(setconfig) setting
        WHERE setdatabase IN (0, d.oid) AND setrole <> 0 AND rolname <> current_user
          AND pg_catalog.lower(setting) IN ('pg_stat_statements.track=none', 'compute_query_id=off')),
       (SELECT pg_catalog.count(*)::int FROM pg_catalog.pg_stat_replication JOIN pg_catalog.pg_stat_activity a USING (pid)
        WHERE a.datid IS NULL AND pg_stat_replication.state = 'streaming')
FROM pg_catalog.pg_database d
LEFT JOIN pg_catalog.pg_extension e ON extname = 'pg_stat_statements'
LEFT JOIN pg_catalog.pg_namespace n ON n.oid = extnamespace
WHERE datname = pg_catalog.current_database()`

// A setup is how the extension is installed and set.
type setup struct {
	Time     time.Time
	Role     string
	Database pgtree.OID
	// Schema is empty where the database lacks the extension.
	Schema  string
	Usable  bool
	Columns []string
	// Max is zero where the server has not loaded it.
	Max                            int
	Track, TrackUtility, ComputeID string
	UntrackedRoles                 map[string]string
	Standbys                       int
}

// missing says what an administrator must do before anything can be read, or returns "".
func (s *setup) missing() string {
	switch {
	case s.Max == 0:
		return "the server does not load pg_stat_statements. Ask an administrator to add it to shared_preload_libraries, " +
			"restart the server, and run in this database: CREATE EXTENSION IF NOT EXISTS pg_stat_statements"
	case s.Schema == "":
		return "the database lacks pg_stat_statements. Ask an administrator to run in it: CREATE EXTENSION pg_stat_statements"
	case !s.Usable:
		return "pg_stat_statements is out of this role's reach. " + AskForUsage(s.Schema, s.Role)
	case !slices.Contains(s.Columns, "toplevel"):
		return "pg_stat_statements is too old. Ask an administrator to run: ALTER EXTENSION pg_stat_statements UPDATE"
	case s.Track == "none":
		return "pg_stat_statements records nothing. Ask an administrator to set pg_stat_statements.track to top"
	case s.ComputeID == "off":
		return "pg_stat_statements records nothing. Ask an administrator to set compute_query_id to auto"
	}
	return ""
}

// AskForUsage says how a role gets to bind names in a schema.
func AskForUsage(schema, role string) string {
	return "Ask an administrator to run: GRANT USAGE ON SCHEMA " + lineage.QuoteName(schema) +
		" TO " + lineage.QuoteName(role)
}

// ReadCounts is Read without the texts, which cost the server far more.
func ReadCounts(ctx context.Context, q catalog.Querier) (*Reading, error) {
	rows, _ := q.Query(ctx, setupSQL) // CollectOneRow reports the error
	s, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[setup])
	if err != nil {
		return nil, fmt.Errorf("look for pg_stat_statements: %w", err)
	}
	r := &Reading{Time: s.Time, Role: s.Role, Missing: s.missing(), Unseen: map[string]string{}, Standbys: s.Standbys}
	if r.Missing != "" {
		return r, nil
	}
	r.function = pgx.Identifier{s.Schema, "pg_stat_statements"}.Sanitize()
	r.EvictionSize = max(10, s.Max*5/100)
	for role, setting := range s.UntrackedRoles {
		r.Unseen[role] = "the role " + lineage.QuoteName(role) + " has " + setting +
			", so its statements are not recorded. Ask an administrator to reset that"
	}
	if s.TrackUtility == "off" {
		r.Unseen[""] = "COPY, CALL, DO and the like are not recorded. " +
			"Ask an administrator to set pg_stat_statements.track_utility to on"
	}
	err = r.readEntries(ctx, q, &s)
	if err == nil {
		// These are read last, so that no eviction or reset before the entries were read is missed.
		info := pgx.Identifier{s.Schema, "pg_stat_statements_info"}.Sanitize()
		rows, _ = q.Query(ctx, "SELECT dealloc, stats_reset FROM "+info+"()")
		_, err = pgx.ForEachRow(rows, []any{&r.Evictions, &r.ResetAt}, func() error { return nil })
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == notPermitted {
		return &Reading{Time: s.Time, Missing: "this role may not read pg_stat_statements. Ask an administrator to run: " +
			"GRANT EXECUTE ON FUNCTION pg_stat_statements, pg_stat_statements_info TO " + lineage.QuoteName(s.Role)}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read pg_stat_statements: %w", err)
	}
	return r, nil
}

func (r *Reading) readEntries(ctx context.Context, q catalog.Querier, s *setup) error {
	since := "NULL::timestamptz"
	if slices.Contains(s.Columns, "stats_since") {
		since = "stats_since"
	}
	rows, _ := q.Query(ctx, `
SELECT dbid, userid, queryid, NOT toplevel, COALESCE(rolname::text, userid::text), calls, `+since+`
FROM `+r.function+`(false) LEFT JOIN pg_catalog.pg_roles r ON r.oid = userid WHERE calls > 0`)
	var e Entry
	var queryID *int64
	var made *time.Time
	targets := []any{&e.Key.Database, &e.Key.Role, &queryID, &e.Key.Nested, &e.Role, &e.Calls, &made}
	_, err := pgx.ForEachRow(rows, targets, func() error {
		switch {
		case queryID == nil && e.Key.Database == s.Database:
			r.HiddenCalls += e.Calls
			r.Unseen[e.Role] = "the statements of the role " + lineage.QuoteName(e.Role) + " are hidden. " +
				"Ask an administrator to run: GRANT pg_read_all_stats TO " + lineage.QuoteName(s.Role)
		case queryID == nil:
		case e.Key.Database != s.Database:
			e.Key.QueryID = *queryID
			r.Elsewhere = append(r.Elsewhere, e.Key)
		default:
			e.Key.QueryID, e.Since = *queryID, time.Time{}
			if made != nil {
				e.Since = *made
			}
			r.Entries = append(r.Entries, e)
		}
		return nil
	})
	return err
}

// MaxTextBytes bounds a text. A longer one is cut, and then fails to bind.
const MaxTextBytes = 1 << 20

// LoadTexts fills in the texts of the wanted entries. One that has been evicted meanwhile keeps none.
func (r *Reading) LoadTexts(ctx context.Context, q catalog.Querier, wanted func(Entry) bool) error {
	entries := map[Key]*Entry{}
	var ids []int64
	for i, e := range r.Entries {
		if wanted(e) {
			entries[e.Key] = &r.Entries[i]
			ids = append(ids, e.Key.QueryID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	rows, _ := q.Query(ctx, `
SELECT dbid, userid, queryid, NOT toplevel, COALESCE(pg_catalog.left(query, $2::int), '')
FROM `+r.function+`(true) WHERE queryid IN (SELECT pg_catalog.unnest($1::int8[])) AND dbid = $3::oid`,
		ids, MaxTextBytes, uint32(r.Entries[0].Key.Database))
	var key Key
	var text string
	_, err := pgx.ForEachRow(rows, []any{&key.Database, &key.Role, &key.QueryID, &key.Nested, &text}, func() error {
		if e := entries[key]; e != nil {
			e.Text = text
		}
		return nil
	})
	// One text in another encoding, from any database, makes the server refuse them all.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(refusal.Code, "22") {
		r.Unseen[""] = "pg_stat_statements holds a text that is not valid in this database's encoding, and so shows none. " +
			"Ask an administrator to run: SELECT pg_stat_statements_reset()"
		return nil
	}
	if err != nil {
		return fmt.Errorf("read the texts of pg_stat_statements: %w", err)
	}
	return nil
}
