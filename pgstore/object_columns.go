package pgstore

import (
	"cmp"
	"slices"

	"headwater/lineage"
)

// A columnSet is what puts and mentions have said about an object's columns.
type columnSet struct {
	// stated are the columns of the newest put that had any.
	stated   []lineage.Column
	statedAt stamp
	// mentioned holds the newest mention of each column since statedAt. Even one
	// that repeats a stated column is kept: a late put may lack that column.
	mentioned []stampedColumn
}

type stampedColumn struct {
	lineage.Column
	position int
	at       stamp
}

// identity is a column's ID, or failing that its name.
func identity(c lineage.Column) lineage.Column {
	if c.ID != "" {
		return lineage.Column{ID: c.ID}
	}
	return lineage.Column{Name: c.Name}
}

func (s *columnSet) observe(seen *observation) {
	switch {
	case seen.op == "":
		s.mention(seen.columns, seen.at)
	case seen.op == lineage.Put && seen.columns != nil:
		s.state(seen.columns, seen.at)
	}
}

// statedUpTo returns the columns that were stated or mentioned up to some stamp.
func (s *columnSet) statedUpTo(at stamp) []lineage.Column {
	if at < s.statedAt {
		return nil
	}
	columns := slices.Clip(s.stated)
	for i, m := range s.mentioned {
		if m.at < at && (i >= len(s.stated) || m.Column != s.stated[i]) {
			columns = append(columns, m.Column)
		}
	}
	return columns
}

func (s *columnSet) state(columns []lineage.Column, at stamp) {
	if at < s.statedAt {
		return
	}
	s.stated, s.statedAt = columns, at
	s.mentioned = slices.DeleteFunc(s.mentioned, func(m stampedColumn) bool { return m.at < at })
}

func (s *columnSet) mention(columns []lineage.Column, at stamp) {
	if at < s.statedAt {
		return
	}
	// A mention mostly repeats the last one, so the index is seldom built.
	var index map[lineage.Column]int
	wasEmpty := len(s.mentioned) == 0
	s.mentioned = slices.Grow(s.mentioned, max(0, len(columns)-len(s.mentioned)))
	for position, column := range columns {
		i, known := position, !wasEmpty
		if known && (i >= len(s.mentioned) || identity(s.mentioned[i].Column) != identity(column)) {
			if index == nil {
				index = make(map[lineage.Column]int, len(s.mentioned))
				for j, m := range s.mentioned {
					index[identity(m.Column)] = j
				}
			}
			i, known = index[identity(column)]
		}
		switch {
		case !known:
			s.mentioned = append(s.mentioned, stampedColumn{column, position, at})
		case at >= s.mentioned[i].at:
			s.mentioned[i] = stampedColumn{column, position, at}
		}
	}
}

// current returns the object's columns. What has been said of alias, the name
// that it holds, counts as mentions: edges to that name are its own. Only an
// object that goes by its name lets a mention change a stated column.
func (s *columnSet) current(alias *columnSet, mentionsWin bool) []lineage.Column {
	if alias == nil {
		if columns, agree := s.agreed(); agree {
			return columns
		}
	}
	candidates := slices.Clone(s.mentioned)
	if alias != nil {
		for position, column := range alias.stated {
			candidates = append(candidates, stampedColumn{column, position, alias.statedAt})
		}
		candidates = append(candidates, alias.mentioned...)
	}
	if len(candidates) == 0 {
		return s.stated
	}

	columns := slices.Clone(s.stated)
	statedNames, statedIDs := make(map[string]int, len(columns)), make(map[lineage.ID]bool, len(columns))
	for i, column := range columns {
		statedNames[column.Name], statedIDs[column.ID] = i, column.ID != ""
	}
	var added []stampedColumn
	holders := map[string]int{}
	for _, c := range candidates {
		stated, isStated := statedNames[c.Name]
		holder, isHeld := holders[c.Name]
		switch {
		case c.at <= s.statedAt || statedIDs[c.ID]:
		case isStated && mentionsWin:
			columns[stated].Masked = c.Masked
		case isStated:
		case !isHeld:
			holders[c.Name] = len(added)
			added = append(added, c)
		case c.takesNameFrom(added[holder]):
			added[holder] = c
		}
	}
	slices.SortFunc(added, func(a, b stampedColumn) int {
		return cmp.Or(cmp.Compare(a.position, b.position), cmp.Compare(a.Name, b.Name))
	})
	for _, c := range added {
		columns = append(columns, c.Column)
	}
	return columns
}

// agreed returns the columns in the usual case, where all that is known is one
// list, perhaps both stated and mentioned.
func (s *columnSet) agreed() ([]lineage.Column, bool) {
	columns := make([]lineage.Column, len(s.mentioned))
	for i, m := range s.mentioned {
		if m.position != i || m.at != s.mentioned[0].at {
			return nil, false
		}
		columns[i] = m.Column
	}
	if len(columns) == 0 {
		return s.stated, true
	}
	return columns, s.statedAt == "" || slices.Equal(columns, s.stated)
}

// takesNameFrom decides between two columns of one name. One without an ID is
// only another spelling of the one that has an ID.
func (c stampedColumn) takesNameFrom(rival stampedColumn) bool {
	if (c.ID == "") != (rival.ID == "") {
		return c.ID != ""
	}
	return cmp.Or(cmp.Compare(c.at, rival.at), compareIDs(c.ID, rival.ID)) > 0
}
