// Package trino reads the events of Trino's own listeners, for Kafka and for HTTP.
//
// Of the event for
//
//	CREATE TABLE c AS SELECT x FROM a WHERE y > 1
//
// it makes the pair a.x → c.x, the indirect edge a.y → c, and a query that uses a.x and a.y.
package trino

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"headwater/history/internal/foreign"
	"headwater/history/internal/foreignsql"
	"headwater/lineage"
)

// Options give events what they lack.
type Options struct {
	Tenant, Namespace string
	// Catalogs gives the PostgreSQL database that a Trino catalog reads.
	Catalogs map[string]Database
}

// A Database is one that Headwater also knows from its own server.
type Database struct {
	Namespace, Name string
}

// Decode reads one event. It gives no statement unless a query has finished, and
// named a table. Its error is a *lineage.RejectError.
func Decode(payload []byte, options Options) ([]lineage.Statement, error) {
	q, err := read(payload, options)
	if err != nil {
		return nil, err
	}
	if q.Metadata.State != "FINISHED" {
		return nil, q.checkUnfinished()
	}
	statement, err := q.header()
	if err != nil {
		return nil, err
	}
	if err := q.checkNames(); err != nil {
		return nil, err
	}
	q.addWrite(&statement)
	q.addUses(&statement)
	q.addDrop(&statement)
	q.addRename(&statement)
	if statement.Lineage == nil && statement.Catalog == nil && statement.Dependents == nil {
		return nil, nil
	}
	return []lineage.Statement{statement}, nil
}

// Concerns tells what an event that Decode rejects was about.
func Concerns(payload []byte, options Options) (found foreign.Concerns) {
	q, err := read(payload, options)
	if err != nil || q.Metadata.Tables == nil || q.IO == nil {
		return found
	}
	for _, table := range q.tables {
		found.Add(q.relation(table.name).Namespace, table.Table)
	}
	if q.output != nil {
		found.Add(q.relation(name(q.output.ioName)).Namespace, q.output.Table)
	}
	return found
}

// A query is an event, in the form that the rest of the package reads.
type query struct {
	*event
	Options
	// sql has no literals.
	sql    string
	tables []*table
	output *output
}

// A table is one that a query reads.
type table struct {
	name
	columns []string
	// isDirect says that the statement's own text names it.
	isDirect, isView bool
}

func read(payload []byte, options Options) (*query, error) {
	var m message
	if err := foreign.Unmarshal(payload, &m); err != nil {
		return nil, err
	}
	q := &query{event: cmp.Or(m.Payload, &m.event), Options: options}
	text := lineage.CleanText(cmp.Or(q.Metadata.PreparedQuery, q.Metadata.Query), maxSQLBytes)
	q.sql = foreignsql.Redact(foreignsql.Executed(text), "trino", func(string) bool { return true })
	if q.IO != nil {
		q.output = q.IO.Output
		q.readTables()
	}
	return q, nil
}

// maxSQLBytes is Trino's own default limit.
const maxSQLBytes = 1_000_000

// readTables lists each table once, though the event lists it for each place that names it.
func (q *query) readTables() {
	known := map[name]*table{}
	add := func(n name) *table {
		if known[n] == nil {
			known[n] = &table{name: n}
			if n.Catalog != "system" && n.Schema != "information_schema" {
				q.tables = append(q.tables, known[n])
			}
		}
		return known[n]
	}
	passesViews := false
	for _, info := range q.Metadata.Tables {
		t, isDirect := add(info.name), info.Direct == nil || *info.Direct
		t.isDirect, t.isView = t.isDirect || isDirect, t.isView || info.ViewText != ""
		passesViews = passesViews || !isDirect
		for _, column := range info.Columns {
			t.columns = append(t.columns, column.Name)
		}
	}
	scanned := map[name]bool{}
	for _, in := range q.IO.Inputs {
		scanned[name(in.ioName)] = true
		if q.Metadata.Tables == nil { // the listener was told to leave them out
			t := add(name(in.ioName))
			t.isDirect, t.columns = true, append(t.columns, in.columnNames()...)
		}
	}
	for _, t := range q.tables {
		t.columns = distinct(t.columns)
		// Older versions send no view's text. A view is then what is named, and not scanned.
		t.isView = t.isView || passesViews && t.isDirect && !scanned[t.name]
	}
}

func (in input) columnNames() []string {
	var names []string
	for _, column := range in.Columns {
		if object, isObject := column.(map[string]any); isObject {
			column = object["name"]
		}
		text, _ := column.(string)
		names = append(names, text)
	}
	return names
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

const keepFields = "is required: take it out of the listener's excluded-fields"

// checkUnfinished passes the event of a query that failed, or was only created.
func (q *query) checkUnfinished() error {
	if q.Metadata.State == "" && q.EndTime != nil {
		return lineage.Invalidf("/metadata/queryState", keepFields)
	}
	return nil
}

func (q *query) header() (lineage.Statement, error) {
	if err := foreign.Required("/metadata/queryId", q.Metadata.QueryID); err != nil {
		return lineage.Statement{}, err
	}
	if q.IO == nil {
		return lineage.Statement{}, lineage.Invalidf("/ioMetadata", keepFields)
	}
	end, err := parseTime("/endTime", q.EndTime)
	if err != nil {
		return lineage.Statement{}, err
	}
	statement := lineage.Statement{
		Tenant: q.Tenant,
		Order:  lineage.Order{Time: end, QueryID: q.Metadata.QueryID},
		Details: lineage.Details{
			Origin: lineage.FromTrino, User: foreign.Label(q.Context.User), Application: foreign.Label(q.Context.Source),
			QueryText: lineage.CleanText(q.sql, lineage.MaxQueryTextBytes), QueryHash: foreignsql.Fingerprint(q.sql),
			WrittenRows: q.Statistics.WrittenRows, ScanRows: q.Statistics.ScanRows,
		},
	}
	if start, err := parseTime("/createTime", q.CreateTime); err == nil && !end.Before(start) {
		statement.DurationMS = new(float64(end.Sub(start).Microseconds()) / 1000)
	}
	return statement, nil
}

func parseTime(field string, value any) (time.Time, error) {
	const lastSecond = 253402300799 // of the year 9999
	if seconds, isNumber := value.(float64); isNumber && seconds > 0 && seconds <= lastSecond {
		return time.UnixMicro(int64(seconds * 1e6)).UTC(), nil
	}
	text, _ := value.(string)
	return foreign.ParseTime(field, text)
}

func (n name) check(field string, columns ...string) error {
	for _, part := range append([]string{n.Catalog, n.Schema, n.Table}, columns...) {
		if err := foreign.Required(field, part); err != nil {
			return err
		}
	}
	return nil
}

func (q *query) checkNames() error {
	for _, t := range q.tables {
		if err := t.check("/metadata/tables", t.columns...); err != nil {
			return err
		}
	}
	if q.output == nil {
		return nil
	}
	const field = "/ioMetadata/output"
	err := name(q.output.ioName).check(field)
	for _, column := range q.output.Columns {
		err = cmp.Or(err, foreign.Required(field+"/columns", column.Name))
		for _, source := range column.Sources {
			err = cmp.Or(err, source.check(field+"/columns", source.Column))
		}
	}
	return err
}

// relation gives a table of a mapped catalog the name that its own server gives it.
func (q *query) relation(n name, columns ...string) lineage.Relation {
	r := lineage.Relation{Namespace: q.Namespace, Catalog: n.Catalog, Database: n.Schema, Name: n.Table}
	if database, mapped := q.Catalogs[n.Catalog]; mapped {
		r.Namespace, r.Catalog = database.Namespace, database.Name
	}
	listed := map[string]bool{}
	for _, column := range columns {
		if !listed[column] {
			listed[column], r.Columns = true, append(r.Columns, lineage.Column{Name: column})
		}
	}
	return r
}

// isMapped reports whether a table's own server tells of its shape, so that Trino need not.
func (q *query) isMapped(n name) bool {
	_, mapped := q.Catalogs[n.Catalog]
	return mapped
}

func (q *query) does(updateTypes ...string) bool {
	return slices.Contains(updateTypes, strings.ToUpper(q.Metadata.UpdateType))
}

func (q *query) createsView() bool { return q.does("CREATE VIEW", "CREATE MATERIALIZED VIEW") }
