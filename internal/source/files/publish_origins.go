package files

import (
	"slices"

	"headwater/history"
	"headwater/pipeline"
)

// A stretch is consecutive lines of a file that got consecutive offsets.
type stretch struct {
	file        string
	line, count int
	offset      int64
}

// origins maps offsets back to lines. A file of JSON Lines needs a few words for
// each Kafka batch; any other, for each record.
type origins map[int32][]stretch

func (o *origins) add(receipt pipeline.Receipt, record history.RawRecord) {
	if *o == nil {
		*o = origins{}
	}
	stretches := (*o)[receipt.Partition]
	if n := len(stretches); n > 0 {
		last := &stretches[n-1]
		if last.file == record.File && last.line+last.count == record.Line && last.offset+int64(last.count) == receipt.Offset {
			last.count++
			return
		}
	}
	(*o)[receipt.Partition] = append(stretches, stretch{file: record.File, line: record.Line, count: 1, offset: receipt.Offset})
}

// find looks in stretches that are sorted by offset.
func find(stretches []stretch, offset int64) (history.RawRecord, bool) {
	i, found := slices.BinarySearchFunc(stretches, offset, func(s stretch, offset int64) int {
		switch {
		case offset < s.offset:
			return 1
		case offset >= s.offset+int64(s.count):
			return -1
		}
		return 0
	})
	if !found {
		return history.RawRecord{}, false
	}
	s := stretches[i]
	return history.RawRecord{File: s.file, Line: s.line + int(offset-s.offset)}, true
}
