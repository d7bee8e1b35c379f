package answer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"headwater/internal/answer/gate"
	"headwater/internal/testing/graphtest"
	"headwater/internal/testing/testenv"
	"headwater/pgstore"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const day = graphtest.Day

func newStore(t *testing.T) *pgstore.Store {
	t.Helper()
	t.Parallel()
	store, err := pgstore.Open(t.Context(), testenv.Database(t))
	if err == nil {
		t.Cleanup(store.Close)
		err = store.Migrate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return store
}

// A shop is a healthy scene, to which a test adds before it asks.
type shop struct {
	*graphtest.Scene
	t     *testing.T
	store *pgstore.Store
}

var tenants atomic.Int64

func newShop(t *testing.T, store *pgstore.Store) shop {
	return shop{graphtest.NewScene(fmt.Sprint("tenant", tenants.Add(1))), t, store}
}

func try[Q, A any](s shop, put func(context.Context, *pgstore.Reader, Q) (A, error), q Q) (result A, err error) {
	s.t.Helper()
	s.Store(s.t, s.store)
	err = s.store.Read(s.t.Context(), s.Tenant, func(r *pgstore.Reader) error {
		if err := r.AvoidJIT(s.t.Context()); err != nil {
			return err
		}
		result, err = put(s.t.Context(), r, q)
		return err
	})
	return result, err
}

func ask[Q, A any](s shop, put func(context.Context, *pgstore.Reader, Q) (A, error), q Q) A {
	s.t.Helper()
	result, err := try(s, put, q)
	if err != nil {
		s.t.Fatal(err)
	}
	return result
}

// change asks about names that are apart by spaces.
func change(names string) ImpactQuestion {
	return ImpactQuestion{Policy: new(gate.DefaultPolicy()),
		Names: Each(strings.Fields(names), func(text string) Name { return Name{Text: text} })}
}

// objects expects the kinds of the objections that stand, in alphabetical order.
func (s shop) objects(q ImpactQuestion, want string) *Assessment {
	s.t.Helper()
	a := ask(s, Impact, q)
	kinds := Each(gate.Standing(a.Objections), func(o gate.Objection) string { return string(o.Kind) })
	slices.Sort(kinds)
	if got := strings.Join(kinds, " "); got != want || a.Passes() != (want == "") {
		s.t.Errorf("a change to %v meets %q, want %q: %+v", q.Names, got, want, a.Objections)
	}
	return a
}

func codes(notes Notes) string {
	return strings.Join(Each(notes, func(n Note) string { return string(n.Code) }), " ")
}

// short leaves the database and the schema public out of a name.
func short(n Node) string {
	return strings.TrimPrefix(strings.TrimPrefix(n.Label(graphtest.Server), "shop."), "public.")
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}
