package intake

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"headwater/internal/platform/textfile"
)

const (
	// maxBodyBytes counts before and after decompression.
	maxBodyBytes = 32 << 20
	// stepBytes is how much of a body is read at a time.
	stepBytes        = 64 << 10
	maxArrivingBytes = 64 << 20
	smallBodyBytes   = 256 << 10
	maxRequests      = 128
	maxLargeRequests = 2
)

// memory bounds what requests hold. A request takes a turn only once its whole body
// has come, so a sender that stalls holds no more than the bytes that it has sent.
type memory struct {
	// arriving counts the bytes of bodies as they were sent, but for the first step of each.
	arriving *semaphore.Weighted
	// overflow lets one body go on while arriving is full. Or else all could wait for each other.
	overflow *semaphore.Weighted
	// requests and large are the turns to decompress and publish. A large body needs one of each.
	requests, large *semaphore.Weighted
}

func newMemory() memory {
	return memory{
		arriving: semaphore.NewWeighted(maxArrivingBytes), overflow: semaphore.NewWeighted(1),
		requests: semaphore.NewWeighted(maxRequests), large: semaphore.NewWeighted(maxLargeRequests),
	}
}

// A share is what one request holds of memory.
type share map[*semaphore.Weighted]int64

var errBusy = errors.New("too many requests are waiting; send this one again")

func (s share) takeTurn(ctx context.Context, turns *semaphore.Weighted) error {
	if turns.Acquire(ctx, 1) != nil {
		return errBusy
	}
	s[turns]++
	return nil
}

func (s share) release() {
	for from, held := range s {
		from.Release(held)
	}
}

// withBody reads r's body, and holds its share of memory until use returns.
func (in *intake) withBody(
	ctx context.Context, w http.ResponseWriter, r *http.Request, use func([]byte) *refusal,
) *refusal {
	encoding := strings.ToLower(strings.TrimSpace(r.Header.Get("Content-Encoding")))
	if !slices.Contains([]string{"", "identity", "gzip", "x-gzip"}, encoding) {
		return refusef(http.StatusUnsupportedMediaType, "Content-Encoding %.40q is not supported: use gzip or none", encoding)
	}
	held := share{}
	defer held.release()

	// Only a writer with no connection refuses a deadline.
	connection := http.NewResponseController(w)
	deadline, _ := ctx.Deadline()
	_ = connection.SetReadDeadline(deadline)
	body, err := in.memory.receive(ctx, held, http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err == nil {
		// Or else it would end the server's own read of the connection, and cancel its next requests.
		_ = connection.SetReadDeadline(time.Time{})
		body, err = in.memory.decode(ctx, held, body)
	}
	switch _, tooLong := errors.AsType[*http.MaxBytesError](err); {
	case tooLong || len(body) > maxBodyBytes:
		return refusef(http.StatusRequestEntityTooLarge,
			"the body is larger than %d MiB: send fewer events at a time", maxBodyBytes>>20)
	case errors.Is(err, errBusy):
		return refusef(http.StatusServiceUnavailable, "%v", err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refusef(http.StatusRequestTimeout, "the body did not arrive within %v", in.options.Timeout)
	case err != nil:
		return refusef(http.StatusBadRequest, "cannot read the body: %v", err)
	}
	return use(body)
}

// receive returns a body as it was sent.
func (m memory) receive(ctx context.Context, held share, sent io.Reader) ([]byte, error) {
	var body bytes.Buffer
	for {
		if n, err := body.ReadFrom(io.LimitReader(sent, stepBytes)); err != nil || n < stepBytes {
			return body.Bytes(), err
		}
		if m.arriving.TryAcquire(stepBytes) {
			held[m.arriving] += stepBytes
		} else if held[m.overflow] == 0 {
			if err := held.takeTurn(ctx, m.overflow); err != nil {
				return nil, err
			}
		}
	}
}

// decode returns a body as text, which is cut one byte past the limit.
func (m memory) decode(ctx context.Context, held share, sent []byte) ([]byte, error) {
	if err := held.takeTurn(ctx, m.requests); err != nil {
		return nil, err
	}
	reader, err := textfile.NewReader(bytes.NewReader(sent))
	if err != nil {
		return nil, err
	}
	text := bytes.NewBuffer(make([]byte, 0, min(len(sent), smallBodyBytes)+bytes.MinRead))
	if n, err := text.ReadFrom(io.LimitReader(reader, smallBodyBytes)); err != nil || n < smallBodyBytes {
		return text.Bytes(), err
	}
	if err := held.takeTurn(ctx, m.large); err != nil {
		return nil, err
	}
	_, err = text.ReadFrom(io.LimitReader(reader, maxBodyBytes-smallBodyBytes+1))
	return text.Bytes(), err
}
