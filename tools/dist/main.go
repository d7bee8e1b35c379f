// Command dist builds what a release ships: for each platform, an archive and a
// Python wheel that both carry the programs, and one file of checksums. It runs in
// the project's root, and prints the name of each file that it makes.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// wheelTags gives each platform its name in Python's packaging. The programs are
// static, so one build suits every Linux. Go itself needs macOS 12.
var wheelTags = map[string][]string{
	"linux/amd64":  {"manylinux2014_x86_64", "musllinux_1_1_x86_64"},
	"linux/arm64":  {"manylinux2014_aarch64", "musllinux_1_1_aarch64"},
	"darwin/amd64": {"macosx_12_0_x86_64"},
	"darwin/arm64": {"macosx_12_0_arm64"},
}

func main() {
	out := flag.String("out", "dist", "the folder to write into")
	host := flag.Bool("host", false, "build for this machine only")
	flag.Parse()
	platforms := slices.Sorted(maps.Keys(wheelTags))
	if *host {
		platforms = []string{runtime.GOOS + "/" + runtime.GOARCH}
	}
	if err := run(*out, platforms); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

// A file is one that is packed, or one that was made.
type file struct {
	name       string
	data       []byte
	executable bool
}

func run(out string, platforms []string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var checksums strings.Builder
	for _, platform := range platforms {
		if wheelTags[platform] == nil {
			return fmt.Errorf("there is no build for %s: Headwater runs on Linux and macOS, on amd64 and arm64", platform)
		}
		built, err := build(platform)
		if err != nil {
			return err
		}
		for _, pack := range []func() (file, error){built.archive, built.wheel} {
			packed, err := pack()
			if err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(out, packed.name), packed.data, 0o644); err != nil {
				return err
			}
			fmt.Println(packed.name)
			fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(packed.data), packed.name)
		}
	}
	fmt.Println("SHA256SUMS")
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(checksums.String()), 0o644)
}
