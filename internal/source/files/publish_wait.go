package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/platform/progress"
	"headwater/internal/platform/terminal"
	"headwater/pgstore"
	"headwater/pipeline"
)

// hintAfter is how long nothing may move before the user is asked about the consumer.
const hintAfter = 15 * time.Second

// Wait returns once all that was sent is stored or is a dead letter, and reports
// the dead letters. Without a store, or the right to read its offsets, it goes by
// the group's offsets, which do not tell the two apart: then exact is false.
func (j *Publication) Wait(ctx context.Context, store *pgstore.Store, group string) (exact bool, err error) {
	if store != nil {
		const noPrivilege = "42501"
		err := j.waitFor(ctx, store)
		if refusal, refused := errors.AsType[*pgconn.PgError](err); !refused || refusal.Code != noPrivilege {
			if err != nil {
				return false, err
			}
			return true, j.reportDeadLetters(ctx, store)
		}
	}
	return false, j.waitFor(ctx, j.Producer.Group(group))
}

func (j *Publication) waitFor(ctx context.Context, positions pipeline.PositionReader) error {
	ctx, moved, stop := j.whileMoving(ctx,
		"nothing has been stored for %s: are the database, Kafka and 'ingest run' still running?")
	defer stop()
	var (
		bar     *progress.Bar
		before  int64
		movedAt = time.Now()
		hinted  bool
	)
	defer func() {
		if bar != nil {
			bar.Close()
		}
	}()
	return j.Producer.WaitStored(ctx, positions, func(remaining int64) {
		switch {
		case bar == nil:
			bar, before = progress.New(j.Stderr, "storing", remaining), remaining
		case remaining < before:
			bar.Add(before - remaining)
			before, movedAt = remaining, time.Now()
			moved()
		case !hinted && time.Since(movedAt) > hintAfter:
			hinted = true
			bar.Printf("nothing has been stored for %s: is 'ingest run' reading topic %q?", hintAfter, j.Producer.Topic())
		}
	})
}

func (j *Publication) reportDeadLetters(ctx context.Context, store *pgstore.Store) error {
	for _, partition := range slices.Sorted(maps.Keys(j.origins)) {
		stretches := j.origins[partition]
		slices.SortFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.offset, b.offset) })
		filter := pgstore.DeadLetterFilter{
			Topic: j.Producer.Topic(), Partition: &partition, FromOffset: stretches[0].offset, CurrentLog: true,
		}
		for letter, err := range store.DeadLetters(ctx, filter, 0) {
			if err != nil {
				return err
			}
			if origin, ours := find(stretches, letter.Offset); ours {
				j.DeadLetters++
				_, _ = fmt.Fprintln(j.Stderr, terminal.Safe(origin.Locate(errors.New(letter.Reason)).Error()))
			}
		}
	}
	return nil
}
