package testenv

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Dbt runs the real dbt in a project whose profile reads the PG variables.
func Dbt(t testing.TB, project, databaseURL string, args ...string) {
	t.Helper()
	must(t, TryDbt(t, project, databaseURL, args...))
}

// TryDbt is Dbt for a command that may fail. Its error holds the output.
func TryDbt(t testing.TB, project, databaseURL string, args ...string) error {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(Tool(t, "dbt-postgres"), "bin", "dbt"), args...)
	cmd.Dir = project
	cmd.Env = slices.Concat(os.Environ(), []string{"DO_NOT_TRACK=1"}, PGVariables(t, databaseURL))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("dbt %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return nil
}

// PGVariables returns the variables that point libpq at a database.
func PGVariables(t testing.TB, databaseURL string) []string {
	t.Helper()
	address, err := url.Parse(databaseURL)
	must(t, err)
	password, _ := address.User.Password()
	return []string{
		"PGHOST=" + address.Hostname(), "PGPORT=" + address.Port(), "PGUSER=" + address.User.Username(),
		"PGPASSWORD=" + password, "PGDATABASE=" + address.Path[1:],
	}
}
