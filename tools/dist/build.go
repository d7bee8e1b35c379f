package main

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// A release is the programs, built for one platform.
type release struct {
	platform string
	version  string
	// time is the commit's, so that building a commit twice gives the same bytes.
	time     time.Time
	programs []file
	readme   []byte
}

func build(platform string) (*release, error) {
	folder, err := os.MkdirTemp("", "headwater-dist")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()

	system, processor, _ := strings.Cut(platform, "/")
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", folder, "./cmd/...")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("build for %s: %w", platform, err)
	}
	r := &release{platform: platform}
	for _, name := range []string{"ingest", "query"} {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		r.programs = append(r.programs, file{name: name, data: data, executable: true})
	}
	if r.readme, err = os.ReadFile("README.md"); err != nil {
		return nil, err
	}
	return r, r.readStamp()
}

// readStamp takes the version and the time from what Go stamped on a program.
func (r *release) readStamp() error {
	info, err := buildinfo.Read(bytes.NewReader(r.programs[0].data))
	if err != nil {
		return err
	}
	r.version = pythonVersion(info.Main.Version)
	r.time = time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC) // the earliest that a zip file can hold
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			r.time, err = time.Parse(time.RFC3339, setting.Value)
		}
	}
	return err
}

var (
	goVersion     = regexp.MustCompile(`^v(\d+\.\d+\.\d+)(.*)$`)
	notWordLetter = regexp.MustCompile(`[^0-9a-z]+`)
)

// pythonVersion writes a Go module's version as pip wants it. Anything but a clean
// tag is a development version that comes before its number.
func pythonVersion(stamped string) string {
	match := goVersion.FindStringSubmatch(stamped)
	switch {
	case match == nil:
		return "0.0.0.dev0"
	case match[2] == "":
		return match[1]
	}
	return match[1] + ".dev0+" + strings.Trim(notWordLetter.ReplaceAllString(strings.ToLower(match[2]), "."), ".")
}
