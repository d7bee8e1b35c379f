package sandbox

import (
	"context"

	"github.com/jackc/pgx/v5"

	"headwater/internal/pg/sqltext"
)

// publishWidely has a superuser carry out the part of a statement that publishes all tables, or all of some schemas.
// It returns refusal for any other statement.
func publishWidely(ctx context.Context, conn *pgx.Conn, statement *sqltext.Cursor, refusal error) error {
	creates := statement.Next().Is("create")
	statement.Next()
	name := statement.Name()
	var schemas [][]byte
	switch {
	case statement.Take("for", "all", "tables"):
		schemas = [][]byte{nil}
	case statement.TakeAny("for", "add") && statement.Take("tables", "in", "schema"):
		for _, schema := range statement.Names(",") {
			schemas = append(schemas, []byte(schema))
		}
	}
	if schemas == nil || !statement.Done() && !statement.At("with") {
		return refusal
	}
	if creates {
		sql := "CREATE PUBLICATION " + quote(name) + " " + statement.Text()
		if err := conn.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil).Read().Err; err != nil {
			return err
		}
	}
	for _, schema := range schemas {
		const sql = "SELECT pg_catalog.headwater_publish($1, $2)"
		if err := conn.PgConn().ExecParams(ctx, sql, [][]byte{[]byte(name), schema}, nil, nil, nil).Read().Err; err != nil {
			return err
		}
	}
	return nil
}
