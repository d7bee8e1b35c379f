package pipeline

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/twmb/franz-go/pkg/kerr"
)

// retry calls attempt until it succeeds, fails with a backoff.Permanent error,
// or ctx ends. It tells failed of each other failure.
func retry(ctx context.Context, attempt func() error, failed func(error)) error {
	policy := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(100*time.Millisecond),
		backoff.WithMaxInterval(5*time.Second),
		backoff.WithMaxElapsedTime(0))
	return backoff.RetryNotify(attempt, backoff.WithContext(policy, ctx), func(err error, _ time.Duration) { failed(err) })
}

// misconfigured reports whether a server answered and refused us in a way that
// only other settings can mend.
func misconfigured(err error) bool {
	for _, refusal := range []error{
		kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState,
		kerr.TopicAuthorizationFailed, kerr.InvalidTopicException,
	} {
		if errors.Is(err, refusal) {
			return true
		}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return true // a TLS alert, as for a client certificate that is missing
	}
	var database interface{ SQLState() string }
	if errors.As(err, &database) {
		const badLogin, badPassword, noPrivilege = "28000", "28P01", "42501"
		state := database.SQLState()
		return state == badLogin || state == badPassword || state == noPrivilege
	}
	return errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError))
}
