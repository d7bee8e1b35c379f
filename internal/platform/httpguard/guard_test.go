package httpguard

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestProtect(t *testing.T) {
	local, wide := Options{Listen: "127.0.0.1:80"}, Options{Listen: ":80"}
	locked, open := Options{Listen: ":80", Token: "s3cret\n"}, Options{Listen: ":80", Open: true}
	for _, c := range []struct {
		name                        string
		options                     Options
		method, host, header, value string
		want                        int
	}{
		{"local client", local, "POST", "127.0.0.1:80", "", "", 204},
		{"localhost", local, "POST", "LocalHost", "", "", 204},
		{"IPv6 loopback", local, "GET", "[::1]:80", "", "", 204},
		{"own page", local, "POST", "localhost:80", "Origin", "http://localhost:80", 204},
		{"link from another site", local, "GET", "localhost", "Sec-Fetch-Site", "cross-site", 204},
		{"foreign host", local, "GET", "other.example", "", "", 403},
		{"host that starts like loopback", local, "GET", "127.0.0.1.example", "", "", 403},
		{"cross-site post", local, "POST", "localhost", "Sec-Fetch-Site", "cross-site", 403},
		{"post from another port", local, "POST", "localhost:80", "Origin", "http://localhost:81", 403},
		{"off loopback without a token", wide, "POST", "localhost", "", "", 403},
		{"right token", locked, "POST", "lineage.example", "Authorization", "bearer s3cret", 204},
		{"wrong token", locked, "POST", "localhost", "Authorization", "Bearer s3cre", 401},
		{"wrong scheme", locked, "POST", "localhost", "Authorization", "Basic s3cret", 401},
		{"missing token", locked, "GET", "localhost", "", "", 401},
		{"blank token", Options{Token: " "}, "GET", "localhost", "Authorization", "Bearer ", 401},
		{"open", open, "GET", "lineage.example", "", "", 204},
		{"open, cross-site post", open, "POST", "lineage.example", "Sec-Fetch-Site", "cross-site", 403},
	} {
		t.Run(c.name, func(t *testing.T) {
			request := httptest.NewRequest(c.method, "/", nil)
			request.Host = c.host
			if c.header != "" {
				request.Header.Set(c.header, c.value)
			}
			answer := httptest.NewRecorder()
			next := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
			Protect(next, c.options).ServeHTTP(answer, request)
			if answer.Code != c.want {
				t.Errorf("status %d, want %d: %s", answer.Code, c.want, answer.Body)
			}
		})
	}
}
