package binder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// Unrecorded is a Binder whose Describe leaves no entry in pg_stat_statements, for the
// reason that ProbeUnrecorded gives. Use it to bind routines on a server that is watched.
type Unrecorded struct{ *Binder }

// prefixBytes is the length to which the PREPARE before a statement is padded, here and in the block below.
const prefixBytes = 512

// A cursor cannot say what its statement's parameters and results are, so this prepares the
// statement instead. The server keeps a prepared statement past a rollback, so it is removed
// within the same transaction, as is one that a broken connection left behind a pooler.
const prepareInsideBlockSQL = `DO $$ ` + OwnMark + `
DECLARE
  types text := (
    SELECT '(' || pg_catalog.string_agg(pg_catalog.format_type(oid, -1), ',' ORDER BY n) || ')'
    FROM pg_catalog.unnest(pg_catalog.current_setting('headwater.types')::oid[]) WITH ORDINALITY listed(oid, n));
  prefix text := pg_catalog.concat('PREPARE headwater_probe', types, ' AS');
  statement text := pg_catalog.current_setting('headwater.probe');
BEGIN
  IF EXISTS (SELECT FROM pg_catalog.pg_prepared_statements WHERE name = 'headwater_probe') THEN
    DEALLOCATE headwater_probe;
  END IF;
  IF pg_catalog.length(prefix) >= 512 OR pg_catalog.length(prefix) <> pg_catalog.octet_length(prefix) THEN
    RAISE program_limit_exceeded;
  END IF;
  statement := pg_catalog.rpad(prefix, 512) || statement;
  SET LOCAL debug_print_parse = on;
  EXECUTE statement;
  SET LOCAL debug_print_parse = off;
END $$`

const parameterTypesSQL = `SELECT ` + OwnMark + `
parameter_types::oid[] FROM pg_catalog.pg_prepared_statements WHERE name = $1`

// Describe is Binder.Describe.
func (u Unrecorded) Describe(
	ctx context.Context, searchPath, sql string, parameterTypes []uint32,
) (*pgtree.Tree, *pgconn.StatementDescription, error) {
	if !mayBePrepared(sql) {
		return u.Binder.Describe(ctx, searchPath, sql, parameterTypes)
	}
	tree, description, err := u.describePrepared(ctx, searchPath, sql, parameterTypes)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		const tooLong, lacksPrivilege = "54000", "42501"
		refusal.Position = max(refusal.InternalPosition-prefixBytes, 0)
		// Parse takes any type by its OID, even one that our role cannot name.
		inPrefix := refusal.InternalPosition > 0 || refusal.Code == tooLong || refusal.Code == lacksPrivilege
		if refusal.Position == 0 && inPrefix {
			return u.Binder.Describe(ctx, searchPath, sql, parameterTypes)
		}
	}
	return tree, description, err
}

// mayBePrepared is false for a statement with no literal, which gets no entry anyway. It is also
// false for text with a semicolon anywhere: were that to end the statement, what follows would run.
func mayBePrepared(sql string) bool {
	c := sqltext.NewCursor(sql)
	isLiteral := func(t sqltext.Token) bool {
		return t.Kind == sqltext.String || t.Kind == sqltext.Number || t.IsAny("null", "true", "false")
	}
	return c.Peek().IsAny("select", "with", "values", "table", "(", "insert", "update", "delete", "merge") &&
		slices.ContainsFunc(c.Rest(), isLiteral) && !strings.Contains(sql, ";")
}

func (u Unrecorded) describePrepared(
	ctx context.Context, searchPath, sql string, parameterTypes []uint32,
) (*pgtree.Tree, *pgconn.StatementDescription, error) {
	const unknownType = 705
	types := make([]string, len(parameterTypes))
	for i, oid := range parameterTypes {
		types[i] = fmt.Sprint(cmp.Or(oid, unknownType))
	}
	names := u.names
	if searchPath != "" {
		names.searchPath = &searchPath
	}
	settings := append(names.list(), setting{"client_min_messages", "log"}, setting{"debug_pretty_print", "off"},
		setting{"headwater.probe", sql}, setting{"headwater.types", "{" + strings.Join(types, ",") + "}"})
	var description *pgconn.StatementDescription
	var trees []string
	err := u.under(ctx, settings, func() (err error) {
		conn := u.conn.PgConn()
		u.trees = nil
		if err := conn.Exec(ctx, prepareInsideBlockSQL).Close(); err != nil {
			return err
		}
		trees = u.trees
		if description, err = conn.Prepare(ctx, "", "EXECUTE headwater_probe", nil); err != nil {
			return err
		}
		if err := u.conn.QueryRow(ctx, parameterTypesSQL, "headwater_probe").Scan(&description.ParamOIDs); err != nil {
			return err
		}
		return conn.Exec(ctx, "DEALLOCATE "+OwnMark+" headwater_probe").Close()
	})
	if err != nil {
		return nil, nil, err
	}
	// The statement's tree follows that of the PREPARE, which is the first of a utility statement.
	own := 1 + slices.IndexFunc(trees, func(tree string) bool { return strings.HasPrefix(tree, "{QUERY :commandType 6") })
	if own == 0 || own == len(trees) {
		return nil, nil, errors.New("the server sent no tree for the statement")
	}
	tree, err := pgtree.Parse(trees[own])
	if err != nil {
		return nil, nil, err
	}
	tree, err = pgtree.Parse(location.ReplaceAllStringFunc(tree.Text(), withoutPrefix))
	return tree, description, err
}

// location matches a place in the statement's text. A space within a name is escaped, so no name matches.
var location = regexp.MustCompile(`\s:location\s\d+`)

func withoutPrefix(field string) string {
	const key = " :location "
	offset, _ := strconv.Atoi(field[len(key):])
	return field[:len(key)] + strconv.Itoa(max(offset-prefixBytes, -1))
}
