// Package e2e tests the built programs. Under the build tag interop, the broker
// is Apache Kafka.
package e2e

import (
	"slices"
	"strings"
	"testing"

	"headwater/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// wantResult checks an exit code, and that each phrase was printed on either stream.
func wantResult(t *testing.T, got testenv.Result, code int, phrases ...string) {
	t.Helper()
	output := got.Stdout + got.Stderr
	if got.Code != code {
		t.Errorf("the exit code is %d, want %d:\n%s", got.Code, code, output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, output)
		}
	}
}
