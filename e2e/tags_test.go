package e2e

import (
	"fmt"
	"slices"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/internal/pg/pgserver"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

func TestATagFollowsValuesOnACapturedServer(t *testing.T) {
	t.Parallel()
	s := stack.New(t)
	s.MustIngest("migrate")
	s.StartConsumer()
	source := capturetest.NewSource(t, capturetest.StartServer(t, pgserver.PostgresOptions{}), nil)
	s.MustIngest("capture", "install", "--source", source.AdminURL(), "--role", capturetest.Writer, "--reader", capturetest.Reader)
	expect := func(query string, want ...string) {
		t.Helper()
		s.MustIngest("capture", "run", "--once", "--source", source.ReaderURL(), "--state-dir", source.StateDir)
		testenv.Eventually(t, func() error {
			if got := s.Rows(query); !slices.Equal(got, want) {
				return fmt.Errorf("%s\n got %q\nwant %q", query, got, want)
			}
			return nil
		})
	}
	const tagged = `SELECT split_part(object, '.', 3) || '.' || column_name FROM lineage.tags ORDER BY 1`

	source.Write(`CREATE TABLE customer (id int, email text)`)
	expect(`SELECT data_type FROM lineage.columns WHERE column_name = 'email'`, "text")
	s.MustIngest("tag", "customer.email", "pii")
	source.Write(
		`CREATE VIEW contact AS SELECT id, email FROM customer`,
		`CREATE FUNCTION address_of(who int) RETURNS text LANGUAGE plpgsql AS $$
		 DECLARE found text; BEGIN SELECT email INTO found FROM contact WHERE id = who; RETURN lower(found); END $$`,
		`CREATE TABLE work AS SELECT address_of(1) || 'hunter2' AS address`,
		`CREATE TABLE mailing AS SELECT address FROM work`,
		`DROP TABLE work`,
		`CREATE TABLE matched AS SELECT a.id FROM customer a JOIN mailing m ON m.address = a.email WHERE a.email <> ''`)
	expect(tagged, "contact.email", "customer.email", "mailing.address")
	expect(`SELECT count(*)::text FROM lineage.column_edges WHERE process::text LIKE '%hunter2%'`, "0")

	source.Write(
		`DROP VIEW contact`, `DROP TABLE mailing`,
		`ALTER TABLE customer RENAME TO client`, `ALTER TABLE client RENAME email TO mail`,
		`DROP TABLE client`, `CREATE TABLE client (mail text, id int)`,
		`CREATE TABLE export AS SELECT mail FROM client`)
	expect(tagged, "client.mail", "export.mail")
}
