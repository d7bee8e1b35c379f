package pgstore

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

const insertDeadLetterSQL = `
	INSERT INTO lineage._dead_letter
	  (tenant, topic, partition, "offset", class, reason, payload, payload_size, settings, topic_id, namespace, named_tables)
	VALUES (nullif($1, ''), $2, $3, $4, $5, $6, coalesce($7, ''::bytea), $8, $9,
	        coalesce((SELECT topic_id FROM lineage._offset WHERE (topic, partition) = ($2, $3)), $10),
	        nullif($11, ''), coalesce($12::text[], '{}'))
	ON CONFLICT DO NOTHING`

func queueDeadLetters(batch *pgx.Batch, records []lineage.Record) {
	for i := range records {
		if r, letter := &records[i], records[i].DeadLetter; letter != nil {
			kept := letter.Payload[:min(len(letter.Payload), lineage.MaxDeadLetterBytes)]
			batch.Queue(insertDeadLetterSQL, storable(letter.Tenant), r.Topic, r.Number, r.Offset,
				string(letter.Class), storable(letter.Reason), kept, len(letter.Payload), letter.Settings, key{},
				letter.Namespace, letter.Named)
		}
	}
}

// storable replaces what a text column refuses. A dead letter must never be refused itself.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// A KeptDeadLetter is a dead letter as the store holds it.
type KeptDeadLetter struct {
	ID int64
	lineage.Partition
	TopicID [16]byte
	Offset  int64
	lineage.DeadLetter
	// PayloadSize is that of the whole record, of which Payload may be only the start.
	PayloadSize int
	StoredAt    time.Time
}

// A DeadLetterFilter selects the dead letters that meet each field that is set.
type DeadLetterFilter struct {
	IDs        []int64
	Class      lineage.RejectClass
	Topic      string
	Partition  *int32
	FromOffset int64
	// CurrentLog leaves out those of an earlier topic of the same name.
	CurrentLog bool
}

const filteredDeadLettersSQL = `
	FROM lineage._dead_letter d
	WHERE (coalesce(cardinality(@ids::bigint[]), 0) = 0 OR id = ANY (@ids)) AND (@class = '' OR class = @class)
	  AND (@topic = '' OR topic = @topic) AND (@partition::integer IS NULL OR partition = @partition) AND "offset" >= @offset
	  AND (NOT @current OR EXISTS (
	        SELECT FROM lineage._offset o WHERE (o.topic, o.partition, o.topic_id) = (d.topic, d.partition, d.topic_id)))`

func (f DeadLetterFilter) args() pgx.NamedArgs {
	return pgx.NamedArgs{
		"ids": f.IDs, "class": string(f.Class), "topic": f.Topic, "partition": f.Partition, "offset": f.FromOffset, "current": f.CurrentLog,
	}
}

// DeadLetters yields dead letters of every tenant, oldest first, each with at most
// payloadBytes of its payload. It holds no connection while the loop's body runs.
// It needs the schema's owner.
func (s *Store) DeadLetters(ctx context.Context, filter DeadLetterFilter, payloadBytes int) iter.Seq2[KeptDeadLetter, error] {
	const pageRows, pageBytes = 1000, 64 << 20
	return func(yield func(KeptDeadLetter, error) bool) {
		args, limit := filter.args(), max(1, min(pageRows, pageBytes/max(1, payloadBytes)))
		args["after"], args["bytes"], args["limit"] = int64(0), payloadBytes, limit
		for {
			rows, _ := s.pool.Query(ctx, `
				SELECT id, topic, partition, topic_id, "offset", coalesce(tenant, ''), class, reason,
				       substr(payload, 1, @bytes), settings, payload_size, stored_at`+filteredDeadLettersSQL+`
				  AND id > @after ORDER BY id LIMIT @limit`, args)
			page, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (l KeptDeadLetter, err error) {
				err = row.Scan(&l.ID, &l.Topic, &l.Number, &l.TopicID, &l.Offset, &l.Tenant, &l.Class, &l.Reason,
					&l.Payload, &l.Settings, &l.PayloadSize, &l.StoredAt)
				return l, err
			})
			if hasCode(err, "42P01", "3F000") {
				err = schemaVersion{}.check()
			}
			if err != nil {
				yield(KeptDeadLetter{}, fmt.Errorf("read dead letters: %w", err))
				return
			}
			for _, letter := range page {
				if args["after"] = letter.ID; !yield(letter, nil) {
					return
				}
			}
			if len(page) < limit {
				return
			}
		}
	}
}

// DeleteDeadLetters returns how many it deleted. An empty filter selects them all.
func (s *Store) DeleteDeadLetters(ctx context.Context, filter DeadLetterFilter) (int64, error) {
	result, err := s.pool.Exec(ctx, `DELETE`+filteredDeadLettersSQL, filter.args())
	if err != nil {
		return 0, fmt.Errorf("delete dead letters: %w", err)
	}
	return result.RowsAffected(), nil
}

// CountDeadLetters counts those of every tenant, and stops at limit.
func (s *Store) CountDeadLetters(ctx context.Context, limit int) (count int, err error) {
	if err := s.pool.QueryRow(ctx, `SELECT count(*) FROM (SELECT FROM lineage._dead_letter LIMIT $1) d`, limit).Scan(&count); err != nil {
		return 0, fmt.Errorf("count dead letters: %w", err)
	}
	return count, nil
}
