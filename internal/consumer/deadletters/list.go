package deadletters

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"
	"unicode/utf8"

	"headwater/internal/platform/terminal"
	"headwater/lineage"
	"headwater/pgstore"
)

// Position writes where Kafka has a letter's record, as topic/partition@offset.
func Position(letter pgstore.KeptDeadLetter) string {
	return fmt.Sprintf("%s/%d@%d", letter.Topic, letter.Number, letter.Offset)
}

// WriteTable writes the oldest letters, at most limit of them, and reports how
// many it wrote and whether there are more.
func WriteTable(ctx context.Context, w io.Writer, store *pgstore.Store, filter pgstore.DeadLetterFilter, limit int) (shown int, more bool, err error) {
	var rows [][]string
	for letter, err := range store.DeadLetters(ctx, filter, 0) {
		if err != nil {
			return 0, false, err
		}
		if more = len(rows) == limit; more {
			break
		}
		rows = append(rows, []string{
			strconv.FormatInt(letter.ID, 10), terminal.Time(letter.StoredAt), Position(letter), string(letter.Class), letter.Reason,
		})
	}
	if len(rows) == 0 {
		return 0, more, nil
	}
	printer := terminal.NewPrinter(w)
	printer.Table([]string{"ID", "STORED", "POSITION", "CLASS", "REASON"}, rows)
	return len(rows), more, printer.Flush()
}

type jsonLetter struct {
	ID          int64               `json:"id"`
	StoredAt    time.Time           `json:"stored_at"`
	Topic       string              `json:"topic"`
	Partition   int32               `json:"partition"`
	Offset      int64               `json:"offset"`
	Tenant      string              `json:"tenant,omitempty"`
	Class       lineage.RejectClass `json:"class"`
	Reason      string              `json:"reason"`
	PayloadSize int                 `json:"payload_size"`
	// A payload that is not UTF-8 cannot be a JSON string.
	Payload       *string `json:"payload,omitempty"`
	PayloadBase64 []byte  `json:"payload_base64,omitempty"`
}

// WriteJSON is WriteTable with an object on each line, payload included.
func WriteJSON(ctx context.Context, w io.Writer, store *pgstore.Store, filter pgstore.DeadLetterFilter, limit int) (shown int, more bool, err error) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for letter, err := range store.DeadLetters(ctx, filter, lineage.MaxDeadLetterBytes) {
		if err != nil || shown == limit {
			return shown, err == nil, err
		}
		line := jsonLetter{
			ID: letter.ID, StoredAt: letter.StoredAt.UTC(), Topic: letter.Topic, Partition: letter.Number, Offset: letter.Offset,
			Tenant: letter.Tenant, Class: letter.Class, Reason: letter.Reason, PayloadSize: letter.PayloadSize,
		}
		if utf8.Valid(letter.Payload) {
			line.Payload = new(string(letter.Payload))
		} else {
			line.PayloadBase64 = letter.Payload
		}
		if err := encoder.Encode(line); err != nil {
			return shown, false, err
		}
		shown++
	}
	return shown, false, nil
}
