package refills

import (
	"cmp"
	"hash/crc32"
	"slices"

	"headwater/internal/platform/lists"
	"headwater/lineage"
)

// maxRemembered bounds the column pairs that are remembered of one table, and likewise its sources and writes.
const maxRemembered = 2000

// Feeds sum up the edges into a table. Its lists are sorted.
type Feeds struct {
	// Pairs are hashes of the names in its column pairs.
	Pairs []uint32 `json:",omitempty"`
	// Sources are the bare names of the relations that they come from, and Views the IDs of those that are views.
	Sources []string     `json:",omitempty"`
	Views   []lineage.ID `json:",omitempty"`
}

// A Summary is what must be known of a write without reading its plan again.
type Summary struct {
	Feeds
	// Fed says that its values come from another relation, or may.
	Fed bool `json:",omitempty"`
	// Returns says that it adds rows that come from its own target.
	Returns bool `json:",omitempty"`
}

// Summarize sums up the lineage of one write. addsRows is false for an UPDATE.
func Summarize(found *lineage.QueryLineage, addsRows bool) (s Summary) {
	var pair []byte
	for _, target := range found.Targets {
		s.Fed = s.Fed || slices.ContainsFunc(target.Gaps, func(gap lineage.Gap) bool { return gap.Column != "" })
		for _, source := range target.Sources {
			if source.Relation.SameObject(&target.Relation) {
				s.Returns = addsRows && len(source.Columns) > 0
				continue
			}
			s.Fed = true
			name := source.Relation.QualifiedName()
			for _, edge := range source.Columns {
				pair = append(append(append(append(append(pair[:0], name...), 0), edge.Source...), 0), edge.Target...)
				s.Pairs = append(s.Pairs, crc32.ChecksumIEEE(pair))
			}
			if source.Relation.Kind == lineage.Stage {
				s.Pairs = append(s.Pairs, hash(name))
				continue
			}
			s.Sources = append(s.Sources, source.Relation.Name)
			if source.Relation.Kind == lineage.View {
				s.Views = append(s.Views, source.Relation.ID)
			}
		}
	}
	return s.And(Summary{})
}

// And returns the summary of two writes.
func (s Summary) And(other Summary) Summary {
	return Summary{Feeds: s.and(other.Feeds), Fed: s.Fed || other.Fed, Returns: s.Returns || other.Returns}
}

func (f Feeds) and(g Feeds) Feeds {
	return Feeds{Pairs: union(f.Pairs, g.Pairs), Sources: union(f.Sources, g.Sources), Views: union(f.Views, g.Views)}
}

// notRepeated returns those of the pairs that a write does not give again.
func (s Summary) notRepeated(pairs []uint32) []uint32 {
	return slices.DeleteFunc(slices.Clone(pairs), func(pair uint32) bool {
		return s.Returns || slices.Contains(s.Pairs, pair)
	})
}

func union[T cmp.Ordered](a, b []T) []T {
	all := lists.Union(a, b)
	return all[:min(len(all), maxRemembered)]
}

func hash(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }
