package capture

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/internal/source"
)

const guardEvery = time.Second

// A budget is what headwater_capture.enforce_budget() returns. Its sizes are bytes.
type budget struct {
	// Size is that of the whole log directory, which Budget bounds.
	Budget, Size, JSONSize int64
	Paused                 bool
}

// enforceBudget pauses or resumes the captured roles, as the size of the log asks.
func (s *database) enforceBudget(ctx context.Context, m *metrics) (b budget, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	// A reader is often read-only by default.
	options := pgx.TxOptions{IsoLevel: pgx.ReadCommitted, AccessMode: pgx.ReadWrite}
	err = pgx.BeginTxFunc(ctx, s.conn, options, func(pgx.Tx) error {
		b, err = value[budget](ctx, s, "SELECT headwater_capture.enforce_budget()")
		return err
	})
	if err == nil {
		m.observeBudget(b)
	}
	return b, err
}

// guardBudget enforces the budget until ctx ends.
func guardBudget(ctx context.Context, connection *pgx.ConnConfig, m *metrics) {
	for ctx.Err() == nil {
		// Whatever keeps us from connecting, the follower meets too, and reports.
		if s, err := openDatabase(ctx, connection); err == nil {
			if err := s.guard(ctx, m); ctx.Err() == nil {
				slog.Warn("cannot enforce the log's budget; trying again", "error", err)
			}
			s.close()
		}
		_ = source.Pause(ctx, checkEvery) // the loop ends with ctx
	}
}

func (s *database) guard(ctx context.Context, m *metrics) error {
	for paused := false; ; {
		b, err := s.enforceBudget(ctx, m)
		switch {
		case err != nil:
			return err
		case b.Paused && !paused:
			slog.Warn("the source's log is past its budget, so new sessions log nothing until old files are removed; "+
				"those that are open go on logging until they end", "bytes", b.Size, "budget", b.Budget)
		case paused && !b.Paused:
			slog.Info("the source's log has room again", "bytes", b.Size, "budget", b.Budget)
		}
		paused = b.Paused
		if err := source.Pause(ctx, guardEvery); err != nil {
			return err
		}
	}
}
