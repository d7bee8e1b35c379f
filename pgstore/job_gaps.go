package pgstore

import (
	"encoding/hex"
	"encoding/json"
	"slices"

	"headwater/lineage"
)

// scopeGaps says for which tables the gaps of a statement hold: those that it
// reads, and those that its producer found in its text or its arguments.
//
// What was named is a part of the job's shape, so that a later statement with a like
// gap does not hide it. What was read need not be, since the edges keep that.
func (j *seenJob) scopeGaps(s *lineage.Statement) {
	named := append([]string{}, s.Named...)
	if len(named) > 0 {
		slices.Sort(named)
		shape := fields{}.key(j.shape)
		for _, name := range slices.Compact(slices.Clone(named)) {
			shape = shape.text(name)
		}
		j.shape = shape.sum()
	}
	// To name its own target says nothing of where the values came from.
	if !slices.ContainsFunc(named, func(name string) bool { return name != j.of.Name }) && !readsAnything(s.Lineage) {
		named = named[:0]
	}
	for _, target := range s.Lineage.Targets {
		for _, source := range target.Sources {
			named = append(named, source.Relation.Name)
		}
	}
	slices.Sort(named)
	list, _ := json.Marshal(slices.Compact(named)) // strings always marshal
	open := j.process[:len(j.process)-len("}")]
	j.process = slices.Concat(open, []byte(`,"named_tables":`), list, unlinkedInputs(s), []byte("}"))
}

// unlinkedInputs returns a member for the process, with the addresses of the inputs that
// OpenLineage gives no edge. They may lie in any namespace, so their names would not do.
func unlinkedInputs(s *lineage.Statement) []byte {
	if s.Origin != lineage.FromOpenLineage || len(s.Lineage.Mentions) == 0 {
		return nil
	}
	addresses := make([]string, len(s.Lineage.Mentions))
	for i := range addresses {
		address := refer(tenantOf(s), &s.Lineage.Mentions[i]).address
		addresses[i] = hex.EncodeToString(address[:])
	}
	list, _ := json.Marshal(addresses) // strings always marshal
	return append([]byte(`,"unlinked":`), list...)
}

func readsAnything(l *lineage.QueryLineage) bool {
	return slices.ContainsFunc(l.Targets, func(t lineage.Target) bool { return len(t.Sources) > 0 })
}
