package api

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"headwater/pgstore"
)

// sendTime is what a caller gets, beyond Options.Timeout, to take its answer.
const sendTime = time.Minute

// Serve answers on listener until ctx ends, then lets running requests finish.
// It starts even while the database is down, and says so.
func Serve(ctx context.Context, listener net.Listener, store *pgstore.Store, options Options) error {
	timeout := cmp.Or(options.Timeout, DefaultTimeout)
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	server := &http.Server{
		Handler:      New(life, store, options),
		ReadTimeout:  10 * time.Second,
		WriteTimeout: timeout + sendTime,
		IdleTimeout:  2 * time.Minute,
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	if err := probe(ctx, store, newAccess(options).anyTenant(), timeout); err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "lineage cannot be read yet", "error", err)
	}
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	err := server.Shutdown(grace)
	if errors.Is(err, context.DeadlineExceeded) {
		err = server.Close()
	}
	<-ended
	return err
}

// URL returns the address at which a browser on this machine reaches listener.
func URL(listener net.Listener) string {
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsUnspecified() {
		return "http://localhost:" + strconv.Itoa(address.Port)
	}
	return "http://" + listener.Addr().String()
}

func probe(ctx context.Context, store *pgstore.Store, tenant string, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return store.Read(ctx, tenant, func(r *pgstore.Reader) error { return r.Probe(ctx) })
}
