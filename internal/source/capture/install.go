package capture

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/routine"
	"headwater/internal/source/capture/serverlog"
)

// installVersion is that of the objects in sql/. Raise it when capture run
// needs them to differ: install replaces them in place.
const installVersion = 2

const (
	// defaultLogRoom is how far the log directory may grow from its size at the first install.
	defaultLogRoom = 4 << 30
	// journalLength is how many installs, releases and pauses the source remembers.
	journalLength = 32
	// objectsPerNote bounds one record of the log.
	objectsPerNote = 100
)

//go:embed sql/*.sql
var sqlFiles embed.FS

var scripts = template.Must(template.New("").Option("missingkey=error").Funcs(template.FuncMap{
	"literal": literal,
	"version": func() int { return installVersion },
}).ParseFS(sqlFiles, "sql/*.sql"))

// literal quotes text for any value of standard_conforming_strings.
func literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

// InstallOptions say whom to capture.
type InstallOptions struct {
	// Roles are login roles. Those of an earlier install stay captured.
	Roles []string
	// Reader is the role that capture will run as. A superuser needs none.
	Reader string
	// Nested also logs a plan for each run of each statement, each row's trigger and
	// foreign-key check among them. That gives row counts, and shows which ran again.
	Nested bool
	// LogBudget is the size of the log directory at which the roles stop logging, as in
	// "10GB". Empty keeps that of an earlier install, or else allows 4 GB more than now.
	LogBudget string
}

// Check reports options that cannot work together.
func (o InstallOptions) Check() error {
	switch {
	case len(o.Roles) == 0 || slices.Contains(o.Roles, ""):
		return errors.New("name each login role to capture with --role")
	case slices.Contains(o.Roles, o.Reader):
		return fmt.Errorf("role %q cannot be both captured and the reader: reading the log would add to it", o.Reader)
	}
	return nil
}

// InstallSQL returns the script that Install runs.
func InstallSQL(options InstallOptions) string {
	return render("install.sql", map[string]any{
		"Roles": options.Roles, "Reader": options.Reader, "Nested": options.Nested,
		"LogBudget": options.LogBudget, "DefaultLogRoom": int64(defaultLogRoom),
		"MaxRecordBytes": serverlog.MaxRecordBytes, "JournalLength": journalLength, "PerNote": objectsPerNote,
		"Application": applicationName,
		"TablesSQL":   catalog.TablesSQL, "FunctionsSQL": routine.DefinitionsSQL,
		// What these functions run must not itself be captured.
		"Definer": "SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off\n" +
			"    SET debug_print_parse = off SET auto_explain.log_min_duration = -1",
		// Each query is planned once in a session, and that plan must suit a catalog of any size.
		"Indexed": "\n    SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off" +
			"\n    SET enable_indexscan = on SET enable_nestloop = on SET enable_hashjoin = off SET enable_mergejoin = off" +
			"\n    SET random_page_cost = 0.1",
		// Their notes must reach the log whatever the session's settings, and never the client.
		"Logs": "\n    SET log_min_messages = log SET client_min_messages = error" +
			" SET log_min_error_statement = panic SET lc_messages = 'C'",
		// The code of the error that only rolls a block back.
		"Done": "HW000",
	})
}

// UninstallSQL returns the script that Uninstall runs.
func UninstallSQL() string { return render("uninstall.sql", nil) }

func render(name string, data any) string {
	var script strings.Builder
	if err := scripts.ExecuteTemplate(&script, name, data); err != nil {
		panic(err) // the templates are ours
	}
	return script.String()
}

// A Report says what Install did, and what is left to its user.
type Report struct {
	Database string
	Advice   []string
}

// Install sets a database up for capture, in one transaction. It needs a
// superuser, and is safe to repeat. It changes nothing if the server lacks a
// setting, and returns a *SettingsError.
func Install(ctx context.Context, dsn string, options InstallOptions) (*Report, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	s, err := openForSetup(ctx, dsn)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if s.identity, err = catalog.Identify(ctx, s.conn); err != nil {
		return nil, err
	}
	if _, err := decoderFor(s.conn.PgConn().ParameterStatus("server_encoding")); err != nil {
		return nil, err
	}
	settings, err := s.logSettings(ctx)
	if err != nil {
		return nil, err
	}
	if missing := settings.missing(); missing != nil {
		return nil, missing
	}
	if err := s.runScript(ctx, "install", InstallSQL(options)); err != nil {
		return nil, err
	}
	advice, err := s.advise(ctx, options, settings)
	return &Report{Database: s.identity.Database, Advice: advice}, err
}

// Uninstall removes all that Install added, and puts the roles' own settings
// back. It is safe to repeat.
func Uninstall(ctx context.Context, dsn string) error {
	s, err := openForSetup(ctx, dsn)
	if err != nil {
		return err
	}
	defer s.close()
	return s.runScript(ctx, "uninstall", UninstallSQL())
}

func openForSetup(ctx context.Context, dsn string) (*database, error) {
	config, err := parseSource(dsn)
	if err != nil {
		return nil, err
	}
	return connect(ctx, config)
}

func (s *database) runScript(ctx context.Context, name, script string) error {
	_, err := s.conn.Exec(ctx, script)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return errors.New(strings.TrimSuffix("cannot "+name+": "+refusal.Message+". "+refusal.Hint, ". "))
	} else if err != nil {
		return fmt.Errorf("cannot %s: %w", name, err)
	}
	return nil
}
