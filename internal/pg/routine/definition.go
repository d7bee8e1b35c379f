// Package routine reads the bodies of SQL and PL/pgSQL routines, and DO blocks.
//
// It works in three steps. Parse finds the statements of a body, and needs no
// server. A Binder has a server bind each of them, which says what the routine
// uses. Summary then says where each variable's value comes from, in the form
// that pgtree applies at each call. A Library does all three on demand.
package routine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// The languages whose bodies can be read.
const (
	SQL     = "sql"
	PLpgSQL = "plpgsql"
)

// A Definition is what the catalog says of one function, procedure or aggregate.
type Definition struct {
	OID          pgtree.OID
	Schema, Name string
	// Signature lists the types of its input arguments, as in "integer, text".
	Signature string `json:",omitempty"`
	// Kind is pg_proc.prokind: f, p, a or w.
	Kind     string
	Language string
	// Source is the body's text. A body in SQL's standard form has Atomic, its tree, instead.
	Source string `json:",omitempty"`
	Atomic string `json:",omitempty"`
	// Library is the file that holds a compiled function.
	Library   string     `json:",omitempty"`
	Arguments []Argument `json:",omitempty"`
	// Defaults is the tree of the default values of its last input arguments.
	Defaults   string `json:",omitempty"`
	Returns    uint32
	ReturnsSet bool `json:",omitempty"`
	Immutable  bool `json:",omitempty"`
	// Parts are the functions of which an aggregate is made.
	Parts []pgtree.OID `json:",omitempty"`
	// SearchPath is that of its SET clause, or empty.
	SearchPath string `json:",omitempty"`
	// VariableConflict is the plpgsql.variable_conflict under which it is compiled, or empty.
	VariableConflict string `json:",omitempty"`
	SecurityDefiner  bool   `json:",omitempty"`
	Owner            string `json:",omitempty"`
	// Extension says that it belongs to one.
	Extension bool `json:",omitempty"`
}

// An Argument is one argument of a routine, or one column of its RETURNS TABLE.
type Argument struct {
	Name string `json:",omitempty"`
	Type uint32
	// Mode is as in pg_proc.proargmodes: i, o, b for INOUT, v for VARIADIC, t for TABLE.
	Mode string
}

func (a Argument) isInput() bool  { return a.Mode != "o" && a.Mode != "t" }
func (a Argument) isOutput() bool { return a.Mode == "o" || a.Mode == "b" || a.Mode == "t" }

// IsTrigger reports whether only a table's trigger can call it.
func (d *Definition) IsTrigger() bool { return d.Returns == triggerType }

// IsCompiled reports whether it is written in C, or is built in under another name.
func (d *Definition) IsCompiled() bool { return d.Language == "c" || d.Language == "internal" }

// Label names it for a person, as in public.total(integer).
func (d *Definition) Label() string {
	if d.OID == 0 {
		return d.Name
	}
	return d.Schema + "." + d.Name + "(" + d.Signature + ")"
}

// Version changes when its text does, or the settings under which that is read.
// A dump and restore keeps it, but for a body in the standard form.
func (d *Definition) Version() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q %q", d.Language, d.Source, d.Atomic, d.SearchPath, d.Signature)
	for _, argument := range d.Arguments {
		fmt.Fprintf(hash, " %q %q", argument.Name, argument.Mode)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Anonymous returns a DO block as a routine, or a CALL as one that only makes that call.
func Anonymous(sql string) (*Definition, bool) {
	c := sqltext.NewCursor(sql)
	if c.At("call") {
		return &Definition{Name: "CALL", Kind: "p", Language: SQL, Source: sql, Returns: voidType}, true
	}
	if !c.Take("do") {
		return nil, false
	}
	block := &Definition{Name: "DO", Kind: "p", Language: PLpgSQL, Returns: voidType}
	for !c.Done() {
		if c.Take("language") {
			block.Language = c.Name()
		} else {
			block.Source = c.Next().Value()
		}
	}
	return block, true
}

// DefinitionsSQL selects a Definition, as jsonb, of each routine whose OID is in
// $1. Null selects all that initdb did not make. Every role may run it.
const DefinitionsSQL = `
SELECT pg_catalog.jsonb_strip_nulls(pg_catalog.jsonb_build_object(
  'OID', p.oid::int8, 'Schema', n.nspname, 'Name', p.proname, 'Kind', p.prokind, 'Language', l.lanname,
  'Signature', pg_catalog.oidvectortypes(p.proargtypes),
  'Source', p.prosrc, 'Atomic', p.prosqlbody::text, 'Library', p.probin, 'Defaults', p.proargdefaults::text,
  'Arguments', (
    SELECT pg_catalog.jsonb_agg(pg_catalog.jsonb_build_object(
             'Name', p.proargnames[a.n], 'Type', a.type::int8, 'Mode', COALESCE(p.proargmodes[a.n], 'i')) ORDER BY a.n)
    FROM pg_catalog.unnest(COALESCE(p.proallargtypes, p.proargtypes::oid[])) WITH ORDINALITY a(type, n)),
  'Returns', p.prorettype::int8, 'ReturnsSet', p.proretset, 'Immutable', p.provolatile = 'i',
  'Parts', CASE WHEN p.prokind = 'a' THEN (
    SELECT pg_catalog.jsonb_agg(refobjid::int8 ORDER BY refobjid) FROM pg_catalog.pg_depend
    WHERE classid = p.tableoid AND objid = p.oid AND refclassid = p.tableoid) END,
  'SearchPath', (
    SELECT pg_catalog.substr(s, 13) FROM pg_catalog.unnest(p.proconfig) s
    WHERE pg_catalog.starts_with(s, 'search_path=')),
  'VariableConflict', COALESCE(
    (SELECT pg_catalog.split_part(s, '=', 2) FROM pg_catalog.unnest(p.proconfig) s
     WHERE pg_catalog.starts_with(s, 'plpgsql.variable_conflict=')),
    NULLIF(pg_catalog.current_setting('plpgsql.variable_conflict', true), 'error')),
  'SecurityDefiner', p.prosecdef, 'Owner', pg_catalog.pg_get_userbyid(p.proowner),
  'Extension', EXISTS (
    SELECT FROM pg_catalog.pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e')))
FROM pg_catalog.pg_proc p
JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
JOIN pg_catalog.pg_language l ON l.oid = p.prolang
WHERE p.oid = ANY (COALESCE($1::oid[], ARRAY(SELECT oid FROM pg_catalog.pg_proc WHERE oid >= 16384)))
ORDER BY p.oid`

// TriggerSQL is the jsonb of a pgtree.Trigger, made from a row of pg_trigger named t.
// The bits of tgtype: 1 is FOR EACH ROW, 2 BEFORE, 4 INSERT, 8 DELETE, 16 UPDATE, 32 TRUNCATE, 64 INSTEAD OF.
const TriggerSQL = `pg_catalog.jsonb_build_object(
  'OID', t.oid::int8, 'Name', t.tgname, 'Table', t.tgrelid::int8, 'Function', t.tgfoid::int8,
  'Insert', t.tgtype::int & 4 <> 0, 'Delete', t.tgtype::int & 8 <> 0,
  'Update', t.tgtype::int & 16 <> 0, 'Truncate', t.tgtype::int & 32 <> 0,
  'PerStatement', t.tgtype::int & 1 = 0, 'After', t.tgtype::int & 66 = 0, 'Instead', t.tgtype::int & 64 <> 0,
  'Columns', NULLIF(pg_catalog.to_jsonb(t.tgattr::int2[]), '[]'), 'When', t.tgqual::text,
  'OldTable', t.tgoldtable, 'NewTable', t.tgnewtable,
  'Arguments', CASE WHEN t.tgnargs > 0 THEN (
    SELECT pg_catalog.jsonb_agg(pg_catalog.convert_from(
             pg_catalog.decode(a.hex[1], 'hex'), pg_catalog.getdatabaseencoding()) ORDER BY a.n)
    FROM pg_catalog.regexp_matches(pg_catalog.encode(t.tgargs, 'hex'), '((?:[1-9a-f].|0[1-9a-f])*)00', 'g')
         WITH ORDINALITY a(hex, n)) END)`

const triggersSQL = `
SELECT ` + TriggerSQL + ` FROM pg_catalog.pg_trigger t
WHERE ($1::oid[] IS NULL OR t.tgrelid = ANY ($1)) AND NOT t.tgisinternal AND t.tgparentid = 0
ORDER BY t.tgrelid, t.tgname`

// A Querier reads the catalog.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// LoadDefinitions runs DefinitionsSQL. A nil oids means all.
func LoadDefinitions(ctx context.Context, q Querier, oids []pgtree.OID) ([]*Definition, error) {
	return load[*Definition](ctx, q, DefinitionsSQL, numbers(oids))
}

// LoadTriggers returns the triggers that users made on the given tables, disabled
// ones too, but not the copies that partitions have of their parents'. A nil tables means all.
func LoadTriggers(ctx context.Context, q Querier, tables []pgtree.OID) ([]pgtree.Trigger, error) {
	return load[pgtree.Trigger](ctx, q, triggersSQL, numbers(tables))
}

// load runs a query of one column.
func load[T any](ctx context.Context, q Querier, sql string, args ...any) ([]T, error) {
	rows, err := q.Query(ctx, sql, args...)
	if err != nil {
		return nil, fmt.Errorf("read the source's catalog: %w", err)
	}
	loaded, err := pgx.CollectRows(rows, pgx.RowTo[T])
	if err != nil {
		return nil, fmt.Errorf("read the source's catalog: %w", err)
	}
	return loaded, nil
}

func numbers(oids []pgtree.OID) []uint32 {
	if oids == nil {
		return nil
	}
	plain := make([]uint32, len(oids))
	for i, oid := range oids {
		plain[i] = uint32(oid)
	}
	return plain
}
