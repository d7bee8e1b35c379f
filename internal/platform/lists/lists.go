// Package lists has what package slices lacks.
package lists

import (
	"cmp"
	"slices"
)

// Union returns the items of all the lists, sorted and each once. It changes none of them.
func Union[T cmp.Ordered](lists ...[]T) []T {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// WithLatest appends an item, and drops the oldest past a bound.
func WithLatest[T any](items []T, item T, bound int) []T {
	return append(items[max(0, len(items)+1-bound):], item)
}

// Closure returns the given items and all that next leads to from them, each once, nearest first. next may be nil.
func Closure[T comparable](items []T, next func(T) []T) (all []T) {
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
