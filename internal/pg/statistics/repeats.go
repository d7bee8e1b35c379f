package statistics

// The statistics hold a migration's DDL beside a job's, and only the job's will run again.
// Counts tell them apart. A migration runs once for each schema, but what it did before it
// failed and was tried again counts too. A job must also undo its work before its next run:
//
//	DROP INDEX by_day                       2 calls
//	CREATE INDEX by_day ON sales (day)      2 calls

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/command"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// maxTries is how often a migration is taken to be tried at most.
const maxTries = 4

// AddCalls takes in new calls of a statement, whose entry was made at a time that may be zero.
// It returns the bare names of the tables of which it has learned something.
func (w *Workload) AddCalls(s Statement, calls int64, since time.Time) (tables []string) {
	if s.Kind == Query && s.Creates == nil {
		return nil
	}
	w.noteDrops(s, calls, since)
	if s.Definition != nil {
		w.runs[runKey(s)] += calls
		tables = append(tables, s.Definition.Makes)
	}
	parts, others := command.Removes(s.Text)
	if s.Creates != nil && s.Creates.Temporary { // It goes with its session.
		others = append(others, s.Creates.Table.Name)
	}
	for _, name := range append(parts, others...) {
		w.removals[withoutDigits(name)] += calls
	}
	return tables
}

// AddRemembered takes in a text that a store has as a use. If it is a Definition, a job was seen to repeat it.
func (w *Workload) AddRemembered(text, role string) {
	s := Unwrap(text)
	if w.AddStatement(s, role, anyTime); s.Definition != nil {
		w.remembered[s.Name] = true
	}
}

// runKey is the same for each run of a job, though that puts a date or a number into the name of what it makes.
func runKey(s Statement) string {
	if s.Kind == Opaque { // A routine's body is a literal, and yet an edit of it makes another statement.
		key := withoutDigits(s.Definition.Makes)
		for _, token := range sqltext.Tokens(s.Text) {
			if token.Kind == sqltext.String {
				key += " " + sqltext.Fingerprint(token.Value())
			}
		}
		return key
	}
	made := s.Definition.Makes
	if made == withoutDigits(made) {
		return s.Name
	}
	return sqltext.Fingerprint(replaceTokens(s.Text, func(tokens []sqltext.Token, i int) (string, int) {
		if tokens[i].IsName() && tokens[i].Name() == made {
			return quote(withoutDigits(made)), 1
		}
		return "", 0
	}))
}

func withoutDigits(name string) string {
	return strings.Join(strings.FieldsFunc(name, unicode.IsDigit), "#")
}

// IsOneOff reports whether a statement is a Definition that no job is known to repeat.
func (r *Resolver) IsOneOff(s Statement) bool {
	d, w := s.Definition, r.workload
	if d == nil || w.remembered[s.Name] {
		return false
	}
	runs := w.runs[runKey(s)]
	if runs < 2 {
		return true
	}
	schemas := int64(1)
	for _, table := range tablesOf(s) {
		if table.Schema == "" {
			schemas = max(schemas, int64(len(r.byName[table.Name])))
		}
	}
	isUndone := func(name string) bool { return w.removals[withoutDigits(name)] > schemas }
	mayRunAgain := d.Rerunnable || isUndone(d.Makes) ||
		len(s.References) > 0 && isUndone(cmp.Or(s.Creates, &command.Creation{Table: s.References[0].Table}).Table.Name)
	if s.Kind == Opaque { // Each migration that edits a routine replaces it. A job's is gone only if the job drops it.
		mayRunAgain = isUndone(d.Makes)
	}
	return runs <= schemas || !mayRunAgain && runs <= schemas*maxTries
}

func tablesOf(s Statement) (tables []command.Table) {
	for _, reference := range s.References {
		tables = append(tables, reference.Table)
	}
	for _, m := range mentionsIn(sqltext.Tokens(s.Query)) {
		tables = append(tables, m.table)
	}
	return tables
}

// resolveDefinition looks for what a Definition makes. An index of a work table that
// is gone becomes a query of its keys, which a stand-in can answer.
func (b *binding) resolveDefinition(ctx context.Context, r *Resolved) {
	switch d := r.Definition; {
	case r.Kind == Query:
		r.View = b.findRenamed(r.Creates.Table)
		r.InCatalog = r.View != 0 && b.tables.Tables[r.View].Relation.Kind == lineage.View
	case r.Kind == Opaque:
		r.InCatalog = len(b.names(ctx, holdersSQL, d.Makes, false)) > 0
	case len(d.Keys) > 0 && len(b.definitions(r.References[0].Table)) > 0:
		r.Query = "SELECT " + quoteAll(d.Keys) + " FROM " + pgx.Identifier(r.References[0].Table.Parts()).Sanitize()
		r.Kind, r.References = Query, nil
	}
}

// WithNulls returns a text in which each hole that a literal left holds a value of no particular type.
func WithNulls(sql string) string {
	filled, _ := Repair(sql, func(string) error { return nil }) // Only the probe gives errors.
	return filled
}
