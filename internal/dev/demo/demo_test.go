package demo_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A demo has a temporary folder of its own, so that what it leaves shows.
type demo struct {
	*testenv.Process
	t         *testing.T
	temporary string
}

func start(t *testing.T, version int, args ...string) demo {
	t.Helper()
	temporary := testenv.SharedDir(t)
	env := []string{"TMPDIR=" + temporary, "HEADWATER_POSTGRES_BIN=" + testenv.PostgresBin(t, version)}
	return demo{testenv.Start(t, env, testenv.Binary(t, "ingest"), append([]string{"demo"}, args...)...), t, temporary}
}

func (d demo) leftovers() error {
	entries, err := os.ReadDir(d.temporary)
	if len(entries) > 0 {
		return fmt.Errorf("the demo left %v", entries)
	}
	return err
}

func (d demo) expectEnd(code int) {
	d.t.Helper()
	if got := d.Wait(); got != code {
		d.t.Fatalf("the demo exited with %d, want %d", got, code)
	}
	if err := d.leftovers(); err != nil {
		d.t.Error(err)
	}
}

func (d demo) printed(pattern string) string {
	d.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(d.Stdout())
	if match == nil {
		d.t.Fatalf("nothing matches %s in:\n%s", pattern, d.Stdout())
	}
	return match[1]
}

func TestFourHopsOnTheOldestServer(t *testing.T) {
	t.Parallel()
	d := start(t, pgserver.OldestPostgres)
	d.expectEnd(0)
	var got []string
	for _, row := range regexp.MustCompile(`(?m)^ *\d +\S+ +\S+ +(CREATE_VIEW|DML|CTAS)$`).FindAllString(d.Stdout(), -1) {
		got = append(got, strings.Join(strings.Fields(row), " "))
	}
	want := []string{
		"1 marts.daily_revenue.revenue marts.monthly_revenue.revenue CREATE_VIEW",
		"2 core.sales.amount_usd marts.daily_revenue.revenue DML",
		"3 staging.order_items.amount core.sales.amount_usd DML",
		"3 staging.orders.usd_rate core.sales.amount_usd DML",
		"4 raw.exchange_rates.usd staging.orders.usd_rate CREATE_VIEW",
		"4 raw.order_items.quantity staging.order_items.amount CREATE_VIEW",
		"4 raw.order_items.unit_price_cents staging.order_items.amount CREATE_VIEW",
	}
	if !slices.Equal(got, want) {
		t.Errorf("get_lineage gave %q in:\n%s", got, d.Stdout())
	}
	d.printed(`(?s)check migration.sql(.*)has no field "changed".*"country" is ambiguous.*: 2 BREAKS\.`)
	d.printed(`(?s)check mended.sql(.*)breaks nothing that is known`)
	if strings.Contains(d.Stderr(), "level=") {
		t.Errorf("the demo logged:\n%s", d.Stderr())
	}
}

func TestServeFollowsTheWarehouse(t *testing.T) {
	t.Parallel()
	d := start(t, pgserver.NewestPostgres, "--serve", "--port", "0")
	d.AwaitOutput("Ctrl-C")
	store := d.printed(`HEADWATER_DATABASE_URL='(.*)'`)
	pairs := func() []string {
		return testenv.Rows(t, store, `SELECT replace(
			format('%s.%s -> %s.%s %s', source, source_column, target, target_column, flow), 'shop.', '') FROM lineage.column_edges`)
	}
	want, err := os.ReadFile("testdata/warehouse.expect")
	if got := strings.Join(pairs(), "\n") + "\n"; err != nil || got != string(want) {
		t.Errorf("the pairs are not those of testdata/warehouse.expect (%v):\n%s", err, got)
	}
	if flaws := testenv.Rows(t, store, `SELECT reason FROM lineage.gaps UNION ALL SELECT reason FROM lineage.dead_letters`); len(flaws) > 0 {
		t.Errorf("gaps and dead letters: %q", flaws)
	}
	if page, err := testenv.Fetch(d.printed(`explorer is at (\S+)`), "", ""); err != nil || !strings.Contains(page, "<html") {
		t.Errorf("the explorer gave %q, %v", page, err)
	}

	testenv.Rows(t, d.printed(`psql '(.*)'`), "CREATE TABLE marts.titles AS SELECT title FROM staging.products")
	d.Await(func() error {
		if !slices.Contains(pairs(), "staging.products.title -> marts.titles.title IDENTITY") {
			return fmt.Errorf("the new table has no lineage")
		}
		return nil
	})

	family := d.Family()
	d.Signal(syscall.SIGINT)
	d.expectEnd(0)
	family.AwaitGone()
}

func TestKillLeavesNothing(t *testing.T) {
	t.Parallel()
	d := start(t, 0, "--serve", "--port", "0")
	d.AwaitOutput("Started PostgreSQL")
	family := d.Family()
	if family.Size() < 5 || d.leftovers() == nil {
		t.Fatalf("a running demo has only %d processes, or no files", family.Size())
	}
	d.Kill()
	family.AwaitGone()
	testenv.Eventually(t, d.leftovers)
}
