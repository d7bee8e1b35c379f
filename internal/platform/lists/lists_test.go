package lists

import (
	"fmt"
	"testing"
)

func TestLists(t *testing.T) {
	given := append(make([]int, 0, 8), 3, 1, 3)
	halve := func(n int) []int { return []int{n / 2} }
	got := fmt.Sprint(Union(given, []int{2}), Closure(given, nil), Closure(given[:1], halve), given, WithLatest(given, 4, 3))
	if want := "[1 2 3] [3 1] [3 1 0] [3 1 3] [1 3 4]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
