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

	"headwater/history/plan"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/sqltext"
)

// A Bound is the outcome of one statement of a script.
type Bound struct {
	sqltext.Statement
	Plans []*plan.Plan
	// Unseen names the rules and triggers that may write more than Plans show.
	Unseen string
	// Err says why there are no plans. ErrLine is the line at fault.
	Err     error
	ErrLine int
}

// bindScript binds each statement in turn. It goes on after one that fails,
// unless no later one could be trusted.
func bindScript(ctx context.Context, b *binder.Binder, statements []sqltext.Statement) iter.Seq[Bound] {
	return func(yield func(Bound) bool) {
		for _, statement := range statements {
			bound, last := Bound{Statement: statement, ErrLine: statement.Line}, false
			switch command := firstWord(statement.Text); {
			case command == `\c` || command == `\connect`:
				bound.Err, last = errors.New(`\connect changes the database: bind each database's statements apart`), true
			case command == `\i` || command == `\ir` || strings.HasPrefix(command, `\include`) || command == `\copy` || command == `\gexec`:
				bound.Err = fmt.Errorf("%s: %w", command, binder.ErrOnlyWhenRun)
			case command[0] == '\\':
			default:
				bound.Plans, bound.Unseen, bound.Err = b.BindWithUnseen(ctx, statement.Text)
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
func (b *Bound) explain() {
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
