package trial

// The server makes a routine whose kind or attributes forbid what its body does, and refuses it only
// when it runs. This file finds those faults, and words them as the server would.

import (
	"context"
	"slices"
	"strings"

	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
)

// The server's codes for errors.
const (
	notSupported       = "0A000"
	invalidTermination = "2D000"
	noReturn           = "2F005"
	syntaxError        = "42601"
)

// conductSQL gives what a routine may not do: write, or end its transaction.
const conductSQL = `
SELECT concat_ws(' ', CASE WHEN provolatile <> 'v' THEN 'write' END,
                 CASE WHEN prokind <> 'p' OR prosecdef OR proconfig IS NOT NULL THEN 'commit' END)
FROM pg_proc WHERE oid = $1 AND $2::text IS NOT NULL`

// checkConduct adds the faults of a routine's statements to their steps, and those of its body to whole.
func (t *Trial) checkConduct(
	ctx context.Context, d *routine.Definition, statements []*routine.Statement, steps []*Step, whole *Outcome,
) error {
	if d.OID == 0 || d.Language != routine.PLpgSQL && d.Language != routine.SQL {
		return nil
	}
	forbidden, err := t.ask(ctx, question{sql: conductSQL, oid: d.OID})
	if err != nil {
		return err
	}
	refuse := func(o *Outcome, code, message string) {
		o.Faults = append(o.Faults, Fault{Stage: Running, Code: code, Message: message, Routine: d.Name})
	}
	var unassigned map[string]bool
	lacksReturn := false
	if d.Language == routine.PLpgSQL {
		if body, err := routine.Parse(d); err == nil {
			unassigned, lacksReturn = unassignedQueries(d, body), neverReturns(d, body)
		}
	}
	for i, statement := range statements {
		if unassigned[statement.Text] && !statement.Utility && len(statement.Results) > 0 {
			refuse(steps[i].Outcome, syntaxError, "query has no destination for result data")
		}
		switch verb := writingVerb(statement); {
		case verb == "COMMIT" || verb == "ROLLBACK":
			if strings.Contains(forbidden, "commit") {
				refuse(steps[i].Outcome, invalidTermination, "invalid transaction termination")
			}
		case verb != "" && strings.Contains(forbidden, "write"):
			refuse(steps[i].Outcome, notSupported, verb+" is not allowed in a non-volatile function")
		}
	}
	if lacksReturn {
		refuse(whole, noReturn, "control reached end of function without RETURN")
	}
	return nil
}

// writingVerb returns the command for which only a volatile routine may run a statement, or "".
func writingVerb(s *routine.Statement) string {
	c := sqltext.NewCursor(s.Text)
	switch {
	case s.Dynamic:
		return ""
	case s.Utility, c.At("create"), c.At("insert", "into"), c.At("delete", "from"), c.At("merge", "into"),
		c.At("update") && c.Has("set"):
		return strings.ToUpper(c.Peek().Value())
	case c.Has("for", "update"), c.Has("for", "no", "key", "update"), c.Has("for", "share"), c.Has("for", "key", "share"):
		return "SELECT FOR UPDATE"
	case s.Tree != nil && s.Tree.Statement().Modifies:
		return "a WITH that writes"
	}
	return ""
}

// unassignedQueries holds true for the text of each statement of PL/pgSQL that gives rows, and has no INTO.
func unassignedQueries(d *routine.Definition, body *routine.Body) map[string]bool {
	unassigned := map[string]bool{}
	body.Root.Walk(func(n *routine.Node) {
		if n.SQL == nil {
			return
		}
		c := sqltext.NewCursor(n.SQL.Text)
		givesRows := n.Kind == routine.Run && !n.SQL.Expression && (c.At("select") || c.Has("returning"))
		// A step does not say which statement it is, so a text counts only if all that have it do.
		earlier, seen := unassigned[n.SQL.Text]
		unassigned[n.SQL.Text] = (earlier || !seen) && givesRows && len(n.Into) == 0 && !isQuotedIn(d.Source, n.SQL.Text)
	})
	return unassigned
}

// isQuotedIn reports whether a body gives a statement to EXECUTE, which may discard its rows.
func isQuotedIn(body, statement string) bool {
	return !strings.Contains(body, statement) || slices.ContainsFunc(sqltext.Tokens(body), func(t sqltext.Token) bool {
		return t.Kind == sqltext.String && strings.Contains(t.Text, statement)
	})
}

// neverReturns reports whether a body of PL/pgSQL must give a value, and has no statement that ends it.
// One that lacks a RETURN only on some ways may never take those.
func neverReturns(d *routine.Definition, body *routine.Body) bool {
	const void, eventTrigger = 2278, 3838
	if d.Kind != "f" || d.ReturnsSet || d.Returns == void || d.Returns == eventTrigger {
		return false
	}
	for _, argument := range d.Arguments {
		if argument.Mode == "o" || argument.Mode == "b" {
			return false
		}
	}
	ends := false
	body.Root.Walk(func(n *routine.Node) { ends = ends || n.Kind == routine.Return || n.Kind == routine.Raise })
	return !ends
}
