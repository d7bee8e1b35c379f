package pipeline

import (
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A broker sends its first batch whole, however small a fetch is.
const (
	minFetchBytes = 32 << 10
	maxFetchBytes = 1 << 20
)

// A fetchSizer keeps the client's buffers to a share of the bytes in flight.
// Kafka limits a fetch by its compressed size, and recurring events shrink
// anywhere from not at all to a hundredfold, so no fixed size would do.
type fetchSizer struct {
	budget               int64
	compressed, expanded atomic.Int64
}

// OnFetchBatchRead implements kgo.HookFetchBatchRead.
func (f *fetchSizer) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.FetchBatchMetrics) {
	f.compressed.Add(int64(batch.CompressedBytes))
	f.expanded.Add(int64(batch.UncompressedBytes + batch.NumRecords*entryOverhead))
}

// adjust sizes the coming fetches by how the last ones expanded. The client
// buffers one fetch from each broker.
func (f *fetchSizer) adjust(client *kgo.Client) {
	compressed, expanded := f.compressed.Swap(0), f.expanded.Swap(0)
	if compressed == 0 || expanded == 0 {
		return
	}
	share := float64(f.budget) / 8 / float64(max(1, len(client.DiscoveredBrokers())))
	size := int32(min(max(share*float64(compressed)/float64(expanded), minFetchBytes), maxFetchBytes))
	client.UpdateFetchMaxBytes(size, size)
}
