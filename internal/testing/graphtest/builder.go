// Package graphtest fills a store with the graphs that the API and the explorer are tested on.
package graphtest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"headwater/internal/testing/testenv"
	"headwater/lineage"
	"headwater/pgstore"
)

// Database returns the URL of a new store. Tenant "default" holds all the
// sample graphs, and tenant "acme" one edge, from acme.secrets to acme.report.
func Database(t testing.TB) string {
	t.Helper()
	url := testenv.Database(t)
	store, err := pgstore.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if err := store.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	b := &builder{tenant: lineage.Default}
	for _, add := range []func(*builder){shop, oddities, wide, hub, mesh, nightly, acme, changes} {
		add(b)
	}
	if err := store.Write(t.Context(), lineage.Batch{Records: []lineage.Record{{Statements: b.statements}}}); err != nil {
		t.Fatal(err)
	}
	return url
}

// Epoch is when the first statement ran. Each later one comes a second after.
var Epoch = time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC)

type builder struct {
	tenant     string
	statements []lineage.Statement
}

// add returns the new statement, which may be changed until the next is added.
func (b *builder) add(s lineage.Statement) *lineage.Statement {
	n := len(b.statements)
	s.Tenant, s.Order = b.tenant, lineage.Order{Time: Epoch.Add(time.Duration(n) * time.Second), QueryID: fmt.Sprintf("q%d", n)}
	b.statements = append(b.statements, s)
	return &b.statements[n]
}

func (b *builder) change(op lineage.CatalogOp, r lineage.Relation) lineage.Relation {
	b.add(lineage.Statement{Catalog: []lineage.CatalogChange{{Op: op, Relation: r}}})
	return r
}

// write stores a statement that fills target.
func (b *builder) write(target lineage.Relation, text string, sources ...lineage.Source) *lineage.Statement {
	kind := lineage.DML
	if target.Kind == lineage.View {
		kind = lineage.CreateView
	}
	return b.add(lineage.Statement{
		Details: lineage.Details{User: "etl", QueryText: text},
		Lineage: &lineage.QueryLineage{Kind: kind, Targets: []lineage.Target{{Relation: target, Sources: sources}}},
	})
}

func table(database, name string, columns ...string) lineage.Relation {
	r := lineage.Relation{Namespace: lineage.Default, Database: database, Name: name, ID: lineage.ID(database + "/" + name)}
	for _, column := range columns {
		r.Columns = append(r.Columns, lineage.Column{Name: column, ID: lineage.ID(column)})
	}
	return r
}

// from reads "a" as a copy of that column, "a IDENTITY b" as a direct pair, and
// "a FILTER" as an indirect use.
func from(r lineage.Relation, uses ...string) lineage.Source {
	source := lineage.Source{Relation: r, ObjectEdge: len(uses) == 0}
	for _, use := range uses {
		switch words := strings.Fields(use); len(words) {
		case 1:
			source.Columns = append(source.Columns, lineage.ColumnEdge{Source: use, Target: use, Flow: lineage.Identity})
		case 2:
			source.Indirect = append(source.Indirect, lineage.IndirectEdge{Source: words[0], Flow: lineage.Flow(words[1])})
		default:
			source.Columns = append(source.Columns, lineage.ColumnEdge{Source: words[0], Target: words[2], Flow: lineage.Flow(words[1])})
		}
	}
	return source
}
