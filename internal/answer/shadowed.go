package answer

// A whole name beats the tail of a longer one. So once a lake reports a table public.orders, that
// name no longer means shop.public.orders, and a gate that was written for the second would pass
// on the first. A change must therefore say which it means.

import (
	"context"
	"errors"
	"slices"

	"headwater/pgstore"
)

// maxShadowed bounds the longer names that are looked at.
const maxShadowed = 100

// refuseShadowing fails if a name without a namespace found an object, and is also a tail of a watched table's.
func refuseShadowing(ctx context.Context, r *pgstore.Reader, names []Name, starts []pgstore.Match) error {
	const partsInPostgres = 3
	short := slices.DeleteFunc(slices.Clone(starts), func(start pgstore.Match) bool {
		return start.Domain == RoutineDomain || len(Tails(start.Object)) >= partsInPostgres ||
			slices.ContainsFunc(names, func(n Name) bool { return n.Namespace == start.Namespace })
	})
	if len(short) == 0 {
		return nil
	}
	sources, err := r.Sources(ctx)
	if sources = slices.DeleteFunc(sources, func(s pgstore.Source) bool { return s.Database == "" }); len(sources) == 0 {
		return err
	}
	for _, start := range short {
		longer, err := r.ObjectsWithTail(ctx, start.Object+".", maxShadowed)
		if err != nil {
			return err
		}
		for _, other := range longer {
			isWatched := slices.ContainsFunc(sources, func(s pgstore.Source) bool { return s.Namespace == other.Namespace })
			if other.Column = start.Column; !isWatched || !slices.Contains(Tails(other.Object)[1:], start.Object) {
				continue
			}
			err := r.Attempt(ctx, func(r *pgstore.Reader) error {
				_, err := r.Resolve(ctx, other.Name(), "", other.Namespace)
				return err
			})
			if errors.Is(err, pgstore.ErrNotFound) { // It has no such column.
				continue
			} else if err != nil {
				return err
			}
			return &pgstore.ReadError{Kind: pgstore.ErrAmbiguous,
				Message: "'" + start.Name() + "' is ambiguous: it may be " + start.Name() + " [" + start.Namespace + "], " +
					other.Name() + " [" + other.Namespace + "]",
				Hint: "Give more of the name, or give a namespace."}
		}
	}
	return nil
}
