package pgstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A Forgetting says which stored edges and gaps to remove. It needs a Name or an Origin.
type Forgetting struct {
	Tenant string
	// Name is the object or column that they lead into. Namespace is where to look for
	// it, or without a Name the one namespace to forget in.
	Name, Namespace string
	// From is the object or column that the edges start at. With it, no gap is removed.
	From, FromNamespace string
	Origin              lineage.Origin
	DryRun              bool
}

// Forgotten counts what Forget removed. An edge is what one statement takes from one source.
type Forgotten struct {
	// Name and From are the full names of what the Forgetting named.
	Name, From  string
	Edges, Gaps int64
}

// A namedPlace is an object under both its addresses, or one of its columns.
type namedPlace struct {
	addresses []key
	// column is an ID and a name, or nil.
	column []string
	label  string
}

const findPlaceSQL = `
	SELECT array_remove(ARRAY[o.key, nullif(o.name_key, o.key)], NULL),
	       CASE WHEN m.column_name IS NOT NULL
	         THEN ARRAY[coalesce(o.column_ids[m.column_position], ''), m.column_name] END,
	       concat_ws('.', m.qualified, lineage._quote(m.column_name))
	FROM lineage._find($1, NULL, nullif($2, '')) m,
	LATERAL (SELECT * FROM lineage._object WHERE ctid = m.object OFFSET 0) o`

// The mark is just above the newest statement that is stored, not the present time. So
// any later statement brings its edges back, whatever its producer's clock says.
const storeForgottenSQL = `
	INSERT INTO lineage._forgotten (tenant, namespace, origin, target, target_column, sources, source_column,
	                                forgotten_before)
	SELECT @tenant, @namespace, @origin, target, @target_column, @sources, @source_column,
	       substr(newest.stamp, 1, length(newest.stamp) - 10) || '\x01'::bytea
	FROM (SELECT stamp FROM lineage._job WHERE target = ANY (@targets) AND origin = coalesce(@origin, origin)
	      ORDER BY stamp DESC LIMIT 1) newest,
	     unnest(CASE WHEN @named THEN @targets ELSE '{NULL}'::uuid[] END) target`

const selectTargetsOfOriginSQL = `
	SELECT ARRAY(SELECT DISTINCT target FROM lineage._job
	             WHERE tenant = @tenant AND origin = @origin AND namespace = coalesce(@namespace, namespace))`

// Forget removes edges and gaps. A replay does not bring them back; a later statement does.
func (s *Store) Forget(ctx context.Context, f Forgetting) (removed Forgotten, err error) {
	if f.Name == "" && f.Origin == "" {
		return removed, errors.New("forget needs a name or an origin")
	}
	f.Tenant = cmp.Or(f.Tenant, lineage.Default)
	err = s.changeUnless(ctx, f.DryRun, func(tx pgx.Tx) error {
		if _, err := lockTenants(ctx, tx, map[string]bool{f.Tenant: true}); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `SELECT set_config('lineage.tenant', $1, true)`, f.Tenant); err != nil {
			return fmt.Errorf("choose tenant: %w", err)
		}
		target, err := findPlace(ctx, tx, f.Name, f.Namespace)
		if err != nil {
			return err
		}
		source, err := findPlace(ctx, tx, f.From, f.FromNamespace)
		if err != nil {
			return err
		}
		removed, err = f.apply(ctx, tx, target, source)
		return err
	})
	return removed, err
}

// findPlace returns the zero place for the empty name.
func findPlace(ctx context.Context, tx pgx.Tx, name, namespace string) (place namedPlace, err error) {
	if name != "" {
		err = tx.QueryRow(ctx, findPlaceSQL, name, namespace).Scan(&place.addresses, &place.column, &place.label)
	}
	return place, explainRead(err)
}

func (f *Forgetting) apply(ctx context.Context, tx pgx.Tx, target, source namedPlace) (Forgotten, error) {
	removed := Forgotten{Name: target.label, From: source.label}
	args := pgx.NamedArgs{
		"tenant": f.Tenant, "origin": nullableText(string(f.Origin)), "namespace": nil, "named": f.Name != "",
		"target_column": target.column, "sources": source.addresses, "source_column": source.column,
	}
	if f.Name == "" {
		args["namespace"] = nullableText(f.Namespace)
		if err := tx.QueryRow(ctx, selectTargetsOfOriginSQL, args).Scan(&target.addresses); err != nil {
			return removed, fmt.Errorf("find the origin's edges: %w", err)
		}
	}
	args["targets"] = target.addresses

	var batch pgx.Batch
	batch.Queue(storeForgottenSQL, args)
	batch.Queue(`SELECT * FROM lineage._forget($1)`, target.addresses).
		QueryRow(func(row pgx.Row) error { return row.Scan(&removed.Edges, &removed.Gaps) })
	if err := send(ctx, tx, &batch); err != nil {
		return removed, fmt.Errorf("forget: %w", err)
	}
	stirred := newStir()
	for _, address := range target.addresses {
		stirred.written[address], stirred.refilled[address] = true, true
	}
	return removed, stirred.updateBridges(ctx, tx)
}
