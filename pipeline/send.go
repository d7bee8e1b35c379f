package pipeline

import (
	"context"
	"errors"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"headwater/lineage"
)

// send makes one attempt at the chosen messages, and returns the outcome of
// each at its index.
func (p *Producer) send(ctx context.Context, messages []Message, chosen []int, receipts []Receipt) []error {
	outcomes := make([]error, len(messages))
	var waiting sync.WaitGroup
	produce := func(ctx context.Context, client *kgo.Client, i int) {
		waiting.Add(1)
		client.Produce(ctx, &kgo.Record{Key: messages[i].Key, Value: messages[i].Value}, func(r *kgo.Record, err error) {
			defer waiting.Done()
			if outcomes[i] = err; err == nil {
				receipts[i] = Receipt{Partition: r.Partition, Offset: r.Offset}
				p.notePublished(r)
			}
		})
	}
	wasCompressing := !p.compression.refused.Load()
	for _, i := range chosen {
		produce(ctx, p.batching, i)
	}
	waiting.Wait()
	for _, i := range chosen {
		if !refusedForSize(outcomes[i]) {
			continue
		}
		select {
		case p.singleTurn <- struct{}{}:
			watched, stop := p.hangUps.watch(ctx, len(messages[i].Value))
			produce(watched, p.single, i)
			waiting.Wait()
			if outcomes[i] != nil && errors.Is(context.Cause(watched), errHungUp) {
				outcomes[i] = errHungUp
			}
			stop(nil)
			<-p.singleTurn
		case <-ctx.Done():
			outcomes[i] = ctx.Err()
		}
	}
	for _, i := range chosen {
		if wasCompressing && p.compression.giveUpIfRefused(outcomes[i]) {
			outcomes[i] = errCompressionRefused // unlike the broker's own error, it is worth another try
		}
	}
	return outcomes
}

var errCompressionRefused = errors.New("the broker refused a compressed batch")

func (p *Producer) notePublished(r *kgo.Record) {
	partition := lineage.Partition{Topic: r.Topic, Number: r.Partition}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ends[partition] = max(p.ends[partition], r.Offset+1)
}
