package replay

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"log/slog"
	"slices"

	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/source/capture/serverlog"
)

// A statement is a tree that the server has logged, and the text that it came from.
type statement struct {
	// Tree is empty where it could not be read, or had to make room.
	Tree string
	Text string `json:",omitempty"`
	// Relations are the OIDs in Tree, and Result is the one that it names as its target.
	Relations []pgtree.OID `json:",omitempty"`
	Result    pgtree.OID   `json:",omitempty"`
	// Key identifies the string that it came from, which may hold other statements too.
	Key              string `json:",omitempty"`
	Location, Length int
	// Offset is where Text starts in that string.
	Offset int `json:",omitempty"`
	// Name is that of a prepared statement.
	Name string `json:",omitempty"`
	// Once says that it is bound anew each time that it runs.
	Once bool `json:",omitempty"`
	// Query is what it uses. It is worked out when it is first needed.
	Query *query `json:",omitempty"`
	// Frame is set in a state of format 1, which kept routines' statements among the prepared ones.
	Frame string `json:",omitempty"`
	Index int    `json:",omitempty"`

	parsed  *pgtree.Tree
	facts   pgtree.Statement
	utility *command.Command
	lowered lowered
}

// MarshalJSON keeps the literals of a plain read out of the state. All that matters of it is its Query.
func (st *statement) MarshalJSON() ([]byte, error) {
	type fields statement
	saved := fields(*st)
	if st.Name != "" && st.Query != nil && st.isPlainRead() {
		saved.Tree, saved.Text = "", ""
	}
	return json.Marshal(saved)
}

// readStatement reads a Tree record. source is the string that the server parsed, in the server's encoding or not.
func (s *session) readStatement(record *serverlog.Record, source string) *statement {
	// A tree's line breaks and locations count the server's bytes, so it is decoded only once it has been unwrapped.
	tree, err := pgtree.Parse(record.Detail)
	if err == nil && s.r.options.Decode != nil {
		tree, err = pgtree.Parse(s.r.decoded(tree.Text()))
	}
	if err != nil {
		slog.Warn("cannot read a tree; its statement becomes a gap", "session", s.id, "line", record.Line, "error", err)
		return &statement{Text: source, Location: -1}
	}
	facts := tree.Statement()
	text, offset := facts.TextIn(source)
	return &statement{
		Tree: tree.Text(), Text: text, Offset: offset, Key: s.r.keyOfSource(source),
		Relations: tree.Relations(), Result: facts.Result, Location: facts.Location, Length: facts.Length,
		parsed: tree, facts: facts,
	}
}

// rebind takes the tree of the same statement, bound anew after DDL or under another search_path.
func (st *statement) rebind(anew *statement) {
	anew.Text, anew.Offset, anew.Key, anew.Name, anew.Once = st.Text, st.Offset, st.Key, st.Name, st.Once
	*st = *anew
}

// tree returns nil if there is none.
func (st *statement) tree() *pgtree.Tree {
	if st == nil {
		return nil
	}
	if st.parsed == nil && st.Tree != "" {
		if st.parsed, _ = pgtree.Parse(st.Tree); st.parsed != nil { // it was read once before
			st.facts = st.parsed.Statement()
		}
	}
	return st.parsed
}

// about returns what the tree says of the statement, or nothing.
func (st *statement) about() pgtree.Statement {
	if st.tree() == nil {
		return pgtree.Statement{}
	}
	return st.facts
}

// command returns what the text says.
func (st *statement) command() command.Command {
	if st.utility == nil {
		st.utility = new(command.Parse(st.Text))
	}
	return *st.utility
}

// isReadable reports whether there is a tree that shows what the statement does.
func (st *statement) isReadable() bool {
	return st.tree() != nil && st.about().Command != pgtree.Hidden
}

// isQuery reports whether the tree is that of a query alone, not within a utility statement.
func (st *statement) isQuery() bool {
	queries := []pgtree.Command{pgtree.Select, pgtree.Insert, pgtree.Update, pgtree.Delete, pgtree.Merge}
	return !st.about().Explain && slices.Contains(queries, st.about().Command)
}

func (st *statement) writes() bool { return st != nil && st.Result != 0 || st.about().Modifies }

func (st *statement) isPlainRead() bool {
	return st.isQuery() && !st.writes() && len(st.parsed.Functions()) == 0
}

// keyOf returns a short hash.
func keyOf[T string | []byte](text T) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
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
