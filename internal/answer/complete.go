package answer

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"headwater/lineage"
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
		tails := Tails(object.Object)
		first := slices.IndexFunc(tails, func(tail string) bool { return strings.HasPrefix(tail, typed.Text) })
		if first >= 0 && (typed.Namespace == "" || typed.Namespace == object.Namespace) {
			names = append(names, tails[first])
		}
	}
	if tails := Tails(typed.Text); len(tails) > 1 {
		columns, err := columnsOf(ctx, r, strings.TrimSuffix(typed.Text, "."+tails[len(tails)-1]), typed.Namespace)
		if err != nil {
			return nil, err
		}
		names = append(names, only(columns, func(name string) bool { return strings.HasPrefix(name, typed.Text) })...)
	}
	return only(Unique(names), func(name string) bool { return !strings.ContainsFunc(name, unsafeInShell) }), nil
}

// columnsOf returns table.column for each column of the one object whose name
// ends in table, or nothing.
func columnsOf(ctx context.Context, r *pgstore.Reader, table, namespace string) ([]string, error) {
	objects, err := r.ObjectsWithTail(ctx, table+".", maxCompletedObjects)
	objects = slices.DeleteFunc(objects, func(m pgstore.Match) bool {
		return !slices.Contains(Tails(m.Object), table) || namespace != "" && namespace != m.Namespace
	})
	if err != nil || len(objects) != 1 {
		return nil, err
	}
	columns, err := r.ColumnsOf(ctx, objects[0])
	return Each(columns, func(m pgstore.Match) string { return table + "." + lineage.QuoteName(m.Column) }), err
}

// unsafeInShell reports whether a completion script might act on r.
func unsafeInShell(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`_.@"- `, r)
}
