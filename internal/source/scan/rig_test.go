package scan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"headwater/internal/source/scan"
	"headwater/internal/testing/capturetest"
	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A rig is a database, a scanner of it, and the store that it publishes to.
type rig struct {
	*scantest.Database
	*capturetest.Lineage
	t        *testing.T
	source   string
	scanner  *scan.Scanner
	registry *prometheus.Registry
}

// storeURL is that of the store in which each test has a namespace.
var storeURL string

func newRig(t *testing.T, db *scantest.Database) *rig {
	if storeURL == "" {
		storeURL = testenv.Database(t)
	}
	r := &rig{Database: db, Lineage: capturetest.OpenStore(t, storeURL).Lineage(t, db.Name), t: t, source: db.ScannerURL()}
	r.restart()
	return r
}

// onBothEnds runs a test on the oldest and the newest version, whose statistics differ the most.
func onBothEnds(t *testing.T, test func(*rig)) {
	for name, version := range map[string]int{"15": 15, "18": 18} {
		t.Run(name, func(t *testing.T) { test(newRig(t, scantest.New(t, version))) })
	}
}

// restart takes a new scanner, which remembers nothing.
func (r *rig) restart() {
	r.t.Helper()
	r.registry = prometheus.NewRegistry()
	scanner, err := scan.New(scan.Config{Source: r.source, Sink: r.Lineage, Namespace: r.Namespace, Metrics: r.registry})
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(scanner.Close)
	r.scanner = scanner
}

func (r *rig) scan() scan.Summary {
	r.t.Helper()
	summary, err := r.scanner.Pass(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	return summary
}

func (r *rig) metric(name string) float64 {
	r.t.Helper()
	families, _ := r.registry.Gather()
	for _, family := range families {
		if family.GetName() == "headwater_scan_"+name {
			return family.Metric[0].GetCounter().GetValue() + family.Metric[0].GetGauge().GetValue()
		}
	}
	r.t.Fatalf("no metric %s", name)
	return 0
}

// expect compares the rows of a query of the store, less the database's name and "public.".
func (r *rig) expect(query string, want ...string) {
	r.t.Helper()
	got := r.Query(query)
	for i := range got {
		got[i] = strings.NewReplacer(r.Name+".public.", "", r.Name+".", "").Replace(got[i])
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		r.t.Errorf("%s\n got: %q\nwant: %q\ngaps: %q", query, got, want, r.Query(gaps))
	}
}

const (
	// queried lists what queries name, calls how often, and gaps those that are not wholly known.
	queried = `SELECT DISTINCT concat_ws('.', object, column_name) || ' ' || how FROM lineage.uses
		WHERE namespace = $1 AND kind = 'query'`
	calls = `SELECT query_text || ' x' || calls FROM lineage.dependents WHERE namespace = $1 AND kind = 'query'`
	gaps  = `SELECT format('%s %s', unnest(gaps), named_tables) FROM lineage.dependents WHERE namespace = $1`
	pairs = `SELECT format('%s.%s -> %s.%s', source, source_column, target, target_column)
		FROM lineage.column_edges WHERE target_namespace = $1`
	blindSpots = `SELECT split_part(reason, ':', 1) FROM lineage.blind_spots WHERE namespace = $1`
)
