package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"headwater/internal/testing/scantest"
	"headwater/internal/testing/testenv"
)

func TestCheckFromTheCommandLine(t *testing.T) {
	db := scantest.New(t, 0)
	db.Owner(`CREATE TABLE "<b>ticket" (id int, state text, note text)`)
	db.App(`SELECT state AS "@someone|` + "`" + `" FROM "<b>ticket" WHERE note = 's3cret'`)
	dir, temporary := t.TempDir(), testenv.SharedDir(t)
	write := func(name, text string) string {
		t.Helper()
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	env, program := []string{"TMPDIR=" + temporary}, testenv.Binary(t, "query")
	arguments := func(more ...string) []string {
		return append([]string{"check", "--source", db.ScannerURL(), "--min-watch", "0"}, more...)
	}
	leftovers := func() error {
		if entries, _ := os.ReadDir(temporary); len(entries) > 0 {
			return fmt.Errorf("the check left %v", entries)
		}
		return nil
	}
	drop := write("2_drop.up.sql", "\ufeff-- Saved on Windows.\r\nALTER TABLE \"<b>ticket\" DROP state;\r\n")

	result := testenv.Run(t, env, program, arguments(drop, write("2_drop.down.sql", "oops"), "--format", "json")...)
	var report struct {
		Findings []map[string]any
		Notes    []struct{ Code, Text string }
	}
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Code != 1 || len(report.Findings) != 1 {
		t.Fatalf("%v: %+v", err, result)
	}
	for key, want := range map[string]any{
		"verdict": "BREAKS", "object": db.Name + `.public."<b>ticket"`, "column": "state", "kind": "query", "line": 2.0,
		"reason": `public."<b>ticket".state is dropped: column "state" does not exist`, "calls": 1.0,
	} {
		if got := report.Findings[0][key]; got != want {
			t.Errorf("%s is %v, want %v", key, got, want)
		}
	}
	if !strings.Contains(result.Stdout, "2_drop.down.sql is no migration's way up") {
		t.Errorf("no note tells of the way down: %+v", report.Notes)
	}

	_, pasted, _ := strings.Cut(result.Stderr, "--accept names:\n")
	pasted, _, _ = strings.Cut(pasted, "\n")
	result = testenv.Run(t, env, program,
		arguments(drop, "--accept", write("accepted", pasted), "--format", "markdown")...)
	if result.Code != 0 || !strings.HasPrefix(result.Stdout, "<!-- headwater-check -->\n") ||
		!strings.Contains(result.Stdout, `**BREAKS (accepted)** public."\<b\>ticket".state is dropped`) ||
		strings.Contains(result.Stdout, "s3cret") {
		t.Errorf("%+v", result)
	}
	if err := leftovers(); err != nil {
		t.Error(err)
	}

	endless := write("endless.sql", "SELECT pg_sleep(600)")
	running := testenv.Start(t, env, program, arguments(endless, "--log-level", "debug")...)
	running.AwaitOutput("trying routines")
	family := running.Family()
	running.Signal(syscall.SIGINT)
	if code := running.Wait(); code != 1 || !strings.Contains(running.Stderr(), "interrupted") || family.Size() < 3 {
		t.Errorf("Ctrl-C gave %d, with %d processes: %s", code, family.Size(), running.Stderr())
	}
	family.AwaitGone()
	if err := leftovers(); err != nil {
		t.Error(err)
	}

	for want, args := range map[string][]string{
		"FILE is missing":           {"check", "--source", "x"},
		"give --source or --schema": {"check", drop},
		"go together":               {"check", "--before", "x"},
	} {
		if result := testenv.Run(t, nil, program, args...); result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%q: %+v", args, result)
		}
	}
}
