package capture

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"slices"
	"time"

	"headwater/internal/platform/progress"
	"headwater/internal/source"
	"headwater/internal/source/capture/replay"
)

const (
	objectsPerQuery = 500
	// markAgainAfter is how long a mark may take to reach the log, before it is
	// taken to have gone to a file that someone removed.
	markAgainAfter = 2 * time.Second
)

// reconcile catches up with the log, and then corrects the catalog where the
// server's differs. Afterwards all that had committed before it is published.
func (f *follower) reconcile(ctx context.Context, showProgress bool) error {
	out := io.Discard
	if showProgress {
		out = f.Progress
	}
	logins, err := f.source.countLogins(ctx)
	if err != nil {
		return err
	}
	if _, err := f.catchUp(ctx, out); err != nil {
		return err
	}
	f.checkLogins(logins)
	reconciliation := f.replayer.Reconcile()
	if err := f.readCatalog(ctx, out, reconciliation.Compare); err != nil {
		return err
	}
	// This mark also ends the transactions that the first catch-up left open.
	token, err := f.catchUp(ctx, io.Discard)
	if err != nil {
		return err
	}
	f.whole = false
	corrections, err := reconciliation.Finish(ctx, "reconcile-"+token)
	if err != nil {
		return err
	}
	if f.state.Backfilled && corrections > 0 {
		f.metrics.corrections.Add(float64(corrections))
		slog.Info("the catalog had changes that the log lacked; they are published now", "events", corrections)
	}
	if err := f.publish(ctx); err != nil {
		return err
	}
	f.state.Backfilled, f.whole, f.unsaved = true, true, true
	return nil
}

// catchUp writes a mark to the log, and reads as far as that. It returns the mark's token.
func (f *follower) catchUp(ctx context.Context, out io.Writer) (string, error) {
	token := rand.Text()
	var bar *progress.Bar
	defer func() {
		if bar != nil {
			bar.Close()
		}
	}()
	var markAgain time.Time
	for read := int64(0); ; {
		var err error
		if read == 0 && time.Now().After(markAgain) {
			markAgain = time.Now().Add(markAgainAfter)
			sessions, transactions := f.replayer.Open()
			err = f.source.mark(ctx, &token, sessions, transactions)
		} else if read == 0 {
			err = source.Pause(ctx, 10*time.Millisecond)
		}
		if err == nil {
			read, err = f.step(ctx)
		}
		if err != nil {
			return "", err
		}
		if bar == nil {
			unread, _ := f.state.Cursor.Sizes()
			bar = progress.NewBytes(out, "reading the log", read+unread)
		}
		bar.Add(read)
		if slices.Contains(f.replayer.TakeTokens(), token) {
			return token, nil
		}
	}
}

func (f *follower) readCatalog(
	ctx context.Context, out io.Writer, take func([]*replay.Table, []*replay.Function),
) error {
	oids, err := f.source.relations(ctx)
	if err != nil {
		return err
	}
	bar := progress.New(out, "reading the catalog", int64(len(oids)))
	defer bar.Close()
	for page := range slices.Chunk(oids, objectsPerQuery) {
		tables, err := f.source.Tables(ctx, page)
		if err != nil {
			return err
		}
		take(tables, nil)
		bar.Add(int64(len(page)))
	}
	if oids, err = f.source.routines(ctx); err != nil {
		return err
	}
	for page := range slices.Chunk(oids, objectsPerQuery) {
		functions, err := f.source.Functions(ctx, page)
		if err != nil {
			return err
		}
		take(nil, functions)
	}
	return nil
}
