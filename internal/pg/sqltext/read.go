package sqltext

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"headwater/internal/platform/textfile"
)

// MaxScriptBytes bounds a script, after decompression.
const MaxScriptBytes = 256 << 20

// ReadScript returns a SQL file as UTF-8 with \n line ends.
func ReadScript(r io.Reader) (string, error) {
	script, err := textfile.Read(r, MaxScriptBytes)
	if errors.Is(err, textfile.ErrTooLarge) {
		return "", fmt.Errorf("%w; split it, or leave out its data", err)
	}
	const endOfFile = "\x1a" // DOS's copy command leaves one when it joins files
	return strings.TrimSuffix(script, endOfFile), err
}
