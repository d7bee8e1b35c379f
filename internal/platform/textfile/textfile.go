// Package textfile turns the bytes of a user's file into text. A file may be
// gzipped, and is UTF-8 unless a byte order mark says that it is UTF-16. No
// encoding is guessed, since a wrong guess would change names without a word.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is wrapped by the error for a text that is past its caller's limit.
var ErrTooLarge = errors.New("the file is too large")

// ReadFile is Read for the file at path. Its errors name the file.
func ReadFile(path string, maxBytes int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := Read(file, maxBytes)
	if err != nil && !errors.As(err, new(*os.PathError)) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return text, err
}

// Read returns all of r as valid UTF-8 with \n line ends. maxBytes counts after decompression.
func Read(r io.Reader, maxBytes int) (string, error) {
	decoded, err := NewReader(r)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(decoded, int64(maxBytes)+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("%w: expected at most %g MiB", ErrTooLarge, float64(maxBytes)/(1<<20))
	}
	text := plainLines.Replace(string(data))
	if err := Check([]byte(text), 1); err != nil {
		return "", err
	}
	return text, nil
}

// plainLines also drops the byte order mark that each of several joined files may have.
var plainLines = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "")

// NewReader is for a text that is too long to hold. It undoes gzip and follows a
// byte order mark. The caller passes each piece that it takes to Check.
func NewReader(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if startsWith(buffered, "\x1F\x8B") {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("read gzip: %w", err)
		}
		buffered = bufio.NewReader(unzipped)
	}
	for signature, what := range otherFiles {
		if startsWith(buffered, signature) {
			return nil, fmt.Errorf("the file is %s: expected text, plain or gzipped", what)
		}
	}
	text := buffered
	if startsWith(text, "\xFF\xFE") || startsWith(text, "\xFE\xFF") || startsWith(text, "\uFEFF") {
		text = bufio.NewReader(transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)))
	}
	// UTF-16 without a mark, and UTF-32, show here. That is one error, and not one for each line.
	head, err := text.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return nil, notUTF8(1)
	}
	return text, nil
}

// otherFiles are the signatures of files that are easily given by mistake.
var otherFiles = map[string]string{
	"PK\x03\x04":       "a zip archive",
	"\x28\xB5\x2F\xFD": "zstd data",
	"\xFD7zX":          "xz data",
	"BZh9":             "bzip2 data",
	"PAR1":             "a Parquet file",
	"PGDM":             "an archive of pg_dump's",
}

func startsWith(r *bufio.Reader, prefix string) bool {
	head, _ := r.Peek(len(prefix)) // a failing reader fails again at its next read
	return string(head) == prefix
}

// Check refuses text that is not UTF-8, or holds a NUL. It starts on line firstLine of its file.
func Check(text []byte, firstLine int) error {
	if isText(text) {
		return nil
	}
	number := firstLine
	for line := range bytes.Lines(text) {
		if !isText(line) {
			break
		}
		number++
	}
	return notUTF8(number)
}

func isText(text []byte) bool { return utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 }

func notUTF8(line int) error { return fmt.Errorf("line %d is not UTF-8; save it as UTF-8", line) }
