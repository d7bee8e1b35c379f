package history

import (
	"fmt"
	"io"
	"iter"

	"headwater/history/internal/records"
	"headwater/internal/platform/textfile"
	"headwater/lineage"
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
// objects or lines of a text log. The file may be gzipped, and is UTF-8 unless
// a byte order mark says that it is UTF-16.
//
// A record with broken JSON is yielded as it is, for Decode to explain, and the
// records after it are still found. Errors name the file and line. After a
// *lineage.RejectError reading goes on; any other error is the last.
func ReadRecords(name string, r io.Reader) iter.Seq2[RawRecord, error] {
	return func(yield func(RawRecord, error) bool) {
		text, err := textfile.NewReader(r)
		if err != nil {
			yield(RawRecord{File: name}, fmt.Errorf("%s: %w", name, err))
			return
		}
		for found, err := range records.All(text) {
			record := RawRecord{File: name, Line: found.Line, Data: found.Data}
			if found.Size > lineage.MaxRecordBytes {
				err = tooLarge(found.Size)
			} else if notText := textfile.Check(found.Data, found.Line); notText != nil {
				err = &lineage.RejectError{Class: lineage.Malformed, Reason: notText.Error()}
			}
			if err != nil {
				err = record.Locate(err)
			}
			if !yield(record, err) {
				return
			}
		}
	}
}
