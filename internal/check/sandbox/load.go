package sandbox

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/check/schema"
	"headwater/internal/pg/sqltext"
)

// A Lack is something of the original that the copy does not have, or has only in outline.
type Lack struct {
	Kind, Name string
	// Text names what it rests on. It may hold literals.
	Text   string
	Reason string
}

const (
	// objectsPerBatch go in one transaction, which holds a few locks for each.
	objectsPerBatch = 50
	maxLoaders      = 4
)

// Load builds a schema in the sandbox, and returns what it could not build. The
// schema is no more trusted than a change, since a change may have made it.
func (b *Sandbox) Load(ctx context.Context, s *schema.Schema) ([]Lack, error) {
	l := loader{Sandbox: b}
	defer l.close(ctx)
	if err := l.load(ctx, s); err != nil {
		return nil, fmt.Errorf("build the copy of the schema: %w", err)
	}
	return l.lacks, nil
}

type loader struct {
	*Sandbox
	workers []*pgx.Conn
	lacks   []Lack
}

// A failure is an object that could not be made yet.
type failure struct {
	schema.Object
	err error
}

func (l *loader) close(ctx context.Context) {
	for _, conn := range l.workers {
		_ = conn.Close(ctx)
	}
}

func (l *loader) load(ctx context.Context, s *schema.Schema) error {
	config := l.WorkerConfig()
	config.RuntimeParams["search_path"] = ""
	config.RuntimeParams["check_function_bodies"] = "off"
	config.RuntimeParams["client_min_messages"] = "error"
	for range min(maxLoaders, runtime.GOMAXPROCS(0), 1+len(s.Objects)/(4*objectsPerBatch)) {
		conn, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			return err
		}
		l.workers = append(l.workers, conn)
	}
	if err := run(ctx, l.admin, "DROP SCHEMA public"); err != nil {
		return err
	}
	// Until the real owners are set, the worker must be able to add to these.
	handOver := fmt.Sprintf(`UPDATE pg_publication SET pubowner = '%[1]s'::regrole;
		UPDATE pg_foreign_data_wrapper SET fdwowner = '%[1]s'::regrole`, l.worker)
	objects := slices.Concat(s.Objects, superusersMemberships(s.Roles))
	for stage := schema.Foundations; stage <= schema.EventTriggers; stage++ {
		var ofStage []schema.Object
		for _, object := range objects {
			if object.Stage == stage {
				ofStage = append(ofStage, object)
			}
		}
		if err := l.loadStage(ctx, ofStage); err != nil {
			return err
		}
		if stage == schema.Foundations {
			if err := run(ctx, l.admin, handOver); err != nil {
				return err
			}
		}
	}
	return nil
}

// superusersMemberships let what a superuser owns, such as a view, reach as far as it did.
// The server refuses those that would make a circle.
func superusersMemberships(roles []schema.Role) []schema.Object {
	var grants []schema.Object
	for _, member := range roles {
		for _, group := range roles {
			if member.Superuser && !group.Superuser {
				sql := fmt.Sprintf("GRANT %s TO %s", quote(group.Name), quote(member.Name))
				grants = append(grants, schema.Object{Stage: schema.Access, SQL: sql, Privileged: true, Detail: true})
			}
		}
	}
	return grants
}

// loadStage needs no graph of dependencies: it tries again what failed, until nothing more loads.
func (l *loader) loadStage(ctx context.Context, objects []schema.Object) error {
	failures, err := l.firstAttempt(ctx, objects)
	if err != nil {
		return err
	}
	// What fails for want of another object may yet load, once that one has its stand-in.
	const undefinedSomething = "42"
	lacksNothingElse := func(f failure) bool {
		return !hasCode(f.err, undefinedSomething) || hasCode(f.err, insufficientPrivilege, undefinedObject)
	}
	for _, takesStandIn := range []func(failure) bool{lacksNothingElse, func(failure) bool { return true }, nil} {
		if failures, err = l.retry(ctx, failures); err != nil {
			return err
		}
		for i, f := range failures {
			if takesStandIn != nil && f.StandIn != "" && takesStandIn(f) {
				l.lack(f)
				failures[i].Object = schema.Object{SQL: f.StandIn, Detail: true}
			}
		}
	}
	for _, f := range failures {
		if !f.Detail {
			l.lack(f)
		}
	}
	return nil
}

func (l *loader) lack(f failure) {
	reason := f.err.Error()
	if refusal, ok := errors.AsType[*pgconn.PgError](f.err); ok {
		reason = l.Original(refusal.Message)
	}
	l.lacks = append(l.lacks, Lack{Kind: f.Kind, Name: f.Name, Text: f.SQL, Reason: reason})
}

// independentKinds may be made in any order among themselves, and so by several sessions at once.
var independentKinds = []string{"table", "constraint", "index", "default of"}

func (l *loader) firstAttempt(ctx context.Context, objects []schema.Object) (failures []failure, err error) {
	var translated []schema.Object
	for _, object := range objects {
		if object.SQL == "" && !object.Detail {
			l.lacks = append(l.lacks, Lack{Kind: object.Kind, Name: object.Name, Text: object.About,
				Reason: "none is ever copied"})
			continue
		}
		if object.SQL, err = l.translate(ctx, object.SQL); err != nil {
			return nil, err
		}
		translated = append(translated, object)
	}
	for len(translated) > 0 {
		first := translated[0]
		end := slices.IndexFunc(translated, func(o schema.Object) bool {
			return o.Kind != first.Kind || o.Privileged != first.Privileged
		})
		if end < 0 {
			end = len(translated)
		}
		conns := l.workers[:1]
		if first.Privileged {
			conns = []*pgx.Conn{l.admin}
		} else if slices.Contains(independentKinds, first.Kind) {
			conns = l.workers
		}
		failed, err := l.createAll(ctx, conns, translated[:end])
		if err != nil {
			return nil, err
		}
		failures, translated = append(failures, failed...), translated[end:]
	}
	return failures, nil
}

// createAll gives each connection an equal share.
func (l *loader) createAll(ctx context.Context, conns []*pgx.Conn, objects []schema.Object) ([]failure, error) {
	failures, errs := make([][]failure, len(conns)), make([]error, len(conns))
	var group sync.WaitGroup
	for i, conn := range conns {
		share := objects[i*len(objects)/len(conns) : (i+1)*len(objects)/len(conns)]
		group.Go(func() {
			for batch := range slices.Chunk(share, objectsPerBatch) {
				var failed []failure
				if failed, errs[i] = l.createBatch(ctx, conn, batch); errs[i] != nil {
					return
				}
				failures[i] = append(failures[i], failed...)
			}
		})
	}
	group.Wait()
	return slices.Concat(failures...), errors.Join(errs...)
}

// createBatch halves a batch that fails, until it has found the objects that do.
func (l *loader) createBatch(ctx context.Context, conn *pgx.Conn, batch []schema.Object) ([]failure, error) {
	var sql strings.Builder
	for _, object := range batch {
		sql.WriteString(object.SQL + "\n;")
	}
	err := run(ctx, conn, sql.String())
	if len(batch) == 1 && batch[0].Kind == "extension" && hasCode(err, insufficientPrivilege) {
		err = createExtension(ctx, conn, sqltext.NewCursor(batch[0].SQL))
	}
	switch {
	case err == nil:
		return nil, nil
	case conn.IsClosed() || !hasCode(err, ""):
		return nil, err
	case len(batch) == 1:
		return []failure{{batch[0], err}}, nil
	}
	first, err := l.createBatch(ctx, conn, batch[:len(batch)/2])
	if err != nil {
		return nil, err
	}
	second, err := l.createBatch(ctx, conn, batch[len(batch)/2:])
	return append(first, second...), err
}

func (l *loader) retry(ctx context.Context, failures []failure) ([]failure, error) {
	for len(failures) > 0 {
		var remaining []failure
		for _, f := range failures {
			conn := l.workers[0]
			if f.Privileged {
				conn = l.admin
			}
			failed, err := l.createBatch(ctx, conn, []schema.Object{f.Object})
			if err != nil {
				return nil, err
			}
			remaining = append(remaining, failed...)
		}
		if len(remaining) == len(failures) {
			return remaining, nil
		}
		failures = remaining
	}
	return nil, nil
}

// createExtension has a superuser carry out a CREATE EXTENSION, in its default version.
func createExtension(ctx context.Context, conn *pgx.Conn, statement *sqltext.Cursor) error {
	statement.Take("create", "extension")
	statement.Take("if", "not", "exists")
	name, target := statement.Name(), ""
	if statement.Find("schema") {
		target = statement.Name()
	}
	const sql = `SELECT pg_catalog.headwater_create_extension($1, COALESCE(NULLIF($2, ''), current_schema()::text)::name)`
	return conn.PgConn().ExecParams(ctx, sql, [][]byte{[]byte(name), []byte(target)}, nil, nil, nil).Read().Err
}
