package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

const shopSchema = `
CREATE TABLE customer (id serial PRIMARY KEY, email text, fax text);
CREATE TABLE orders (id int, customer int REFERENCES customer, cents int, day date, note text) PARTITION BY RANGE (day);
CREATE TABLE orders_all PARTITION OF orders DEFAULT;
CREATE TABLE audit (cents int);
CREATE FUNCTION log_order() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO audit VALUES (NEW.cents); RETURN NEW; END $$;
CREATE TRIGGER log_order AFTER INSERT OR UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION log_order();
CREATE VIEW daily AS SELECT day, sum(cents) AS cents FROM orders GROUP BY day;
CREATE EXTENSION citext`

var shopDay = []string{
	"INSERT INTO customer (email) VALUES ('a@example.com')",
	"BEGIN", "SAVEPOINT s", "INSERT INTO orders (id, customer, cents, day) VALUES (1, 1, 5, '2026-01-01')", "COMMIT",
	"SELECT email FROM customer WHERE id = 1",
	"CREATE TABLE report AS SELECT day, cents FROM daily",
	"MERGE INTO orders o USING report r ON r.day = o.day WHEN MATCHED THEN UPDATE SET cents = r.cents",
	"VACUUM ANALYZE orders", "SHOW search_path",
}

// Each objection fires for its cause, and none without.
func TestGateOverCapture(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	s.StartConsumer()
	source := capturetest.NewSource(t, capturetest.StartServer(t, pgserver.PostgresOptions{}), nil)
	source.Write(shopSchema)
	s.MustIngest("capture", "install", "--source", source.AdminURL(), "--role", capturetest.Writer, "--reader", capturetest.Reader)
	source.Write(shopDay...)
	if err := source.Tool("pg_dump", "--file", os.DevNull, "--no-sync", source.WriterURL()).Run(); err != nil {
		t.Fatal(err)
	}

	run := []string{"capture", "run", "--once", "--source", source.ReaderURL(), "--state-dir", source.StateDir}
	capture := func(s *stack.Stack) {
		t.Helper()
		s.MustIngest("migrate")
		before := s.Rows("SELECT now()::text")[0]
		s.MustIngest(run...)
		testenv.Eventually(t, func() error {
			if len(s.Rows(fmt.Sprintf("SELECT source FROM lineage.sources WHERE read_up_to > '%s'", before))) == 0 {
				return errors.New("the run's last heartbeat is not stored yet")
			}
			return nil
		})
	}
	impact := func(s *stack.Stack, column string, more ...string) testenv.Result {
		return s.Query(append([]string{"impact", column, "--fail-if-any"}, more...)...)
	}
	// Printing takes nothing from the run that publishes.
	wantResult(t, s.Ingest(append(run, "--stdout")...), 0, `"report"`)
	capture(s)

	for _, unused := range []string{"customer.fax", "orders.note"} {
		wantResult(t, impact(s, unused, "--min-watch", "1ms", "--strict"), 0, "capture watched", capturetest.Writer)
	}
	wantResult(t, impact(s, "customer.email", "--min-watch", "0"), 1, "SELECT email FROM customer")
	wantResult(t, impact(s, "customer.fax"), 1, "unwatched-")
	wantResult(t, impact(s, "customer.fax", "--min-watch", "0", "--max-age", "1ms"), 1, "stale-")

	// The source has no pg_stat_statements, so the other gate too has only capture's word.
	check := func(change string, more ...string) testenv.Result {
		return s.Query(append([]string{"check", s.File([]byte(change)), "--source", source.ReaderURL(), "--min-watch", "1ms"}, more...)...)
	}
	const drop = "ALTER TABLE customer DROP COLUMN fax"
	wantResult(t, check(drop), 0, "no findings")
	wantResult(t, check("ALTER TABLE customer RENAME COLUMN email TO mail"), 1, "BREAKS", "SELECT email FROM customer")

	// Another cluster's topic gets everything too, from the same state folder.
	other := stack.New(t)
	other.StartConsumer()
	capture(other)
	wantLines(t, other.Pairs(), s.Pairs()...)

	source.RotateLog("lost")
	source.Write("SELECT fax FROM customer")
	source.RotateLog("kept")
	if err := os.Remove(filepath.Join(source.Server.DataDir(), "log", "lost.json")); err != nil {
		t.Fatal(err)
	}
	capture(s)
	blind := check(drop)
	wantResult(t, blind, 1, "UNKNOWN", "lost.json was removed unread")
	_, lines, _ := strings.Cut(blind.Stdout, "--accept names:\n")
	wantResult(t, check(drop, "--accept", s.File([]byte(lines))), 0)
}
