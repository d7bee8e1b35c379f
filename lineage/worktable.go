package lineage

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// A WorkTable is a table that a statement reads, and that its own session has filled.
// What is later put there from elsewhere does not reach that statement's targets.
type WorkTable struct {
	ID ID
	// Fills has the [Target.Fill] of each write whose rows the table held.
	Fills []string
}

// FillsOf returns the Fills of r, in order and each once, or nil if r is none of the work tables.
func FillsOf(r *Relation, work []WorkTable) []string {
	for _, table := range work {
		if r.HasIDAddress() && table.ID == r.ID {
			return slices.Compact(slices.Sorted(slices.Values(table.Fills)))
		}
	}
	return nil
}

// Fill identifies what a write puts into its target, given the work tables of its
// statement. It goes by names, so it stays the same from one run of a load to the
// next, even where the load creates its tables anew. Events hold these keys, so what
// goes into one never changes.
func (t *Target) Fill(work []WorkTable) string {
	sources := make([]string, len(t.Sources))
	for i := range t.Sources {
		source := &t.Sources[i]
		var fills []string
		if !source.Relation.SameObject(&t.Relation) {
			fills = FillsOf(&source.Relation, work)
		}
		sources[i] = fmt.Sprintf("%q %q %q %q", source.Relation.QualifiedName(), source.Columns, source.Indirect, fills)
	}
	slices.Sort(sources)
	sum := sha256.Sum256(fmt.Append(nil, sources))
	return hex.EncodeToString(sum[:8])
}
