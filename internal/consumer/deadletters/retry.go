// Package deadletters shows dead letters, and gives them another try.
package deadletters

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"headwater/history"
	"headwater/lineage"
	"headwater/pgstore"
	"headwater/pipeline"
)

// One transaction takes at most this much.
const (
	maxBatchLetters = 500
	maxBatchBytes   = 16 << 20
)

// A Retry reads dead letters again, under the options that they first had.
type Retry struct {
	Store *pgstore.Store
	// Kafka, if not nil, supplies the records that were too long to keep whole.
	Kafka *pipeline.Kafka
	// Override replaces each option that it sets. Its tenant counts only for
	// records that name another than their topic's, so none can change hands.
	Override history.Options
	// Failed is told of each letter that stays.
	Failed func(letter pgstore.KeptDeadLetter, reason string)

	// Stored counts the letters that went in and were deleted, and Kept the rest.
	Stored, Kept int
}

// Run retries the letters that filter selects. A letter is deleted only after
// its record is stored, so an interrupted run may simply be repeated.
func (r *Retry) Run(ctx context.Context, filter pgstore.DeadLetterFilter) error {
	var (
		batch []pgstore.KeptDeadLetter
		size  int
	)
	for letter, err := range r.Store.DeadLetters(ctx, filter, lineage.MaxDeadLetterBytes) {
		if err != nil {
			return err
		}
		obstacle, err := r.complete(ctx, &letter)
		if err != nil {
			return err
		}
		if obstacle != "" {
			r.keep(letter, obstacle)
			continue
		}
		if len(batch) > 0 && (len(batch) == maxBatchLetters || size >= maxBatchBytes || !readAlike(letter, batch[0])) {
			if err := r.store(ctx, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
		batch, size = append(batch, letter), size+len(letter.Payload)
	}
	return r.store(ctx, batch)
}

// complete gives a letter its whole payload, or says why that cannot be had.
func (r *Retry) complete(ctx context.Context, letter *pgstore.KeptDeadLetter) (obstacle string, err error) {
	switch {
	case letter.Settings == nil: // it stands for records that were never read
		return "there is no payload to retry: " + letter.Reason, nil
	case letter.PayloadSize == len(letter.Payload):
		return "", nil
	case r.Kafka == nil:
		return "only the first MiB is kept: give --brokers to read the rest from Kafka", nil
	}
	whole, found, err := r.Kafka.Fetch(ctx, lineage.Position{Partition: letter.Partition, TopicID: letter.TopicID, Next: letter.Offset})
	if err != nil {
		return "", fmt.Errorf("fetch %s: %w", Position(*letter), err)
	}
	if !found || len(whole) != letter.PayloadSize || !bytes.HasPrefix(whole, letter.Payload) {
		return "only the first MiB is kept, and Kafka no longer has the record", nil
	}
	letter.Payload = whole
	return "", nil
}

func readAlike(a, b pgstore.KeptDeadLetter) bool {
	return bytes.Equal(a.Settings, b.Settings) && (a.Class == lineage.WrongTenant) == (b.Class == lineage.WrongTenant)
}

// store retries letters that are read alike.
func (r *Retry) store(ctx context.Context, letters []pgstore.KeptDeadLetter) error {
	if len(letters) == 0 {
		return nil
	}
	options, err := pipeline.OptionsOf(letters[0].DeadLetter)
	if err != nil {
		return err
	}
	if letters[0].Class == lineage.WrongTenant {
		options.Tenant = cmp.Or(r.Override.Tenant, options.Tenant)
	}
	options.Namespace = cmp.Or(r.Override.Namespace, options.Namespace)
	options.TableSymlinks = options.TableSymlinks || r.Override.TableSymlinks
	if len(r.Override.NamespaceAliases) > 0 {
		options.NamespaceAliases = r.Override.NamespaceAliases
	}
	if len(r.Override.TrinoCatalogs) > 0 {
		options.TrinoCatalogs = r.Override.TrinoCatalogs
	}
	payloads := make([][]byte, len(letters))
	for i, letter := range letters {
		payloads[i] = letter.Payload
	}
	rejections, err := pipeline.Reprocess(ctx, r.Store, options, payloads)
	if err != nil {
		return err
	}
	var stored []int64
	for i, letter := range letters {
		if rejections[i] == nil {
			stored = append(stored, letter.ID)
		} else {
			r.keep(letter, rejections[i].Reason)
		}
	}
	r.Stored += len(stored)
	if len(stored) == 0 {
		return nil
	}
	_, err = r.Store.DeleteDeadLetters(ctx, pgstore.DeadLetterFilter{IDs: stored})
	return err
}

func (r *Retry) keep(letter pgstore.KeptDeadLetter, reason string) {
	r.Kept++
	r.Failed(letter, reason)
}
