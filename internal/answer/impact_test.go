package answer

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"headwater/internal/answer/gate"
	"headwater/lineage"
	"headwater/pgstore"
)

func TestWhichUsesFailTheGate(t *testing.T) {
	s := newShop(t, newStore(t))
	s.Table("public.starred", "a")
	s.Query("app", 0, "TABLE starred", "STAR public.starred a")
	s.Table("public.keyed", "id")
	s.Object(lineage.ConstraintDependent, "public.orders.to_keyed", "READ public.keyed id")
	for name, want := range map[string]string{
		"orders.legacy":               "",              // a * and its own index
		"orders.coupon":               "",              // a query of 50 days ago
		"orders.note":                 "use",           // a write
		"orders.audited":              "use use",       // a routine, and the trigger that calls it
		"orders.cents":                "dependent use", // a table downstream, and its reader
		"keyed.id":                    "use",           // another table's constraint
		"starred.a":                   "",
		"starred":                     "use", // a * needs its table
		"audit":                       "use",
		"public.audit()":              "use",
		"orders.legacy orders.note":   "use",
		"orders.note orders.note":     "use",
		"orders.legacy orders.coupon": "",
	} {
		s.objects(change(name), want)
	}

	legacy := ask(s, Impact, change("orders.legacy"))
	expect(t, "a healthy pass", codes(legacy.Notes), "coverage")
	if len(legacy.Uses) != 2 {
		t.Errorf("uses that fail no gate are still listed: %+v", legacy.Uses)
	}
	if coupon := ask(s, Impact, change("orders.coupon")); len(coupon.OlderUses) != 1 {
		t.Errorf("older uses are listed apart: %+v", coupon.OlderUses)
	}
	uses := ask(s, Impact, change("orders.cents")).Uses
	if far := uses[len(uses)-1]; far.Distance != 1 || far.Role != "analyst" || !far.Counts {
		t.Errorf("the reader downstream is %+v", far)
	}
}

func TestAnExposureMayNeedAnyColumn(t *testing.T) {
	s := newShop(t, newStore(t))
	s.Table("public.fed", "a")
	s.Table("public.shown", "a", "b")
	s.Write("public.shown", "INSERT INTO shown TABLE fed", "public.fed a IDENTITY a")
	s.Object(lineage.ExposureDependent, "public.dashboard", "READ public.shown")
	s.objects(change("shown.b"), "use")
	s.objects(change("fed.a"), "dependent use")
	if idle := ask(s, FindUnused, UnusedQuestion{Pattern: "shown"}); len(idle.Unused) > 0 {
		t.Errorf("these are said to be unused: %+v", idle.Unused)
	}
}

func TestAQueryAges(t *testing.T) {
	s := newShop(t, newStore(t))
	q := change("orders.coupon")
	q.Filter.Since = s.Now.Add(-60 * day)
	s.objects(q, "use")

	q = change("orders.legacy")
	s.Query("closing", 130*day, "SELECT legacy FROM orders", "READ public.orders legacy")
	s.objects(q, "")
	s.Query("closing", 40*day, "SELECT legacy FROM orders", "READ public.orders legacy")
	s.objects(q, "use") // it is known to rest for a quarter
}

func TestIgnoredRolesAndSchemas(t *testing.T) {
	s := newShop(t, newStore(t))
	s.Table("dbt_ann.trial", "legacy")
	s.Write("dbt_ann.trial", "", "public.orders legacy IDENTITY legacy").User = "ann"
	s.Query("ann", 0, "CREATE TABLE dbt_ann.trial AS SELECT legacy FROM orders",
		"READ public.orders legacy", "WRITE dbt_ann.trial legacy")
	q := change("orders.legacy")
	s.objects(q, "dependent use")
	for _, q.Filter = range []UseFilter{{IgnoreRoles: []string{"bob", "ann"}}, {IgnoreSchemas: []string{"dbt_*"}}} {
		expect(t, "notes", codes(s.objects(q, "").Notes), "ignored coverage")
	}
	for _, q.Filter = range []UseFilter{{IgnoreRoles: []string{"an"}}, {IgnoreSchemas: []string{"dbt", "*_bob"}}} {
		s.objects(q, "dependent use")
	}

	s.Table("public.seen", "legacy")
	view := s.Write("public.seen", "", "public.orders legacy IDENTITY legacy")
	view.User, view.Lineage.Kind = "ann", lineage.CreateView
	q.Filter = UseFilter{IgnoreRoles: []string{"ann"}}
	s.objects(q, "dependent") // a view stands in the way, whoever made it
}

// Each case says what it does to orders.legacy and to settings.unused, which are both free.
func TestEachObjectionHoldsOnlyWhereItHasCause(t *testing.T) {
	store := newStore(t)
	unbound := func(d *lineage.Dependent, named ...string) *lineage.Dependent {
		d.Gaps, d.Named = []string{"it cannot be bound"}, named
		return d
	}
	call := func(s shop, routine *lineage.Dependent) *lineage.Dependent {
		caller := s.Query("app", 0, "SELECT f($1)")
		caller.Routines = []string{routine.Name}
		return caller
	}
	const orders, both = "orders", "both"
	for name, c := range map[string]struct {
		kind, holdsFor string
		add            func(shop)
	}{
		"a gap that reads it": {"gap", orders, func(s shop) { s.Gap("marts.revenue", "", "public.orders id FILTER") }},
		"a gap that names it": {"gap", orders, func(s shop) { s.Gap("marts.contacts", "").Named = []string{"orders"} }},
		"a gap with it in its text": {"gap", orders, func(s shop) {
			s.Gap("marts.contacts", `CREATE TABLE marts.contacts AS TABLE "orders"`)
		}},
		"an older gap that names it": {"gap", orders, func(s shop) {
			s.Gap("marts.contacts", "").Named = []string{"orders"}
			s.Gap("marts.contacts", "").Named = []string{"customers"}
		}},
		"a gap that names only its target": {"gap", both, func(s shop) {
			s.Gap("marts.contacts", "INSERT INTO contacts SELECT f()").Named = []string{"contacts"}
		}},
		"an unbound query":             {"gap", orders, func(s shop) { unbound(s.Query("app", 0, "?"), "orders") }},
		"one that names nothing":       {"gap", both, func(s shop) { unbound(s.Query("app", 0, "?")) }},
		"one that has aged":            {"", "", func(s shop) { unbound(s.Query("app", 40*day, "?")) }},
		"one of another database":      {"", "", func(s shop) { unbound(s.Query("app", 0, "?"), "orders").Database = "crm" }},
		"a routine that nothing calls": {"", "", func(s shop) { unbound(s.Object("routine", "public.f(text)")) }},
		"one that reads it": {"gap", orders, func(s shop) {
			unbound(s.Object("routine", "public.f(text)", "READ public.orders id"))
		}},
		"one that is called": {"gap", both, func(s shop) { call(s, unbound(s.Object("routine", "public.f(text)"))) }},
		"one that is given its name": {"gap gap", orders, func(s shop) {
			unbound(call(s, unbound(s.Object("routine", "public.f(text)"))), "orders")
		}},
		"a dead letter":               {"dead_letter", orders, func(s shop) { s.DeadLetter("orders") }},
		"one that names no table":     {"dead_letter", both, func(s shop) { s.DeadLetter() }},
		"one of another namespace":    {"", "", func(s shop) { s.DeadLetter().Namespace = "lake" }},
		"one of another tenant":       {"", "", func(s shop) { s.DeadLetter().Tenant = "other" }},
		"a blind spot":                {"blind_spot", both, func(s shop) { s.BlindSpot("shop") }},
		"one of the whole server":     {"blind_spot", both, func(s shop) { s.BlindSpot("") }},
		"one beside it":               {"", "", func(s shop) { s.BlindSpot("crm") }},
		"a silent source":             {"silent_source", both, func(s shop) { s.Heartbeat("second", time.Hour) }},
		"one that watches another":    {"", "", func(s shop) { s.Heartbeat("second", time.Hour).Database = "crm" }},
		"a backlog":                   {"stale", both, func(s shop) { s.Source.ReadUpTo = s.Now.Add(-2 * day) }},
		"a short watch":               {"unwatched", both, func(s shop) { s.Source.ReadersSince = s.Now.Add(-34 * day) }},
		"a source that sees no reads": {"unwatched", both, func(s shop) { s.Source.ReadersSince = time.Time{} }},
		"no source":                   {"stale unwatched", both, func(s shop) { s.Source.Database = "crm" }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, store)
			s.Table("public.spare", "unused")
			c.add(s)
			a := s.objects(change("orders.legacy"), c.kind)
			if c.kind != "" && codes(a.Notes) == "coverage" {
				t.Error("no note tells of the objection")
			}
			listed := ask(s, FindGaps, GapsQuestion{Names: change("orders").Names, Policy: gate.DefaultPolicy()})
			if len(listed.Gaps) != len(a.Objections) {
				t.Errorf("gaps lists %+v", listed.Gaps)
			}
			s.objects(change("spare.unused"), map[string]string{both: c.kind}[c.holdsFor])
			s.objects(accepting(t, "orders.legacy", a), "")
		})
	}
}

// accepting asks again, with the lines that an assessment offered.
func accepting(t *testing.T, names string, a *Assessment) ImpactQuestion {
	t.Helper()
	accepted, err := gate.ParseAcceptances(strings.Join(Each(a.Objections, gate.Objection.AcceptLine), "\n"))
	if err != nil {
		t.Fatal(err)
	}
	q := change(names)
	q.Policy.Accepted = accepted
	return q
}

func TestStrictObjectsToWhatHoldsElsewhere(t *testing.T) {
	s := newShop(t, newStore(t))
	s.Gap("marts.contacts", "", "public.customers id FILTER")
	s.DeadLetter("customers")
	s.Heartbeat("second", time.Hour).Database = "crm"
	q := change("orders.legacy")
	expect(t, "notes", codes(s.objects(q, "").Notes), "silent_source gaps_elsewhere dead_letters coverage")
	q.Policy.Strict = true
	s.objects(q, "dead_letter gap silent_source")

	s = newShop(t, s.store)
	s.Object("routine", "public.uncalled()").Gaps = []string{"it runs dynamic SQL"}
	expect(t, "notes beside a routine that nothing calls", codes(s.objects(q, "gap").Notes), "coverage")
}

func TestWhatWasAcceptedReturnsWhenItIsNews(t *testing.T) {
	s := newShop(t, newStore(t))
	const text = "SELECT legacy FROM orders"
	s.Query("app", day, text, "READ public.orders legacy")
	s.Object("routine", "public.report()", "READ public.orders legacy")
	q := accepting(t, "orders.legacy", s.objects(change("orders.legacy"), "use use"))
	s.objects(q, "")

	s.Query("another", time.Hour, text, "READ public.orders legacy")
	s.objects(q, "use")
	s.Now = s.Now.Add(time.Second)
	s.Object("routine", "public.report()", "READ public.orders legacy").Version = "2"
	s.objects(q, "use use")

	// To accept a reader for a change upstream says nothing of a change to what it reads.
	s.objects(accepting(t, "revenue.total", s.objects(change("orders.cents"), "dependent use")), "use")
}

func TestACutWalkDoesNotPassOnceItsDependentsAreAccepted(t *testing.T) {
	s := newShop(t, newStore(t))
	s.Table("marts.board", "total")
	s.Write("marts.board", "", "marts.revenue total IDENTITY total")
	q := change("orders.cents")
	q.Distance = 1
	s.objects(q, "cut dependent use")
}

func TestWhichBridgesFailTheGate(t *testing.T) {
	store := newStore(t)
	recent, retired := newShop(t, store), newShop(t, store)
	recent.Bridged(day)
	retired.Bridged(40 * day)
	listed := func(a *Assessment) string {
		return fmt.Sprint(Each(a.Dependents, func(d Dependent) string { return fmt.Sprint(short(d.Node()), d.Through, d.Counts) }))
	}
	expect(t, "a job that will run again", listed(recent.objects(change("patients.birth"), "dependent")),
		"[cohort.born[shop.public.work] true]")
	expect(t, "one that has not for long", listed(retired.objects(change("patients.birth"), "")),
		"[cohort.born[shop.public.work] false]")
	left := recent.objects(change("patients.name"), "")
	expect(t, "what a rebuild left", listed(left), "[snapshot.name[shop.public.current] false]")
	if len(left.Uses) != 1 {
		t.Errorf("the reader of the old values is listed: %+v", left.Uses)
	}
	recent.objects(change("patients.alias"), "dependent dependent use")

	// A table that is reached both ways still depends.
	recent.Write("public.snapshot", "", "public.patients name FILTER")
	recent.objects(change("patients.name"), "dependent use")
}

func TestRoutinesAreFoundByName(t *testing.T) {
	s := newShop(t, newStore(t))
	for _, name := range []string{"public.total(integer)", "public.total(integer,public.money)", "public.orders()",
		"public.twin()", "marts.twin()", `public."Odd (one)"(text)`} {
		s.Object("routine", name)
	}
	for typed, want := range map[string]string{
		"total":                        "total(integer) total(integer,public.money)",
		"TOTAL(integer, public.money)": "total(integer,public.money)",
		"revenue.total":                "marts.revenue.total",
		"orders":                       "orders",
		"orders()":                     "orders()",
		"marts.twin":                   "marts.twin()",
		`"Odd (one)"`:                  `"Odd (one)"(text)`,
	} {
		starts := ask(s, Uses, UsesQuestion{Name: Name{Text: typed}}).Starts
		expect(t, typed, strings.Join(Each(Each(starts, NodeOf), short), " "), want)
	}
	for typed, want := range map[string]error{"twin": pgstore.ErrAmbiguous, "total(text)": pgstore.ErrNotFound} {
		if _, err := try(s, Impact, change("orders.legacy "+typed)); !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", typed, err, want)
		}
	}

	unbound := s.Query("app", 0, "SELECT marts.twin() FROM customers ?")
	unbound.Gaps, unbound.Named = []string{"it cannot be bound"}, []string{"customers"}
	s.objects(change("marts.twin"), "gap")
	s.objects(change("total"), "")
}
