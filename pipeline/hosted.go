package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Services that speak Kafka's protocol take less than Kafka does, and have no way
// to say so beforehand. The figures here are those of Azure's Event Hubs.
const (
	// safeRequestBytes is under the 1,046,528 at which it closes the connection.
	safeRequestBytes = 1_000_000
	// produceTimeout must be over 20 seconds.
	produceTimeout = 30 * time.Second
	// groupHeartbeat is Kafka's own default too.
	groupHeartbeat = 3 * time.Second
)

// optionalCompression compresses batches until a broker refuses that.
type optionalCompression struct {
	snappy  kgo.Compressor
	refused atomic.Bool
}

func newOptionalCompression() *optionalCompression {
	snappy, _ := kgo.DefaultCompressor(kgo.SnappyCompression()) // only an unknown codec fails
	return &optionalCompression{snappy: snappy}
}

func (c *optionalCompression) Compress(
	dst *bytes.Buffer, src []byte, flags ...kgo.CompressFlag,
) ([]byte, kgo.CompressionCodecType) {
	if c.refused.Load() {
		return src, kgo.CodecNone
	}
	return c.snappy.Compress(dst, src, flags...)
}

// giveUpIfRefused turns compression off, and reports true, if err is a refusal of it.
func (c *optionalCompression) giveUpIfRefused(err error) bool {
	if !errors.Is(err, kerr.UnsupportedCompressionType) && !errors.Is(err, kerr.UnsupportedForMessageFormat) {
		return false
	}
	if !c.refused.Swap(true) {
		slog.Info("the broker refuses compressed records, so they are sent as they are")
	}
	return true
}

// hangUps finds a broker that answers a large record by closing the connection,
// which the client alone would retry without end. A broker that has died does
// that once, and then takes no connection.
type hangUps struct {
	mu     sync.Mutex
	count  int
	giveUp context.CancelCauseFunc // nil while no record is watched
}

const maxHangUps = 3

var errHungUp = fmt.Errorf("the broker closes the connection on it: %w", kerr.MessageTooLarge)

// watch returns a context for sending one record, which errHungUp may end.
func (h *hangUps) watch(ctx context.Context, size int) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.count, h.giveUp = 0, nil
	if size > safeRequestBytes {
		h.giveUp = cancel
	}
	return ctx, cancel
}

// OnBrokerE2E is the client's hook for the end of a request.
func (h *hangUps) OnBrokerE2E(_ kgo.BrokerMetadata, key int16, request kgo.BrokerE2E) {
	err := request.Err()
	isHangUp := errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	if key != kmsg.Produce.Int16() || !isHangUp {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.count++; h.count >= maxHangUps && h.giveUp != nil {
		h.giveUp(errHungUp)
	}
}
