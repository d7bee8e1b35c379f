// Package httpguard decides who may use Headwater's HTTP routes.
package httpguard

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"strings"
)

// Options say where a server listens and what it asks of callers.
type Options struct {
	// Listen is the server's address, as host:port.
	Listen string
	// Token, if set, must come with every request as a bearer token.
	Token string
	// Open admits callers without a token off loopback too, for a server whose
	// operator has put something else in front of it.
	Open bool
}

// Loopback reports whether only this machine can reach address, which is a host
// with or without a port. An empty host means every interface.
func Loopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

// Protect passes a request on to next only if its caller is admitted.
//
//  1. With a token, the token alone decides. A browser never adds one by itself.
//  2. Without one, the server must listen on loopback, or be Open.
//  3. A web page can make a browser call loopback. So the Host header must name
//     loopback, which stops DNS rebinding, and no other site may send a request
//     that changes anything.
func Protect(next http.Handler, options Options) http.Handler {
	local := Loopback(options.Listen)
	crossSite := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case options.Token != "" && bears(r, options.Token):
			next.ServeHTTP(w, r)
		case options.Token != "":
			w.Header().Set("WWW-Authenticate", `Bearer realm="headwater"`)
			Refuse(w, http.StatusUnauthorized, "send this server's token in the header Authorization: Bearer")
		case !local && !options.Open:
			Refuse(w, http.StatusForbidden, "this server listens beyond loopback and has no token: restart it with HEADWATER_TOKEN set")
		case local && !options.Open && !Loopback(r.Host):
			Refuse(w, http.StatusForbidden, "without a token, this server answers only to localhost and loopback addresses")
		case crossSite.Check(r) != nil:
			Refuse(w, http.StatusForbidden, "a page of another site may not send this request")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// bears compares digests, so that the time taken gives away not even a length.
func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(strings.TrimSpace(token)))
	return strings.EqualFold(scheme, "Bearer") && strings.TrimSpace(given) != "" && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// Refuse answers with status and the body {"error": reason}.
func Refuse(w http.ResponseWriter, status int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": reason}) // fails only if the caller has gone
}
