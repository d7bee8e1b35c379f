package command

import (
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	table := func(name string) Table { return Table{Name: name} }
	for text, want := range map[string]Command{
		"/* x */ Start Transaction":             {Verb: Begin},
		"END WORK AND NO CHAIN":                 {Verb: Commit},
		"ABORT AND CHAIN":                       {Verb: Rollback, Chain: true},
		"commit prepared 'x'":                   {},
		"ROLLBACK TRANSACTION TO SAVEPOINT Sp;": {Verb: RollbackTo, Label: "sp"},
		"RELEASE savepoint":                     {Verb: Release, Label: "savepoint"},
		"SAVEPOINT " + strings.Repeat("é", 40):  {Verb: Savepoint, Label: strings.Repeat("é", 31)},
		"PREPARE transaction AS SELECT 1":       {Verb: Prepare, Label: "transaction"},
		"PREPARE TRANSACTION 'x'":               {Verb: PrepareTransaction},
		"DISCARD ALL":                           {Verb: Discard, Session: true},

		"SET LOCAL search_path TO 'A b', Raw":      {Verb: SetPath, Label: `"A b","raw"`, Local: true},
		`SET "Search_Path" = b`:                    {Verb: SetPath, Label: `"b"`},
		"SET SCHEMA 'b'":                           {Verb: SetPath, Label: `"b"`},
		"SET search_path = DEFAULT":                {Verb: ResetPath},
		"SET search_path FROM CURRENT":             {},
		"SET search_path.mine = 1":                 {},
		"SET LOCAL work_mem = '1GB'":               {},
		`RESET "search_path"`:                      {Verb: ResetPath},
		"SET role TO Etl":                          {Verb: SetRole, Label: "etl"},
		"SET ROLE NONE":                            {Verb: SetRole},
		"SET SESSION SESSION AUTHORIZATION 'Etl'":  {Verb: SetRole, Label: "Etl", Session: true},
		"RESET SESSION AUTHORIZATION":              {Verb: SetRole, Session: true},
		"SELECT set_config('search_path','',true)": {Verb: SetPath, Local: true},
		"SELECT set_config('role', r, true)":       {Verb: SetRole, Computed: true},
		"SELECT set_config($1, $2, false)":         {Verb: ResetPath, Computed: true},
		"SELECT set_config('app.user', u, true)":   {},

		"EXPLAIN (ANALYZE off) EXECUTE p":     {Verb: Execute, Label: "p", Dry: true},
		"EXPLAIN (SELECT 1 AS analyze)":       {Dry: true},
		"EXECUTE p ((1 + 2) * (3), 'f()')":    {Verb: Execute, Label: "p"},
		`EXPLAIN ANALYZE EXECUTE p (s."F"())`: {Verb: Execute, Label: "p", Calls: true},
		"EXPLAIN ANALYSE SELECT 1 INTO s.t":   {Verb: ExplainInto, Label: "t"},

		`TRUNCATE ONLY (db.s."T"), u * CASCADE`: {
			Verb: Truncate, Tables: []Table{{Schema: "s", Name: "T", Only: true}, table("u")}, Cascade: true,
		},
		"COPY (SELECT (1), ')') TO PROGRAM 'x'": {Verb: CopyQuery, Program: true, Query: "      SELECT (1), ')'"},
		`COPY BINARY t (A, "B") FROM '/it''s'`: {
			Verb: Copy, Tables: []Table{table("t")}, Columns: []string{"a", "B"}, From: true, File: "/it's",
		},

		"CREATE TEMP TABLE t ON COMMIT DROP AS EXECUTE p (1)": {
			Verb: Execute, Label: "p", Creates: &Creation{Table: table("t"), Temporary: true, OnCommit: DropOnCommit},
		},
		"CREATE TABLE é (x) AS TABLE s WITH NO DATA": {
			Query:   strings.Repeat(" ", 22) + "TABLE s",
			Creates: &Creation{Table: table("é"), Columns: []string{"x"}, NoData: true},
		},
		"CREATE TABLE t (a int GENERATED ALWAYS AS (1) STORED, EXCLUDE (a WITH =), exclude int)": {
			Creates: &Creation{Table: table("t"), Columns: []string{"a", "exclude"}},
		},
		"SELECT 1 AS into INTO temp FROM s":                             {Query: "SELECT 1 AS into           FROM s", Creates: &Creation{Table: table("temp")}},
		"SELECT 1 INTO TEMP t":                                          {Query: "SELECT 1            ", Creates: &Creation{Table: table("t"), Temporary: true}},
		"WITH w AS (INSERT INTO t DEFAULT VALUES) SELECT s.into FROM s": {},
	} {
		if got := Parse(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v and %+v, not %+v and %+v", text, got, got.Creates, want, want.Creates)
		}
		for end := range text {
			Parse(text[:end]) // an extension's script can misplace a statement's text
		}
	}
}

func TestConversions(t *testing.T) {
	got := Conversions(`ALTER TABLE t ALTER w SET DEFAULT 1,
		ALTER COLUMN v TYPE numeric(9, 2) USING coalesce(v::text, "W", 'x')`)
	if want := map[string][]string{"v": {"coalesce", "v", "W"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWritten(t *testing.T) {
	for text, want := range map[string][]Table{
		"WITH u AS (UPDATE ONLY s.a SET v = 1) INSERT INTO b TABLE u ON CONFLICT (v) DO UPDATE SET v = 2": {
			{Schema: "s", Name: "a"}, {Name: "b"},
		},
		"EXPLAIN ANALYZE MERGE INTO t USING s ON true WHEN MATCHED THEN UPDATE SET v = 1": {{Name: "t"}},
		"SELECT FROM t FOR NO KEY UPDATE OF t":                                            nil,
		"CREATE RULE r AS ON UPDATE TO t DO INSERT INTO u VALUES (1)":                     nil,
	} {
		if got := Written(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %v", text, got)
		}
	}
}
