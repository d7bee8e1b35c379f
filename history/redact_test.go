package history_test

import (
	"fmt"
	"strings"
	"testing"

	"headwater/history"
)

func TestCleanNamespace(t *testing.T) {
	for address, want := range map[string]string{
		"jdbc:mysql://me:pw@host:3306":                       "jdbc:mysql://host:3306",
		"sftp://me:p@s/s?w#d@host":                           "sftp://host",
		"https://token@host/path":                            "https://host/path",
		"mongodb://me:pw@a:1,b:2/shop":                       "mongodb://a:1,b:2/shop",
		"mysql://h?password=p@w&ssl=true":                    "mysql://h?ssl=true",
		"mysql://h?ssl=true&user=me&PASSWORD=p;w":            "mysql://h?ssl=true",
		"sqlserver://h:1433;user=me@h;password={p;}}w};a=b":  "sqlserver://h:1433;a=b",
		"sqlserver://h;User ID=me; Password=p&w;":            "sqlserver://h",
		"jdbc:db2://h:50000/shop:user=me;password=pw;":       "jdbc:db2://h:50000/shop",
		"jdbc:teradata://h/USER=me,PASSWORD=pw,TMODE=ANSI":   "jdbc:teradata://h/TMODE=ANSI",
		"jdbc:mysql://(host=h,user=me,password=pw)/shop":     "jdbc:mysql://(host=h)/shop",
		"jdbc:oracle:thin:me/p@w@//h:1521/shop":              "jdbc:oracle:thin:@//h:1521/shop",
		"me:pw@tcp(h:3306)/shop":                             "tcp(h:3306)/shop",
		"host=h password='p w' dbname=shop":                  "host=h dbname=shop",
		"wasbs://box@acct.blob.core.windows.net?sv=1&sig=pw": "wasbs://box@acct.blob.core.windows.net?sv=1",
		"s3://h?X-Amz-Signature=pw&aws_secret_access_key=pw": "s3://h",
		"abfss://box@acct.dfs.core.windows.net":              "",
		"hdfs://nn:8020/home/me@corp":                        "",
		"postgres://[::1]:5432/a@b":                          "",
		"team@corp":                                          "",
		"env=prod":                                           "",
	} {
		if want == "" {
			want = address
		}
		if got := history.CleanNamespace(address); got != want || history.CleanNamespace(got) != got {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

// So a replay after an upgrade finds its pieces stored.
func TestACleanedPieceIsWhatItsEventNowGives(t *testing.T) {
	const (
		sql    = `INSERT INTO "T" SELECT 'secret', "secret"`
		stored = `{"s":3,"j":"sftp://me:secret@h/load","q":%q,"d":[{"s":"mysql://me:secret@h","n":"T","o":true}]}`
		event  = `{"eventType":"COMPLETE","eventTime":"2026-09-01T08:00:00Z","run":{"runId":"r"},
			"job":{"namespace":"sftp://me:secret@h","name":"load","facets":{"sql":{"query":%q}}},
			"outputs":[{"namespace":"mysql://me:secret@h","name":"T"}]}`
	)
	record, err := history.Decode(fmt.Appendf(nil, event, sql), history.Options{})
	if err != nil {
		t.Fatal(err)
	}
	got, want := string(history.CleanRunPiece(fmt.Appendf(nil, stored, sql))), string(record.RunPiece.Payload)
	if got != want || strings.Contains(got, "secret") || !strings.Contains(got, `INTO \"T\"`) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
