package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headwater/internal/testing/graphtest"
	"headwater/internal/testing/testenv"
)

func TestServeTiesEachTokenToATenant(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens")
	if err := os.WriteFile(file, []byte("listed default\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	serve := testenv.Start(t, []string{"HEADWATER_DATABASE_URL=" + graphtest.Database(t), "HEADWATER_TOKEN=given"},
		testenv.Binary(t, "query"), "serve", "--listen", "127.0.0.1:0", "--tenant", "acme", "--tokens-file", file)
	serve.AwaitOutput("The explorer is at")
	base := strings.TrimSpace(strings.TrimPrefix(serve.Stdout(), "The explorer is at"))

	for token, want := range map[string]int{"given": http.StatusOK, "listed": http.StatusNotFound, "other": http.StatusUnauthorized} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, base+"/api/v1/object?name=acme.secrets", nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("token %q gave %d, want %d", token, response.StatusCode, want)
		}
	}
	if code := serve.Stop(); code != 0 {
		t.Errorf("exit code %d after SIGTERM: %s", code, serve.Stderr())
	}
}

func TestServeRefusesWrongUsage(t *testing.T) {
	for flag, want := range map[string]string{
		"--listen=:0":   "needs a token",
		"--listen=8080": "host:port",
		"--token= ":     "printable ASCII",
		"--timeout=0":   "--timeout",
		"--max-rows=0":  "--max-rows",
	} {
		result := testenv.Run(t, nil, testenv.Binary(t, "query"), "serve", flag)
		if result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s gave %+v, want exit code 2 and %q", flag, result, want)
		}
	}
}
