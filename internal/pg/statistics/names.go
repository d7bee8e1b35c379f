package statistics

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// maxMendedNames bounds the names of one text that are looked for elsewhere.
const maxMendedNames = 64

// An attemptedBinding has a tree, or else a gap.
type attemptedBinding struct {
	sql      string
	tree     *pgtree.Tree
	gap, ask string
	// missing is the table or routine for want of which it failed.
	missing string
	// missingColumn is the same for a column.
	missingColumn string
}

// bind repairs a text's holes, and looks for each name that the server does not know under
// another name or in another schema. New code's calls are credited to the text from before a rename.
func (b *binding) bind(ctx context.Context, sql string) attemptedBinding {
	for tries := 0; b.err == nil; tries++ {
		t := newTemplate(sql)
		if schema := b.skippedSchema(ctx, t.tokens); schema != "" {
			return b.lacksUsage(schema)
		}
		var tree *pgtree.Tree
		best := t.repair(func(sql string) (err error) {
			tree, err = b.probe(ctx, catalog.JoinPath(b.path), sql)
			return err
		})
		if best.err == nil {
			return attemptedBinding{sql: best.sql, tree: tree}
		}
		if !IsRefusal(best.err) {
			b.err = best.err
			break
		}
		mended, ok := b.mendName(ctx, t, best.fault)
		if !ok || tries == maxMendedNames {
			return b.explain(t, best.fault)
		}
		sql = mended
	}
	return attemptedBinding{gap: "the server could not be asked"}
}

// nameAt returns the parts of the name that starts at a token.
func (t *template) nameAt(i int) []string {
	var parts []string
	for ; t.at(i).IsName(); i += 2 {
		if parts = append(parts, t.at(i).Name()); !t.at(i + 1).Is(".") {
			break
		}
	}
	return parts
}

func tableOf(parts []string) (table command.Table) {
	for _, part := range parts {
		table = command.Table{Schema: table.Name, Name: part}
	}
	return table
}

func (b *binding) mendName(ctx context.Context, t *template, f fault) (sql string, ok bool) {
	parts := t.nameAt(f.token)
	if len(parts) == 0 {
		return "", false
	}
	switch f.code {
	case undefinedTable:
		table := tableOf(parts)
		if oid := b.findRenamed(table); oid != 0 && nameOf(b.tables.Tables[oid]) != table && b.find(table) == 0 {
			return renameTable(t.sql, table, nameOf(b.tables.Tables[oid])), true
		}
		return t.sql, len(parts) == 1 && b.extendPath(ctx, table.Name, true)
	case undefinedColumn:
		last := t.at(f.token + 2*len(parts) - 2)
		if name := b.renamedColumn(t.tokens, last.Name()); name != "" {
			b.mended = append(b.mended, [2]string{last.Name(), name})
			return t.sql[:last.Offset] + quote(name) + t.sql[last.End():], true
		}
	case undefinedFunction, undefinedObject:
		return t.sql, len(parts) == 1 && b.extendPath(ctx, parts[0], false)
	}
	return "", false
}

// renameTable replaces a table's name where it is read or written, and where it qualifies a column.
func renameTable(sql string, from, to command.Table) string {
	mentions := mentionsIn(sqltext.Tokens(sql))
	return replaceTokens(sql, func(tokens []sqltext.Token, i int) (string, int) {
		if m, ok := mentions[i]; ok && m.table == from {
			return quote(to.Schema) + "." + quote(to.Name), m.length
		}
		if tokens[i].IsName() && tokens[i].Name() == from.Name && i+1 < len(tokens) && tokens[i+1].Is(".") {
			return quote(to.Name), 1
		}
		return "", 0
	})
}

// renamedColumn returns the present name of a column of one of the tables that a text mentions, or "".
func (b *binding) renamedColumn(tokens []sqltext.Token, column string) string {
	mentions := mentionsIn(tokens)
	for i := range tokens {
		m, ok := mentions[i]
		if !ok || b.find(m.table) == 0 {
			continue
		}
		table := b.tables.Tables[b.find(m.table)]
		for _, later := range b.workload.laterColumns(b.namesOf(table), column, anyTime) {
			if hasColumn(table, later) && !hasColumn(table, column) {
				return later
			}
		}
	}
	return ""
}

// namesOf returns the names under which a table's columns may have been renamed: its own,
// those that it had before, and those of the tables that it inherits from.
func (r *Resolver) namesOf(table *pgtree.Table) []command.Table {
	names := []command.Table{nameOf(table)}
	for _, ancestor := range table.Ancestors {
		if parent := r.tables.Tables[ancestor]; parent != nil {
			names = append(names, nameOf(parent))
		}
	}
	for name := range r.workload.columnRenames {
		if len(r.workload.tableRenames[name]) == 0 {
			continue
		}
		earlier := command.Table{Schema: table.Relation.Database, Name: name}
		if slices.Contains(r.workload.laterTables(earlier, anyTime), nameOf(table)) {
			names = append(names, earlier)
		}
	}
	return names
}

// explain gives a reason of its own, since the server's message may quote a literal.
func (b *binding) explain(t *template, f fault) attemptedBinding {
	parts := t.nameAt(f.token)
	if f.code == notPermitted {
		for _, part := range append(parts, b.path...) {
			if slices.Contains(b.reach.ClosedToUs, part) {
				return b.lacksUsage(part)
			}
		}
	}
	if len(parts) == 0 || !slices.Contains([]string{undefinedTable, undefinedColumn, undefinedSchema}, f.code) {
		failed := attemptedBinding{gap: "the server refuses its text, with SQLSTATE " + f.code}
		if f.code == undefinedFunction && len(parts) > 0 {
			failed.missing = parts[len(parts)-1]
		}
		return failed
	}
	last := parts[len(parts)-1]
	failed := attemptedBinding{gap: "the database has no " + lineage.QuoteName(last) + " now"}
	if f.code == undefinedColumn {
		failed.missingColumn = last
	} else if !isSystemName(tableOf(parts)) {
		failed.missing = last
	}
	return failed
}

func (b *binding) lacksUsage(schema string) attemptedBinding {
	return attemptedBinding{gap: b.reach.LacksUsage(schema), ask: AskForUsage(schema, b.reach.We)}
}

func isSystemName(table command.Table) bool {
	return table.Schema == "information_schema" || table.Schema == "pg_catalog" ||
		table.Schema == "" && strings.HasPrefix(table.Name, "pg_")
}

func hasColumn(table *pgtree.Table, name string) bool {
	return slices.ContainsFunc(table.Relation.Columns, func(column lineage.Column) bool { return column.Name == name })
}

func attnumOf(column lineage.Column) int {
	attnum, _ := strconv.Atoi(string(column.ID))
	return attnum
}
