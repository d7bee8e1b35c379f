package replay

import (
	"reflect"
	"strings"
	"testing"

	"headwater/internal/source/capture/serverlog"
)

func TestReadCommand(t *testing.T) {
	table := func(schema, name string, only bool) tableName {
		return tableName{Name: serverlog.Name{Schema: schema, Name: name}, Only: only}
	}
	for text, want := range map[string]command{
		"/* x */ Start Transaction":             {Verb: verbBegin},
		"END WORK AND NO CHAIN":                 {Verb: verbCommit},
		"commit prepared 'x'":                   {},
		"ROLLBACK TRANSACTION TO SAVEPOINT Sp;": {Verb: verbRollbackTo, Label: "sp"},
		"RELEASE savepoint":                     {Verb: verbRelease, Label: "savepoint"},
		"PREPARE transaction AS SELECT 1":       {Verb: verbPrepare, Label: "transaction"},
		"PREPARE TRANSACTION 'x'":               {Verb: verbTwoPhase},
		"SAVEPOINT " + strings.Repeat("é", 40):  {Verb: verbSavepoint, Label: strings.Repeat("é", 31)},
		"SET LOCAL search_path TO 'A b', Raw":   {Verb: verbSetPath, Label: `"A b","raw"`},
		"SET search_path = DEFAULT":             {Verb: verbResetPath},
		"EXPLAIN (ANALYZE off) EXECUTE p":       {Verb: verbExecute, Label: "p", Dry: true},
		"CREATE TEMP TABLE t AS EXECUTE p (1)":  {Verb: verbExecute, Label: "p"},
		"EXECUTE p ((1 + 2) * (3), 'f()')":      {Verb: verbExecute, Label: "p"},
		`EXPLAIN ANALYZE EXECUTE p (s."F"())`:   {Verb: verbExecute, Label: "p", Calls: true},
		"EXPLAIN ANALYSE SELECT 1 INTO s.t":     {Verb: verbExplainInto, Label: "t"},
		"COPY (SELECT (1), ')') TO PROGRAM 'x'": {Verb: verbCopyQuery, Program: true},
		`TRUNCATE ONLY (db.s."T"), u * CASCADE`: {Verb: verbTruncate, Tables: []tableName{table("s", "T", true), table("", "u", false)}, Cascade: true},
		`COPY t (A, "B") FROM '/it''s' CSV`:     {Verb: verbCopy, Tables: []tableName{table("", "t", false)}, Columns: []string{"a", "B"}, From: true, File: "/it's"},
	} {
		if got := readCommand(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, not %+v", text, got, want)
		}
		for end := range text {
			readCommand(text[:end]) // an extension's script can misplace a statement's text
		}
	}
}
