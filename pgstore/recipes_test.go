package pgstore

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const shop = `
	put shop.raw.coupons#7(code#1)
	insert shop.core.sales#3(amount#1) <- shop.raw.orders#1(cents#1) cents>amount:TRANSFORMATION
	insert shop.core.customers#4(email#1,country#2) <- shop.raw.customers#2(email#1,country#2) email>email country>country
	insert shop.marts.daily_revenue#5(country#1,revenue#2) <- shop.core.sales#3(amount#1) amount>revenue:AGGREGATION <- shop.core.customers#4(country#2) country>country
	ctas shop.marts.mailing_list#6(email#1) <- shop.core.customers#4(email#1) email>email <- shop.core.sales#3(amount#1) amount?FILTER`

func TestRecipesGiveWhatTheManualShows(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	check(t, store.Write(t.Context(), batchOf(new(story).tell("", shop)...)))
	manual, err := os.ReadFile("../docs/reference/sql.md")
	check(t, err)
	recipes := regexp.MustCompile("(?s)```sql\n(.*?)```\\s+```text\n(.*?)\n```").FindAllStringSubmatch(string(manual), -1)
	if len(recipes) < 3 {
		t.Fatalf("found %d recipes", len(recipes))
	}
	conn, err := store.pool.Acquire(t.Context())
	check(t, err)
	defer conn.Release()
	for _, recipe := range recipes {
		results, err := conn.Conn().PgConn().Exec(t.Context(), recipe[1]).ReadAll()
		check(t, err)
		var got, want []string
		for _, row := range results[len(results)-1].Rows {
			for _, value := range row {
				got = append(got, string(value))
			}
		}
		for _, line := range strings.Split(recipe[2], "\n")[2:] {
			for cell := range strings.SplitSeq(line, "|") {
				want = append(want, strings.TrimSpace(cell))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s\ngot  %q\nwant %q", recipe[1], got, want)
		}
	}
}

func TestTheManualListsEveryViewsColumns(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../docs/reference/sql.md")
	check(t, err)
	for _, view := range mustRows(t, migratedStore(t), "", `
		SELECT c.relname, string_agg(a.attname, ' ' ORDER BY a.attnum)
		FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE c.relnamespace = 'lineage'::regnamespace AND c.relkind = 'v' AND NOT starts_with(c.relname, '_') GROUP BY 1`) {
		if row := "(?m)^\\| `" + strings.ReplaceAll(view, " ", "\"?`.*`\"?") + "`"; !regexp.MustCompile(row).Match(manual) {
			t.Errorf("no row of the manual has: %s", view)
		}
	}
}
