package pgstore

import (
	"slices"

	"github.com/jackc/pgx/v5"
)

// graves has the purged objects and withdrawn handles whose tombstones have been collected,
// each with a mark above all that was ever said of it. What is stamped below that is a
// replay. A grave keeps only the time and the sequence of its mark.
type graves map[key]stamp

// A live event is newer than every grave, so only a replay reads any.
const selectGravesSQL = `SELECT entries FROM lineage._grave WHERE newest >= $1 AND bucket = ANY ($2)`

func (g graves) queueLoad(batch *pgx.Batch, observations []*observation) {
	if len(observations) == 0 {
		return
	}
	oldest, wanted := endOfTime, make(map[key]bool, len(observations))
	for _, seen := range observations {
		oldest, wanted[seen.address] = min(oldest, seen.at), true
	}
	g.queueLoadSince(batch, wanted, oldest)
}

// queueLoadSince adds the wanted graves, unless all of their row's are older than a stamp.
func (g graves) queueLoadSince(batch *pgx.Batch, wanted map[key]bool, oldest stamp) {
	buckets := map[int16]bool{}
	for k := range wanted {
		buckets[int16(k[0])] = true
	}
	batch.Queue(selectGravesSQL, []byte(oldest[:orderBytes]), sortedSet(buckets)).Query(func(rows pgx.Rows) error {
		var entries []byte
		_, err := pgx.ForEachRow(rows, []any{&entries}, func() error {
			for entry := range slices.Chunk(entries, len(key{})+orderBytes) {
				if address := key(entry); wanted[address] {
					g[address] = max(g[address], stamp(entry[len(address):])+endOfTime)
				}
			}
			return nil
		})
		return err
	})
}

// bury takes from c what it says of purged objects, and is no newer than their graves.
func (g graves) bury(c *changes) {
	if len(g) == 0 {
		return
	}
	c.observations = slices.DeleteFunc(c.observations, func(seen *observation) bool {
		return seen.at < g[seen.address]
	})
	for k, j := range c.jobs {
		if j.at < g[j.target] {
			delete(c.jobs, k)
			continue
		}
		for i := range j.edges {
			e := &j.edges[i]
			e.purged = j.at < g[e.source] && !e.followsRebuilds
		}
	}
}
