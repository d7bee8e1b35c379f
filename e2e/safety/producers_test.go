//go:build !interop

package safety_test

// Losses among the events of other producers.

import (
	"fmt"
	"strings"
	"testing"
)

// A dataset is one of OpenLineage's. Its facets are members of a JSON object.
type dataset struct{ namespace, name, facets string }

func table(name string) dataset { return dataset{namespace: "hive://store", name: name} }

func (d dataset) id() string { return fmt.Sprintf(`"namespace": %q, "name": %q`, d.namespace, d.name) }

func (d dataset) with(facet string) dataset {
	d.facets = strings.TrimPrefix(d.facets+", "+facet, ", ")
	return d
}

func (d dataset) overwritten() dataset {
	return d.with(`"lifecycleStateChange": {"lifecycleStateChange": "OVERWRITE"}`)
}

func (d dataset) linkedTo(other dataset) dataset {
	return d.with(`"symlinks": {"identifiers": [{` + other.id() + `, "type": "TABLE"}]}`)
}

// run returns the end of an OpenLineage run that copies the column x.
func run(job, at string, from, to dataset, jobFacets ...string) string {
	to = to.with(`"columnLineage": {"fields": {"x": {"inputFields": [{` + from.id() +
		`, "field": "x", "transformations": [{"type": "DIRECT", "subtype": "IDENTITY"}]}]}}}`)
	return fmt.Sprintf(`{"eventType": "COMPLETE", "eventTime": "2026-09-01T%s:00Z", "run": {"runId": "%s-%[1]s"}, `+
		`"job": {"namespace": "etl", "name": %[2]q, "facets": {%s}}, "inputs": [{%s, "facets": {%s}}], "outputs": [{%s, "facets": {%s}}]}`,
		at, job, strings.Join(jobFacets, ", "), from.id(), from.facets, to.id(), to.facets)
}

// rebuild returns a native event that fills db.t, whose ID is 1, anew from the column x of a table.
func rebuild(at, from, text string) string {
	return fmt.Sprintf(`{"version": 1, "query_id": %q, "event_time": "%[1]sT00:00:00Z", "query_text": %[3]q, "plan": {"statement": "ctas", `+
		`"relations": [{"database": "db", "name": %[2]q, "columns": [{"name": "x"}]}, `+
		`{"database": "db", "name": "t", "id": 1, "columns": [{"name": "x", "id": 1}]}], `+
		`"input": {"op": "scan", "relation": 0, "columns": [{"symbol": 1, "column": "x"}]}, `+
		`"writes": [{"relation": 1, "values": [{"column": "x", "expr": {"symbol": 1}}]}]}}`, at, from, text)
}

func TestADeadLetterFailsTheGateForItsTables(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.publish(run("one", "08:00", table("db.a"), table("db.b")), run("two", "08:00", table("db.a"), table("db.c")))
	s.wantPass("db.b.x", "--strict")
	unreadable := strings.Replace(rebuild("2026-09-02", "b", ""), `"expr": {"symbol": 1}`, `"expr": {"symbol": 9}`, 1)
	s.publish(strings.Replace(unreadable, "{", `{"namespace": "hive://store", `, 1))
	s.wantObjection("db.b.x", "dead-letter", "undefined symbol")
	s.wantPass("db.c.x")
}

func TestAnOverwriteRetiresOnlyItsOwnJobsEdges(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// The clock of the job that appends is an hour behind, so its later run is dated earlier too.
	s.publish(
		run("append", "07:30", table("db.a"), table("db.t")),
		run("replace", "08:40", table("db.old"), table("db.t").overwritten()),
		run("replace", "09:00", table("db.b"), table("db.t").overwritten()),
		run("append", "08:10", table("db.a"), table("db.t")))
	s.wantObjection("db.a.x", "dependent", "db.t.x")
	wantLines(t, s.Pairs(), "db.a.x -> db.t.x", "db.b.x -> db.t.x")
}

func TestAnEventOf2099SilencesNoLaterOne(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.publish(rebuild("2099-01-01", "ahead", ""), rebuild("2026-09-01", "a", ""))
	s.wantObjection("db.a.x", "dependent", "db.t.x")
}

func TestSymlinksMakeOneTable(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := dataset{namespace: "s3://lake", name: "warehouse/b"}
	s.publish(
		run("spark", "08:00", table("db.a"), path.linkedTo(table("db.b"))),
		run("by name", "08:01", table("db.b"), table("db.c")),
		run("by path", "08:02", path, table("db.d")))
	wantLines(t, s.Pairs(), "db.a.x -> db.b.x", "db.b.x -> db.c.x", "db.b.x -> db.d.x")
}

func TestFlinksPrivateNamesStayApart(t *testing.T) {
	t.Parallel()
	s := newSite(t, "HEADWATER_TABLE_SYMLINKS=true")
	topic := func(name string) dataset {
		private := dataset{namespace: "kafka://broker", name: "default_catalog.default_database.input"}
		return dataset{namespace: "kafka://broker", name: name}.linkedTo(private)
	}
	s.publish(run("one", "08:00", topic("clicks"), table("db.a")), run("two", "08:01", topic("orders"), table("db.b")))
	wantLines(t, s.Pairs(), "clicks.x -> db.a.x", "orders.x -> db.b.x")
}

func TestAReplayBringsNoPurgedTableBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	made := rebuild("2026-09-01", "a", "")
	s.publish(made, `{"version": 1, "query_id": "purge", "event_time": "2026-09-02T00:00:00Z", `+
		`"catalog": [{"op": "purge", "relation": {"database": "db", "name": "t", "id": 1}}]}`)
	s.MustIngest("gc", "--dropped-retention=0s", "--tombstone-retention=0s")
	wantLines(t, s.Pairs())
	s.publish(made)
	wantLines(t, s.Pairs())
	wantLines(t, s.Rows("SELECT object FROM lineage.objects WHERE status = 'ACTIVE'"), "db.a")
}
