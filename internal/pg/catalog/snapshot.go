package catalog

import (
	"context"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/lineage"
)

// TablesSQL selects a Snapshot, as jsonb, of each relation whose OID is in $1.
// Null selects all of the users' relations, but for other sessions' temporary
// ones. It reads only catalogs that every role may read, and takes no lock on
// the relations.
const TablesSQL = `
SELECT pg_catalog.jsonb_strip_nulls(pg_catalog.jsonb_build_object(
  'OID', c.oid::int8,
  'Schema', n.nspname,
  'Name', c.relname,
  'Kind', c.relkind,
  'Temporary', c.relpersistence = 't',
  'RowType', c.reltype::int8,
  'Extension', CASE WHEN n.nspname = 'headwater_capture' OR EXISTS (
    SELECT FROM pg_catalog.pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e') THEN true END,
  'Ancestors', CASE WHEN EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid) THEN (
    WITH RECURSIVE ancestor(oid) AS (
      SELECT inhparent FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid
      UNION
      SELECT inhparent FROM pg_catalog.pg_inherits JOIN ancestor ON inhrelid = ancestor.oid)
    SELECT pg_catalog.jsonb_agg(oid::int8 ORDER BY oid) FROM ancestor) END,
  'Columns', (
    SELECT pg_catalog.jsonb_agg(pg_catalog.jsonb_build_object(
             'Attnum', a.attnum, 'Name', a.attname, 'Generated', d.adbin::text) ORDER BY a.attnum)
    FROM pg_catalog.pg_attribute a
    LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum AND a.attgenerated <> ''
    WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped),
  'Root', CASE WHEN c.relispartition THEN pg_catalog.pg_partition_root(c.oid)::oid::int8 END,
  'Children', CASE WHEN c.relhassubclass AND c.relkind <> 'p' THEN (
    WITH RECURSIVE heir(oid) AS (
      SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = c.oid
      UNION
      SELECT inhrelid FROM pg_catalog.pg_inherits JOIN heir ON inhparent = heir.oid)
    SELECT pg_catalog.jsonb_agg(h.oid::int8 ORDER BY h.oid)
    FROM heir JOIN pg_catalog.pg_class h ON h.oid = heir.oid WHERE h.relpersistence <> 't' OR c.relpersistence = 't') END,
  'Definition', rules.definition,
  'InsertDiverted', rules.diverts_insert,
  'UpdateDiverted', rules.diverts_update,
  'AlsoRules', rules.also,
  'Rules', rules.actions,
  'MayKeepRows', CASE WHEN c.relrowsecurity OR rules.on_delete OR triggers.on_deleted_row THEN true END,
  'Foreign', CASE WHEN c.relkind = 'f' THEN (` + foreignSQL + `) END,
  'Defaults', (
    SELECT pg_catalog.jsonb_agg(pg_catalog.jsonb_build_object('Attnum', adnum, 'Calls', refobjid::int8) ORDER BY adnum, refobjid)
    FROM (SELECT adnum, d.tableoid AS class, d.oid AS object FROM pg_catalog.pg_attrdef d
          JOIN pg_catalog.pg_attribute ON attrelid = adrelid AND attnum = adnum AND attgenerated = ''
          WHERE adrelid = c.oid
          UNION ALL
          SELECT attnum, t.tableoid, t.oid FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
          WHERE attrelid = c.oid AND atttypid >= 16384 AND NOT atthasdef AND typdefaultbin IS NOT NULL) d
    JOIN pg_catalog.pg_depend ON classid = d.class AND objid = d.object AND refclassid = 'pg_catalog.pg_proc'::pg_catalog.regclass),
  'Triggers', CASE WHEN c.relhastriggers OR c.relkind = 'p' THEN (
    SELECT pg_catalog.jsonb_agg(` + routine.TriggerSQL + ` ORDER BY tgname, tgrelid)
    FROM (SELECT * FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid
          UNION ALL
          SELECT * FROM pg_catalog.pg_trigger
          WHERE c.relkind = 'p' AND NOT c.relispartition AND tgparentid = 0 AND tgrelid = ANY (ARRAY(
            WITH RECURSIVE part(oid) AS (
              SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = c.oid
              UNION ALL
              SELECT inhrelid FROM pg_catalog.pg_inherits JOIN part ON inhparent = part.oid)
            SELECT oid FROM part))) t
    WHERE NOT tgisinternal AND tgenabled IN ('O', 'A')) END))
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN LATERAL (
  SELECT pg_catalog.min(ev_action::text COLLATE "C") FILTER (WHERE ev_type = '1') AS definition,
         pg_catalog.bool_or(is_instead AND ev_type = '3') AS diverts_insert,
         pg_catalog.bool_or(is_instead AND ev_type = '2') AS diverts_update,
         pg_catalog.bool_or(NOT is_instead AND ev_type IN ('2', '3')) AS also,
         pg_catalog.bool_or(ev_type = '4') AS on_delete,
         pg_catalog.jsonb_agg(pg_catalog.jsonb_build_object('On', ev_type, 'Action', ev_action::text) ORDER BY rulename)
           FILTER (WHERE ev_type <> '1') AS actions
  FROM pg_catalog.pg_rewrite WHERE ev_class = c.oid AND ev_enabled <> 'D') rules
CROSS JOIN LATERAL (
  -- The bits of tgtype: 8 is DELETE, 1 is FOR EACH ROW.
  SELECT pg_catalog.bool_or(tgtype::int & 9 = 9 AND NOT tgisinternal AND tgenabled <> 'D') AS on_deleted_row
  FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid) triggers
WHERE c.oid = ANY (COALESCE($1::oid[], ARRAY(
        SELECT oid FROM pg_catalog.pg_class
        WHERE oid >= 16384 AND NOT pg_catalog.pg_is_other_temp_schema(relnamespace))))
  AND c.relkind IN ('r', 'p', 'f', 'v', 'm')
ORDER BY c.oid`

// A Snapshot is what the catalog said of one relation.
type Snapshot struct {
	OID          pgtree.OID
	Schema, Name string
	// Kind is pg_class.relkind.
	Kind      string
	Temporary bool `json:",omitempty"`
	Columns   []SnapshotColumn
	// Foreign is set for a table of postgres_fdw.
	Foreign *Foreign `json:",omitempty"`
	// Rules are the enabled ones on its writes.
	Rules []Rule `json:",omitempty"`
	// The rest are explained on pgtree.Table.
	RowType        pgtree.OID       `json:",omitempty"`
	Extension      bool             `json:",omitempty"`
	Ancestors      []pgtree.OID     `json:",omitempty"`
	MayKeepRows    bool             `json:",omitempty"`
	Root           pgtree.OID       `json:",omitempty"`
	Children       []pgtree.OID     `json:",omitempty"`
	Definition     string           `json:",omitempty"`
	InsertDiverted bool             `json:",omitempty"`
	UpdateDiverted bool             `json:",omitempty"`
	AlsoRules      bool             `json:",omitempty"`
	Triggers       []pgtree.Trigger `json:",omitempty"`
	Defaults       []pgtree.Default `json:",omitempty"`
}

// IsView reports whether it is a view, materialized or not.
func (s *Snapshot) IsView() bool { return s.Kind == "v" || s.Kind == "m" }

// A Rule is pg_rewrite's ev_type and ev_action.
type Rule struct{ On, Action string }

// RuleTargets returns the relations to which its rules write values after a statement of one sort.
func (s *Snapshot) RuleTargets(after pgtree.Command) (targets []pgtree.OID) {
	events := map[string]pgtree.Command{"2": pgtree.Update, "3": pgtree.Insert, "4": pgtree.Delete}
	for _, rule := range s.Rules {
		actions, err := pgtree.Parse(rule.Action)
		if err != nil || events[rule.On] != after {
			continue
		}
		for _, action := range actions.Queries() {
			if statement := action.Statement(); statement.Result != 0 && statement.Command != pgtree.Delete {
				targets = append(targets, statement.Result)
			}
		}
	}
	return targets
}

// A SnapshotColumn is one live column.
type SnapshotColumn struct {
	Attnum int
	Name   string
	// Generated is the tree of a generated column's expression.
	Generated string `json:",omitempty"`
}

func (c SnapshotColumn) id() lineage.ID { return lineage.ID(strconv.Itoa(c.Attnum)) }

// Table returns a snapshot in the form that lowering takes. Its namespace is
// left to the event.
func (i Identity) Table(s *Snapshot) *pgtree.Table {
	table := &pgtree.Table{
		Relation: lineage.Relation{
			Catalog: i.Database, Database: s.Schema, Name: s.Name, ID: i.ID(s.OID),
			Kind: lineage.Table, Temporary: s.Temporary, Columns: make([]lineage.Column, len(s.Columns)),
		},
		Root: s.Root, Children: s.Children, Definition: s.Definition, Triggers: s.Triggers, Defaults: s.Defaults,
		InsertDiverted: s.InsertDiverted, UpdateDiverted: s.UpdateDiverted, AlsoRules: s.AlsoRules,
		RowType: s.RowType, Extension: s.Extension, Ancestors: s.Ancestors, MayKeepRows: s.MayKeepRows,
	}
	if s.IsView() {
		table.Relation.Kind = lineage.View
	}
	for position, column := range s.Columns {
		table.Relation.Columns[position] = lineage.Column{Name: column.Name, ID: column.id()}
		if column.Generated != "" {
			if table.Generated == nil {
				table.Generated = map[int]string{}
			}
			table.Generated[column.Attnum] = column.Generated
		}
	}
	return table
}

func load[T any](ctx context.Context, q Querier, sql string, oids []pgtree.OID) ([]T, error) {
	var numbers []uint32
	if oids != nil {
		numbers = make([]uint32, len(oids))
	}
	for i, oid := range oids {
		numbers[i] = uint32(oid)
	}
	rows, _ := q.Query(ctx, sql, numbers) // CollectRows reports the error
	loaded, err := pgx.CollectRows(rows, pgx.RowTo[T])
	if err != nil {
		return nil, fmt.Errorf("read the source's catalog: %w", err)
	}
	return loaded, nil
}

// LoadSnapshots runs TablesSQL. A nil oids means all.
func LoadSnapshots(ctx context.Context, q Querier, oids []pgtree.OID) ([]Snapshot, error) {
	return load[Snapshot](ctx, q, TablesSQL, oids)
}

// Load loads all the relations of q's database.
func Load(ctx context.Context, q Querier, identity Identity) (*pgtree.MapCatalog, error) {
	snapshots, err := LoadSnapshots(ctx, q, nil)
	if err != nil {
		return nil, err
	}
	catalog := &pgtree.MapCatalog{Tables: make(map[pgtree.OID]*pgtree.Table, len(snapshots))}
	for i := range snapshots {
		catalog.Tables[snapshots[i].OID] = identity.Table(&snapshots[i])
	}
	return catalog, nil
}
