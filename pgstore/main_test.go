package pgstore

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/internal/testing/testenv"
	"headwater/lineage"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// failer is what the helpers need of a test, or of one of rapid's cases.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func openAt(t testing.TB, url string) *Store {
	t.Helper()
	store, err := Open(t.Context(), url)
	check(t, err)
	t.Cleanup(store.Close)
	return store
}

func migratedStore(t testing.TB) *Store {
	t.Helper()
	store := openAt(t, testenv.Database(t))
	check(t, store.Migrate(t.Context()))
	return store
}

func batchOf(statements ...lineage.Statement) lineage.Batch {
	return lineage.Batch{Records: []lineage.Record{{Statements: statements}}}
}

// textRows returns each row as PostgreSQL prints its values, with spaces between and - for null.
func textRows(store *Store, tenant, sql string, args ...any) (lines []string, err error) {
	ctx := context.Background()
	err = store.read(ctx, tenant, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, sql, append([]any{pgx.QueryResultFormats{pgx.TextFormatCode}}, args...)...)
		lines, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
			values := make([]string, len(row.RawValues()))
			for i, value := range row.RawValues() {
				if values[i] = string(value); value == nil {
					values[i] = "-"
				}
			}
			return strings.Join(values, " "), nil
		})
		return err
	})
	return lines, err
}

func mustRows(t failer, store *Store, tenant, sql string, args ...any) []string {
	t.Helper()
	lines, err := textRows(store, tenant, sql, args...)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return lines
}

func expectRows(t failer, store *Store, tenant, sql string, want ...string) {
	t.Helper()
	if got := mustRows(t, store, tenant, sql); strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Fatalf("%s\ngot:\n%s\nwant:\n%s", sql, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// convergent returns all that must not depend on how events arrived.
func convergent(t failer, store *Store, tenant string) string {
	t.Helper()
	var all strings.Builder
	for _, sql := range []string{
		`SELECT * FROM lineage.objects WHERE status = 'ACTIVE'`,
		`SELECT * FROM lineage.columns`,
		`SELECT to_jsonb(e) - 'first_seen' FROM lineage.edges e`,
		`SELECT * FROM lineage.column_edges`,
		`SELECT * FROM lineage.indirect_edges`,
		`SELECT * FROM lineage.gaps`,
	} {
		fmt.Fprintf(&all, "%s\n%s\n", sql, strings.Join(mustRows(t, store, tenant, `SELECT r::text FROM (`+sql+`) r ORDER BY 1`), "\n"))
	}
	return all.String()
}
