package pgtree

// Two queries may be written very differently, and compute the same. Digests tells by
// hashing what each column is made of, and not how it is spelled. So these give one digest:
//
//	SELECT lower(email) AS email FROM people WHERE paid
//	WITH p AS (SELECT * FROM people) SELECT LOWER(p.email) email FROM p WHERE p.paid -- tidied
//
// Equal digests mean equal values. Unequal ones mean only that the values may differ.

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// A Digester says what the relations of a tree hold.
type Digester interface {
	// Digest returns that of a column, or for the attnum 0 that of the relation's rows.
	Digest(relation OID, attnum int) string
	// IsOwn reports whether a relation is the one that the query fills. A condition that
	// reads it only picks the rows that are new, and is left out.
	IsOwn(relation OID) bool
}

// Digests returns a hash of what decides a query's rows, and one for each of its columns, which covers the rows too.
func (t *Tree) Digests(sources Digester) (rows string, columns []string) {
	w := &digestWalk{Digester: sources, known: map[uint32]string{}}
	top := &level{query: t.query()}
	rows = w.rows(top)
	for _, value := range w.outputs(top) {
		columns = append(columns, Hash(rows, value))
	}
	return rows, columns
}

// Hash returns a digest of its parts.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

type digestWalk struct {
	Digester
	// known holds the digests of queries' rows and of expressions, by their nodes.
	// Without it a chain of CTEs that each read the last one twice would take ages.
	known map[uint32]string
}

func (w *digestWalk) once(n node, digest func() string) string {
	if _, started := w.known[n.index]; !started {
		w.known[n.index] = "itself" // A recursive CTE comes back here.
		w.known[n.index] = digest()
	}
	return w.known[n.index]
}

func (w *digestWalk) outputs(l *level) (values []string) {
	for i, entry := range l.query.get("targetList").items() {
		if !entry.junk() {
			values = append(values, w.output(l, i))
		}
	}
	return values
}

func (w *digestWalk) output(l *level, i int) string {
	entry := l.query.get("targetList").item(i)
	return w.once(entry, func() string {
		if l.query.get("setOperations").null() {
			return w.expression(l, entry.get("expr"))
		}
		var branches []string
		for branch := range l.query.get("rtable").children() {
			branches = append(branches, w.output(&level{query: branch.get("subquery"), outer: l}, i))
		}
		return Hash(branches...)
	})
}

func (w *digestWalk) rows(l *level) string {
	return w.once(l.query, func() string {
		q := l.query
		var parts []string
		for source := range q.get("jointree").get("fromlist").children() {
			parts = append(parts, w.expression(l, source))
		}
		add := func(name string, digests ...string) {
			if len(digests) > 0 {
				parts = append(append(parts, name), digests...)
			}
		}
		add("where", w.conditions(l, q.get("jointree").get("quals"))...)
		add("group", w.keys(l, q.get("groupClause"))...)
		add("distinct", w.keys(l, q.get("distinctClause"))...)
		for _, clause := range []string{"setOperations", "groupingSets", "havingQual", "limitCount", "limitOffset"} {
			if !q.get(clause).null() {
				add(clause, w.expression(l, q.get(clause)))
			}
		}
		if !q.get("limitCount").null() || !q.get("limitOffset").null() || q.bool("hasDistinctOn") {
			add("sort", w.keys(l, q.get("sortClause"))...)
		}
		if q.bool("hasTargetSRFs") || comparesRows(q.get("setOperations")) {
			add("by value", w.outputs(l)...)
		}
		if q.bool("hasAggs") {
			add("aggregated", "")
		}
		if len(parts) == 1 { // It only hands rows on.
			return parts[0]
		}
		return Hash(parts...)
	})
}

// comparesRows is false for UNION ALL alone.
func comparesRows(operation node) bool {
	const union = 1
	return operation.kind() == "SETOPERATIONSTMT" && (operation.int("op") != union || !operation.bool("all") ||
		comparesRows(operation.get("larg")) || comparesRows(operation.get("rarg")))
}

// conditions returns the terms of an AND, in an order of their own.
func (w *digestWalk) conditions(l *level, condition node) (terms []string) {
	switch {
	case condition.kind() == "BOOLEXPR" && condition.is("boolop", 'a'):
		for term := range condition.get("args").children() {
			terms = append(terms, w.conditions(l, term)...)
		}
		slices.Sort(terms)
	case !condition.null() && !w.readsOwn(condition):
		terms = []string{w.expression(l, condition)}
	}
	return terms
}

func (w *digestWalk) readsOwn(n node) bool {
	for i := n.index; i < n.tree.spans[n.index].next; i++ {
		if entry := (node{n.tree, i}); entry.kind() == "RANGETBLENTRY" && w.IsOwn(relationOf(entry)) {
			return true
		}
	}
	return false
}

// keys returns those of a GROUP BY, an ORDER BY or the like, which refer to entries of the select list.
func (w *digestWalk) keys(l *level, clause node) (keys []string) {
	for key := range clause.children() {
		for i, entry := range l.query.get("targetList").items() {
			if entry.int("ressortgroupref") == key.int("tleSortGroupRef") {
				keys = append(keys, w.output(l, i), strconv.Itoa(key.int("sortop")), strconv.FormatBool(key.bool("nulls_first")))
			}
		}
	}
	return keys
}

func (w *digestWalk) expression(l *level, n node) string {
	switch n.kind() {
	case "VAR":
		return w.variable(l, n)
	case "RANGETBLREF":
		return w.entryRows(l, l.entry(n.int("rtindex")))
	case "JOINEXPR":
		sides := []string{strconv.Itoa(n.int("jointype")), w.expression(l, n.get("larg")), w.expression(l, n.get("rarg"))}
		return Hash(append(sides, w.conditions(l, n.get("quals"))...)...)
	case "SETOPERATIONSTMT":
		operation := strconv.Itoa(n.int("op")) + strconv.FormatBool(n.bool("all"))
		return Hash(operation, w.expression(l, n.get("larg")), w.expression(l, n.get("rarg")))
	case "SUBLINK":
		if n.int("subLinkType") == existsLink {
			return Hash("exists", w.rows(&level{query: n.get("subselect"), outer: l}))
		}
	case "QUERY":
		inner := &level{query: n, outer: l}
		return Hash(slices.Concat(w.outputs(inner), w.keys(inner, n.get("sortClause")), []string{w.rows(inner)})...)
	case "WINDOWFUNC":
		return Hash(w.spelled(l, n), w.window(l, n.int("winref")))
	}
	return w.spelled(l, n)
}

func (w *digestWalk) window(l *level, number int) string {
	for window := range l.query.get("windowClause").children() {
		if window.int("winref") == number {
			return Hash(Hash(w.keys(l, window.get("partitionClause"))...), Hash(w.keys(l, window.get("orderClause"))...),
				strconv.Itoa(window.int("frameOptions")), w.spelled(l, window.get("startOffset")), w.spelled(l,
					window.get("endOffset")))
		}
	}
	return ""
}

// spellingOnly are the fields that say how or where something was written.
var spellingOnly = []string{
	":location", ":list_start", ":list_end", ":resname", ":resorigtbl", ":resorigcol", ":winref",
	":funcformat", ":relabelformat",
}

// spelled hashes a node of any type by its fields and its children.
func (w *digestWalk) spelled(l *level, n node) string {
	if n.null() {
		return ""
	}
	parts := []string{n.kind()}
	for text, child := range n.pieces() {
		fields := strings.Fields(text)
		for i := 0; i < len(fields); i++ {
			if slices.Contains(spellingOnly, fields[i]) {
				i++
			} else {
				parts = append(parts, fields[i])
			}
		}
		if !child.null() {
			parts = append(parts, w.expression(l, child))
		}
	}
	return Hash(parts...)
}

func (w *digestWalk) entryRows(l *level, entry node) string {
	if relation := relationOf(entry); relation != 0 {
		return w.Digest(relation, 0)
	}
	if inner := l.queryBehind(entry); inner != nil {
		return w.rows(inner)
	}
	return w.once(entry, func() string {
		return Hash(w.spelled(l, entry.get("functions")), w.spelled(l, entry.get("values_lists")),
			w.spelled(l, entry.get("tablefunc")))
	})
}

func (w *digestWalk) variable(l *level, v node) string {
	index, column, levelsUp := v.variable()
	owner := l.up(levelsUp)
	if owner == nil {
		return ""
	}
	entry := owner.entry(index)
	if column == 0 {
		var fields []string
		for i, name := range entry.get("eref").get("colnames").names() {
			fields = append(fields, name, w.column(owner, entry, i+1))
		}
		return Hash(fields...)
	}
	// The two sides of a self-join have the same columns, and not the same values.
	twins := 0
	for _, earlier := range owner.query.get("rtable").items()[:max(index-1, 0)] {
		isSource := earlier.int("rtekind") != joinEntry && entry.int("rtekind") != joinEntry &&
			entry.int("rtekind") != groupEntry
		if isSource && w.entryRows(owner, earlier) == w.entryRows(owner, entry) {
			twins++
		}
	}
	if value := w.column(owner, entry, column); twins > 0 || levelsUp > 0 {
		return Hash(value, strconv.Itoa(twins), strconv.Itoa(levelsUp))
	}
	return w.column(owner, entry, column)
}

func (w *digestWalk) column(l *level, entry node, column int) string {
	if relation := relationOf(entry); relation != 0 {
		return w.Digest(relation, column)
	}
	if inner := l.queryBehind(entry); inner != nil && column > 0 {
		return w.output(inner, column-1)
	}
	if _, handed := l.handedOn(entry, column); !handed.null() {
		return w.expression(l, handed)
	}
	return Hash(w.entryRows(l, entry), strconv.Itoa(column))
}
