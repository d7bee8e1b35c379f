package capture

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// leftToDo is what adviceSQL returns.
type leftToDo struct {
	Sessions, PerRow int
	Budget           string
	Full             bool
	// Schemas are quoted.
	Schemas []string
}

const adviceSQL = `
SELECT pg_catalog.jsonb_build_object(
  'Sessions', (
    SELECT pg_catalog.count(*) FROM pg_catalog.jsonb_each(NULLIF(setup -> 'Sessions', 'null')) s
    WHERE (value ->> 'Started')::timestamptz < (setup -> 'Roles' -> (value ->> 'Role') ->> 'Since')::timestamptz),
  -- The bits of tgtype: 1 is FOR EACH ROW, 4 is INSERT.
  'PerRow', (SELECT pg_catalog.count(DISTINCT tgrelid) FROM pg_catalog.pg_trigger WHERE tgtype::int & 5 = 5),
  'Budget', pg_catalog.pg_size_pretty((headwater_capture.installation() -> 'LogBudget')::bigint),
  'Full', headwater_capture.log_is_full(false),
  'Schemas', ARRAY(
    SELECT pg_catalog.quote_ident(nspname) FROM pg_catalog.pg_namespace
    WHERE nspname !~ '^pg_' AND NOT pg_catalog.has_schema_privilege(NULLIF($1, ''), oid, 'USAGE') ORDER BY nspname))
FROM headwater_capture.setup() setup`

const sessionsAdvice = `Sessions of these roles that are open now (%d) log nothing until they reconnect, so restart
their pools. Whatever they may have run meanwhile is a blind spot.`

const perRowAdvice = `Tables here have foreign keys or row triggers (%d). Each check and each statement in a trigger
logs about 1 KB for every row written. Capture a role that loads them in bulk without --nested.`

const schemasAdvice = `The server binds routines for the reader, which needs USAGE on the schemas that they name.
It gives no access to rows. Without it, those routines are gaps:
    GRANT USAGE ON SCHEMA %s TO %s;`

const fullAdvice = `The log directory is past its budget of %s already.
The roles log nothing until old files are removed.`

const retentionAdvice = `The server never removes its log, and captured roles add about 3 KB a statement. They stop
logging at the budget of %s. Unless something else prunes the log, keep the last 24 hours with:
    ALTER SYSTEM SET log_filename = 'postgresql-%%H.log';
    ALTER SYSTEM SET log_rotation_age = '1h';
    ALTER SYSTEM SET log_rotation_size = 0;
    ALTER SYSTEM SET log_truncate_on_rotation = on;
    SELECT pg_reload_conf();  -- no restart is needed`

const secondCopyAdvice = `log_destination has more than jsonlog, so every record is written more than once.
If nothing reads the other copies:
    ALTER SYSTEM SET log_destination = 'jsonlog';
    SELECT pg_reload_conf();`

// advise says what is left to do after an install.
func (s *database) advise(ctx context.Context, options InstallOptions, settings logSettings) ([]string, error) {
	var advice []string
	left, err := value[leftToDo](ctx, s, adviceSQL, options.Reader)
	if err != nil {
		return nil, err
	}
	if !settings.truncates {
		advice = append(advice, fmt.Sprintf(retentionAdvice, left.Budget))
	}
	if strings.Contains(settings.destination, ",") {
		advice = append(advice, secondCopyAdvice)
	}
	if left.Full {
		advice = append(advice, fmt.Sprintf(fullAdvice, left.Budget))
	}
	if left.Sessions > 0 {
		advice = append(advice, fmt.Sprintf(sessionsAdvice, left.Sessions))
	}
	if left.PerRow > 0 && options.Nested {
		advice = append(advice, fmt.Sprintf(perRowAdvice, left.PerRow))
	}
	if len(left.Schemas) > 0 {
		reader := pgx.Identifier{options.Reader}.Sanitize()
		advice = append(advice, fmt.Sprintf(schemasAdvice, strings.Join(left.Schemas, ", "), reader))
	}
	return advice, nil
}
