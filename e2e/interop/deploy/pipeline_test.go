//go:build interop

package deploy_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"headwater/e2e/internal/stack"
	"headwater/internal/pg/pgserver"
	"headwater/internal/source/capture"
	"headwater/internal/testing/testenv"
	"headwater/internal/testing/workload"
)

// A pipeline is Compose's ingest and query, run as plain processes, a capture and a scan.
type pipeline struct {
	*stack.Stack
	token  string
	jobURL string
	// addresses are those of ingest, query, capture and scan.
	addresses map[string]string
	// composed are the addresses that ingest and query have under Compose.
	composed map[string]string
	rounds   int
}

func startPipeline(t *testing.T, project project) *pipeline {
	t.Helper()
	settings := capture.ServerSettings()
	settings["shared_preload_libraries"] = "pg_stat_statements"
	server := testenv.Postgres(t, pgserver.PostgresOptions{Settings: settings})
	testenv.Rows(t, server.URL(), "CREATE ROLE etl LOGIN PASSWORD 'etl'")
	testenv.Rows(t, server.URL(), "CREATE DATABASE shop OWNER etl")
	p := &pipeline{
		Stack:  &stack.Stack{T: t, Brokers: testenv.Brokers(t), Topic: testenv.Topic(t, 3), DatabaseURL: server.URL()},
		token:  project.Configs["token"].Content,
		jobURL: server.RoleURL("etl", "etl", "shop"), addresses: map[string]string{}, composed: map[string]string{},
	}
	p.startService(t, "ingest", project.Services["ingest"])
	p.startService(t, "query", project.Services["query"])

	source := server.DatabaseURL("shop")
	p.MustIngest("capture", "install", "--source", source, "--role", "etl")
	p.addresses["capture"] = testenv.FreeAddress(t)
	testenv.Start(t, p.Env(), testenv.Binary(t, "ingest"),
		"capture", "run", "--source", source, "--state-dir", t.TempDir(), "--listen", p.addresses["capture"])
	testenv.Rows(t, p.jobURL, "CREATE TABLE orders AS SELECT 1 AS n")
	testenv.Rows(t, p.jobURL, "CREATE TABLE copies (n int)")
	testenv.Rows(t, source, "CREATE EXTENSION pg_stat_statements")
	p.addresses["scan"] = testenv.FreeAddress(t)
	testenv.Start(t, p.Env(), testenv.Binary(t, "ingest"),
		"scan", "--source", source, "--every", "2s", "--listen", p.addresses["scan"])
	return p
}

// startService keeps a service's command, variables and health check, and
// changes only the addresses.
func (p *pipeline) startService(t *testing.T, name string, s service) {
	t.Helper()
	args := slices.Clone(s.Command[1:])
	listen := &args[slices.Index(args, "--listen")+1]
	health, err := url.Parse(s.Healthcheck.Test[len(s.Healthcheck.Test)-1])
	check(t, err)
	if ":"+health.Port() != *listen {
		t.Fatalf("%s listens on %s, and its health check asks %s", name, *listen, health)
	}
	p.composed[name], p.addresses[name] = name+*listen, testenv.FreeAddress(t)
	*listen, health.Host = p.addresses[name], p.addresses[name]

	var env []string
	help := testenv.Run(t, nil, testenv.Binary(t, "ingest"), "run", "--help").Stdout
	for variable, value := range s.Environment {
		if strings.HasPrefix(variable, "HEADWATER_") && !strings.Contains(help, "$"+variable+"]") {
			t.Errorf("%s is not a variable of ingest run", variable)
		}
		env = append(env, variable+"="+value)
	}
	testenv.Start(t, append(env, p.Env()...), testenv.Binary(t, s.Command[0]), args...).Await(func() error {
		_, err := testenv.Fetch(health.String(), "", "")
		return err
	})
}

// work gives every part of the pipeline something to do, bad records included.
func (p *pipeline) work(t *testing.T) {
	t.Helper()
	p.rounds++
	records := [][]byte{workload.Copy(1), []byte(`{"version": 99}`)}
	for _, record := range workload.History(uint64(p.rounds), 300) {
		records = append(records, record.Value)
	}
	p.Ingest("publish", "--wait", p.File(records...)) // exits with 1 for the bad records
	testenv.Rows(t, p.jobURL, "INSERT INTO copies SELECT n FROM orders")
	_, err := testenv.Fetch("http://"+p.addresses["query"]+"/api/v1/search?q=t1", p.token, "")
	check(t, err)
}
