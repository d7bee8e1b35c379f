package files

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"headwater/lineage"
)

// maxPendingBytes bounds the pieces that wait for the end of the input.
const maxPendingBytes = 1 << 30

// pendingRuns holds the pieces of OpenLineage runs, which may come in any order.
type pendingRuns struct {
	index map[[2]string]int
	runs  [][]lineage.RunPiece
	bytes int
}

func (p *pendingRuns) add(piece lineage.RunPiece) error {
	const overhead = 256
	if p.bytes += len(piece.Payload) + overhead; p.bytes > maxPendingBytes {
		return fmt.Errorf("more than %d MiB of run events wait for the end of the input: extract fewer files at a time", maxPendingBytes>>20)
	}
	if p.index == nil {
		p.index = map[[2]string]int{}
	}
	key := [2]string{piece.Tenant, piece.RunID}
	i, ok := p.index[key]
	if !ok {
		i = len(p.runs)
		p.index[key], p.runs = i, append(p.runs, nil)
	}
	p.runs[i] = append(p.runs[i], piece)
	return nil
}

// inOrder returns the runs as they first appeared, each with its oldest piece first.
func (p *pendingRuns) inOrder() [][]lineage.RunPiece {
	for _, pieces := range p.runs {
		slices.SortFunc(pieces, func(a, b lineage.RunPiece) int {
			return cmp.Or(a.Time.Compare(b.Time), bytes.Compare(a.Payload, b.Payload))
		})
	}
	return p.runs
}
