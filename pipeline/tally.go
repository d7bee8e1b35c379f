package pipeline

import (
	"unsafe"

	"headwater/lineage"
)

// A tally counts what a record came to.
type tally struct {
	columnEdges, indirectEdges, objectEdges, gaps int
	// bytes estimates the memory that is held beyond the record's own text. A
	// short plan can stand for a million column pairs.
	bytes int64
}

func tallyOf(statements []lineage.Statement) tally {
	var t tally
	for i := range statements {
		found := statements[i].Lineage
		if found == nil {
			continue
		}
		for j := range found.Targets {
			target := &found.Targets[j]
			t.gaps += len(target.Gaps)
			t.bytes += int64(len(target.Sources)) * int64(unsafe.Sizeof(lineage.Source{}))
			for k := range target.Sources {
				source := &target.Sources[k]
				t.columnEdges += len(source.Columns)
				t.indirectEdges += len(source.Indirect)
				if source.ObjectEdge {
					t.objectEdges++
				}
			}
		}
	}
	t.bytes += int64(t.columnEdges+t.indirectEdges+t.gaps) * int64(unsafe.Sizeof(lineage.ColumnEdge{}))
	return t
}
