//go:build !interop

package safety_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/testenv"
)

const secret = "hunter2"

// holdersOfSecret returns the columns of the store's tables that hold it, as text or as bytes.
func (s site) holdersOfSecret() []string {
	s.T.Helper()
	return s.Rows(fmt.Sprintf(`
		SELECT relname || '.' || attname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
		WHERE CASE WHEN relnamespace = 'lineage'::regnamespace AND relkind = 'r' AND NOT attisdropped
		           THEN query_to_xml(format('SELECT %%I::text FROM %%s', attname, c.oid::regclass), false, false, '')::text
		                ~ '%s|%[1]x' END`, secret))
}

var (
	openLineageWithSecret = run("load", "08:00", table("db.a"), table("db.b"),
		`"sql": {"query": "INSERT INTO db.b SELECT x FROM db.a WHERE key = '`+secret+`'"}`)
	databendWithSecret = `{"operation": "UPSERT_EDGE", "event_time": 1790000001000000, "lineage_kind": "DML", ` +
		`"query_info": {"query_id": "q1", "query_text": "COPY INTO orders FROM @landing CONNECTION = (KEY = '` + secret + `')"}, ` +
		`"source": {"object_type": "STAGE", "address_kind": "NAME", "name": "landing", "lineage_key": "STAGE::NAME::landing"}, ` +
		`"target": {"object_type": "TABLE", "address_kind": "ID", "catalog_type": "DEFAULT", "catalog": "default", ` +
		`"database": "shop", "name": "orders", "id": 7, "lineage_key": "TABLE::ID::7"}, "column_lineage_hash": "74234e98afe7"}`
)

func TestOtherProducersSQLIsRedacted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.publish(openLineageWithSecret, databendWithSecret, rebuild("2026-09-01", "a", "SELECT 'as written'"))
	wantLines(t, s.Rows("SELECT process ->> 'query_text' FROM lineage.edges"),
		"INSERT INTO db.b SELECT x FROM db.a WHERE key = ?", "COPY INTO orders FROM @landing CONNECTION = (KEY = ?)", "SELECT 'as written'")
	wantLines(t, s.holdersOfSecret())
}

func runsWithCredentials() (runs []string) {
	for i, namespace := range []string{
		"jdbc:mysql://me:%s@one", "sftp://me:%s@two", "sqlserver://three;password=%s", "trino://four?password=%s",
	} {
		from := dataset{namespace: fmt.Sprintf(namespace, secret), name: "db.remote"}
		runs = append(runs, run(fmt.Sprint("fetch", i), "08:00", from, table("db.fetched")))
	}
	return runs
}

func TestANamespaceLosesItsCredentials(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.publish(runsWithCredentials()...)
	wantLines(t, s.Rows("SELECT source_namespace FROM lineage.edges"), "jdbc:mysql://one", "sftp://two", "sqlserver://three", "trino://four")
	wantLines(t, s.holdersOfSecret())
}

const letterWithSecret = `{"version": 2, "tenant": "default", "query_text": "` + secret + `"}`

func TestOnlyTheOwnerReadsADeadLettersPayload(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.publish(letterWithSecret)
	s.Rows("CREATE ROLE analyst LOGIN PASSWORD 'test'")
	s.MustIngest("grant", "analyst")
	reader, err := url.Parse(s.DatabaseURL)
	must(t, err)
	reader.User = url.UserPassword("analyst", "test")

	showsSecret := fmt.Sprintf(`SELECT CASE WHEN letter::text ~ '%s|%[1]x' THEN 'shows' ELSE 'hidden' END FROM lineage.dead_letters letter`, secret)
	wantLines(t, s.Rows(showsSecret), "shows")
	wantLines(t, testenv.Rows(t, reader.String(), showsSecret), "hidden")
}

// wantNotLogged also looks for the text as a tree spells it: as the numbers of its bytes, on any lines.
func (w watched) wantNotLogged(text string) {
	w.T.Helper()
	numbers := strings.Trim(fmt.Sprintf("%d", []byte(text)), "[]")
	for record := range strings.Lines(strings.ReplaceAll(w.serverLog(), `\n`, " ")) {
		if strings.Contains(record, text) || strings.Contains(record, numbers) {
			w.T.Fatalf("the server's log has %s: %.300s", text, record)
		}
	}
}

func otherRolesStayOutOfTheLog(t *testing.T, on server) {
	w := unwatched(t, on)
	const function = "CREATE FUNCTION %s() RETURNS text LANGUAGE sql AS $$ SELECT 'key_of_another' $$"
	w.source.Admin(fmt.Sprintf(function, "before"))
	w.install(capturetest.Writer)
	w.source.Admin(fmt.Sprintf(function, "after"), "CREATE VIEW other AS SELECT a FROM s WHERE b::text = 'key_of_another'")
	w.capture()
	w.wantNotLogged("key_of_another")
	wantLines(t, w.pairs(), "s.a -> other.a")
}

func bindLogsNoLiteral(t *testing.T, on server) {
	w := unwatched(t, on)
	w.bind(useOfA + " WHERE b::text = 'key_in_a_script'")
	w.wantNotLogged("key_in_a_script")
	wantLines(t, w.pairs(), "s.a -> t.v")
}
