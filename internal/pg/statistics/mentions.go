package statistics

import (
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/pg/sqltext"
)

// A mention is a name that stands where a table's does.
type mention struct {
	table command.Table
	// length counts its tokens.
	length  int
	aliased bool
}

// A level is the statement itself, or one pair of brackets in it.
type level struct {
	// isStatement is false in extract(day FROM placed), whose FROM is followed by no table.
	isStatement bool
	// inList says that a comma is followed by a table.
	inList bool
}

// mentionsIn returns a text's tables, by the index of their first token. Its own CTEs are none.
// The server has the last word: these only say which names to offer it something else for.
func mentionsIn(tokens []sqltext.Token) map[int]mention {
	t := &template{tokens: tokens}
	mentions, ctes := map[int]mention{}, t.cteNames()
	levels, expected := []level{{isStatement: true}}, false
	for i, token := range tokens {
		current, before := &levels[len(levels)-1], t.at(i-1)
		wasExpected := expected
		expected = false
		switch {
		case before.Is("."):
		case token.IsAny("(", "["):
			// It holds a join, unless a query starts in it.
			levels, expected = append(levels, level{inList: wasExpected}), wasExpected
		case token.IsAny(")", "]"):
			levels = levels[:max(len(levels)-1, 1)]
		case token.Is(","):
			expected = current.inList
		case token.Is("from") && current.isStatement && !before.Is("distinct"), token.Is("join"),
			token.Is("using") && !t.at(i+1).Is("("):
			current.inList, expected = true, true
		case token.IsAny("into", "table", "truncate", "copy"),
			token.Is("update") && !before.IsAny("for", "do", "key", "then"):
			current.isStatement, expected = true, true
		case token.IsAny("select", "delete", "with", "values", "set", "where", "group", "having", "window", "order", "for",
			"returning", "union", "intersect", "except") && !t.at(i+1).Is("ordinality"):
			current.isStatement, current.inList = current.isStatement || token.IsAny("select", "delete"), false
		case token.IsAny("only", "lateral"):
			expected = wasExpected
		case wasExpected && token.IsName():
			parts := t.nameAt(i)
			next := t.at(i + 2*len(parts) - 1)
			isCall := next.Is("(") && !before.IsAny("into", "copy", "table")
			if isCTE := len(parts) == 1 && slices.Contains(ctes, parts[0]); !isCall && !isCTE {
				aliased := next.Is("as") || next.IsName() && !next.IsAny(connectives...) &&
					!next.IsAny("default", "overriding", "table", "tablesample", "for")
				mentions[i] = mention{tableOf(parts), 2*len(parts) - 1, aliased}
			}
		}
	}
	return mentions
}

// cteNames finds name [(columns)] AS [NOT] [MATERIALIZED] (.
func (t *template) cteNames() (names []string) {
	for i, token := range t.tokens {
		if !token.IsName() || !t.at(i-1).IsAny("with", "recursive", ",") {
			continue
		}
		end := i + 1
		if t.at(end).Is("(") {
			for end++; t.at(end).IsName() || t.at(end).Is(","); {
				end++
			}
			end++
		}
		if t.at(end).Is("as") && t.at(end+1).IsAny("(", "not", "materialized") {
			names = append(names, token.Name())
		}
	}
	return names
}
