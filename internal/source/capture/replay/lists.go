package replay

import (
	"cmp"
	"slices"
)

func union[T cmp.Ordered](a, b []T) []T {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// withLatest appends an item, and drops the oldest past a bound.
func withLatest[T any](items []T, item T, bound int) []T {
	return append(items[max(0, len(items)+1-bound):], item)
}

// closure returns the given items and all that next leads to from them, each once, nearest first. next may be nil.
func closure[T comparable](items []T, next func(T) []T) (all []T) {
	seen := map[T]bool{}
	for queue := slices.Clip(items); len(queue) > 0; queue = queue[1:] {
		if item := queue[0]; !seen[item] {
			if seen[item], all = true, append(all, item); next != nil {
				queue = append(queue, next(item)...)
			}
		}
	}
	return all
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// keepingLast spares f the same text twice in a row. A script comes with each of its
// statements, and a statement with its use and each of its writes.
func keepingLast(f func(string) string) func(string) string {
	last, result := "", f("")
	return func(text string) string {
		if text != last {
			last, result = text, f(text)
		}
		return result
	}
}
