package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/internal/testing/testenv"
	"headwater/pgstore"
)

func TestTimeoutAnswersAndEndsTheQuery(t *testing.T) {
	database := testenv.Database(t)
	store, err := pgstore.Open(t.Context(), database)
	must(t, err)
	defer store.Close()
	must(t, store.Migrate(t.Context()))
	blocker, err := pgx.Connect(t.Context(), database)
	must(t, err)
	defer blocker.Close(t.Context())
	_, err = blocker.Exec(t.Context(), `BEGIN; LOCK lineage.objects`)
	must(t, err)

	c := newClient(t, database, Options{Timeout: 300 * time.Millisecond})
	equal(t, "error", get[problem](c, "search?q=x", http.StatusGatewayTimeout).Error, "the database gave no answer within 300ms")
	testenv.Eventually(t, func() error {
		var waiting int
		must(t, blocker.QueryRow(t.Context(), `SELECT count(*) FROM pg_locks WHERE NOT granted`).Scan(&waiting))
		if waiting > 0 {
			return fmt.Errorf("%d queries still wait", waiting)
		}
		return nil
	})
}

func TestDatabaseThatCannotBeRead(t *testing.T) {
	address := testenv.FreeAddress(t)
	for code, database := range map[string]string{"not_migrated": testenv.Database(t), "unavailable": "postgres://reader:s3cret@" + address + "/lineage"} {
		c := newClient(t, database, Options{})
		why := get[problem](c, "search?q=x", http.StatusServiceUnavailable)
		equal(t, "code", why.Code, code)
		if text := fmt.Sprint(why); strings.Contains(text, address) || strings.Contains(text, "s3cret") {
			t.Errorf("the caller learns of the database: %s", text)
		}
		equal(t, "/healthz", c.do(http.MethodGet, "/healthz").Code, http.StatusOK)
		equal(t, "/readyz", c.do(http.MethodGet, "/readyz").Code, http.StatusServiceUnavailable)
	}
}

func TestPageFiles(t *testing.T) {
	c := newClient(t, testenv.Database(t), Options{})
	for path, kind := range map[string]string{"/?name=a": "text/html", "/explorer.js": "javascript", "/layout.js": "javascript", "/explorer.css": "text/css", "/licenses.txt": "text/plain"} {
		header := c.do(http.MethodGet, path).Header()
		if !strings.Contains(header.Get("Content-Type"), kind) || !strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s has the headers %v", path, header)
		}
		equal(t, path+" unchanged", c.do(http.MethodGet, path, "If-None-Match", header.Get("ETag")).Code, http.StatusNotModified)
	}
	equal(t, "encoding", c.do(http.MethodGet, "/explorer.js", "Accept-Encoding", "gzip").Header().Get("Content-Encoding"), "gzip")
	equal(t, "a file that is not there", c.do(http.MethodGet, "/embed.go").Code, http.StatusNotFound)
}
