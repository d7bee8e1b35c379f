package routine

import "headwater/internal/pg/sqltext"

// A clause is the part of a statement in which a token stands, within its own parentheses.
type clause uint8

const (
	otherClause clause = iota
	// selectList includes RETURNING.
	selectList
	fromList
	joinCondition
	// sortList includes GROUP BY and DISTINCT ON. There a bare name may mean a result.
	sortList
	setList
	valuesList
	// writtenTable follows INSERT, UPDATE, DELETE, MERGE and ON CONFLICT, and columnList is a parenthesis there.
	writtenTable
	columnList
)

// clausesOf returns the clause of each token. It knows too little of SQL to be always
// right, so it only guides a guess, on which the server has the last word.
func clausesOf(c sqltext.Cursor) []clause {
	clauses := make([]clause, 0, len(c.Rest()))
	open := []clause{otherClause}
	for !c.Done() {
		previous, token := c.PeekAt(-1), c.Next()
		current := &open[len(open)-1]
		clauses = append(clauses, *current)
		switch {
		case token.Is("("):
			open = append(open, clauseWithin(*current, previous))
		case token.Is("["):
			open = append(open, otherClause)
		case token.IsAny(")", "]") && len(open) > 1:
			open = open[:len(open)-1]
		case token.Is(",") && *current == joinCondition:
			*current = fromList
		case token.Kind == sqltext.Word && !previous.IsAny(".", "as"):
			*current = clauseAfter(*current, previous, token)
		case token.IsAny("select", "values", "table") && !previous.Is("."):
			*current = clauseAfter(*current, previous, token)
		}
	}
	return clauses
}

func clauseWithin(outer clause, previous sqltext.Token) clause {
	switch {
	case outer == writtenTable:
		return columnList
	case outer == setList && previous.IsAny("set", ","):
		return columnList
	case outer == fromList && previous.IsAny("from", "join", ",", "("):
		return fromList
	case outer == selectList && previous.Is("on"):
		return sortList
	case outer == valuesList, previous.Is("row"):
		return valuesList
	}
	return otherClause
}

func clauseAfter(current clause, previous, word sqltext.Token) clause {
	switch word.Value() {
	case "select", "returning":
		return selectList
	case "from":
		if !previous.Is("distinct") && (current == selectList || current == setList || current == writtenTable) {
			return fromList
		}
	case "join", "table":
		return fromList
	case "using":
		if current == writtenTable {
			return fromList
		}
	case "on":
		if current == fromList {
			return joinCondition
		}
	case "by":
		return sortList
	case "set":
		if current == writtenTable {
			return setList
		}
	case "values":
		return valuesList
	case "insert", "update", "delete", "merge", "conflict":
		return writtenTable
	case "where", "having", "limit", "offset", "window", "union", "intersect", "except":
		return otherClause
	}
	return current
}

// wordsAfterItem are those that can follow an item of a select list or of FROM, and are no alias.
var wordsAfterItem = []string{
	"from", "where", "group", "having", "window", "order", "limit", "offset", "fetch", "for", "union", "intersect",
	"except", "returning", "on", "using", "join", "inner", "left", "right", "full", "cross", "natural", "when", "with",
}

// valueWords are reserved, and yet stand where a variable could.
var valueWords = []string{
	"null", "true", "false", "default", "user", "current_user", "session_user", "system_user", "current_role",
	"current_catalog", "current_schema", "current_date", "current_time", "current_timestamp", "localtime",
	"localtimestamp", "all",
}
