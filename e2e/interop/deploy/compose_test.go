//go:build interop

// Package deploy_test checks docker-compose.yml, the Dockerfile and deploy/ as
// far as that is possible without a container engine or Grafana.
package deploy_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
	check(t, err)
	return string(text)
}

func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return stdout
}

type service struct {
	Command     []string
	Environment map[string]string
	Healthcheck struct{ Test []string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes []struct{ Type, Source string }
	Configs []struct{ Mode any }
}

type project struct {
	Services map[string]service
	Configs  map[string]struct{ Content string }
}

// compose returns what `docker compose config` makes of the file, with no variable set.
func compose(t *testing.T) (p project) {
	t.Helper()
	cmd := exec.Command(filepath.Join(testenv.Tool(t, "compose"), "bin", "docker-compose"), "--env-file", os.DevNull, "config", "--format", "json")
	cmd.Dir, cmd.Env = testenv.Root(t), []string{"HOME=" + t.TempDir()}
	check(t, json.Unmarshal(output(t, cmd), &p))
	return p
}

func TestCompose(t *testing.T) {
	t.Parallel()
	services := compose(t).Services
	for name, keepsData := range map[string]bool{
		"kafka": true, "postgres": true, "prometheus": true, "grafana": true, "ingest": false, "query": false,
	} {
		s := services[name]
		if len(s.Healthcheck.Test) == 0 {
			t.Errorf("%s is missing, or has no health check", name)
		}
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes a port on %q", name, port.HostIP)
			}
		}
		hasVolume := false
		for _, volume := range s.Volumes {
			if volume.Type == "volume" {
				hasVolume = true
			} else if _, err := os.Stat(volume.Source); err != nil {
				t.Errorf("%s mounts what is not there: %v", name, err)
			}
		}
		if hasVolume != keepsData {
			t.Errorf("%s has a volume: %t, want %t", name, hasVolume, keepsData)
		}
	}
}

func TestDockerfileHasTheModulesGo(t *testing.T) {
	version := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(read(t, "go.mod"))[1]
	if want := "FROM golang:" + version + "-"; !strings.Contains(read(t, "Dockerfile"), want) {
		t.Errorf("the Dockerfile lacks %q", want)
	}
}

func TestPrometheusCanReadItsToken(t *testing.T) {
	t.Parallel()
	configs := compose(t).Services["prometheus"].Configs
	// Compose prints a mode as a number or in octal, by its version.
	if len(configs) != 1 || configs[0].Mode != float64(0o444) && configs[0].Mode != "0444" {
		t.Errorf("got %+v, want the mode 0444", configs)
	}
}
