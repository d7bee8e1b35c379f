package trial

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"headwater/internal/check/inventory"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
)

func commandTable(name inventory.Name) command.Table {
	return command.Table{Schema: name.Schema, Name: name.Name}
}

func spell(table command.Table) string {
	if table.Schema == "" {
		return quote(table.Name)
	}
	return quote(table.Schema) + "." + quote(table.Name)
}

func joinQuoted(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}

// tryUtility runs a COPY, a TRUNCATE, a REFRESH or a LOCK on the empty copy, and rolls it back.
func (t *Trial) tryUtility(ctx context.Context, c caller, s *statistics.Statement) (*Outcome, error) {
	o := t.newOutcome(harmless(s))
	var tables []*inventory.Relation
	for _, table := range s.Tables {
		described, err := t.binding.describe(ctx, c.anyRole(), "SELECT FROM "+spell(table), nil)
		if err != nil {
			return o, t.fail(o, Binding, err)
		}
		for _, oid := range described.tree.Relations() {
			tables = append(tables, t.Inventory.Relation(oid))
			o.Bindings.Names = append(o.Bindings.Names, pgtree.Binding{Place: spell(table), To: pgtree.Referent{Relation: oid}})
			o.Named[Column{Relation: oid}], o.Reached[Column{Relation: oid}] = true, true
			if s.Verb == command.Truncate {
				o.truncates = append(o.truncates, oid)
			}
		}
	}
	o.Bound = true
	var err error
	switch {
	case len(tables) == 0 || tables[0] == nil:
	case s.Kind == statistics.Copy:
		o, err = t.tryCopiedRows(ctx, c, s, tables[0])
	case tables[0].Kind == inventory.MaterializedView:
		err = t.addRefreshedQuery(ctx, o, tables[0])
	}
	if err != nil || !o.Bound {
		return o, err
	}
	_, err = t.attempt(o, Planning, c, func(c caller) error { return t.planning.runAndUndo(ctx, c, harmless(s)) })
	return o, err
}

// harmless spells a statement anew, with the client in the place of any file or program.
func harmless(s *statistics.Statement) string {
	var names []string
	for _, table := range s.Tables {
		names = append(names, spell(table))
	}
	list, text := strings.Join(names, ", "), sqltext.NewCursor(s.Text)
	if len(s.Columns) > 0 {
		list += " (" + joinQuoted(s.Columns) + ")"
	}
	switch {
	case s.Kind == statistics.Copy && s.From:
		return "COPY " + list + " FROM STDIN"
	case s.Kind == statistics.Copy:
		return "COPY " + list + " TO STDOUT"
	case s.Verb == command.Truncate && text.Has("cascade"):
		return "TRUNCATE " + list + " CASCADE"
	case s.Verb == command.Truncate:
		return "TRUNCATE " + list
	case text.At("refresh", "materialized", "view", "concurrently"):
		return "REFRESH MATERIALIZED VIEW CONCURRENTLY " + list
	case text.At("refresh"):
		return "REFRESH MATERIALIZED VIEW " + list
	case text.Find("in"):
		return "LOCK " + list + " IN " + text.Until("nowait").Text()
	}
	return "LOCK " + list
}

// tryCopiedRows tries the query that moves the same columns as a COPY does.
func (t *Trial) tryCopiedRows(
	ctx context.Context, c caller, s *statistics.Statement, table *inventory.Relation,
) (*Outcome, error) {
	name, columns := spell(s.Tables[0]), slices.Clone(s.Columns)
	var loads []pgtree.Referent
	for _, column := range table.Columns {
		if len(s.Columns) == 0 && !column.Generated {
			columns = append(columns, column.Name)
			loads = append(loads, pgtree.Referent{Relation: table.OID, Attnum: column.Attnum})
		}
	}
	q := query{filledIn: true}
	switch {
	case s.From && len(columns) > 0:
		q.sql = fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE VALUES (%s)",
			name, joinQuoted(columns), strings.Join(slices.Repeat([]string{"NULL"}, len(columns)), ", "))
	case len(s.Columns) > 0:
		q.sql = fmt.Sprintf("SELECT %s FROM %s", joinQuoted(columns), name)
	default:
		q.sql, loads = "SELECT * FROM "+name, nil
	}
	o, err := t.tryQuery(ctx, c, q)
	if err == nil && loads != nil {
		o.Loads, o.Bindings = loads, pgtree.Bindings{}
	}
	return o, err
}

// addRefreshedQuery counts what a materialized view's query reaches, since a REFRESH runs it.
func (t *Trial) addRefreshedQuery(ctx context.Context, o *Outcome, view *inventory.Relation) error {
	sql, err := t.viewQuery(ctx, view.OID)
	if err != nil {
		return err
	}
	inner, err := t.tryQuery(ctx, caller{}, query{sql: sql, kept: true})
	if err != nil {
		return err
	}
	for column, named := range inner.Reached {
		o.Reached[column] = o.Reached[column] || named
	}
	o.Functions = inner.Functions
	return nil
}
