// Package files reads files of events, to publish them or to print their edges.
package files

import (
	"io"
	"iter"
	"os"

	"headwater/history"
	"headwater/internal/platform/progress"
)

// Size returns how many bytes the files hold, or 0 if that is not known.
func Size(paths []string) int64 {
	var total int64
	for _, path := range paths {
		info, err := os.Stat(path)
		if path == "-" || err != nil || !info.Mode().IsRegular() {
			return 0
		}
		total += info.Size()
	}
	return total
}

// Read yields the records of each file in turn, "-" being stdin, and counts
// their bytes on bar. An error names its file, and reading goes on after it.
func Read(paths []string, stdin io.Reader, bar *progress.Bar) iter.Seq2[history.RawRecord, error] {
	return func(yield func(history.RawRecord, error) bool) {
		for _, path := range paths {
			if !readFile(path, stdin, bar, yield) {
				return
			}
		}
	}
}

func readFile(path string, source io.Reader, bar *progress.Bar, yield func(history.RawRecord, error) bool) bool {
	name := "stdin"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return yield(history.RawRecord{File: path}, err)
		}
		defer func() { _ = file.Close() }()
		name, source = path, file
	}
	for record, err := range history.ReadRecords(name, bar.Reader(source)) {
		if !yield(record, err) {
			return false
		}
	}
	return true
}
