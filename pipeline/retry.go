package pipeline

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/twmb/franz-go/pkg/kerr"

	"headwater/lineage"
)

// retry calls attempt until it succeeds, fails with a backoff.Permanent error,
// or ctx ends. It tells failed of each other failure.
func retry(ctx context.Context, attempt func() error, failed func(error)) error {
	err := backoff.RetryNotify(attempt, backoff.WithContext(newBackOff(), ctx), func(err error, _ time.Duration) { failed(err) })
	if err != nil && errors.Is(err, ctx.Err()) {
		return context.Cause(ctx)
	}
	return err
}

func newBackOff() backoff.BackOff {
	return backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(100*time.Millisecond),
		backoff.WithMaxInterval(5*time.Second),
		backoff.WithMaxElapsedTime(0))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func rejected(err error) bool { return errors.As(err, new(*lineage.RejectError)) }

func sqlState(err error) string {
	var answer interface{ SQLState() string }
	if errors.As(err, &answer) {
		return answer.SQLState()
	}
	return ""
}

// schemaGone reports whether the store lacks something that migration made, as
// after a restore from backup.
func schemaGone(err error) bool {
	const noSchema, noTable, noColumn, noFunction = "3F000", "42P01", "42703", "42883"
	state := sqlState(err)
	return state == noSchema || state == noTable || state == noColumn || state == noFunction
}

// misconfigured reports whether a server answered and refused us in a way that
// only other settings can mend.
func misconfigured(err error) bool {
	for _, refusal := range []error{
		kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState,
		kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.InvalidTopicException, kerr.InvalidSessionTimeout,
	} {
		if errors.Is(err, refusal) {
			return true
		}
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return true // a TLS alert, as for a client certificate that is missing
	}
	const badLogin, badPassword, noPrivilege = "28000", "28P01", "42501"
	if state := sqlState(err); state == badLogin || state == badPassword || state == noPrivilege {
		return true
	}
	return errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError))
}
