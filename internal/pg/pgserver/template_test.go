package pgserver_test

import (
	"os"
	"path/filepath"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/testenv"
)

func TestTemplateIsReusedUnlessDamaged(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Setenv("HOME", cache)
	start := func() (systemIdentifier string) {
		server := testenv.Postgres(t, pgserver.PostgresOptions{FromTemplate: true, Superuser: "first"})
		expect(t, server.URL(), "CREATE TABLE only_once (); SELECT current_user", "first")
		return ask(t, server.URL(), "SELECT system_identifier FROM pg_control_system()")
	}
	original := start()
	if again := start(); again != original {
		t.Error("the second server did not come from the template")
	}

	cache, err := os.UserCacheDir()
	check(t, err)
	templates, err := filepath.Glob(filepath.Join(cache, "headwater", "*", "*"))
	if err != nil || len(templates) != 1 {
		t.Fatalf("the cache holds %v (%v), want one template", templates, err)
	}
	check(t, os.Truncate(templates[0], 1<<20))
	if afterDamage := start(); afterDamage == original {
		t.Error("a template that was cut short was used")
	}
}
