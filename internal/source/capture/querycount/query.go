package querycount

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"headwater/lineage"
)

// A Query is what a statement names, as it was bound.
type Query struct {
	// Dependent has the statement's fingerprint as its Name, and nothing of any one run.
	lineage.Dependent
	// Binding differs between runs in which its names meant other things.
	Binding string
}

// NewQuery works out a dependent's Binding.
func NewQuery(d lineage.Dependent) Query {
	binding := fmt.Append(nil, d.Name, d.Routines, d.Gaps, d.Named)
	for _, use := range d.Uses {
		binding = append(append(append(binding, 0), use.Relation.ID...), use.Relation.Name...)
		for _, column := range use.Columns {
			binding = append(append(append(binding, 0), column.Column...), column.How...)
		}
		for _, column := range use.Relation.Columns {
			binding = append(append(binding, 0), column.ID...)
		}
	}
	return Query{Dependent: d, Binding: keyOf(binding)}
}

func keyOf(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}
