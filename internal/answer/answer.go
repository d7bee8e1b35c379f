// Package answer puts questions to a lineage store. Each result is typed, and ends
// in Notes that say what it may lack, or why it is empty. It has no words of its
// own: the command line, the HTTP routes and the page only word what is here.
package answer

import (
	"context"
	"errors"
	"slices"
	"time"

	"headwater/internal/answer/gate"
	"headwater/internal/platform/cli"
	"headwater/pgstore"
)

// A Name is an object or a column as the user wrote it.
type Name struct {
	Text string
	// Domain and Namespace may be empty, unless Text alone is ambiguous.
	Domain, Namespace string
}

func (n Name) resolve(ctx context.Context, r *pgstore.Reader) (pgstore.Match, error) {
	return r.Resolve(ctx, n.Text, n.Domain, n.Namespace)
}

// ParseMoment reads a time, a date in UTC, or a span before now.
func ParseMoment(text string) (time.Time, error) {
	for _, layout := range gate.TimeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	span, err := cli.ParseDuration(text)
	if err != nil {
		return time.Time{}, errors.New(
			"expected a span such as 30d or 12h, a date such as 2026-12-01, or an RFC 3339 time")
	}
	return time.Now().Add(-span), nil
}

// Each returns f of every item. Like Unique and only, it never returns nil, so
// that the result is an array in JSON.
func Each[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// Unique keeps the first of each value.
func Unique[T comparable](items []T) []T {
	seen := map[T]bool{}
	return only(items, func(item T) bool {
		first := !seen[item]
		seen[item] = true
		return first
	})
}

// only returns the items that keep accepts, in a new slice.
func only[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(append([]T{}, items...), func(item T) bool { return !keep(item) })
}
