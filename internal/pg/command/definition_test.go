package command_test

import (
	"fmt"
	"strings"
	"testing"

	"headwater/internal/pg/command"
)

func TestDefines(t *testing.T) {
	for sql, want := range map[string]string{
		`CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS i ON ONLY s.t (a, lower("B"))`: "i [] s.t [a lower B]",
		"CREATE INDEX ON t (a)":                                           "[] t [a]",
		"CREATE STATISTICS s.n (mcv) ON a, b FROM t":                      "n [] t [on a b]",
		"COMMENT ON COLUMN db.s.t.a IS 'b'":                               "[] s.t [a]",
		"CREATE UNLOGGED TABLE w (LIKE t)":                                "w [] t []",
		"DROP INDEX IF EXISTS s.i, j CASCADE":                             "[i j]",
		"ALTER TABLE t DROP a, DROP CONSTRAINT k":                         "[k] t []",
		"ALTER TABLE t ADD CONSTRAINT k FOREIGN KEY (a) REFERENCES u (b)": "k [] u [b] t [foreign key a]",
		"CREATE FUNCTION f() RETURNS int RETURN 1":                        "[]",
		"COMMENT ON COLUMN":                                               "[]",
	} {
		d := command.Defines(sql)
		got := fmt.Sprint(d.Makes, " ", d.Drops)
		for _, reference := range d.References {
			got += fmt.Sprint(" ", strings.Join(reference.Table.Parts(), "."), " ", reference.Columns)
		}
		if got = strings.TrimSpace(got); got != want {
			t.Errorf("%s gives %q, want %q", sql, got, want)
		}
	}
}
