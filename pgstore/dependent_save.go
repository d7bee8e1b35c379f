package pgstore

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

const dependentTable = `lineage._dependent (key, tenant, namespace, database, kind, name, user_name, application,
	origin, schema_name, server, query_text, version, gaps, named_tables, digests, rebuilds, rebuilds_name,
	ended, stated_at, stamp, uses_hash, first_seen, last_seen, calls, longest_pause, call_history)`

const selectDependentsSQL = `
	SELECT key, ended, stated_at, stamp, uses_hash, first_seen, last_seen, call_history
	FROM lineage._dependent WHERE key = ANY ($1)`

const advanceDependentSQL = `
	UPDATE lineage._dependent
	SET (ended, stated_at, stamp, uses_hash, first_seen, last_seen, calls, longest_pause, call_history) =
	    ($2, $3, $4, $5, $6, $7, $8, $9, $10)
	WHERE key = $1`

// dependentClocks are the columns of a dependent's row that a repeat may change. They
// are zero for one that has no row.
type dependentClocks struct {
	ended               bool
	statedAt            time.Time
	at                  stamp
	usesHash            key
	firstSeen, lastSeen time.Time
	// The rest is nil but for a query. history is a callHistory.
	calls        *int64
	longestPause *time.Duration
	history      []byte
}

type dependentRow struct {
	stated *statedDependent
	dependentClocks
}

// dependentWrites are the changes to _dependent. As with an object, one whose clocks
// alone have moved is updated in place, and any other is written anew.
type dependentWrites struct {
	advanced  pgx.Batch
	replaced  []key
	rewritten []dependentRow
	uses      useWrites
}

// saveDependents merges some dependents with those that are stored. The caller holds the tenants' locks.
func saveDependents(ctx context.Context, tx pgx.Tx, stated map[key]*statedDependent) error {
	if len(stated) == 0 {
		return nil
	}
	keys := sortedKeys(stated)
	stored, err := loadDependents(ctx, tx, keys)
	if err != nil {
		return err
	}
	var w dependentWrites
	for _, k := range keys {
		if err := w.merge(stated[k], stored[k]); err != nil {
			return err
		}
	}
	queueFor(&w.advanced, `DELETE FROM lineage._dependent WHERE key = ANY ($1)`, w.replaced)
	if err := send(ctx, tx, &w.advanced); err != nil {
		return fmt.Errorf("change dependents: %w", err)
	}
	if err := copyInto(ctx, tx, dependentTable, w.rewritten, dependentRow.write); err != nil {
		return err
	}
	return w.uses.flush(ctx, tx)
}

func loadDependents(ctx context.Context, tx pgx.Tx, keys []key) (map[key]dependentClocks, error) {
	var (
		stored = make(map[key]dependentClocks, len(keys))
		k      key
		row    dependentClocks
		at     []byte
	)
	rows, _ := tx.Query(ctx, selectDependentsSQL, keys)
	into := []any{&k, &row.ended, &row.statedAt, &at, &row.usesHash, &row.firstSeen, &row.lastSeen, &row.history}
	_, err := pgx.ForEachRow(rows, into, func() error {
		row.at = stamp(at)
		stored[k] = row
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read dependents: %w", err)
	}
	return stored, nil
}

// merge takes a dependent with what its row held. A late statement can only add to its past.
func (w *dependentWrites) merge(stated *statedDependent, was dependentClocks) error {
	now, err := stated.addToPast(was)
	if err != nil {
		return err
	}
	isStored, isNewest, usesHash := was.at != "", stated.at > was.at, stated.usesHash()
	if isNewest {
		now.ended, now.statedAt, now.at, now.usesHash = stated.newest.Ended, stated.statedAt, stated.at, usesHash
	}
	// The stamp of an end has no hash of its content.
	if isStored && (!isNewest || !stated.newest.Ended && stated.at.content() == was.at.content()) {
		w.advanced.Queue(advanceDependentSQL, stated.key, now.ended, now.statedAt, []byte(now.at), now.usesHash,
			now.firstSeen, now.lastSeen, now.calls, now.longestPause, now.history)
	} else {
		w.rewritten = append(w.rewritten, dependentRow{stated, now})
		if isStored {
			w.replaced = append(w.replaced, stated.key)
		}
	}
	if usesHash != was.usesHash && (isNewest || stated.isQuery()) {
		w.uses.add(stated, isStored)
	}
	return nil
}

// addToPast returns the clocks once they count the times at which the dependent was stated, or ran.
func (stated *statedDependent) addToPast(clocks dependentClocks) (dependentClocks, error) {
	if clocks.at == "" || stated.firstSeen.Before(clocks.firstSeen) {
		clocks.firstSeen = stated.firstSeen
	}
	if !stated.isQuery() {
		clocks.lastSeen = later(clocks.lastSeen, stated.statedAt)
		return clocks, nil
	}
	var history callHistory
	if clocks.history != nil {
		if err := json.Unmarshal(clocks.history, &history); err != nil {
			return clocks, fmt.Errorf("read a query's calls: %w", err)
		}
	}
	for _, r := range stated.readings {
		history.add(r)
	}
	ran := history.summary()
	clocks.lastSeen, clocks.calls, clocks.longestPause = later(clocks.firstSeen, ran.lastRun), &ran.calls, &ran.longestPause
	clocks.history, _ = json.Marshal(history) // numbers always marshal
	return clocks, nil
}

func (r dependentRow) write(row *copyRows) {
	d := r.stated.newest
	rebuilds, rebuildsName := r.stated.rebuilds()
	row.begin(27).key(r.stated.key).text(r.stated.tenant).text(cmp.Or(d.Namespace, lineage.Default)).text(d.Database)
	row.text(string(d.Kind)).text(d.Name).textOrNull(d.User).textOrNull(d.Application)
	row.text(string(r.stated.origin)).textOrNull(d.Schema).text(d.Server).textOrNull(d.Text).textOrNull(d.Version)
	if row.texts(d.Gaps).texts(d.Named); d.Digests == nil {
		row.null()
	} else {
		row.texts(d.Digests)
	}
	row.keyOrNull(rebuilds).keyOrNull(rebuildsName)
	row.flag(r.ended).time(r.statedAt).text(string(r.at)).key(r.usesHash).time(r.firstSeen).time(r.lastSeen)
	if r.stated.isQuery() {
		row.bigint(*r.calls).interval(*r.longestPause).bytes(r.history)
	} else {
		row.null().null().null()
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func nullableKey(k key) *key {
	if k == (key{}) {
		return nil
	}
	return &k
}
