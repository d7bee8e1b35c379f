package binder

import (
	"context"
	"fmt"
	"slices"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// made is what the earlier statements of a script would have done to the catalog.
type made struct {
	temporaries map[string]bool
	// lasting holds the columns of each new relation, by name and then schema.
	// They are nil where the text does not show them.
	lasting map[string]map[string][]string
	// gone has every name in a statement that drops or renames.
	gone map[string]bool
}

func newMade() made {
	return made{temporaries: map[string]bool{}, lasting: map[string]map[string][]string{}, gone: map[string]bool{}}
}

func (m made) create(schema, name string, columns []string) {
	if m.lasting[name] == nil {
		m.lasting[name] = map[string][]string{}
	}
	m.lasting[name][schema] = columns
}

// noteRemovals takes in a DROP, or an ALTER that changes a name or the columns.
func (m made) noteRemovals(sql string) {
	c := sqltext.NewCursor(sql)
	drops := c.Take("drop")
	if !drops && !c.Take("alter") || !c.TakeAny("table", "view", "materialized", "foreign", "schema") {
		return
	}
	vacatesName := drops || c.Has("rename") || c.Has("schema")
	if !vacatesName && !c.Has("add") && !c.Has("drop") {
		return
	}
	for !c.Done() {
		name := c.Name()
		m.gone[name] = m.gone[name] || vacatesName
		delete(m.lasting, name)
		if drops {
			delete(m.temporaries, name)
		}
	}
}

// mayBeGone reports whether a relation of the database may no longer hold its name.
func (m made) mayBeGone(s *catalog.Snapshot) bool {
	return m.gone[s.Name] || m.gone[s.Schema] || s.Kind == "v" && m.gone["cascade"]
}

// checkNotRedefined refuses a write through a view that the script defines anew,
// since it would land on the table behind the old definition.
func (m made) checkNotRedefined(tables pgtree.Catalog, target pgtree.OID) error {
	if target < pgtree.FirstUserOID {
		return nil
	}
	if view := tables.Table(target); view != nil && view.Relation.Kind == lineage.View {
		if _, redefined := m.lasting[view.Relation.Name][view.Relation.Database]; redefined {
			return fmt.Errorf("%s is a view that an earlier statement would replace, and bind replaces nothing",
				lineage.QuoteName(view.Relation.Name))
		}
	}
	return nil
}

// checkNotShadowed refuses a table whose name would mean another, had the script run.
func (b *Binder) checkNotShadowed(ctx context.Context, sql string, table *pgtree.Table) error {
	if table == nil {
		return nil
	}
	relation := &table.Relation
	refuse := func(what string) error {
		return fmt.Errorf("%s may mean %s that an earlier statement would create, and bind creates nothing",
			lineage.QuoteName(relation.Name), what)
	}
	namesakes := b.made.lasting[relation.Name]
	sameName := func(name string, column lineage.Column) bool { return name == column.Name }
	columns := namesakes[relation.Database]
	if columns != nil && !slices.EqualFunc(columns, relation.Columns, sameName) {
		return refuse("the relation with other columns")
	}
	if !b.made.temporaries[relation.Name] && len(namesakes) == 0 || !sqltext.HasBareName(sql, relation.Name) {
		return nil
	}
	if b.made.temporaries[relation.Name] {
		return refuse("the temporary relation")
	}
	var path []string
	if err := b.queryRow(ctx, "SELECT pg_catalog.current_schemas(false)::text[]", nil, &path); err != nil {
		return err
	}
	for _, schema := range path[:max(slices.Index(path, relation.Database), 0)] {
		if _, hides := namesakes[schema]; hides {
			return refuse("the relation in schema " + lineage.QuoteName(schema))
		}
	}
	return nil
}
