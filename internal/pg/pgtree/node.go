package pgtree

import (
	"iter"
	"strings"
)

// A node is a node proper, a list, or null. Whatever is absent reads as null.
type node struct {
	tree  *Tree
	index uint32
}

// query returns the root, or its first item: a stored rule is a list of queries.
func (t *Tree) query() node {
	root := node{t, 1}
	if root.kind() == "" {
		return root.item(0)
	}
	return root
}

// innerQuery is query, but looks within EXPLAIN and CREATE TABLE AS.
func (t *Tree) innerQuery() node {
	query := t.query()
	for utility := query.get("utilityStmt"); utility.kind() == "EXPLAINSTMT" || utility.kind() == "CREATETABLEASSTMT"; {
		query = utility.get("query")
		utility = query.get("utilityStmt")
	}
	return query
}

func (n node) null() bool { return n.index == 0 }

// kind returns a node's type, or "" for a list.
func (n node) kind() string {
	s := &n.tree.spans[n.index]
	return n.tree.text[s.start:s.typeEnd]
}

// under reports whether n is the value of the field with the given key.
func (n node) under(key string) bool {
	end := int(n.tree.spans[n.index].start) - len(" {")
	start := end - len(key)
	return start > 0 && n.tree.text[start-1] == ':' && n.tree.text[start] == key[0] && n.tree.text[start:end] == key
}

// get returns a field that holds a node or a list.
func (n node) get(key string) node {
	for child := range n.children() {
		if child.under(key) {
			return child
		}
	}
	return node{n.tree, 0}
}

// children yields the nodes and lists directly within n.
func (n node) children() iter.Seq[node] {
	return func(yield func(node) bool) {
		spans := n.tree.spans
		for i, end := n.index+1, spans[n.index].next; i < end; i = spans[i].next {
			if !yield(node{n.tree, i}) {
				return
			}
		}
	}
}

// pieces yields the text before each child with that child, then the rest with null.
func (n node) pieces() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		spans, text := n.tree.spans, n.tree.text
		from := spans[n.index].typeEnd
		for i, end := n.index+1, spans[n.index].next; i < end; i = spans[i].next {
			if !yield(text[from:spans[i].start-1], node{n.tree, i}) {
				return
			}
			from = spans[i].end + 1
		}
		yield(text[from:spans[n.index].end], node{n.tree, 0})
	}
}

func (n node) count() int {
	count := 0
	for range n.children() {
		count++
	}
	return count
}

// nulls counts a list's null items, which count leaves out.
func (n node) nulls() (count int) {
	for text := range n.pieces() {
		count += strings.Count(text, "<>")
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

// appendItems is items with the null ones in their places.
func (n node) appendItems(items []node) []node {
	for before, child := range n.pieces() {
		for range strings.Count(before, "<>") {
			items = append(items, node{n.tree, 0})
		}
		if !child.null() {
			items = append(items, child)
		}
	}
	return items
}

// item returns a list's item, counting from 0. Null items count too.
func (n node) item(i int) node {
	for before, child := range n.pieces() {
		if len(before) > 1 {
			i -= strings.Count(before, "<>")
		}
		if i == 0 {
			return child
		}
		if i--; i < 0 {
			break
		}
	}
	return node{n.tree, 0}
}
