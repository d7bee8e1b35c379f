package pgstore

import (
	"strings"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

const insertDeadLetterSQL = `
	INSERT INTO lineage._dead_letter (tenant, topic, partition, "offset", class, reason, payload, payload_size)
	VALUES (nullif($1, ''), $2, $3, $4, $5, $6, coalesce($7, ''::bytea), $8)`

func queueDeadLetters(batch *pgx.Batch, records []lineage.Record) {
	for i := range records {
		if r, letter := &records[i], records[i].DeadLetter; letter != nil {
			kept := letter.Payload[:min(len(letter.Payload), lineage.MaxDeadLetterBytes)]
			batch.Queue(insertDeadLetterSQL, storable(letter.Tenant), r.Topic, r.Number, r.Offset,
				string(letter.Class), storable(letter.Reason), kept, len(letter.Payload))
		}
	}
}

// storable replaces what a text column refuses. A dead letter must never be refused itself.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
