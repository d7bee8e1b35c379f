package pgstore

import (
	"errors"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
	"headwater/lineage"
)

func TestSeveralProcessesMigrateAtOnce(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	failures := make(chan error, 3)
	for range cap(failures) {
		store := openAt(t, url)
		go func() { failures <- store.Migrate(t.Context()) }()
	}
	for range cap(failures) {
		check(t, <-failures)
	}
	expectRows(t, openAt(t, url), "", `SELECT count(*) = count(DISTINCT version_id) FROM lineage._migration`, "t")
}

func TestOtherSchemaVersionsAreRefused(t *testing.T) {
	t.Parallel()
	store, batch := openAt(t, testenv.Database(t)), batchOf(new(story).tell("", "put t#1")...)
	if err := store.Write(t.Context(), batch); err == nil || !strings.Contains(err.Error(), "ingest migrate") {
		t.Errorf("writing without a schema gave %v", err)
	}
	check(t, store.Migrate(t.Context()))
	_, err := store.pool.Exec(t.Context(), `INSERT INTO lineage._migration (version_id, is_applied) VALUES ($1, true)`, ownVersion().migration+1)
	check(t, err)
	_, collectErr := store.Collect(t.Context(), Retention{}, false)
	for _, err := range []error{store.Migrate(t.Context()), store.Write(t.Context(), batch), collectErr} {
		if !errors.Is(err, lineage.ErrSchemaTooNew) {
			t.Errorf("a newer schema gave %v", err)
		}
	}
	expectRows(t, store, "", `SELECT * FROM lineage.objects`)
}

func TestStaleDefinitionsAreReplacedUnderUsersViews(t *testing.T) {
	t.Parallel()
	store, batch := migratedStore(t), batchOf(new(story).tell("", "ctas db.b#2(x#1) <- a(x) x>x")...)
	check(t, store.Write(t.Context(), batch))
	_, err := store.pool.Exec(t.Context(), `
		CREATE VIEW public.pairs AS SELECT source, target_column FROM lineage.column_edges;
		CREATE VIEW lineage.theirs AS SELECT target FROM lineage.trace('a', NULL, 'DOWNSTREAM');
		CREATE OR REPLACE FUNCTION lineage._flow_name(flow smallint) RETURNS text RETURN 'stale';
		COMMENT ON TABLE lineage._migration IS 'another text'`)
	check(t, err)
	if err := store.Write(t.Context(), batch); err == nil || !strings.Contains(err.Error(), "ingest migrate") {
		t.Errorf("writing under stale definitions gave %v", err)
	}
	check(t, store.Migrate(t.Context()))
	check(t, store.Write(t.Context(), batch))
	expectRows(t, store, "", `SELECT flow FROM lineage.column_edges`, "IDENTITY")
	expectRows(t, store, "", `SELECT * FROM public.pairs, lineage.theirs`, "a x db.b")
}

func TestEverythingPublicExplainsItself(t *testing.T) {
	t.Parallel()
	expectRows(t, migratedStore(t), "", `
		WITH public AS (
		  SELECT relname, obj_description(oid, 'pg_class') FROM pg_class WHERE relnamespace = 'lineage'::regnamespace AND relkind = 'v'
		  UNION ALL
		  SELECT proname, obj_description(oid, 'pg_proc') FROM pg_proc WHERE pronamespace = 'lineage'::regnamespace)
		SELECT count(*) >= 17, string_agg(relname, ' ') FILTER (WHERE obj_description IS NULL)
		FROM public WHERE NOT starts_with(relname, '_')`,
		"t -")
}

// These hashes are in users' stores. A change to one needs a migration.
func TestStoredKeysNeverChange(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	check(t, store.Write(t.Context(), batchOf(new(story).tell("acme", "ctas db.b#2(x#1) <- a(x,y) x>x y?FILTER =h ; put db.b#2(x#1!)")...)))
	expectRows(t, store, "", `SELECT target, shape, handle, encode(stamp, 'hex') FROM lineage._job`,
		"e16febe4-bc87-347d-a8b2-9d1a010c78e4 041fb1c7-e0fa-2ebf-4fb6-5c4783c3f378 8a0d2229-14c7-27a4-b667-56281998f6e4 "+
			"80059b08c2098240800000000000000071310000290f1af98a19e8f1")
	expectRows(t, store, "", `SELECT key, name_key, md5(state) FROM lineage._object ORDER BY name`,
		"bbe3fa81-3b41-a04a-b0c9-257f50c98fc5 bbe3fa81-3b41-a04a-b0c9-257f50c98fc5 6f8ddb521a87dc4b57c1864d71b1fa07",
		"e16febe4-bc87-347d-a8b2-9d1a010c78e4 c8c02004-c7aa-5bb3-dc8e-6c46de8e81b7 974f21619d5d66b506223d7218a4a8fe")
}
