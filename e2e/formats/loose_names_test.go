//go:build !interop

package formats_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/history"
	"headwater/internal/answer"
	"headwater/internal/answer/gate"
	"headwater/pgstore"
)

const server = "postgres://db:5432"

// table states a table of the database shop with the columns x and Note, as capture or scan would.
func table(second, oid int, schema, name string) []byte {
	return fmt.Appendf(nil, `{"version":1,"query_id":"t","event_time":"2026-09-01T07:00:%02dZ","namespace":%q,`+
		`"origin":"scan","catalog":[{"op":"put","relation":{"catalog":"shop","database":%q,"name":%q,`+
		`"id":"7000000000000000001/5/%d","columns":[{"name":"x","id":1},{"name":"Note","id":2}]}}]}`,
		second, server, schema, name, oid)
}

// jdbcCopy is a copyEvent in which a name that starts with pg: is on the server.
func jdbcCopy(second int, from, to string, facets ...string) []byte {
	return []byte(strings.ReplaceAll(string(copyEvent(second, "COMPLETE", "spark", from, to, facets...)),
		`"hive://store","name":"pg:`, `"`+server+`","name":"`))
}

// passes asks the gate, with no limits on the watch.
func (s shared) passes(t *testing.T, name string) (passes bool) {
	t.Helper()
	err := s.store.Read(t.Context(), t.Name(), func(r *pgstore.Reader) error {
		found, err := answer.Impact(t.Context(), r, answer.ImpactQuestion{Names: []answer.Name{{Text: name}}, Policy: &gate.Policy{}})
		passes = err == nil && found.Passes()
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return passes
}

const pairsSQL = `
	SELECT format('%s.%s > %s.%s', source, source_column, target, target_column) FROM lineage.column_edges
	UNION ALL SELECT format('gap in %s: %s', target, reason) FROM lineage.gaps`

func TestALooseNameMeetsItsTableOrGivesAGap(t *testing.T) {
	t.Parallel()
	s := newShared(t)
	orders, archived := table(1, 1, "public", "orders"), table(1, 2, "archive", "orders")
	doubt := func(table, name string) string {
		return fmt.Sprintf("gap in %s: a job reads or writes %s, which may be this table", table, name)
	}
	for name, c := range map[string]struct {
		events [][]byte
		want   []string
		// What must fail the gate, even before a collection; and what must pass after one.
		fails, passes string
	}{
		"no schema": {
			[][]byte{orders, jdbcCopy(1, "pg:shop.orders", "db.out"), jdbcCopy(2, "db.in", "pg:shop.orders")},
			[]string{"shop.public.orders.x > db.out.x", "db.in.x > shop.public.orders.x"},
			"shop.public.orders.x", `orders."Note"`,
		},
		"another case": {
			[][]byte{table(1, 1, "sales", "orders"), jdbcCopy(1, "pg:shop.SALES.Orders", "db.out")},
			[]string{"shop.sales.orders.x > db.out.x"},
			`shop."sales"."orders".x`, `orders."Note"`,
		},
		"an overwrite, and a location": {
			[][]byte{
				orders, jdbcCopy(1, "db.old", "pg:shop.public.orders"), jdbcCopy(2, "w/b", "db.out"),
				jdbcCopy(3, "db.in", "w/b=pg:shop.orders", lifecycle("OVERWRITE")),
			},
			[]string{"shop.public.orders.x > db.out.x", "db.in.x > shop.public.orders.x"},
			"shop.public.orders.x", "db.old.x",
		},
		"no database": {
			[][]byte{orders, archived, jdbcCopy(1, "pg:public.orders", "db.out")},
			[]string{"public.orders.x > db.out.x", doubt("shop.public.orders", "public.orders")},
			"shop.public.orders.x", "db.out.x",
		},
		"another database": {
			[][]byte{orders, jdbcCopy(1, "pg:crm.orders", "db.out")},
			[]string{"crm.orders.x > db.out.x"},
			"crm.orders.x", "shop.public.orders.x",
		},
	} {
		inManyOrders(t, name, c.events, func(t *testing.T, _ int, events [][]byte) {
			if s.write(t, history.Options{}, events...); s.passes(t, c.fails) {
				t.Errorf("%s passes the gate", c.fails)
			}
			s.collect(t)
			wantRows(t, "pairs", s.rows(t, pairsSQL), c.want)
			if s.passes(t, c.fails) || !s.passes(t, c.passes) {
				t.Errorf("%s must fail the gate, and %s pass", c.fails, c.passes)
			}
		})
	}

	t.Run("a second table of that name", func(t *testing.T) {
		s.write(t, history.Options{}, orders, jdbcCopy(1, "pg:shop.orders", "db.out"), archived)
		wantRows(t, "at first", s.rows(t, pairsSQL),
			[]string{"shop.public.orders.x > db.out.x", doubt("shop.archive.orders", "shop.orders")})
		s.write(t, history.Options{}, jdbcCopy(2, "pg:shop.orders", "db.out"))
		wantRows(t, "after another run", s.rows(t, pairsSQL), []string{
			"shop.orders.x > db.out.x", doubt("shop.archive.orders", "shop.orders"), doubt("shop.public.orders", "shop.orders"),
		})
		s.write(t, history.Options{}, jdbcCopy(3, "pg:shop.public.orders", "db.out", lifecycle("OVERWRITE")))
		wantRows(t, "once the job is mended", s.rows(t, pairsSQL), []string{"shop.public.orders.x > db.out.x"})
	})
	t.Run("a table of that very name comes later", func(t *testing.T) {
		s.write(t, history.Options{}, table(1, 2, "public", "Orders"), jdbcCopy(1, "pg:shop.public.orders", "db.out"), orders)
		wantRows(t, "at first", s.rows(t, pairsSQL),
			[]string{`shop.public."Orders".x > db.out.x`, doubt("shop.public.orders", "shop.public.orders")})
		s.write(t, history.Options{}, jdbcCopy(2, "pg:shop.public.orders", "db.out"))
		wantRows(t, "after another run", s.rows(t, pairsSQL), []string{"shop.public.orders.x > db.out.x"})
	})
	t.Run("the table moves to another schema", func(t *testing.T) {
		s.write(t, history.Options{}, orders, jdbcCopy(1, "pg:shop.orders", "db.out"), table(2, 1, "sales", "orders"))
		wantRows(t, "at first", s.rows(t, pairsSQL), []string{doubt("shop.sales.orders", "shop.orders")})
		s.write(t, history.Options{}, jdbcCopy(2, "pg:shop.orders", "db.out"))
		wantRows(t, "after another run", s.rows(t, pairsSQL), []string{"shop.sales.orders.x > db.out.x"})
	})
}

// trinoCopy reads the column note of a table in the catalog pg, and with a target stores it there.
func trinoCopy(schema, name, target string) []byte {
	source := fmt.Sprintf(`"catalog":"pg","schema":%q,"table":%q`, schema, name)
	update, output := "", "null"
	if target != "" {
		update = "INSERT"
		output = fmt.Sprintf(`{"catalogName":"lake","schema":"db","table":%q,"columns":[{"columnName":"note",`+
			`"sourceColumns":[{%s,"columnName":"note"}]}]}`, target, source)
	}
	return fmt.Appendf(nil, `{"metadata":{"queryId":"q","query":"select note from %s %s","updateType":%q,"queryState":"FINISHED",`+
		`"tables":[{%s,"columns":[{"column":"note"}]}]},"context":{"user":"ann"},"ioMetadata":{"inputs":[],"output":%s},`+
		`"endTime":"2026-09-01T08:00:00Z"}`, name, target, update, source, output)
}

func TestTrinoFindsNamesThatHaveCapitals(t *testing.T) {
	t.Parallel()
	s := newShared(t)
	options := history.Options{TrinoCatalogs: map[string]string{"pg": server + "/shop"}}
	// The test's name is its tenant's. Past 127 bytes, the length of that is hashed as two.
	for _, name := range []string{"short", strings.Repeat("long", 40)} {
		events := [][]byte{
			table(1, 1, "Sales", "Order Lines"), trinoCopy("sales", "order lines", ""),
			table(1, 2, "public", "Äpfel"), trinoCopy("public", "äpfel", ""),
			table(1, 3, "public", "People"), trinoCopy("public", "people", "names"),
			table(1, 4, "public", "orders"), trinoCopy("public", "orders", "notes"),
		}
		for _, order := range []string{"tables first", "queries first"} {
			t.Run(name+" "+order, func(t *testing.T) {
				s.write(t, options, events...)
				wantRows(t, "uses", s.rows(t, `SELECT object || '.' || column_name FROM lineage.uses WHERE column_name = 'Note'`), []string{
					`shop."Sales"."Order Lines".Note`, `shop.public."Äpfel".Note`, `shop.public."People".Note`, "shop.public.orders.Note",
				})
				if order == "queries first" {
					s.collect(t)
				}
				wantRows(t, "pairs", s.rows(t, pairsSQL),
					[]string{`shop.public."People".Note > lake.db.names.note`, "shop.public.orders.Note > lake.db.notes.note"})
				wantRows(t, "columns that PostgreSQL lacks",
					s.rows(t, `SELECT object FROM lineage.columns WHERE column_name = 'note' AND object LIKE 'shop%'`), nil)
			})
			slices.Reverse(events)
		}
	}
}
