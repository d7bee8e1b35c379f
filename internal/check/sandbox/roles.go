package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"headwater/internal/check/schema"
	"headwater/internal/pg/sqltext"
)

// Roles belong to a whole server. Where a borrowed server has a role already, as
// each has postgres, the sandbox makes a stand-in under another name, and writes
// that name into the statements. So it never acts as a role that it did not make.
type roles struct {
	// taken are the names that the server had before.
	taken map[string]bool
	// actual gives the name on the server of each role that the sandbox has.
	actual map[string]string
	// originals are those roles as the original has them.
	originals map[string]schema.Role
	// created holds the OIDs of those roles.
	created []uint32
}

// ownRolesSQL takes the worker's name and the created OIDs. The worker is given each role that the change creates.
const ownRolesSQL = `
SELECT oid FROM pg_roles
WHERE rolname = $1 OR oid = ANY ($2::oid[]) OR rolname !~ '^pg_' AND oid IN (
  SELECT roleid FROM pg_auth_members WHERE pg_get_userbyid(member) = $1 AND admin_option)`

func (b *Sandbox) createRoles(ctx context.Context, like *schema.Schema) error {
	rows, _ := b.server.admin.Query(ctx, "SELECT rolname::text FROM pg_roles WHERE rolname !~ '^pg_'")
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	b.roles = roles{taken: map[string]bool{}, actual: map[string]string{}, originals: map[string]schema.Role{}}
	for _, name := range names {
		b.roles.taken[name] = true
	}
	// Before version 16, a role that may create roles may also take over others, and join any group.
	createRole := "CREATEROLE"
	if b.server.Version < 16 && b.server.local == nil {
		createRole = ""
	}
	sql := fmt.Sprintf("CREATE ROLE %s LOGIN BYPASSRLS %s PASSWORD '%s'", quote(b.worker), createRole, b.password)
	if err := run(ctx, b.server.admin, sql); err != nil {
		return err
	}
	for _, role := range like.Roles {
		if err := b.createRole(ctx, role); err != nil {
			return err
		}
	}
	return nil
}

// createRole makes no superuser, since planning a statement as one would run the change's functions as one.
func (b *Sandbox) createRole(ctx context.Context, role schema.Role) error {
	options := "ADMIN " + quote(b.worker)
	if !role.Inherit {
		options += " NOINHERIT"
	}
	if role.BypassRLS || role.Superuser {
		options += " BYPASSRLS"
	}
	if role.Superuser {
		options += " IN ROLE pg_read_all_data, pg_write_all_data"
	}
	name := role.Name
	err := run(ctx, b.server.admin, fmt.Sprintf("CREATE ROLE %s %s", quote(name), options))
	if hasCode(err, duplicateObject, uniqueViolation) {
		name = fmt.Sprintf("%s_%d_", b.worker, len(b.roles.actual))
		err = run(ctx, b.server.admin, fmt.Sprintf("CREATE ROLE %s %s", quote(name), options))
	}
	if err != nil {
		return err
	}
	b.roles.actual[role.Name], b.roles.originals[role.Name] = name, role
	var oid uint32
	err = b.server.admin.QueryRow(ctx, "SELECT oid FROM pg_roles WHERE rolname = $1", name).Scan(&oid)
	b.roles.created = append(b.roles.created, oid)
	return err
}

// Role returns the name on the server of one of the original's roles. For a role
// that the sandbox lacks, it gives the worker, which may do all that any of them may.
func (b *Sandbox) Role(name string) string {
	if actual, ok := b.roles.actual[name]; ok {
		return actual
	}
	return b.worker
}

// NameOnServer is Role, but leaves the name of a role that the sandbox lacks as it is.
func (b *Sandbox) NameOnServer(name string) string { return cmp.Or(b.roles.actual[name], name) }

// Mirrors reports whether one of the original's roles may do here just what it may there.
func (b *Sandbox) Mirrors(name string) bool {
	return b.roles.actual[name] != "" && !b.roles.originals[name].Superuser
}

// LogsIn reports whether one of the original's roles may log in there. Here, only the worker does.
func (b *Sandbox) LogsIn(name string) bool { return b.roles.originals[name].Login }

// Worker returns the name of the role that logs in.
func (b *Sandbox) Worker() string { return b.worker }

// Original puts the original's names in place of the stand-ins in a text from the server.
func (b *Sandbox) Original(text string) string {
	if !strings.Contains(text, b.suffix) {
		return text
	}
	for name, actual := range b.roles.actual {
		if actual != name {
			text = strings.ReplaceAll(text, actual, name)
		}
	}
	return strings.ReplaceAll(text, b.database, b.original)
}

// translate puts the stand-ins in place of the original's roles and database in a
// statement. It makes the stand-in for a taken role that it meets for the first time.
func (b *Sandbox) translate(ctx context.Context, sql string) (string, error) {
	if b.server.local != nil {
		return sql, nil
	}
	tokens := sqltext.Tokens(sql)
	var out strings.Builder
	copied := 0
	replace := func(token sqltext.Token, with string) {
		out.WriteString(sql[copied:token.Offset] + with)
		copied = token.End()
	}
	isRole := rolePlaces(tokens)
	for i, token := range tokens {
		name := token.Name()
		switch {
		case isRole[i] && (b.roles.taken[name] || b.roles.actual[name] != ""):
			if b.roles.actual[name] == "" {
				if err := b.createRole(ctx, schema.Role{Name: name, Inherit: true}); err != nil {
					return "", err
				}
			}
			if actual := b.roles.actual[name]; actual != name {
				replace(token, quoteLike(token, actual))
			}
		case i > 0 && tokens[i-1].Is("database") && token.IsName() && name == b.original:
			replace(token, quote(b.database))
		case tokens[0].Is("do") && token.Kind == sqltext.String && token.Text[0] == '$':
			body, err := b.translate(ctx, token.Value())
			if err != nil {
				return "", err
			}
			replace(token, strings.Replace(token.Text, token.Value(), body, 1))
		}
	}
	return out.String() + sql[copied:], nil
}

func quoteLike(token sqltext.Token, standIn string) string {
	if token.Kind == sqltext.String {
		return "'" + standIn + "'"
	}
	return quote(standIn)
}

// rolePlaces marks the tokens that stand where the grammar takes a role.
func rolePlaces(tokens []sqltext.Token) []bool {
	places := make([]bool, len(tokens))
	grants, depth := false, 0
	for i := 1; i < len(tokens); i++ {
		before, token := tokens[i-1], tokens[i]
		switch {
		case before.Is(";"):
			grants = false
		case before.IsAny("grant", "revoke", "policy", "reassign"):
			grants = true
		case before.Is("("):
			depth++
		case before.Is(")"):
			depth--
		}
		after := func(first string) bool { return i > 1 && tokens[i-2].Is(first) }
		switch {
		case token.Kind == sqltext.String:
			places[i] = i+3 < len(tokens) && tokens[i+1].Is(":") && tokens[i+3].Is("regrole")
		case token.IsName() && depth == 0:
			places[i] = before.IsAny("role", "authorization") ||
				before.Is("user") && (after("create") || after("alter") || after("drop")) ||
				before.Is("to") && after("owner") || before.Is("by") && after("owned") || before.Is("for") && after("mapping") ||
				grants && before.IsAny("grant", "revoke", "to", "from") ||
				before.Is(",") && i > 1 && places[i-2]
		}
	}
	return places
}
