package routine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

const reasonDynamic = "it runs dynamic SQL"

// DynamicGap returns the gap that a routine has for the dynamic SQL whose text starts on a line.
func (d *Definition) DynamicGap(line int) string { return d.gapAt(line, reasonDynamic) }

func (d *Definition) gapAt(line int, reason string) string {
	return fmt.Sprintf("%s, line %d: %s", d.Label(), line, reason)
}

// addGap says why a statement's uses are unknown, and for which tables that holds.
func (b *binding) addGap(statement *Statement, reason string, named []string) {
	statement.Gap = b.definition.gapAt(statement.Line, reason)
	statement.Named = sortedSet(append(statement.Named, named...))
}

// cannotBind quotes the server only where its message holds nothing but names.
func cannotBind(statement *Statement) string {
	refusal, ok := errors.AsType[*pgconn.PgError](statement.Err)
	if !ok {
		return "a statement cannot be bound"
	}
	aboutNames := namesNothing(refusal) || hasCode(refusal, insufficientPrivilege, undefinedFunction, tooComplex)
	// A string that is cast to regclass or its kin fails in the same words as a name.
	names, said := wordsOf(strings.Join(namesIn(statement.Text), " ")), wordsOf(refusal.Message)
	quotesString := slices.ContainsFunc(wordsOfStrings(statement.Text), func(word string) bool {
		return word != "" && slices.Contains(said, word) && !slices.Contains(names, word)
	})
	if aboutNames && !quotesString {
		return "a statement cannot be bound: " + refusal.Message
	}
	return "a statement cannot be bound: SQLSTATE " + refusal.Code
}

// explainFailure gives a gap to a statement that was not bound, unless it can reach no table.
func (b *binding) explainFailure(statement *Statement) {
	named := b.tablesNamedIn(statement.Text)
	if refusal, _ := errors.AsType[*pgconn.PgError](statement.Err); hasCode(statement.Err, undefinedTable) {
		// One that is missing now, such as the caller's temporary table, is named all the same.
		for _, name := range namesIn(statement.Text) {
			if strings.HasSuffix(refusal.Message, name+`" does not exist`) &&
				(strings.Contains(refusal.Message, `"`+name+`"`) || strings.Contains(refusal.Message, "."+name+`"`)) {
				named = append(named, name)
			}
		}
	}
	b.spoilStandIns(statement, namesIn(statement.Text))
	callsOthers := len(query[string](b, functionsSQL, namesIn(statement.Text))) > 0
	if len(named) == 0 && !callsOthers && len(statement.effect.spoils) == 0 &&
		!hasCode(statement.Err, undefinedTable, tooComplex) {
		return
	}
	b.addGap(statement, cannotBind(statement), named)
	if written := writtenName(sqltext.NewCursor(statement.Text)); written != nil && b.standInNamed(written) == nil {
		statement.effect.target, _ = b.resolveTable(written)
	}
}

// explainDynamic gives a gap to an EXECUTE. Its text may be put together anywhere in the
// routine, so where it spells no table itself, it names whichever the routine's strings do.
func (b *binding) explainDynamic(statement *Statement) {
	words := wordsOfStrings(statement.Text)
	if len(statement.parameters) > 0 {
		words = append(wordsOfStrings(b.definition.Source), b.triggerArguments...)
	}
	named := query[string](b, tablesSQL, words)
	if b.triggerTable != "" && len(statement.parameters) > 0 {
		named = append(named, b.triggerTable)
	}
	b.spoilStandIns(statement, words)
	b.addGap(statement, reasonDynamic, named)
}

func (b *binding) spoilStandIns(statement *Statement, words []string) {
	for _, word := range sortedSet(words) {
		if table := b.standIns[word]; table != nil && table.variable != nil {
			statement.effect.spoils = append(statement.effect.spoils, table.variable)
		}
	}
}

const tablesSQL = `
SELECT DISTINCT relname::text FROM pg_catalog.pg_class
WHERE relname = ANY ($1::text[]::name[]) AND oid >= 16384 AND relkind IN ('r', 'p', 'f', 'v', 'm')`

const functionsSQL = `
SELECT DISTINCT proname::text FROM pg_catalog.pg_proc p
WHERE proname = ANY ($1::text[]::name[]) AND oid >= 16384 AND NOT EXISTS (
  SELECT FROM pg_catalog.pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e')`

// tablesNamedIn returns the names in SQL that are those of tables, in any schema.
func (b *binding) tablesNamedIn(sql string) []string {
	return query[string](b, tablesSQL, namesIn(sql))
}

// tablesSpelledIn is tablesNamedIn for text in any language, and looks within strings too.
func (b *binding) tablesSpelledIn(text string) []string {
	return query[string](b, tablesSQL, wordsOf(text))
}

func namesIn(sql string) []string {
	var found []string
	for _, token := range sqltext.Tokens(sql) {
		if token.IsName() {
			found = append(found, token.Name())
		}
	}
	return sortedSet(found)
}

func wordsOfStrings(sql string) []string {
	var words []string
	for _, token := range sqltext.Tokens(sql) {
		if token.Kind == sqltext.String {
			words = append(words, wordsOf(token.Value())...)
		}
	}
	return sortedSet(words)
}

// wordsOf returns all that could be a name in a piece of text, whose quotes may not pair up.
func wordsOf(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	for _, word := range words {
		words = append(words, strings.ToLower(word))
	}
	words = append(words, strings.Split(text, `"`)...)
	return sortedSet(slices.DeleteFunc(words, func(word string) bool { return len(word) > sqltext.MaxNameBytes }))
}

const hiddenSQL = `
SELECT name::text FROM pg_catalog.pg_namespace n, LATERAL (
  SELECT relname FROM pg_catalog.pg_class
  WHERE relnamespace = n.oid AND relname = ANY ($2::text[]::name[]) AND relkind IN ('r', 'p', 'f', 'v', 'm')
  UNION
  SELECT proname FROM pg_catalog.pg_proc WHERE pronamespace = n.oid AND proname = ANY ($2::text[]::name[])) named(name)
WHERE nspname = ANY ($1::text[]::name[]) AND NOT pg_catalog.has_schema_privilege(n.oid, 'USAGE')`

// checkNotHidden refuses a statement that may have been bound to namesakes. The server passes
// over a schema of the search path that we may not use, and takes a later one's table without a word.
func (b *binding) checkNotHidden(sql string, tree *pgtree.Tree) error {
	if b.searchPath == "" || len(tree.Relations())+len(tree.Functions()) == 0 {
		return nil
	}
	hidden, known := b.hidden[b.searchPath]
	if !known {
		schemas := sqltext.NewCursor(b.searchPath).Names(",")
		hidden = query[string](b, hiddenSQL, schemas, sqltext.PossibleNames(b.definition.Source))
		b.hidden[b.searchPath] = hidden
	}
	for c := sqltext.NewCursor(sql); len(hidden) > 0 && !c.Done(); {
		previous, token := c.PeekAt(-1), c.Next()
		if token.IsName() && !previous.Is(".") && slices.Contains(hidden, token.Name()) {
			return failure(insufficientPrivilege,
				"permission denied for a schema of the search path that has %s", quote(token.Name()))
		}
	}
	return nil
}
