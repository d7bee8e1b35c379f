//go:build !interop

package safety_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"headwater/internal/testing/testenv"
)

func TestStalledBodiesStarveNobody(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.consumer.AwaitStatus("/readyz", http.StatusOK)
	for i := range 200 {
		connection, err := net.Dial("tcp", strings.TrimPrefix(s.consumer.URL, "http://"))
		must(t, err)
		defer connection.Close()
		// The server asks for the body once it is ready to read it. It gives a stalled one up after 30 seconds.
		fmt.Fprint(connection, "POST /api/v1/lineage HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 100\r\n\r\n")
		must(t, connection.SetDeadline(time.Now().Add(20*time.Second)))
		if _, err := connection.Read(make([]byte, 1)); err != nil {
			t.Fatalf("a request waits behind %d stalled ones: %v", i, err)
		}
	}
	_, err := testenv.Fetch(s.consumer.URL+"/api/v1/lineage", "", run("load", "08:00", table("db.a"), table("db.b")))
	must(t, err)
	s.settle()
	wantLines(t, s.Pairs(), "db.a.x -> db.b.x")
}

// A move to another disk removes the folder, and so the store's files. The broker goes on taking records.
func TestPublishEndsWhenTheStackIsGone(t *testing.T) {
	dir := filepath.Join(testenv.SharedDir(t), "stack")
	s := startDev(t, "", dir)
	defer s.consumer.Stop()
	must(t, os.RemoveAll(dir))
	publisher := testenv.Start(t, s.Env(), s.Program("ingest"), "publish", "--wait", s.File([]byte(rebuild("2026-09-01", "a", ""))))
	t.Parallel() // only now, so that the others run while it waits
	select {
	case <-publisher.Done():
	case <-time.After(testenv.Patience):
		t.Fatalf("publish is still running after %s", testenv.Patience)
	}
	if code := publisher.Wait(); code != 1 || !strings.Contains(publisher.Stderr(), "Give --timeout to wait longer") {
		t.Errorf("publish exited with %d", code)
	}
}
