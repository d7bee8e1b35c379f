package pgstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// An objectSet holds the objects that one batch may change, by address.
type objectSet map[key]*object

const objectFields = `o.key, o.state, o.purged_before, o.retired_before, o.rebuilt_before, o.ended_at`

const (
	selectObjectsSQL = `SELECT ` + objectFields + ` FROM lineage._object o WHERE o.key = ANY ($1)`
	selectHoldersSQL = `SELECT ` + objectFields + ` FROM lineage._object o WHERE o.name_key = ANY ($1) AND o.holds_name`
)

// For each name: its own row, every live claimant, and one claimant of any sort.
const selectClaimantsSQL = `
	SELECT ` + objectFields + ` FROM lineage._object o WHERE o.name_key = ANY ($1) AND (o.live OR o.id IS NULL)
	UNION ALL
	SELECT ` + objectFields + ` FROM unnest($1::uuid[]) n(key),
	LATERAL (SELECT * FROM lineage._object WHERE name_key = n.key AND id IS NOT NULL LIMIT 1) o`

// mergeObjects reads the objects that c concerns, applies what it says of them,
// and settles who holds each name. The caller holds the tenants' locks.
//
// Meanwhile it calls withMarks, which may read the objects' marks and what their rows
// held, and nothing else of them. So the server has work while the rest is merged.
func mergeObjects(
	ctx context.Context, tx pgx.Tx, c *changes, listed snapshots, withMarks func(objectSet) error,
) (objectSet, error) {
	objects, observations := objectSet{}, c.observations
	addresses, names := map[key]bool{}, map[key]bool{}
	for _, seen := range observations {
		addresses[seen.address] = true
		if seen.Name != "" {
			addresses[seen.nameKey], names[seen.nameKey] = true, true
		}
	}
	if err := objects.loadWithHolders(ctx, tx, sortedKeys(addresses), sortedKeys(names)); err != nil {
		return nil, err
	}
	for _, s := range c.snapshots {
		err := objects.load(ctx, tx, selectUnlistedSQL, s.tenant, s.namespace, s.database, s.server,
			[]byte(markAt(s.Time)))
		if err != nil {
			return nil, err
		}
	}
	for _, seen := range observations {
		if objects[seen.address] == nil {
			objects[seen.address] = newObject(seen.reference)
		}
		objects[seen.address].observeMarks(seen)
	}
	observe := func() {
		for _, seen := range observations {
			objects[seen.address].observe(seen)
		}
	}
	if err := alongside(observe, func() error { return withMarks(objects) }); err != nil {
		return nil, err
	}
	return objects, objects.settleNames(ctx, tx, names, observations, listed)
}

// loadWithHolders reads the rows of some addresses, and the holders of some names. Those
// are mostly the same rows, so it asks only for the holders that it has not met.
func (objects objectSet) loadWithHolders(ctx context.Context, tx pgx.Tx, addresses, names []key) error {
	if len(addresses) > 0 {
		if err := objects.load(ctx, tx, selectObjectsSQL, addresses); err != nil {
			return err
		}
	}
	held := make(map[key]bool, len(objects))
	for _, o := range objects {
		if o.stored != nil && o.stored.holdsName {
			held[o.stored.name.key] = true
		}
	}
	if names = slices.DeleteFunc(slices.Clone(names), func(name key) bool { return held[name] }); len(names) == 0 {
		return nil
	}
	return objects.load(ctx, tx, selectHoldersSQL, names)
}

// settleNames works out which objects are live, and who holds each name. The holders of
// the names in read are among the objects already.
func (objects objectSet) settleNames(
	ctx context.Context, tx pgx.Tx, read map[key]bool, observations []*observation, listed snapshots,
) error {
	objects.markMissing(listed)
	if unsettled := objects.unsettledNames(read); len(unsettled) > 0 {
		if err := objects.load(ctx, tx, selectClaimantsSQL, sortedKeys(unsettled)); err != nil {
			return err
		}
		objects.markMissing(listed)
	}
	objects.markAliases(observations)
	objects.chooseHolders()
	return nil
}

func (objects objectSet) load(ctx context.Context, tx pgx.Tx, sql string, args ...any) error {
	rows, _ := tx.Query(ctx, sql, args...)
	var (
		address                        key
		stored                         storedObject
		purgedAt, retiredAt, rebuiltAt []byte
	)
	into := []any{&address, &stored.state, &purgedAt, &retiredAt, &rebuiltAt, &stored.endedAt}
	_, err := pgx.ForEachRow(rows, into, func() (err error) {
		if objects[address] != nil {
			return nil
		}
		o := &object{key: address, purgedBefore: stamp(purgedAt), retiredBefore: stamp(retiredAt), stored: new(stored)}
		o.stored.shown, err = o.decodeState(stored.state)
		o.stored.name, o.stored.livedAt = o.name, o.livedAt
		o.stored.isAlias, o.stored.holdsName = o.isAlias, o.holdsName
		o.stored.purgedBefore, o.stored.retiredBefore = o.purgedBefore, o.retiredBefore
		o.stored.rebuiltBefore, o.stored.scopeMarks = stamp(rebuiltAt), slices.Clone(o.scopeMarks)
		o.stored.rebuilds, o.stored.names = slices.Clone(o.rebuilds), len(o.names)
		objects[address] = o
		return err
	})
	if err != nil {
		return fmt.Errorf("read objects: %w", err)
	}
	return nil
}

// unsettledNames returns the names of which not enough has been read.
func (objects objectSet) unsettledNames(read map[key]bool) map[key]bool {
	unsettled := map[key]bool{}
	for _, o := range objects {
		switch was := o.stored; {
		case was == nil:
			if o.id == "" {
				unsettled[o.key] = true // an ID-addressed object may have held it
			}
		case was.name.name == "":
		case !read[was.name.key],
			was.holdsName && (!o.live() || o.name.key != was.name.key || o.name.at < was.name.at):
			unsettled[was.name.key] = true
		}
	}
	return unsettled
}

// markAliases notes each name that an ID-addressed object has held. While the
// object's own row shows the name, the name needs no row of its own.
func (objects objectSet) markAliases(observations []*observation) {
	var former []*object
	note := func(o *object, name objectName) {
		switch alias := objects[name.key]; {
		case o.id == "" || name.name == "":
		case alias != nil:
			alias.isAlias = true
		case name.key != o.name.key:
			name.at, name.stated = "", false
			former = append(former, &object{key: name.key, tenant: o.tenant, namespace: o.namespace, name: name,
				isAlias: true})
		}
	}
	for _, o := range objects {
		note(o, o.name)
		if o.stored != nil {
			note(o, o.stored.name)
		}
	}
	for _, seen := range observations {
		note(objects[seen.address], objectName{catalog: seen.Catalog, database: seen.Database, name: seen.Name,
			key: seen.nameKey})
	}
	for _, alias := range former {
		objects[alias.key] = alias
	}
}

func (objects objectSet) chooseHolders() {
	holders := map[key]*object{}
	for _, o := range objects {
		if rival := holders[o.name.key]; o.id != "" && o.live() && (rival == nil || o.takesNameFrom(rival)) {
			holders[o.name.key] = o
		}
	}
	for _, o := range objects {
		o.holdsName = holders[o.name.key] == o
	}
}
