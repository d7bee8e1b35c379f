package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"headwater/internal/check"
	"headwater/internal/check/migration"
	"headwater/internal/pg/dbt"
	"headwater/internal/pg/pgserver"
	"headwater/internal/platform/cli"
	"headwater/internal/present/text"
	"headwater/pgstore"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [FILE...]",
		Short: "Rehearse a migration, and say what it breaks",
		Long: `Rehearse a change to a PostgreSQL database. Its schema is built, without rows, on a throwaway
server, which binds and plans every known statement and routine, runs the change, and does so
again. Nothing is changed anywhere else.

A FILE is SQL, or a migration of goose, dbmate, Flyway, golang-migrate, Liquibase or Prisma, of
which only the way up runs. It may be a folder, or - for standard input.

The statements are those in the pg_stat_statements of --source, and those that a store
remembers, if one is named. It exits 1 on any BREAKS or UNKNOWN that is not accepted.`,
		Example: `  query check 0042_drop_note.sql --source postgres://reader@db/shop
  query check migrations/0042.sql --schema migrations --min-watch 0
  ./manage.py sqlmigrate shop 0042 | query check - --source "$DSN" --format markdown
  query check --before "$WITHOUT" --after "$WITH" --source "$DSN"
  query check --dbt target --source "$DSN"`,
	}
	o := checkFlags(cmd, databaseFlags(cmd))
	format := text.Table
	choiceFlag(cmd, &format, "format", "f", "how to write the answer", text.Table, text.JSON, text.Markdown)
	cmd.Flags().StringVar(&o.request.Before, "before", "", "URL of a scratch database that is migrated up to the change")
	cmd.Flags().StringVar(&o.request.After, "after", "", "URL of another, which has the change too")
	cmd.Flags().StringVar(&o.project, "dbt", "",
		"folder of a compiled dbt project, or of its manifest.json, to check in place of FILE")
	cmd.Flags().StringVar(&o.deployed, "dbt-state", "",
		"the same for the project as it is deployed (default: what the store has)")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if err := o.validate(files); err != nil {
			return err
		}
		if err := o.readProjects(); err != nil {
			return err
		}
		change, skipped, err := migration.Read(files, cmd.InOrStdin())
		if err != nil {
			return err
		}
		report, err := o.run(cmd.Context(), change, files)
		if err != nil {
			return err
		}
		report.NoteSkipped(skipped)
		output := text.Output{Format: format, Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr()}
		if err := output.WriteCheck(report); err != nil {
			return err
		}
		if report.Fails() {
			return errors.New("not clear to change: " + text.CheckSummary(report))
		}
		return nil
	}
	return cmd
}

// checkOptions say on what a change is rehearsed.
type checkOptions struct {
	request check.Request
	schema  []string
	// project and deployed are the folders of dbt manifests.
	project, deployed string
	db                *databaseOptions
	rules             *gateOptions
	timeout           time.Duration
}

// checkFlags adds the flags that do not depend on the change.
func checkFlags(cmd *cobra.Command, db *databaseOptions) *checkOptions {
	o := &checkOptions{db: db, rules: gateFlags(cmd), timeout: 15 * time.Minute}
	flags, r := cmd.Flags(), &o.request
	flags.StringVar(&r.Source, "source", "", "URL of the database, for a role with pg_read_all_stats; it is only read")
	flags.StringArrayVar(&o.schema, "schema", nil,
		"a schema dump or a folder of earlier migrations, in place of the source's schema")
	flags.StringVar(&r.Scratch, "scratch", "", "a superuser's URL of a disposable server, to use in place of a local one")
	flags.StringVar(&r.As, "as", "", "role that runs the change (default: the one that owns the most tables)")
	flags.StringVar(&r.Namespace, "namespace", "", "the database's namespace in the store (default: the source's address)")
	flags.StringVar(&r.Database, "database", "", "the database's name, where there is no --source")
	flags.IntVar(&r.Version, "postgres-version", 0,
		"major version of the local server (default: the source's, or the newest)")
	flags.Var(cli.Period(&o.timeout), "time-limit", "how long a whole rehearsal may take; 0 is without end")
	return o
}

func (o *checkOptions) validate(files []string) error {
	r := o.request
	switch {
	case o.project != "" && (len(files) > 0 || o.schema != nil || r.Before != ""):
		return cli.Usagef("--dbt is the change, so give no FILE, --schema or --before")
	case o.project != "" && r.Source == "":
		return cli.Usagef("--dbt needs --source, which binds the project's models")
	case o.project == "" && o.deployed != "":
		return cli.Usagef("--dbt-state needs --dbt")
	case (r.Before == "") != (r.After == ""):
		return cli.Usagef("--before and --after go together")
	case r.Before != "" && (len(files) > 0 || o.schema != nil):
		return cli.Usagef("--before and --after are the change and its schema, so give no FILE and no --schema")
	case r.Before == "" && o.project == "" && len(files) == 0:
		return cli.Usagef("FILE is missing: name the migration, or give --dbt, or --before and --after")
	case r.Before == "" && !o.hasSchema():
		return cli.Usagef("there is no schema to rehearse on: give --source or --schema")
	case r.Version != 0 && (r.Version < pgserver.OldestPostgres || r.Version > pgserver.NewestPostgres):
		return cli.Usagef("--postgres-version must be %d to %d", pgserver.OldestPostgres, pgserver.NewestPostgres)
	}
	return nil
}

func (o *checkOptions) readProjects() (err error) {
	if o.project != "" {
		o.request.Project, err = dbt.Read(o.project)
	}
	if o.deployed != "" && err == nil {
		o.request.Deployed, err = dbt.Read(o.deployed)
	}
	return err
}

// hasSchema reports whether there is anything to rehearse a change on.
func (o *checkOptions) hasSchema() bool { return o.request.Source != "" || o.schema != nil }

// run rehearses a change. files are those that it came from, which are no part of the schema.
func (o *checkOptions) run(ctx context.Context, change []migration.Script, files []string) (*check.Report, error) {
	request := o.request
	request.Change, request.Filter = change, o.rules.filter
	var err error
	if request.Policy, err = o.rules.policy(); err != nil {
		return nil, err
	}
	if o.schema != nil {
		if request.Schema, err = migration.ReadEarlier(o.schema, files); err != nil {
			return nil, fmt.Errorf("--schema: %w", err)
		}
	}
	if o.db.url != "" {
		request.Store = func(ctx context.Context, read func(*pgstore.Reader) error) error {
			return o.db.read(ctx, func(r *pgstore.Reader) error {
				if err := r.AvoidJIT(ctx); err != nil {
					return err
				}
				return read(r)
			})
		}
	}
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.timeout)
		defer cancel()
	}
	report, err := check.Run(ctx, request)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("the rehearsal gave no verdict within %s: raise --time-limit", o.timeout)
	case err != nil && ctx.Err() != nil:
		return nil, errors.New("interrupted, with no verdict")
	}
	return report, err
}

// runText rehearses a change that is given as text. Its findings are worded, ready to be written as JSON.
func (o *checkOptions) runText(ctx context.Context, sql string) (*check.Report, error) {
	report, err := o.run(ctx, migration.Parse("sql", sql), nil)
	if err == nil {
		text.WordCheck(report)
	}
	return report, err
}
