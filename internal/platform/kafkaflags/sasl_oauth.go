package kafkaflags

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"headwater/internal/platform/cli"
)

const (
	// credentialsTimeout bounds one request for a token or for keys.
	credentialsTimeout = 10 * time.Second
	// tokenMargin is how long a token must still last. A broker ends the session with its token.
	tokenMargin = time.Minute
)

// oauthMechanism gets tokens by the client credentials grant. With no URL for that,
// the password is the token, which something else keeps fresh.
func (f *saslFlags) oauthMechanism() (sasl.Mechanism, error) {
	if err := f.checkPassword(); err != nil {
		return nil, err
	}
	extensions := map[string]string{}
	for _, pair := range tidy(strings.Split(f.extensions, ",")) {
		key, value, _ := strings.Cut(pair, "=")
		if key == "" || value == "" {
			return nil, cli.Usagef("--sasl-extensions takes KEY=VALUE pairs with commas between them")
		}
		extensions[key] = value
	}
	currentToken := f.currentPassword
	if f.tokenURL != "" || f.user != "" || f.scope != "" {
		if err := f.checkClient(); err != nil {
			return nil, err
		}
		tokens := oauth2.ReuseTokenSourceWithExpiry(nil, tokenIssuer{f}, tokenMargin)
		currentToken = func() (string, error) {
			token, err := tokens.Token()
			if err != nil {
				return "", err
			}
			return token.AccessToken, nil
		}
	}
	return bearer{oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := currentToken()
		return oauth.Auth{Token: token, Extensions: extensions}, err
	})}, nil
}

func (f *saslFlags) checkClient() error {
	if f.tokenURL == "" || f.user == "" {
		return cli.Usagef("an OAuth client needs both --sasl-token-url and its ID in --sasl-user")
	}
	if u, err := url.Parse(f.tokenURL); err == nil && u.Host != "" {
		address, _ := netip.ParseAddr(u.Hostname())
		if u.Scheme == "https" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost") {
			return nil
		}
	}
	return cli.Usagef("--sasl-token-url must start with https://, since the client's secret is sent there")
}

type tokenIssuer struct{ *saslFlags }

// Token asks for a new token, with the secret as it is now.
func (i tokenIssuer) Token() (*oauth2.Token, error) {
	secret, err := i.currentPassword()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), credentialsTimeout)
	defer cancel()
	client := clientcredentials.Config{
		ClientID: i.user, ClientSecret: secret, TokenURL: i.tokenURL, Scopes: strings.Fields(i.scope),
	}
	token, err := client.Token(ctx)
	if answer, answered := errors.AsType[*oauth2.RetrieveError](err); answered {
		// Its own message has the whole answer, which may repeat the request.
		err = errors.New(cmp.Or(answer.ErrorCode, answer.Response.Status))
		if status := answer.Response.StatusCode; status == http.StatusBadRequest || status == http.StatusUnauthorized {
			err = fmt.Errorf("%w: %w", err, kerr.SaslAuthenticationFailed)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("get a token from --sasl-token-url: %w", err)
	}
	if token.Expiry.IsZero() { // or else it would be kept for ever
		token.Expiry = time.Now()
	}
	return token, nil
}

// bearer reports a refused token as every other refused login. A broker refuses one
// with a challenge, of which the client makes an error that looks as if it might pass.
type bearer struct{ sasl.Mechanism }

func (b bearer) Authenticate(ctx context.Context, host string) (sasl.Session, []byte, error) {
	_, greeting, err := b.Mechanism.Authenticate(ctx, host)
	return b, greeting, err
}

func (bearer) Challenge(answer []byte) (done bool, reply []byte, err error) {
	if len(answer) > 0 {
		return false, nil, fmt.Errorf("the broker refused the token with %.200s: %w", answer, kerr.SaslAuthenticationFailed)
	}
	return true, nil, nil
}
