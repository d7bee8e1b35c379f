package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/check/migration"
	"headwater/internal/check/schema"
	"headwater/internal/pg/sqltext"
)

// DefaultStepLimit is how long one statement may take. With no rows, an honest one takes milliseconds.
const DefaultStepLimit = 20 * time.Second

// ErrTooSlow is the error of a step that was still running at its limit.
var ErrTooSlow = errors.New("it ran past the time limit")

// ApplyOptions configure Apply.
type ApplyOptions struct {
	// As is the original's role that would run the scripts. It owns what they
	// make, and its search path and default privileges hold.
	As string
	// MakeRoles makes each role that a step names and the sandbox lacks.
	MakeRoles bool
	// StepLimit defaults to DefaultStepLimit.
	StepLimit time.Duration
	// Done is called after each step that is SQL, with its error, and says whether to
	// go on. The session is then in whatever transaction the step left it.
	Done func(session *pgx.Conn, step migration.Step, err error) (goOn bool)
}

// Apply runs scripts as the confined role, and reports whether it came to their
// end. A step's error goes to Done, and undoes only that step.
func (b *Sandbox) Apply(
	ctx context.Context, scripts []migration.Script, options ApplyOptions,
) (finished bool, err error) {
	if options.StepLimit == 0 {
		options.StepLimit = DefaultStepLimit
	}
	if err := b.impersonate(ctx, options.As); err != nil {
		return false, fmt.Errorf("prepare the role that runs the change: %w", err)
	}
	config := b.WorkerConfig()
	if config.RuntimeParams["search_path"], err = b.SearchPath(ctx, options.As); err != nil {
		return false, err
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close(ctx) }()
	r := runner{Sandbox: b, ApplyOptions: options, conn: conn}
	for _, script := range scripts {
		if finished, err := r.runScript(ctx, script); !finished || err != nil {
			return false, err
		}
	}
	if owner := b.Role(options.As); owner != b.worker {
		err = run(ctx, b.admin, fmt.Sprintf("REASSIGN OWNED BY %s TO %s", quote(b.worker), quote(owner)))
	}
	return err == nil, err
}

// The worker runs a change itself, because the role that it stands for may be a
// superuser, or a member of roles in ways that the copy cannot tell.
const sameDefaultPrivilegesSQL = `
SELECT concat_ws('; ',
         CASE defaclnamespace WHEN 0 THEN format('%s REVOKE ALL ON %s FROM PUBLIC', opening, objects) END,
         (SELECT string_agg(format('%s GRANT %s ON %s TO %s', opening, privilege_type, objects,
                                   CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END), '; ')
          FROM aclexplode(NULLIF(defaclacl, '{}'))))
FROM pg_default_acl,
     concat('ALTER DEFAULT PRIVILEGES FOR ROLE ', quote_ident($1),
            ' IN SCHEMA ' || NULLIF(defaclnamespace, 0)::regnamespace) AS opening,
     concat(CASE defaclobjtype WHEN 'r' THEN 'TABLES' WHEN 'S' THEN 'SEQUENCES' WHEN 'f' THEN 'FUNCTIONS'
                               WHEN 'T' THEN 'TYPES' WHEN 'n' THEN 'SCHEMAS' ELSE 'LARGE OBJECTS' END) AS objects
WHERE pg_get_userbyid(defaclrole) = $2`

func (b *Sandbox) impersonate(ctx context.Context, role string) error {
	// An event trigger would run the change's functions in the superuser's session too.
	if err := run(ctx, b.admin, "UPDATE pg_event_trigger SET evtenabled = 'D'"); err != nil {
		return err
	}
	rows, _ := b.admin.Query(ctx, sameDefaultPrivilegesSQL, b.worker, b.Role(role)) // CollectRows reports the error
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	return run(ctx, b.admin, strings.Join(statements, ";"))
}

// searchPathSQL takes the most specific setting, as a session does when it starts.
const searchPathSQL = `
SELECT COALESCE((
  SELECT substr(setting, length('search_path=') + 1) FROM pg_db_role_setting, unnest(setconfig) AS setting
  WHERE setting LIKE 'search_path=%' AND (setrole = 0 OR pg_get_userbyid(setrole) = $1)
    AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
  ORDER BY setrole DESC, setdatabase DESC LIMIT 1), '"$user", public')`

// SearchPath returns the path with which a session of one of the original's roles
// would start now. The role's own name stands in it for "$user".
func (b *Sandbox) SearchPath(ctx context.Context, role string) (path string, err error) {
	err = b.admin.QueryRow(ctx, searchPathSQL, b.Role(role)).Scan(&path)
	if role != "" {
		path = strings.ReplaceAll(path, `"$user"`, quote(role))
	}
	return path, err
}

// A runner is the session of one call of Apply.
type runner struct {
	*Sandbox
	ApplyOptions
	conn *pgx.Conn
	// guessed says that the open transaction is only our guess at what the script's tool does.
	guessed bool
}

func (r *runner) inTransaction() bool { return r.conn.PgConn().TxStatus() != 'I' }

func (r *runner) runScript(ctx context.Context, script migration.Script) (finished bool, err error) {
	guess := !script.InTransaction && slices.ContainsFunc(script.Steps, needsTransaction)
	if script.InTransaction {
		if err := run(ctx, r.conn, "BEGIN"); err != nil {
			return false, err
		}
	}
	for _, step := range script.Steps {
		if step.NotSQL != "" {
			continue
		}
		if guess && !r.inTransaction() {
			if err := run(ctx, r.conn, "BEGIN"); err != nil {
				return false, err
			}
			r.guessed = true
		}
		if goOn, err := r.runStep(ctx, step); !goOn || err != nil {
			return false, err
		}
	}
	// A deferred trigger may fail, or run for long, so the commit counts as a step.
	if r.inTransaction() {
		commit := script.Steps[len(script.Steps)-1]
		commit.Text = "COMMIT"
		if goOn, err := r.runStep(ctx, commit); !goOn || err != nil {
			return false, err
		}
	}
	return true, run(ctx, r.conn, "RESET ROLE; RESET ALL")
}

// needsTransaction reports whether a step makes sense only within one, which shows that its tool opens one.
func needsTransaction(step migration.Step) bool {
	c := sqltext.NewCursor(step.Text)
	return c.Peek().IsAny("lock", "savepoint", "declare") || c.At("set", "local") || c.At("set", "constraints") ||
		c.At("create") && c.Has("on", "commit")
}

func (r *runner) runStep(ctx context.Context, step migration.Step) (goOn bool, err error) {
	sql, err := r.translate(ctx, step.Text)
	if err != nil {
		return false, err
	}
	// The limit is kept here, since a statement can lift the server's own.
	limited, cancel := context.WithTimeout(ctx, r.StepLimit)
	defer cancel()
	stepErr := r.runWithRemedies(limited, sql)
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case stepErr != nil && limited.Err() != nil:
		stepErr = fmt.Errorf("%w of %s", ErrTooSlow, r.StepLimit)
	}
	goOn = r.Done(r.conn, step, stepErr)
	return goOn && !r.conn.IsClosed() && r.conn.PgConn().TxStatus() != 'E', nil
}

var (
	missingRole  = regexp.MustCompile(`^role "(.*)" does not exist$`)
	closedSchema = regexp.MustCompile(`^permission denied for schema (.*)$`)
)

// maxRolesMade bounds the roles that are made for one statement.
const maxRolesMade = 100

// runWithRemedies makes up for the ways in which the sandbox differs from the original.
func (r *runner) runWithRemedies(ctx context.Context, sql string) error {
	statement := sqltext.NewCursor(sql)
	err := r.runAlone(ctx, sql)
	for range maxRolesMade {
		role := quoted(missingRole, err)
		if !r.MakeRoles || role == "" || r.createRole(ctx, schema.Role{Name: role, Inherit: true}) != nil {
			break
		}
		err = r.runAlone(ctx, sql)
	}
	const inTransaction, newEnumLabel, commitInRoutine, pendingTriggers = "25001", "55P04", "2D000", "55006"
	switch schemaName := quoted(closedSchema, err); {
	case r.guessed && hasCode(err, inTransaction, newEnumLabel, commitInRoutine, pendingTriggers):
		if err := r.runAlone(ctx, "COMMIT"); err != nil {
			return err
		}
		return r.runAlone(ctx, sql)
	case hasCode(err, insufficientPrivilege) && statement.At("create", "extension"):
		return r.undoOnError(ctx, func() error { return createExtension(ctx, r.conn, statement) })
	case hasCode(err, insufficientPrivilege) && statement.PeekAt(1).Is("publication") && !statement.Has("owner", "to"):
		return r.undoOnError(ctx, func() error { return publishWidely(ctx, r.conn, statement, err) })
	case schemaName != "" && statement.At("alter") && statement.Find("owner", "to"):
		// Only a superuser may give an object to a role that could not have made it there.
		right := fmt.Sprintf("CREATE ON SCHEMA %s", quote(schemaName))
		owner := quote(statement.Name())
		return r.undoOnError(ctx, func() error {
			return run(ctx, r.conn, fmt.Sprintf("GRANT %[1]s TO %[2]s; %[3]s\n; REVOKE %[1]s FROM %[2]s", right, owner, sql))
		})
	}
	return err
}

// quoted returns what a pattern picks out of the server's message.
func quoted(pattern *regexp.Regexp, err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		if match := pattern.FindStringSubmatch(refusal.Message); match != nil {
			return match[1]
		}
	}
	return ""
}

// runAlone runs one statement so that its failure leaves an open transaction usable.
func (r *runner) runAlone(ctx context.Context, sql string) error {
	c := sqltext.NewCursor(sql)
	switch {
	case c.Peek().IsAny("begin", "start", "commit", "end", "abort", "rollback") && !c.Has("to"):
		r.guessed = false
	case c.Peek().IsAny("savepoint", "release", "rollback"), c.At("set", "transaction"):
	case c.At("create", "type") && c.Has("as", "enum"), c.At("alter", "type") && c.Has("add", "value"):
		// Under a savepoint, a label cannot be used in the transaction that made its type.
	default:
		return r.undoOnError(ctx, func() error { return r.send(ctx, c) })
	}
	return r.send(ctx, c)
}

func (r *runner) undoOnError(ctx context.Context, work func() error) error {
	if !r.inTransaction() {
		return work()
	}
	if err := run(ctx, r.conn, "SAVEPOINT headwater_step"); err != nil {
		return err
	}
	err := work()
	if err != nil {
		_ = run(ctx, r.conn, "ROLLBACK TO headwater_step; RELEASE headwater_step") // runStep sees whether this failed
		return err
	}
	return run(ctx, r.conn, "RELEASE headwater_step")
}

func (r *runner) send(ctx context.Context, statement *sqltext.Cursor) (err error) {
	conn, sql := r.conn.PgConn(), statement.Source()
	switch {
	case statement.At("copy") && statement.Has("from", "stdin"):
		_, err = conn.CopyFrom(ctx, strings.NewReader(""), sql)
	case statement.At("copy"):
		_, err = conn.CopyTo(ctx, io.Discard, sql)
	default:
		_, err = conn.ExecParams(ctx, sql, nil, nil, nil, nil).Close()
	}
	return err
}
