//go:build interop

package dbt_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"headwater/internal/source/dbt"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

func TestWhatDbtDoesNotCompileHasUses(t *testing.T) {
	db := scantest.New(t, 0)
	db.Owner(`CREATE TABLE events (id int, loaded_at timestamp, tenant int, changed_at timestamp, batch int, flagged bool,
		audited int, mocked int, spare int); CREATE TABLE visits (seen_at timestamp, bot bool, spare int);
		CREATE TABLE quiet (loaded_at timestamp);
		CREATE TABLE runs (state text, spare int)`)
	project := t.TempDir()
	must(t, os.CopyFS(project, os.DirFS("testdata/uncompiled")))
	profiles, err := os.ReadFile("testdata/shop/profiles.yml")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(project, "profiles.yml"), profiles, 0o600))
	testenv.Dbt(t, project, db.OwnerURL(), "compile")

	store := capturetest.NewStore(t).Lineage(t, "pg")
	summary, err := dbt.Run(t.Context(), dbt.Config{
		Folder: project, Source: db.ScannerURL(), Sink: store, Namespace: store.Namespace, Progress: t.Output(),
	})
	if err != nil || summary.Gaps > 0 {
		t.Fatalf("%+v: %v", summary, err)
	}
	got := store.Query(`SELECT format('%s %s.%s', used_by, split_part(object, '.', 3), column_name) FROM lineage.uses
		WHERE namespace = $1 AND column_name IS NOT NULL`)
	want := []string{
		"model.shop.latest events.audited", "model.shop.latest events.batch", "model.shop.latest events.changed_at",
		"model.shop.latest events.flagged", "model.shop.latest events.id",
		"model.shop.latest latest.code", "model.shop.latest latest.stamp",
		"model.shop.seen visits.bot", "model.shop.seen visits.seen_at",
		"operation.shop.shop-on-run-end-0 runs.state",
		"source.shop.raw.events.freshness events.loaded_at", "source.shop.raw.events.freshness events.tenant",
		"source.shop.raw.visits.freshness visits.seen_at",
		"unit_test.shop.latest.codes events.id", "unit_test.shop.latest.codes events.mocked",
		"unit_test.shop.latest.codes latest.code",
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf(" got: %q\nwant: %q", got, want)
	}
}
