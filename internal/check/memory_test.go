package check_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"headwater/internal/answer/gate"
	"headwater/internal/check"
	"headwater/internal/check/migration"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/scan"
	"headwater/internal/testing/capturetest"
	"headwater/pgstore"
)

// A remembering bench has a store, which scan fills.
type remembering struct {
	*bench
	lineage *capturetest.Lineage
	store   *pgstore.Store
}

func (b *bench) remembering(t *testing.T) remembering {
	t.Helper()
	database := capturetest.NewStore(t)
	store, err := pgstore.Open(t.Context(), database.URL)
	must(t, err)
	t.Cleanup(store.Close)
	return remembering{b, database.Lineage(t, "pg"), store}
}

func (r remembering) scan(text sqltext.Disclosure) {
	r.T.Helper()
	must(r.T, scan.Run(r.T.Context(), scan.Config{
		Source: r.ScannerURL(), Sink: r.lineage, Namespace: r.lineage.Namespace, QueryText: text, Once: true,
	}))
}

func (r remembering) request(change string) check.Request {
	request := r.bench.request(change)
	request.Store = func(ctx context.Context,
		read func(*pgstore.Reader) error) error {
		return r.store.Read(ctx, "", read)
	}
	return request
}

func TestAStoreRemembersWhatTheStatisticsLost(t *testing.T) {
	r := newBench(t, *version).withTickets(t).remembering(t)
	must(t, r.play("INSERT INTO ticket (id) VALUES (1)"))
	r.scan(sqltext.Redacted)
	r.forget()
	expect(t, run(t, r.bench.request(dropState)), "SAFE")
	expect(t, run(t, r.request(dropState)), "BREAKS", `column "state" does not exist`, "run by owner, 1 call, last on 20")
	expect(t, run(t, r.request("ALTER TABLE ticket ALTER note SET NOT NULL")), "BREAKS", "violates not-null")
	expect(t, run(t, r.request(dropNote)), "SAFE")

	request := r.request(dropState)
	request.Source, request.Schema = "", migration.Parse("dump.sql", ticketSchema)
	expect(t, run(t, request), "BREAKS", `column "state" does not exist`)
	request.Filter.Since = time.Now().Add(time.Minute)
	expect(t, run(t, request), "SAFE", "Left out 2 statements")
	request.Filter.Since, request.Filter.IgnoreRoles = time.Time{}, []string{"own*"}
	expect(t, run(t, request), "SAFE")
}

func TestAnAcceptedQueryReturnsWhenItRuns(t *testing.T) {
	r := newBench(t, *version).withTickets(t).remembering(t)
	r.scan(sqltext.Redacted)
	request := r.request(dropState)
	var err error
	request.Policy.Accepted, err = gate.ParseAcceptances(run(t, request).Findings[0].AcceptLine)
	must(t, err)
	expect(t, run(t, request), "SAFE", "1 accepted")

	must(t, r.play(ticketWorkload))
	expect(t, run(t, request), "BREAKS", "2 calls")
	r.scan(sqltext.Redacted)
	expect(t, run(t, request), "BREAKS", "2 calls")
}

func TestWhatCannotBeRehearsedIsJudgedByItsStoredUses(t *testing.T) {
	r := newBench(t, *version).withTickets(t).remembering(t)
	must(t, r.play(`INSERT INTO ticket (id) VALUES (1); CREATE TABLE export (total int, spare int);
		CREATE FUNCTION notes() RETURNS bigint LANGUAGE sql AS 'SELECT count(note) FROM ticket'; SELECT notes()`))
	r.scan(sqltext.None)
	r.forget()
	expect(t, run(t, r.request(dropState)), "BREAKS", "the store says that it uses that")
	expect(t, run(t, r.request("ALTER TABLE ticket ALTER state TYPE varchar(3)")), "UNKNOWN")
	expect(t, run(t, r.request("ALTER TABLE ticket ALTER state SET NOT NULL")), "UNKNOWN", "without that column")
	expect(t, run(t, r.request("DROP FUNCTION notes")), "BREAKS")
	expect(t, run(t, r.request(dropNote+"CREATE OR REPLACE FUNCTION notes() RETURNS bigint RETURN 0")), "SAFE")

	job := fmt.Sprintf(lakeJob, time.Now().UTC().Format(time.RFC3339), r.Name)
	_, err := r.lineage.Publish(t.Context(), nil, [][]byte{[]byte(job)})
	must(t, err)
	expect(t, run(t, r.request("ALTER TABLE export DROP total")), "BREAKS", "totals.total in lake")
	expect(t, run(t, r.request("ALTER TABLE export DROP spare")), "SAFE")
}

// lakeJob is the event of another engine, which reads export.total.
const lakeJob = `{"version": 1, "query_id": "q1", "event_time": %q, "namespace": "lake", "plan": {
  "statement": "ctas",
  "relations": [
    {"namespace": "pg", "catalog": %q, "database": "public", "name": "export", "columns": [{"name": "total"}, {"name": "spare"}]},
    {"name": "totals", "columns": [{"name": "total"}]}],
  "input": {"op": "scan", "relation": 0, "columns": [{"symbol": 1, "column": "total"}]},
  "writes": [{"relation": 1, "values": [{"column": "total", "expr": {"symbol": 1}}]}]}}`
