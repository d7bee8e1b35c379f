package capture

import (
	"bytes"
	"context"
	"strings"
	"time"

	"headwater/internal/source/capture/serverlog"
)

// These stand in a note as the server prints jsonb. Inside a string, their quotes would be escaped.
const (
	withheldKey = `"Withheld": `
	mutedNote   = `{"Muted": true}`
)

// records returns the records of a chunk that are for the replayer, with their notes whole.
func (f *follower) records(ctx context.Context, lines []byte) ([]*serverlog.Record, error) {
	var records []*serverlog.Record
	for line := range bytes.Lines(lines) {
		record, err := serverlog.Decode(line, f.zone)
		switch {
		case err != nil:
			f.missed("a line of " + f.state.Cursor.Reading + " is damaged")
			continue
		case record.Time.Before(f.state.Cursor.NotBefore):
			continue
		case record.OfServer():
			since, why := f.state.Continuity.Check(record)
			f.reportHole(since, record.Time, why)
			continue
		case record.Kind() == serverlog.Startup:
			since, why := f.state.Continuity.CheckStart(record, f.zone)
			f.reportHole(since, record.Time, why)
		case record.Kind() == serverlog.Note:
			if err := f.readNote(ctx, record); err != nil {
				return nil, err
			}
		}
		ready, lost := f.state.Texts.Restore(record)
		if lost {
			f.missedUntil(record.Time, "a statement logged too much before its text, which capture needs to read it")
		}
		records = append(records, ready...)
	}
	return records, nil
}

// reportHole does nothing without a reason.
func (f *follower) reportHole(since, until time.Time, why string) {
	if since.IsZero() {
		since = f.state.LogRead
	}
	// A process may log next only days after a loss that was reported at once.
	if why != "" && f.state.BlindSpots.touching(causeLog, since, until) == nil {
		f.missedBetween(since, until, why)
	}
}

func (f *follower) readNote(ctx context.Context, record *serverlog.Record) error {
	switch record.Detail {
	case loginNote:
		f.state.Watch.Logins.Unmatched++
	case mutedNote:
		f.state.BlindSpots.add(causeBudget, record.Time, f.serverTime(), reasonBudget)
		f.state.Watch.addUnlogged(record.Session, f.serverTime())
	}
	if !strings.Contains(record.Detail, withheldKey) {
		return nil
	}
	whole, err := value[[]byte](ctx, f.source, "SELECT headwater_capture.complete($1)", []byte(record.Detail))
	record.Detail = string(whole)
	return err
}
