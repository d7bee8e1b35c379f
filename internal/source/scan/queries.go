package scan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"headwater/internal/pg/dependents"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
)

// An entry is what is remembered of one row of the statistics.
type entry struct {
	calls int64
	since time.Time
	role  string
	// statement is kept while its entry is, for what it says of other texts.
	statement *statistics.Statement
	// query is nil for a statement that is nobody's use.
	query *query
}

type queryKey struct{ role, name string }

// A query is all the entries of one role whose texts differ only in literals.
type query struct {
	queryKey
	statistics.Statement
	// since is when the oldest of its entries was made, or zero if the server does not say.
	since time.Time
	// counter and calls are as in lineage.CallCount. Calls outlive their entry's eviction.
	counter string
	calls   int64
	roseAt  time.Time
	// resetAt is that of the statistics in which calls were counted.
	resetAt time.Time

	// rose says that calls has yet to be published. It is set at first sight too, where ran is not.
	rose, ran bool
	// restate asks for it to be bound and published, though it has not run.
	restate bool
	// stale says that its names may mean something else than when it was bound.
	stale bool
	// retry says that a lock kept it from being bound, and stated that the store has it.
	retry, stated bool
	// binding is nil until it has been bound.
	binding *binding
}

func (q *query) makesTable() bool {
	return q.Kind == statistics.Query && q.Creates != nil && q.Definition == nil
}

// maxQueries bounds the queries that are remembered after their entries have gone.
const maxQueries = 20_000

// queries follows the statistics from one reading to the next.
type queries struct {
	server    *server
	queryText sqltext.Disclosure
	namespace string

	entries  map[statistics.Key]*entry
	byKey    map[queryKey]*query
	workload *statistics.Workload
	// learned holds the tables of which the present reading has said something new.
	learned map[string]bool
	// forgotten counts the entries that have gone since the workload was last made anew.
	forgotten int
	// resetAt is that of the last reading, and zero before the first.
	resetAt time.Time
	// lostTexts counts the entries of the last reading that came without a text.
	lostTexts int

	catalog *dependents.Catalog
	// resolver is nil when the catalog or the workload has changed.
	resolver *statistics.Resolver
}

func newQueries(s *server, queryText sqltext.Disclosure, namespace string) *queries {
	return &queries{
		server: s, queryText: queryText, namespace: namespace,
		entries: map[statistics.Key]*entry{}, byKey: map[queryKey]*query{}, workload: statistics.NewWorkload(),
		learned: map[string]bool{},
	}
}

// isNew passes over what ran inside routines. Those texts name variables as if they
// were columns, and the routines' own bodies say more.
func (qs *queries) isNew(e statistics.Entry) bool { return !e.Key.Nested && qs.entries[e.Key] == nil }

// count takes in a reading, and marks the queries that have run.
func (qs *queries) count(reading *statistics.Reading) {
	qs.lostTexts = 0
	if reading.Missing != "" {
		return
	}
	atFirstSight, wasReset := qs.resetAt.IsZero(), !reading.ResetAt.Equal(qs.resetAt)
	qs.resetAt = reading.ResetAt
	present := qs.takeTexts(reading)
	for _, e := range reading.Entries {
		known := present[e.Key]
		if known == nil {
			continue
		}
		if wasReset || e.Calls < known.calls || !e.Since.Equal(known.since) { // It went, and has come back.
			known.calls = 0
		}
		calls := e.Calls - known.calls
		known.calls, known.since = e.Calls, e.Since
		if known.statement != nil && calls > 0 {
			qs.learn(qs.workload.AddCalls(*known.statement, calls, e.Since))
		}
		if q := known.query; q != nil && calls > 0 {
			if !q.resetAt.Equal(reading.ResetAt) {
				q.counter, q.calls, q.resetAt = counterOf(reading, q.since), 0, reading.ResetAt
			}
			q.calls += calls
			q.rose, q.ran, q.roseAt = true, q.ran || !atFirstSight, reading.Time
		}
	}
	qs.markOutdated()
	qs.forget(present)
}

// learn takes in the names of tables of which the workload now says more.
func (qs *queries) learn(tables []string) {
	for _, table := range tables {
		qs.learned[table], qs.resolver = true, nil
	}
}

// markOutdated marks the queries whose bindings rest on what has been learned.
func (qs *queries) markOutdated() {
	if len(qs.learned) == 0 {
		return
	}
	for _, q := range qs.byKey {
		if b := q.binding; b != nil && b.restsOnWorkload {
			q.stale = q.stale || slices.ContainsFunc(b.words, func(word string) bool { return qs.learned[word] })
		}
	}
	clear(qs.learned)
}

// counterOf gives what a later run of scan would give too, so that it does not count the same calls again.
func counterOf(reading *statistics.Reading, since time.Time) string {
	return fmt.Sprintf("%d/%d", reading.ResetAt.UnixMicro(), max(since.UnixMicro(), 0))
}

// takeTexts returns the entries of a reading, having added the new ones to the workload and to their queries.
func (qs *queries) takeTexts(reading *statistics.Reading) map[statistics.Key]*entry {
	present := make(map[statistics.Key]*entry, len(reading.Entries))
	for _, e := range reading.Entries {
		known := qs.entries[e.Key]
		switch {
		case e.Key.Nested:
			continue
		case known == nil && e.Text == "":
			qs.lostTexts++
			continue
		case known == nil:
			known = &entry{role: e.Role}
			if !statistics.IsOwn(e.Text) {
				known.statement = new(statistics.Unwrap(e.Text))
			}
		}
		present[e.Key] = known
		// A rename counts again each time that it runs.
		if known.statement != nil && (qs.isNew(e) || known.statement.Kind == statistics.Other && e.Calls != known.calls) {
			qs.learn(qs.workload.AddStatement(*known.statement, e.Role, lastRunOf(e, reading)))
		}
	}
	// Only now is it known which roles ran pg_dump.
	restarted := map[*query]bool{}
	for _, e := range reading.Entries {
		known := present[e.Key]
		if known == nil || known.statement == nil || known.statement.Kind == statistics.Other {
			continue
		}
		if qs.isNew(e) && !qs.workload.IsDump(e.Text, e.Role) {
			known.query = qs.queryOf(e.Role, known.statement)
		}
		if q := known.query; q != nil && (!restarted[q] || e.Since.Before(q.since)) {
			q.since, restarted[q] = e.Since, true
		}
	}
	return present
}

// lastRunOf returns a time after which an entry's statement has not run.
func lastRunOf(e statistics.Entry, reading *statistics.Reading) time.Time {
	if e.Calls == 1 && !e.Since.IsZero() {
		return e.Since
	}
	return reading.Time
}

func (qs *queries) queryOf(role string, statement *statistics.Statement) *query {
	key := queryKey{role, statement.Name}
	if qs.byKey[key] == nil {
		qs.byKey[key] = &query{queryKey: key, Statement: *statement}
	}
	return qs.byKey[key]
}

// forget bounds what is kept of entries that have gone. The store keeps their uses.
func (qs *queries) forget(present map[statistics.Key]*entry) {
	for key := range qs.entries {
		if present[key] == nil {
			qs.forgotten++
		}
	}
	if qs.entries = present; qs.forgotten < maxQueries {
		return
	}
	qs.forgotten, qs.resolver = 0, nil
	qs.workload.ForgetTexts()
	live := map[*query]bool{}
	for _, e := range present {
		if live[e.query] = true; e.statement != nil {
			qs.workload.AddStatement(*e.statement, e.role, e.since)
			qs.workload.AddCalls(*e.statement, e.calls, e.since)
		}
	}
	maps.DeleteFunc(qs.byKey, func(_ queryKey, q *query) bool { return !live[q] && (!q.rose || q.Definition != nil) })
}

// noteUpdate marks the queries whose names may mean something else now.
func (qs *queries) noteUpdate(u *dependents.Update) {
	qs.catalog, qs.resolver = u.Catalog, nil
	if u.Previous == nil {
		return
	}
	for _, oid := range u.Relations {
		if old, now := u.Previous.Tables[oid], u.Catalog.Tables[oid]; old != nil && now != nil {
			qs.workload.NoteRenames(old.Relation, now.Relation, u.Catalog.Time)
		}
	}
	for _, q := range qs.byKey {
		if b := q.binding; b != nil {
			q.stale = q.stale || u.Touches(b.words) || u.AccessChanged && !b.complete()
			b.checkPath = b.checkPath || u.AccessChanged
		}
	}
}

// commitsWithin is how long after a CREATE TABLE AS its table may first show in the catalog.
const commitsWithin = time.Hour

// dropsWithin is how long after a job has made a view or a routine it may drop that again.
const dropsWithin = 24 * time.Hour

// due returns, in a fixed order, the queries to publish. One that has not run is left as the
// store has it, even if its names now mean something else, since it never ran with that meaning.
func (qs *queries) due(now time.Time) (due []*query) {
	lastMade := map[string]time.Time{}
	for _, q := range qs.byKey {
		if q.makesTable() && q.roseAt.After(lastMade[q.Creates.Table.Name]) {
			lastMade[q.Creates.Table.Name] = q.roseAt
		}
	}
	for _, q := range qs.byKey {
		if b := q.binding; b != nil && q.stale {
			// The statistics count a statement before it commits.
			madeUnseen := q.makesTable() && qs.catalog.Tables[b.rebuilds] == nil &&
				q.roseAt.Equal(lastMade[q.Creates.Table.Name]) && now.Sub(q.roseAt) < commitsWithin
			mayBeDropped := b.inCatalog && now.Sub(q.roseAt) < dropsWithin
			q.restate = q.restate || q.retry || !b.complete() || madeUnseen || mayBeDropped
		}
		// A definition stays risen until it proves to be a job's.
		if (q.rose || q.restate) && (q.Definition == nil || q.stated || !qs.currentResolver().IsOneOff(q.Statement)) {
			due = append(due, q)
		}
	}
	slices.SortFunc(due, func(a, b *query) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.role, b.role)) })
	return due
}

// A tally sums up the queries.
type tally struct {
	queries, unbound  int
	calls, boundCalls int64
	// asks say what an administrator can do about those that are not bound.
	asks []string
}

func (qs *queries) tally() (t tally) {
	for _, q := range qs.byKey {
		if q.binding == nil || q.binding.namesNothing() {
			continue
		}
		t.queries++
		t.calls += q.calls
		if q.binding.complete() {
			t.boundCalls += q.calls
		} else {
			t.unbound++
		}
		if ask := q.binding.ask; ask != "" && !slices.Contains(t.asks, ask) {
			t.asks = append(t.asks, ask)
		}
	}
	return t
}
