package capture_test

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
)

// metered returns a configuration with metrics, and a function that reads one.
func metered(t *testing.T, source *capturetest.Source) (capture.Config, func(name string) float64) {
	registry, config := prometheus.NewRegistry(), source.Config()
	config.Metrics = registry
	return config, func(name string) (sum float64) {
		families, err := registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		for _, family := range families {
			if family.GetName() == "headwater_capture_"+name {
				for _, m := range family.GetMetric() {
					sum += m.GetCounter().GetValue() + m.GetGauge().GetValue()
				}
				return sum
			}
		}
		return -1
	}
}

// captureMetered is Capture, and then checks metrics.
func captureMetered(t *testing.T, source *capturetest.Source, want map[string]float64) {
	t.Helper()
	config, metric := metered(t, source)
	if err := capture.Run(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	for name, value := range want {
		if got := metric(name); got != value {
			t.Errorf("%s is %v, not %v", name, got, value)
		}
	}
	if metric("read_bytes_total") <= 0 || metric("events_total") <= 0 || metric("log_bytes") <= 0 {
		t.Error("the run counted no bytes or no events")
	}
}

func brokenTrigger(t *testing.T, w world) {
	source := w.source(t)
	source.Write("INSERT INTO t SELECT a FROM s", "CREATE VIEW gone AS SELECT c FROM s")
	captureMetered(t, source, map[string]float64{"missed_log_total": 0, "catalog_corrections_total": 0, "gaps_total": 0})
	source.Admin("ALTER FUNCTION headwater_capture.own_writer RENAME TO broken")
	source.Write("ALTER TABLE s RENAME TO renamed", "DROP VIEW gone", "CREATE TABLE u (v int)", "INSERT INTO u SELECT b FROM renamed")
	captureMetered(t, source, map[string]float64{"catalog_corrections_total": 3})
	source.Expect("renamed.a -> t.v", "renamed.b -> u.v")
	source.ExpectBlindSpots("not logged")
}

func removedSettings(t *testing.T, w world) {
	source := w.source(t)
	source.Admin("ALTER ROLE etl IN DATABASE "+source.Database+" RESET debug_print_parse", "ALTER EVENT TRIGGER headwater_capture_drops DISABLE")
	source.Write("INSERT INTO t SELECT a FROM s")
	captureMetered(t, source, map[string]float64{"missing_settings": 2, "gaps_total": 1})
	source.Expect("gap t")

	source.Install(capture.InstallOptions{Nested: true})
	source.Admin("ALTER ROLE etl IN DATABASE " + source.Database + " RESET session_preload_libraries")
	source.Write("INSERT INTO t SELECT b FROM s", "DO $$ BEGIN INSERT INTO t SELECT c FROM s; END $$")
	captureMetered(t, source, map[string]float64{"missing_settings": 1})
	source.Expect("gap t", "s.b -> t.v", "s.c -> t.v")
}
