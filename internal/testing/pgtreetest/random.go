package pgtreetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

const dependenciesSQL = `
SELECT DISTINCT c.relname || '.' || a.attname
FROM pg_depend d
JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
JOIN pg_class c ON d.refclassid = 'pg_class'::regclass AND d.refobjid = c.oid
JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, d.refobjsubid)
WHERE r.ev_class = $1`

// RunRandom holds seeded random queries against three witnesses: the columns
// that the server reports as copied, those on which it says a view depends, and
// the direct sources that the generator meant. Each query is lowered twice, from
// the parser's tree and from the stored one.
func RunRandom(t *testing.T, dsn string, queries int) {
	s, binder := connect(t, dsn)
	s.exec(t, randomSchema+"; CREATE VIEW v AS TABLE r0")
	catalog, view := s.catalog(t), s.oid(t, "v")
	copies := 0
	for seed := range uint64(queries) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		query := g.query(surroundings{depth: 1 + int(seed%3)})
		s.exec(t, "CREATE OR REPLACE VIEW v AS "+query.sql)
		rows, _ := s.conn.Query(t.Context(), dependenciesSQL, uint32(view))
		dependencies, err := pgx.CollectRows(rows, pgx.RowTo[string])
		must(t, err)
		described, err := s.conn.PgConn().Prepare(t.Context(), "", query.sql, nil)
		must(t, err)

		var definition string
		must(t, s.conn.QueryRow(t.Context(), "SELECT ev_action::text FROM pg_rewrite WHERE ev_class = $1", uint32(view)).Scan(&definition))
		stored, err := pgtree.Parse(definition)
		must(t, err)
		probed, err := binder.Probe(t.Context(), query.sql)
		must(t, err)
		for _, tree := range []*pgtree.Tree{stored, probed} {
			writes, err := pgtree.Lower(tree, catalog, pgtree.Options{Into: view})
			must(t, err)
			direct, copied, all := sourcesOf(t, writes[0].Plan)
			compare(t, "against pg_depend", all, dependencies)
			for i, field := range described.Fields {
				compare(t, "sources of "+field.Name, direct[field.Name], query.columns[i].sources)
				if field.TableOID == 0 {
					continue
				}
				copies++
				table := catalog.Tables[pgtree.OID(field.TableOID)].Relation
				position := slices.IndexFunc(table.Columns, func(c lineage.Column) bool { return string(c.ID) == fmt.Sprint(field.TableAttributeNumber) })
				want := []string{table.Name + "." + table.Columns[position].Name}
				compare(t, "against RowDescription, "+field.Name, direct[field.Name], want)
				compare(t, "IDENTITY of "+field.Name, copied[field.Name], want)
			}
		}
		if t.Failed() {
			t.Fatalf("seed %d: %s", seed, strings.ReplaceAll(query.sql, "SELECT", "\nSELECT"))
		}
	}
	if copies < queries {
		t.Errorf("the server reported only %d copied columns, too few to show anything", copies)
	}
}

// sourcesOf returns each output's direct and IDENTITY sources, and every source column.
func sourcesOf(t *testing.T, p *plan.Plan) (direct, copied map[string][]string, all []string) {
	direct, copied = map[string][]string{}, map[string][]string{}
	target := extract(t, p).Targets[0]
	if len(target.Gaps) > 0 {
		t.Errorf("gaps: %v", target.Gaps)
	}
	for _, source := range target.Sources {
		for _, edge := range source.Columns {
			name := source.Relation.Name + "." + edge.Source
			direct[edge.Target], all = append(direct[edge.Target], name), append(all, name)
			if edge.Flow == lineage.Identity {
				copied[edge.Target] = append(copied[edge.Target], name)
			}
		}
		for _, edge := range source.Indirect {
			if edge.Source != "" {
				all = append(all, source.Relation.Name+"."+edge.Source)
			}
		}
	}
	return direct, copied, all
}
