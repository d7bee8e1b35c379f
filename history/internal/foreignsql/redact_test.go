package foreignsql

import (
	"strings"
	"testing"
)

func knowsOrders(name string) bool { return name == "Orders" }

func TestRedact(t *testing.T) {
	for _, c := range []struct{ dialect, sql, want string }{
		{"", `SELECT 'it''s secret', a1, 4111, 2.5e-10, 0x1F, 10L FROM t2 WHERE x = $1`, `SELECT ?, a1, ?, ?, ?, ? FROM t2 WHERE x = $1`},
		{"", "SELECT a -- secret's\n, b/* secret */FROM t", "SELECT a \n, b FROM t"},
		{"", `SELECT "s"."t"."c" AS "Total" FROM "Orders" WHERE k = "secret"`, `SELECT "s"."t"."c" AS "Total" FROM "Orders" WHERE k = ?`},
		{"", "SELECT `it's`, 'secret' FROM `a-1`", "SELECT `it's`, ? FROM `a-1`"},
		{"", `SELECT 'it\'s secret' FROM t`, `SELECT ? FROM t`},
		{"", `SELECT "a\" secret" FROM t`, `SELECT ? FROM t`},
		{"", `SELECT 'C:\', 'secret' FROM t`, `SELECT ?, ? FROM t`},
		{"", `SELECT a #> '{secret}' FROM #work`, `SELECT a #> ? FROM #work`},
		{"", `SET fs.s3a.secret.key=abc/def; UPDATE t SET a = b`, `SET fs.s3a.secret.key=?; UPDATE t SET a = b`},
		{"", `CREATE USER u IDENTIFIED BY secret`, `CREATE USER u IDENTIFIED BY ?`},
		{"postgres", `SELECT "Any" # b, E'\'secret', $x$ ' $x$ FROM t`, `SELECT "Any" # b, ?, ? FROM t`},
		{"trino", `SELECT "Any", X'ff' FROM t`, `SELECT "Any", ? FROM t`},
	} {
		if got := Redact(c.sql, c.dialect, knowsOrders); got != c.want {
			t.Errorf("Redact(%q)\n got %q\nwant %q", c.sql, got, c.want)
		}
	}
}

func TestNoEnginesLiteralShows(t *testing.T) {
	for dialect, texts := range map[string][]string{
		"postgres":  {`$a$ secret $$ secret $a$`, `E'\' secret'`, `/* /* */ secret */`, `'\', 'secret', '\'`},
		"mysql":     {`"a\" secret \"b"`, `'a\' secret \'b'`, "a # it's\n, 'secret' # secret's\n", `_utf8'secret'`},
		"spark":     {`r'\', 'secret', r'\'`, `r"secret"`, `"it's", 'secret', "it's"`, `/* /* */ secret */`},
		"bigquery":  {`'''a ' secret ' b'''`, `"""a " secret " b"""`, `b"secret"`, `f AS "return secret(x);"`},
		"snowflake": {`$$ secret $$`, "a // it's\n, 'secret' // secret's\n", `(AWS_SECRET_KEY="secret")`},
		"databend":  {`(SECRET_ACCESS_KEY = 'a\'secret')`, `"secret"`, `$$secret$$`},
		"mssql":     {`[it's], N'secret', [it's]`},
		"oracle":    {`q'[it's secret, isn't it]'`, `nq'!'secret'!'`, `IDENTIFIED BY "secret"`},
	} {
		for _, text := range texts {
			sql := "SELECT " + text + " FROM t"
			for _, told := range []string{"", dialect} {
				if got := Redact(sql, told, knowsOrders); strings.Contains(got, "secret") || !strings.HasSuffix(got, "FROM t") {
					t.Errorf("Redact(%q, %q) = %q", sql, told, got)
				}
				for end := range sql {
					if got := Redact(sql[:end]+"… [cut]", told, knowsOrders); strings.Contains(got, "sec") {
						t.Errorf("Redact(%q, %q) = %q", sql[:end], told, got)
					}
				}
			}
		}
	}
}
