package sqltext_test

import (
	"testing"

	"headwater/internal/pg/sqltext"
)

func TestFingerprint(t *testing.T) {
	// The texts of one group share a fingerprint, and no two groups do.
	groups := [][]string{
		{`SELECT a FROM t WHERE b IN (1, -2, NULL)`, `select a /* x */ from t where b in ($1 /*, ... */);`},
		{`SELECT a FROM t WHERE b IN ($1::int)`, `SELECT a FROM t WHERE b IN ($1::int, $2::int)`},
		{`SELECT a FROM t WHERE b IS NULL`},
		{`SELECT a FROM t WHERE b IS TRUE`},
		{`SELECT a - 1 FROM t`, `SELECT a - $1 FROM t`},
		{`SELECT a, a FROM t`},
		{`SELECT a FROM t`},
		{`SELECT "A" FROM t`},
		{`INSERT INTO t VALUES (1, now()) RETURNING a`, `INSERT INTO t VALUES (1, now()), ('x', now()), (3, now()) RETURNING a`},
		{`INSERT INTO t VALUES (1, now()), (2, b) RETURNING a`},
		{`DO $$BEGIN DELETE FROM t WHERE a = 1; END$$`, `DO 'begin delete from t where a = 2; end'`},
		{`DO $$BEGIN DELETE FROM u WHERE a = 1; END$$`},
		{`SELECT ((a`},
		{``},
	}
	owners := map[string]int{}
	for i, group := range groups {
		want := sqltext.Fingerprint(group[0])
		if other, taken := owners[want]; taken {
			t.Errorf("%q has the fingerprint of %q", group[0], groups[other][0])
		}
		owners[want] = i
		for _, sql := range group[1:] {
			if sqltext.Fingerprint(sql) != want {
				t.Errorf("%q lacks the fingerprint of %q", sql, group[0])
			}
		}
	}
}
