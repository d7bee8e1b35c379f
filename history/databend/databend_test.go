package databend_test

import (
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"headwater/history"
	"headwater/history/internal/foreigntest"
	"headwater/lineage"
)

const (
	upsert = `{"operation":"UPSERT_EDGE","event_time":1790000000123456,"user_name":"etl","query_parameterized_hash":"h1",` +
		`"query_info":{"query_id":"q1","query_text":"insert into t select a+b, b from s","query_duration_ms":12,"written_rows":3,"scan_rows":4},` +
		`"lineage_kind":"DML",` +
		`"source":{"object_type":"TABLE","address_kind":"ID","catalog_type":"DEFAULT","catalog":"default","database":"db","name":"s","id":18446744073709551615,"lineage_key":"TABLE::ID::18446744073709551615"},` +
		`"target":{"object_type":"TABLE","address_kind":"ID","catalog_type":"DEFAULT","catalog":"default","database":"db","name":"t","id":2,"lineage_key":"TABLE::ID::2"},` +
		`"column_lineage_hash":"c1","column_lineage":{"source_column_address_kind":"ID","target_column_address_kind":"ID","mappings":[` +
		`{"target":{"name":"x","id":0},"sources":[{"name":"a","id":0},{"name":"b","id":1}]},{"target":{"name":"y","id":1},"sources":[{"name":"b","id":1}]}]}}`
	deleteEdge = `{"operation":"DELETE_EDGE","event_time":1790000001000000,"query_id":"q2","source_lineage_key":"TABLE::ID::18446744073709551615",` +
		`"target_lineage_key":"TABLE::ID::2","lineage_kind":"DML","column_lineage_hash":"c1"}`
	deleteObject = `{"operation":"DELETE_OBJECT","object_id":18446744073709551614,"query_id":"q3","event_time":1790000002000000}`
	textPrefix   = `2026-09-21T14:13:20.123456+08:00  INFO databend_query::interpreters::common::lineage_log: lineage_log.rs:161 `
)

func jsonLine(message string) string {
	return `{"timestamp":"2026-09-21T14:13:20Z","level":"INFO","query_id":"q1","fields":{"message":` + strconv.Quote(message) + `}}`
}

func row(target, message string) string {
	return `{"timestamp":"2026-09-21 14:13:20","path":"p","target":"` + target + `","log_level":"INFO","query_id":"q1","message":` +
		strconv.Quote(message) + `,"fields":"{}","batch_number":7}`
}

func decode(t *testing.T, payload string, options history.Options) []lineage.Statement {
	t.Helper()
	record, err := history.Decode([]byte(payload), options)
	if err != nil || record.Format != history.Databend {
		t.Fatalf("format %q, error %v for %s", record.Format, err, payload)
	}
	return record.Statements
}

func TestUpsert(t *testing.T) {
	statements := decode(t, upsert, history.Options{Tenant: "acme", Namespace: "old", NamespaceAliases: map[string]string{"old": "bend"}})
	const s, to = "default.db.s#18446744073709551615", " -> default.db.t#2"
	foreigntest.WantFacts(t, statements,
		s+".a#0"+to+".x#0 TRANSFORMATION", s+".b#1"+to+".x#0 TRANSFORMATION", s+".b#1"+to+".y#1 TRANSFORMATION")
	got := statements[0]
	if namespace := got.Lineage.Targets[0].Sources[0].Relation.Namespace; namespace != "bend" {
		t.Errorf("namespace %q", namespace)
	}
	got.Lineage = nil
	want := lineage.Statement{
		Tenant: "acme", Order: lineage.Order{Time: time.UnixMicro(1790000000123456).UTC(), QueryID: "q1"},
		Details: lineage.Details{
			Origin: lineage.FromDatabend, User: "etl", QueryHash: "h1", QueryText: "insert into t select a+b, b from s",
			DurationMS: new(12.0), WrittenRows: new(int64(3)), ScanRows: new(int64(4)),
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestEndpointsThatGoByName(t *testing.T) {
	const source = `"object_type":"TABLE","address_kind":"ID","catalog_type":"DEFAULT","catalog":"default","database":"db","name":"s"`
	for _, c := range []struct{ source, first string }{
		{`"object_type":"VIEW","address_kind":"NAME","catalog_type":"DEFAULT","catalog":"default","database":"db","name":"a.b"`,
			`default.db."a.b".a -> default.db.t#2.x#0 TRANSFORMATION`},
		{`"object_type":"TABLE","address_kind":"NAME","catalog_type":"ICEBERG","catalog":"ice","database":"system","name":"s"`,
			`ice.system.s.a -> default.db.t#2.x#0 TRANSFORMATION`},
		{`"object_type":"STAGE","address_kind":"NAME","catalog_type":null,"catalog":"","database":"","name":"landing"`,
			`@landing -> default.db.t#2`},
	} {
		facts := foreigntest.Facts(decode(t, foreigntest.Edit(t, upsert, source, c.source), history.Options{}))
		if len(facts) == 0 || facts[0] != c.first {
			t.Errorf("got %q, want first %q", facts, c.first)
		}
	}
}

func TestEveryWrappingReadsAsTheBareRecord(t *testing.T) {
	for _, bare := range []string{upsert, deleteEdge, deleteObject} {
		want := decode(t, bare, history.Options{})
		for _, wrapped := range []string{
			jsonLine(bare), row("databend::log::lineage", bare), textPrefix + bare,
			"0198-query-id " + textPrefix + bare + " node=1\r\n", "\uFEFF" + bare,
			strings.Replace(bare, `"operation":"UPSERT_EDGE",`, "", 1),
		} {
			if got := decode(t, wrapped, history.Options{}); len(got) != 1 || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v for %s", got, wrapped)
			}
		}
	}
}

func TestWhatHoldsNoLineageIsPassedOver(t *testing.T) {
	for _, payload := range []string{
		jsonLine("Starting query"),
		jsonLine(`{"operation":"compact"}`),
		jsonLine("select '" + deleteObject + "'"),
		jsonLine(`{"query_text":` + strconv.Quote(deleteObject) + `}`),
		row("databend::log::query", upsert),
		textPrefix + "select\n  1",
		textPrefix + "Failed to serialize query lineage log",
		strings.ReplaceAll(textPrefix, "lineage_log", "session") + "select '" + deleteObject + "' \xff",
		foreigntest.Edit(t, upsert, `"database":"db"`, `"database":"system"`),
		foreigntest.Edit(t, upsert, `"database":"db"`, `"database":"information_schema"`),
	} {
		if statements := decode(t, payload, history.Options{}); len(statements) > 0 {
			t.Errorf("got %+v for %s", statements, payload)
		}
	}
}

func TestDeletions(t *testing.T) {
	foreigntest.WantFacts(t, decode(t, deleteObject, history.Options{}), "purge #18446744073709551614")

	handle := decode(t, upsert, history.Options{})[0].Lineage.Targets[0].Sources[0].Handle
	withdraws := func(payload, namespace string) bool {
		return decode(t, payload, history.Options{Namespace: namespace})[0].Withdrawn[0] == handle
	}
	if !withdraws(deleteEdge, "") || withdraws(deleteEdge, "another") {
		t.Error("a deletion must withdraw its edge, in its own namespace alone")
	}
	for from, to := range map[string]string{`"c1"`: `"c2"`, `"DML"`: `"CTAS"`, `ID::2`: `ID::3`, `615"`: `61"`} {
		if withdraws(foreigntest.Edit(t, deleteEdge, from, to), "") {
			t.Errorf("a deletion with %s withdraws the edge with %s", to, from)
		}
	}
}

func TestRejectionsNameTheField(t *testing.T) {
	for _, c := range []struct{ record, from, to, field string }{
		{upsert, `UPSERT_EDGE`, `MERGE_EDGE`, "/operation"},
		{upsert, `1790000000123456`, `"yesterday"`, "/event_time"},
		{upsert, `1790000000123456`, `1790000000123456000`, "/event_time"},
		{upsert, `"DML"`, `"DDL"`, "/lineage_kind"},
		{upsert, `"source":`, `"origin":`, "/source"},
		{upsert, `"TABLE"`, `"STREAM"`, "/source/object_type"},
		{upsert, `"id":18446744073709551615`, `"id":18446744073709551616`, "/source/id"},
		{upsert, `"id":2`, `"id":null`, "/target/id"},
		{upsert, `"name":"t"`, `"name":"t\u0000"`, "/target/name"},
		{upsert, `{"name":"b","id":1}`, `{"id":1}`, "/column_lineage/mappings/0/sources/1/name"},
		{upsert, `{"name":"b","id":1}`, `{"name":"a","id":1}`, "/column_lineage/mappings/0/sources/1/id"},
		{upsert, `{"name":"b","id":1}`, `{"name":"b","id":1},{"name":"other","id":1}`, "/column_lineage/mappings/0/sources/2/id"},
		{deleteEdge, `"TABLE::ID::2"`, `null`, "/target_lineage_key"},
		{deleteEdge, `"c1"`, `""`, "/column_lineage_hash"},
		{deleteObject, `18446744073709551614`, `-1`, "/object_id"},
		{deleteObject, `"object_id"`, `"id"`, "/object_id"},
		{jsonLine(upsert), `DML`, `DDL`, "/fields/message/lineage_kind"},
		{row("databend::log::lineage", upsert), `DML`, `DDL`, "/message/lineage_kind"},
		{textPrefix + upsert, `DML`, `DDL`, "/lineage_kind"},
	} {
		_, err := history.Decode([]byte(foreigntest.Edit(t, c.record, c.from, c.to)), history.Options{})
		foreigntest.WantRejection(t, err, lineage.Invalid, c.field)
	}
}

func TestARecordCutShortIsNeverPassedOver(t *testing.T) {
	cut := upsert[:strings.Index(upsert, "insert into")]
	for payload, field := range map[string]string{
		cut: "/query_info/query_text", textPrefix + cut: "/query_info/query_text", jsonLine(cut): "/fields/message/query_info/query_text",
	} {
		_, err := history.Decode([]byte(payload), history.Options{})
		foreigntest.WantRejection(t, err, lineage.Malformed, field)
	}
}

func TestLinesShippedTogetherAreNeverPassedOver(t *testing.T) {
	for _, payload := range []string{
		textPrefix + "started\n" + textPrefix + upsert, textPrefix + upsert + "\r" + deleteEdge, jsonLine("started") + "\n" + jsonLine(upsert),
	} {
		_, err := history.Decode([]byte(payload), history.Options{})
		foreigntest.WantRejection(t, err, lineage.Malformed, "")
	}
}

func FuzzDecode(f *testing.F) {
	foreigntest.Seed(f, "testdata/shop.log")
	f.Fuzz(func(t *testing.T, payload []byte) {
		record, err := history.Decode(payload, history.Options{})
		foreigntest.WantStorable(t, record.Statements, err)
	})
}
