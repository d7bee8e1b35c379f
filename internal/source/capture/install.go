package capture

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/catalog"
	"headwater/internal/source/capture/serverlog"
)

// installVersion is that of the objects in sql/. Raise it when capture run
// needs them to differ: install replaces them in place.
const installVersion = 1

//go:embed sql/*.sql
var sqlFiles embed.FS

var scripts = template.Must(template.New("").Funcs(template.FuncMap{
	"literal":    literal,
	"identifier": func(name string) string { return pgx.Identifier{name}.Sanitize() },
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
	// TopLevelOnly logs no plans, and so nothing for each row of a trigger or a
	// foreign key. Writes inside functions are then unverified.
	TopLevelOnly bool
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
	return render("install.sql", struct {
		InstallOptions
		Version, MaxRecordBytes                int
		Definer, Logs, TablesSQL, FunctionsSQL string
	}{
		InstallOptions: options, Version: installVersion, MaxRecordBytes: serverlog.MaxRecordBytes,
		// What these functions run must not itself be captured.
		Definer: "SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off\n" +
			"    SET debug_print_parse = off SET auto_explain.log_min_duration = -1",
		// Their notes must reach the log whatever the session's settings, and never the client.
		Logs:      "\n    SET log_min_messages = log SET client_min_messages = error SET log_min_error_statement = panic SET lc_messages = 'C'",
		TablesSQL: catalog.TablesSQL, FunctionsSQL: catalog.FunctionsSQL,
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

const oldSessionsSQL = `SELECT count(*) FROM pg_catalog.pg_stat_activity
	WHERE datname = current_database() AND usename = ANY ($1) AND pid <> pg_backend_pid() AND backend_type = 'client backend'`

const perRowSQL = `SELECT count(DISTINCT tgrelid) FROM pg_catalog.pg_trigger WHERE tgtype::int & 5 = 5 -- FOR EACH ROW, on INSERT`

const perRowAdvice = `Tables here have foreign keys or row triggers (%d). Each check and each statement in a trigger
logs about 2 KB for every row written. Capture a role that loads them in bulk with --nested=false.`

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
	report := &Report{Database: s.identity.Database, Advice: settings.advice()}
	sessions, err := value[int](ctx, s, oldSessionsSQL, options.Roles)
	if sessions > 0 {
		report.Advice = append(report.Advice,
			fmt.Sprintf("Sessions of these roles that are open now (%d) keep their old settings until they reconnect.", sessions))
	}
	if err != nil || options.TopLevelOnly {
		return report, err
	}
	perRow, err := value[int](ctx, s, perRowSQL)
	if perRow > 0 {
		report.Advice = append(report.Advice, fmt.Sprintf(perRowAdvice, perRow))
	}
	return report, err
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
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to the source: %w", err)
	}
	return &database{conn: conn}, nil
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
