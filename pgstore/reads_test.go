package pgstore

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/testing/testenv"
)

// blocksRead returns how many buffers a query touches.
func blocksRead(t *testing.T, store *Store, sql string) int {
	t.Helper()
	var plans []struct {
		Plan struct {
			Rows float64 `json:"Actual Rows"`
			Hit  int     `json:"Shared Hit Blocks"`
			Read int     `json:"Shared Read Blocks"`
		}
	}
	check(t, store.read(t.Context(), "", func(tx pgx.Tx) error {
		if _, err := tx.Exec(t.Context(), sql); err != nil { // fills the session's caches
			return err
		}
		return tx.QueryRow(t.Context(), `EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) `+sql).Scan(&plans)
	}))
	if plans[0].Plan.Rows == 0 {
		t.Errorf("%s gave no rows", sql)
	}
	return plans[0].Plan.Hit + plans[0].Plan.Read
}

func TestAskingAboutOneObjectReadsLittle(t *testing.T) {
	t.Parallel()
	store := migratedStore(t)
	var lines strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&lines, "insert db.t%d#%[1]d(x#1,y#2) <- db.t%d#%[2]d(x#1,y#2) x>x y?FILTER gap:y:opaque +follow\n", i+1, i)
	}
	check(t, store.Write(t.Context(), batchOf(new(story).tell("", lines.String())...)))

	expectLittle := func(questions ...string) {
		t.Helper()
		for _, question := range questions {
			// Each table has more pages than this.
			if blocks := blocksRead(t, store, `SELECT * FROM lineage.`+question); blocks > 150 {
				t.Errorf("%s read %d blocks", question, blocks)
			}
		}
	}
	functions := []string{
		`get_lineage('t7', 'TABLE', 'UPSTREAM', 2)`, `trace('t7.x', 'COLUMN', 'DOWNSTREAM', 2, indirect => true)`,
		`get_lineage_neighbors('t7', 'TABLE')`,
	}
	expectLittle(functions...) // even before there are statistics
	_, err := store.pool.Exec(t.Context(), `ANALYZE lineage._object, lineage._job, lineage._edge`)
	check(t, err)
	expectLittle(functions...)
	expectLittle(`objects WHERE object = 'db.t7'`, `columns WHERE object = 'db.t7'`, `gaps WHERE target = 'db.t7'`)
	for _, view := range []string{"edges", "column_edges", "indirect_edges", "history", "indirect_history"} {
		expectLittle(view+` WHERE source = 'db.t7'`, view+` WHERE target = ANY ('{db.t7,db.t9}')`)
	}
	if said := answer(store, "", `SELECT count(*) FROM lineage.trace('t0', 'TABLE', 'DOWNSTREAM', 2147483647)`); !strings.Contains(said, "past 5000 hops") {
		t.Errorf("a walk of 6000 hops gave %s", said)
	}
}

func TestADroppedObjectGivesANotice(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	store := openAt(t, url)
	check(t, store.Migrate(t.Context()))
	check(t, store.Write(t.Context(), batchOf(new(story).tell("", "ctas b#2(x#1) <- a#1(x#1) x>x\ndrop b#2")...)))
	config, err := pgx.ParseConfig(url)
	check(t, err)
	var notices []string
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { notices = append(notices, n.Message) }
	conn, err := pgx.ConnectConfig(t.Context(), config)
	check(t, err)
	_, err = conn.Exec(t.Context(), `SELECT lineage.get_lineage('b', 'TABLE', 'UPSTREAM'); SELECT lineage.trace('b.x', 'COLUMN', 'UPSTREAM');
		SELECT lineage.get_lineage_neighbors('b', 'TABLE')`)
	check(t, err)
	check(t, conn.Close(t.Context()))
	if got := strings.Join(notices, "; "); got != "b has been dropped; b.x has been dropped; b has been dropped" {
		t.Errorf("the notices are %q", got)
	}
}
