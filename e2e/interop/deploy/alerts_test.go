//go:build interop

package deploy_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

func promtool(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(filepath.Join(testenv.Tool(t, "prometheus"), "bin", "promtool"), args...)
	cmd.Dir = filepath.Join(testenv.Root(t), "deploy", "prometheus")
	return cmd
}

func TestAlerts(t *testing.T) {
	t.Parallel()
	output(t, promtool(t, "check", "rules", "alerts.yml"))
	output(t, promtool(t, "test", "rules", "alerts_test.yml"))

	tests, manual := read(t, "deploy/prometheus/alerts_test.yml"), read(t, "docs/reference/alerts.md")
	alerts := regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(read(t, "deploy/prometheus/alerts.yml"), -1)
	for _, alert := range alerts {
		name := alert[1]
		if !regexp.MustCompile(`alertname: ` + name + `\s+eval_time: \w+\s+exp_alerts:`).MatchString(tests) {
			t.Errorf("no test sees %s fire", name)
		}
		if !strings.Contains(tests, "{ alertname: "+name+", ") {
			t.Errorf("no test sees %s stay quiet", name)
		}
		if !strings.Contains(manual, "### "+name+"\n") {
			t.Errorf("docs/reference/alerts.md does not say what to do about %s", name)
		}
	}
	if described := strings.Count(manual, "### Headwater"); described != len(alerts) {
		t.Errorf("docs/reference/alerts.md describes %d alerts, and there are %d", described, len(alerts))
	}
}
