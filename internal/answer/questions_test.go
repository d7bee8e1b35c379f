package answer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"headwater/internal/answer/gate"
	"headwater/lineage"
	"headwater/pgstore"
)

func TestUnused(t *testing.T) {
	s := newShop(t, newStore(t))
	list := func(idle []Idle) string {
		return strings.Join(Each(idle, func(i Idle) string { return short(i.Node) }), " ")
	}
	all := ask(s, FindUnused, UnusedQuestion{})
	expect(t, "unused", list(all.Unused), "settings settings.name settings.value")
	// The e-mail address is fetched along too, but feeds something that is read.
	expect(t, "candidates", list(all.Candidates), "customers.fax orders.note orders.legacy orders.coupon")
	expect(t, "notes", codes(all.Notes), "coverage")

	ignoring := ask(s, FindUnused, UnusedQuestion{Filter: UseFilter{IgnoreRoles: []string{"analyst", "app"}}, Pattern: "c*s"})
	expect(t, "without its readers", list(ignoring.Unused), "customers.id customers.fax orders.cents")
	expect(t, "a mistyped pattern", codes(ask(s, FindUnused, UnusedQuestion{Pattern: "order"}).Notes), "no_match")

	// Nobody knows who reads the lake, so what feeds it is needed.
	lake := lineage.Relation{Namespace: "lake", Name: "dump", Columns: []lineage.Column{{Name: "v"}}}
	s.Write("marts.revenue", "", "public.settings value IDENTITY v").Lineage.Targets[0].Relation = lake
	s.DeadLetter("settings")
	fed := ask(s, FindUnused, UnusedQuestion{})
	expect(t, "beside a lake", list(fed.Unused)+"; "+codes(fed.Notes), "settings.name; not_judged dead_letters coverage")
	if row := fed.Unused[0]; !row.Written || !row.Uncertain {
		t.Errorf("%+v is written, and a dead letter names its table", row)
	}
}

func TestWalksTellWhatTheyCouldNotSee(t *testing.T) {
	store := newStore(t)
	healthy, troubled := newShop(t, store), newShop(t, store)
	troubled.Troubled()
	for _, c := range []struct {
		direction               pgstore.Direction
		name, healthy, troubled string
	}{
		{pgstore.Downstream, "orders.cents", "", "silent_source dead_letters"},
		{pgstore.Downstream, "customers.email", "", "gap silent_source"},
		{pgstore.Upstream, "contacts.address", "", "silent_source"},
		{pgstore.Upstream, "orders.id", "nothing_recorded coverage", "nothing_recorded silent_source dead_letters coverage"},
		{pgstore.Downstream, "orders.note", "only_used coverage",
			"only_used silent_source dead_letters gaps_elsewhere coverage"},
		{pgstore.Downstream, "settings.value", "only_used coverage",
			"only_used gap silent_source gaps_elsewhere dead_letters coverage"},
	} {
		q := TraceQuestion{Name: Name{Text: c.name}, Direction: c.direction}
		expect(t, c.name+", healthy", codes(ask(healthy, Trace, q).Notes), c.healthy)
		expect(t, c.name+", troubled", codes(ask(troubled, Trace, q).Notes), c.troubled)
	}

	all := GapsQuestion{Policy: gate.DefaultPolicy()}
	expect(t, "no gaps", codes(ask(healthy, FindGaps, all).Notes), "coverage")
	gaps := Each(ask(troubled, FindGaps, all).Gaps, func(d Doubt) string { return fmt.Sprint(d.Kind, d.Tables) })
	expect(t, "gaps", strings.Join(gaps, " "), "silent_source[] blind_spot[] dead_letter[shop.public.orders] "+
		"gap[shop.public.scores shop.public.settings] gap[shop.public.customers]")
}

func TestTagged(t *testing.T) {
	s := newShop(t, newStore(t))
	s.Table("open.feed", "n")
	places := func(pattern string) string {
		spread := ask(s, Tagged, TaggedQuestion{Tag: "pii", Pattern: pattern})
		return fmt.Sprint(Each(spread.Places, func(p Place) string {
			return fmt.Sprint(short(p.Node()), "<", p.InheritedFrom, p.Roles, p.Publications)
		}), " ", codes(spread.Notes))
	}
	const inherited = "marts.contacts.address<shop.public.customers.email[mailer] [shop.public.crm]"
	expect(t, "everywhere", places(""), "[customers.email<[app] [] "+inherited+"] coverage")
	expect(t, "in a schema", places("mart*"), "["+inherited+"] coverage")
	expect(t, "in a clean schema", places("open"), "[] coverage")
	expect(t, "in a mistyped one", places("opne"), "[] no_match coverage")
	expect(t, "a mistyped tag", fmt.Sprint(ask(s, Tagged, TaggedQuestion{Tag: "PII"}).Notes[0].Tags), "[pii]")

	s.Gap("marts.revenue", "", "public.customers id FILTER")
	s.Gap("open.feed", "", "public.orders id FILTER")
	expect(t, "beside gaps that do not lead there", places("open"), "[] coverage")
	s.Gap("open.feed", "", "public.customers id FILTER")
	expect(t, "beside one that may", places("open"), "[] gap coverage")
}

func TestSearchFindsDescriptionsAfterNames(t *testing.T) {
	s := newShop(t, newStore(t))
	s.Table("public.receipts", "n")
	found := func(text string, limit, skip int) string {
		hits := ask(s, Search, SearchQuestion{text, limit, skip}).Matches
		return fmt.Sprint(Each(hits, func(h pgstore.Hit) string { return short(NodeOf(h.Match)) + ":" + h.Description }))
	}
	expect(t, "both", found("receipts", 5, 0), "[receipts: customers.email:Where receipts are sent]")
	expect(t, "a second page", found("receipts", 1, 1), "[customers.email:Where receipts are sent]")
	expect(t, "words", found("BOUGHT people", 5, 0), "[customers:People who have bought something]")
	expect(t, "words of two descriptions", found("bought receipts", 5, 0), "[]")

	object := ask(s, LookUp, Name{Text: "customers"})
	expect(t, "its object", fmt.Sprint(object.Owner, object.Columns[1], object.Tags[0].Tag),
		"sales{email false text Where receipts are sent}pii")
}

func TestPatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		"dbt_ann": true, "*": true, "dbt_*": true, "*_ann": true, "d*_*n": true,
		"dbt": false, "dbt_*_ann": false, "dbt_an*nn": false, "": false,
	} {
		if matchesWhole(pattern, "dbt_ann") != want {
			t.Errorf("%q matches dbt_ann: want %t", pattern, want)
		}
	}
	column := Node{Object: `shop.sales."Order Lines"`, Column: "legacy_code"}
	for pattern, want := range map[string]bool{
		"sales": true, "order lines": true, `sales."Order Lines".legacy_*`: true, "": true,
		"sale": false, "legacy": false, "s.les": false, "(": false,
	} {
		if namePattern(pattern)(column) != want {
			t.Errorf("%q matches %v: want %t", pattern, column, want)
		}
	}
}

func TestTails(t *testing.T) {
	expect(t, "quoted", strings.Join(Tails(`a."b.""c".d`), " "), `a."b.""c".d "b.""c".d d`)
	expect(t, "a stage", strings.Join(Tails("@a.b"), " "), "@a.b")
}

func TestAFormerNameLeadsToThePresentOne(t *testing.T) {
	s := newShop(t, newStore(t))
	customers := s.Table("public.customers", "id", "email", "fax")
	customers.Name = "people"
	customers.Columns = slices.Clone(customers.Columns)
	customers.Columns[1].Name = "mail"
	s.Event(0).Catalog = []lineage.CatalogChange{{Op: lineage.Put, Relation: customers}}
	s.Table("public.customer", "email")
	for typed, want := range map[string]string{
		"customers":                 "shop.public.people",
		"shop.public.customers.fax": "shop.public.people.fax",
		"people.email":              "shop.public.people.mail",
		"Customers.email":           "shop.public.people.mail",
	} {
		_, err := try(s, LookUp, Name{Text: typed})
		if !errors.Is(err, pgstore.ErrNotFound) || !strings.HasSuffix(err.Error(), "It is now called "+want+".") {
			t.Errorf("%s gave %v, want %s", typed, err, want)
		}
	}
	if _, err := try(s, LookUp, Name{Text: "marts.customers"}); strings.Contains(err.Error(), "now called") {
		t.Errorf("a name that nothing had gave %v", err)
	}
}

func TestAnExactNameIsFoundFirst(t *testing.T) {
	s := newShop(t, newStore(t))
	for _, name := range []string{"a_public.orders", "public.back_orders", "public.Order Lines", "a_order.lines"} {
		s.Table(name, "id")
	}
	for text, want := range map[string]string{
		"public.orders": "orders", "orders.id": "a_public.orders.id", "public.orders.id": "orders.id",
		"order lines": `"Order Lines"`,
	} {
		expect(t, text, short(NodeOf(ask(s, Search, SearchQuestion{text, 1, 0}).Matches[0].Match)), want)
	}
}

func TestWhatLiesPastADroppedTableIsNamedFromAnywhereUpstream(t *testing.T) {
	s := newShop(t, newStore(t))
	work := s.Table("marts.work", "n")
	s.Table("marts.board", "n")
	s.Write("marts.work", "", "marts.revenue total IDENTITY n").FollowValues = false
	s.Write("marts.board", "", "marts.work n").FollowValues = false
	s.Event(0).Catalog = []lineage.CatalogChange{{Op: lineage.Drop, Relation: work}}
	s.objects(change("orders.cents"), "dependent past_dropped use")
	past := ask(s, Trace, TraceQuestion{Name: Name{Text: "orders"}, Direction: pgstore.Downstream}).PastDropped
	expect(t, "past the work table", fmt.Sprint(Each(Each(past, NodeOf), short)), "[marts.board]")
}
