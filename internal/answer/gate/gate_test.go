package gate

import (
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	now    = time.Date(2026, 12, 1, 8, 0, 0, 0, time.UTC)
	shop   = Scope{"pg", "shop"}
	orders = Table{Scope: shop, Object: "shop.public.orders", Name: "orders", Postgres: true}
	drop   = Change{Tables: []Table{orders}, Removes: true}
)

// source has read up to some days ago, and has watched readers since more days ago, if any.
func source(scope Scope, readDaysAgo, readersDaysAgo int) Source {
	s := Source{Scope: scope, ReadUpTo: now.AddDate(0, 0, -readDaysAgo)}
	if readersDaysAgo > 0 {
		s.ReadersSince = now.AddDate(0, 0, -readersDaysAgo)
	}
	return s
}

func kinds(objections []Objection) string {
	var words []string
	for _, o := range Standing(objections) {
		words = append(words, string(o.Kind))
	}
	return strings.Join(words, " ")
}

func TestADatabaseMustBeReadLatelyAndWatchedLongEnough(t *testing.T) {
	for name, c := range map[string]struct {
		sources []Source
		want    string
	}{
		"healthy":                         {[]Source{source(shop, 0, 35)}, ""},
		"no source":                       {nil, "stale unwatched"},
		"only another database's":         {[]Source{source(Scope{"pg", "crm"}, 0, 90)}, "stale unwatched"},
		"too short":                       {[]Source{source(shop, 0, 34)}, "unwatched"},
		"no readers":                      {[]Source{source(shop, 0, 0)}, "unwatched"},
		"stopped":                         {[]Source{source(shop, 2, 90)}, "stale"},
		"waiting adds nothing to a watch": {[]Source{source(shop, 40, 41)}, "stale unwatched"},
		"one took over from another":      {[]Source{source(shop, 10, 40), source(shop, 0, 11)}, ""},
		"a break between two":             {[]Source{source(shop, 10, 90), source(shop, 0, 9)}, "unwatched"},
		"only the catalog is still read":  {[]Source{source(shop, 10, 90), source(shop, 0, 0)}, "unwatched"},
	} {
		if got := kinds(DefaultPolicy().Objections(Facts{Now: now, Sources: c.sources}, drop)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatNeedsNoWatch(t *testing.T) {
	facts, lake := Facts{Now: now}, Change{Tables: []Table{{Scope: Scope{Namespace: "lake"}}}, Removes: true}
	for name, got := range map[string][]Objection{
		"limits of zero": Policy{}.Objections(facts, drop),
		"another engine": DefaultPolicy().Objections(facts, lake),
		"an addition":    Policy{MinWatch: day}.Objections(facts, Change{Tables: drop.Tables}),
	} {
		if len(got) > 0 {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestADoubtHoldsOnlyWhereItMayHideAUse(t *testing.T) {
	in := func(scope Scope) Objection { return Objection{ID: "x", Kind: Gap, Scope: scope} }
	for name, c := range map[string]struct {
		doubt Doubt
		holds bool
	}{
		"read from another engine":   {Doubt{Objection: in(Scope{Namespace: "lake"}), Reads: []Table{orders}}, true},
		"named in another case":      {Doubt{Objection: in(shop), Named: []string{"ORDERS"}}, true},
		"names another table":        {Doubt{Objection: in(shop), Named: []string{"order"}}, false},
		"named in another database":  {Doubt{Objection: in(Scope{"pg", "crm"}), Named: []string{"orders"}}, false},
		"all over its database":      {Doubt{Objection: in(shop), Everywhere: true}, true},
		"all over its namespace":     {Doubt{Objection: in(Scope{Namespace: "pg"}), Everywhere: true}, true},
		"all over the tenant":        {Doubt{Objection: in(Scope{}), Everywhere: true}, true},
		"all over another namespace": {Doubt{Objection: in(Scope{Namespace: "lake"}), Everywhere: true}, false},
		"in a routine never called":  {Doubt{Objection: in(shop)}, false},
	} {
		facts := Facts{Now: now, Doubts: []Doubt{c.doubt}}
		if got := len(Policy{}.Objections(facts, drop)) > 0; got != c.holds {
			t.Errorf("%s: holds is %t", name, got)
		}
		if strict := (Policy{Strict: true}).Objections(facts, drop); len(strict) != 1 || strict[0].Elsewhere == c.holds {
			t.Errorf("%s: strictly, %+v", name, strict)
		}
	}
}

func TestAnAcceptedQueryReturnsWhenItRunsAgain(t *testing.T) {
	ran := now.Add(123456 * time.Microsecond)
	query := Objection{ID: UseID("orders.code", "query", "1f", ""), LastSeen: ran, ReturnsAfter: ran}
	accepted, err := ParseAcceptances("# why\n\n  " + query.AcceptLine() + " # gone since 1.2 # really\r\n")
	if err != nil {
		t.Fatal(err)
	}
	if standing := Standing(accepted.Mark([]Objection{query})); len(standing) > 0 {
		t.Errorf("its own line does not accept it: %+v", standing)
	}
	again := query
	again.LastSeen = ran.Add(time.Microsecond)
	if standing := Standing(accepted.Mark([]Objection{query, again, query})); !slices.Equal(standing, []Objection{again}) {
		t.Errorf("after another role ran it: %+v", standing)
	}
}

func TestAcceptFiles(t *testing.T) {
	const id = "dead-letter-0123456789ab"
	for text, want := range map[string]bool{
		id:                                true,
		id + " 2026-12-01":                false,
		id + " 2026-12-01 08:00":          true,
		id + " 2026-12-01T08:00:00+01:00": false,
		id + " 2026-12-02\n" + id + " 2026-01-01": true,
		id + "\n" + id + " 2026-01-01":            true,
		"# " + id:                                 false,
	} {
		if accepted, err := ParseAcceptances(text); err != nil || accepted.Accepts(id, now) != want {
			t.Errorf("%q: %v, %v", text, accepted, err)
		}
	}
	for text, want := range map[string]string{
		"\norders.code":        `line 2: "orders.code" is not the ID`,
		id + " it is not used": `line 1: "it is not used" is not a time`,
	} {
		if _, err := ParseAcceptances(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

// Users' files hold IDs, so they are a stored format.
func TestIDsNeverChange(t *testing.T) {
	if got := ID(DeadLetter, "a", "bc"); got != "dead-letter-5310a5878878" || got == ID(DeadLetter, "ab", "c") {
		t.Errorf("got %s", got)
	}
}
