package check_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"headwater/internal/check"
)

var (
	seed    = flag.Uint64("seed", 1, "the seed of TestRandomChanges")
	changes = flag.Int("changes", 18, "how many changes TestRandomChanges makes")
)

// Each table draws its columns from one small set of names, so that changes collide.
var (
	randomTables  = []string{"t1", "t2", "t3"}
	randomColumns = []string{"a", "b", "c", "d", "e", "f", "g"}
)

// A world is a random schema with rows, and a workload that runs on it.
type world struct {
	*rand.Rand
	columns          map[string][]string
	schema, workload strings.Builder
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// fill replaces {t} and {u} with two tables, {x} and {y} with two columns of the first,
// {z} with one of the second, and {n} with a name that the first lacks.
func (w *world) fill(pattern string) string {
	order := w.Perm(len(randomTables))
	t, u := randomTables[order[0]], randomTables[order[1]]
	own := w.Perm(len(w.columns[t]))
	lacking := slices.DeleteFunc(slices.Clone(randomColumns), func(c string) bool {
		return slices.Contains(w.columns[t], c)
	})
	return strings.NewReplacer("{t}", t, "{u}", u, "{x}", w.columns[t][own[0]], "{y}", w.columns[t][own[1]],
		"{z}", pick(w.Rand, w.columns[u]), "{n}", pick(w.Rand, lacking)).Replace(pattern)
}

var (
	randomObjects = []string{
		"CREATE VIEW v AS SELECT id, {x} AS x FROM {t}; GRANT SELECT ON v TO reader",
		"CREATE FUNCTION total(k int) RETURNS TABLE (n int) LANGUAGE plpgsql AS " +
			"'BEGIN RETURN QUERY SELECT {x} FROM {t} WHERE id = k; END'",
		"CREATE PROCEDURE load() LANGUAGE sql AS 'INSERT INTO {u} (id, {z}) SELECT id + 50, {x} FROM {t}'",
		"CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.{x} := NEW.{y}; RETURN NEW; END';" +
			"CREATE TRIGGER touch BEFORE UPDATE ON {t} FOR EACH ROW EXECUTE FUNCTION touch()",
	}
	// callers run each of those, so that the real server shows whatever breaks in them.
	callers = "SELECT n FROM total(1); CALL load(); UPDATE t1 SET id = id; UPDATE t2 SET id = id; UPDATE t3 SET id = id;"

	randomStatements = []string{
		"SELECT {x} FROM {t} WHERE {y} = 1",
		"SELECT * FROM {t} WHERE id = 1",
		"SELECT {x}, sum({y}) FROM {t} GROUP BY 1",
		"SELECT id, {x} FROM {t} GROUP BY id",
		"SELECT {x} FROM {t} JOIN {u} USING (id)",
		"SELECT {t}.{x} FROM {t} JOIN {u} ON {u}.{z} = {t}.id",
		"SELECT id FROM {t} WHERE EXISTS (SELECT FROM {u} WHERE {z} = {x})",
		"SELECT * FROM {t} UNION SELECT * FROM {u}",
		"SELECT DISTINCT * FROM {t}",
		"INSERT INTO {t} (id, {x}) VALUES (7, 1)",
		"INSERT INTO {t} VALUES (7, 1, 1)",
		"INSERT INTO {t} (id, {x}) VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET {y} = excluded.{x}",
		"WITH gone AS (DELETE FROM {t} WHERE {x} = 1 RETURNING {y}) SELECT count(*) FROM gone",
		"TRUNCATE {t}",
		"SET LOCAL ROLE reader; SELECT x FROM v",
		"SET LOCAL ROLE reader; SELECT {x} FROM {t}",
	}

	randomSteps = []string{
		"ALTER TABLE {t} DROP {x}",
		"ALTER TABLE {t} DROP {x} CASCADE",
		"ALTER TABLE {t} RENAME {x} TO {n}",
		"ALTER TABLE {t} RENAME {x} TO renamed",
		"ALTER TABLE {t} ADD {n} int",
		"ALTER TABLE {t} ADD extra json",
		"ALTER TABLE {t} ADD extra int NOT NULL",
		"ALTER TABLE {t} ADD extra int NOT NULL DEFAULT 0",
		"ALTER TABLE {t} ADD extra int NOT NULL DEFAULT 0; ALTER TABLE {t} ALTER extra DROP DEFAULT",
		"ALTER TABLE {t} ALTER {x} SET NOT NULL",
		"ALTER TABLE {t} ALTER {x} TYPE bigint",
		"ALTER TABLE {t} ALTER {x} TYPE text",
		"ALTER TABLE {t} DROP CONSTRAINT {t}_pkey",
		"ALTER TABLE {t} RENAME TO moved",
		"ALTER TABLE {t} RENAME TO moved; CREATE VIEW {t} AS TABLE moved",
		"ALTER TABLE {t} ADD link int REFERENCES {u}",
		"CREATE INDEX ON {t} ({x})",
		"DROP VIEW v; CREATE VIEW v AS SELECT id, {x} AS x FROM {t}",
		"DROP VIEW v; CREATE VIEW v AS SELECT id, {x} AS x FROM {t}; GRANT SELECT ON v TO reader",
		"REVOKE SELECT ON {t} FROM reader",
		"CREATE FUNCTION total(k int, l int DEFAULT 0) RETURNS TABLE (n int) LANGUAGE sql AS 'SELECT 1'",
		"CREATE OR REPLACE PROCEDURE load() LANGUAGE sql AS 'INSERT INTO {t} (id, {x}) VALUES (9, 9)'",
	}
)

// newWorld keeps those random statements that run.
func (b *bench) newWorld(r *rand.Rand) *world {
	w := &world{Rand: r, columns: map[string][]string{}}
	for _, table := range randomTables {
		for _, i := range r.Perm(len(randomColumns))[:4] {
			w.columns[table] = append(w.columns[table], randomColumns[i])
		}
		fmt.Fprintf(&w.schema, "CREATE TABLE %[1]s (id int PRIMARY KEY, %[2]s int); INSERT INTO %[1]s VALUES (1, 1, 1, 1, 1);\n"+
			"GRANT SELECT ON %[1]s TO reader;\n", table, strings.Join(w.columns[table], " int, "))
	}
	for _, object := range randomObjects {
		w.schema.WriteString(w.fill(object) + ";\n")
	}
	must(b.T, b.play(w.schema.String()))
	undone := func(sql string) string { return "SAVEPOINT s; " + sql + "; ROLLBACK TO s;\n" }
	w.workload.WriteString(undone(callers))
	for range 6 {
		if statement := undone(w.fill(pick(r, randomStatements))); b.play("BEGIN;"+statement) == nil {
			w.workload.WriteString(statement)
		}
	}
	b.forget()
	must(b.T, b.play("BEGIN;"+w.workload.String()))
	return w
}

// isForeseen reports whether a finding is of a kind that fails a check though no statement need fail.
func isForeseen(f check.Finding) bool {
	return !f.Fails() || strings.HasSuffix(f.Effect, "with no error") ||
		f.Verdict == check.Unknown && strings.HasSuffix(f.Change, "from integer to text")
}

func TestRandomChanges(t *testing.T) {
	const changesPerWorld = 6
	shared, r := newBench(t, *version), rand.New(rand.NewPCG(*seed, 0))
	var b *bench
	var w *world
	outcomes := map[string]int{}
	for i := range *changes {
		if i%changesPerWorld == 0 {
			b = shared.on(t)
			w = b.newWorld(r)
		}
		change := w.fill(pick(r, randomSteps)) + ";\n"
		if r.IntN(3) == 0 {
			change += w.fill(pick(r, randomSteps)) + ";\n"
		}
		report := run(t, b.request(change))
		// The real server's statistics must not learn of the change, which is rolled back.
		failure := b.playAs(b.AdminURL(), "SET pg_stat_statements.track = none; SET SESSION AUTHORIZATION owner; BEGIN;"+
			change+w.workload.String())
		outcomes[fmt.Sprintf("%s, and fails: %t", verdictOf(report), failure != nil)]++
		falseAlarm := failure == nil && slices.ContainsFunc(report.Findings, func(f check.Finding) bool {
			return !isForeseen(f)
		})
		if falseAlarm || failure != nil && !report.Fails() {
			t.Errorf("change %d: the server says %v of\n%s\nThe check says:\n%s\nThe schema:\n%s\nThe workload:\n%s",
				i, failure, change, printed(report), &w.schema, &w.workload)
		}
	}
	if t.Log(outcomes); outcomes["SAFE, and fails: false"] == 0 || outcomes["BREAKS, and fails: true"] == 0 {
		t.Error("the changes are too much alike to show anything")
	}
}
