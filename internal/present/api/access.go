package api

import (
	"context"
	"crypto/sha256"
	"maps"
	"net/http"
	"slices"
	"strings"

	"headwater/internal/platform/httpguard"
)

// access decides who is admitted, and which tenant they read. Nothing in a
// request but its token has a say in the tenant.
type access struct {
	guard  httpguard.Options
	tenant string
	// tokens maps each token to its tenant.
	tokens map[string]string
}

type tenantKey struct{}

func newAccess(options Options) access {
	tokens := map[string]string{}
	maps.Copy(tokens, options.Tokens)
	if options.Guard.Token != "" {
		tokens[options.Guard.Token] = options.Tenant
	}
	// To httpguard, the empty token means that none is needed.
	delete(tokens, "")
	return access{guard: options.Guard, tenant: options.Tenant, tokens: tokens}
}

// private guards a route that gives out lineage or metrics.
func (a access) private(next http.Handler) http.Handler {
	if len(a.tokens) == 0 {
		return httpguard.Protect(withTenant(next, a.tenant), a.guard)
	}
	// Keyed by digest, so that a lookup's time says nothing of the tokens.
	guards := map[[sha256.Size]byte]http.Handler{}
	var refuse http.Handler
	for token, tenant := range a.tokens {
		guard := httpguard.Protect(withTenant(next, tenant), httpguard.Options{Listen: a.guard.Listen, Token: token})
		guards[digest(token)] = guard
		refuse = guard // any guard turns away a token that is not its own
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		guard, known := guards[digest(token)]
		if !known {
			guard = refuse
		}
		guard.ServeHTTP(w, r)
	})
}

// public guards a route that holds no lineage. It needs no token, since a
// browser must load the page before the page can ask for one.
func (a access) public(next http.Handler) http.Handler {
	if len(a.tokens) > 0 {
		return next
	}
	return httpguard.Protect(next, a.guard)
}

// anyTenant returns a tenant that this server is meant to be able to read.
func (a access) anyTenant() string {
	if len(a.tokens) == 0 {
		return a.tenant
	}
	return slices.Min(slices.Collect(maps.Values(a.tokens)))
}

func digest(token string) [sha256.Size]byte { return sha256.Sum256([]byte(strings.TrimSpace(token))) }

func withTenant(next http.Handler, tenant string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), tenantKey{}, tenant)))
	})
}

func tenantOf(ctx context.Context) string {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	return tenant
}
