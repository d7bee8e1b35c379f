package graphtest

import (
	"fmt"

	"headwater/lineage"
)

// shop is a small warehouse. raw.orders.cents goes four hops, to marts.board.revenue.
func shop(b *builder) {
	landing := lineage.Relation{Namespace: lineage.Default, Name: "landing", Kind: lineage.Stage}
	orders := table("raw", "orders", "id", "customer_id", "cents", "status", "placed_at")
	customers := table("raw", "customers", "id", "email", "country")
	customers.Columns[1].Masked = true
	holidays := table("raw", "holidays", "day", "name")
	paid := table("staging", "paid_orders", "id", "customer_id", "cents", "day")
	paid.Kind = lineage.View
	sales := table("core", "sales", "order_id", "day", "country", "email", "euros", "score")
	revenue := table("marts", "revenue", "day", "country", "total")
	board := table("marts", "board", "month", "revenue")
	b.change(lineage.Put, paid)

	b.write(orders, "COPY INTO raw.orders FROM @landing", from(landing))
	b.write(paid, "CREATE VIEW staging.paid_orders AS\nSELECT id, customer_id, cents, placed_at::date AS day\nFROM raw.orders WHERE status = 'paid'",
		from(orders, "cents", "customer_id", "id", "placed_at TRANSFORMATION day", "status FILTER"))
	load := b.write(sales, "INSERT INTO core.sales\nSELECT o.id, o.day, c.country, c.email, o.cents / 100.0, risk()\nFROM staging.paid_orders o\nJOIN raw.customers c ON c.id = o.customer_id",
		from(paid, "cents TRANSFORMATION euros", "day", "id IDENTITY order_id", "customer_id JOIN"), from(customers, "country", "email", "id JOIN"))
	load.User, load.Application, load.WrittenRows, load.ScanRows, load.DurationMS = "ada", "nightly", new(int64(12345)), new(int64(0)), new(1840.0)
	load.Lineage.Targets[0].Gaps = []lineage.Gap{{Column: "score", Reason: "the function risk() may read other tables"}}
	b.write(revenue, "INSERT INTO marts.revenue\nSELECT day, country, sum(euros) FROM core.sales\nWHERE day NOT IN (SELECT day FROM raw.holidays) GROUP BY 1, 2",
		from(sales, "country", "day", "euros AGGREGATION total"), from(holidays, "day FILTER"))
	b.write(revenue, "UPDATE marts.revenue r SET country = upper(s.country) FROM core.sales s", from(sales, "country TRANSFORMATION country")).Evidence = lineage.Unverified
	b.write(board, "INSERT INTO marts.board SELECT date_trunc('month', day), sum(total) FROM marts.revenue GROUP BY 1",
		from(revenue, "day TRANSFORMATION month", "total AGGREGATION revenue"))
}

// oddities are what is easy to get wrong: hostile names, a cycle, a dropped
// table, a lonely one, and one name in two namespaces.
func oddities(b *builder) {
	const markup, script = `<img src=x onerror="alert(1)">`, `</script><b>it's</b>.a&b=#`
	source := table("odd", markup, script, "=1+1", "\x1b[31mred\u202e")
	target := table("odd", "plain", "copy")
	source.Namespace = `a:"b"`
	b.write(target, "SELECT '<script>alert(1)</script>', \x1b[2J \"<i>\"", lineage.Source{Relation: source, Columns: []lineage.ColumnEdge{
		{Source: script, Target: "copy", Flow: lineage.Identity},
	}}).User = "<u>mallory</u>"

	ping, pong, echo := table("loop", "ping", "n"), table("loop", "pong", "n"), table("loop", "echo", "n")
	b.write(pong, "INSERT INTO pong SELECT n FROM ping", from(ping, "n"))
	b.write(ping, "INSERT INTO ping SELECT n + 1 FROM pong", from(pong, "n TRANSFORMATION n"))
	b.write(echo, "INSERT INTO echo SELECT n FROM pong", from(pong, "n"))
	b.write(ping, "INSERT INTO ping SELECT n FROM echo", from(echo, "n"))

	b.change(lineage.Drop, b.change(lineage.Put, table("odd", "gone", "x")))
	twin := b.change(lineage.Put, table("odd", "twin", "x"))
	twin.Namespace = "replica"
	b.change(lineage.Put, twin)
	b.change(lineage.Put, table("odd", "lonely", "x", "y"))
}

// changes are in a tenant of their own: a renamed table beside a look-alike, a dropped
// column, values that pass a stage, and one name on two servers that feed one table.
func changes(b *builder) {
	b.tenant = "changes"
	clients, report := table("crm", "clients", "mail", "fax"), table("crm", "report", "mail", "fax")
	b.write(report, "INSERT INTO report SELECT mail, fax FROM clients", from(clients, "fax", "mail"))
	clients.Name, clients.Columns = "people", clients.Columns[:1]
	b.change(lineage.Put, clients)
	b.change(lineage.Put, table("crm", "clients_archive", "mail"))

	outbox := lineage.Relation{Namespace: lineage.Default, Name: "outbox", Kind: lineage.Stage}
	loaded := table("lake", "loaded", "mail")
	b.write(outbox, "COPY INTO @outbox FROM report", from(report))
	b.write(loaded, "COPY INTO loaded FROM @outbox", from(outbox))
	b.write(table("lake", "digest", "mail"), "INSERT INTO digest SELECT mail FROM loaded", from(loaded, "mail"))

	const column = "customer_lifetime_value_in_cents"
	merged := table("analytics_production", "customer_accounts_merged_daily", column)
	for _, port := range []string{"5432", "5433"} {
		accounts := table("analytics_production", "customer_accounts", column)
		accounts.Namespace = "postgres://warehouse.eu-central-1.example.com:" + port
		b.write(merged, "INSERT INTO merged SELECT * FROM accounts", from(accounts, column))
	}
}

// nightly has what a job leaves behind: a work table that is dropped, a source
// that is rebuilt, and a table of which only a gap is known.
func nightly(b *builder) {
	input, work, output := table("job", "input", "n"), table("job", "work", "n"), table("job", "output", "n")
	b.write(work, "INSERT INTO work SELECT n FROM input", from(input, "n"))
	b.write(output, "INSERT INTO output SELECT n FROM work", from(work, "n"))
	b.change(lineage.Drop, work)

	// Its letters are wider than most.
	model := table("job", "mmm_model_www", "n")
	b.write(table("job", "summary", "n"), "INSERT INTO summary SELECT n FROM mmm_model_www", from(model, "n")).Lineage.FollowRebuilds = true
	b.change(lineage.Drop, model)
	model.ID += " rebuilt"
	b.change(lineage.Put, model)

	fetch := b.write(table("job", "fetched", "n"), "INSERT INTO fetched SELECT fetch(?)")
	fetch.Named, fetch.Lineage.Targets[0].Gaps = []string{"remote"}, []lineage.Gap{{Reason: "fetch() may read tables"}}
}

// wide copies a table of 500 columns, and folds them all into one.
func wide(b *builder) {
	columns, hashed := make([]string, 500), make([]string, 500)
	for i := range columns {
		columns[i] = fmt.Sprintf("feature_%03d", i)
		hashed[i] = columns[i] + " TRANSFORMATION digest"
	}
	features := table("wide", "features", columns...)
	b.write(table("wide", "features_snapshot_before_the_great_migration_2026", columns...), "INSERT INTO snapshot SELECT * FROM features", from(features, columns...))
	b.write(table("wide", "digests", "digest"), "INSERT INTO digests SELECT md5(f::text) FROM features f", from(features, hashed...))
}

// hub gives one table 2,000 targets. All read day, and the last hundred read week too.
func hub(b *builder) {
	calendar := table("hub", "calendar", "day", "week", "is_holiday")
	for i := range 2000 {
		uses := []string{"day"}
		if i >= 1900 {
			uses = append(uses, "week")
		}
		b.write(table("hub", fmt.Sprintf("report_%04d", i), "day", "week", "total"), "INSERT INTO report SELECT …", from(calendar, uses...))
	}
}

// mesh is 300 tables below mesh.spring, in layers that widen. Each reads two of
// the layer before, and some also read an earlier one.
func mesh(b *builder) {
	columns := []string{"id", "amount", "region", "updated_at", "note", "owner"}
	layers := [][]lineage.Relation{{table("mesh", "spring", columns...)}}
	for depth, width := range []int{7, 18, 34, 40, 40, 40, 40, 40, 40} {
		above, layer := layers[depth], make([]lineage.Relation, width)
		for i := range layer {
			layer[i] = table("mesh", fmt.Sprintf("step%d_%02d", depth+1, i), columns...)
			near := i * len(above) / width
			sources := []lineage.Source{from(above[near], "amount TRANSFORMATION amount", "id")}
			if other := (near + 1 + i%3) % len(above); other != near {
				sources = append(sources, from(above[other], "region", "id JOIN"))
			}
			if depth > 2 && i%7 == 0 {
				earlier := layers[depth-2]
				sources = append(sources, from(earlier[i*len(earlier)/width], "owner"))
			}
			b.write(layer[i], "INSERT INTO step SELECT …", sources...)
		}
		layers = append(layers, layer)
	}
}

func acme(b *builder) {
	b.tenant = "acme"
	b.write(table("acme", "report", "x"), "INSERT INTO report SELECT x FROM secrets", from(table("acme", "secrets", "x"), "x"))
}
