//go:build interop

// Package security tests every way of logging in to Apache Kafka.
package security

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"headwater/e2e/internal/stack"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// token returns an unsigned JWT that expires after the given time.
func token(lifetime time.Duration) string {
	part := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"sub":"headwater","exp":%d}`, time.Now().Add(lifetime).Unix())
	return part([]byte(`{"alg":"none"}`)) + "." + part(claims) + "."
}

// startIssuer returns the URL of a token endpoint that knows one client.
func startIssuer(t *testing.T, id, secret string) string {
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		givenID, givenSecret, _ := r.BasicAuth()
		if givenID != id || givenSecret != secret || r.FormValue("scope") != "kafka" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, r.Form.Encode())
			return
		}
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"bearer","expires_in":3600}`, token(time.Hour))
	}))
	t.Cleanup(issuer.Close)
	return issuer.URL
}

func TestLogins(t *testing.T) {
	kafka := testenv.StartKafka(t, testenv.KafkaOptions{Secure: true})
	security := kafka.Security
	const wrongPassword = "not-the-password"
	passwordFile := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(passwordFile, []byte("\uFEFF"+security.Password+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	trust := "--tls-ca-file=" + security.CAFile
	login := func(mechanism string, more ...string) []string {
		return append(more, "--sasl-mechanism="+mechanism, "--sasl-user="+security.User)
	}
	checkSecrets := func(t *testing.T, output string) {
		if strings.Contains(output, security.Password) || strings.Contains(output, wrongPassword) {
			t.Errorf("a password is in:\n%s", output)
		}
	}
	tokenURL := "--sasl-token-url=" + startIssuer(t, security.User, security.Password)
	databaseURL := testenv.Database(t)

	for n, c := range []struct {
		name, broker, password string
		flags                  []string
		// refusal is empty where the login must succeed.
		refusal string
	}{
		{name: "TLS", broker: security.TLS, flags: []string{trust}},
		{name: "mutual TLS", broker: security.MutualTLS, flags: []string{trust, "--tls-cert-file=" + security.CertFile, "--tls-key-file=" + security.KeyFile}},
		{name: "PLAIN", broker: security.SASL, password: security.Password, flags: login("PLAIN", trust)},
		{name: "SCRAM-SHA-256 without TLS", broker: security.SASLPlaintext, password: security.Password, flags: login("scram-sha-256")},
		{name: "SCRAM-SHA-512 from a file", broker: security.SASL, flags: login("SCRAM-SHA-512", trust, "--sasl-password-file="+passwordFile)},
		{name: "OAUTHBEARER as a client", broker: security.SASL, password: security.Password,
			flags: login("OAUTHBEARER", trust, tokenURL, "--sasl-scope=kafka", "--sasl-extensions=pool=p1")},
		{name: "OAUTHBEARER with a token", broker: security.SASL, password: token(time.Hour),
			flags: []string{trust, "--sasl-mechanism=OAUTHBEARER"}},

		{name: "expired token", broker: security.SASL, password: token(-time.Hour),
			flags: []string{trust, "--sasl-mechanism=OAUTHBEARER"}, refusal: "invalid_token"},
		{name: "wrong client secret", broker: security.SASL, password: wrongPassword,
			flags: login("OAUTHBEARER", trust, tokenURL), refusal: "invalid_client"},
		{name: "wrong SCRAM password", broker: security.SASL, password: wrongPassword, flags: login("SCRAM-SHA-512", trust), refusal: "SASL_AUTHENTICATION_FAILED"},
		{name: "wrong PLAIN password", broker: security.SASL, password: wrongPassword, flags: login("PLAIN", trust), refusal: "SASL_AUTHENTICATION_FAILED"},
		{name: "unknown authority", broker: security.TLS, flags: []string{"--tls"}, refusal: "unknown authority"},
		{name: "another server's name", broker: security.TLS, flags: []string{trust, "--tls-server-name=other.invalid"}, refusal: "other.invalid"},
		{name: "no client certificate", broker: security.MutualTLS, flags: []string{trust}, refusal: "certificate"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &stack.Stack{T: t, Brokers: []string{c.broker}, Topic: kafka.Topic(t, 1), DatabaseURL: databaseURL}
			s.MoreEnv = []string{"HEADWATER_SASL_PASSWORD=" + c.password, "HEADWATER_LOG_LEVEL=debug"}
			publish := append([]string{"publish", "--wait", s.File(workload.Copy(n))}, c.flags...)
			if c.refusal != "" {
				for _, args := range [][]string{publish, append([]string{"run"}, c.flags...)} {
					result := s.Ingest(args...)
					if result.Code != 1 || !strings.Contains(result.Stderr, c.refusal) {
						t.Errorf("ingest %s exited with %d, want 1 and %q:\n%s", args[0], result.Code, c.refusal, result.Stderr)
					}
					checkSecrets(t, result.Stderr)
				}
				return
			}
			consumer := s.StartConsumer(c.flags...)
			published := s.MustIngest(publish...)
			if pair := fmt.Sprintf("s%d.v -> t%[1]d.v", n); !slices.Contains(s.Pairs(), pair) {
				t.Errorf("the store lacks %s", pair)
			}
			consumer.Stop()
			checkSecrets(t, published.Stderr+consumer.Stderr())
		})
	}
}
