package plan

// A symbolSet keeps the usual small symbols as bits, and others in a map.
type symbolSet struct {
	small [smallSymbols / 64]uint64
	other map[Symbol]bool
}

const smallSymbols = 1 << 14

func (set *symbolSet) has(s Symbol) bool {
	if s >= 0 && s < smallSymbols {
		return set.small[s/64]&(1<<(s%64)) != 0
	}
	return set.other[s]
}

func (set *symbolSet) add(s Symbol) {
	if s >= 0 && s < smallSymbols {
		set.small[s/64] |= 1 << (s % 64)
		return
	}
	if set.other == nil {
		set.other = map[Symbol]bool{}
	}
	set.other[s] = true
}
