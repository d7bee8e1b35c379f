package command_test

import (
	"fmt"
	"strings"
	"testing"

	"headwater/internal/pg/command"
)

func TestDefines(t *testing.T) {
	for sql, want := range map[string]string{
		`CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS i ON ONLY s.t (a, lower("B"))`: "i s.t [only a B]",
		"CREATE INDEX ON t (a) WHERE b":                                   "t [a b]",
		"CREATE STATISTICS s.n (mcv) ON a, b FROM t":                      "n t [mcv a b]",
		"CREATE POLICY p ON t USING (a > 0)":                              "p t [t a]",
		"COMMENT ON COLUMN db.s.t.a IS 'b'":                               "s.t [a]",
		"CREATE UNLOGGED TABLE w (LIKE t, k int REFERENCES u (b))":        "w t [] u [b]",
		"ALTER TABLE t DROP a, ADD b int, DROP CONSTRAINT k":              "",
		"ALTER TABLE t ADD b int GENERATED ALWAYS AS (a * 2) STORED":      "t [a]",
		"ALTER TABLE t RENAME a TO b":                                     "t [a to b]",
		"ALTER TABLE t ADD CONSTRAINT k FOREIGN KEY (a) REFERENCES u (b)": "k t [a] u [b]",
		"CREATE FUNCTION f() RETURNS int RETURN 1":                        "f",
		"COMMENT ON COLUMN":                                               "",
	} {
		d := command.Defines(sql)
		got := d.Makes
		for _, reference := range d.References {
			got += fmt.Sprint(" ", strings.Join(reference.Table.Parts(), "."), " ", reference.Columns)
		}
		if got = strings.TrimSpace(got); got != want {
			t.Errorf("%s gives %q, want %q", sql, got, want)
		}
	}
}

func TestRemoves(t *testing.T) {
	for sql, want := range map[string]string{
		"DROP INDEX IF EXISTS s.i, j CASCADE":                                "[i j] []",
		"DROP MATERIALIZED VIEW s.v":                                         "[] [v]",
		"ALTER TABLE ONLY t DROP a, DROP CONSTRAINT k, ALTER b DROP DEFAULT": "[k] [b]",
		"ALTER INDEX IF EXISTS i RENAME TO j":                                "[] [i]",
		"ALTER SCHEMA a RENAME TO b":                                         "[] []",
	} {
		if got := fmt.Sprint(command.Removes(sql)); got != want {
			t.Errorf("%s gives %q, want %q", sql, got, want)
		}
	}
}

func TestSoleCall(t *testing.T) {
	for sql, want := range map[string]string{
		"CALL s.p(1)": "p", "SELECT * FROM f(1) AS x": "f", "f(g(1))": "f",
		"SELECT f(1) FROM t": "", "SELECT f(1), f(2)": "", "(1)": "", "": "",
	} {
		if got := command.SoleCall(sql); got != want {
			t.Errorf("%s gives %q, want %q", sql, got, want)
		}
	}
}
