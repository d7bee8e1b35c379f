package replay

import (
	"slices"

	"headwater/history/plan"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/source"
	"headwater/lineage"
)

// utility applies a utility statement that has succeeded, at any depth.
func (s *session) utility(c command.Command, text string, how execution) {
	switch c.Verb {
	case command.Copy:
		s.copyTable(c, text, how)
	case command.Discard:
		for _, t := range s.lookup().filter(nil, func(t *Table) bool { return t.Temporary }) {
			s.setTemporary(t.OID, nil)
		}
		if c.Session {
			s.Role = ""
			s.setPath("")
		}
	case command.SetRole, command.SetPath, command.ResetPath:
		s.changeNames(c, how)
	}
}

// maxUnannounced bounds the names that wait for a reconciliation.
const maxUnannounced = 1000

// endCreation ends a statement that may have made a table from a query. filled is the table that
// a note has named. There is none under EXPLAIN ANALYZE, or where the event trigger failed.
func (s *session) endCreation(c command.Command, text string, filled pgtree.OID, how execution) {
	if t := s.lookup().known(filled); t != nil && !t.Temporary {
		s.noteRebuild(t, how)
	}
	name := c.Label
	if fillsNewTable(c) && !c.Creates.Temporary && !c.Creates.IfNotExists {
		name = c.Creates.Table.Name
	} else if c.Verb != command.ExplainInto {
		return
	}
	if filled != 0 || how.Catches || s.doomed() {
		return
	}
	// The table gets its gap when it is found. Until then, and should it be renamed first, the query has one.
	r, named := s.r, s.lookup().tablesNamedIn(text)
	if len(r.Unannounced) < maxUnannounced && !slices.Contains(r.Unannounced, name) {
		r.Unannounced, r.FilledFrom[name] = append(r.Unannounced, name), named
	}
	if how.query != nil {
		query := *how.query
		query.Gaps, query.Named = []string{reasonUnannounced}, named
		s.restate(query)
	}
}

func fillsNewTable(c command.Command) bool {
	return c.Creates != nil && !c.Creates.View && (c.Query != "" || c.Verb == command.Execute)
}

func (s *session) copyTable(c command.Command, text string, how execution) {
	if !c.From && c.File == "" {
		return
	}
	catalog := s.lookup()
	tables := s.resolve(c.Tables[0], how)
	var writes []pgtree.Write
	switch {
	case len(tables) == 1:
		var err error
		catalog.following(s.logged(how), func(followed *routine.Catalog) {
			writes, err = pgtree.LowerCopy(tables[0].OID, copyStatement(c), followed)
		})
		if err != nil {
			writes = catalog.unknown(tables[0].OID, plan.Copy, reasonNotLowered)
		}
	case len(tables) > 1 && !c.From:
		writes = unknownFile(c.File, reasonCopyName)
	case c.File != "" || c.Program:
		for _, t := range tables {
			writes = append(writes, catalog.unknown(t.OID, plan.Copy, reasonCopyName)...)
		}
	}
	s.record(catalog.ready(writes), text, how)
}

func copyStatement(c command.Command) pgtree.Statement {
	return pgtree.Statement{Command: pgtree.Copy, From: c.From, Program: c.Program, File: c.File, Columns: c.Columns}
}

// copyQuery applies COPY (query) TO. st is that query, if it was seen.
func (s *session) copyQuery(c command.Command, st *statement, text string, how execution) {
	var writes []pgtree.Write
	var err error
	if st.isQuery() {
		how.doubtfulInput = s.readsDoubtful(st)
		writes, err = s.lower(st, how, pgtree.Options{File: c.File})
	} else if c.File != "" {
		writes = unknownFile(c.File, reasonNoTree)
	}
	if err != nil && c.File != "" {
		writes = append(writes, unknownFile(c.File, reasonNotLowered)...)
	}
	s.record(s.lookup().ready(writes), text, how)
}

func unknownFile(path, reason string) []pgtree.Write {
	file := &plan.Plan{
		Statement: plan.Copy, Relations: []lineage.Relation{{Name: path, Kind: lineage.Stage}},
		Writes: []plan.Write{{}}, ViewsBindIDs: true, FollowRebuilds: true,
	}
	return []pgtree.Write{{Plan: source.GapFor(file, reason)}}
}
