package history_test

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
	"unsafe"

	"headwater/extractor"
	"headwater/history"
	"headwater/history/plan"
	"headwater/lineage"
)

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// event returns a valid envelope with more fields.
func event(fields string) string {
	return `{"version":1,"query_id":"q","event_time":"2026-12-01T08:00:00Z",` + fields + `}`
}

// copying returns an event that reads s(a) through input, and writes value to t(x).
func copying(input, value string) string {
	return event(`"plan":{"statement":"insert","relations":[{"name":"s","columns":[{"name":"a"}]},{"name":"t","columns":[{"name":"x"}]}],` +
		`"input":` + input + `,"writes":[{"relation":1,"values":[{"column":"x","expr":` + value + `}]}]}`)
}

const (
	scanA   = `{"op":"scan","relation":0,"columns":[{"symbol":1,"column":"a"}]}`
	symbolA = `{"symbol":1}`
)

func put(relation string) string {
	return event(`"catalog":[{"op":"put","relation":` + relation + `}]`)
}

func nest(levels int, open, core, closing string) string {
	return strings.Repeat(open, levels-1) + core + strings.Repeat(closing, levels-1)
}

func deepInput(levels int) string { return nest(levels, `{"op":"filter","inputs":[`, scanA, `]}`) }
func deepValue(levels int) string { return nest(levels, `{"call":"f","args":[`, symbolA, `]}`) }

func mustDecode(t *testing.T, payload string, options history.Options) *history.Event {
	t.Helper()
	record, err := history.Decode([]byte(payload), options)
	if err != nil {
		t.Fatal(err)
	}
	return record.Event
}

func TestRejections(t *testing.T) {
	edit := func(payload, old, replacement string) string { return strings.Replace(payload, old, replacement, 1) }
	valid := copying(scanA, symbolA)
	for class, cases := range map[lineage.RejectClass][][2]string{
		lineage.Malformed: {
			{"", "the record is empty"},
			{"hello", "the record is not JSON"},
			{"[1]", "the record is not a JSON object"},
			{`{"hello":1}`, "the record has no known format"},
			{`{"relations":[],"version":{"minorNumber":53}}`, "the record is a bare plan"},
			{valid[:len(valid)-20], "/plan/writes/0/values/0: the record ends after"},
			{valid + "x", `found "x" at byte`},
			{event(`"extra":[1,}`), "/extra/1: found"},
			{event(`"sequence":1x`), `found "x}"`},
			{event(`"plan":`), "found"},
			{event("\n\"user\":\"a\tb\""), "at line 2 of the record"},
			{copying(scanA, `{"literal":tru}`), "/plan/writes/0/values/0/expr/literal: found"},
		},
		lineage.Invalid: {
			{edit(valid, `"version":1`, `"version":2,"sequence":[]`), "/version: is 2: expected 1"},
			{edit(valid, `"version":1,`, ``), "/version: is missing"},
			{edit(valid, `"query_id":"q",`, ``), "/query_id: is missing"},
			{edit(valid, `"q"`, `""`), "/query_id: is empty"},
			{edit(valid, `08:00:00Z`, `08:00:00`), `/event_time: is "2026-12-01T08:00:00": expected an RFC 3339 time with its zone`},
			{edit(valid, `"2026-12-01T08:00:00Z"`, `1796112000`), "/event_time: is 1796112000: expected"},
			{event(`"query_id":"again"`), "/query_id: appears twice"},
			{event(`"status":"aborted"`), `/status: is "aborted": expected succeeded or failed`},
			{event(`"evidence":"sure"`), "/evidence: is"},
			{event(`"sequence":9223372036854775808`), "/sequence: is 9223372036854775808: expected an integer of at most 64 bits"},
			{event(`"duration_ms":1e999`), "/duration_ms: is 1e999"},
			{event(`"tenant":"a\u0000"`), "/tenant: holds a NUL"},
			{event(`"heartbeat":{"interval_ms":9223372036854775807}`), "/heartbeat/interval_ms: is out of range"},
			{event(`"catalog":[{"op":"rename","relation":{"name":"t"}}]`), `/catalog/0/op: is "rename": expected put, drop or purge`},
			{put(`{"id":1}`), "/catalog/0/relation/name: is missing"},
			{put(`{"name":"a\u0000"}`), "/catalog/0/relation/name: holds a NUL"},
			{put("{\"name\":\"caf\xe9\"}"), "/catalog/0/relation/name: is \"caf\\xe9\": expected valid UTF-8"},
			{put(`{"name":"\ud800"}`), "expected valid UTF-8"},
			{put(`{"name":"t","id":1.5}`), "/catalog/0/relation/id: is 1.5: expected a string or an integer"},
			{put(`{"name":"t","columns":[{"name":"a"},{"name":"a"}]}`), "/catalog/0/relation/columns/1/name: repeats"},
			{put(`{"name":"t","id":1,"columns":[{"name":"a","id":7},{"name":"b","id":"7"}]}`), "/catalog/0/relation/columns/1/id: repeats"},
			{put(`{"name":"t","kind":"stream","base":{"name":"b"}}`), "/catalog/0/relation/base/columns: is missing"},
			{edit(valid, `"insert"`, `"upsert"`), `/plan/statement: is "upsert": expected ctas,`},
			{edit(valid, `"statement"`, `"hint":1,"statement"`), "/plan/hint: is an unknown field: expected one of statement,"},
			{edit(valid, `"name":"s"`, `"name":"s","kind":"stream"`), "/plan/relations/0/base: is missing"},
			{edit(valid, `"relation":1`, `"relation":2`), "/plan/writes/0/relation: is 2, out of range"},
			{edit(valid, `"relation":0`, `"relation":-1`), "/plan/input/relation: is -1, out of range"},
			{edit(valid, `"relation":0,`, ``), "/plan/input/relation: is missing"},
			{edit(valid, `"column":"a"`, `"column":"A"`), `/plan/input/columns/0/column: is "A": expected one of the columns that relation 0 (s) lists`},
			{edit(valid, `"column":"x"`, `"column":"y"`), `/plan/writes/0/values/0/column: is "y"`},
			{copying(`{"op":"pivot"}`, symbolA), `/plan/input/op: is "pivot": expected scan,`},
			{copying(`{"op":"eval","keys":[`+symbolA+`],"inputs":[`+scanA+`]}`, symbolA), "/plan/input/keys: is not expected in a node whose op is eval"},
			{copying(`{"op":"join","inputs":[`+scanA+`,`+scanA+`]}`, symbolA), "/plan/input/inputs/1/columns/0/symbol: defines symbol 1 again"},
			{copying(`{"op":"cte_ref","cte":"c"}`, symbolA), `/plan/input/cte: is "c": expected a key of the plan's ctes`},
			{copying(`{"op":"union_all","outputs":[1],"rows":[[]]}`, symbolA), "/plan/input/rows/0: has 0 expressions: expected 1"},
			{copying(scanA, `{"call":"f","args":[{"symbol":2}]}`), "/plan/writes/0/values/0/expr/args/0/symbol: is the undefined symbol 2"},
			{copying(scanA, `{}`), "/plan/writes/0/values/0/expr: expected exactly one of"},
			{copying(scanA, `{"symbol":"1"}`), `/plan/writes/0/values/0/expr/symbol: is "1": expected an integer`},
			{edit(valid, `"plan"`, `"substrait":{},"plan"`), "/substrait: comes with a plan"},
		},
		lineage.OverLimit: {
			{event(`"query_text":"` + strings.Repeat("x", lineage.MaxRecordBytes) + `"`), "expected at most 16777216"},
			{put(`{"name":"` + strings.Repeat("é", 513) + `"}`), "/catalog/0/relation/name: is 1026 bytes long: expected at most 1024"},
			{copying(deepInput(2001), symbolA), "/inputs/0: is nested too deeply: expected at most 2000 levels"},
			{copying(scanA, deepValue(2001)), "/args/0: is nested too deeply"},
			{copying(deepInput(100_000), symbolA), "is nested too deeply"},
			{event(`"extra":` + nest(100_000, "[", "1", "]")), "is nested too deeply"},
		},
		lineage.WrongTenant: {{event(`"tenant":"rival"`), `/tenant: is "rival": expected "acme"`}},
	} {
		options := history.Options{Tenant: "acme"}
		converter := history.NewConverter(options, extractor.Extract, history.DefaultCacheBytes)
		for _, c := range cases {
			_, decodeErr := history.Decode([]byte(c[0]), options)
			_, convertErr := converter.Convert([]byte(c[0]))
			for _, err := range []error{decodeErr, convertErr} {
				reject, ok := errors.AsType[*lineage.RejectError](err)
				if !ok || reject.Class != class || !strings.Contains(err.Error(), c[1]) || len(err.Error()) > 600 {
					t.Errorf("%.200s\ngave %.700v\nwant a short %s error with %q", c[0], err, class, c[1])
				}
			}
		}
	}
}

func TestWhatIsJustWithinTheLimits(t *testing.T) {
	padded := event(`"extra":""`)
	padded = event(`"extra":"` + strings.Repeat("x", lineage.MaxRecordBytes-len(padded)) + `"`)
	converter := history.NewConverter(history.Options{}, extractor.Extract, 0)
	for _, payload := range []string{padded, copying(deepInput(2000), deepValue(2000)), put(`{"name":"` + strings.Repeat("é", 512) + `"}`)} {
		if _, err := converter.Convert([]byte(payload)); err != nil {
			t.Error(err)
		}
	}
}

func TestAHugeListIsAllocatedOnce(t *testing.T) {
	const keys = 100_000
	payload := copying(`{"op":"filter","keys":[`+strings.Repeat(symbolA+", ", keys-1)+symbolA+`],"inputs":[`+scanA+`]}`, symbolA)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := mustDecode(t, payload, history.Options{}).Plan.Input.Keys
	runtime.ReadMemStats(&after)
	if allocated, needed := after.TotalAlloc-before.TotalAlloc, uint64(keys*unsafe.Sizeof(got[0])); len(got) != keys || allocated > 2*needed {
		t.Errorf("%d keys took %d bytes: expected %d in about %d", len(got), allocated, keys, needed)
	}
}

func TestQueryTextIsRepairedAndCut(t *testing.T) {
	text := func(quoted string) string {
		return mustDecode(t, event(`"query_text":"`+quoted+`"`), history.Options{}).QueryText
	}
	if got, want := text(`a\u0000b`+"\xff"+`c\udc00d\ud83d\ude00\n\/`), "a�b�c�d😀\n/"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if fits := strings.Repeat("x", lineage.MaxQueryTextBytes); text(fits) != fits {
		t.Error("text of the greatest length was changed")
	}
	for shift := range 4 {
		got := text(strings.Repeat("x", shift) + strings.Repeat("😀", 5000))
		if !utf8.ValidString(got) || !strings.HasSuffix(got, "😀… [cut]") || len(got) > lineage.MaxQueryTextBytes || len(got) < lineage.MaxQueryTextBytes-3 {
			t.Errorf("cut to %d bytes, ending %q", len(got), got[len(got)-20:])
		}
	}
}

func TestTimes(t *testing.T) {
	for text, want := range map[string]string{
		"2026-12-01T09:30:00.1234569+01:30": "2026-12-01T08:00:00.123456Z",
		"2026-12-01T09:00:00+0100":          "2026-12-01T08:00:00Z",
		"2026-12-01t08:00:00z":              "2026-12-01T08:00:00Z",
		"2026-12-01 08:00:00-00:00":         "2026-12-01T08:00:00Z",
		"2016-12-31T23:59:60.5Z":            "2016-12-31T23:59:59.999999Z",
	} {
		got := mustDecode(t, fmt.Sprintf(`{"version":1,"query_id":"q","event_time":%q}`, text), history.Options{}).Time
		if got.Format(time.RFC3339Nano) != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func TestIntegerIDsEqualTheirText(t *testing.T) {
	for id, want := range map[string]lineage.ID{`7`: "7", `"7"`: "7", `7.0`: "7", `-0`: "0", `"07"`: "07", `18446744073709551615`: "18446744073709551615", `null`: ""} {
		if got := mustDecode(t, put(`{"name":"t","id":`+id+`}`), history.Options{}).Catalog[0].Relation.ID; got != want {
			t.Errorf("%s gave %q, want %q", id, got, want)
		}
	}
}

func TestColumnIDsThatAreIgnoredMayRepeat(t *testing.T) {
	for _, sort := range []string{`"id":null`, `"id":1,"kind":"view"`, `"id":1,"kind":"stage"`, `"id":1,"catalog_type":"hive"`} {
		mustDecode(t, put(`{"name":"t",`+sort+`,"columns":[{"name":"a","id":0},{"name":"b","id":0}]}`), history.Options{})
	}
}

func TestTheDefaultCatalogTypeInAnyCase(t *testing.T) {
	if r := mustDecode(t, put(`{"name":"t","id":1,"catalog_type":"DEFAULT"}`), history.Options{}).Catalog[0].Relation; !r.HasIDAddress() {
		t.Errorf("the ID of %+v is ignored", r)
	}
}

func TestTenantsAndNamespaces(t *testing.T) {
	const relations = `"catalog":[{"op":"put","relation":{"name":"f","namespace":"old","kind":"stream","base":{"name":"t","columns":[]}}}]`
	aliases := map[string]string{"old": "new"}
	for _, c := range []struct {
		fields  string
		options history.Options
		want    string
	}{
		{relations, history.Options{}, "default default old default"},
		{relations, history.Options{Tenant: "acme", Namespace: "lake", NamespaceAliases: aliases}, "acme lake new lake"},
		{`"tenant":"acme","namespace":"old",` + relations, history.Options{Tenant: "acme", Namespace: "lake", NamespaceAliases: aliases}, "acme new new new"},
		{`"tenant":"other",` + relations, history.Options{}, "other default old default"},
	} {
		e := mustDecode(t, event(c.fields), c.options)
		stream := e.Catalog[0].Relation
		if got := strings.Join([]string{e.Tenant, e.Namespace, stream.Namespace, stream.Base.Namespace}, " "); got != c.want {
			t.Errorf("%+v gave %q, want %q", c.options, got, c.want)
		}
	}
}

func TestEveryFieldSurvivesEncoding(t *testing.T) {
	first := mustDecode(t, string(readFile(t, "testdata/everything.json")), history.Options{})
	if target := first.Plan.Relations[0]; target.ID != "7" || target.Columns[0].ID != "1" {
		t.Errorf("the target did not take its IDs from the put: %+v", target)
	}
	when := time.Date(2026, 12, 1, 8, 0, 0, 1000, time.UTC)
	november := func(day int) time.Time { return time.Date(2026, 11, day, 0, 0, 0, 0, time.UTC) }
	want := history.Event{
		Order: lineage.Order{Time: when, Sequence: 2, QueryID: "q1"}, Tenant: "acme", Namespace: "warehouse",
		Details: lineage.Details{
			Evidence: lineage.Unverified, User: "etl", Application: "nightly", QueryText: "MERGE …", QueryHash: "9f",
			DurationMS: new(1.5), WrittenRows: new(int64(3)), ScanRows: new(int64(4)),
			Origin: lineage.FromCapture, FollowValues: true, Routine: "shop.public.load()", Named: []string{"orders"},
		},
		Heartbeat: &lineage.Heartbeat{
			Tenant: "acme", Namespace: "warehouse", Origin: lineage.FromCapture, Source: "capture", Time: when,
			Interval: 10 * time.Second, Database: "shop", ReadUpTo: when.Truncate(time.Second).Add(-time.Minute),
			ReadersSince: november(1), Roles: []string{"etl"}, Calls: 10, BoundCalls: 9,
			Epoch: "1/0", Caveats: []string{"it blinks"},
		},
		BlindSpots: []lineage.BlindSpot{
			{Namespace: "warehouse", Database: "shop", Key: "log", Since: november(2), Until: november(3), Reason: "deleted"},
		},
		Snapshot: &lineage.Snapshot{
			Namespace: "warehouse", Database: "shop", Server: "7/5/", Objects: true, Dependents: []lineage.DependentKind{"view"},
		},
		Dependents: []lineage.Dependent{{
			Namespace: "warehouse", Database: "shop", Kind: lineage.QueryDependent, Name: "9f",
			User: "etl", Application: "nightly", Text: "MERGE …", Version: "1",
			Uses: []lineage.Use{{
				Relation: lineage.Relation{Namespace: "warehouse", Name: "totals", ID: "7"},
				Columns:  []lineage.ColumnUse{{Column: "total", How: lineage.Read}}, Own: true,
			}},
			Routines: []string{"shop.public.load()"}, Gaps: []string{"dynamic SQL"}, Named: []string{"orders"},
			Count: &lineage.CallCount{Counter: "a", Calls: 3}, Rebuilds: &lineage.Relation{Namespace: "warehouse", Name: "totals"},
		}, {
			Namespace: "warehouse", Kind: lineage.ViewDependent, Name: "shop.public.v", Schema: "public", Server: "7/5/", Ended: true,
		}},
		Plan: first.Plan, Catalog: first.Catalog,
	}
	if !reflect.DeepEqual(first, &want) {
		t.Errorf("got %+v\nwant %+v", first, want)
	}
	payload, err := history.Encode(first)
	if err != nil {
		t.Fatal(err)
	}
	if second := mustDecode(t, string(payload), history.Options{}); !reflect.DeepEqual(first, second) {
		t.Errorf("changed by encoding as %s", payload)
	}
}

func TestEncodeRefusesWhatDecodeWould(t *testing.T) {
	cycle := &plan.Node{Op: plan.Filter}
	cycle.Inputs = []*plan.Node{cycle}
	for want, change := range map[string]func(*history.Event){
		"/event_time":              func(e *history.Event) { e.Time = time.Time{} },
		"/catalog/0/relation/name": func(e *history.Event) { e.Catalog[0].Relation.Name = "\xff" },
		"nested too deeply":        func(e *history.Event) { e.Plan.Input = cycle },
	} {
		e := mustDecode(t, string(readFile(t, "testdata/everything.json")), history.Options{})
		change(e)
		if _, err := history.Encode(e); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestAnEncodedPlanServesOnlyItsOwnPlan(t *testing.T) {
	e := mustDecode(t, string(readFile(t, "testdata/everything.json")), history.Options{})
	encoded, err := history.EncodePlan(e.Plan, e.Namespace)
	if err != nil {
		t.Fatal(err)
	}
	other := *e.Plan
	other.FollowRebuilds = !other.FollowRebuilds
	for _, e.Plan = range []*plan.Plan{e.Plan, &other, nil} {
		e.Encoded = nil
		want, err := history.Encode(e)
		if err != nil {
			t.Fatal(err)
		}
		e.Encoded = encoded
		if got, err := history.Encode(e); err != nil || string(got) != string(want) {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}
