package stack_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

const manifest = `{
  "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "adapter_type": "postgres"},
  "nodes": {"model.p.m": {"resource_type": "model", "name": "m", "schema": "public", "compiled_code": "SELECT %s FROM t"}}}`

func TestFromAConnectionStringToTheGate(t *testing.T) {
	db := scantest.New(t, 0)
	db.Owner("CREATE TABLE t (queried int, modelled int, queried_later int, modelled_later int, spare int)")
	db.App("SELECT queried FROM t")
	dir, project := testenv.SharedDir(t), t.TempDir()
	compile := func(column string) {
		check(t, os.WriteFile(filepath.Join(project, "manifest.json"), fmt.Appendf(nil, manifest, column), 0o600))
	}
	compile("modelled")
	_, ports := busyPorts(t)
	d := start(t, dir, command(t, dir, append(ports, "--scan", db.ScannerURL(), "--dbt", project, "--every", "100ms")...))
	gate := func(column string, want int) error {
		result := testenv.Run(t, []string{"HEADWATER_DATABASE_URL=" + d.env["HEADWATER_DATABASE_URL"]},
			testenv.Binary(t, "query"), "impact", "--fail-if-any", "--min-watch", "0", "t."+column)
		if result.Code != want {
			return fmt.Errorf("%s: %+v", column, result)
		}
		return nil
	}
	// Once it says that it is ready, the first pass is in the store.
	check(t, gate("queried", 1))
	check(t, gate("modelled", 1))
	check(t, gate("spare", 0))

	db.App("SELECT queried_later FROM t")
	compile("modelled_later")
	testenv.Eventually(t, func() error { return gate("queried_later", 1) })
	testenv.Eventually(t, func() error { return gate("modelled_later", 1) })
	check(t, gate("modelled", 0))
	if metrics, err := testenv.Fetch(d.env["HEADWATER_URL"]+"/metrics", "", ""); !strings.Contains(metrics, "headwater_scan_source_up 1") {
		t.Errorf("scan has no metrics: %v", err)
	}
}
