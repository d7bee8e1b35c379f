package pgstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"headwater/lineage"
)

// A TagAction is what a user does with tags at one place.
type TagAction int

// The actions. Each replaces whatever was done by hand with that tag at that place.
const (
	GiveTag TagAction = iota
	// StopTag ends inheritance: the place neither has the tag nor passes it on.
	StopTag
	RemoveTag
)

// A Tagging asks for one action with several tags.
type Tagging struct {
	Tenant string
	// Name is that of a column or an object, as a user types it. Namespace may narrow it.
	Name, Namespace string
	Tags            []string
	Action          TagAction
}

// A tagPlace is a live object, or its column.
type tagPlace struct {
	object, nameKey key
	position        int
	columnID        lineage.ID
	column, label   string
	// at is when the object last changed. Only later changes carry its tags on.
	at stamp
}

const (
	findTagPlaceSQL = `
		SELECT o.key, o.name_key, o.state, m.live, m.column_position, coalesce(o.column_ids[m.column_position], ''),
		       coalesce(m.column_name, ''), concat_ws('.', m.qualified, lineage._quote(m.column_name))
		FROM lineage._find($1, NULL, nullif($2, '')) m,
		LATERAL (SELECT * FROM lineage._object WHERE ctid = m.object OFFSET 0) o`
	removeHandTagSQL = `
		DELETE FROM lineage._annotation WHERE origin IS NULL AND speaker = ANY (ARRAY(
		  SELECT p.speaker FROM lineage._tag_places($1) p
		  WHERE p.object = (SELECT ctid FROM lineage._object WHERE key = $2) AND p.position = $3))`
)

// Tag gives, stops or removes tags by hand, all or none, and returns the place's full name.
func (s *Store) Tag(ctx context.Context, tagging Tagging) (name string, err error) {
	tenant := cmp.Or(tagging.Tenant, lineage.Default)
	for _, tag := range tagging.Tags {
		if strings.TrimSpace(tag) == "" {
			return "", fmt.Errorf("the tag %q is blank: expected a word such as pii", tag)
		}
		if err := lineage.CheckName(tag); err != nil {
			return "", fmt.Errorf("a tag %w", err)
		}
	}
	err = s.change(ctx, func(tx pgx.Tx) error {
		if _, err := lockTenants(ctx, tx, map[string]bool{tenant: true}); err != nil {
			return err
		}
		place, err := findTagPlace(ctx, tx, tenant, &tagging)
		if err != nil {
			return err
		}
		name = place.label
		for _, tag := range tagging.Tags {
			if err := place.apply(ctx, tx, tenant, tag, tagging.Action); err != nil {
				return err
			}
		}
		return nil
	})
	return name, err
}

func findTagPlace(ctx context.Context, tx pgx.Tx, tenant string, tagging *Tagging) (place tagPlace, err error) {
	if _, err := tx.Exec(ctx, `SELECT set_config('lineage.tenant', $1, true)`, tenant); err != nil {
		return place, fmt.Errorf("choose tenant: %w", err)
	}
	var (
		state  []byte
		live   bool
		stored object
	)
	if err := tx.QueryRow(ctx, findTagPlaceSQL, tagging.Name, tagging.Namespace).Scan(
		&place.object, &place.nameKey, &state, &live, &place.position, &place.columnID, &place.column, &place.label,
	); err != nil {
		return place, explainRead(err)
	}
	if !live {
		return place, fmt.Errorf("%s has been dropped", place.label)
	}
	if _, err := stored.decodeState(state); err != nil {
		return place, err
	}
	place.at = max(stored.name.at, stored.statedAt)
	return place, nil
}

func (place *tagPlace) apply(ctx context.Context, tx pgx.Tx, tenant, tag string, action TagAction) error {
	removed, err := tx.Exec(ctx, removeHandTagSQL, tag, place.object, place.position)
	switch {
	case err != nil:
		return fmt.Errorf("look for the tag: %w", err)
	case action == RemoveTag && removed.RowsAffected() == 0:
		return fmt.Errorf("%s was not tagged %q by hand; a tag that is inherited, or that a producer gives, can be stopped",
			place.label, tag)
	case action == RemoveTag:
		return nil
	}
	given := handTag{
		speaker: keyOf("by hand", rand.Text()), tenant: tenant, tag: tag, stops: action == StopTag,
		object: place.object, nameKey: place.nameKey, at: place.at, columnID: place.columnID, column: place.column,
	}
	var batch pgx.Batch
	given.row().queueSave(&batch)
	return send(ctx, tx, &batch)
}
