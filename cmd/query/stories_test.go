package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"headwater/lineage"
)

// A story is the statements of one tenant, a minute apart.
type story struct {
	tenant     string
	statements []lineage.Statement
	relations  map[string]lineage.Relation
}

// stories are told once, into the store that the scripts in testdata read.
var stories = map[string]func(*story){
	"default":   tellShop,
	"lifecycle": tellLifecycle,
	"doubts":    tellDoubts,
	"awkward":   tellAwkwardNames,
	"wide":      tellWideTable,
	"nightly":   tellWorkTables,
}

func tellShop(s *story) {
	s.put("raw.orders", "id", "customer", "cents", "paid", "legacy_code")
	s.put("raw.customers", "id", "email*", "country")
	s.put("raw.refunds", "cents")
	s.put("staging.paid_orders view", "customer", "cents")
	s.put("marts.revenue", "country", "total", "net", "orders")
	s.put("marts.contacts", "email", "source")
	s.put("marts.kpis", "revenue")
	s.write(lineage.CreateView, "staging.paid_orders",
		"raw.orders customer IDENTITY customer", "raw.orders cents IDENTITY cents", "raw.orders paid FILTER")
	s.write(lineage.CTAS, "marts.revenue",
		"staging.paid_orders cents AGGREGATION total", "staging.paid_orders cents AGGREGATION net", "raw.refunds cents AGGREGATION net",
		"raw.customers country IDENTITY country", "raw.customers id JOIN", "staging.paid_orders customer JOIN").
		QueryText = "CREATE TABLE marts.revenue AS\r\n\tSELECT country, sum(cents) AS total, ..."
	s.write(lineage.DML, "marts.contacts", "raw.customers email TRANSFORMATION email").Application = "dbt"
	s.write(lineage.DML, "marts.kpis", "marts.revenue total AGGREGATION revenue", "raw.orders cents AGGREGATION revenue")
}

func tellLifecycle(s *story) {
	for _, name := range []string{"ping", "pong", "old", "orphan", "widow", "gone", "model", "report", "a.twin", "b.twin"} {
		s.put(name, "x", "y")
	}
	s.write(lineage.DML, "pong", "ping x IDENTITY x")
	s.write(lineage.DML, "ping", "pong x TRANSFORMATION x")
	s.write(lineage.DML, "orphan", "old x IDENTITY x", "widow y IDENTITY y")
	s.write(lineage.DML, "gone", "widow x IDENTITY x")
	s.write(lineage.DML, "report", "model x IDENTITY x").Lineage.FollowRebuilds = true
	s.drop("old")
	s.drop("gone")
	s.put("widow", "x")
	s.drop("model")
	s.put("model rebuilt", "x", "y")
	s.put("lake:events", "x")
	s.write(lineage.DML, "lake:events", "report x IDENTITY x").Evidence = lineage.Unexecuted
	s.write(lineage.DML, "b.twin", "a.twin x IDENTITY x")
	s.write(lineage.DML, "report", "b.twin x IDENTITY y")
}

func tellDoubts(s *story) {
	for _, name := range []string{"people", "scores", "exported", "loaded", "summary", "mixed", "copy", "apart", "counted", "recounted"} {
		s.put(name, "id", "name")
	}
	s.put("@outbox")
	scored := s.write(lineage.DML, "scores", "people id IDENTITY id")
	scored.Lineage.Targets[0].Gaps = []lineage.Gap{{Column: "name", Reason: "function score() reads tables"}}
	s.write(lineage.DML, "@outbox", "exported")
	s.write(lineage.DML, "loaded", "@outbox")
	s.write(lineage.DML, "summary", "loaded id IDENTITY id")
	s.write(lineage.DML, "copy", "mixed id IDENTITY id")
	s.write(lineage.DML, "copy", "mixed")
	s.write(lineage.DML, "counted", "apart id FILTER")
	s.write(lineage.DML, "recounted", "counted - FILTER")
}

func tellWorkTables(s *story) {
	for _, name := range []string{"input", "work", "more_work", "output", "model", "report"} {
		s.put(name, "kept", "discarded", "once")
	}
	s.write(lineage.CTAS, "work", "input kept IDENTITY kept", "input discarded IDENTITY discarded")
	s.write(lineage.DML, "more_work", "work kept IDENTITY once")
	s.write(lineage.DML, "work", "more_work once IDENTITY kept")
	s.write(lineage.DML, "output", "more_work once IDENTITY kept")
	s.drop("work")
	s.drop("more_work")
	s.write(lineage.CTAS, "model", "input once IDENTITY once")
	s.write(lineage.DML, "report", "model once IDENTITY once")
	s.drop("model")
	s.put("model rebuilt", "once")

	for _, name := range []string{"accounts", "chosen", "mailed"} {
		s.put(name, "id", "active", "unused")
	}
	s.write(lineage.CTAS, "chosen", "accounts id IDENTITY id", "accounts active FILTER")
	s.write(lineage.DML, "mailed", "chosen id JOIN")
	s.drop("chosen")
}

// awkward is what a terminal, a spreadsheet, DOT or Mermaid might act on.
const awkward = "=1+1\x1b[31m<b>\"a\\\"</b>\nend"

func tellAwkwardNames(s *story) {
	s.put("plain", "x")
	relation := lineage.Relation{Namespace: lineage.Default, Name: awkward, ID: "1", Columns: []lineage.Column{{Name: awkward}}}
	s.relations["awkward"] = relation
	written := s.write(lineage.DML, "awkward", "plain x IDENTITY x")
	written.User, written.QueryID, written.QueryText = awkward, awkward, awkward
	target := &written.Lineage.Targets[0]
	target.Sources[0].Columns[0].Target, target.Gaps = awkward, []lineage.Gap{{Reason: awkward}}
}

func tellWideTable(s *story) {
	var columns, copies []string
	for i := range 12 {
		column := fmt.Sprintf("c%02d", i)
		columns, copies = append(columns, column), append(copies, "wide "+column+" IDENTITY "+column)
	}
	s.put("flags", "active")
	s.put("wide", columns...)
	s.put("wide_copy", columns...)
	s.write(lineage.DML, "wide", "flags active FILTER")
	s.write(lineage.CTAS, "wide_copy", copies...)
}

func (s *story) next() *lineage.Statement {
	n := len(s.statements)
	s.statements = append(s.statements, lineage.Statement{
		Tenant:  s.tenant,
		Order:   lineage.Order{Time: time.Date(2026, 1, 5, 8, n, 0, 0, time.UTC), QueryID: fmt.Sprint("q", n)},
		Details: lineage.Details{User: "etl"},
	})
	return &s.statements[n]
}

// put takes "[namespace:][database.]name [view]" or "@stage". Another word after
// the name gives a new ID. A column that ends in * is masked.
func (s *story) put(spec string, columns ...string) {
	key, word, _ := strings.Cut(spec, " ")
	r := lineage.Relation{Namespace: lineage.Default, Name: key, ID: lineage.ID(spec)}
	if namespace, rest, found := strings.Cut(r.Name, ":"); found {
		r.Namespace, r.Name = namespace, rest
	}
	if database, rest, found := strings.Cut(r.Name, "."); found {
		r.Database, r.Name = database, rest
	}
	if stage, found := strings.CutPrefix(r.Name, "@"); found {
		r.Kind, r.Name, r.ID = lineage.Stage, stage, ""
	} else if word == "view" {
		r.Kind = lineage.View
	}
	for _, column := range columns {
		name, masked := strings.CutSuffix(column, "*")
		r.Columns = append(r.Columns, lineage.Column{Name: name, ID: lineage.ID(name), Masked: masked})
	}
	s.relations[key] = r
	s.next().Catalog = []lineage.CatalogChange{{Op: lineage.Put, Relation: r}}
}

func (s *story) drop(name string) {
	s.next().Catalog = []lineage.CatalogChange{{Op: lineage.Drop, Relation: s.relations[name]}}
}

// write takes edges as "source column FLOW target_column", indirect ones as
// "source column FLOW" with - for no column, and those without columns as "source".
func (s *story) write(kind lineage.EdgeKind, target string, edges ...string) *lineage.Statement {
	var sources []lineage.Source
	slices.Sort(edges)
	for i, edge := range edges {
		f := strings.Fields(edge)
		if i == 0 || !strings.HasPrefix(edges[i-1], f[0]+" ") {
			sources = append(sources, lineage.Source{Relation: s.relations[f[0]]})
		}
		switch source := &sources[len(sources)-1]; len(f) {
		case 1:
			source.ObjectEdge = true
		case 3:
			source.Indirect = append(source.Indirect, lineage.IndirectEdge{Source: strings.Trim(f[1], "-"), Flow: lineage.Flow(f[2])})
		default:
			source.Columns = append(source.Columns, lineage.ColumnEdge{Source: f[1], Flow: lineage.Flow(f[2]), Target: f[3]})
		}
	}
	statement := s.next()
	statement.Lineage = &lineage.QueryLineage{Kind: kind, Targets: []lineage.Target{{Relation: s.relations[target], Sources: sources}}}
	return statement
}
