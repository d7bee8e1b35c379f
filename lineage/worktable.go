package lineage

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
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
	text, sources := make([]byte, 0, 2048), make([][2]int, len(t.Sources))
	for i := range t.Sources {
		source, start := &t.Sources[i], len(text)
		text = appendTexts(text, source.Relation.QualifiedName())
		for _, pair := range source.Columns {
			text = appendTexts(text, pair.Source, pair.Target, string(pair.Flow))
		}
		for _, use := range source.Indirect {
			text = appendTexts(text, use.Source, string(use.Flow))
		}
		if !source.Relation.SameObject(&t.Relation) {
			text = appendTexts(text, FillsOf(&source.Relation, work)...)
		}
		text = appendTexts(text)
		sources[i] = [2]int{start, len(text)}
	}
	slices.SortFunc(sources, func(a, b [2]int) int { return bytes.Compare(text[a[0]:a[1]], text[b[0]:b[1]]) })
	sorted := make([]byte, 0, 2048)
	for _, span := range sources {
		sorted = append(sorted, text[span[0]:span[1]]...)
	}
	sum := sha256.Sum256(sorted)
	return hex.EncodeToString(sum[:8])
}

// appendTexts writes a list in a form that no other list shares.
func appendTexts(to []byte, texts ...string) []byte {
	to = binary.AppendUvarint(to, uint64(len(texts)))
	for _, text := range texts {
		to = append(binary.AppendUvarint(to, uint64(len(text))), text...)
	}
	return to
}
