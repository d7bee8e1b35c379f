// Package dependents finds what names each column in a database's own catalog: views,
// routines, triggers, rules, policies, generated columns, partition keys, publications,
// indexes, constraints and statistics. It also reads types, comments and owners.
//
// A role with no grants can do it, but for routines whose bodies are text: the server
// binds those, which needs USAGE on their schemas. Nothing else locks a user's table.
package dependents

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/lineage"
)

// captureSchema holds what capture installs.
const captureSchema = "headwater_capture"

// A Catalog is one consistent reading of a database. It is a pgtree.Catalog.
type Catalog struct {
	pgtree.MapCatalog
	Identity catalog.Identity
	// Time is the server's. The reading shows all that had committed by then.
	Time      time.Time
	Snapshots map[pgtree.OID]*catalog.Snapshot
	Routines  map[pgtree.OID]*routine.Definition

	fingerprint  fingerprint
	descriptions map[pgtree.OID]description
	parts        []part
	triggers     []pgtree.Trigger
	rowTypes     map[pgtree.OID]pgtree.OID
	sequences    map[pgtree.OID]catalog.Link
	// schemasOf lists the schemas that have a relation of each name.
	schemasOf     map[string][]string
	routinesNamed map[string][]*routine.Definition
	// triggerTexts is nil until it is needed.
	triggerTexts routine.Texts
}

// Definition implements routine.Definitions.
func (c *Catalog) Definition(oid pgtree.OID) *routine.Definition { return c.Routines[oid] }

// TableOfType implements pgtree.RowTypes.
func (c *Catalog) TableOfType(rowType pgtree.OID) pgtree.OID { return c.rowTypes[rowType] }

type fingerprint struct{ Objects, Access string }

//go:embed fingerprint.sql
var fingerprintSQL string

// A standby shows its primary as of the last commit that it has replayed.
const timeSQL = `SELECT COALESCE(CASE WHEN pg_is_in_recovery() THEN pg_last_xact_replay_timestamp() END, now())`

// Load reads the catalog of q's database. q must be a single connection.
func Load(ctx context.Context, q catalog.Querier, identity catalog.Identity) (c *Catalog, err error) {
	c = &Catalog{Identity: identity}
	return c, inSnapshot(ctx, q, func() error { return c.read(ctx, q) })
}

// inSnapshot calls read in a transaction that sees one moment. Compiling a large
// query of the catalog would cost the server many times what running it does.
func inSnapshot(ctx context.Context, q catalog.Querier, read func() error) error {
	run := func(sql string) error {
		rows, err := q.Query(ctx, sql)
		if err != nil {
			return err
		}
		rows.Close()
		return rows.Err()
	}
	err := run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	if err == nil {
		err = run(`SELECT pg_catalog.set_config('search_path', 'pg_catalog', true),
		                  pg_catalog.set_config('jit', 'off', true)`)
	}
	if err == nil {
		err = read()
	}
	if rollback := run("ROLLBACK"); err == nil {
		err = rollback
	}
	return err
}

func readFingerprint(ctx context.Context, q catalog.Querier) (fingerprint, error) {
	rows, _ := q.Query(ctx, fingerprintSQL) // CollectOneRow reports the error
	found, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[fingerprint])
	if err != nil {
		return found, fmt.Errorf("look for changes to the source's catalog: %w", err)
	}
	return found, nil
}

func load[T any](ctx context.Context, q catalog.Querier, sql string) ([]T, error) {
	rows, _ := q.Query(ctx, sql) // CollectRows reports the error
	loaded, err := pgx.CollectRows(rows, pgx.RowTo[T])
	if err != nil {
		return nil, fmt.Errorf("read the source's catalog: %w", err)
	}
	return loaded, nil
}

func (c *Catalog) read(ctx context.Context, q catalog.Querier) (err error) {
	if c.fingerprint, err = readFingerprint(ctx, q); err != nil {
		return err
	}
	times, err := load[time.Time](ctx, q, timeSQL)
	if err != nil {
		return err
	}
	c.Time = times[0]
	if err := c.readRelations(ctx, q); err != nil {
		return err
	}
	if err := c.readRoutines(ctx, q); err != nil {
		return err
	}
	c.parts, err = load[part](ctx, q, partsSQL)
	return err
}

func (c *Catalog) readRelations(ctx context.Context, q catalog.Querier) error {
	snapshots, err := catalog.LoadSnapshots(ctx, q, nil)
	if err != nil {
		return err
	}
	c.Snapshots, c.Tables = map[pgtree.OID]*catalog.Snapshot{}, map[pgtree.OID]*pgtree.Table{}
	c.rowTypes, c.schemasOf = map[pgtree.OID]pgtree.OID{}, map[string][]string{}
	for i := range snapshots {
		if s := &snapshots[i]; !s.Temporary {
			c.Snapshots[s.OID], c.Tables[s.OID], c.rowTypes[s.RowType] = s, c.Identity.Table(s), s.OID
			c.schemasOf[s.Name] = append(c.schemasOf[s.Name], s.Schema)
		}
	}
	if err := c.readLinks(ctx, q); err != nil {
		return err
	}
	descriptions, err := load[description](ctx, q, descriptionsSQL)
	c.descriptions = make(map[pgtree.OID]description, len(descriptions))
	for _, d := range descriptions {
		c.descriptions[d.OID] = d
	}
	return err
}

func (c *Catalog) readRoutines(ctx context.Context, q catalog.Querier) (err error) {
	if c.triggers, err = routine.LoadTriggers(ctx, q, nil); err != nil {
		return err
	}
	definitions, err := routine.LoadDefinitions(ctx, q, nil)
	c.Routines = make(map[pgtree.OID]*routine.Definition, len(definitions))
	c.routinesNamed = map[string][]*routine.Definition{}
	for _, d := range definitions {
		if c.Routines[d.OID] = d; isUsers(d) {
			c.routinesNamed[d.Name] = append(c.routinesNamed[d.Name], d)
		}
	}
	return err
}

// isUsers reports whether a routine lasts, and is neither an extension's nor our own.
func isUsers(d *routine.Definition) bool {
	return d != nil && !d.Extension && d.Schema != captureSchema && !strings.HasPrefix(d.Schema, "pg_temp_")
}

// RoutineName returns what a routine is called as a dependent. Its definition must have
// been read with pg_catalog alone on the search path, which decides how types are spelled.
func RoutineName(database string, d *routine.Definition) string {
	return qualify(database, d.Schema, d.Name) + "(" + d.Signature + ")"
}

func qualify(parts ...string) string {
	var quoted []string
	for _, part := range parts {
		if part != "" {
			quoted = append(quoted, lineage.QuoteName(part))
		}
	}
	return strings.Join(quoted, ".")
}

// Server returns what the IDs of the database's relations start with.
func (c *Catalog) Server() string {
	return fmt.Sprintf("%s/%d/", c.Identity.System, c.Identity.DatabaseOID)
}

// textRunners are the beginnings of the names of extensions' functions that run a query which they get as text.
var textRunners = []string{"dblink", "crosstab", "connectby"}

// AddCalls lists the routines that a dependent calls.
func (c *Catalog) AddCalls(dependent *lineage.Dependent, calls []pgtree.OID) {
	for _, oid := range calls {
		AddCall(dependent, c.Identity.Database, c.Routines[oid])
	}
	dependent.Routines, dependent.Gaps = sortedSet(dependent.Routines), sortedSet(dependent.Gaps)
}

// AddCall adds a routine of a database to those that a dependent calls, or the gap for one that runs a text.
func AddCall(dependent *lineage.Dependent, database string, d *routine.Definition) {
	switch {
	case isUsers(d):
		dependent.Routines = append(dependent.Routines, RoutineName(database, d))
	case d != nil && slices.ContainsFunc(textRunners, func(name string) bool { return strings.HasPrefix(d.Name, name) }):
		dependent.Gaps = append(dependent.Gaps, "function "+d.Name+" reads data that the statement does not show")
	}
}

// IsOfTrigger reports whether a text is that of a statement in a trigger function.
func (c *Catalog) IsOfTrigger(text string) bool {
	if c.triggerTexts == nil {
		c.triggerTexts = routine.Texts{}
		for _, d := range c.Routines {
			if d.IsTrigger() {
				c.triggerTexts.Add(d)
			}
		}
	}
	return c.triggerTexts.Has(text)
}

// SchemasOf returns those that have a relation of a bare name.
func (c *Catalog) SchemasOf(name string) []string { return c.schemasOf[name] }

// Overloads returns the users' routines that have a bare name, sorted.
func (c *Catalog) Overloads(name string) []*routine.Definition { return c.routinesNamed[name] }

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// IsLocked reports whether the server gave up on a statement because another session had locked one of its tables.
func IsLocked(err error) bool {
	var refusal interface{ SQLState() string }
	return errors.As(err, &refusal) && (refusal.SQLState() == "55P03" || refusal.SQLState() == "40P01")
}

// ReasonLocked is the reason for the gap that stands in for what will be bound later.
const ReasonLocked = "another session had locked one of its tables, so it has not been bound yet"
