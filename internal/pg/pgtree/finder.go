package pgtree

// A finder searches a list that may only grow. Most lists are short or seldom searched, so it
// looks at each item, and builds an index only once that has cost more than the index will.
type finder[K comparable] struct {
	compared, indexed int
	first             map[K]int
}

// find returns the first of count items that has a key, or -1.
func (f *finder[K]) find(key K, count int, keyOf func(int) K) int {
	const comparisonsPerEntry = 16
	if f.first == nil && (count <= comparisonsPerEntry || f.compared <= comparisonsPerEntry*count) {
		f.compared += count
		for i := range count {
			if keyOf(i) == key {
				return i
			}
		}
		return -1
	}
	if f.first == nil {
		f.first = make(map[K]int, count)
	}
	for ; f.indexed < count; f.indexed++ {
		if _, known := f.first[keyOf(f.indexed)]; !known {
			f.first[keyOf(f.indexed)] = f.indexed
		}
	}
	if i, known := f.first[key]; known {
		return i
	}
	return -1
}
