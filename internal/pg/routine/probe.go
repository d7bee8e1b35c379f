package routine

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// Only the server can say which names in a statement are variables. In
//
//	UPDATE stock SET qty = stock.qty - qty WHERE id = NEW.item
//
// with a variable qty, the first is a column and the last would be both. So the
// statement is first sent with a parameter for each likely variable. A guess stands
// if the statement binds, and nothing that it reads has that name. Any other name is
// sent as it was written, and is a variable if the server says that it knows no such
// column. Most statements so take one probe, and leave no error in the server's log.

// typeGuesses are tried in turn for variables of unknown type. Zero lets the server infer it.
var typeGuesses = []uint32{0, textType, integerType, textArrayType, integerArrayType, jsonbType}

// probe binds sql, and fills in the statement.
func (b *binding) probe(statement *Statement, sql string, visible *names) {
	references := b.findReferences(sql, visible)
	var firstErr error
	for guess := 0; ; {
		rendered := render(sql, references)
		types := withGuess(rendered.types, typeGuesses[guess])
		tree, described, err := b.describe(rendered.sql, types...)
		if err == nil {
			if err := b.checkNotHidden(rendered.sql, tree); err != nil {
				b.giveUp(statement, references, err)
				return
			}
			if b.doubtGuesses(references, tree) {
				continue
			}
			statement.SQL, statement.ParameterTypes, statement.Tree = rendered.sql, described.ParamOIDs, tree
			statement.parameters, statement.Results = rendered.parameters, resultsOf(described)
			statement.Err = b.conflict(references, tree)
			b.useReferences(references)
			return
		}
		at := referenceAt(references, rendered.sql, err)
		if b.err == nil && !hasCode(err, tooComplex) && b.learn(references, at, err) {
			continue
		}
		if at != nil && at.missing != "" {
			err = noSuchField(at.variable, at.missing)
		}
		if firstErr == nil {
			firstErr = err
		}
		if guess++; guess < len(typeGuesses) && slices.Contains(rendered.types, 0) && !namesNothing(err) {
			continue
		}
		b.giveUp(statement, references, firstErr)
		// With a type that is only guessed, the statement may well work.
		statement.typeUnknown = slices.Contains(rendered.types, 0) && !namesNothing(err)
		return
	}
}

// namesNothing reports whether an error is about a column, a table or a schema that is not there.
func namesNothing(err error) bool {
	return hasCode(err, undefinedColumn, undefinedTable, undefinedSchema)
}

func withGuess(types []uint32, guess uint32) []uint32 {
	guessed := slices.Clone(types)
	for i := range guessed {
		if guessed[i] == 0 {
			guessed[i] = guess
		}
	}
	return guessed
}

func resultsOf(described *pgconn.StatementDescription) []Field {
	var results []Field
	for _, field := range described.Fields {
		results = append(results, Field{
			Name: field.Name, Type: field.DataTypeOID, Modifier: int(field.TypeModifier),
			Table: pgtree.OID(field.TableOID), Attnum: int(int16(field.TableAttributeNumber)),
		})
	}
	return results
}

// referenceAt returns the reference at which an error points, or nil.
func referenceAt(references []*reference, sql string, err error) *reference {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || refusal.Position <= 0 {
		return nil
	}
	characters := int32(0) // The server counts these, from 1.
	for offset := range sql {
		if characters++; characters < refusal.Position {
			continue
		}
		covers := func(r *reference) bool { return r.from <= offset && offset < r.until }
		if i := slices.IndexFunc(references, covers); i >= 0 {
			return references[i]
		}
		break
	}
	return nil
}

// learn changes the references after an error, and reports whether to try again.
// A reference only ever moves from guessed to asWritten to replaced, so this ends.
func (b *binding) learn(references []*reference, at *reference, err error) bool {
	switch {
	case at == nil || at.standIn != nil:
		if namesNothing(err) || hasCode(err, insufficientPrivilege) {
			return false
		}
	case at.state == guessed:
		at.state = asWritten
		return true
	case at.state == asWritten && at.missing == "":
		// A name of three parts is taken for a table in a schema, and one of four for that in a database.
		unknown := hasCode(err, undefinedColumn) || at.dotted && (namesNothing(err) || hasCode(err, featureNotSupported))
		if unknown || hasCode(err, ambiguousColumn) && b.body.conflict == variableWins {
			at.state = replaced
			return true
		}
	}
	return withdraw(references, func(*reference) bool { return true })
}

// withdraw takes back the guesses that doubtful picks, and reports whether there were any.
func withdraw(references []*reference, doubtful func(*reference) bool) (withdrawn bool) {
	for _, r := range references {
		if r.state == guessed && doubtful(r) {
			r.state, withdrawn = asWritten, true
		}
	}
	return withdrawn
}

// doubtGuesses changes the references that a tree may have got wrong, and reports whether there were any.
func (b *binding) doubtGuesses(references []*reference, tree *pgtree.Tree) bool {
	if len(references) == 0 {
		return false
	}
	inSight := tree.Names()
	changed := withdraw(references, func(r *reference) bool {
		if r.clause == sortList && !r.dotted && inSight.Results[r.name] {
			return true
		}
		return b.body.conflict != variableWins && (inSight.Tables[r.name] || !r.dotted && inSight.Columns[r.name])
	})
	if changed || b.body.conflict != variableWins {
		return changed
	}
	for _, r := range references {
		if r.isBoth(inSight) {
			r.state, changed = replaced, true
		}
	}
	return changed
}

// isBoth reports whether the server took for a column what could be a variable too.
func (r *reference) isBoth(inSight pgtree.Names) bool {
	return r.state == asWritten && r.missing == "" && inSight.ColumnsAt[r.from]
}

// conflict returns the error that PL/pgSQL gives for a name that is both, unless told which wins.
func (b *binding) conflict(references []*reference, tree *pgtree.Tree) error {
	if len(references) == 0 || b.body.conflict != conflictFails {
		return nil
	}
	inSight := tree.Names()
	for _, r := range references {
		if r.isBoth(inSight) {
			return failure(ambiguousColumn,
				"column reference %s is ambiguous: it could be a PL/pgSQL variable or a table's column", quote(r.name))
		}
	}
	return nil
}

// giveUp records a failure, and takes every candidate for a variable.
func (b *binding) giveUp(statement *Statement, references []*reference, err error) {
	statement.Err = err
	for _, r := range references {
		if r.missing == "" && r.variable != nil {
			r.state = replaced
			statement.parameters = append(statement.parameters, r.source)
		}
	}
	b.useReferences(references)
}

// useReferences records the columns for which the fields of variables stand.
func (b *binding) useReferences(references []*reference) {
	for _, r := range references {
		switch {
		case r.state == asWritten || r.standIn != nil:
		case r.field.Name != "":
			b.useNamedField(r.source)
		case r.expands:
			b.useFields(r.shape.fields, lineage.Read)
		default:
			b.useWholeRow(r.shape.fields)
		}
	}
}

func (b *binding) useNamedField(s source) {
	if s.shape.fields == nil {
		b.unshaped = append(b.unshaped, s.variable)
	}
	for _, field := range s.shape.fields { // A record that is filled in several ways has namesakes.
		if field.Name == s.field.Name {
			b.useField(field, lineage.Read)
		}
	}
}

// useWholeRow takes a string that spells a field to name it, as in to_jsonb(NEW) ->> 'total'.
func (b *binding) useWholeRow(fields []Field) {
	for _, field := range fields {
		if b.spelled[field.Name] {
			b.useField(field, lineage.Read)
		} else {
			b.useField(field, lineage.Star)
		}
	}
}

// bindWithoutServer handles an expression that is one constant or one variable, as half of them are.
func (b *binding) bindWithoutServer(statement *Statement, f *Fragment) bool {
	c := sqltext.NewCursor(f.Text)
	if first := c.Peek(); len(c.Rest()) == 1 {
		switch {
		case first.Kind == sqltext.String:
			statement.Results = []Field{{Type: textType}}
		case first.IsAny("true", "false"):
			statement.Results = []Field{{Type: booleanType}}
		case len(first.Text) < 10 && strings.Trim(first.Text, "0123456789") == "":
			statement.Results = []Field{{Type: integerType}}
		}
		if statement.isConstant = statement.Results != nil || first.Is("null"); statement.isConstant {
			return true
		}
	}
	references := b.findReferences(f.Text, f.names)
	if len(references) != 1 {
		return false
	}
	r := references[0]
	if r.start != c.Peek().Offset || r.end != len(f.Text) || r.state == asWritten || r.standIn != nil {
		return false
	}
	statement.copies, statement.parameters = true, []source{r.source}
	if r.field.Name == "" {
		statement.Results = []Field{{Type: r.shape.typeOID}}
	} else {
		statement.Results = []Field{r.field}
		b.useNamedField(r.source)
	}
	return true
}
