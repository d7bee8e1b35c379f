package pgtree

import "headwater/history/plan"

// A branch is one way in which a statement writes a row.
type branch struct {
	values row
	when   plan.Expr
	// lost says that a trigger keeps every row from the table.
	lost bool
}

// destinationOf resolves the target of an INSERT, UPDATE, DELETE or MERGE.
func (s *scope) destinationOf() (*destination, error) {
	s.target = s.query.int("resultRelation")
	if s.target < 1 || s.target > len(s.sources) {
		return nil, errMalformed
	}
	entry, command := s.sources[s.target-1].entry, s.command
	return s.destination(entry.oid("relid"), command, command != Insert && entry.bool("inh"))
}

// lowerBranches lowers a modifying statement, but for its RETURNING list.
func (s *scope) lowerBranches(d *destination) []branch {
	s.lowerFrom()
	switch s.command {
	case Insert:
		return s.lowerInsert(d)
	case Update:
		return []branch{s.assignments(d, s.query.get("targetList"), Update)}
	case Merge:
		return s.lowerMerge(d)
	case Delete:
		if s.writes { // all that it reads only chooses the rows that go
			s.filters, s.joins = append(s.filters, s.joins...), nil
			return []branch{{lost: d.table.replaces(Delete)}}
		}
	}
	return nil
}

// updatesEveryRow reports whether s is an UPDATE of a whole table, with no FROM and no WHERE.
func (s *scope) updatesEveryRow() bool {
	from, named := s.query.get("jointree"), s.catalog.Table(s.sources[s.target-1].entry.oid("relid"))
	return s.command == Update && from.get("quals").null() && from.get("fromlist").count() == 1 &&
		named.Definition == "" && named.Root == 0
}

func (s *scope) lowerInsert(d *destination) []branch {
	inserted := s.assignments(d, s.query.get("targetList"), Insert)
	conflict := s.query.get("onConflict")
	if conflict.get("onConflictSet").null() {
		return []branch{inserted}
	}
	if index := conflict.int("exclRelIndex"); index >= 1 && index <= len(s.sources) {
		excluded := &s.sources[index-1]
		excluded.opened, excluded.flat, excluded.table = true, true, s.catalog.Table(excluded.entry.oid("relid"))
		excluded.scan = nil
		excluded.define = func(n int, _ path) plan.Expr {
			attnum, stored := d.attnums[n]
			if !stored {
				return plan.Opaque("EXCLUDED names a column that a view computes")
			}
			if symbol, written := inserted.values[attnum]; written {
				return plan.Ref(symbol)
			}
			return plan.Expr{}
		}
	}
	updated := s.assignments(d, conflict.get("onConflictSet"), Update)
	updated.when = s.value(conflict.get("onConflictWhere"), nil)
	return []branch{inserted, updated}
}

func (s *scope) lowerMerge(d *destination) []branch {
	s.joins = s.appendKey(s.joins, s.query.get("mergeJoinCondition"))
	var branches []branch
	for action := range s.query.get("mergeActionList").children() {
		// A condition also keeps rows from the branches after it.
		s.filters = s.appendKey(s.filters, action.get("qual"))
		// New rows go to the named table, and never to an heir.
		if command := commandOf(action); command == Update || command == Insert && (!s.writes || s.heir == 0) {
			branches = append(branches, s.assignments(d, action.get("targetList"), command))
		}
	}
	if len(branches) == 0 && s.writes { // it only deletes, or does nothing
		return []branch{{}}
	}
	return branches
}

// lowerReturning lowers a modifying CTE for those who read it. RETURNING reads
// the target's own columns, so its write is a matter for another plan.
func (s *scope) lowerReturning() {
	d, err := s.destinationOf()
	if err != nil {
		// Reading the target makes the gap.
		d = &destination{table: &Table{}, named: &Table{}}
	}
	branches := s.lowerBranches(d)
	switch {
	case s.command == Delete:
		s.newRow = &source{owner: s, define: noSource}
	case s.command == Insert && len(branches) == 1:
		s.oldRow = &source{owner: s, define: noSource}
	}
	if d.table.Relation.Temporary && d.diverted == "" {
		s.returnWritten(d, branches)
	}
	s.listResults("returningList")
}

// returnedRow returns what stands in for the target in one of its VARs, or nil.
func (s *scope) returnedRow(variable node) *source {
	const returningOld, returningNew = 1, 2
	switch variable.int("varreturningtype") {
	case returningOld:
		return s.oldRow
	case returningNew:
		return s.newRow
	}
	return nil
}

// returnWritten lets RETURNING see values that a temporary table's contents do
// not hold yet.
func (s *scope) returnWritten(d *destination, branches []branch) {
	target := &s.sources[s.target-1]
	if s.oldRow == nil {
		s.oldRow = new(*s.source(s.target))
	}
	*target = source{entry: target.entry, owner: s, opened: true, flat: true, table: s.catalog.Table(target.entry.oid("relid"))}
	target.define = func(n int, _ path) plan.Expr {
		attnum, stored := d.attnums[n]
		if !stored {
			return plan.Opaque("RETURNING names a column that a temporary view computes")
		}
		values := []plan.Expr{plan.Ref(s.oldRow.column(n, nil))}
		for _, branch := range branches {
			if symbol, written := branch.values[attnum]; written {
				values = append(values, plan.Ref(symbol))
			}
		}
		return s.either(values)
	}
}
