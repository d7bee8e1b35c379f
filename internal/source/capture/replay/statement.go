package replay

import (
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
)

// A parsedTree is a tree that has just been logged.
type parsedTree struct {
	// tree is nil where it could not be read, or was not worth reading.
	tree *pgtree.Tree
	pgtree.Statement
	utility bool
}

func (s *session) readTree(record *serverlog.Record) *parsedTree {
	// Most trees are plain queries, which matter only inside another statement.
	inside := s.Awaiting != nil || s.Running != nil && record.Context == "" && s.Running.Command.Verb != ""
	if !inside && isPlainQuery(record.Detail) {
		return plainQuery(record.Detail)
	}
	tree, err := pgtree.Parse(record.Detail)
	if err == nil && s.r.options.Decode != nil {
		tree, err = pgtree.Parse(s.r.text(tree.Text()))
	}
	if err != nil {
		slog.Warn("cannot read a tree; if its statement wrote, that becomes a gap", "session", s.id, "line", record.Line, "error", err)
		return &parsedTree{Statement: pgtree.Statement{Location: -1}}
	}
	parsed := &parsedTree{tree: tree, Statement: tree.Statement()}
	parsed.utility = parsed.Explain ||
		!slices.Contains([]pgtree.Command{pgtree.Select, pgtree.Insert, pgtree.Update, pgtree.Delete, pgtree.Merge}, parsed.Command)
	return parsed
}

func isPlainQuery(detail string) bool {
	head := strings.Join(strings.Fields(detail[:min(len(detail), 400)]), " ")
	return strings.HasPrefix(head, "{QUERY :commandType 1 ") && strings.Contains(head, ":hasModifyingCTE false")
}

// plainQuery reads only the place of the statement, with which its tree ends.
func plainQuery(detail string) *parsedTree {
	query := pgtree.Statement{Command: pgtree.Select, Location: -1}
	tail := strings.Fields(strings.ReplaceAll(detail[max(0, len(detail)-64):], "}", " "))
	if n := len(tail); n >= 4 && tail[n-4] == ":stmt_location" {
		query.Location, _ = strconv.Atoi(tail[n-3])
		query.Length, _ = strconv.Atoi(tail[n-1])
	}
	return &parsedTree{Statement: query}
}

func (p *parsedTree) writes() bool { return p.Modifies || p.Command == pgtree.CreateTableAs }

func (p *parsedTree) slice(source string) string {
	if p.tree == nil && p.Command != pgtree.Select {
		return ""
	}
	return slice(source, p.Location, p.Length)
}

// slice returns one statement of a string that may hold several. A length of
// zero means all the rest, and a negative location means the whole.
func slice(source string, location, length int) string {
	switch {
	case location < 0:
		return source
	case location+length > len(source):
		return ""
	case length > 0:
		source = source[:location+length]
	}
	return strings.Clone(strings.TrimSpace(source[location:]))
}

// A statement is a bound tree, and what tells it from others.
type statement struct {
	Tree string
	// Relations are the OIDs in Tree.
	Relations []pgtree.OID `json:",omitempty"`
	// Result is the relation that it names as its target, and Deletes says that it is a DELETE.
	Result  pgtree.OID `json:",omitempty"`
	Deletes bool       `json:",omitempty"`
	// Key identifies the string that it came from, which plans repeat. In a
	// function of LANGUAGE sql it is unknown until the first plan.
	Key              string `json:",omitempty"`
	Location, Length int
	Text             string `json:",omitempty"`
	// Name is that of a prepared statement.
	Name string `json:",omitempty"`
	// Frame and Index are those of a nested statement's serverlog.Site.
	Frame string `json:",omitempty"`
	Index int    `json:",omitempty"`
	// Context is the whole call stack of a nested statement that has not run yet.
	// It is cleared when the statement runs, or the client's statement ends.
	Context string `json:",omitempty"`
	Nested  bool   `json:",omitempty"`
	// Once says that it is bound anew each time that it runs.
	Once bool `json:",omitempty"`

	parsed  *pgtree.Tree
	lowered lowered
}

// newStatement returns nil for a tree that could not be read.
func newStatement(tree *parsedTree, key, text string) *statement {
	if tree.tree == nil {
		return nil
	}
	st := &statement{Key: key, Location: tree.Location, Length: tree.Length, Text: text}
	st.rebind(tree)
	return st
}

func (st *statement) rebind(tree *parsedTree) {
	st.Tree, st.Relations, st.parsed, st.lowered = tree.tree.Text(), tree.tree.Relations(), tree.tree, lowered{}
	st.Result, st.Deletes = tree.Result, tree.Command == pgtree.Delete
}

func (st *statement) tree() (tree *pgtree.Tree, err error) {
	if st.parsed == nil {
		st.parsed, err = pgtree.Parse(st.Tree)
	}
	return st.parsed, err
}

// insertsInto returns the relation that the statement itself writes values to, or 0.
func (st *statement) insertsInto() pgtree.OID {
	if st.Deletes {
		return 0
	}
	return st.Result
}

func (st *statement) fresh() bool { return st.Context != "" }

func (st *statement) size() int { return len(st.Tree) + len(st.Text) + len(st.Context) }

// keyOf returns a short hash.
func keyOf[T string | []byte](text T) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
