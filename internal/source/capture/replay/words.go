package replay

import (
	"slices"
	"strings"

	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture/serverlog"
)

// maxNameBytes is where the server cuts an identifier.
const maxNameBytes = 63

// words are the tokens of a statement that are still to be read.
type words []sqltext.Token

func isAny(token sqltext.Token, keywords ...string) bool {
	return slices.ContainsFunc(keywords, token.Is)
}

func (w words) has(keywords ...string) bool {
	return slices.ContainsFunc(w, func(t sqltext.Token) bool { return isAny(t, keywords...) })
}

func (w words) endsWith(keywords ...string) bool {
	return len(w) > 0 && isAny(w[len(w)-1], keywords...)
}

// take consumes the given keywords or symbols, if they come next.
func (w *words) take(keywords ...string) bool {
	for i, keyword := range keywords {
		if i >= len(*w) || !(*w)[i].Is(keyword) {
			return false
		}
	}
	*w = (*w)[len(keywords):]
	return true
}

// find consumes all up to the end of the given keywords, if they come at all.
func (w *words) find(keywords ...string) bool {
	for rest := *w; len(rest) > 0; rest = rest[1:] {
		if rest.take(keywords...) {
			*w = rest
			return true
		}
	}
	return false
}

func (w *words) takeCreateAsExecute() bool {
	rest := *w
	found := rest.take("create") && rest.find("table") && rest.find("as", "execute")
	if found {
		*w = rest
	}
	return found
}

func (w *words) findSelectInto() bool {
	for len(*w) > 0 {
		if w.take("into") {
			return true
		}
		if !w.take("insert", "into") && !w.take("merge", "into") {
			w.name()
		}
	}
	return false
}

// findCall reports whether a name is followed by a parenthesis.
func (w *words) findCall() bool {
	for len(*w) > 0 {
		symbol := (*w)[0].Kind == sqltext.Symbol
		if w.name(); !symbol && w.take("(") {
			return true
		}
	}
	return false
}

func (w *words) name() string {
	if len(*w) == 0 {
		return ""
	}
	name := (*w)[0].Value()
	*w = (*w)[1:]
	return strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
}

// last returns the name that ends the statement.
func (w *words) last() string {
	name := ""
	for len(*w) > 0 && !w.take(";") {
		name = w.name()
	}
	return name
}

func (w *words) qualifiedName() serverlog.Name {
	name := serverlog.Name{Name: w.name()}
	for w.take(".") {
		name = serverlog.Name{Schema: name.Name, Name: w.name()}
	}
	return name
}

// endsUnfiltered reads on from a DELETE's table, and reports whether it takes all rows.
func (w *words) endsUnfiltered() bool {
	for len(*w) > 0 && !w.take("returning") && !w.take(")") && !w.take(";") {
		if w.take("where", "true") || w.take("where", "1", "=", "1") {
			return len(*w) == 0 || w.take("returning") || w.take(")") || w.take(";")
		}
		if w.take("where") || w.take("using") {
			return false
		}
		w.name()
	}
	return true
}

// clause consumes all up to the next comma outside brackets, and returns it.
func (w *words) clause() words {
	depth := 0
	for i, token := range *w {
		switch {
		case token.Is("("), token.Is("["):
			depth++
		case token.Is(")"), token.Is("]"):
			depth--
		case token.Is(",") && depth == 0:
			clause := (*w)[:i]
			*w = (*w)[i+1:]
			return clause
		}
	}
	clause := *w
	*w = nil
	return clause
}

func (w *words) closeParenthesis() {
	for depth := 1; depth > 0 && len(*w) > 0; *w = (*w)[1:] {
		if (*w)[0].Is("(") {
			depth++
		} else if (*w)[0].Is(")") {
			depth--
		}
	}
}
