package answer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"headwater/internal/render"
	"headwater/pgstore"
)

const maxCompletedObjects = 500

// Complete returns names that start with typed.Text, for a shell to offer: tails
// of objects' names, and once an object is named in full, its columns.
func Complete(ctx context.Context, r *pgstore.Reader, typed Name) ([]string, error) {
	objects, err := r.ObjectsWithTail(ctx, typed.Text, maxCompletedObjects)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, object := range objects {
		tails := render.Tails(object.Object)
		first := slices.IndexFunc(tails, func(tail string) bool { return strings.HasPrefix(tail, typed.Text) })
		if first >= 0 && (typed.Namespace == "" || typed.Namespace == object.Namespace) {
			names = append(names, tails[first])
		}
	}
	if tails := render.Tails(typed.Text); len(tails) > 1 {
		table := strings.TrimSuffix(typed.Text, "."+tails[len(tails)-1])
		columns, err := columnsOf(ctx, r, Name{Text: table, Domain: "TABLE", Namespace: typed.Namespace})
		if err != nil {
			return nil, err
		}
		for _, column := range columns {
			if column.Object = table; strings.HasPrefix(column.Name(), typed.Text) {
				names = append(names, column.Name())
			}
		}
	}
	return slices.DeleteFunc(unique(names), func(name string) bool { return strings.ContainsFunc(name, unsafeInShell) }), nil
}

// columnsOf returns nothing for a name that is not that of exactly one table.
func columnsOf(ctx context.Context, r *pgstore.Reader, table Name) (columns []pgstore.Match, err error) {
	err = r.Attempt(ctx, func(r *pgstore.Reader) error {
		object, err := table.resolve(ctx, r)
		if err == nil {
			columns, err = r.ColumnsOf(ctx, object)
		}
		return err
	})
	if errors.Is(err, pgstore.ErrNotFound) || errors.Is(err, pgstore.ErrAmbiguous) || errors.Is(err, pgstore.ErrBadArgument) {
		return nil, nil
	}
	return columns, err
}

// unsafeInShell reports whether a completion script might act on r.
func unsafeInShell(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`_.@"- `, r)
}
