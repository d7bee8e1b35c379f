// Package pgtreetest holds the lowering against a live server. Both tiers of
// tests run it: one on the default PostgreSQL, the other on every version.
package pgtreetest

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/extractor"
	"headwater/history/plan"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
)

// A session runs statements for real, and lowers the trees that they print.
type session struct {
	conn     *pgx.Conn
	identity catalog.Identity
	trees    []string
	library  *routine.Library
	contents map[pgtree.OID]*pgtree.Contents
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, dsn string) (*session, *binder.Binder) {
	t.Helper()
	s := &session{contents: map[pgtree.OID]*pgtree.Contents{}}
	config, err := pgx.ParseConfig(dsn)
	must(t, err)
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.Routine == "elog_node_display" {
			s.trees = append(s.trees, notice.Detail)
		}
	}
	s.conn, err = pgx.ConnectConfig(t.Context(), config)
	must(t, err)
	binder, err := binder.Connect(t.Context(), dsn)
	must(t, err)
	t.Cleanup(func() { _, _ = s.conn.Close(t.Context()), binder.Close(t.Context()) })
	s.identity, s.library = binder.Identity, routine.NewLibrary(binder)
	s.exec(t, "SET client_min_messages = log; SET debug_pretty_print = off; SET jit = off")
	return s, binder
}

func (s *session) exec(t *testing.T, sql string) {
	t.Helper()
	if _, err := s.conn.Exec(t.Context(), sql); err != nil {
		t.Fatalf("%v in:\n%s", err, sql)
	}
}

// execAfter is exec for a test's cleanup, when its context has ended.
func (s *session) execAfter(t *testing.T, sql string) {
	t.Helper()
	_, err := s.conn.Exec(context.WithoutCancel(t.Context()), sql)
	must(t, err)
}

// treesOf runs sql and returns its tree, then those of the statements within it.
func (s *session) treesOf(t *testing.T, sql string) []*pgtree.Tree {
	t.Helper()
	s.exec(t, "SET debug_print_parse = on")
	s.trees = nil
	s.exec(t, sql)
	texts := s.trees
	s.exec(t, "SET debug_print_parse = off")
	var trees []*pgtree.Tree
	for _, text := range texts {
		tree, err := pgtree.Parse(text)
		must(t, err)
		trees = append(trees, tree)
	}
	return trees
}

func (s *session) catalog(t *testing.T) *pgtree.MapCatalog {
	t.Helper()
	loaded, err := catalog.Load(t.Context(), s.conn, s.identity)
	must(t, err)
	for oid, table := range loaded.Tables {
		table.Contents = s.contents[oid]
	}
	return loaded
}

func (s *session) oid(t *testing.T, name string) pgtree.OID {
	t.Helper()
	var oid uint32
	must(t, s.conn.QueryRow(t.Context(), "SELECT $1::text::regclass::oid", name).Scan(&oid))
	return pgtree.OID(oid)
}

// run runs one statement, and returns the plans of its lasting writes.
func (s *session) run(t *testing.T, sql string) []*plan.Plan {
	t.Helper()
	trees := s.treesOf(t, sql)
	catalog := s.library.Over(t.Context(), s.catalog(t), "")
	var writes []pgtree.Write
	var err error
	switch words, statement := strings.Fields(sql), trees[0].Statement(); {
	case words[0] == "CREATE" && words[1] == "VIEW":
		writes, err = pgtree.LowerView(s.oid(t, words[2]), catalog)
	case strings.HasPrefix(sql, "CREATE TEMP TABLE") && strings.HasPrefix(words[4], "("):
		s.contents[s.oid(t, words[3])] = &pgtree.Contents{}
	case words[0] == "DO":
		writes, err = pgtree.Lower(trees[len(trees)-1], catalog, pgtree.Options{Nested: true})
	case statement.Command == pgtree.CreateTableAs:
		writes, err = pgtree.Lower(trees[0], catalog, pgtree.Options{Into: s.oid(t, statement.Names[0].Name)})
	case statement.Command == pgtree.Copy && len(statement.Names) == 0:
		writes, err = pgtree.Lower(trees[1], catalog, pgtree.Options{File: statement.File})
	case statement.Command == pgtree.Copy:
		writes, err = pgtree.LowerCopy(s.oid(t, statement.Names[0].Name), statement, catalog)
	default:
		writes, err = pgtree.Lower(trees[0], catalog, pgtree.Options{})
	}
	within, _ := pgtree.LowerWithin(pgtree.Run{Tree: trees[0]}, catalog)
	writes = append(writes, within...)
	must(t, errors.Join(err, catalog.Err()))
	var plans []*plan.Plan
	for _, write := range writes {
		if !write.Temporary {
			plans = append(plans, write.Plan)
			continue
		}
		s.contents[write.Target], err = write.Fill(s.contents[write.Target], extractor.Extract)
		must(t, err)
	}
	return plans
}
