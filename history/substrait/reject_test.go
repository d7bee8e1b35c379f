package substrait_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"headwater/extractor"
	"headwater/history"
	"headwater/history/substrait"
	"headwater/lineage"
)

func TestMalformedPlansNameTheField(t *testing.T) {
	const at = "/substrait/plan/relations/0/root/input"
	whole := asProtobuf(t, query(u, "x y"))
	doubling := []string{object("rel", u)}
	for i := range 40 {
		earlier := fmt.Sprintf(`{"reference":{"subtreeOrdinal":%d}}`, i)
		doubling = append(doubling, object("rel", node("cross", `"left":`+earlier, `"right":`+earlier)))
	}
	deep := strings.Repeat(`{"filter":{"input":`, 2000) + u + strings.Repeat(`}}`, 2000)
	write := node("write", `"namedTable":{"names":["w"]}`, `"tableSchema":{"names":["x"]}`, `"op":"WRITE_OP_INSERT"`, `"input":`+u)
	for _, c := range [][3]string{
		{`7`, intoT, "/substrait/plan: is 7: expected a Substrait plan"},
		{`"not base64!"`, intoT, `/substrait/plan: is "not base64!": expected a Substrait plan`},
		{inBase64(whole[:len(whole)-2]), intoT, "/substrait/plan: is cut short or is not protobuf"},
		{inBase64([]byte(wrap(3, wrap(2, wrap(1, wrap(99)))))), intoT, at + "/99: is an unknown field"},
		{`{}`, intoT, "/substrait/plan/relations: is missing"},
		{`{"relations":{}}`, intoT, "/substrait/plan/relations: is an object: expected a list"},
		{query(`{"pivot":{}}`, "x"), intoT, at + "/pivot: is an unknown field"},
		{query(`{"filter":{}}`, "x"), intoT, at + "/filter/input: is missing: expected a relation"},
		{query(`{"read":{},"sort":{}}`, "x"), intoT, at + "/sort: comes after read"},
		{query(filter(u, column(2)), "x y"), intoT, at + "/filter/condition/selection/directReference/structField/field: is 2, out of range"},
		{query(filter(u, outer(`"stepsOut":1`, 0)), "x y"), intoT, at + "/filter/condition/selection/outerReference/stepsOut: is 1"},
		{query(read("u", "d", emit(-1)), "x"), intoT, at + "/read/common/emit/outputMapping: is -1, out of range"},
		{query(read(`u\u0000`, "d"), "x"), intoT, at + "/read/namedTable/names/0: holds a NUL"},
		{query(node("join", `"left":`+s, `"right":`+u), "x"), intoT, at + `/join/type: is "": expected a type of join`},
		{query(node("set", `"inputs":`+list(s, u)), "x"), intoT, at + "/set/inputs/1: has 2 columns: expected 3"},
		{query(`{"reference":{}}`, "x"), intoT, at + "/reference/subtreeOrdinal: is 0, which contains this reference"},
		{`{"relations":[{"detachedRels":[{"detachedRelOrdinal":0}],"rel":{"detachedRelOrdinal":0}}]}`, intoT, "is nested too deeply"},
		{query(deep, "x y"), intoT, "is nested too deeply: expected at most 2000 levels"},
		{relations(doubling...), intoT, "the plan expands too far"},
		{query(u, "x"), intoT, "/substrait/plan/relations/0/root/names: has 1 names: expected 2"},
		{query(u, "x x"), intoT, `/substrait/plan/relations/0/root/names: has "x" as an empty or repeated name`},
		{query(u, "x y"), `"statement":"ctas"`, "/substrait/target: is missing"},
		{query(u, "x y"), `"target":{"name":""}`, "/substrait/target/name: is missing"},
		{query(u, "x y"), `"target":{"name":"t","columns":[{"name":"x"}]}`, `/substrait/target/columns: lacks "y"`},
		{query(u, "x y"), intoT + `,"statement":"upsert"`, `/substrait/statement: is "upsert"`},
		{query(write, "n"), `"target":null`, at + "/write/input: gives 2 columns: expected 1"},
		{query(strings.Replace(write, `["x"]`, `["x","y"]`, 1), "n"), intoT, "/substrait/target: is not expected"},
	} {
		if got := describe(event(c[0], c[1])); !strings.Contains(got, c[2]) {
			t.Errorf("%.300s\ngave %s\nwant %s", c[0], got, c[2])
		}
	}
}

func TestRepeatedDDLKeepsItsCatalogChange(t *testing.T) {
	converter := history.NewConverter(history.Options{}, extractor.Extract, history.DefaultCacheBytes)
	drop := event(relations(object("rel", node("ddl", `"namedObject":{"names":["w"]}`, `"op":"DDL_OP_DROP"`))))
	for range 2 {
		converted, err := converter.Convert(drop)
		if err != nil || converted.Format != history.Substrait || len(converted.Statements[0].Catalog) != 1 {
			t.Fatalf("got %+v, %v", converted, err)
		}
	}
}

// FuzzProtobuf wants every plan either refused or lowered to a valid one.
func FuzzProtobuf(f *testing.F) {
	events, err := os.ReadFile("testdata/shop.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(events)) {
		_, plan, _ := strings.Cut(line, `"plan":`)
		f.Add(asProtobuf(f, plan[:strings.LastIndex(plan, "]}")+2]))
	}
	joined := node("join", `"left":`+node("set", `"op":6`, `"inputs":`+list(u, u)), `"right":{"reference":{}}`, `"type":11`, `"expression":`+scalar(filter(read("v", "f"), outer(`"stepsOut":1`, 0))))
	f.Add(asProtobuf(f, by("DuckDB", relations(object("rel", selecting(`{"nested":{"struct":{"fields":`+list(column(0, 1))+`}}}`)), root(joined, "x y z")))))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, target := range []*lineage.Relation{nil, {Name: "t"}} {
			lowered, _, err := substrait.Lower(substrait.Source{Plan: data, Target: target})
			if err == nil {
				if _, err := extractor.Extract(lowered); err != nil {
					t.Fatalf("lowered to an invalid plan: %v", err)
				}
			} else if _, ok := errors.AsType[*lineage.RejectError](err); !ok {
				t.Fatal(err)
			}
		}
	})
}
