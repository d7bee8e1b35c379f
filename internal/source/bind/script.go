package bind

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/binder"
	"headwater/internal/pg/sqltext"
)

// A result is what came of one statement of a script.
type result struct {
	sqltext.Statement
	binder.Bound
	// Err says why there are no writes. ErrLine is the line at fault.
	Err     error
	ErrLine int
}

// bindScript binds each statement in turn. It goes on after one that fails,
// unless no later one could be trusted.
func bindScript(ctx context.Context, b *binder.Binder, statements []sqltext.Statement) iter.Seq[result] {
	return func(yield func(result) bool) {
		for _, statement := range statements {
			bound, last := result{Statement: statement, ErrLine: statement.Line}, false
			switch command := firstWord(statement.Text); {
			case command == `\c` || command == `\connect`:
				bound.Err = errors.New(`\connect changes the database: bind each database's statements apart`)
				last = true
			case slices.Contains([]string{`\i`, `\ir`, `\include`, `\include_relative`, `\copy`, `\gexec`}, command):
				bound.Err = fmt.Errorf("%s: %w", command, binder.ErrOnlyWhenRun)
			case command[0] == '\\':
			default:
				bound.Bound, bound.Err = b.Bind(ctx, statement.Text)
				last = errors.Is(bound.Err, binder.ErrNamesUnknown)
				bound.explain()
			}
			if !yield(bound) || last || b.Closed() || ctx.Err() != nil {
				return
			}
		}
	}
}

// explain puts a server's error in a user's terms.
func (b *result) explain() {
	refusal, ok := errors.AsType[*pgconn.PgError](b.Err)
	if !ok {
		return
	}
	before := b.Text
	for range max(int(refusal.Position)-1, 0) {
		_, size := utf8.DecodeRuneInString(before)
		before = before[size:]
	}
	b.ErrLine += strings.Count(b.Text[:len(b.Text)-len(before)], "\n")
	const undefinedTable, lockNotAvailable = "42P01", "55P03"
	hint := refusal.Hint
	switch {
	case slices.ContainsFunc(sqltext.Tokens(b.Text), hasOddSpace):
		hint = "The statement has a no-break or other Unicode space, which PostgreSQL reads as part of a name."
	case refusal.Code == undefinedTable && hint == "":
		hint = "Bind runs nothing, so it sees only relations that exist already."
	case refusal.Code == lockNotAvailable:
		hint = "Another session holds a lock on one of the statement's tables."
	}
	b.Err = errors.New(strings.TrimSpace(fmt.Sprintf("%s (SQLSTATE %s). %s", refusal.Message, refusal.Code, hint)))
}

func firstWord(text string) string {
	if end := strings.IndexAny(text, " \t\r\n"); end > 0 {
		return text[:end]
	}
	return text
}

func hasOddSpace(token sqltext.Token) bool {
	return token.Kind == sqltext.Word && strings.ContainsFunc(token.Text, unicode.IsSpace)
}
