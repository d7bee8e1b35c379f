package foreignsql

import (
	"slices"
	"strings"
)

// A Table is one that a script names.
type Table struct {
	// Name has the parts of its name as written, for a table that Options.Find does not know.
	Name []string
	// Columns are those that are known, in order. Complete says that there is no other.
	Columns  []string
	Complete bool
}

// Options say what is known beside the text.
type Options struct {
	// Find returns the table that a name means, always as the same pointer, or nil.
	Find func(name []string) *Table
	// Fold spells a name that has no quotes as the engine does.
	Fold func(string) string
	// Brackets says that [x] is a name.
	Brackets bool
}

// A Write is what one statement puts into one table.
type Write struct {
	// Table is nil for a bare query, which is all that dbt shows of a model.
	Table *Table
	Result
	// Reads are all the tables that it reads, through temporary tables too.
	Reads []*Table
	// Unread says that the statement is of a form whose columns are not followed.
	Unread bool
	// ByPosition says that an INSERT lists no columns, and that the table's are
	// unknown. The result then has the names that the query gave.
	ByPosition bool
}

// Read returns the writes of a redacted script. It is false for a text that it cannot take apart.
//
// It is no parser: it knows the clauses that all engines share, and marks the rest as
// unsure. That suffices to bear out a pair that someone else has found, or to doubt it.
//
//	INSERT INTO t (b, a) WITH c AS (SELECT * FROM s) SELECT a, x + y FROM c
//
// gives one write to t, whose column b comes from s.a, and whose column a from s.x and s.y.
func Read(sql string, options Options) ([]Write, bool) {
	script, ok := parse(sql, options.Brackets)
	if !ok {
		return nil, false
	}
	r := reader{Options: options, unknown: map[string]*Table{}, made: map[*Table]*Write{}}
	for _, statement := range script.split(";") {
		r.reads = nil
		r.statement(statement)
	}
	return r.writes, r.work <= maxWork
}

// maxWork bounds the columns that are copied or compared. A short text can double them at each step.
const maxWork = 5_000_000

type reader struct {
	Options
	writes []Write
	// reads are those of the current statement.
	reads []*Table
	// unknown holds the tables that Find does not know, and made those of them that the script created.
	unknown map[string]*Table
	made    map[*Table]*Write
	work    int
}

// spend reports whether that much more work may be done.
func (r *reader) spend(work int) bool {
	r.work += 1 + work
	return r.work <= maxWork
}

func (r *reader) spell(t token) string {
	if t.kind == word {
		return r.Fold(t.text)
	}
	return t.name()
}

func (r *reader) table(name []token) *Table {
	var parts []string
	for _, part := range name {
		if part.kind == quotedName && len(name) == 1 { // BigQuery's `project.dataset.table`
			parts = append(parts, strings.Split(part.name(), ".")...)
		} else {
			parts = append(parts, r.spell(part))
		}
	}
	if known := r.Find(parts); known != nil {
		return known
	}
	key := strings.ToLower(strings.Join(parts, "."))
	if r.unknown[key] == nil {
		r.unknown[key] = &Table{Name: parts}
	}
	return r.unknown[key]
}

func (r *reader) noteRead(tables ...*Table) {
	for _, table := range tables {
		if r.spend(len(r.reads)) && !slices.Contains(r.reads, table) {
			r.reads = append(r.reads, table)
		}
	}
}

func (r *reader) statement(p phrase) {
	p, scope := r.withClause(p, nil)
	switch first := p.at(0); {
	case first.is("insert", "replace"):
		r.insert(p, scope)
	case first.is("create"):
		r.create(p)
	case first.is("update", "merge"):
		name, rest := p[1:].without("into", "only").dottedName()
		r.readsOf(rest, scope)
		r.record(name, Write{Unread: true}, false)
	case first.is("alter"):
		r.rename(p)
	case p.isQuery():
		name, _ := p.from(p.index("into")+1).without("temp", "temporary", "unlogged", "table").dottedName()
		write := Write{Result: r.query(p, scope), Reads: r.reads}
		if name == nil {
			r.writes = append(r.writes, write)
		} else {
			r.record(name, write, true)
		}
	}
}

// record notes a write. A table that the script makes, and that the caller does not
// know, is temporary: what reads it later reads what went into it.
func (r *reader) record(name []token, write Write, creates bool) {
	if name == nil {
		return
	}
	write.Table = r.table(name)
	write.Opaque = write.Opaque || write.Unread
	if earlier := r.made[write.Table]; earlier != nil && !creates {
		r.noteRead(earlier.Reads...)
		earlier.Result, earlier.Reads = Result{Opaque: true}, r.reads
		return
	}
	write.Reads = r.reads
	if creates && write.Table.Name != nil {
		r.made[write.Table] = &write
		return
	}
	r.writes = append(r.writes, write)
}

func (r *reader) insert(p phrase, scope *scope) {
	name, rest := p[1:].without("or", "replace", "ignore", "overwrite", "into", "table").dottedName()
	if name == nil {
		return
	}
	if rest.at(0).is("as") && rest.at(1).isName() {
		rest = rest[2:]
	}
	hasPartition := rest.at(0).is("partition")
	if hasPartition {
		rest = rest.from(2)
	}
	var listed []string
	if rest.at(0).isGroup() && !rest[0].inside.isQuery() {
		listed, rest = r.names(rest[0].inside), rest[1:]
	}
	query, onConflict := rest[:rest.index("returning")], false
	for i := range query {
		if query[i].is("on") && query.at(i+1).is("conflict", "duplicate") {
			query, onConflict = query[:i], query[i:].has("update")
			r.readsOf(rest[i:], scope)
			break
		}
	}
	if !query.isQuery() {
		r.readsOf(rest, scope)
		r.record(name, Write{Unread: true}, false)
		return
	}
	write := Write{Result: r.query(query, scope)}
	if table := r.table(name); listed == nil && table.Complete && !hasPartition {
		listed = table.Columns
	}
	if write.ByPosition = listed == nil; !write.ByPosition {
		write.Result = write.renamed(listed)
	}
	if onConflict { // its SET list may give any column other sources
		write.Result, write.Opaque = write.doubted(), true
	}
	r.record(name, write, false)
}

func (r *reader) create(p phrase) {
	kind := p.index("table", "view")
	name, rest := p.from(kind+1).without("if", "not", "exists").dottedName()
	if kind > p.index("function", "procedure", "trigger") {
		return
	}
	for i := range rest {
		if !rest[i].is("as") {
			continue
		}
		query := rest[i+1:]
		if data := len(query) - 1; query.at(data).is("data") && query.at(data-1).is("with", "no") {
			query = query[:data-1]
			if query.at(len(query) - 1).is("with") {
				query = query[:len(query)-1]
			}
		}
		if query.isQuery() {
			write := Write{Result: r.query(query, nil)}
			if rest[0].isGroup() {
				write.Result = write.renamed(r.names(rest[0].inside))
			}
			r.record(name, write, true)
			return
		}
	}
	if name != nil && r.table(name).Name != nil {
		r.record(name, Write{Unread: true}, true)
	}
}

// rename follows a table that is built under one name, and then swapped in.
func (r *reader) rename(p phrase) {
	from, rest := p[1:].without("table", "view", "if", "exists").dottedName()
	to, _ := rest.from(2).dottedName()
	if from == nil || to == nil || !rest.at(0).is("rename") || !rest.at(1).is("to") {
		return
	}
	if made := r.made[r.table(from)]; made != nil {
		r.reads = made.Reads
		r.record(to, *made, true)
	}
}

// names returns the first word of each item of a list.
func (r *reader) names(list phrase) []string {
	var names []string
	for _, item := range list.split(",") {
		names = append(names, r.spell(item.at(0).token))
	}
	return names
}

// readsOf notes the tables that any text names after FROM, JOIN or USING.
func (r *reader) readsOf(p phrase, scope *scope) {
	for i, n := range p {
		switch {
		case n.isGroup() && n.inside.isQuery():
			r.query(n.inside, scope)
		case n.isGroup():
			r.subqueries(n.inside, scope)
		case p.hasKeywordAt(i, "from", "using"):
			tables := p[i+1:]
			r.fromClause(tables[:tables.index("where", "when", "returning", "set")], scope)
		}
	}
}

// TablesNamed returns the last part of the name of each table that a redacted script
// reads or writes, as far as Read can take it apart.
func TablesNamed(sql string) []string {
	var names []string
	Read(sql, Options{Fold: strings.ToLower, Find: func(name []string) *Table {
		names = append(names, name[len(name)-1])
		return nil
	}})
	return names
}
