// Package check rehearses a change to a PostgreSQL database, and says what it breaks.
//
// It interprets no DDL. Given ALTER TABLE ticket DROP COLUMN state, it
//
//  1. builds the schema, without rows, on a throwaway server (schema, sandbox);
//  2. has that server bind and plan every known statement and routine (trial);
//  3. has it run the change (migration, sandbox);
//  4. tries them all again, and finds that SELECT state FROM ticket now fails;
//  5. compares the two catalogs (inventory), which shows the cause, and what went with no error.
//
// What could not be seen or tried becomes an objection of package gate, so that it fails the check.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"headwater/internal/answer"
	"headwater/internal/answer/gate"
	"headwater/internal/check/inventory"
	"headwater/internal/check/migration"
	"headwater/internal/check/sandbox"
	"headwater/internal/check/trial"
	"headwater/internal/pg/dbt"
	"headwater/pgstore"
)

// A Request says what to rehearse.
type Request struct {
	// Change is applied to the schema of Source, or to the one that Schema builds, if that is set.
	Change, Schema []migration.Script
	// Before and After take the place of those: two databases, without and with the change.
	Before, After string
	// Project takes their place too: a compiled dbt project, which Source binds.
	// Deployed is that project before the change. Without it, the Store says what it was.
	Project, Deployed *dbt.Project
	// Source is the database whose pg_stat_statements holds the statements. Without one, Before's is read.
	Source string

	// Namespace and Database name the database to a store. They default to those of Source.
	Namespace, Database string
	// As is the role that would run the change. It defaults to the one that owns the most relations.
	As string
	// Scratch is a superuser's URL for a server to use in place of a local one.
	Scratch string
	// Version is the local server's major version. It defaults to that of the database, or else the newest.
	Version int
	// Server is used in place of both, if it is set, and is left running.
	Server *sandbox.Server

	// StepLimit is how long one statement of the change may take. It defaults to sandbox.DefaultStepLimit.
	StepLimit time.Duration

	// Store may be nil.
	Store  Store
	Filter answer.UseFilter
	Policy gate.Policy
}

// Run rehearses a change. Its error says that there is no verdict.
func Run(ctx context.Context, request Request) (*Report, error) {
	r := &rehearsal{Request: request, report: &Report{Findings: []Finding{}, Notes: []Note{}}}
	if err := r.readDatabases(ctx); err != nil {
		return nil, err
	}
	if r.Store != nil {
		if err := r.Store(ctx, func(store *pgstore.Reader) error { return r.recall(ctx, store) }); err != nil {
			return nil, err
		}
	}
	r.scope.Database = cmp.Or(r.scope.Database, r.original.Database)
	if r.Schema != nil {
		r.original.Database = r.scope.Database
	}
	slog.Debug("read the databases", "objects", len(r.original.Objects))
	if r.Project != nil {
		if err := r.checkProject(ctx); err != nil {
			return nil, err
		}
	}
	// A project whose models keep their columns leaves nothing to rehearse.
	if r.Project == nil || len(r.Change)+len(r.moved) > 0 {
		if err := r.rehearseOnServer(ctx); err != nil {
			return nil, err
		}
	}
	r.report.finish()
	return r.report, nil
}

func (r *rehearsal) rehearseOnServer(ctx context.Context) error {
	server, err := r.openServer(ctx)
	if err != nil {
		return err
	}
	slog.Debug("the throwaway server is up", "version", server.Version)
	r.script = newScript(r.Change)
	err = r.rehearse(ctx, server)
	if server != r.Server {
		err = errors.Join(err, server.Close())
	}
	return err
}

// A rehearsal is the state of one Run.
type rehearsal struct {
	Request
	report *Report

	originals
	memory
	project
	workload
	script script
	// lacks are what the copy could not be given.
	lacks         []sandbox.Lack
	before, after *trial.Trial
	diff          *inventory.Diff
}

func (r *rehearsal) openServer(ctx context.Context) (*sandbox.Server, error) {
	switch {
	case r.Server != nil:
		return r.Server, nil
	case r.Scratch == "":
		return sandbox.Start(ctx, cmp.Or(r.Version, r.original.Version))
	}
	return sandbox.Borrow(ctx, r.Scratch)
}

func (r *rehearsal) rehearse(ctx context.Context, server *sandbox.Server) error {
	if v := r.original.Version; v != 0 && v != server.Version {
		r.report.note(OtherVersion, "The database runs PostgreSQL %d, and the change was rehearsed on %d.", v, server.Version)
	}
	finished := true
	err := r.inSandbox(ctx, server, r.original, func(box *sandbox.Sandbox) (err error) {
		if err := r.runSchemaFiles(ctx, box); err != nil {
			return err
		}
		if r.before, err = r.tryAll(ctx, box, nil); err != nil || r.changed != nil {
			return err
		}
		if finished, err = r.applyChange(ctx, box); err != nil || !finished {
			return err
		}
		r.after, err = r.tryAll(ctx, box, r.before)
		return err
	})
	if err == nil && r.changed != nil {
		err = r.inSandbox(ctx, server, r.changed, func(box *sandbox.Sandbox) (err error) {
			r.after, err = r.tryAll(ctx, box, r.before)
			return err
		})
	}
	if err != nil || !finished {
		return err
	}
	r.diff = inventory.Compare(r.before.Inventory, r.after.Inventory, r.changed == nil)
	slog.Debug("compared the schemas", "differences", len(r.diff.Differences))
	return newJudge(r).judge(ctx)
}

// tryAll tries every statement and routine. earlier is the trial before the change, if this is the one after.
func (r *rehearsal) tryAll(ctx context.Context, box *sandbox.Sandbox, earlier *trial.Trial) (*trial.Trial, error) {
	t, err := trial.Begin(ctx, box)
	if err != nil {
		return nil, err
	}
	defer t.Close(ctx)
	slog.Debug("listed the copy", "relations", len(t.Inventory.Relations))
	if earlier == nil {
		if err := r.resolveQueries(ctx, t); err != nil {
			return nil, err
		}
	}
	slog.Debug("trying statements", "count", len(r.queries))
	for _, q := range r.queries {
		outcome, err := t.Try(ctx, q.subject)
		if err != nil {
			return nil, fmt.Errorf("try the statement %.200q on the copy: %w", q.shownText(), err)
		}
		if earlier == nil {
			q.before = outcome
		} else {
			q.after = outcome
		}
	}
	slog.Debug("trying routines and triggers")
	return t, t.Finish(ctx, earlier)
}
