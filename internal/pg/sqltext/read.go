package sqltext

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// MaxScriptBytes bounds a script, after decompression.
const MaxScriptBytes = 256 << 20

// ReadScript returns a SQL file as UTF-8 with \n line ends. It may be gzipped,
// and in UTF-8, UTF-16 or Windows-1252.
func ReadScript(r io.Reader) (string, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if r, err = gzip.NewReader(buffered); err != nil {
			return "", fmt.Errorf("decompress: %w", err)
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, MaxScriptBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxScriptBytes {
		return "", fmt.Errorf("larger than %d MiB: split it, or leave out its data", MaxScriptBytes>>20)
	}
	if data, err = encodingOf(data).NewDecoder().Bytes(data); err != nil {
		return "", err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("not SQL text: it holds a NUL byte")
	}
	// Concatenated files have a byte order mark before each part, and DOS ends one with ^Z.
	script := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(string(data))
	return strings.TrimSuffix(script, "\x1a"), nil
}

func encodingOf(data []byte) encoding.Encoding {
	switch {
	case len(data) >= 2 && (data[0] == 0xff && data[1] == 0xfe || data[0] != 0 && data[1] == 0):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case len(data) >= 2 && (data[0] == 0xfe && data[1] == 0xff || data[0] == 0 && data[1] != 0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case utf8.Valid(data):
		return encoding.Nop
	}
	return charmap.Windows1252
}
