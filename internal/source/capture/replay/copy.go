package replay

import (
	"headwater/history/plan"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/lineage"
)

// copyTable returns the writes of a COPY to or from a table.
func (s *session) copyTable(e execution) (writes []pgtree.Write) {
	switch c, tables := s.lookup(), s.resolve(e.Tables[0], e.stack); {
	case !e.From && e.File == "":
	case len(tables) == 1:
		s.following(e.stack, func(followed *routine.Catalog) {
			var err error
			if writes, err = pgtree.LowerCopy(tables[0].OID, e.Transfer(), followed); err != nil {
				writes = c.unknown(tables[0].OID, plan.Copy, reasonNotLowered)
			}
		})
	case len(tables) > 1 && !e.From:
		writes = unknownFile(e.File, reasonCopyName)
	case e.File != "" || e.Program:
		for _, t := range tables {
			writes = append(writes, c.unknown(t.OID, plan.Copy, reasonCopyName)...)
		}
	}
	return writes
}

// copyQuery returns the writes of COPY (query) TO.
func (s *session) copyQuery(e execution) []pgtree.Write {
	if !e.bound.isQuery() {
		return unknownFile(e.File, reasonNoTree)
	}
	writes, err := s.lower(e, pgtree.Options{File: e.File})
	if err != nil {
		writes = append(writes, unknownFile(e.File, reasonNotLowered)...)
	}
	return writes
}

// unknownFile returns a gap on a file, if the rows went to one.
func unknownFile(path, reason string) []pgtree.Write {
	if path == "" {
		return nil
	}
	return []pgtree.Write{{Plan: gapOn(lineage.Relation{Name: path, Kind: lineage.Stage}, plan.Copy, reason)}}
}
