//go:build interop

package trino

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

// A server is one Trino process on loopback.
type server struct {
	t   *testing.T
	url string
}

// startTrino takes further files of its etc folder. It loads three plugins, and
// favours a quick start over peak speed.
func startTrino(t *testing.T, etc map[string]string) *server {
	tool, dir, address := testenv.Tool(t, "trino"), t.TempDir(), testenv.FreeAddress(t)
	home := filepath.Join(tool, "opt", "trino-server")
	host, port, _ := net.SplitHostPort(address)
	etc["config.properties"] = strings.Join([]string{
		"node.environment=test", "node.internal-address=" + host, "node.bind-ip=" + host, "http-server.http.port=" + port,
		"discovery.uri=http://" + address, "http-server.log.enabled=false", "plugin.dir=plugin", "task.concurrency=1",
	}, "\n")
	failures := []error{os.MkdirAll(filepath.Join(dir, "etc", "catalog"), 0o700), os.Mkdir(filepath.Join(dir, "plugin"), 0o700)}
	for name, text := range etc {
		failures = append(failures, os.WriteFile(filepath.Join(dir, "etc", name), []byte(text), 0o600))
	}
	for _, plugin := range []string{"http-event-listener", "memory", "postgresql"} {
		failures = append(failures, os.Symlink(filepath.Join(home, "plugin", plugin), filepath.Join(dir, "plugin", plugin)))
	}
	if err := errors.Join(failures...); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(filepath.Join(tool, "bin", "java"),
		"-Xms512m", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xverify:none",
		"-Djdk.attach.allowAttachSelf=true", "-Djava.io.tmpdir="+dir, "-Dconfig=etc/config.properties",
		"-cp", filepath.Join(home, "lib", "*"), "io.trino.server.TrinoServer")
	cmd.Dir = dir
	process, s := testenv.StartCommand(t, cmd), &server{t, "http://" + address}
	process.Await(func() error {
		if !strings.Contains(process.Stderr(), "SERVER STARTED") {
			return errors.New("the server has not started")
		}
		return nil
	})
	// A catalog has no node until the server has announced itself.
	process.Await(func() error { return s.try("CREATE TABLE IF NOT EXISTS ready AS SELECT 1 AS one") })
	return s
}

func (s *server) run(statements ...string) {
	s.t.Helper()
	for _, sql := range statements {
		if err := s.try(sql); err != nil {
			s.t.Fatalf("%s: %v", sql, err)
		}
	}
}

// try follows Trino's client protocol: it asks for the next page until there is none.
func (s *server) try(sql string) error {
	request, _ := http.NewRequest(http.MethodPost, s.url+"/v1/statement", strings.NewReader(sql))
	for name, value := range map[string]string{"User": "ann", "Source": "board", "Catalog": "lake", "Schema": "default"} {
		request.Header.Set("X-Trino-"+name, value)
	}
	for {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		var page struct {
			NextURI string
			Error   *struct{ Message string }
		}
		switch err := errors.Join(json.NewDecoder(response.Body).Decode(&page), response.Body.Close()); {
		case err != nil:
			return fmt.Errorf("status %d: %w", response.StatusCode, err)
		case page.Error != nil:
			return errors.New(page.Error.Message)
		case page.NextURI == "":
			return nil
		}
		request, _ = http.NewRequest(http.MethodGet, page.NextURI, nil)
	}
}
