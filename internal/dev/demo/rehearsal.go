package demo

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"headwater/examples"
	"headwater/internal/check"
	"headwater/internal/check/migration"
	"headwater/internal/pg/pgserver"
	"headwater/internal/present/text"
)

// The help desk is a second database, on which nothing of ours is installed.
const helpDesk = "helpdesk"

// statisticsSettings make a server record its statements.
var statisticsSettings = map[string]string{"shared_preload_libraries": "pg_stat_statements"}

// newHelpDesk builds the database and runs its workload. It returns the URL of a role that may read no table.
func newHelpDesk(ctx context.Context, server *pgserver.Postgres) (string, error) {
	password := rand.Text()
	_, err := runScript(ctx, server.URL(), fmt.Sprintf(`
		CREATE ROLE app LOGIN PASSWORD '%[1]s'; CREATE DATABASE %[2]s OWNER app;
		CREATE ROLE checker LOGIN PASSWORD '%[1]s' IN ROLE pg_read_all_stats`, password, helpDesk))
	if err != nil {
		return "", err
	}
	if _, err := runScript(ctx, server.DatabaseURL(helpDesk), "CREATE EXTENSION pg_stat_statements"); err != nil {
		return "", err
	}
	for _, file := range []string{"schema.sql", "workload.sql"} {
		script, err := examples.Check.ReadFile("check/" + file)
		if err == nil {
			_, err = runScript(ctx, server.RoleURL("app", password, helpDesk), string(script))
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
	}
	return server.RoleURL("checker", password, helpDesk), nil
}

// showChecks checks a migration that fails, and then its mended form.
func (d demo) showChecks(ctx context.Context, source string) error {
	for _, step := range []struct{ question, file string }{
		{"What does this migration break?", "migration.sql"},
		{"And once it is mended?", "mended.sql"},
	} {
		script, err := examples.Check.ReadFile("check/" + step.file)
		if err != nil {
			return err
		}
		d.ask(step.question, fmt.Sprintf("$ cat %[1]s\n%[2]s\n\n$ query check %[1]s --source \"$DSN\" --min-watch 0",
			step.file, strings.TrimSpace(string(script))))
		report, err := check.Run(ctx, check.Request{Change: migration.Parse(step.file, string(script)), Source: source})
		if err != nil {
			return fmt.Errorf("check %s: %w", step.file, err)
		}
		if err := (text.Output{Format: text.Table, Stdout: d.Stdout, Stderr: d.Stderr}).WriteCheck(report); err != nil {
			return err
		}
	}
	return nil
}
