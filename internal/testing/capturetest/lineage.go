package capturetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"headwater/extractor"
	"headwater/history"
	"headwater/internal/testing/testenv"
	"headwater/lineage"
	"headwater/pgstore"
)

// A Store is a lineage database that several sources can share.
type Store struct {
	URL   string
	store *pgstore.Store
	// readers are kept open, since a new connection must plan the walks anew.
	readers *pgxpool.Pool
}

// NewStore returns an empty Store.
func NewStore(t testing.TB) *Store {
	t.Helper()
	return OpenStore(t, testenv.Database(t))
}

// OpenStore returns the Store in a database, which a consumer may also write to.
func OpenStore(t testing.TB, url string) *Store {
	t.Helper()
	store, err := pgstore.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	if err := store.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	readers, err := pgxpool.New(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(readers.Close)
	return &Store{URL: url, store: store, readers: readers}
}

// A Lineage is one namespace of a Store. It is a capture.Sink.
type Lineage struct {
	Namespace string
	t         testing.TB
	store     *Store

	mu        sync.Mutex
	published []string
}

// Lineage returns the part of s that is in a namespace.
func (s *Store) Lineage(t testing.TB, namespace string) *Lineage {
	return &Lineage{Namespace: namespace, t: t, store: s}
}

// Publish stores events as the consumer does.
func (l *Lineage) Publish(ctx context.Context, _ []byte, events [][]byte) ([]int, error) {
	converter := history.NewConverter(history.Options{}, extractor.Extract, 0)
	var batch lineage.Batch
	for _, event := range events {
		converted, err := converter.Convert(event)
		if err != nil {
			return nil, fmt.Errorf("%w in %s", err, event)
		}
		batch.Records = append(batch.Records, lineage.Record{Statements: converted.Statements, Heartbeat: converted.Heartbeat})
		l.mu.Lock()
		l.published = append(l.published, string(event))
		l.mu.Unlock()
	}
	return nil, l.store.store.Write(ctx, batch)
}

// Published returns the events so far.
func (l *Lineage) Published() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.published)
}

// factsSQL spells lineage as case files do, without the database and "public.".
const factsSQL = `
SELECT regexp_replace(fact, '(^|> )(gap )?[a-z0-9_]+\.(public\.)?', '\1\2', 'g') FROM (
    SELECT format('%s.%s -> %s.%s', source, source_column, target, target_column)
           || CASE source_status WHEN 'REPLACED' THEN ' REPLACED' ELSE '' END
           || CASE process ->> 'evidence' WHEN 'unverified' THEN ' UNVERIFIED' ELSE '' END
    FROM lineage.column_edges WHERE target_namespace = $1 AND through IS NULL AND source <> target
    UNION ALL
    SELECT regexp_replace(source, '^@.*/', '@') || ' -> ' || regexp_replace(target, '^@.*/', '@')
    FROM lineage.edges WHERE target_namespace = $1 AND object_only AND through IS NULL
    UNION ALL
    SELECT DISTINCT 'gap ' || regexp_replace(target, '^@.*/', '@') FROM lineage.gaps WHERE target_namespace = $1
) facts(fact)`

// Facts returns, sorted, every column pair, every edge of a file (named by its last part), and
// "gap TABLE" for each table that has one. Bridges and pairs within one table are left out.
func (l *Lineage) Facts() []string {
	l.t.Helper()
	return l.Query(factsSQL)
}

// Query returns the sorted rows of a query whose $1 is the namespace, and whose further parameters are args.
func (l *Lineage) Query(query string, args ...any) []string {
	l.t.Helper()
	rows, _ := l.store.readers.Query(l.t.Context(), query, append([]any{l.Namespace}, args...)...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string]) // It also returns the query's error.
	if err != nil {
		l.t.Fatalf("%s: %v", query, err)
	}
	return slices.Sorted(slices.Values(values))
}

// Differs returns an error unless Facts are exactly want.
func (l *Lineage) Differs(want ...string) error {
	l.t.Helper()
	got := l.Facts()
	var differences []string
	for _, fact := range want {
		if !slices.Contains(got, fact) {
			differences = append(differences, "missing:    "+fact)
		}
	}
	for i, fact := range got {
		if !slices.Contains(want, fact) || i > 0 && got[i-1] == fact {
			differences = append(differences, "unexpected: "+fact)
		}
	}
	if len(differences) == 0 {
		return nil
	}
	gaps := l.Query(`SELECT DISTINCT target || ': ' || reason FROM lineage.gaps WHERE target_namespace = $1`)
	return fmt.Errorf("lineage differs:\n%s\ngaps: %q", strings.Join(differences, "\n"), gaps)
}

// Expect fails the test unless Facts are exactly want.
func (l *Lineage) Expect(want ...string) {
	l.t.Helper()
	if err := l.Differs(want...); err != nil {
		l.t.Fatal(err)
	}
}

// BlindSpots returns the reasons of those that count, sorted.
func (l *Lineage) BlindSpots() []string {
	l.t.Helper()
	return l.Query("SELECT reason FROM lineage.blind_spots WHERE namespace = $1")
}

// ExpectBlindSpots fails the test unless each text is part of a blind spot's reason, and each reason has one of them.
func (l *Lineage) ExpectBlindSpots(want ...string) {
	l.t.Helper()
	got := l.BlindSpots()
	all := strings.Join(got, "\n")
	missing := slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(all, part) })
	unexpected := slices.ContainsFunc(got, func(reason string) bool {
		return !slices.ContainsFunc(want, func(part string) bool { return strings.Contains(reason, part) })
	})
	if missing || unexpected {
		l.t.Fatalf("the blind spots are %q, and should be about %q", got, want)
	}
}
