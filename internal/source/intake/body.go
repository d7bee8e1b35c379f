package intake

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

// Bodies in memory are bounded by maxRequests small ones and maxLargeRequests
// large ones. Sizes count after decompression.
const (
	maxRequests      = 128
	maxLargeRequests = 2
	smallBodyBytes   = 256 << 10
	maxBodyBytes     = 32 << 20
)

// turns is a counting semaphore.
type turns chan struct{}

func (t turns) take(ctx context.Context) *refusal {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return refusef(http.StatusServiceUnavailable, "too many requests are waiting; send this one again")
	}
}

func (t turns) release() { <-t }

// withBody reads r's body, and holds its share of memory until use returns.
func (in *intake) withBody(ctx context.Context, w http.ResponseWriter, r *http.Request, use func([]byte) *refusal) *refusal {
	if refused := in.requests.take(ctx); refused != nil {
		return refused
	}
	defer in.requests.release()
	// A stalled sender must not keep its turn. Only a writer with no connection refuses this.
	connection := http.NewResponseController(w)
	deadline, _ := ctx.Deadline()
	_ = connection.SetReadDeadline(deadline)

	reader, refused := decompress(http.MaxBytesReader(w, r.Body, maxBodyBytes), r.Header.Get("Content-Encoding"))
	if refused != nil {
		return refused
	}
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), smallBodyBytes)) + bytes.MinRead)
	_, err := body.ReadFrom(io.LimitReader(reader, smallBodyBytes))
	if err == nil && body.Len() == smallBodyBytes {
		if refused := in.large.take(ctx); refused != nil {
			return refused
		}
		defer in.large.release()
		_, err = body.ReadFrom(io.LimitReader(reader, maxBodyBytes-smallBodyBytes+1))
	}
	switch _, tooLong := errors.AsType[*http.MaxBytesError](err); {
	case tooLong || body.Len() > maxBodyBytes:
		return refusef(http.StatusRequestEntityTooLarge, "the body is larger than %d MiB: send fewer events at a time", maxBodyBytes>>20)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refusef(http.StatusRequestTimeout, "the body did not arrive within %v", in.options.Timeout)
	case err != nil:
		return refusef(http.StatusBadRequest, "cannot read the body: %v", err)
	}
	// Or else it would end the server's own read of the connection, and cancel its next requests.
	_ = connection.SetReadDeadline(time.Time{})
	return use(bytes.TrimPrefix(body.Bytes(), []byte("\uFEFF")))
}

func decompress(body io.Reader, encoding string) (io.Reader, *refusal) {
	switch strings.ToLower(strings.TrimSpace(encoding)) {
	case "", "identity":
		return body, nil
	case "gzip", "x-gzip":
		reader, err := gzip.NewReader(body)
		if err != nil {
			return nil, refusef(http.StatusBadRequest, "Content-Encoding says gzip, but the body is not: %v", err)
		}
		return reader, nil
	}
	return nil, refusef(http.StatusUnsupportedMediaType, "Content-Encoding %.40q is not supported: use gzip or none", encoding)
}
