package pgstore

// The query ID of an OpenLineage declaration holds its job's namespace, credentials
// included, and so does every stamp and mark that was made of it.

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/history"
)

// withoutCredentials returns a stamp or a mark as its event would give it now.
func (s stamp) withoutCredentials() stamp {
	if len(s) <= orderBytes {
		return s
	}
	queryID, _, isStamp := strings.Cut(string(s[orderBytes:]), "\x00")
	if !isStamp {
		queryID = strings.TrimSuffix(queryID, "\x01") // see markThrough
	}
	return s[:orderBytes] + stamp(history.CleanQueryID(queryID)) + s[orderBytes+len(queryID):]
}

func cleanWithdrawals(ctx context.Context, tx pgx.Tx, _ time.Time) error {
	type withdrawal struct {
		Handle key
		Mark   []byte
	}
	return updateEach(ctx, tx, `SELECT handle, withdrawn_before FROM lineage._withdrawal`,
		func(batch *pgx.Batch, w withdrawal) {
			if clean := stamp(w.Mark).withoutCredentials(); clean != stamp(w.Mark) {
				batch.Queue(`UPDATE lineage._withdrawal SET withdrawn_before = $2 WHERE handle = $1`, w.Handle, []byte(clean))
			}
		})
}

// clocks returns the stamps that a store of schema 7 has in an object's state.
func (o *object) clocks() []*stamp {
	clocks := []*stamp{&o.name.at, &o.livedAt, &o.statedAt}
	for i := range o.mentioned {
		clocks = append(clocks, &o.mentioned[i].at)
	}
	return clocks
}

// cleanStamps reports whether any of o's stamps and marks held credentials.
func (o *object) cleanStamps() (changed bool) {
	for _, at := range append(o.clocks(), &o.purgedBefore, &o.retiredBefore) {
		clean := at.withoutCredentials()
		*at, changed = clean, changed || clean != *at
	}
	return changed
}
