package pgstore

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// moveToPrincipals says of each principal what has been said of its other names, and
// then gives it their rows.
func (known synonyms) moveToPrincipals(ctx context.Context, tx pgx.Tx, now time.Time) error {
	objects := objectSet{}
	if err := objects.loadWithHolders(ctx, tx, sortedKeys(known), sortedKeys(known)); err != nil {
		return err
	}
	held := map[key]bool{}
	for _, o := range objects {
		held[o.name.key] = held[o.name.key] || o.id != "" || o.isAlias
	}
	var (
		retold            changes
		moved, principals []key
	)
	for _, address := range sortedKeys(known) {
		principal, o := known[known[address].principal], objects[address]
		if held[address] { // its own engine knows it as a table apart
			continue
		}
		if address != principal.address {
			moved, principals = append(moved, address), append(principals, principal.address)
		}
		if o != nil && (address != principal.address || principal.shared && o.dropped) {
			retold.observations = append(retold.observations, o.retell(principal)...)
		}
	}
	var last pgx.Batch
	// OpenLineage's jobs follow no values, so no bridge depends on this.
	if _, err := retold.save(ctx, tx, now, &last); err != nil {
		return err
	}
	queueFor(&last, `SELECT lineage._move_to_principals($1)`, moved)
	queueFor(&last, `SELECT lineage._forget($1)`, principals)
	if err := send(ctx, tx, &last); err != nil {
		return fmt.Errorf("join synonyms: %w", err)
	}
	return nil
}

// retell returns observations of a principal that amount to all that o has observed.
func (o *object) retell(principal *synonym) []*observation {
	relation := *principal.Relation
	relation.Kind = o.name.kind
	name := refer(principal.tenant, &relation)
	var told []*observation
	tell := func(op lineage.CatalogOp, at stamp, columns []lineage.Column) *observation {
		seen := &observation{reference: name, op: op, at: at, columns: columns}
		seen.by.origin = lineage.FromOpenLineage
		told = append(told, seen)
		return seen
	}
	if o.statedAt != "" {
		tell(lineage.Put, o.statedAt, o.stated)
	}
	mentioned := map[stamp][]lineage.Column{}
	for _, column := range o.mentioned {
		mentioned[column.at] = append(mentioned[column.at], column.Column)
	}
	for at, columns := range mentioned {
		tell("", at, columns)
	}
	for _, mark := range o.scopeMarks {
		rebuild := tell("", stampOf(mark.at, planRank, key{}), nil)
		rebuild.retires, rebuild.by.scope = true, mark.key
	}
	if o.retiredBefore != "" {
		rebuild := tell("", stampOf(o.retiredBefore, planRank, key{}), nil)
		rebuild.retires, rebuild.by.retiresAll = true, true
	}
	if o.dropped && !principal.shared {
		tell(lineage.Drop, o.livedAt, nil)
	} else {
		tell("", o.livedAt, nil)
	}
	return told
}
