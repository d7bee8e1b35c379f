package kafkaflags

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"headwater/internal/platform/textfile"
)

const maxFileBytes = 4 << 20

// readText reads a small file that flag names. An error leaves the path out: a
// secret is easily given in place of its file.
func readText(flag, path string) ([]byte, error) {
	var text string
	file, err := os.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }()
		text, err = textfile.Read(file, maxFileBytes)
	}
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return []byte(text), nil
}
