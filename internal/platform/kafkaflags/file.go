package kafkaflags

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 4 << 20

// readText reads a small file as UTF-8, whatever byte order mark it has. An
// error leaves the path out: a secret is easily given in place of its file.
func readText(flag, path string) (text []byte, err error) {
	defer func() {
		if withPath, ok := errors.AsType[*fs.PathError](err); ok {
			err = withPath.Err
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", flag, err)
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	if text, err = io.ReadAll(io.LimitReader(decoded, maxFileBytes+1)); len(text) > maxFileBytes {
		return nil, fmt.Errorf("the file is larger than %d MiB", maxFileBytes>>20)
	}
	return text, err
}
