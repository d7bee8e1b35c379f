package pipeline

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/extractor"
	"headwater/history"
	"headwater/lineage"
)

// settings is the stored form of history.Options.
type settings struct {
	Tenant           string            `json:"tenant,omitempty"`
	Namespace        string            `json:"namespace,omitempty"`
	NamespaceAliases map[string]string `json:"namespace_aliases,omitempty"`
	TableSymlinks    bool              `json:"table_symlinks,omitempty"`
	TrinoCatalogs    map[string]string `json:"trino_catalogs,omitempty"`
}

func encodeSettings(options history.Options) []byte {
	text, _ := json.Marshal(settings(options)) // strings always encode
	return text
}

// OptionsOf returns the options under which a dead letter was read.
func OptionsOf(letter lineage.DeadLetter) (history.Options, error) {
	var stored settings
	if len(letter.Settings) > 0 {
		if err := json.Unmarshal(letter.Settings, &stored); err != nil {
			return history.Options{}, fmt.Errorf("read a dead letter's settings: %w", err)
		}
	}
	return history.Options(stored), nil
}

// Reprocess stores payloads as a Consumer would, but apart from any partition.
// For each one that is rejected, it returns a dead letter at the same index
// instead of storing one. After an error, any of them may have been stored.
func Reprocess(ctx context.Context, store Writer, options history.Options, payloads [][]byte) ([]*lineage.DeadLetter, error) {
	p := newProcessor(options, extractor.Extract, 0)
	entries := make([]*entry, len(payloads))
	for i, payload := range payloads {
		entries[i] = &entry{payload: payload}
		p.process(entries[i])
	}
	err := isolateRefused(entries, p, func(entries []*entry) error {
		batch := lineage.Batch{AssembleRun: history.AssembleRun}
		for _, e := range entries {
			if e.record.DeadLetter == nil {
				batch.Records = append(batch.Records, e.record)
			}
		}
		if len(batch.Records) == 0 {
			return nil
		}
		return writeSafely(ctx, store, batch)
	})
	letters := make([]*lineage.DeadLetter, len(entries))
	for i, e := range entries {
		letters[i] = e.record.DeadLetter
	}
	return letters, err
}

// Fetch returns the value of the record at a position, if Kafka still has it.
func (k Kafka) Fetch(ctx context.Context, at lineage.Position) (value []byte, found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 6*requestTimeout)
	defer cancel()
	client, err := k.newClient(kgo.KeepControlRecords(), kgo.MaxDecompressBatchBytes(4*DefaultMaxBytesInFlight))
	if err != nil {
		return nil, false, err
	}
	defer client.Close()
	ranges, err := listRanges(ctx, client, []string{at.Topic}, (*kadm.Client).ListEndOffsets)
	if err != nil {
		return nil, false, k.explain(err)
	}
	if log := rangesByPartition(ranges)[at.Partition]; log.TopicID != at.TopicID || at.Next < log.Start || at.Next >= log.End {
		return nil, false, nil
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{at.Topic: {at.Number: kgo.NewOffset().At(at.Next)}})
	for {
		fetches := client.PollRecords(ctx, 1)
		if records := fetches.Records(); len(records) > 0 {
			return records[0].Value, records[0].Offset == at.Next, nil
		}
		if err := fetches.Err(); err != nil {
			return nil, false, k.explain(err)
		}
	}
}
