//go:build !interop

package formats_test

import (
	"fmt"
	"slices"
	"testing"

	"headwater/history"
)

func TestFacetsGiveTypesDescriptionsOwnersAndTags(t *testing.T) {
	t.Parallel()
	event := func(second int, eventType, inputFacets, outputFacets string) []byte {
		return fmt.Appendf(nil, `{"eventType":%q,"eventTime":"2026-09-01T08:00:0%dZ",
			"run":{"runId":"r","facets":{"tags":{"tags":[
			  {"key":"nightly","value":"true","source":"DBT"},{"key":"team","value":"x","source":"DBT_META"}]}}},
			"job":{"namespace":"etl","name":"load","facets":{"jobType":{"integration":"DBT"}}},
			"inputs":[{"namespace":"snowflake://wh","name":"a","facets":{%s}}],
			"outputs":[{"namespace":"snowflake://wh","name":"t","facets":{%s}}]}`, eventType, second, inputFacets, outputFacets)
	}
	events := [][]byte{
		event(1, "START", `"schema":{"fields":[{"name":"mail","type":"text","description":"Where we write \ud83d"}]},
			"documentation":{"description":"People"},"ownership":{"owners":[{"name":"ann"},{"name":"team:crm"}]},
			"tags":{"tags":[{"key":"pii","value":"true","field":"MAIL"},{"key":"tier","value":1},{"key":"old","value":"false"}]}`,
			`"documentation":{"description":"To be deleted"}`),
		event(2, "COMPLETE", `"ownership":{"owners":"not a list"}`, `"documentation":{"_deleted":true},
			"columnLineage":{"fields":{"to":{"inputFields":[{"namespace":"snowflake://wh","name":"a","field":"mail"}]}}}`),
	}
	s := newShared(t)
	for _, order := range []string{"in order", "backwards"} {
		t.Run(order, func(t *testing.T) {
			s.write(t, history.Options{}, events...)
			wantRows(t, "annotations", s.rows(t, `
				SELECT concat_ws(' | ', object, description, owner) FROM lineage.objects
				UNION ALL SELECT concat_ws(' | ', object || '.' || column_name, data_type, description) FROM lineage.columns
				UNION ALL SELECT concat_ws('.', object, column_name) || ' #' || tag FROM lineage.tags
				          WHERE tag = 'pii' OR column_name IS NULL AND inherited_from IS NULL`), []string{
				"a | People | ann, team:crm", "t", "a.mail | text | Where we write \uFFFD", "t.to",
				"a.mail #pii", "t.to #pii", "a #tier=1", "t #nightly",
			})
		})
		slices.Reverse(events)
	}
}

func TestASchemaOfSomeColumnsLeavesTheOthersDescribed(t *testing.T) {
	t.Parallel()
	schema := func(second int, facet string) []byte {
		return copyEvent(second, "COMPLETE", "load", "db.a", "db.t", `"schema":`+facet)
	}
	events := [][]byte{
		schema(1, `{"fields":[{"name":"old","type":"date"}]}`),
		schema(2, `{"_deleted":true}`),
		schema(3, `{"fields":[{"name":"x","type":"int"}]}`),
		schema(4, `{"fields":[{"name":"x","type":"int","description":"A count"},{"name":"y","type":"text"}]}`),
		schema(5, `{"fields":[{"name":"x","type":"bigint"},{"name":"z","type":"bool"}]}`),
	}
	s := newShared(t)
	inManyOrders(t, "schemas", events, func(t *testing.T, _ int, events [][]byte) {
		const columnsSQL = `SELECT concat_ws(' ', column_name, data_type, description) FROM lineage.columns WHERE object = 'db.t'`
		want := []string{"old", "x bigint A count", "y text", "z bool"}
		s.write(t, history.Options{}, events...)
		wantRows(t, "columns", s.rows(t, columnsSQL), want)
		s.collect(t)
		wantRows(t, "after collection", s.rows(t, columnsSQL), want)
		wantRows(t, "rows", s.rows(t, `SELECT count(*)::text FROM lineage._annotation WHERE tenant = lineage.current_tenant()`),
			[]string{"3"})
	})
}

func TestOnlyItsOwnJobTakesATagBack(t *testing.T) {
	t.Parallel()
	tagged := func(second int, job, tag string) []byte {
		return copyEvent(second, "COMPLETE", job, "db.a", "db.t", `"tags":{"tags":[{"key":"`+tag+`","value":"true"}]}`)
	}
	s := newShared(t)
	s.write(t, history.Options{}, tagged(1, "classify", "pii"), tagged(2, "load", "bronze"), tagged(3, "load", "gold"))
	wantRows(t, "tags", s.rows(t, `SELECT tag FROM lineage.tags WHERE column_name IS NULL`), []string{"gold", "pii"})
}
