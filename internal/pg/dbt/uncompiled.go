package dbt

import (
	"cmp"
	"slices"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// A Mention is a relation that a node's uncompiled SQL may name, with all the words of that SQL, sorted.
type Mention struct {
	OID   pgtree.OID
	Words []string
}

// Names reports whether a column may be among those that are meant.
func (m Mention) Names(column string) bool {
	_, found := slices.BinarySearch(m.Words, column)
	return found
}

// Mentions returns those of a bound node's hooks, and of the branches that its compile did not take.
func (b *Binder) Mentions(bound *Bound, parents []*Bound) (mentions []Mention) {
	for _, text := range bound.hooks {
		mentions = append(mentions, b.mentionsIn(text, bound, parents)...)
	}
	if words := sqltext.PossibleNames(bound.untaken); len(words) > 0 {
		mentions = append(mentions, b.mentionsIn(bound.untaken, bound, parents)...)
		// A branch is a part of the model's query, and so may name the columns of all that this reads.
		for _, parent := range parents {
			mentions = append(mentions, Mention{parent.OID, words})
		}
		if bound.Tree != nil {
			for _, oid := range bound.Tree.Relations() {
				if b.assumed[oid] == nil {
					mentions = append(mentions, Mention{oid, words})
				}
			}
		}
	}
	return mentions
}

func (b *Binder) mentionsIn(text string, bound *Bound, parents []*Bound) (mentions []Mention) {
	all := Mention{Words: sqltext.PossibleNames(text)}
	others := slices.Clone(all.Words)
	for _, node := range append(slices.Clone(parents), bound) {
		name := node.Table().Table
		if node.IsRelation() && (all.Names(name) || all.Names(node.Name) || node == bound && all.Names("this")) {
			mentions = append(mentions, Mention{node.OID, all.Words})
			others = slices.DeleteFunc(others, func(word string) bool { return word == name })
		}
	}
	for _, word := range others {
		for _, schema := range b.SchemasOf(word) {
			// A bare name is looked for on dbt's own search path, which is unknown.
			if oid := b.byName[Name{schema, word}]; all.Names(schema) || sqltext.HasBareName(text, word) {
				mentions = append(mentions, Mention{oid, all.Words})
			}
		}
	}
	return mentions
}

// A freshness says when `dbt source freshness` complains of a source.
type freshness struct {
	Warn   struct{ Count *float64 } `json:"warn_after"`
	Error  struct{ Count *float64 } `json:"error_after"`
	Filter string                   `json:"filter"`
}

// freshnessTest returns the query with which dbt checks a source's age, as a test. It is nil where there is none.
func (n *Node) freshnessTest() *Node {
	f := n.Freshness
	if n.Kind != Source || cmp.Or(f.Warn.Count, f.Error.Count) == nil || n.LoadedAtField+n.LoadedAtQuery == "" {
		return nil
	}
	relation := quote(n.Table().Schema, n.Table().Table)
	sql := cmp.Or(n.LoadedAtQuery, "select max("+n.LoadedAtField+") from "+relation)
	if n.LoadedAtQuery == "" && f.Filter != "" {
		sql += " where " + f.Filter
	}
	test := &Node{ID: n.ID + ".freshness", Kind: Test, Name: n.Name, Path: n.Path, Database: n.Database, Meta: n.Meta,
		SourceMeta: n.SourceMeta}
	test.DependsOn.Nodes = []string{n.ID}
	test.SQL = jinjaTag.ReplaceAllStringFunc(sql, func(tag string) string {
		if relationTag.MatchString(tag) {
			return relation
		}
		return tag // The server refuses it, which makes it a gap.
	})
	return test
}
