//go:build interop

package deploy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

// startPrometheus runs deploy/prometheus with the pipeline's addresses, and
// returns its URL.
func startPrometheus(t *testing.T, p *pipeline) string {
	t.Helper()
	config := read(t, "deploy/prometheus/prometheus.yml")
	job := func(name, targets string) string {
		return "headwater-" + name + "\n    static_configs:\n      - targets: [" + targets + "]"
	}
	for from, to := range map[string]string{
		`"` + p.composed["ingest"] + `"`: `"` + p.addresses["ingest"] + `"`,
		`"` + p.composed["query"] + `"`:  `"` + p.addresses["query"] + `"`,
		job("capture", ""):               job("capture", `"`+p.addresses["capture"]+`"`),
		job("scan", ""):                  job("scan", `"`+p.addresses["scan"]+`"`),
		"interval: 15s":                  "interval: 1s",
	} {
		if !strings.Contains(config, from) {
			t.Fatalf("prometheus.yml lacks %s", from)
		}
		config = strings.ReplaceAll(config, from, to)
	}
	dir := t.TempDir()
	for name, text := range map[string]string{"prometheus.yml": config, "alerts.yml": read(t, "deploy/prometheus/alerts.yml"), "token": p.token} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	output(t, promtool(t, "check", "config", filepath.Join(dir, "prometheus.yml")))

	address := testenv.FreeAddress(t)
	testenv.Start(t, nil, filepath.Join(testenv.Tool(t, "prometheus"), "bin", "prometheus"),
		"--config.file", filepath.Join(dir, "prometheus.yml"), "--storage.tsdb.path", filepath.Join(dir, "data"),
		"--web.listen-address", address).AwaitOutput("Server is ready")
	return "http://" + address
}

// ask returns the labels of each series that has a finite value.
func ask(prometheus, query string) ([]map[string]string, error) {
	body, err := testenv.Fetch(prometheus+"/api/v1/query?query="+url.QueryEscape(query), "", "")
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any
			}
		}
	}
	err = json.Unmarshal([]byte(body), &answer)
	var series []map[string]string
	for _, result := range answer.Data.Result {
		if !slices.Contains([]any{"NaN", "+Inf", "-Inf"}, result.Value[1]) {
			series = append(series, result.Metric)
		}
	}
	return series, err
}

// A need is a query that must return data, and a legend whose labels it must have.
type need struct{ Expr, LegendFormat string }

func (n need) unmet(prometheus string) error {
	series, err := ask(prometheus, n.Expr)
	if err != nil || len(series) == 0 {
		return errors.Join(fmt.Errorf("no data for %s", n.Expr), err)
	}
	for _, label := range regexp.MustCompile(`{{(\w+)}}`).FindAllStringSubmatch(n.LegendFormat, -1) {
		if series[0][label[1]] == "" {
			return fmt.Errorf("%s lacks the label %s of its legend", n.Expr, label[1])
		}
	}
	return nil
}

func dashboardNeeds(t *testing.T) (needs []need) {
	t.Helper()
	var dashboard struct {
		Templating struct {
			List []struct{ Name, AllValue string }
		}
		Panels []struct {
			Type, Title string
			Targets     []need
		}
	}
	check(t, json.Unmarshal([]byte(read(t, "deploy/grafana/dashboards/headwater.json")), &dashboard))
	values := []string{"$__rate_interval", "1m"}
	for _, variable := range dashboard.Templating.List {
		values = append(values, "$"+variable.Name, variable.AllValue)
	}
	for _, panel := range dashboard.Panels {
		if panel.Type != "row" && len(panel.Targets) == 0 {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			needs = append(needs, need{strings.NewReplacer(values...).Replace(target.Expr), target.LegendFormat})
		}
	}
	return needs
}

// alertNeeds are the series that the rules read. Their unit tests make up their
// own, and so cannot notice a metric or a label that was renamed.
func alertNeeds(t *testing.T) (needs []need) {
	t.Helper()
	for _, selector := range regexp.MustCompile(`\b(headwater[_:]|process_)\w+({[^}]*})?`).FindAllString(read(t, "deploy/prometheus/alerts.yml"), -1) {
		// No request of this test fails with a server error.
		needs = append(needs, need{Expr: strings.ReplaceAll(selector, `"5.."`, `"2.."`)})
	}
	return needs
}

func TestPrometheusSeesALoadedPipeline(t *testing.T) {
	t.Parallel()
	p := startPipeline(t, compose(t))
	prometheus := startPrometheus(t, p)

	panels, rules := dashboardNeeds(t), alertNeeds(t)
	needs := slices.Concat(panels, rules, []need{
		{Expr: "sum(up) == 4"},
		{Expr: `ALERTS{alertname="HeadwaterDeadLetters", alertstate="firing"}`},
		{Expr: `rate(headwater_capture_events_total{kind="statement"}[1m]) > 0`},
	})
	testenv.Eventually(t, func() error {
		p.work(t)
		var unmet []error
		needs = slices.DeleteFunc(needs, func(n need) bool {
			err := n.unmet(prometheus)
			unmet = append(unmet, err)
			return err == nil
		})
		return errors.Join(unmet...)
	})
	t.Logf("%d dashboard queries and %d selectors of rules returned data", len(panels), len(rules))

	firing, err := ask(prometheus, `ALERTS{alertstate="firing", alertname!="HeadwaterDeadLetters"}`)
	if err != nil || len(firing) > 0 {
		t.Errorf("a healthy pipeline raises %v, %v", firing, err)
	}
	for name, address := range p.addresses {
		metrics, err := testenv.Fetch("http://"+address+"/metrics", p.token, "")
		check(t, err)
		lint := promtool(t, "check", "metrics")
		lint.Stdin = strings.NewReader(metrics)
		if complaints, err := lint.CombinedOutput(); err != nil {
			t.Errorf("the metrics of %s: %v\n%s", name, err, complaints)
		}
	}
}
