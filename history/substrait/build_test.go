package substrait_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"headwater/extractor"
	"headwater/history"
)

// These builders write Substrait's JSON.

func list(items ...string) string { return "[" + strings.Join(items, ",") + "]" }

func names(words string) string { return `["` + strings.Join(strings.Fields(words), `","`) + `"]` }

func object(key, value string) string { return fmt.Sprintf(`{%q:%s}`, key, value) }

// node returns a relation or an expression of the given kind.
func node(kind string, fields ...string) string {
	return object(kind, "{"+strings.Join(fields, ",")+"}")
}

func emit(positions ...int) string {
	return `"common":{"emit":{"outputMapping":` + strings.ReplaceAll(fmt.Sprint(positions), " ", ",") + `}}`
}

func read(table, columns string, more ...string) string {
	return node("read", append(more, `"baseSchema":{"names":`+names(columns)+`}`, `"namedTable":{"names":`+names(table)+`}`)...)
}

var s, u = read("s", "a b c"), read("u", "d e")

// reference returns a FieldReference from root along a path of struct fields.
func reference(root string, path ...int) string {
	segment := "null"
	for _, position := range slices.Backward(path) {
		segment = fmt.Sprintf(`{"structField":{"field":%d,"child":%s}}`, position, segment)
	}
	return `{"directReference":` + segment + `,` + root + `}`
}

func field(path ...int) string  { return reference(`"rootReference":{}`, path...) }
func column(path ...int) string { return object("selection", field(path...)) }

func outer(how string, position int) string {
	return object("selection", reference(`"outerReference":{`+how+`}`, position))
}

func parameter(position int) string {
	return object("selection", reference(`"lambdaParameterReference":{}`, position))
}

const literal = `{"literal":{"i32":1}}`

func arguments(values ...string) string {
	var wrapped []string
	for _, value := range values {
		wrapped = append(wrapped, object("value", value))
	}
	return `"arguments":` + list(wrapped...)
}

func call(values ...string) string { return node("scalarFunction", arguments(values...)) }

func sum(value string) string { return `{"measure":{` + arguments(value) + `}}` }

func filter(input, condition string) string {
	return node("filter", `"input":`+input, `"condition":`+condition)
}

// selecting returns a project over s that emits its expressions alone.
func selecting(expressions ...string) string {
	return node("project", `"input":`+s, `"expressions":`+list(expressions...), emit([]int{3, 4, 5}[:len(expressions)]...))
}

func scalar(input string) string { return object("subquery", node("scalar", `"input":`+input)) }

func root(input, columns string) string {
	return node("root", `"input":`+input, `"names":`+names(columns))
}

func relations(trees ...string) string { return object("relations", list(trees...)) }

func query(input, columns string) string { return relations(root(input, columns)) }

func by(producer, plan string) string {
	return `{"version":{"producer":"` + producer + `"},` + plan[1:]
}

const intoT = `"target":{"name":"t"}`

func event(plan string, more ...string) []byte {
	fields := strings.Join(append(more, `"plan":`+plan), ",")
	return []byte(`{"version":1,"query_id":"q","event_time":"2026-12-01T08:00:00Z","substrait":{` + fields + `}}`)
}

func inBase64(data []byte) string { return `"` + base64.StdEncoding.EncodeToString(data) + `"` }

// asProtobuf has the official bindings read the plan, which shows that it is well-formed.
func asProtobuf(t testing.TB, plan string) []byte {
	t.Helper()
	var message substraitpb.Plan
	if err := protojson.Unmarshal([]byte(plan), &message); err != nil {
		t.Fatalf("%v in %s", err, plan)
	}
	data, err := proto.Marshal(&message)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// describe gives all that an event says on one line, or its error.
func describe(payload []byte) string {
	converted, err := history.NewConverter(history.Options{}, extractor.Extract, 0).Convert(payload)
	if err != nil {
		return err.Error()
	}
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	statement := converted.Statements[0]
	for _, target := range statement.Lineage.Targets {
		if target.Relation.Name != "t" || target.Retires {
			add("%s %s retires=%v", statement.Lineage.Kind, target.Relation.QualifiedName(), target.Retires)
		}
		for _, source := range target.Sources {
			from := source.Relation.QualifiedName()
			if source.ObjectEdge {
				add("%s", from)
			}
			for _, pair := range source.Columns {
				add("%s.%s>%s %.1s", from, pair.Source, pair.Target, pair.Flow)
			}
			for _, decider := range source.Indirect {
				add("%s.%s %s", from, decider.Source, decider.Flow)
			}
		}
		for _, gap := range target.Gaps {
			add("gap(%s)", gap.Column)
		}
	}
	for _, change := range statement.Catalog {
		add("%s %s %s", change.Op, change.Relation.Kind, change.Relation.QualifiedName())
	}
	return strings.Join(lines, "; ")
}

// expect checks a current plan in both encodings. A pair ends in its flow's initial.
func expect(t *testing.T, name, plan, want string, envelope ...string) {
	t.Helper()
	expectAsSent(t, name+", as JSON", plan, want, envelope...)
	expectAsSent(t, name+", as protobuf", inBase64(asProtobuf(t, plan)), want, envelope...)
}

func expectAsSent(t *testing.T, name, plan, want string, envelope ...string) {
	t.Helper()
	if got := describe(event(plan, envelope...)); got != want {
		t.Errorf("%s:\n got %s\nwant %s", name, got, want)
	}
}
