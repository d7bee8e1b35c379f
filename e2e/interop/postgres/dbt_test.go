//go:build interop

package postgres_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

// The pairs of testdata/shop, worked out from its models and from dbt's macros.
var (
	unchanging = []string{
		"raw.customers.id -> stg_customers.id",
		"raw.customers.email -> stg_customers.email",
		"raw.orders.id -> stg_orders.id",
		"raw.orders.customer_id -> stg_orders.customer_id",
		"raw.orders.amount -> stg_orders.amount",
		"raw.orders.amount -> stg_orders.net",
		"raw.orders.discount -> stg_orders.net",
		"raw.orders.placed_at -> stg_orders.placed_at",
		"stg_orders.id -> order_lines.id",
		"stg_customers.email -> order_lines.email",
		"stg_orders.amount -> order_lines.amount",
		"stg_orders.net -> order_lines.net",
		"stg_orders.placed_at -> order_lines.placed_at",
		"order_facts.placed_at -> daily.day",
		"order_facts.value -> daily.value",
		"raw.customers.id -> customer_history.id",
		"raw.customers.email -> customer_history.email",
		"raw.customers.changed_at -> customer_history.changed_at",
		"raw.customers.id -> customer_history.dbt_scd_id",
		"raw.customers.changed_at -> customer_history.dbt_scd_id",
		"raw.customers.changed_at -> customer_history.dbt_updated_at",
		"raw.customers.changed_at -> customer_history.dbt_valid_from",
		"raw.customers.changed_at -> customer_history.dbt_valid_to",
	}
	revenue     = []string{"order_lines.email -> revenue.email", "order_lines.net -> revenue.total"}
	factKeys    = []string{"order_lines.id -> order_facts.id", "order_lines.placed_at -> order_facts.placed_at"}
	factsBefore = []string{"order_lines.amount -> order_facts.value"}
	factsAfter  = []string{"order_lines.net -> order_facts.value"}
)

func replaced(pairs ...[]string) []string {
	all := slices.Concat(pairs...)
	for i := range all {
		all[i] += " REPLACED"
	}
	return all
}

func TestDbtProject(t *testing.T) {
	t.Parallel()
	source := capturetest.Installed(t, capturetest.StartServer(t, pgserver.PostgresOptions{Version: 17}), capturetest.NewStore(t))
	source.Write(`CREATE SCHEMA raw;
		CREATE TABLE raw.customers (id int, email text, changed_at timestamp);
		CREATE TABLE raw.orders (id int, customer_id int, amount numeric, discount numeric, placed_at timestamp);
		INSERT INTO raw.customers VALUES (1, 'A@example.org', '2026-01-01');
		INSERT INTO raw.orders VALUES (1, 1, 10, 1, '2026-01-02')`)
	project := t.TempDir()
	if err := os.CopyFS(project, os.DirFS("testdata/shop")); err != nil {
		t.Fatal(err)
	}
	dbt := func(want []string, args ...string) {
		t.Helper()
		testenv.Dbt(t, project, source.WriterURL(), args...)
		source.Capture()
		if err := source.Differs(want...); err != nil {
			t.Errorf("after dbt %s: %v", strings.Join(args, " "), err)
		}
		if live := source.Query(`SELECT object FROM lineage.objects WHERE namespace = $1 AND status = 'ACTIVE' AND object ~ '__dbt_'`); len(live) > 0 {
			t.Errorf("after dbt %s, these are live: %q", strings.Join(args, " "), live)
		}
	}

	dbt(slices.Concat(unchanging, revenue, factKeys, factsBefore), "build")
	dbt(slices.Concat(unchanging, replaced(revenue, factKeys, factsBefore)), "run", "--select", "order_lines")

	model := filepath.Join(project, "models", "order_facts.sql")
	text, err := os.ReadFile(model)
	if err == nil {
		err = os.WriteFile(model, []byte(strings.Replace(string(text), "amount as value", "net as value", 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	source.Write(`UPDATE raw.customers SET changed_at = '2026-02-01'; INSERT INTO raw.orders VALUES (2, 1, 20, 2, '2026-02-02')`)
	// The rows that the earlier model wrote are still in the table.
	dbt(slices.Concat(unchanging, replaced(revenue, factsBefore), factKeys, factsAfter), "build", "--select", "order_facts+", "customer_history")
	dbt(slices.Concat(unchanging, revenue, factKeys, factsAfter), "build", "--full-refresh")
}
