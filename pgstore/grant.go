package pgstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Grant lets a database role, and the roles that inherit from it, read one tenant.
func (s *Store) Grant(ctx context.Context, role, tenant string) error {
	return s.changeGrants(ctx, role, func(tx pgx.Tx, oid uint32) error {
		const grantSQL = `INSERT INTO lineage._grant VALUES ($1::oid, $2) ON CONFLICT DO NOTHING`
		if _, err := tx.Exec(ctx, grantSQL, oid, tenant); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `GRANT USAGE ON SCHEMA lineage TO `+pgx.Identifier{role}.Sanitize())
		return err
	})
}

// Revoke undoes Grant. With its last tenant, the role loses the use of the schema.
func (s *Store) Revoke(ctx context.Context, role, tenant string) error {
	return s.changeGrants(ctx, role, func(tx pgx.Tx, oid uint32) error {
		deleted, err := tx.Exec(ctx, `DELETE FROM lineage._grant WHERE role::oid = $1 AND tenant = $2`, oid, tenant)
		if err != nil {
			return err
		}
		if deleted.RowsAffected() == 0 {
			return fmt.Errorf("it was not granted tenant %q", tenant)
		}
		var stillReads bool
		if err := tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM lineage._grant WHERE role::oid = $1)
			    OR EXISTS (SELECT FROM pg_namespace WHERE nspname = 'lineage' AND nspowner = $1)`,
			oid).Scan(&stillReads); err != nil || stillReads {
			return err
		}
		_, err = tx.Exec(ctx, `REVOKE USAGE ON SCHEMA lineage FROM `+pgx.Identifier{role}.Sanitize())
		return err
	})
}

func (s *Store) changeGrants(ctx context.Context, role string, f func(tx pgx.Tx, role uint32) error) error {
	err := s.change(ctx, func(tx pgx.Tx) error {
		var oid uint32
		err := tx.QueryRow(ctx, `SELECT oid FROM pg_roles WHERE rolname = $1::text`, role).Scan(&oid)
		if errors.Is(err, pgx.ErrNoRows) {
			return fmt.Errorf("it does not exist; create it first, as with CREATE ROLE %s LOGIN",
				pgx.Identifier{role}.Sanitize())
		}
		if err != nil {
			return err
		}
		return f(tx, oid)
	})
	if err != nil {
		return fmt.Errorf("role %q: %w", role, err)
	}
	return nil
}
