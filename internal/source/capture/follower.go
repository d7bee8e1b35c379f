package capture

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/internal/source"
	"headwater/internal/source/capture/replay"
	"headwater/internal/source/capture/serverlog"
)

const (
	pollEvery = 200 * time.Millisecond
	// askEvery is how often the server is asked about transactions that the log leaves open.
	askEvery   = 500 * time.Millisecond
	checkEvery = 5 * time.Second
	saveEvery  = time.Second
	// nearEnd is how little unread log counts as having caught up.
	nearEnd = 256 << 10
)

// A follower lasts as long as one connection to the source. The next starts
// again from the saved state.
type follower struct {
	Config
	folder  *source.StateFolder
	metrics *metrics

	source   *database
	state    *state
	replayer *replay.Replayer
	zone     *serverlog.Zone
	zoneName string
	missing  string

	// whole says that the state is between two chunks, and unsaved that it has changed.
	whole, unsaved                         bool
	nextSave, nextCheck, nextAsk, nextBeat time.Time
}

func (f *follower) run(ctx context.Context, connection *pgx.ConnConfig) error {
	saved, err := loadState(f.folder)
	if err != nil {
		return err
	}
	if f.source, err = openDatabase(ctx, connection); err != nil {
		return err
	}
	defer f.source.close()
	now, err := f.check(ctx)
	if err != nil {
		return err
	}
	if err := f.resume(ctx, saved, now); err != nil {
		return err
	}
	f.noteRoles(now)
	f.metrics.sourceUp.Set(1)
	f.Ready(nil)
	slog.Info("following", "namespace", f.state.Namespace, "database", f.source.identity.Database)

	err = f.follow(ctx)
	if f.whole && f.unsaved {
		err = errors.Join(err, f.save())
	}
	return err
}

func (f *follower) follow(ctx context.Context) error {
	for showProgress := true; ; showProgress = false {
		if err := f.reconcile(ctx, showProgress); err != nil {
			return err
		}
		if f.Once {
			return f.heartbeat(ctx, 0)
		}
		for due := time.Now().Add(f.ReconcileEvery); time.Now().Before(due); {
			read, err := f.step(ctx)
			if err == nil && read < nearEnd {
				err = source.Pause(ctx, pollEvery)
			}
			if err != nil {
				return err
			}
		}
	}
}

// step reads, replays and publishes one chunk of log, and returns its size.
func (f *follower) step(ctx context.Context) (int64, error) {
	chunk, err := f.state.Cursor.Next(ctx, f.source, f.zone, f.missed)
	if err != nil {
		return 0, err
	}
	f.whole, f.unsaved = false, f.unsaved || chunk.Read > 0
	if err := f.replayer.Apply(ctx, f.decode(chunk.Lines)); err != nil {
		return 0, err
	}
	if err := f.publish(ctx); err != nil {
		return 0, err
	}
	f.whole = true
	f.metrics.observe(chunk.Read, f.state)
	return chunk.Read, f.doChores(ctx)
}

func (f *follower) decode(lines []byte) []*serverlog.Record {
	var records []*serverlog.Record
	for line := range bytes.Lines(lines) {
		record, err := serverlog.Decode(line, f.zone)
		if err != nil {
			f.missed("a line of " + f.state.Cursor.Reading + " is damaged")
		} else if !record.Time.Before(f.state.Cursor.NotBefore) {
			records = append(records, record)
		}
	}
	return records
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
		status, err := f.check(ctx)
		if err != nil {
			return err
		}
		f.noteRoles(status)
		f.state.Server = status.incarnation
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
	if err := f.folder.Save(stateFile, f.state); err != nil {
		return fatalError{err}
	}
	f.whole, f.unsaved, f.nextSave = true, false, time.Now().Add(max(saveEvery, 9*time.Since(start)))
	return nil
}

func (f *follower) missed(why string) {
	f.metrics.missed.Inc()
	slog.Warn("missed some log; lineage from it is lacking until its statements run again", "why", why)
}
