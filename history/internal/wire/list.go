package wire

import (
	"slices"
	"unsafe"
)

// hugeList is the length from which a list is not copied if that can be helped.
const hugeList = 4096

// push appends the element that c has just read. A huge list gets room for all
// its elements at once, where append would allocate five times its size.
func push[T any](c *Cursor, list []T, element T) []T {
	if len(list) == cap(list) && len(list) >= hugeList {
		// The elements ahead may be too short to be valid, so their number is not trusted.
		const mostRoomPerByte = 16
		elements, size := c.restOfList()
		list = slices.Grow(list, 1+min(elements, mostRoomPerByte*size/int(unsafe.Sizeof(element))))
	}
	return append(list, element)
}

// restOfList counts the elements and bytes that are left in the current list.
// It gives up once it has passed over a record's worth, so that nested lists
// are read in linear time.
func (c *Cursor) restOfList() (elements, size int) {
	start := c.pos
	if c.lookedAhead > len(c.data) {
		return 0, 0
	}
	for ; c.Peek() == ','; elements++ {
		c.pos++
		c.Span()
	}
	size, c.pos = c.pos-start, start
	c.lookedAhead += size
	return elements, size
}

// pop moves what was pushed on stack since mark into a slice of its own.
func pop[T any](stack *[]T, mark int) []T {
	pushed := (*stack)[mark:]
	if len(pushed) == 0 {
		return nil
	}
	if mark == 0 && len(pushed) > hugeList { // A copy would double the memory of a huge list.
		*stack = nil
		return pushed
	}
	list := slices.Clone(pushed)
	clear(pushed)
	*stack = (*stack)[:mark]
	return list
}
