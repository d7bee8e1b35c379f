package capture

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/binder"
	"headwater/internal/pg/dependents"
	"headwater/internal/source"
	"headwater/internal/source/capture/replay"
	"headwater/internal/source/capture/serverlog"
	"headwater/lineage"
)

const (
	pollEvery = 200 * time.Millisecond
	// askEvery is how often the server is asked about transactions that the log leaves open.
	askEvery   = 500 * time.Millisecond
	checkEvery = 5 * time.Second
	saveEvery  = time.Second
	// replayLockTimeout is how long the log waits for a table that a routine names.
	// After it, a statement that names the table is known only if it has been seen to run.
	replayLockTimeout = 200 * time.Millisecond
	// nearEnd is how little unread log counts as having caught up.
	nearEnd = 256 << 10
)

// A follower lasts as long as one connection to the source. The next starts
// again from the saved state.
type follower struct {
	Config
	positions *positions
	metrics   *metrics

	source *database
	// binder is a second connection, on which the server binds the statements of routines.
	binder   *binder.Binder
	state    *state
	replayer *replay.Replayer
	zone     *serverlog.Zone
	zoneName string
	// clockOffset is how far the server's clock is ahead of ours.
	clockOffset time.Duration
	// missing is what the last warning said was switched off.
	missing string
	// listed are the log's files that have been seen since the last check.
	listed map[string]bool

	tracker *dependents.Tracker
	// doubted are the dependents that were sent with gaps, by kind and name.
	doubted map[string]lineage.Dependent
	// catalogRead is when the tracker last looked, by the server's clock.
	catalogRead time.Time

	// followed says that the log and the catalog have been read to their end once.
	followed bool
	// whole says that the state is between two chunks, and unsaved that it has changed.
	whole, unsaved                                      bool
	nextSave, nextCheck, nextAsk, nextBeat, nextCatalog time.Time
}

func (f *follower) run(ctx context.Context, connection *pgx.ConnConfig) error {
	saved, err := f.positions.load()
	if err != nil {
		return err
	}
	if f.source, err = openDatabase(ctx, connection); err != nil {
		return err
	}
	defer f.source.close()
	if f.binder, err = binder.ConnectConfig(ctx, f.source.conn.Config()); err != nil {
		return err
	}
	f.binder.LockTimeout = replayLockTimeout
	defer func() { _ = f.binder.Close(ctx) }() // nothing was written on it

	if err = f.start(ctx, saved); err == nil {
		f.metrics.sourceUp.Set(1)
		f.Ready(nil)
		slog.Info("following", "namespace", f.state.Namespace, "database", f.source.identity.Database)
		err = f.follow(ctx)
	}
	if f.whole && f.unsaved {
		err = errors.Join(err, f.save())
	}
	return err
}

func (f *follower) start(ctx context.Context, saved *state) error {
	if f.Once {
		if _, err := f.source.enforceBudget(ctx, f.metrics); err != nil {
			return err
		}
	}
	now, err := f.status(ctx, 0)
	if err != nil {
		return err
	}
	if err := f.resume(ctx, saved, now); err != nil {
		return err
	}
	f.whole, f.unsaved, f.nextSave = true, true, time.Now().Add(saveEvery)
	return f.inspect(ctx, now)
}

func (f *follower) follow(ctx context.Context) error {
	for {
		if err := f.reconcile(ctx, !f.followed); err != nil {
			return err
		}
		if err := f.trackCatalog(ctx, false); err != nil {
			return err
		}
		if f.Once {
			return f.heartbeat(ctx, 0)
		}
		if !f.followed {
			f.followed, f.nextBeat = true, time.Time{} // the first heartbeat that can say how far capture has read
		}
		if err := f.followUntil(ctx, time.Now().Add(f.ReconcileEvery)); err != nil {
			return err
		}
	}
}

func (f *follower) followUntil(ctx context.Context, end time.Time) error {
	for time.Now().Before(end) {
		read, err := f.step(ctx)
		switch {
		case err != nil || read >= nearEnd:
		case time.Now().After(f.nextCatalog):
			err = f.trackCatalog(ctx, true)
		default:
			err = source.Pause(ctx, pollEvery)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// step reads, replays and publishes one chunk of log, and returns its size.
func (f *follower) step(ctx context.Context) (int64, error) {
	f.source.formerNames = f.state.LogRead.Before(f.state.Watch.RenamedBy)
	chunk, err := f.state.Cursor.Next(ctx, f.source, f.zone, f.missed)
	if err != nil {
		return 0, err
	}
	f.whole, f.unsaved = false, f.unsaved || chunk.Read > 0
	records, err := f.records(ctx, chunk.Lines)
	if err != nil {
		return 0, err
	}
	if err := f.replayer.Apply(ctx, records); err != nil {
		return 0, err
	}
	if err := f.publish(ctx); err != nil {
		return 0, err
	}
	f.whole = true
	f.advance()
	f.metrics.observe(chunk.Read, f.state)
	return chunk.Read, f.doChores(ctx)
}

// advance notes how far the log has been read. Only until the last check is it known to be whole.
func (f *follower) advance() {
	read := f.state.Watch.Setup.At
	if unread, _ := f.state.Cursor.Sizes(); unread > 0 {
		last, _ := f.zone.Parse(f.state.Cursor.Last.Stamp) // zero if there is none
		read = earliest(read, last)
	}
	f.state.LogRead = latest(f.state.LogRead, read)
	for name := range f.state.Cursor.Files {
		f.listed[name] = true
	}
}

func (f *follower) doChores(ctx context.Context) error {
	now := time.Now()
	if f.unsaved && now.After(f.nextSave) {
		if err := f.save(); err != nil {
			return err
		}
	}
	checking := now.After(f.nextCheck)
	if checking {
		status, err := f.status(ctx, f.state.Watch.Entry)
		if err != nil {
			return err
		}
		if status.Token != f.state.Installation {
			return errors.New("capture was uninstalled and installed again")
		}
		if err := f.inspect(ctx, status); err != nil {
			return err
		}
	}
	// The answer comes at the end of the log, so it is no use while that is far off.
	if unread, _ := f.state.Cursor.Sizes(); unread < nearEnd && (checking || now.After(f.nextAsk)) {
		f.nextAsk = now.Add(askEvery)
		sessions, transactions := f.replayer.Open()
		if !checking {
			sessions = nil
		}
		if len(sessions)+len(transactions) > 0 {
			if err := f.source.mark(ctx, nil, sessions, transactions); err != nil {
				return err
			}
		}
	}
	if !f.Once && now.After(f.nextBeat) {
		f.nextBeat = now.Add(f.HeartbeatEvery)
		return f.heartbeat(ctx, f.HeartbeatEvery)
	}
	return nil
}

// save takes at most a tenth of the time, however large the catalog is.
func (f *follower) save() error {
	start := time.Now()
	if err := f.positions.save(f.state); err != nil {
		return fatalError{err}
	}
	f.whole, f.unsaved, f.nextSave = true, false, time.Now().Add(max(saveEvery, 9*time.Since(start)))
	return nil
}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
