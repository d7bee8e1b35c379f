package statistics

// The statistics keep a text after a migration has dropped a column, a table or a routine that it names:
//
//	SELECT id, nick FROM users      90,000 calls
//	ALTER TABLE users DROP nick     1 call
//
// The first can never run again, so nothing can break it. As a gap it would fail every later change to
// users. But a job may make a thing, use it and drop it, and then its texts do count. So a text is
// obsolete only where the drop ran once, and nothing known could make that thing again.

import (
	"context"
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/pg/sqltext"
)

// A part is a column of a table, or with no table a relation or a routine. The names are bare.
type part struct{ table, name string }

// noteDrops takes in the calls of a statement that is no plain query.
func (w *Workload) noteDrops(s Statement, calls int64) {
	switch c := sqltext.NewCursor(s.Text); {
	case c.Take("alter") && takeRelationKind(c):
		table := command.TakeTable(c).Name
		for _, action := range c.List() {
			switch {
			case action.Take("drop") && !action.At("constraint"):
				action.Take("column")
				action.Take("if", "exists")
				w.drops[part{table, action.Name()}] += calls
			case action.TakeAny("add", "rename"):
				for _, name := range sqltext.PossibleNames(action.Text()) {
					w.remade[part{table, name}], w.remade[part{name: name}] = true, true
				}
			}
		}
	case c.Take("drop") && (c.TakeAny("function", "procedure", "routine") || takeRelationKind(c)):
		c.Take("if", "exists")
		for _, item := range c.List() {
			w.drops[part{name: command.TakeTable(item).Name}] += calls
		}
	case s.Creates != nil:
		w.remade[part{name: s.Creates.Table.Name}] = true
	case s.Kind == Opaque && s.Definition != nil:
		w.remade[part{name: s.Definition.Makes}] = true
	case s.Kind == Block:
		if words := sqltext.PossibleNames(s.Text); mayMake(words) {
			w.blocksThatMake[s.Name] = words
		}
	}
}

// mayMake reports whether the sorted words of a body are those of one that makes or renames anything.
func mayMake(words []string) bool {
	return hasWords(words, "create") || hasWords(words, "alter")
}

func hasWords(sorted []string, wanted ...string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool {
		_, found := slices.BinarySearch(sorted, word)
		return word != "" && !found
	})
}

// lostForGood reports whether a migration has dropped a relation or a routine that the database lacks.
func (b *binding) lostForGood(ctx context.Context, name string) bool {
	w, lost := b.workload, part{name: name}
	return w.drops[lost] == 1 && w.removals[withoutDigits(name)] == 1 && !w.remade[lost] && len(b.byName[name]) == 0 &&
		len(b.names(ctx, holdersSQL, name, false)) == 0 && !b.codeMayMake(ctx, lost)
}

// columnLostForGood does the same for a column of any of some tables. A migration runs once in each schema.
func (b *binding) columnLostForGood(ctx context.Context, tables []command.Table, column string) bool {
	w := b.workload
	return slices.ContainsFunc(tables, func(table command.Table) bool {
		lost, namesakes := part{table.Name, column}, b.byName[table.Name]
		for _, oid := range namesakes {
			if hasColumn(b.tables.Tables[oid], column) {
				return false
			}
		}
		// In a table that is made anew, PostgreSQL 18 counts whatever column takes its place under its text.
		isRebuilt := w.dropped[table.Name] || len(w.tableRenames[table.Name]) > 0
		return w.drops[lost] > 0 && w.drops[lost] <= int64(len(namesakes)) && !w.remade[lost] && !isRebuilt &&
			!b.codeMayMake(ctx, lost)
	})
}

func (b *binding) codeMayMake(ctx context.Context, lost part) bool {
	makes := func(words []string) bool { return mayMake(words) && hasWords(words, lost.table, lost.name) }
	for _, words := range b.workload.blocksThatMake {
		if makes(words) {
			return true
		}
	}
	if b.bodiesThatMake == nil {
		found := [][]string{}
		for _, body := range b.names(ctx, bodiesSQL) {
			if words := sqltext.PossibleNames(body); mayMake(words) {
				found = append(found, words)
			}
		}
		if b.err == nil {
			b.bodiesThatMake = found
		}
	}
	return slices.ContainsFunc(b.bodiesThatMake, makes)
}
