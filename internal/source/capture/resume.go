package capture

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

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
	if f.Namespace != "" && f.Namespace != f.state.Namespace {
		return fatalf("state folder %s belongs to namespace %q, not %q: leave --namespace out, or use another folder",
			f.StateDir, f.state.Namespace, f.Namespace)
	}
	decode, err := decoderFor(now.Encoding)
	if err != nil {
		return err
	}
	f.replayer = replay.New(f.state.Replay, replay.Options{
		Server: f.source, Namespace: f.state.Namespace, Extract: f.Extract,
		QueryText: f.queryText, Decode: decode, Missed: f.missed,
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
		f.missed("capture was uninstalled for a time")
	}
	if name := f.source.identity.Database; name != f.replayer.Identity.Database {
		f.replayer.RenameDatabase(name)
	}
	f.state.Installation, f.state.Server = now.Token, now.incarnation
	if err := f.publish(ctx); err != nil {
		return err
	}
	return f.save()
}

// begin starts a new state at the moment of install, where the log has the catalog.
func (f *follower) begin(ctx context.Context, now *status) error {
	f.state = &state{
		Version:      stateVersion,
		Namespace:    cmp.Or(f.Namespace, catalog.Namespace(&f.source.conn.Config().Config)),
		Installation: now.Token, Server: now.incarnation,
		Cursor: serverlog.NewCursor(now.InstalledAt), Replay: replay.NewState(f.source.identity),
	}
	if now.LogFile == "" {
		return nil
	}
	head, err := f.source.Stamp(ctx, now.LogFile, 0)
	if err != nil {
		return err
	}
	if began, err := serverlog.NewZone(now.TimeZone).Parse(head); err != nil || now.LogOffset > 0 && began.After(now.InstalledAt) {
		f.missed("the log from when capture was installed is gone")
		return nil
	}
	f.state.Cursor.Files[now.LogFile] = &serverlog.Progress{Head: head, Offset: now.LogOffset}
	return nil
}

// discontinuity says why the source's OIDs may no longer mean what they did, if so.
func (f *follower) discontinuity(ctx context.Context, now *status) (string, error) {
	was, is := f.state.Replay.Identity, f.source.identity
	if was.ID(0) != is.ID(0) {
		if !f.CarryOver {
			return "", fatalf("the source is not the database that state folder %s followed (system %s, database OID %d; now %s, %d). "+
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
	f.missed("whatever the earlier server logged after " + time.UnixMicro(f.replayer.Clock).UTC().Format(time.RFC3339) + " may be lost")
	var tables []*replay.Table
	var functions []*replay.Function
	err := f.readCatalog(ctx, f.Progress, func(moreTables []*replay.Table, moreFunctions []*replay.Function) {
		tables, functions = append(tables, moreTables...), append(functions, moreFunctions...)
	})
	if err != nil {
		return err
	}
	// A base backup brings the old server's log with it.
	read := slices.MaxFunc([]time.Time{time.UnixMicro(f.replayer.Clock), now.InstalledAt}, time.Time.Compare)
	f.state.Cursor, f.state.Backfilled = serverlog.NewCursor(read), false
	return f.replayer.CarryOver(ctx, f.source.identity, now.Now, tables, functions)
}
