package scan

import (
	"context"
	"maps"
	"slices"

	"headwater/history"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
)

// readScans asks only where a reader may be missing from the statistics.
func (s *Scanner) readScans(ctx context.Context) ([]statistics.Scanned, error) {
	if v := s.identity.Version; statistics.Merges(v) || statistics.DatesScans(v) && !s.watch.lastReset.IsZero() {
		return statistics.ReadScans(ctx, s.server)
	}
	return nil, nil
}

// publishUnrecorded gives a gap to each table that is read by nothing known, and ends it once something is.
func (s *Scanner) publishUnrecorded(ctx context.Context, scans []statistics.Scanned, reading *statistics.Reading) error {
	if len(scans) == 0 || reading.Missing != "" || len(reading.Unseen) > 0 { // The whole database has a gap then.
		return nil
	}
	found, err := s.queries.currentResolver().Unrecorded(ctx, scans, s.watch.since, s.watch.lastReset.IsZero())
	if err != nil {
		return err
	}
	var stated []lineage.Dependent
	counts := map[string]int64{}
	for _, table := range found {
		name := table.Subject()
		if counts[name] = table.Scans; s.unrecorded[name] != table.Scans {
			stated = append(stated, lineage.Dependent{
				Name: name, Gaps: []string{statistics.ReasonUnrecorded}, Named: []string{table.Name},
				Count: &lineage.CallCount{Counter: "scans", Calls: table.Scans},
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.unrecorded)) {
		if counts[name] == 0 {
			stated = append(stated, lineage.Dependent{Name: name, Ended: true})
		}
	}
	var events []*history.Event
	for some := range slices.Chunk(stated, dependents.PerEvent) {
		for i := range some {
			some[i].Database, some[i].Kind = s.identity.Database, lineage.QueryDependent
		}
		event := newEvent(reading.Time)
		event.Dependents, events = some, append(events, event)
	}
	if err := s.publish(ctx, events); err != nil {
		return err
	}
	s.unrecorded = counts
	return nil
}
