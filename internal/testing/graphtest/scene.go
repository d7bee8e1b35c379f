package graphtest

import (
	"fmt"
	"hash/crc32"
	"strings"
	"testing"
	"time"

	"headwater/lineage"
	"headwater/pgstore"
)

// Server is the namespace of a Scene, whose database is called shop.
const Server = "postgres://db:5432"

// Day is the unit of a Scene's ages.
const Day = 24 * time.Hour

// A Scene is a PostgreSQL database with readers, as a source that watches it reports
// it. Its times are relative to the present, since uses age. What a method returns may
// be changed until Store is called.
type Scene struct {
	Tenant string
	Now    time.Time
	// Source is the heartbeat of a scan that has watched for 40 days, and is up to date.
	Source *lineage.Heartbeat

	tables  map[string]lineage.Relation
	records []lineage.Record
	events  int
}

// NewScene returns a healthy shop in a tenant of its own.
func NewScene(tenant string) *Scene {
	s := &Scene{Tenant: tenant, Now: time.Now().Truncate(time.Second), tables: map[string]lineage.Relation{}}
	s.Source = s.Heartbeat("shop", 0)
	s.Table("public.orders", "id", "cents", "note", "legacy", "coupon", "audited")
	s.Table("public.customers", "id", "email", "fax")
	s.Table("public.settings", "name", "value")
	s.Table("marts.revenue", "total")
	s.Table("marts.contacts", "address")
	s.Write("marts.revenue", "INSERT INTO marts.revenue SELECT sum(cents) FROM orders",
		"public.orders cents AGGREGATION total").
		Lineage.Targets[0].Expressions = map[string]string{"total": "sum(orders.cents)"}
	s.Write("marts.contacts", "INSERT INTO marts.contacts SELECT email FROM customers",
		"public.customers email IDENTITY address")

	s.Query("app", 0, "SELECT * FROM orders WHERE id = $1",
		"READ public.orders id", "STAR public.orders cents note legacy coupon audited")
	s.Query("app", 0, "UPDATE orders SET note = $1 WHERE id = $2", "READ public.orders id", "WRITE public.orders note")
	s.Query("app", 0, "SELECT c.id, c.email, c.fax FROM customers c WHERE c.id = $1",
		"READ public.customers id email fax")
	s.Query("app", 0, "INSERT INTO settings VALUES ($1, $2)", "WRITE public.settings name value")
	s.Query("analyst", Day, "SELECT total FROM marts.revenue", "READ marts.revenue total")
	s.Query("analyst", 50*Day, "SELECT coupon FROM orders", "READ public.orders coupon")
	s.Query("mailer", Day, "SELECT address FROM marts.contacts", "READ marts.contacts address")
	s.Object(lineage.IndexDependent, "public.orders.by_legacy", "READ public.orders legacy").Uses[0].Own = true
	s.Object(lineage.PublicationDependent, "public.crm", "READ marts.contacts address")
	audit := s.Object(lineage.RoutineDependent, "public.audit()", "READ public.orders audited")
	s.Object(lineage.TriggerDependent, "public.orders.audit").Routines = []string{audit.Name}

	s.Event(0).Annotations = []lineage.Annotation{{
		Relation: s.tables["public.customers"], Description: "People who have bought something", Owner: "sales",
		Columns: []lineage.ColumnAnnotation{
			{Column: "email", DataType: "text", Description: "Where receipts are sent", Tags: []string{"pii"}}},
	}}
	return s
}

// Troubled adds a gap, a dead letter and a blind spot that hold for some tables or for
// none of the shop's, and a silent source that holds for all of them.
func (s *Scene) Troubled() *Scene {
	s.Table("public.scores", "n")
	s.Gap("public.scores", "INSERT INTO scores SELECT score(name) FROM settings",
		"public.settings name TRANSFORMATION n")
	unbound := s.Query("app", 0, "SELECT ? FROM customers ?")
	unbound.Gaps, unbound.Named = []string{"it cannot be bound"}, []string{"customers"}
	s.DeadLetter("orders")
	s.BlindSpot("crm")
	s.Heartbeat("standby", 2*time.Hour)
	return s
}

// Bridged adds two tables whose values outlived what carried them. A job that ran some
// time ago filled cohort.born from patients.birth, by way of a work table that it dropped.
// And snapshot.name was copied from current, which is now rebuilt from something else.
func (s *Scene) Bridged(jobAge time.Duration) *Scene {
	s.Table("public.patients", "birth", "name", "alias")
	s.Table("public.cohort", "born")
	s.Table("public.current", "name")
	s.Table("public.snapshot", "name")
	work := s.Table("public.work", "born")
	fill := s.Write("public.work", "INSERT INTO work SELECT date_trunc(?, birth) FROM patients",
		"public.patients birth TRANSFORMATION born")
	fill.Time = s.Now.Add(-jobAge - 2*time.Minute)
	s.Write("public.cohort", "INSERT INTO cohort TABLE work", "public.work born").Time = fill.Time.Add(time.Minute)
	s.Event(jobAge).Catalog = []lineage.CatalogChange{{Op: lineage.Drop, Relation: work}}

	s.Write("public.current", "INSERT INTO current SELECT name FROM patients", "public.patients name")
	s.Write("public.snapshot", "INSERT INTO snapshot TABLE current", "public.current name").Time = s.Now.Add(-time.Minute)
	rebuild := s.Write("public.current", "INSERT INTO current SELECT alias FROM patients", "public.patients alias IDENTITY name")
	rebuild.Time, rebuild.Lineage.Targets[0].Retires = s.Now, true
	s.Query("analyst", 0, "SELECT name FROM snapshot", "READ public.snapshot name")
	return s
}

// Store writes what was added since the last call.
func (s *Scene) Store(t testing.TB, store *pgstore.Store) {
	t.Helper()
	if err := store.Write(t.Context(), lineage.Batch{Records: s.records}); err != nil {
		t.Fatal(err)
	}
	s.records = nil
}

// Event adds an empty statement that ran some time ago.
func (s *Scene) Event(age time.Duration) *lineage.Statement {
	s.events++
	s.records = append(s.records, lineage.Record{Statements: []lineage.Statement{{
		Tenant:  s.Tenant,
		Order:   lineage.Order{Time: s.Now.Add(-age), QueryID: fmt.Sprintf("q%03d", s.events)},
		Details: lineage.Details{User: "etl", Origin: lineage.FromCapture, FollowValues: true},
	}}})
	return &s.records[len(s.records)-1].Statements[0]
}

// Table adds schema.name, as of long ago.
func (s *Scene) Table(name string, columns ...string) lineage.Relation {
	schema, bare, _ := strings.Cut(name, ".")
	r := table(schema, bare, columns...)
	r.Namespace, r.Catalog = Server, "shop"
	s.tables[name] = r
	s.Event(100 * Day).Catalog = []lineage.CatalogChange{{Op: lineage.Put, Relation: r}}
	return r
}

// Write adds a statement of an hour ago. A source is "table column FLOW column" or "table column FLOW".
func (s *Scene) Write(target, text string, sources ...string) *lineage.Statement {
	written := lineage.Target{Relation: s.tables[target]}
	for _, source := range sources {
		name, use, _ := strings.Cut(source, " ")
		written.Sources = append(written.Sources, from(s.tables[name], use))
	}
	event := s.Event(time.Hour)
	event.QueryText, event.Lineage = text, &lineage.QueryLineage{Kind: lineage.DML, Targets: []lineage.Target{written}}
	return event
}

// Gap is Write for a statement of which some sources are unknown.
func (s *Scene) Gap(target, text string, sources ...string) *lineage.Statement {
	event := s.Write(target, text, sources...)
	event.Lineage.Targets[0].Gaps = []lineage.Gap{{Reason: "a function may read tables"}}
	return event
}

// Query adds one run of a query. A use is "HOW table column...".
func (s *Scene) Query(role string, age time.Duration, text string, uses ...string) *lineage.Dependent {
	d := s.dependent(age, uses)
	d.Kind, d.User, d.Text = lineage.QueryDependent, role, text
	d.Name = fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text)))
	return d
}

// Object adds something of the catalog, named from its schema on.
func (s *Scene) Object(kind lineage.DependentKind, name string, uses ...string) *lineage.Dependent {
	d := s.dependent(0, uses)
	d.Kind, d.Name, d.Version = kind, "shop."+name, "1"
	d.Schema, _, _ = strings.Cut(name, ".")
	return d
}

func (s *Scene) dependent(age time.Duration, uses []string) *lineage.Dependent {
	d := lineage.Dependent{Namespace: Server, Database: "shop"}
	for _, use := range uses {
		words := strings.Fields(use)
		named := lineage.Use{Relation: s.tables[words[1]]}
		for _, column := range words[2:] {
			named.Columns = append(named.Columns, lineage.ColumnUse{Column: column, How: lineage.How(words[0])})
		}
		d.Uses = append(d.Uses, named)
	}
	event := s.Event(age)
	event.Dependents = []lineage.Dependent{d}
	return &event.Dependents[0]
}

// Heartbeat adds a source of the shop, which is silent if it is more than half an hour old.
func (s *Scene) Heartbeat(source string, age time.Duration) *lineage.Heartbeat {
	at := s.Now.Add(-age)
	h := &lineage.Heartbeat{Tenant: s.Tenant, Namespace: Server, Origin: lineage.FromScan, Time: at,
		Source: source, Interval: 10 * time.Minute, Database: "shop",
		ReadUpTo: at, ReadersSince: s.Now.Add(-40 * Day), Calls: 2000, BoundCalls: 1999}
	s.records = append(s.records, lineage.Record{Heartbeat: h})
	return h
}

// DeadLetter adds a rejected record that names the given tables.
func (s *Scene) DeadLetter(named ...string) *lineage.DeadLetter {
	s.events++
	letter := &lineage.DeadLetter{Tenant: s.Tenant, Class: lineage.Malformed, Reason: "the plan is cut", Named: named}
	s.records = append(s.records,
		lineage.Record{Partition: lineage.Partition{Topic: s.Tenant}, Offset: int64(s.events), DeadLetter: letter})
	return letter
}

// BlindSpot adds an hour of yesterday that was missed of one database of the server.
func (s *Scene) BlindSpot(database string) *lineage.BlindSpot {
	event := s.Event(0)
	event.Origin = lineage.FromScan
	event.BlindSpots = []lineage.BlindSpot{{Namespace: Server, Database: database, Key: "outage",
		Since: s.Now.Add(-Day - time.Hour), Until: s.Now.Add(-Day), Reason: "the statistics were reset"}}
	return &event.BlindSpots[0]
}
