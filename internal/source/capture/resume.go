package capture

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/source/capture/replay"
	"headwater/internal/source/capture/serverlog"
)

// resume decides where to go on, given the saved state and the server as it is now.
func (f *follower) resume(ctx context.Context, saved *state, now *status) error {
	f.state = saved
	if saved == nil {
		if err := f.begin(ctx, now); err != nil {
			return err
		}
	}
	if f.state.LogRead.IsZero() {
		// Format 1 did not publish plain reads, so their watch begins where it stopped.
		f.state.LogRead = latest(time.UnixMicro(f.state.Replay.Clock), f.state.Cursor.NotBefore)
		f.state.ReadersSince = f.state.LogRead
	}
	if f.Namespace != "" && f.Namespace != f.state.Namespace {
		return fatalf("state folder %s belongs to namespace %q, not %q: leave --namespace out, or use another folder",
			f.StateDir, f.state.Namespace, f.Namespace)
	}
	decode, err := decoderFor(now.Encoding)
	if err != nil {
		return err
	}
	f.replayer = replay.New(f.state.Replay, replay.Options{
		Server: f.source, Binder: binder.Unrecorded{Binder: f.binder}, Namespace: f.state.Namespace, Extract: f.Extract,
		QueryText: f.queryText, Decode: decode, Missed: f.missedInReplay,
	})

	why, err := f.discontinuity(ctx, now)
	switch {
	case err != nil:
		return err
	case why != "":
		if err := f.carryOver(ctx, now, why); err != nil {
			return err
		}
	case f.state.Installation != now.Token:
		f.missedUntil(now.InstalledAt, "capture was uninstalled for a time")
	}
	if f.state.Installation != now.Token {
		f.state.Watch = watch{}
	}
	if old := f.replayer.Identity.Database; old != f.source.identity.Database {
		if err := f.followRename(ctx, old, now); err != nil {
			return err
		}
	}
	f.state.Installation, f.state.Server = now.Token, now.incarnation
	return f.publish(ctx)
}

// begin starts a new state at the moment of install, where the log has the catalog.
func (f *follower) begin(ctx context.Context, now *status) error {
	f.state = &state{
		Namespace:    cmp.Or(f.Namespace, catalog.Namespace(&f.source.conn.Config().Config)),
		Installation: now.Token, Server: now.incarnation,
		Cursor: serverlog.NewCursor(now.InstalledAt), Replay: replay.NewState(f.source.identity),
		ReadersSince: now.InstalledAt, LogRead: now.InstalledAt,
	}
	// Every destination gets the same names and IDs.
	if first := f.positions.first; first != nil {
		f.state.Namespace = cmp.Or(f.Namespace, first.Namespace)
		if first.Replay.Identity.ID(0) == f.source.identity.ID(0) {
			f.state.Replay.IDs = first.Replay.IDs
		}
	}
	if now.LogFile == "" {
		return nil
	}
	head, err := f.source.Stamp(ctx, now.LogFile, 0)
	if err != nil {
		return err
	}
	if began, err := f.zone.Parse(head); err == nil && (now.LogOffset == 0 || !began.After(now.InstalledAt)) {
		f.state.Cursor.Files[now.LogFile] = &serverlog.Progress{Head: head, Offset: now.LogOffset}
		return nil
	}
	if f.state.ReadersSince, err = f.startOfLog(ctx, now); err == nil {
		f.missedUntil(f.state.ReadersSince, "the log from when capture was installed is gone, "+
			"and the state folder does not show that it was read")
	}
	return err
}

// startOfLog returns the time of the first record in the oldest file that began after the install.
func (f *follower) startOfLog(ctx context.Context, now *status) (time.Time, error) {
	files, err := f.source.Files(ctx)
	start := now.Setup.At
	for i := 0; i < len(files) && err == nil; i++ {
		var head string
		head, err = f.source.Stamp(ctx, files[i].Name, 0)
		if began, unreadable := f.zone.Parse(head); unreadable == nil && began.After(now.InstalledAt) {
			start = earliest(start, began)
		}
	}
	return start, err
}

const nameIsTakenSQL = `SELECT EXISTS (SELECT FROM pg_catalog.pg_database WHERE datname = $1)`

// followRename moves what was said of the database to its new name.
func (f *follower) followRename(ctx context.Context, old string, now *status) error {
	taken, err := value[bool](ctx, f.source, nameIsTakenSQL, old)
	if err != nil {
		return err
	}
	if taken && old != now.Database {
		f.missed(fmt.Sprintf("the database was renamed, and its log under the name %q cannot be told from another's", old))
	}
	f.replayer.RenameDatabase(f.source.identity.Database)
	f.state.BlindSpots.restate()
	return f.retireName(ctx, old)
}

// discontinuity says why the source's OIDs may no longer mean what they did, if so.
func (f *follower) discontinuity(ctx context.Context, now *status) (string, error) {
	was, is := f.state.Replay.Identity, f.source.identity
	if was.ID(0) != is.ID(0) {
		if !f.CarryOver {
			return "", fatalf("the source is not the database that state folder %s followed "+
				"(system %s, database OID %d; now %s, %d). "+
				"If it was restored from a dump or upgraded, run once with --carry-over, which keeps lineage by name. "+
				"If it is another database, give it its own --state-dir",
				f.StateDir, was.System, was.DatabaseOID, is.System, is.DatabaseOID)
		}
		return "it was restored from a dump or upgraded", nil
	}
	switch last := f.state.Server; {
	case last.Timeline != now.Timeline:
		return "it was promoted or recovered to a new timeline", nil
	case last.Flushed > now.Flushed:
		return "it has gone back to an earlier state", nil
	case last.Started.Equal(now.Started):
		return "", nil
	case f.CarryOver:
		return "it has restarted, and --carry-over is given", nil
	}
	if intact, err := f.state.Cursor.Intact(ctx, f.source); intact || err != nil {
		return "", err
	}
	return "it has restarted without the log that was last read, so it may have been restored", nil
}

func (f *follower) carryOver(ctx context.Context, now *status, why string) error {
	slog.Warn("carrying lineage over by name", "because", why)
	f.missed("the last of what the earlier server logged may be lost, since " + why)
	// What was seen of the earlier server says nothing of this one.
	f.state.Watch, f.state.Continuity = watch{}, serverlog.Continuity{}
	for _, entry := range now.Journal {
		f.state.Watch.Entry = entry.Number
	}
	var tables []*replay.Table
	var functions []*replay.Function
	err := f.readCatalog(ctx, f.Progress, func(moreTables []*replay.Table, moreFunctions []*replay.Function) {
		tables, functions = append(tables, moreTables...), append(functions, moreFunctions...)
	})
	if err != nil {
		return err
	}
	// A base backup brings the old server's log with it.
	read := latest(time.UnixMicro(f.replayer.Clock), now.InstalledAt)
	f.state.Cursor, f.state.Backfilled = serverlog.NewCursor(read), false
	return f.replayer.CarryOver(ctx, f.source.identity, now.Setup.At, tables, functions)
}
