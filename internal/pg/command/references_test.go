package command

import (
	"fmt"
	"testing"
)

func TestReferences(t *testing.T) {
	for sql, want := range map[string]string{
		`ANALYZE t`:                                                      `[]`,
		`VACUUM FULL ANALYZE s.t (a, "B"), u`:                            `[{{s t false} [a B] false}]`,
		`ANALYZE (VERBOSE) t (a)`:                                        `[{{ t false} [a] false}]`,
		`COPY t (a) FROM STDIN (FORMAT csv) WHERE b > 'c'`:               `[{{ t false} [b] false}]`,
		`COPY (SELECT a FROM t WHERE b) TO STDOUT`:                       `[]`,
		`CREATE TEMP TABLE x (n int, LIKE t INCLUDING ALL) INHERITS (u)`: `[{{ t false} [] true} {{ u false} [] true}]`,
		`CREATE TABLE x (n text CHECK (n LIKE 'a'))`:                     `[]`,
	} {
		if got := fmt.Sprint(References(sql)); got != want {
			t.Errorf("%s gave %s, not %s", sql, got, want)
		}
	}
}
