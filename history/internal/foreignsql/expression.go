package foreignsql

// expression returns the sources of every column that p names. Some engines let it
// name the earlier items of its own select list.
func (r *reader) expression(p phrase, s *scope, earlier Result) Column {
	var value Column
	for i := 0; i < len(p); i++ {
		n := p[i]
		switch {
		case n.isGroup() && n.inside.isQuery():
			result := r.query(n.inside, s)
			value.Unsure = value.Unsure || !result.Closed() || p.at(i-1).is("exists")
			for _, column := range result.Columns {
				if !p.at(i - 1).is("exists") {
					value.add(column)
				}
			}
		case n.isGroup() && p.at(i-1).is("extract"):
			value.add(r.expression(n.inside.from(1), s, earlier))
		case n.isGroup() && p.at(i-1).is("%") && p.at(i+1).is("s"): // a parameter of Python's
			i++
		case n.isGroup():
			value.add(r.expression(n.inside, s, earlier))
		case n.is("as"): // the rest is the type of a CAST
			return value
		case n.is("over") && p.at(i+1).isName(): // a window that is defined elsewhere
			value.Unsure = true
			i++
		case n.isName():
			name, rest := p[i:].dottedName()
			if p.namesColumnAt(i, rest) {
				value.add(r.column(name, s, earlier))
			}
			i = len(p) - len(rest) - 1
		}
	}
	return value
}

// namesColumnAt judges the name that starts at i, and that rest follows.
func (p phrase) namesColumnAt(i int, rest phrase) bool {
	before, next := p.at(i-1), rest.at(0)
	switch {
	case p[i].isKeyword(), p[:i+1].endsInType():
	case before.is(":", ".", "@", "collate", "nulls", "current"): // a field, a parameter, or part of a clause
	case next.is("=") && rest.at(1).is(">"): // an argument's name
	case next.kind == literal: // DATE '2026-01-31'
	case p[i].is("at", "time") && next.is("time", "zone"):
	case next.isGroup() && (!next.square || p[i].is("array")): // a function
	default:
		return true
	}
	return false
}

// endsInType reports whether p's last word belongs to the type of x::double precision,
// or is the unit of INTERVAL '1' day.
func (p phrase) endsInType() bool {
	i := len(p) - 1
	if p.at(i-1).kind == literal && p.at(i-2).is("interval") {
		return p.at(i).is("year", "month", "week", "day", "hour", "minute", "second", "years", "months", "days", "hours")
	}
	for p.at(i).is("precision", "varying", "with", "without", "time", "zone") && !p.at(i-1).is(":") {
		i--
	}
	return p.at(i-1).is(":") && p.at(i-2).is(":")
}

// column returns the sources of a name such as x, t.x, schema.t.x or struct.field.
func (r *reader) column(name []token, s *scope, earlier Result) Column {
	for i := len(name) - 1; i > 0; i-- {
		if item, found := s.item(r.spell(name[i-1])); found && r.spend(len(item.Columns)) {
			column, has := item.Lookup(r.spell(name[i]))
			column.Unsure = column.Unsure || !has
			return column
		}
	}
	return r.unqualified(r.spell(name[0]), s, earlier)
}

// unqualified looks in the innermost FROM clause first. A table whose columns are
// unknown may have any name, so it is the source only if nothing else can be.
func (r *reader) unqualified(name string, innermost *scope, earlier Result) Column {
	var possible []Column
	for s := innermost; s != nil; s = s.outer {
		var certain []Column
		innerPossible := len(possible)
		for _, item := range s.items {
			if !r.spend(len(item.Columns)) {
				return Column{Unsure: true}
			}
			if column, has := item.Lookup(name); item.index(name) >= 0 {
				certain = append(certain, column)
			} else if has {
				possible = append(possible, column)
			}
		}
		switch {
		case len(certain) == 0:
		case innerPossible > 0:
			return Column{Unsure: true}
		case len(certain) == 1:
			return certain[0]
		default: // a column of USING is that of one side or of both, by the kind of join
			shared := Column{Unsure: true}
			for _, column := range certain {
				shared.add(column)
			}
			return shared
		}
	}
	_, isWholeRow := innermost.item(name)
	isEarlierItem := r.spend(len(earlier.Columns)) && earlier.index(name) >= 0
	if isEarlierItem && len(possible) == 1 { // as in SELECT trim(a) AS a, upper(a)
		return Column{Sources: possible[0].Sources, Unsure: !sameSources(earlier.Columns[earlier.index(name)], possible[0])}
	}
	if len(possible) == 1 && !isWholeRow {
		return possible[0]
	}
	// With nothing that can have it, the word is a keyword that we lack.
	return Column{Unsure: len(possible) > 0 || isWholeRow || isEarlierItem}
}

func sameSources(a, b Column) bool {
	return !a.Unsure && !b.Unsure && len(a.Sources) == 1 && len(b.Sources) == 1 && a.Sources[0] == b.Sources[0]
}
