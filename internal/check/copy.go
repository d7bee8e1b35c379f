package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/answer/gate"
	"headwater/internal/check/migration"
	"headwater/internal/check/sandbox"
	"headwater/internal/check/schema"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
)

// originals are what was read from the databases of a request.
type originals struct {
	// original is the schema before the change. With schema files, it has only a name and roles.
	original *schema.Schema
	// changed is that of Request.After, or nil.
	changed *schema.Schema
	// reading is nil where there is no database to read statements from.
	reading *statistics.Reading
	// scans are those of the source's tables, where its statistics may hide a reader.
	scans []statistics.Scanned
	scope gate.Scope
}

// A database that is built from files has these names, unless it is given another.
const (
	defaultDatabase = "postgres"
	defaultOwner    = "postgres"
)

func (r *rehearsal) readDatabases(ctx context.Context) error {
	r.original = &schema.Schema{Database: defaultDatabase, Owner: cmp.Or(r.As, defaultOwner)}
	r.original.Roles = []schema.Role{{Name: r.original.Owner, Inherit: true, Superuser: r.As == ""}}
	err := reading(ctx, "--source", r.Source, func(conn *pgx.Conn, identity catalog.Identity) (err error) {
		r.scope = gate.Scope{Namespace: catalog.Namespace(&conn.Config().Config), Database: identity.Database}
		r.original.Database, r.original.Version = identity.Database, identity.Version
		if statistics.Merges(identity.Version) {
			if r.scans, err = statistics.ReadScans(ctx, marking{conn}); err != nil {
				return err
			}
		}
		// The statistics come first, so that the queries which read the schema evict nothing unseen.
		if r.reading, err = statistics.Read(ctx, marking{conn}); err == nil && r.Schema == nil && r.Before == "" {
			r.original, err = schema.Read(ctx, conn)
		}
		return err
	})
	err = cmp.Or(err, reading(ctx, "--before", r.Before, func(conn *pgx.Conn, _ catalog.Identity) (err error) {
		if r.Source == "" {
			if r.reading, err = statistics.Read(ctx, marking{conn}); err != nil {
				return err
			}
		}
		r.original, err = schema.Read(ctx, conn)
		return err
	}))
	err = cmp.Or(err, reading(ctx, "--after", r.After, func(conn *pgx.Conn, _ catalog.Identity) (err error) {
		r.changed, err = schema.Read(ctx, conn)
		return err
	}))
	r.scope.Namespace = cmp.Or(r.Namespace, r.scope.Namespace)
	r.scope.Database = cmp.Or(r.Database, r.scope.Database)
	return err
}

// marking is a connection whose queries the next check will not take for a user's.
type marking struct{ *pgx.Conn }

func (m marking) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return m.Conn.Query(ctx, sql+"\n"+binder.OwnMark, args...)
}

const connectTimeout = 30 * time.Second

func parseDSN(flag, dsn string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil { // The parser's error may quote a password.
		return nil, fmt.Errorf("%s is not a valid connection string: expected postgres://user@host:port/database", flag)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // It leaves no statement behind a pooler.
	return config, nil
}

// reading calls read with a connection to a database, unless its address is empty.
func reading(ctx context.Context, flag, dsn string, read func(*pgx.Conn, catalog.Identity) error) error {
	if dsn == "" {
		return nil
	}
	config, err := parseDSN(flag, dsn)
	if err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	defer func() { _ = conn.Close(ctx) }()
	identity, err := catalog.Identify(ctx, conn)
	if err == nil {
		err = read(conn, identity)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	return nil
}

// inSandbox calls work with a copy of a schema, which is gone afterwards.
func (r *rehearsal) inSandbox(
	ctx context.Context, server *sandbox.Server, s *schema.Schema, work func(*sandbox.Sandbox) error,
) (err error) {
	box, err := server.Open(ctx, s)
	if err != nil {
		return err
	}
	defer func() {
		serverGoesOn := r.Server != nil || r.changed != nil && s != r.changed
		err = errors.Join(err, box.Close(serverGoesOn))
	}()
	if len(s.Objects) > 0 {
		lacks, err := box.Load(ctx, s)
		if err != nil {
			return err
		}
		r.lacks = append(r.lacks, lacks...)
		slog.Debug("built the copy", "lacks", len(lacks))
	}
	return work(box)
}

const syntaxError = "42601"

// runSchemaFiles builds the schema from a dump or from earlier migrations. What fails there, the copy lacks.
func (r *rehearsal) runSchemaFiles(ctx context.Context, box *sandbox.Sandbox) error {
	if r.Schema == nil {
		return nil
	}
	for _, step := range stepsOf(r.Schema) {
		if step.NotSQL != "" {
			r.lacks = append(r.lacks, lackOf(step, "it is "+step.NotSQL))
		}
	}
	var failure error
	options := sandbox.ApplyOptions{As: r.original.Owner, MakeRoles: true}
	options.Done = func(_ *pgx.Conn, step migration.Step, err error) bool {
		if err == nil {
			return true
		}
		failure = fmt.Errorf("%s:%d: %s", step.File, lineOf(step, err), messageOf(box, err))
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code == syntaxError {
			return false
		}
		if !buildsNothing(step) {
			r.lacks = append(r.lacks, lackOf(step, messageOf(box, err)))
		}
		return true
	}
	finished, err := box.Apply(ctx, r.Schema, options)
	if err == nil && !finished {
		err = fmt.Errorf("--schema, on PostgreSQL %d: %w", box.Version(), failure)
	}
	return err
}

// buildsNothing reports whether a statement is about rows, a session or a remark, and so leaves the schema as it is.
func buildsNothing(step migration.Step) bool {
	c := sqltext.NewCursor(step.Text)
	return c.Peek().IsAny("set", "reset", "comment", "insert", "update", "delete", "copy", "analyze", "vacuum") ||
		c.At("alter", "publication") && c.Has("owner", "to") || c.At("create", "database") || c.At("alter", "database") ||
		c.At("alter", "role") || c.At("security", "label")
}

// lackOf names what a statement makes, as far as its first words show.
func lackOf(step migration.Step, reason string) sandbox.Lack {
	lack := sandbox.Lack{Kind: "statement", Text: step.Text,
		Reason: fmt.Sprintf("%s:%d: %s", step.File, step.Line, reason)}
	c := sqltext.NewCursor(step.Text)
	if c.TakeAny("create", "alter") {
		c.Until("table", "view", "function", "procedure", "type", "domain", "sequence", "extension", "publication",
			"index", "trigger", "policy", "schema", "subscription")
		if kind := c.Name(); kind != "" {
			c.Take("if", "not", "exists")
			c.Take("only")
			lack.Kind, lack.Name = kind, qualified(c.Names(".")...)
		}
	}
	return lack
}

func stepsOf(scripts []migration.Script) (steps []migration.Step) {
	for _, script := range scripts {
		steps = append(steps, script.Steps...)
	}
	return steps
}
