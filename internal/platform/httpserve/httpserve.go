// Package httpserve runs an HTTP server beside a command's own work.
package httpserve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

// Timeouts bound what one request may hold up. A zero field takes its default.
type Timeouts struct {
	// Read is for the whole request: 10 seconds.
	Read time.Duration
	// Write is from the end of its header to the end of the answer: no bound.
	Write time.Duration
	// Grace is what running requests get once the work has ended: 3 seconds.
	Grace time.Duration
}

// During serves handler on listener for as long as work runs. If serving fails,
// work's context ends.
func During(
	ctx context.Context, listener net.Listener, handler http.Handler, timeouts Timeouts,
	work func(context.Context) error,
) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       cmp.Or(timeouts.Read, 10*time.Second),
		WriteTimeout:      timeouts.Write,
		IdleTimeout:       2 * time.Minute,
	}
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		stop()
	}()
	err := work(ctx)

	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), cmp.Or(timeouts.Grace, 3*time.Second))
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // a caller that gets no answer asks again
	}
	if serveErr := <-served; !errors.Is(serveErr, http.ErrServerClosed) {
		return errors.Join(err, fmt.Errorf("serve HTTP: %w", serveErr))
	}
	return err
}
