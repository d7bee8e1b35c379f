package pgstore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"headwater/lineage"
)

const oneDay = 24 * time.Hour

// useOf reads the notation of stories: "orders#1(id#1,email#2)" reads both columns.
func useOf(text string) lineage.Use {
	use := lineage.Use{Relation: parseRelation(text)}
	for _, column := range use.Relation.Columns {
		use.Columns = append(use.Columns, lineage.ColumnUse{Column: column.Name, How: lineage.Read})
	}
	return use
}

func dependentOf(kind lineage.DependentKind, name string, uses ...string) lineage.Dependent {
	d := lineage.Dependent{Namespace: lineage.Default, Database: "db", Kind: kind, Name: name, Server: "a/"}
	for _, use := range uses {
		d.Uses = append(d.Uses, useOf(use))
	}
	return d
}

func stating(tenant string, at time.Time, origin lineage.Origin, dependents ...lineage.Dependent) lineage.Statement {
	s := lineage.Statement{Tenant: tenant, Order: lineage.Order{Time: at, QueryID: "d"}, Dependents: dependents}
	s.Origin = origin
	return s
}

func counted(d lineage.Dependent, counter string, calls int64) lineage.Dependent {
	d.Count = &lineage.CallCount{Counter: counter, Calls: calls}
	return d
}

const usedColumnsSQL = `SELECT used_by, object, column_name FROM lineage.uses ORDER BY 1, 2, 3`

func TestUsesFollowTheirColumns(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	for name, c := range map[string]struct {
		then string
		want []string
	}{
		"a rename":           {"put u#1(x#1,b#2)", []string{"q u x", "v u x"}},
		"a dropped column":   {"put t#1(b#2)", nil},
		"a dropped table":    {"drop t#1", nil},
		"a rebuild":          {"drop t#1 ; put t#2(b#1,a#2)", []string{"q t a", "v t a"}},
		"another server":     {"put t#2(b#1,a#2)", []string{"q t a", "v t a"}},
		"swapped tables":     {"put old#1(a#1,b#2) ; put t#2(a#1)", []string{"q old a", "q t a", "v old a"}},
		"swapped columns":    {"put t#1(b#1,a#2)", []string{"q t a", "q t b", "v t b"}},
		"a column made anew": {"put t#1(b#2,a#3)", []string{"q t a"}},
	} {
		t.Run(name, func(t *testing.T) {
			statements := new(story).tell(name, "put t#1(a#1,b#2)\n"+c.then)
			statements = append(statements, stating(name, storyStart, lineage.FromScan,
				dependentOf(lineage.QueryDependent, "q", "t#1(a#1)"), dependentOf(lineage.ViewDependent, "v", "t#1(a#1)")))
			check(t, store.Write(t.Context(), batchOf(statements...)))
			expectRows(t, store, name, usedColumnsSQL, c.want...)
		})
	}
}

func TestACallIsAUseOfWhatTheRoutineUses(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	query, outer := dependentOf(lineage.QueryDependent, "q"), dependentOf(lineage.RoutineDependent, "outer()")
	inner, idle := dependentOf(lineage.RoutineDependent, "inner()", "t#1(a#1)"), dependentOf(lineage.RoutineDependent, "idle()")
	query.Routines, outer.Routines = []string{"outer()"}, []string{"inner()"}
	inner.Routines, idle.Routines = []string{"outer()"}, []string{"idle()"}
	now := time.Now()
	check(t, store.Write(t.Context(), batchOf(append(new(story).tell("", "put t#1(a#1,b#2)"),
		stating("", now, lineage.FromScan, query, outer, inner, idle))...)))
	const ofTable = `SELECT used_by, column_name, via FROM lineage.uses WHERE object = 't' ORDER BY 1`
	expectRows(t, store, "", ofTable, "inner() a -", "outer() a inner()", "q a inner()")
	expectRows(t, store, "", `SELECT used_by FROM lineage.uses WHERE object = 'inner()' ORDER BY 1`, "inner()", "outer()", "q")
	expectRows(t, store, "", `SELECT name, called FROM lineage.dependents WHERE kind = 'routine' ORDER BY 1`,
		"idle() f", "inner() t", "outer() t")

	inner.Uses = []lineage.Use{useOf("t#1(b#2)")}
	check(t, store.Write(t.Context(), batchOf(stating("", now.Add(time.Second), lineage.FromCapture, inner))))
	expectRows(t, store, "", ofTable, "inner() b -", "outer() b inner()", "q b inner()")
}

func TestQueriesAge(t *testing.T) {
	t.Parallel()
	store, now := migratedStore(t), time.Now()
	type sighting struct {
		daysAgo int
		counter string
		calls   int64
	}
	for name, c := range map[string]struct {
		seen []sighting
		// calls, the days since last_seen, recent, or_earlier
		want string
	}{
		"first sight":        {[]sighting{{3, "a", 5}}, "5 3 t t"},
		"a count that stood": {[]sighting{{40, "a", 5}, {20, "a", 5}, {0, "a", 5}}, "5 40 f t"},
		"a count that rose":  {[]sighting{{40, "a", 5}, {39, "a", 7}, {0, "a", 7}}, "7 39 f f"},
		"a quarterly job":    {[]sighting{{180, "a", 1}, {90, "a", 2}}, "2 90 t f"},
		"a reset":            {[]sighting{{9, "a", 5}, {2, "b", 5}}, "10 2 t f"},
		"an eviction":        {[]sighting{{9, "a", 5}, {2, "a", 1}, {1, "a", 1}}, "6 2 t f"},
	} {
		for _, s := range c.seen {
			query := counted(dependentOf(lineage.QueryDependent, "q"), s.counter, s.calls)
			check(t, store.Write(t.Context(), batchOf(stating(name, now.Add(-time.Duration(s.daysAgo)*oneDay), lineage.FromScan, query))))
		}
		expectRows(t, store, name, `SELECT calls, extract(day FROM now() - last_seen), recent, or_earlier FROM lineage.dependents`, c.want)
	}
}

func TestALongHistoryKeepsItsTotals(t *testing.T) {
	var history callHistory
	const days = 5 * maxReadings
	for range 2 { // The second round is a replay.
		history.add(reading{Counter: 9, Calls: 1, Time: microsPerDay})
		for day := range int64(days) {
			history.add(reading{Counter: uint32(day / 10), Calls: day%10 + 1, Time: (100 + day) * microsPerDay})
		}
	}
	want := callSummary{calls: days + 1, lastRun: time.UnixMicro((99 + days) * microsPerDay), longestPause: 99 * oneDay}
	if got := history.summary(); got != want || len(history.Readings) > maxReadings {
		t.Errorf("got %+v from %d readings, want %+v", got, len(history.Readings), want)
	}
}

func TestARebuildEndsTheQueryThatItReplaces(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	rebuild := func(tenant, name string, second int, origin lineage.Origin) lineage.Statement {
		query := dependentOf(lineage.QueryDependent, name)
		query.Rebuilds = new(parseRelation(fmt.Sprintf("t__tmp#%d", second)))
		return stating(tenant, storyStart.Add(time.Duration(second)*time.Second), origin, query)
	}
	const live = `SELECT name FROM lineage.dependents ORDER BY 1`
	check(t, store.Write(t.Context(), batchOf(append(new(story).tell("edited", "put t#2"),
		rebuild("edited", "old", 1, lineage.FromScan), rebuild("edited", "new", 2, lineage.FromScan))...)))
	expectRows(t, store, "edited", live, "new")

	check(t, store.Write(t.Context(), batchOf(append(new(story).tell("dropped", "drop t__tmp#2"),
		rebuild("dropped", "a", 1, lineage.FromScan), rebuild("dropped", "b", 2, lineage.FromScan))...)))
	expectRows(t, store, "dropped", live, "a", "b")

	check(t, store.Write(t.Context(), batchOf(append(new(story).tell("shared", "put t__tmp#3"), rebuild("shared", "a", 1, lineage.FromScan),
		rebuild("shared", "b", 2, lineage.FromScan), rebuild("shared", "a", 3, lineage.FromScan))...)))
	expectRows(t, store, "shared", live, "a", "b")
}

func TestForgottenDependentsStayAwayUntilStatedAgain(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	query := dependentOf(lineage.QueryDependent, "q")
	past := batchOf(stating("", storyStart, lineage.FromScan, query), stating("", storyStart, lineage.FromCapture, query))
	check(t, store.Write(t.Context(), past))
	for _, dryRun := range []bool{true, false} {
		if count, err := store.ForgetDependents(t.Context(), "", "", lineage.FromScan, dryRun); count != 1 || err != nil {
			t.Fatalf("forgot %d dependents, with the error %v", count, err)
		}
	}
	const origins = `SELECT origin FROM lineage.dependents ORDER BY 1`
	check(t, store.Write(t.Context(), past))
	expectRows(t, store, "", origins, "capture")
	check(t, store.Write(t.Context(), batchOf(stating("", time.Now().Add(time.Minute), lineage.FromScan, query))))
	expectRows(t, store, "", origins, "capture", "scan")
}

// TestDependentsMatchTheirModel states dependents and snapshots at random. The model
// applies them in order of time. The store gets them in any order, some of them twice.
func TestDependentsMatchTheirModel(t *testing.T) {
	t.Parallel()
	store, tenants := migratedStore(t), 0
	rapid.Check(t, func(t *rapid.T) {
		tenants++
		inOrder, shuffled := fmt.Sprint("ordered", tenants), fmt.Sprint("shuffled", tenants)
		statements, model := new(story).tell(inOrder, "put t#1(a#1,b#2,c#3)"), dependentModel{}
		for i := range rapid.IntRange(1, 14).Draw(t, "events") {
			s := drawDependentEvent(t, inOrder, storyStart.Add(time.Duration(i+1)*9*time.Hour))
			statements = append(statements, s)
			model.apply(&s)
		}
		check(t, store.Write(t.Context(), batchOf(statements...)))
		repeats := statements[:rapid.IntRange(0, len(statements)).Draw(t, "repeats")]
		arrivals := rapid.Permutation(append(statements[:len(statements):len(statements)], repeats...)).Draw(t, "arrivals")
		for i := range arrivals {
			arrivals[i].Tenant = shuffled
		}
		for len(arrivals) > 0 {
			size := rapid.IntRange(1, len(arrivals)).Draw(t, "batch")
			check(t, store.Write(t.Context(), batchOf(arrivals[:size]...)))
			arrivals = arrivals[size:]
		}

		expectRows(t, store, inOrder, usedColumnsSQL, model.uses()...)
		const everything = `SELECT to_jsonb(u) - 'dependent_id' FROM lineage.uses u ORDER BY 1`
		expectRows(t, store, shuffled, everything, mustRows(t, store, inOrder, everything)...)
	})
}

func drawDependentEvent(t *rapid.T, tenant string, at time.Time) lineage.Statement {
	server := rapid.SampledFrom([]string{"a/", "b/"}).Draw(t, "server")
	name := rapid.SampledFrom([]string{"q1", "q2", "v1", "v2", "snapshot"}).Draw(t, "name")
	if name == "snapshot" {
		s := stating(tenant, at, lineage.FromScan)
		s.Snapshot = &lineage.Snapshot{Database: "db", Server: server, Dependents: lineage.CatalogDependents}
		return s
	}
	d := dependentOf(lineage.ViewDependent, name, "t#1("+rapid.SampledFrom([]string{"a#1", "b#2", "a#1,c#3"}).Draw(t, "columns")+")")
	d.Server, d.Ended = server, rapid.IntRange(0, 5).Draw(t, "ended") == 0
	if strings.HasPrefix(name, "q") {
		d.Kind = lineage.QueryDependent
		d = counted(d, server, rapid.Int64Range(0, 3).Draw(t, "calls"))
	}
	return stating(tenant, at, lineage.FromScan, d)
}

// A dependentModel is the plainest account of the rules, for events that come in order.
type dependentModel map[string]*modelDependent

type modelDependent struct {
	lineage.Dependent
	columns map[string]bool
}

func (m dependentModel) apply(s *lineage.Statement) {
	for _, d := range m {
		if s.Snapshot != nil && d.Kind != lineage.QueryDependent && d.Server == s.Snapshot.Server {
			d.Ended = true
		}
	}
	for _, d := range s.Dependents {
		if m[d.Name] == nil || d.Kind != lineage.QueryDependent {
			m[d.Name] = &modelDependent{columns: map[string]bool{}}
		}
		m[d.Name].Dependent = d
		for _, column := range d.Uses[0].Columns {
			m[d.Name].columns[column.Column] = m[d.Name].columns[column.Column] || !d.Ended
		}
	}
}

func (m dependentModel) uses() (rows []string) {
	for _, name := range []string{"q1", "q2", "v1", "v2"} {
		for _, column := range []string{"a", "b", "c"} {
			if d := m[name]; d != nil && !d.Ended && d.columns[column] {
				rows = append(rows, name+" t "+column)
			}
		}
	}
	return rows
}
