// Package stack runs the built programs against a broker and a database, as a
// user would.
package stack

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

// A Stack is a topic and a lineage database.
type Stack struct {
	T           testing.TB
	Brokers     []string
	Topic       string
	DatabaseURL string
	// MoreEnv is added to the programs' variables.
	MoreEnv []string
	// Programs is a folder with another build of them, or empty.
	Programs string
}

// New returns a Stack on the servers that the tests of this process share.
func New(t testing.TB) *Stack {
	t.Helper()
	return &Stack{T: t, Brokers: testenv.Brokers(t), Topic: testenv.Topic(t, 3), DatabaseURL: testenv.Database(t)}
}

// Env returns the variables that point the programs at s.
func (s *Stack) Env() []string {
	return append([]string{
		"HEADWATER_BROKERS=" + strings.Join(s.Brokers, ","), "HEADWATER_DATABASE_URL=" + s.DatabaseURL,
		"HEADWATER_TOPIC=" + s.Topic, "HEADWATER_GROUP=" + s.Topic,
	}, s.MoreEnv...)
}

// Program returns the path of ingest or query.
func (s *Stack) Program(name string) string {
	s.T.Helper()
	if s.Programs != "" {
		return filepath.Join(s.Programs, name)
	}
	return testenv.Binary(s.T, name)
}

// Ingest runs ingest to its end.
func (s *Stack) Ingest(args ...string) testenv.Result {
	s.T.Helper()
	return testenv.Run(s.T, s.Env(), s.Program("ingest"), args...)
}

// MustIngest is Ingest for a command that has to succeed.
func (s *Stack) MustIngest(args ...string) testenv.Result {
	s.T.Helper()
	result := s.Ingest(args...)
	if result.Code != 0 {
		s.T.Fatalf("ingest %s exited with %d:\n%s", strings.Join(args, " "), result.Code, result.Stderr)
	}
	return result
}

// Query runs query to its end.
func (s *Stack) Query(args ...string) testenv.Result {
	s.T.Helper()
	return testenv.Run(s.T, s.Env(), s.Program("query"), args...)
}

// File writes records to a new file, one on a line.
func (s *Stack) File(records ...[]byte) string {
	s.T.Helper()
	var text []byte
	for _, record := range records {
		text = append(append(text, record...), '\n')
	}
	path := filepath.Join(s.T.TempDir(), "events.jsonl")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		s.T.Fatal(err)
	}
	return path
}

// Rows returns the one text column of a query, sorted.
func (s *Stack) Rows(query string) []string {
	s.T.Helper()
	return testenv.Rows(s.T, s.DatabaseURL, query)
}

// Pairs returns the whole of lineage.column_edges.
func (s *Stack) Pairs() []string {
	s.T.Helper()
	return s.Rows(`SELECT source || '.' || source_column || ' -> ' || target || '.' || target_column FROM lineage.column_edges`)
}

// A Consumer is a running `ingest run`.
type Consumer struct {
	*testenv.Process
	t   testing.TB
	URL string
}

// StartConsumer starts `ingest run`, and does not wait for it to be ready.
func (s *Stack) StartConsumer(args ...string) *Consumer {
	s.T.Helper()
	address := testenv.FreeAddress(s.T)
	args = append([]string{"run", "--listen", address}, args...)
	return &Consumer{testenv.Start(s.T, s.Env(), s.Program("ingest"), args...), s.T, "http://" + address}
}

// Get returns a page's status and body, or 0 and the error.
func (c *Consumer) Get(path string) (status int, body string) {
	client := http.Client{Timeout: testenv.Patience}
	response, err := client.Get(c.URL + path)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(text)
}

// AwaitStatus waits until a page has a status.
func (c *Consumer) AwaitStatus(path string, want int) {
	c.t.Helper()
	c.Await(func() error {
		if status, body := c.Get(path); status != want {
			return fmt.Errorf("%s gave %d, not %d: %s", path, status, want, body)
		}
		return nil
	})
}

// Metric returns the value of a series, written as /metrics does.
func (c *Consumer) Metric(series string) (float64, error) {
	_, body := c.Get("/metrics")
	for line := range strings.Lines(body) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			return strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
	}
	return 0, fmt.Errorf("there is no series %s", series)
}

// AwaitMetric waits until a series has at least a value.
func (c *Consumer) AwaitMetric(series string, least float64) {
	c.t.Helper()
	c.Await(func() error {
		value, err := c.Metric(series)
		if err == nil && value < least {
			err = fmt.Errorf("%s is %v, not yet %v", series, value, least)
		}
		return err
	})
}
