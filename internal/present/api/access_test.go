package api

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/jackc/pgx/v5"

	"headwater/internal/answer"
	"headwater/internal/platform/httpguard"
	"headwater/internal/testing/testenv"
	"headwater/pgstore"
)

func testLoopback(t *testing.T, c client) {
	equal(t, "the server's tenant", get[pgstore.Survey](c, "overview", http.StatusOK).Objects, 2)
	equal(t, "/readyz", c.do(http.MethodGet, "/readyz").Code, http.StatusOK)
	c.host = "rebound.example"
	for _, path := range []string{"/", "/metrics", "/api/openapi.json", apiPrefix + "overview"} {
		equal(t, path+" under another Host", c.do(http.MethodGet, path).Code, http.StatusForbidden)
	}
}

func testTokens(t *testing.T, c client) {
	c.host = "lineage.example"
	for _, c.token = range []string{"", " ", "wrong", "firstsecond"} {
		for route := range routes {
			get[problem](c, route, http.StatusUnauthorized)
		}
		equal(t, "/metrics", c.do(http.MethodGet, "/metrics").Code, http.StatusUnauthorized)
	}
	c.token = ""
	equal(t, "another scheme", c.do(http.MethodGet, apiPrefix+"overview", "Authorization", "Basic first").Code, http.StatusUnauthorized)
	for _, path := range []string{"/", "/explorer.js", "/api/openapi.json", "/healthz", "/readyz"} {
		equal(t, path+" without a token", c.do(http.MethodGet, path).Code, http.StatusOK)
	}

	// Tenants alternate on one pooled connection, which must not remember them.
	for range 2 {
		c.token = "second"
		get[answer.Picture](c, "graph?name=acme.secrets", http.StatusOK)
		get[problem](c, "graph?name=raw.orders", http.StatusNotFound)
		equal(t, "search in another tenant", len(get[answer.Matches](c, "search?q=orders", http.StatusOK).Matches), 0)
		c.token = "first"
		get[answer.Picture](c, "graph?name=raw.orders", http.StatusOK)
		if why := get[problem](c, "graph?name=acme.secret", http.StatusNotFound); strings.Contains(why.Hint, "secrets") {
			t.Errorf("a hint names another tenant's table: %s", why.Hint)
		}
	}
}

// testGrantedRole serves as a role that may read one tenant, and no table.
func testGrantedRole(t *testing.T, database string) {
	owner, err := pgx.Connect(t.Context(), database)
	must(t, err)
	defer owner.Close(t.Context())
	role := "reader_of_" + owner.Config().Database
	_, err = owner.Exec(t.Context(), "CREATE ROLE "+role+" LOGIN PASSWORD 'reader'")
	must(t, err)
	store, err := pgstore.Open(t.Context(), database)
	must(t, err)
	defer store.Close()
	must(t, store.Grant(t.Context(), role, "acme"))
	address, err := url.Parse(database)
	must(t, err)
	address.User = url.UserPassword(role, "reader")

	c := newClient(t, address.String(), Options{Tokens: map[string]string{"granted": "acme", "ungranted": "default"}})
	for _, route := range []string{"search?q=x", "object?name=report", "trace?name=report.x&direction=upstream",
		"edge?source=secrets&target=report", "graph?name=report.x&indirect=true", "overview"} {
		c.token = "granted"
		get[any](c, route, http.StatusOK)
		c.token = "ungranted"
		equal(t, route, get[problem](c, route, http.StatusForbidden).Code, "forbidden")
	}
}

func TestOffLoopbackNobodyGetsInWithoutAToken(t *testing.T) {
	c := newClient(t, testenv.Database(t), Options{Guard: httpguard.Options{Listen: ":8080"}})
	get[problem](c, "overview", http.StatusForbidden)
}

func TestParseTokensReadsAFileHoweverItWasSaved(t *testing.T) {
	const clean = "# readers\nabc acme\n\nd#f  Café Ltd\n"
	wide := func(high, low int) string {
		var file []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
			file = append(file, byte(unit>>high), byte(unit>>low))
		}
		return string(file)
	}
	for _, file := range []string{clean, "\ufeff" + clean, strings.TrimSpace(clean), wide(8, 0), wide(0, 8),
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, "\n", " \n\t")} {
		if got, err := ParseTokens(strings.NewReader(file)); !maps.Equal(got, map[string]string{"abc": "acme", "d#f": "Café Ltd"}) {
			t.Errorf("%q gave %q, %v", file, got, err)
		}
	}
	for file, want := range map[string]string{
		"# none\n":             "no token",
		"s3cret\n":             "line 1: expected a token, a space and a tenant",
		"s3cret a\n\ns3cret b": "line 3: the token is already on line 1",
		"s3creté a":            "ASCII",
		"s3cret caf\xe9":       "UTF-8",
	} {
		if _, err := ParseTokens(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q gave %v, want %q and no token", file, err, want)
		}
	}
}
