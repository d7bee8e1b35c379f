package pgstore_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"headwater/internal/testing/testenv"
	"headwater/lineage"
	"headwater/pgstore"
)

// TestStoreAgreesWithModel takes -rapid.checks and -rapid.seed for a longer or another run.
func TestStoreAgreesWithModel(t *testing.T) {
	seedRapid(t, 150)
	ctx := t.Context()
	store, conn := storeAndReader(t)

	rapid.Check(t, func(t *rapid.T) {
		history := drawHistory(t)
		model := play(history)
		expect := func(when string) {
			way := way{choose(t, "UPSTREAM", "DOWNSTREAM"), oneIn(t, 2)}
			want := model.answers(way)
			rows, _ := conn.Query(ctx, answersSQL, way.direction, way.indirect)
			got, err := pgx.CollectRows(rows, pgx.RowTo[string])
			must(t, err)
			if !slices.Equal(got, want) {
				t.Fatalf("%s, walking %v\nonly in the store:\n%s\nonly in the model:\n%s\nhistory:\n%s", when, way, lacking(got, want), lacking(want, got), describe(history))
			}
		}
		_, err := conn.Exec(ctx, emptyStoreSQL)
		must(t, err)
		// Collection may drop the edges of a purged source for a newer one's, so it waits if a put will revive one.
		deliver(ctx, t, store, history, !model.followsRevived)
		expect("after delivery")
		_, err = store.Collect(ctx, pgstore.Retention{}, false)
		must(t, err)
		expect("after a collection that keeps nothing")
	})
}

func storeAndReader(t *testing.T) (*pgstore.Store, *pgx.Conn) {
	ctx, url := t.Context(), testenv.Database(t)
	store, err := pgstore.Open(ctx, url)
	must(t, err)
	t.Cleanup(store.Close)
	must(t, store.Migrate(ctx))
	conn, err := pgx.Connect(ctx, url)
	must(t, err)
	t.Cleanup(func() { must(t, conn.Close(context.WithoutCancel(ctx))) })
	_, err = conn.Exec(ctx, `SET jit = off; SET plan_cache_mode = force_generic_plan;`+resolvesSQL)
	must(t, err)
	return store, conn
}

// seedRapid gives the flags that the command line leaves out. They are global, so its tests do not run in parallel.
func seedRapid(t *testing.T, checks int) {
	for name, value := range map[string]string{"rapid.checks": fmt.Sprint(checks), "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if !slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "-"+name) }) {
			must(t, flag.Set(name, value))
		}
	}
}

const emptyStoreSQL = `
	DELETE FROM lineage._object; DELETE FROM lineage._job; DELETE FROM lineage._edge; DELETE FROM lineage._withdrawal;
	UPDATE lineage._grave SET newest = '', entries = '' WHERE newest > ''`

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lacking(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return slices.Contains(others, l) }), "\n")
}

func describe(history []lineage.Statement) (text string) {
	for _, s := range history {
		text += fmt.Sprintf("%v %d %s %s %s %s %+v %+v %v\n", s.Time.Unix(), s.Sequence, s.QueryID, s.Origin, s.Job, s.Evidence,
			s.Lineage, s.Catalog, s.Withdrawn)
	}
	return text
}

// deliver writes a history shuffled, with duplicates, in batches, from three writers at once.
func deliver(ctx context.Context, t *rapid.T, store *pgstore.Store, history []lineage.Statement, collect bool) {
	duplicates := rapid.SliceOfN(rapid.SampledFrom(history), 0, len(history)).Draw(t, "duplicates")
	rest := rapid.Permutation(slices.Concat(history, duplicates)).Draw(t, "arrival")
	var work [3][]func() error
	for len(rest) > 0 {
		size, writer := rapid.IntRange(1, min(len(rest), 8)).Draw(t, "size"), rapid.IntRange(0, 2).Draw(t, "writer")
		batch := lineage.Batch{Records: []lineage.Record{{Statements: rest[:size]}}}
		work[writer], rest = append(work[writer], func() error { return store.Write(ctx, batch) }), rest[size:]
		if oneIn(t, 12) && collect {
			work[writer] = append(work[writer], func() error {
				_, err := store.Collect(ctx, pgstore.DefaultRetention(), false)
				return err
			})
		}
	}
	var (
		writers  sync.WaitGroup
		failures [len(work)]error
	)
	for i := range work {
		writers.Go(func() {
			for _, step := range work[i] {
				failures[i] = errors.Join(failures[i], step())
			}
		})
	}
	writers.Wait()
	must(t, errors.Join(failures[:]...))
}

// choose is even-handed, where rapid's own choices favour the first.
func choose[T any](t *rapid.T, options ...T) T {
	return options[rapid.Uint32().Draw(t, "")*2654435761>>8%uint32(len(options))]
}

func oneIn(t *rapid.T, n int) bool { return choose(t, append(make([]bool, n-1), true)...) }

// drawHistory draws from few names and IDs, so that they often collide.
func drawHistory(t *rapid.T) []lineage.Statement {
	history := make([]lineage.Statement, choose(t, 2, 5, 10, 20, 30))
	follows, mixesOrigins := oneIn(t, 2), oneIn(t, 2)
	for i := range history {
		s := &history[i]
		s.Tenant = lineage.Default
		s.Order = lineage.Order{
			Time:     time.Unix(int64(i/3+choose(t, 0, 1, 2)), 0),
			Sequence: choose[int64](t, 0, 1, -1),
			QueryID:  fmt.Sprint("q", i),
		}
		switch earlier := history[choose(t, 0, i/2, max(i-2, 0))].Lineage; {
		case earlier != nil && oneIn(t, 4):
			s.Lineage = earlier
		case !oneIn(t, 3):
			s.Lineage = drawLineage(t, follows)
		}
		for s.Lineage == nil && len(s.Catalog) == 0 || oneIn(t, 6) {
			s.Catalog = append(s.Catalog, drawChange(t))
		}
		if oneIn(t, 15) {
			s.Withdrawn = []string{choose(t, "h1", "h2")}
		}
		if s.Origin = lineage.FromNative; mixesOrigins {
			drawOrigin(t, s)
		}
	}
	return history
}

func drawOrigin(t *rapid.T, s *lineage.Statement) {
	s.Origin = choose(t, lineage.FromNative, lineage.FromCapture, lineage.FromScan, lineage.FromBind, lineage.FromSubstrait)
	if oneIn(t, 6) {
		s.Evidence = lineage.Unexecuted
	}
	if s.Lineage == nil || len(s.Catalog) > 0 || !oneIn(t, 3) {
		return
	}
	// OpenLineage knows no IDs.
	s.Origin, s.Job = lineage.FromOpenLineage, choose(t, "load", "repair")
	target := s.Lineage.Targets[0]
	target.Relation.ID, target.Sources = "", slices.Clone(target.Sources[:min(1, len(target.Sources))])
	for i := range target.Sources {
		target.Sources[i].Relation.ID = ""
	}
	s.Lineage = &lineage.QueryLineage{Kind: s.Lineage.Kind, Targets: []lineage.Target{target}}
}

func drawRelation(t *rapid.T) lineage.Relation {
	r := lineage.Relation{Namespace: "n", Name: choose(t, "s", "t", "u", "v", "w"), ID: choose[lineage.ID](t, "1", "2", "3", "9", "10", "11", "")}
	if r.ID != "" && !oneIn(t, 3) {
		r.Name = string(rune('s' + number(r.ID)%5))
	}
	switch choose(t, strings.Split("table table table table table table table table view view stage external elsewhere", " ")...) {
	case "view":
		r.Kind = lineage.View
	case "stage":
		r.Kind = lineage.Stage
		return r
	case "external":
		r.CatalogType = "hive"
	case "elsewhere":
		r.Namespace = "o"
	}
	ids := choose(t, "123", "123", "123", "123", "213", "143", "   ", "1 3")
	for i, name := range []string{"a", "b", "c"} {
		if i == 0 || !oneIn(t, 4) {
			r.Columns = append(r.Columns, lineage.Column{Name: name, ID: lineage.ID(strings.TrimSpace(ids[i : i+1])), Masked: oneIn(t, 8)})
		}
	}
	return r
}

func drawChange(t *rapid.T) lineage.CatalogChange {
	c := lineage.CatalogChange{Op: choose(t, lineage.Put, lineage.Put, lineage.Put, lineage.Drop, lineage.Drop, lineage.Purge), Relation: drawRelation(t)}
	c.Relation.Transient = oneIn(t, 10)
	if oneIn(t, 4) {
		c.Relation.Columns = nil
	}
	if c.Op != lineage.Put && c.Relation.HasIDAddress() && oneIn(t, 3) {
		c.Relation.Name = ""
	}
	return c
}

func drawLineage(t *rapid.T, follows bool) *lineage.QueryLineage {
	l := &lineage.QueryLineage{
		Kind:         choose(t, lineage.DML, lineage.DML, lineage.DML, lineage.CTAS, lineage.CreateView),
		ViewsBindIDs: oneIn(t, 2), FollowRebuilds: follows && !oneIn(t, 5),
	}
	target := lineage.Target{Relation: drawRelation(t), Retires: l.Kind != lineage.DML || oneIn(t, 6)}
	column := func(r lineage.Relation) string { return choose(t, append(r.Columns, lineage.Column{})...).Name }
	used := map[address]bool{addressOf(target.Relation): true}
	for range choose(t, 1, 1, 2, 3, 0) {
		source := lineage.Source{Relation: drawRelation(t), Handle: choose(t, "", "", "", "", "", "", "h1", "h2")}
		if used[addressOf(source.Relation)] {
			continue
		}
		used[addressOf(source.Relation)] = true
		source.ObjectEdge = source.Relation.Kind == lineage.Stage || target.Relation.Kind == lineage.Stage || oneIn(t, 15)
		for _, from := range source.Relation.Columns {
			if to := column(target.Relation); to != "" && !source.ObjectEdge {
				flow := choose(t, lineage.Identity, lineage.Transformation, lineage.Aggregation)
				source.Columns = append(source.Columns, lineage.ColumnEdge{Source: from.Name, Target: to, Flow: flow})
			}
		}
		if oneIn(t, 3) {
			source.Indirect = []lineage.IndirectEdge{{Source: column(source.Relation), Flow: choose(t, lineage.Filter, lineage.Join)}}
		}
		target.Sources = append(target.Sources, source)
	}
	if oneIn(t, 6) {
		target.Gaps = []lineage.Gap{{Column: column(target.Relation), Reason: choose(t, "opaque", "unknown")}}
	}
	l.Targets = []lineage.Target{target}
	return l
}
