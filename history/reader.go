package history

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A RawRecord is one record of a file, not yet decoded.
type RawRecord struct {
	File string
	// Line is where the record starts, counted from 1.
	Line int
	// Data is the caller's to keep.
	Data []byte
}

// Locate puts the record's file and line before err.
func (r RawRecord) Locate(err error) error { return fmt.Errorf("%s:%d: %w", r.File, r.Line, err) }

// ReadRecords yields the records of a file: JSON Lines, one array, indented
// objects or lines of a text log, in UTF-8 or UTF-16, gzipped or not.
//
// A record with broken JSON is yielded as it is, for Decode to explain, and the
// records after it are still found. Errors name the file and line. After a
// *lineage.RejectError reading goes on; any other error is the last.
func ReadRecords(name string, r io.Reader) iter.Seq2[RawRecord, error] {
	return func(yield func(RawRecord, error) bool) {
		text, err := openText(r)
		if err != nil {
			yield(RawRecord{File: name}, fmt.Errorf("%s: %w", name, err))
			return
		}
		s := splitter{source: text, line: 1}
		for {
			data, line, err := s.next()
			if err == io.EOF { //nolint:errorlint // Only a bare EOF is a clean end.
				return
			}
			record := RawRecord{File: name, Line: line, Data: data}
			if err != nil {
				err = record.Locate(err)
			}
			if !yield(record, err) || s.finished {
				return
			}
		}
	}
}

// otherFiles are the signatures of files that are easily given by mistake.
var otherFiles = map[string]string{
	"PK\x03\x04": "a zip archive", "\x28\xB5\x2F\xFD": "zstd data", "\xFD7zX": "xz data", "BZh9": "bzip2 data",
	"PAR1": "a Parquet file", "\xFF\xFE\x00\x00": "UTF-32 text", "\x00\x00\xFE\xFF": "UTF-32 text",
}

// openText undoes compression and UTF-16.
func openText(r io.Reader) (io.Reader, error) {
	buffered, head, err := peek(r)
	if err == nil && bytes.HasPrefix(head, []byte("\x1F\x8B")) {
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(buffered); err == nil {
			buffered, head, err = peek(unzipped)
		}
		if err != nil {
			err = fmt.Errorf("read gzip: %w", err)
		}
	}
	if err != nil {
		return nil, err
	}
	if what := otherFiles[string(head)]; what != "" {
		return nil, fmt.Errorf("the file is %s: expected JSON in UTF-8 or UTF-16, plain or gzipped", what)
	}
	var order unicode.Endianness
	switch {
	case len(head) < 2:
		return buffered, nil
	case head[0] == 0xFF && head[1] == 0xFE, head[0] != 0 && head[1] == 0:
		order = unicode.LittleEndian
	case head[0] == 0xFE && head[1] == 0xFF, head[0] == 0 && head[1] != 0:
		order = unicode.BigEndian
	default:
		return buffered, nil
	}
	return transform.NewReader(buffered, unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder()), nil
}

func peek(r io.Reader) (*bufio.Reader, []byte, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(4)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffered, head, err
}
