package migration_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"headwater/internal/check/migration"
)

// outline writes each script in brackets, behind "tx" if its tool wraps it.
func outline(scripts []migration.Script) string {
	var parts []string
	for _, script := range scripts {
		var steps []string
		for _, step := range script.Steps {
			text := step.Text
			if step.NotSQL != "" {
				text = "<" + step.NotSQL + ">"
			}
			steps = append(steps, fmt.Sprintf("%d:%s", step.Line, text))
		}
		wrapped := map[bool]string{true: "tx"}[script.InTransaction]
		parts = append(parts, wrapped+"["+strings.Join(steps, "|")+"]")
	}
	return strings.Join(parts, " ")
}

func TestOnlyTheWayUpIsRead(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"plain", "A;\n\n-- note\nB", "[1:A|4:B]"},
		{"goose", "-- +goose Up\nA;\n-- +goose StatementBegin\nB\n-- +goose StatementEnd\nC;\n-- +goose Down\nD;",
			"tx[2:A|4:B|6:C]"},
		{"goose without a transaction", "-- +goose Up\nA;\n-- +goose NO TRANSACTION\n-- +goose Down\nD;", "[2:A]"},
		{"down first", "-- +goose down\nD;\n--+goose up\nA;", "tx[4:A]"},
		{"dbmate", "-- migrate:up\nA;\n-- migrate:down\nD;\n-- migrate:up transaction:false\nB;\n-- migrate:down\nE;",
			"tx[2:A] [6:B]"},
		{
			"Liquibase",
			"--liquibase formatted sql\n--changeset a:1\nA\n--rollback D;\n" +
				"--changeset a:2 runInTransaction:false endDelimiter:/\nB\n/\nC\n/\n" +
				"--changeset a:3 dbms:oracle\nE;\n--changeset a:4 dbms:!mysql\nF;",
			"tx[3:A] [6:B|8:C] tx[13:F]",
		},
		{
			"Django", "BEGIN;\n--\n-- Raw Python operation\n--\n-- THIS OPERATION CANNOT BE WRITTEN AS SQL\nA;\nCOMMIT;",
			"[1:BEGIN|5:<a Python step>|6:A|7:COMMIT]",
		},
		{"Alembic", "BEGIN;\nA;\nUPDATE alembic_version SET version_num='b';\nCOMMIT;", "[1:BEGIN|2:A|4:COMMIT]"},
		{"psql", "\\restrict abc\n\\set ON_ERROR_STOP on\nA;\n\\i other.sql\n\\unrestrict abc", "[3:A|4:<a psql command>]"},
		{"placeholder", "A ${schema}.t;\nB '${kept}';", "[1:<a template, with a ${placeholder} to fill>|2:B '${kept}']"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := outline(migration.Parse("f.sql", c.text)); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestFilesRunInTheirToolsOrder(t *testing.T) {
	for _, c := range []struct{ name, files, want string }{
		{
			"Flyway", "R__a.sql U2__x.sql V10__x.sql V1_10__x.sql V1_2__x.sql V1__x.sql old/V9__x.sql",
			"V1__x.sql V1_2__x.sql V1_10__x.sql old/V9__x.sql V10__x.sql R__a.sql",
		},
		{"golang-migrate", "10_b.down.sql 10_b.up.sql 9_a.down.sql 9_a.up.sql", "9_a.up.sql 10_b.up.sql"},
		{
			"Prisma", "20240101_a/migration.sql 20240201_b/migration.sql migration_lock.toml",
			"20240101_a/migration.sql 20240201_b/migration.sql",
		},
		{
			"names that only end in down", "1_a-down.sql 1_a-up.sql 2_drill_down.sql 3_c.sql 3_c_rollback.sql 4.undo.d.sql",
			"1_a-up.sql 2_drill_down.sql 3_c.sql",
		},
		{"twins of other names", "1_add_up.sql 1_remove_down.sql down/2_b_down.sql up/2_b_up.sql", "1_add_up.sql up/2_b_up.sql"},
		{"Sqitch", "deploy/a.sql revert/a.sql verify/a.sql", "deploy/a.sql"},
		{"a template", "1_a.sql 2_b.sql.j2", "1_a.sql 2_b.sql.j2"},
		{"goose with Go", "00001_a.sql 00002_b.go README.md", "00001_a.sql 00002_b.go"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			files := strings.Fields(c.files)
			for _, file := range files {
				if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(file, []byte("SELECT 1"), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			for _, paths := range [][]string{{"."}, files} {
				scripts, _, err := migration.Read(paths, nil)
				if err != nil {
					t.Fatal(err)
				}
				var order []string
				for _, script := range scripts {
					order = append(order, script.Steps[0].File)
				}
				if got := strings.Join(order, " "); got != c.want {
					t.Errorf("given %v:\ngot  %s\nwant %s", paths, got, c.want)
				}
			}
		})
	}
}

func TestFolderWithNoMigrationIsRefused(t *testing.T) {
	_, _, err := migration.Read([]string{t.TempDir()}, nil)
	if err == nil || !strings.Contains(err.Error(), "holds no migration") {
		t.Errorf("got %v", err)
	}
}

func TestAnEmptyPipeIsNoChangeThatPasses(t *testing.T) {
	_, _, err := migration.Read([]string{"-"}, strings.NewReader("\n"))
	if err == nil || !strings.Contains(err.Error(), "standard input is empty") {
		t.Errorf("got %v", err)
	}
}
