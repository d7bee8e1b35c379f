package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// FileText returns what a file holds.
func FileText(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// FileWith returns the path of a new file named events.json, which holds text and goes with the test.
func FileWith(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "events.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
