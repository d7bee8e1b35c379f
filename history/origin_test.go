package history_test

import (
	"testing"

	"headwater/history"
	"headwater/lineage"
)

func TestOrigin(t *testing.T) {
	for fields, want := range map[string]lineage.Origin{
		`"query_id": "q"`:                                          lineage.FromNative,
		`"query_id": "q", "origin": "scan"`:                        lineage.FromScan,
		`"query_id": "q", "origin": "eu-west"`:                     lineage.FromNative,
		`"query_id": "q", "origin": {"host": "a"}`:                 lineage.FromNative,
		`"query_id": "6772339a.1f3-12"`:                            lineage.FromCapture,
		`"query_id": "6772339a.1f3-12", "origin": "native"`:        lineage.FromNative,
		`"query_id": "bind:a.sql:3", "application": "ingest bind"`: lineage.FromBind,
		`"query_id": "bind:a.sql:3"`:                               lineage.FromNative,
	} {
		event := mustDecode(t, `{"version": 1, "event_time": "2026-12-01T08:00:00Z", `+fields+`}`, history.Options{})
		if event.Origin != want {
			t.Errorf("%s: the origin is %q, want %q", fields, event.Origin, want)
		}
	}
}
