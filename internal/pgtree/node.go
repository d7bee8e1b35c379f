package pgtree

import (
	"iter"
	"strings"
)

// A node is a place in a tree: a node proper, a list, a scalar or null. A field
// that is absent reads as null, and null reads as zero, false or empty.
type node struct {
	tree  *Tree
	index uint32
}

func (t *Tree) root() node { return node{t, 1} }

// query returns the root, or its first item: a stored rule is a list of queries.
func (t *Tree) query() node {
	if root := t.root(); root.form() == nodeForm {
		return root
	}
	return t.root().item(0)
}

func (n node) form() form { return n.tree.entries[n.index].form }

func (n node) null() bool { return n.form() == nullForm }

// token returns a scalar as it is printed, or a node's type.
func (n node) token() string {
	e := &n.tree.entries[n.index]
	return n.tree.text[e.start : e.start+uint32(e.length)]
}

func (n node) key() string {
	e := &n.tree.entries[n.index]
	return n.tree.text[e.key : e.key+uint32(e.keyLength)]
}

// get returns a node's field.
func (n node) get(key string) node {
	entries, text := n.tree.entries, n.tree.text
	for i, end := n.index+1, entries[n.index].next; i < end; i = entries[i].next {
		if e := &entries[i]; int(e.keyLength) == len(key) && text[e.key:int(e.key)+len(key)] == key {
			return node{n.tree, i}
		}
	}
	return node{n.tree, 0}
}

// children yields a list's items, or a node's fields.
func (n node) children() iter.Seq[node] {
	return func(yield func(node) bool) {
		entries := n.tree.entries
		for i, end := n.index+1, entries[n.index].next; i < end; i = entries[i].next {
			if !yield(node{n.tree, i}) {
				return
			}
		}
	}
}

func (n node) count() int {
	count := 0
	for range n.children() {
		count++
	}
	return count
}

func (n node) items() []node {
	items := make([]node, 0, n.count())
	for child := range n.children() {
		items = append(items, child)
	}
	return items
}

// item returns a list's item, counting from 0, or null.
func (n node) item(i int) node {
	for child := range n.children() {
		if i == 0 {
			return child
		}
		i--
	}
	return node{n.tree, 0}
}

func (n node) int(key string) int {
	digits, negative := strings.CutPrefix(n.get(key).token(), "-")
	value := 0
	for i := range min(len(digits), 10) {
		value = value*10 + int(digits[i]-'0')
	}
	if negative {
		return -value
	}
	return value
}

func (n node) oid(key string) OID { return OID(n.int(key)) }

func (n node) bool(key string) bool { return n.get(key).token() == "true" }

// name returns an identifier, whether it is a field or a quoted list item. The
// result is a copy, which does not keep the tree's text alive.
func (n node) name() string {
	token := n.token()
	if len(token) >= 2 && token[0] == '"' {
		token = token[1 : len(token)-1]
	}
	name := make([]byte, 0, len(token))
	for i := 0; i < len(token); i++ {
		if token[i] == '\\' && i+1 < len(token) {
			i++
		}
		c := token[i]
		if c == '\n' { // the log wraps at escaped spaces too
			c = ' '
		}
		name = append(name, c)
	}
	return string(name)
}

func (n node) names() []string {
	var names []string
	for item := range n.children() {
		names = append(names, item.name())
	}
	return names
}
