package capture_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/source/capture"
	"headwater/internal/testing/capturetest"
)

var randomRuns = flag.Int("sessions", 30, "how many random sessions to run in each mode")

const sessionLength = 24

// A message is what a client sends at once: several statements in one simple
// query, or in one pipeline of the extended protocol.
type message struct {
	statements []string
	extended   bool
}

// randomSession writes column i of $S to $T in its i-th statement, if at all.
func randomSession(random *rand.Rand) []message {
	others := []string{
		"BEGIN", "BEGIN", "COMMIT", "COMMIT", "ROLLBACK", "COMMIT AND CHAIN", "ROLLBACK AND CHAIN",
		"SAVEPOINT a", "SAVEPOINT a", "SAVEPOINT b", "RELEASE a", "RELEASE b", "ROLLBACK TO a", "ROLLBACK TO a", "ROLLBACK TO b",
		"SELECT 1", "SELECT nonsense", "SELECT 1 / (random() * 0)::int", "TRUNCATE $T",
	}
	var messages []message
	for i := range sessionLength {
		statement := fmt.Sprintf("INSERT INTO $T SELECT c%d FROM $S", i)
		if random.IntN(5) < 3 {
			statement = others[random.IntN(len(others))]
		}
		if i == 0 || random.IntN(3) > 0 {
			messages = append(messages, message{extended: random.IntN(2) == 0})
		}
		last := &messages[len(messages)-1]
		last.statements = append(last.statements, statement)
	}
	return messages
}

// send ignores errors, which are part of the session.
func send(t *testing.T, url string, messages []message, names *strings.Replacer) {
	session := capturetest.Connect(t, url)
	defer session.End()
	for _, m := range messages {
		if !m.extended {
			_, _ = session.PgConn().Exec(t.Context(), names.Replace(strings.Join(m.statements, "; "))).ReadAll()
			continue
		}
		var pipeline pgconn.Batch
		for _, statement := range m.statements {
			pipeline.ExecParams(names.Replace(statement), nil, nil, nil, nil)
		}
		_, _ = session.PgConn().ExecBatch(t.Context(), &pipeline).ReadAll()
	}
}

// The rows that a session leaves say which of its statements count. The same
// session on an empty source, where only the log can tell, must agree.
func randomSessions(t *testing.T, w world) {
	var columns []string
	for i := range sessionLength + 1 {
		columns = append(columns, fmt.Sprintf("%d AS c%[1]d", i))
	}
	for _, nested := range []bool{false, true} {
		source := w.bare(t)
		source.Install(capture.InstallOptions{Nested: nested})
		writer := capturetest.Connect(t, source.WriterURL())
		source.Admin("CREATE TABLE filled AS SELECT "+strings.Join(columns, ", "), "CREATE TABLE empty (LIKE filled)", "GRANT SELECT ON filled, empty TO etl")
		var want []string
		for seed := range uint64(*randomRuns) {
			messages := randomSession(rand.New(rand.NewPCG(seed, 0)))
			for _, from := range []string{"filled", "empty"} {
				target := fmt.Sprintf("%s_%d", from, seed)
				writer.Run("CREATE TABLE " + target + " (v int)")
				send(t, source.WriterURL(), messages, strings.NewReplacer("$S", from, "$T", target))
				// A TRUNCATE retires nothing until a write follows.
				writer.Run(fmt.Sprintf("INSERT INTO %s SELECT c%d FROM %s", target, sessionLength, from))
				for _, column := range writer.Strings(fmt.Sprintf("SELECT v::text FROM filled_%d", seed)) {
					want = append(want, fmt.Sprintf("%s.c%s -> %s.v", from, column, target))
				}
			}
		}
		source.Capture()
		source.Expect(want...)
	}
}
