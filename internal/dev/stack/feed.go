package stack

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	project "headwater/internal/pg/dbt"
	"headwater/internal/platform/progress"
	"headwater/internal/platform/terminal"
	"headwater/internal/source"
	"headwater/internal/source/dbt"
	"headwater/internal/source/scan"
)

// A Feed is a database, and perhaps its dbt project, that a stack keeps reading. The zero Feed is none.
type Feed struct {
	// Scan lacks only its sink and its metrics. DBT is the folder of a project's manifest.
	Scan scan.Config
	DBT  string
}

// manifestCheckEvery is how soon a new `dbt compile` is noticed.
const manifestCheckEvery = 2 * time.Second

// run reads the feed once, calls ready when that is stored, and goes on until ctx ends.
func (f Feed) run(ctx context.Context, s *Stack, out io.Writer, ready func() error) error {
	if f.Scan.Source == "" {
		if err := ready(); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	}
	f.Scan.Sink, f.Scan.Metrics = source.KafkaSink(s.Producer), s.Registry
	scanner, err := scan.New(f.Scan)
	if err != nil {
		return err
	}
	defer scanner.Close()
	summary, err := scanner.Pass(ctx)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "Scanned %s: %d tables and views, %d queries, %d of %d calls bound.\n",
		terminal.Safe(summary.Database), summary.Tables, summary.Queries, summary.BoundCalls, summary.Calls)
	compiled := f.compiledAt()
	if f.DBT != "" {
		if err := f.publishProject(ctx, out); err != nil {
			return err
		}
	}
	if err := s.awaitStored(ctx, f.Scan.Progress); err != nil {
		return err
	}
	if err := ready(); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return scanner.Repeat(ctx) })
	group.Go(func() error {
		for f.DBT != "" && source.Pause(ctx, manifestCheckEvery) == nil {
			if now := f.compiledAt(); !now.Equal(compiled) {
				compiled = now
				if err := f.publishProject(ctx, out); err != nil && ctx.Err() == nil {
					slog.Warn("cannot publish the dbt project; it stays as it was", "error", err)
				}
			}
		}
		return nil
	})
	return group.Wait()
}

// compiledAt is zero where there is no manifest.
func (f Feed) compiledAt() time.Time {
	if path, err := project.Locate(f.DBT); f.DBT != "" && err == nil {
		if info, err := os.Stat(path); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

func (f Feed) publishProject(ctx context.Context, out io.Writer) error {
	summary, err := dbt.Run(ctx, dbt.Config{
		Folder: f.DBT, Source: f.Scan.Source, Sink: f.Scan.Sink, Namespace: f.Scan.Namespace, Tenant: f.Scan.Tenant,
		QueryText: f.Scan.QueryText, Progress: f.Scan.Progress,
	})
	if err == nil {
		_, _ = fmt.Fprintf(out, "Read the dbt project %s: %d nodes, %d with a gap.\n",
			terminal.Safe(summary.Project), summary.Nodes, summary.Gaps)
	}
	return err
}

func (s *Stack) awaitStored(ctx context.Context, out io.Writer) error {
	bar, left := progress.Hidden(out), int64(0)
	defer func() { bar.Close() }()
	return s.Producer.WaitStored(ctx, s.Store, func(remaining int64) {
		if left == 0 {
			bar, left = progress.New(out, "Storing", remaining), remaining
		}
		bar.Add(max(left-remaining, 0))
		left = min(left, remaining)
	})
}
