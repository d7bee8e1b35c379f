package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/check/sandbox"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A caller is all that decides how a text fares, beside the schema.
type caller struct {
	// role is the original's. Without one, the statement may do anything that any role may.
	role string
	path string
}

func (c caller) anyRole() caller { return caller{path: c.path} }

// A session is a connection of the sandbox's confined role, which acts as one caller at a time.
//
// Binding and planning can run functions that the change made. So each call has a
// time limit, which is kept here, since a function can lift the server's own.
type session struct {
	box    *sandbox.Sandbox
	conn   *pgconn.PgConn
	acting *caller
	// trees are the texts that the server has sent during a call, by their titles.
	trees map[string]string
}

// printingTrees are the settings of a session that binds.
var printingTrees = map[string]string{
	"client_min_messages": "log", "debug_pretty_print": "off", "debug_print_parse": "on", "debug_print_rewritten": "on",
}

func connect(ctx context.Context, box *sandbox.Sandbox, settings map[string]string) (*session, error) {
	s := &session{box: box, trees: map[string]string{}}
	config := box.WorkerConfig().Config
	config.RuntimeParams["client_min_messages"] = "error"
	config.RuntimeParams["default_transaction_read_only"] = "on"
	config.RuntimeParams["row_security"] = "on"
	maps.Copy(config.RuntimeParams, settings)
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		// Binding can run other statements, such as those of a domain's check. The first tree is our own.
		if _, seen := s.trees[notice.Message]; notice.Routine == "elog_node_display" && !seen {
			s.trees[notice.Message] = notice.Detail
		}
	}
	var err error
	s.conn, err = pgconn.ConnectConfig(ctx, &config)
	return s, err
}

// as does some work as a caller.
func (s *session) as(ctx context.Context, c caller, work func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, sandbox.DefaultStepLimit)
	defer cancel()
	err := s.become(limited, c)
	if err == nil {
		clear(s.trees)
		err = work(limited)
	}
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return fmt.Errorf("%w of %s", sandbox.ErrTooSlow, sandbox.DefaultStepLimit)
	}
	return err
}

func (s *session) become(ctx context.Context, c caller) error {
	if s.acting != nil && *s.acting == c {
		return nil
	}
	const sql = "SELECT pg_catalog.set_config('role', $1, false), pg_catalog.set_config('search_path', $2, false)"
	arguments := [][]byte{[]byte(s.box.Role(c.role)), []byte(c.path)}
	s.acting = nil
	if _, err := s.conn.ExecParams(ctx, sql, arguments, nil, nil, nil).Close(); err != nil {
		return err
	}
	s.acting = &c
	return nil
}

// A description is what the server made of a text.
type description struct {
	*pgconn.StatementDescription
	tree *pgtree.Tree
	// rewritten is empty for a statement that has nothing to rewrite.
	rewritten string
}

func (s *session) describe(ctx context.Context, c caller, sql string, types []uint32) (d description, err error) {
	err = s.as(ctx, c, func(ctx context.Context) (err error) {
		d.StatementDescription, err = s.conn.Prepare(ctx, "", sql, types)
		return err
	})
	if err != nil {
		return d, err
	}
	if s.trees["parse tree:"] == "" {
		return d, errors.New("the server sent no tree for the statement")
	}
	if rewritten := s.trees["rewritten parse tree:"]; strings.HasPrefix(rewritten, "(") {
		d.rewritten = rewritten
	}
	d.tree, err = pgtree.Parse(s.trees["parse tree:"])
	return d, err
}

// explain returns the lines of a statement's plan. Each parameter is null.
func (s *session) explain(ctx context.Context, c caller, sql string, types []uint32) (lines []string, err error) {
	err = s.as(ctx, c, func(ctx context.Context) error {
		result := s.conn.ExecParams(ctx, "EXPLAIN (COSTS OFF) "+sql, make([][]byte, len(types)), types, nil, nil).Read()
		for _, row := range result.Rows {
			lines = append(lines, string(row[0]))
		}
		return result.Err
	})
	return lines, err
}

// runAndUndo is for the utility statements that the server looks at only when it runs them.
func (s *session) runAndUndo(ctx context.Context, c caller, sql string) error {
	return s.as(ctx, c, func(ctx context.Context) (err error) {
		if err := s.conn.Exec(ctx, "BEGIN READ WRITE").Close(); err != nil {
			return err
		}
		switch statement := sqltext.NewCursor(sql); {
		case statement.At("copy") && statement.Has("from", "stdin"):
			_, err = s.conn.CopyFrom(ctx, strings.NewReader(""), sql)
		case statement.At("copy"):
			_, err = s.conn.CopyTo(ctx, io.Discard, sql)
		default:
			_, err = s.conn.ExecParams(ctx, sql, nil, nil, nil, nil).Close()
		}
		if rollback := s.conn.Exec(ctx, "ROLLBACK").Close(); err == nil {
			err = rollback
		}
		return err
	})
}
