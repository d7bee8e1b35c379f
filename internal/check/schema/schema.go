// Package schema reads a database's schema from its catalog, as statements that
// build it again. pg_dump locks each table, and so refuses a role with no grants,
// whereas anyone may read the catalog.
package schema

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"
	"text/template"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/binder"
)

// A Schema is all of a database but its rows.
type Schema struct {
	Database, Owner string
	// Version is the server's major version.
	Version int
	// Roles are those of the whole server, less the predefined ones.
	Roles []Role
	// Objects are in an order in which most can be made. Within a Stage, the rest
	// can be made by trying again.
	Objects []Object
	// EmptyTables have never held a row, or were truncated. They are named as "schema.table".
	EmptyTables map[string]bool
}

// A Role has what decides how its statements are bound and planned.
type Role struct {
	Name                                 string
	Superuser, Inherit, BypassRLS, Login bool
}

// A Stage is a group of objects that need nothing of a later one.
type Stage int

// The stages, in order.
const (
	// Foundations are schemas, extensions, publications, and what roles are members of.
	Foundations Stage = iota
	// Definitions are the types, routines and relations, and all that belongs to them.
	Definitions
	// Access is who owns each object, and who may use it.
	Access
	// EventTriggers come last, or they would fire for the rest.
	EventTriggers
)

// An Object is one thing that a database holds, or one fact about it.
type Object struct {
	Stage Stage
	// Kind is in words: "table", "index".
	Kind string
	// Name is as SQL would write it.
	Name string
	// SQL makes it. It is empty for what can never be copied.
	SQL string
	// StandIn makes something that binds alike, for where SQL fails.
	StandIn string
	// Privileged says that SQL needs a superuser. It then evaluates no expression.
	Privileged bool
	// Detail says that it only describes another object, and is not missed without that one.
	Detail bool
	// About holds what names the objects that it rests on, if SQL does not.
	About string
}

// A section is a query in sql/. Its rows are an Object's Kind, Name, SQL and StandIn.
type section struct {
	name               string
	stage              Stage
	privileged, detail bool
}

var sections = []section{
	{name: "memberships", stage: Foundations, privileged: true, detail: true},
	{name: "system collations", stage: Foundations, privileged: true, detail: true},
	{name: "schemas", stage: Foundations},
	{name: "extensions", stage: Foundations},
	{name: "wrappers", stage: Foundations, privileged: true},
	{name: "publications", stage: Foundations, privileged: true},

	{name: "collations", stage: Definitions},
	{name: "types", stage: Definitions},
	{name: "sequences", stage: Definitions},
	{name: "routines", stage: Definitions},
	{name: "aggregates", stage: Definitions},
	{name: "operators", stage: Definitions},
	{name: "operator classes", stage: Definitions, privileged: true},
	{name: "text search", stage: Definitions},
	{name: "servers", stage: Definitions},
	{name: "tables", stage: Definitions},
	{name: "hierarchy", stage: Definitions},
	{name: "constraints", stage: Definitions},
	{name: "indexes", stage: Definitions},
	{name: "views", stage: Definitions},
	{name: "foreign keys", stage: Definitions},
	{name: "table options", stage: Definitions},
	{name: "behaviour", stage: Definitions},
	{name: "published tables", stage: Definitions},

	{name: "catalog flags", stage: Access, privileged: true},
	{name: "owners", stage: Access, privileged: true, detail: true},
	{name: "grants", stage: Access, privileged: true, detail: true},
	{name: "settings", stage: Access, privileged: true, detail: true},
	{name: "comments", stage: Access, privileged: true, detail: true},

	{name: "event triggers", stage: EventTriggers, privileged: true},
}

//go:embed sql/*.sql
var files embed.FS

var queries = template.Must(template.ParseFS(files, "sql/*.sql"))

const (
	// readAttempts allows for a migration that holds a lock for a while.
	readAttempts = 3
	// viewsPerQuery bounds the locks held at once. Printing a view locks its tables,
	// and the server's table of locks is shared with everyone else's work.
	viewsPerQuery = 100
)

// With only pg_catalog on the path, the server qualifies every name that it prints.
const begin = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL search_path = ''; SET LOCAL lock_timeout = '3s'; SET LOCAL jit = off;
SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
SET LOCAL standard_conforming_strings = on; SET LOCAL quote_all_identifiers = off; SAVEPOINT unlocked`

// Read reads the schema of conn's database in one snapshot. It needs no privilege,
// writes nothing, and works on a standby and through a pooler.
func Read(ctx context.Context, conn *pgx.Conn) (*Schema, error) {
	for attempt := 1; ; attempt++ {
		r := reader{conn: conn}
		err := r.read(ctx)
		if rollback := conn.PgConn().Exec(ctx, "ROLLBACK").Close(); err == nil {
			err = rollback
		}
		if err == nil {
			return &r.schema, nil
		}
		if !metConcurrentDDL(err) {
			return nil, fmt.Errorf("read the schema: %w", err)
		}
		if attempt == readAttempts {
			return nil, fmt.Errorf("the schema is locked or being changed, so try again later: %w", err)
		}
	}
}

var errDroppedMeanwhile = errors.New("an object was dropped while it was read")

func metConcurrentDDL(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		const lockNotAvailable, recoveryConflict, cacheLookupFailed = "55P03", "40001", "XX000"
		return failure.Code == lockNotAvailable || failure.Code == recoveryConflict || failure.Code == cacheLookupFailed
	}
	return errors.Is(err, errDroppedMeanwhile)
}

type reader struct {
	conn   *pgx.Conn
	schema Schema
}

// queryArguments are what the templates in sql/ may use.
type queryArguments struct {
	Version int
	// The views are read in Parts, of which this is one.
	Part, Parts int
}

func (r *reader) query(ctx context.Context, name string, arguments queryArguments) (pgx.Rows, error) {
	var sql strings.Builder
	if err := queries.ExecuteTemplate(&sql, name, arguments); err != nil {
		return nil, err
	}
	return r.conn.Query(ctx, sql.String()+binder.OwnMark, pgx.QueryExecModeExec)
}

func (r *reader) read(ctx context.Context) error {
	if err := r.conn.PgConn().Exec(ctx, begin).Close(); err != nil {
		return err
	}
	views, err := r.readDatabase(ctx)
	if err != nil {
		return err
	}
	for _, s := range sections {
		arguments := queryArguments{Version: r.schema.Version, Parts: 1}
		if s.name == "views" {
			arguments.Parts += views / viewsPerQuery
		}
		for ; arguments.Part < arguments.Parts; arguments.Part++ {
			if err := r.readSection(ctx, s, arguments); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return r.readUncopyable(ctx)
}

func (r *reader) readDatabase(ctx context.Context) (views int, err error) {
	s := &r.schema
	rows, err := r.query(ctx, "database", queryArguments{})
	if err != nil {
		return 0, err
	}
	var empty []string
	columns := []any{&s.Database, &s.Owner, &s.Version, &views, &empty}
	if _, err := pgx.ForEachRow(rows, columns, func() error { return nil }); err != nil {
		return 0, err
	}
	s.EmptyTables = make(map[string]bool, len(empty))
	for _, name := range empty {
		s.EmptyTables[name] = true
	}
	if rows, err = r.query(ctx, "roles", queryArguments{}); err != nil {
		return 0, err
	}
	s.Roles, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Role])
	return views, err
}

func (r *reader) readSection(ctx context.Context, s section, arguments queryArguments) error {
	rows, err := r.query(ctx, s.name, arguments)
	if err != nil {
		return err
	}
	object := Object{Stage: s.stage, Privileged: s.privileged, Detail: s.detail}
	var sql *string
	_, err = pgx.ForEachRow(rows, []any{&object.Kind, &object.Name, &sql, &object.StandIn}, func() error {
		// The functions that print definitions see past the snapshot, and give null for what is gone.
		if sql == nil {
			return errDroppedMeanwhile
		}
		object.SQL = *sql
		r.schema.Objects = append(r.schema.Objects, object)
		return nil
	})
	if err != nil {
		return err
	}
	return r.conn.PgConn().Exec(ctx, "ROLLBACK TO unlocked").Close()
}

func (r *reader) readUncopyable(ctx context.Context) error {
	rows, err := r.query(ctx, "uncopyable", queryArguments{Version: r.schema.Version})
	if err != nil {
		return err
	}
	var object Object
	_, err = pgx.ForEachRow(rows, []any{&object.Kind, &object.Name, &object.About}, func() error {
		r.schema.Objects = append(r.schema.Objects, object)
		return nil
	})
	return err
}
