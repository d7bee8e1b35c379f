package statistics

// The statistics keep a text after a migration has dropped a column, a table or a routine that it names:
//
//	SELECT id, nick FROM users      90,000 calls
//	ALTER TABLE users DROP nick     1 call
//
// The first can never run again, so nothing can break it. As a gap it would fail every later change to
// users. But a job may make a thing, use it and drop it, and then its texts do count. So a text is
// obsolete only where the drop ran once, and nothing known could make that thing again.
// What added a column long before the drop was a migration too, where the statistics give the times.

import (
	"context"
	"slices"
	"time"

	"headwater/internal/pg/command"
	"headwater/internal/pg/sqltext"
)

// A part is a column of a table, or with no table a relation or a routine. The names are bare.
type part struct{ table, name string }

// longestJob is the most time that a job is taken to need between adding a column and dropping it.
const longestJob = 7 * 24 * time.Hour

// A columnLife holds when the entries that add and drop a column were made: the last, and the first.
type columnLife struct{ added, dropped time.Time }

// noteDrops takes in the calls of a statement that is no plain query. since is when its entry was made, or zero.
func (w *Workload) noteDrops(s Statement, calls int64, since time.Time) {
	switch c := sqltext.NewCursor(s.Text); {
	case c.Take("alter") && takeRelationKind(c):
		table := command.TakeTable(c).Name
		for _, action := range c.List() {
			switch {
			case action.Take("drop") && !action.At("constraint"):
				action.Take("column")
				action.Take("if", "exists")
				column := part{table, action.Name()}
				if life := w.lives[column]; w.drops[column] == 0 || since.Before(life.dropped) {
					w.lives[column] = columnLife{life.added, since}
				}
				w.drops[column] += calls
			case action.Take("add"):
				action.Take("column")
				action.Take("if", "not", "exists")
				column := part{table, action.Name()}
				w.adds[column] += calls
				if life := w.lives[column]; since.After(life.added) {
					w.lives[column] = columnLife{since, life.dropped}
				}
			case action.Take("rename"):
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

const mergesSQL = `SELECT '' WHERE pg_catalog.current_setting('server_version_num')::int >= $1::int * 10000`

// lostForGood reports whether a migration has dropped a relation or a routine that a text names.
func (b *binding) lostForGood(ctx context.Context, sql, name string) bool {
	// A table that has taken its place under the same alias is counted under the same text.
	if spellingOf(mentionsIn(sqltext.Tokens(sql)), name).aliased && len(b.names(ctx, mergesSQL, firstMergingVersion)) > 0 {
		return false
	}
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
		once, life := int64(len(namesakes)), w.lives[lost]
		isOld := w.adds[lost] <= once && !life.added.IsZero() && life.dropped.Sub(life.added) > longestJob
		return w.drops[lost] > 0 && w.drops[lost] <= once && (w.adds[lost] == 0 || isOld) && !w.remade[lost] &&
			!isRebuilt && !b.codeMayMake(ctx, lost)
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
