package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/examples"
	"headwater/internal/pg/pgserver"
	"headwater/internal/pg/sqltext"
	"headwater/internal/source/capture"
)

const (
	sourceDatabase = "shop"
	jobRole        = "etl"
)

// A warehouse is the source database, in which one role is captured.
type warehouse struct{ adminURL, jobURL string }

func newWarehouse(ctx context.Context, server *pgserver.Postgres) (warehouse, error) {
	password := rand.Text()
	w := warehouse{adminURL: server.DatabaseURL(sourceDatabase), jobURL: server.RoleURL(jobRole, password, sourceDatabase)}
	_, err := runScript(ctx, server.URL(),
		fmt.Sprintf("CREATE ROLE %[1]s LOGIN PASSWORD '%[2]s'; CREATE DATABASE %[3]s OWNER %[1]s", jobRole, password, sourceDatabase))
	if err != nil {
		return w, fmt.Errorf("create the warehouse: %w", err)
	}
	if _, err := capture.Install(ctx, w.adminURL, capture.InstallOptions{Roles: []string{jobRole}}); err != nil {
		return w, fmt.Errorf("install capture: %w", err)
	}
	return w, nil
}

// build runs the example as the captured role, and counts its statements.
func (w warehouse) build(ctx context.Context) (total int, err error) {
	files, err := fs.Glob(examples.Warehouse, "warehouse/*.sql")
	if err != nil {
		return 0, err
	}
	for _, file := range files {
		script, err := examples.Warehouse.ReadFile(file)
		if err != nil {
			return 0, err
		}
		count, err := runScript(ctx, w.jobURL, string(script))
		if err != nil {
			return 0, fmt.Errorf("%s: %w", file, err)
		}
		total += count
	}
	return total, nil
}

// runScript sends one statement at a time, as psql does.
func runScript(ctx context.Context, url, script string) (count int, err error) {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, conn.Close(ctx)) }()
	statements := sqltext.Split(script)
	for _, statement := range statements {
		if err := conn.Exec(ctx, statement.Text).Close(); err != nil {
			return 0, fmt.Errorf("line %d: %w", statement.Line, err)
		}
	}
	return len(statements), nil
}
