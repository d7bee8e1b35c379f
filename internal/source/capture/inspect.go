package capture

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"
)

// inspect looks for whatever kept statements out of the log since the last check, and
// publishes it. Without a JSON log there is nothing to follow, so that is an error.
func (f *follower) inspect(ctx context.Context, now *status) error {
	f.nextCheck = time.Now().Add(checkEvery)
	settings, err := f.source.logSettings(ctx)
	if err != nil {
		return err
	}
	last := f.state.Watch.Setup
	if last.At.IsZero() && f.state.Watch.Entry == 0 && len(now.Journal) > 0 {
		last = now.Journal[0].After
	}
	if !last.At.IsZero() {
		f.state.Continuity.Start(last.Destination)
		if err := f.inspectTextLogs(ctx, last, now); err != nil {
			return err
		}
	}
	f.state.Watch.update(now, f.state.LogRead, &f.state.BlindSpots)
	f.state.Server, f.listed = now.incarnation, map[string]bool{}
	f.noteRoles(&now.Setup)

	off, noLog := now.Setup.switchedOff(), settings.missing()
	f.warnOf(off)
	if noLog == nil {
		f.metrics.missing.Set(float64(len(off)))
		return f.publish(ctx)
	}
	f.metrics.missing.Set(float64(len(off) + len(noLog.Statements)))
	f.missed(reasonNoJSON)
	if err := f.publish(ctx); err != nil {
		return err
	}
	return noLog
}

const reasonNoJSON = "the server wrote no JSON log for a time"

func (f *follower) warnOf(off []string) {
	missing := strings.Join(off, "; ")
	if missing != f.missing && missing != "" {
		slog.Warn("settings of capture were removed; 'ingest capture install' puts them back", "missing", missing)
	}
	f.missing = missing
}

func (f *follower) noteRoles(now *setup) {
	f.replayer.Nested = make(map[string]bool, len(now.Roles))
	for _, role := range now.Roles {
		if role.Released.IsZero() {
			f.replayer.Nested[role.Name] = role.Mode == nestedMode
		}
	}
}

// A textLog is a row of headwater_capture.inspect_text_logs.
type textLog struct {
	Name string
	// FullSize says that the server has left it for its size.
	FullSize bool `json:"full_size"`
	Twin     string
	HasTwin  bool `json:"has_twin"`
	Stray    string
}

const textLogsSQL = "SELECT jsonb_agg(l) FROM headwater_capture.inspect_text_logs($1, $2) l"

// reloadTakes is how long after a reload some process may still act on it.
const reloadTakes = 2 * time.Second

// inspectTextLogs asks the plain log about JSON files that capture never saw. The server
// opens the two together, unless it leaves one alone for its size. So a new plain file with
// no twin means that the twin was removed, or that jsonlog was off. Where files keep their
// names, the sign is a JSON record in the plain file, left by the reload that switched it on.
func (f *follower) inspectTextLogs(ctx context.Context, last setup, now *status) error {
	var offsets any
	if now.Reloaded.After(last.At.Add(-reloadTakes)) {
		offsets = last.TextLogs
	}
	logs, err := value[[]textLog](ctx, f.source, textLogsSQL, last.At, offsets)
	rotatedAlone := slices.ContainsFunc(logs, func(l textLog) bool { return l.FullSize })
	for _, l := range logs {
		_, known := last.TextLogs[l.Name]
		twinSeen := l.HasTwin || f.listed[l.Twin] || f.state.Cursor.Files[l.Twin] != nil
		if stray, err := f.zone.Parse(l.Stray); err == nil && stray.After(last.At.Add(-reloadTakes)) {
			f.missedBetween(last.At, now.Setup.At, reasonNoJSON)
		} else if !known && !twinSeen && !rotatedAlone {
			f.missedBetween(last.At, now.Setup.At, fmt.Sprintf("%s was removed unread, or never written", l.Twin))
		}
	}
	return err
}
