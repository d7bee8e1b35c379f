// Package lowering measures the way from a PostgreSQL tree's text to edges,
// beside sqlglot's way from SQL to the same edges.
package lowering

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/extractor"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/lineage"
)

// roundTime is the least CPU time that one side spends in a round.
const roundTime = time.Second

// A Suite is the queries of bench/testdata/analytic, bound by a server.
type Suite struct {
	root    string
	catalog *pgtree.MapCatalog
	// schema is {table: {column: type}}.
	schema  []byte
	queries []query
}

type query struct {
	name, sql string
	// tree is the text that the server logs for the query.
	tree string
	// view takes the query's result.
	view pgtree.OID
	// pairs are its direct edges, as "table.column -> output".
	pairs []string
}

// Prepare loads the schema into an empty database, and has it bind each query.
// It checks that each one's sources are just the columns that pg_depend lists.
func Prepare(ctx context.Context, databaseURL string) (_ *Suite, err error) {
	s := &Suite{}
	if s.root, err = findRoot(); err != nil {
		return nil, err
	}
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close(ctx)) }()
	if err := s.load(ctx, conn); err != nil {
		return nil, err
	}
	session, err := binder.Connect(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, session.Close(ctx)) }()
	if s.catalog, err = catalog.Load(ctx, conn, session.Identity); err != nil {
		return nil, err
	}
	for i := range s.queries {
		if err := s.bind(ctx, conn, session, &s.queries[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", s.queries[i].name, err)
		}
	}
	return s, nil
}

func findRoot() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "bench", "testdata", "analytic")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(errors.New("run the benchmark from within the repository"), err)
}

func (s *Suite) load(ctx context.Context, conn *pgx.Conn) error {
	paths, _ := filepath.Glob(filepath.Join(s.root, "bench", "testdata", "analytic", "*.sql"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		parts := strings.Split(string(text), "-- name: ")
		if _, err := conn.Exec(ctx, parts[0]); err != nil { // the schema
			return fmt.Errorf("%s: %w", path, err)
		}
		for _, part := range parts[1:] {
			name, sql, _ := strings.Cut(part, "\n")
			s.queries = append(s.queries, query{name: name, sql: strings.TrimSuffix(strings.TrimSpace(sql), ";")})
		}
	}
	for _, q := range s.queries {
		if _, err := conn.Exec(ctx, "CREATE VIEW "+q.name+" AS "+q.sql); err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
	}
	return conn.QueryRow(ctx, schemaSQL).Scan(&s.schema)
}

const schemaSQL = `
SELECT json_object_agg(relname, (
  SELECT json_object_agg(attname, format_type(atttypid, NULL) ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0))
FROM pg_class c WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace`

const dependenciesSQL = `
SELECT r.ev_class, array_agg(DISTINCT a.attrelid::regclass || '.' || a.attname)
FROM pg_rewrite r
JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid)
WHERE r.ev_class = $1::text::regclass GROUP BY r.ev_class`

func (s *Suite) bind(ctx context.Context, conn *pgx.Conn, binder *binder.Binder, q *query) error {
	var want, got []string
	if err := conn.QueryRow(ctx, dependenciesSQL, q.name).Scan(&q.view, &want); err != nil {
		return err
	}
	tree, err := binder.Probe(ctx, q.sql)
	if err != nil {
		return err
	}
	q.tree = tree.Text()
	target, err := s.edges(q)
	if err != nil {
		return err
	}
	for _, source := range target.Sources {
		for _, edge := range source.Columns {
			column := source.Relation.Name + "." + edge.Source
			q.pairs, got = append(q.pairs, column+" -> "+edge.Target), append(got, column)
		}
		for _, edge := range source.Indirect {
			got = append(got, source.Relation.Name+"."+edge.Source)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if got = slices.Compact(got); !slices.Equal(got, want) || len(target.Gaps) > 0 {
		return fmt.Errorf("sources %v and gaps %v, but pg_depend has %v", got, target.Gaps, want)
	}
	return nil
}

// Loads returns statements that make a table for each copy of each query, statements
// that fill those tables, and the number of pairs that these give.
func (s *Suite) Loads(copies int) (tables, loads []string, pairs int) {
	for n := range copies {
		for _, q := range s.queries {
			table := fmt.Sprint(q.name, "_", n)
			tables = append(tables, "CREATE TABLE "+table+" (LIKE "+q.name+")")
			loads = append(loads, "INSERT INTO "+table+" "+q.sql)
		}
	}
	return tables, loads, copies * s.pairs()
}

// edges is the work that is measured.
func (s *Suite) edges(q *query) (*lineage.Target, error) {
	tree, err := pgtree.Parse(q.tree)
	if err != nil {
		return nil, err
	}
	writes, err := pgtree.Lower(tree, s.catalog, pgtree.Options{Into: q.view})
	if err != nil {
		return nil, err
	}
	result, err := extractor.Extract(writes[0].Plan)
	if err != nil {
		return nil, err
	}
	return &result.Targets[0], nil
}

// pass takes every query from text to edges once.
func (s *Suite) pass() error {
	for i := range s.queries {
		q := &s.queries[i]
		target, err := s.edges(q)
		if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		pairs := 0
		for i := range target.Sources {
			pairs += len(target.Sources[i].Columns)
		}
		if pairs != len(q.pairs) {
			return fmt.Errorf("%s: %d pairs, and %d before", q.name, pairs, len(q.pairs))
		}
	}
	return nil
}

// Headwater runs one round. It counts the whole process's CPU time, collector
// included, so nothing else in the process should be busy.
func (s *Suite) Headwater() (queriesPerCPUSecond float64, err error) {
	start, done := cpuTime(), 0
	for ; cpuTime()-start < roundTime; done += len(s.queries) {
		if err := s.pass(); err != nil {
			return 0, err
		}
	}
	return float64(done) / (cpuTime() - start).Seconds(), nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
