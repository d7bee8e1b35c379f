package pgstore

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A table may have several names. Spark writes s3://lake/orders, and says that this is
// shop.orders; Trino reads shop.orders; a third job reads the path, and says nothing.
//
// Names that are linked, however indirectly, are one table. It is stored under the
// best of them, its principal, which does not depend on the order of the links. A batch
// is written under the names that it uses, as any other is. What then stands under a
// name that is no principal is moved, be it from this batch or from long before.

// A synonym is a row of _synonym.
type synonym struct {
	reference
	principal key
	// shared says that the table has had different names in its catalogs, as when one is
	// built and swapped in. The drop of one name then leaves the others, so it is ignored.
	shared bool
	// changed says that the row must be written.
	changed bool
}

type synonyms map[key]*synonym

const (
	selectSynonymsSQL = `
		SELECT principal, tenant, namespace, coalesce(catalog, ''), coalesce(database, ''), name, shared
		FROM lineage._synonym
		WHERE key = ANY ($1::uuid[] || ARRAY(SELECT principal FROM lineage._synonym WHERE key = ANY ($1)))`
	storeSynonymSQL = `
		INSERT INTO lineage._synonym AS s VALUES ($1, $2, $3, $4, nullif($5, ''), nullif($6, ''), $7, $8)
		ON CONFLICT (key) DO UPDATE SET principal = excluded.principal, shared = excluded.shared,
		  loose_name = CASE WHEN excluded.principal = s.key THEN s.loose_name END`
	changePrincipalSQL = `UPDATE lineage._synonym SET principal = $2 WHERE principal = $1`
)

// joinSynonyms stores the records' synonyms, once c and the rest of them have been saved.
func joinSynonyms(ctx context.Context, tx pgx.Tx, records []lineage.Record, c *changes, now time.Time) error {
	names := namesIn(records, c)
	if len(names) == 0 {
		return nil
	}
	known, err := loadSynonyms(ctx, tx, sortedKeys(names), looseNamesIn(c))
	if err != nil {
		return err
	}
	for s := range statementsOf(records) {
		for i := range s.Synonyms {
			known.link(refer(tenantOf(s), &s.Synonyms[i].Name), refer(tenantOf(s), &s.Synonyms[i].Other))
		}
	}
	if len(known) == 0 {
		return nil
	}
	if err := known.save(ctx, tx); err != nil {
		return fmt.Errorf("store synonyms: %w", err)
	}
	return known.moveToPrincipals(ctx, tx, now)
}

// namesIn returns the addresses of all relations that go by name.
func namesIn(records []lineage.Record, c *changes) map[key]bool {
	names := map[key]bool{}
	for _, seen := range c.observations {
		if !seen.HasIDAddress() {
			names[seen.address] = true
		}
	}
	for s := range statementsOf(records) {
		add := func(r *lineage.Relation) {
			if !r.HasIDAddress() {
				names[refer(tenantOf(s), r).address] = true
			}
		}
		for i := range s.Synonyms {
			add(&s.Synonyms[i].Name)
			add(&s.Synonyms[i].Other)
		}
		for i := range s.Annotations {
			add(&s.Annotations[i].Relation)
		}
		for _, dependent := range s.Dependents {
			for i := range dependent.Uses {
				add(&dependent.Uses[i].Relation)
			}
		}
	}
	return names
}

// loadSynonyms returns the rows of some names, and those of their principals. It first
// looks up the loose ones among them.
func loadSynonyms(ctx context.Context, tx pgx.Tx, names, loose []key) (synonyms, error) {
	var (
		known  = synonyms{}
		row    synonym
		name   lineage.Relation
		tenant string
		batch  pgx.Batch
	)
	queueFor(&batch, meetTablesSQL, loose)
	into := []any{&row.principal, &tenant, &name.Namespace, &name.Catalog, &name.Database, &name.Name, &row.shared}
	batch.Queue(selectSynonymsSQL, names).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, into, func() error {
			row.reference = refer(tenant, new(name))
			known[row.address] = new(row)
			return nil
		})
		return err
	})
	if err := send(ctx, tx, &batch); err != nil {
		return nil, fmt.Errorf("read synonyms: %w", err)
	}
	return known, nil
}

func (known synonyms) principalOf(name reference) *synonym {
	if known[name.address] == nil {
		known[name.address] = &synonym{reference: name, principal: name.address, changed: true}
	}
	s := known[name.address]
	for s.principal != s.address {
		s = known[s.principal]
	}
	return s
}

func (known synonyms) link(a, b reference) {
	better, worse := known.principalOf(a), known.principalOf(b)
	if better == worse {
		return
	}
	if compareAsPrincipals(worse.reference, better.reference) < 0 {
		better, worse = worse, better
	}
	differ := better.Database != "" && worse.Database != "" && !strings.EqualFold(better.Name, worse.Name)
	better.shared, better.changed = better.shared || worse.shared || differ, true
	worse.principal, worse.changed = better.address, true
}

// compareAsPrincipals puts first a table of PostgreSQL, which our own sources may know
// by that name, and then a name in a catalog. Principals are stored, so this cannot change.
func compareAsPrincipals(a, b reference) int {
	rank := func(r reference) int {
		switch {
		case strings.HasPrefix(r.namespace, "postgres://"):
			return 0
		case r.Database != "":
			return 1
		}
		return 2
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.qualified, b.qualified))
}

func (known synonyms) save(ctx context.Context, tx pgx.Tx) error {
	var batch pgx.Batch
	for _, address := range sortedKeys(known) {
		s := known[address]
		s.principal = known.principalOf(s.reference).address
		if !s.changed {
			continue
		}
		batch.Queue(storeSynonymSQL, address, s.principal, s.tenant, s.namespace, s.Catalog, s.Database, s.Name, s.shared)
		if s.principal != address {
			batch.Queue(changePrincipalSQL, address, s.principal)
		}
	}
	return send(ctx, tx, &batch)
}
