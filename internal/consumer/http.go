package consumer

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"headwater/internal/platform/httpserve"
)

// RunServing is Run, with handler served on listener until the consumer has drained.
func (s *Service) RunServing(ctx context.Context, listener net.Listener, handler http.Handler) error {
	slog.Info("listening", "address", listener.Addr().String())
	// The intake has a shorter bound of its own. This one leaves time for a profile.
	return httpserve.During(ctx, listener, handler, httpserve.Timeouts{Read: 5 * time.Minute}, s.Run)
}
