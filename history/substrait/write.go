package substrait

import (
	"cmp"
	"slices"
	"strings"

	"headwater/history/plan"
	"headwater/internal/pg/formula"
	"headwater/lineage"
)

// A store is one write, before it is added to the plan.
type store struct {
	statement plan.Statement
	target    lineage.Relation
	// columns take the columns of values, by position.
	columns []string
	values  row
	// cte holds all that decides the rows.
	cte       string
	overwrite bool
}

func (l *lowering) store(at *message, s store) {
	if s.values.rest == nil && len(s.values.columns) != len(s.columns) || len(s.values.columns) > len(s.columns) {
		at.reject("gives %d columns: expected %d, as its target has", len(s.values.columns), len(s.columns))
	}
	creates := func(statement plan.Statement) bool { return statement == plan.CTAS || statement == plan.CreateView }
	switch earlier := l.plan.Statement; {
	case earlier == "" || earlier == s.statement:
		l.plan.Statement = s.statement
	case creates(earlier) || creates(s.statement):
		at.reject("mixes %s with %s: expected one sort of statement in an event", s.statement, earlier)
	default:
		l.plan.Statement = plan.Other
	}
	w := plan.Write{Relation: l.addRelation(s.target), Overwrite: s.overwrite, When: &plan.Expr{Kind: plan.ExistsExpr, Subquery: reading(s.cte)}}
	for i, name := range s.columns {
		v := s.values.at(int64(i), at, "")
		written := plan.Value{Column: name, Expr: l.ref(v)}
		if v.symbol != constant && v.text != formula.Unknown && s.target.Kind != lineage.Stage {
			written.Text = v.text.String()
		}
		l.spend(at, len(written.Text)/bytesOfOneWork)
		w.Values = append(w.Values, written)
	}
	l.plan.Writes = append(l.plan.Writes, w)
}

// storeQuery writes a plain query to the envelope's target.
func (l *lowering) storeQuery(query *tree) {
	target := l.withOneName(*l.source.Target)
	s := store{statement: cmp.Or(l.source.Statement, plan.Insert), target: target, values: query.output, cte: query.cte}
	if s.statement == plan.CreateView {
		s.target.Kind = cmp.Or(s.target.Kind, lineage.View)
	}
	if s.target.Kind == lineage.Stage { // It has no column pairs, so names do not matter.
		s.values = row{columns: s.values.values()}
		s.target.Columns, s.columns = nil, make([]string, len(s.values.columns))
		l.store(query.message, s)
		return
	}
	root := query.get("root")
	if s.values.rest != nil { // An extension's columns are known only by their names.
		for _, name := range root.all("names") {
			s.columns = append(s.columns, name.text)
		}
	} else if root.has("names") {
		s.columns = columnNames(root, s.values.columns)
	}
	switch listed := s.target.Columns; {
	case listed == nil && s.columns == nil && len(s.values.values()) > 0:
		panic(envelopeError{lineage.Invalidf("/target/columns", "is missing: expected the columns' names, since the plan has none")})
	case listed == nil:
		s.target.Columns = listColumns(root, s.columns)
	case s.columns == nil || len(s.columns) == len(listed):
		s.columns = nil
		for _, column := range listed {
			s.columns = append(s.columns, column.Name)
		}
	default:
		s.columns = matchNames(s.columns, listed)
	}
	l.store(query.message, s)
}

// matchNames finds each of names among the listed columns, in any letter case if that is unambiguous.
func matchNames(names []string, listed []lineage.Column) []string {
	exact, folded := map[string]bool{}, map[string][]string{}
	for _, column := range listed {
		exact[column.Name] = true
		folded[strings.ToLower(column.Name)] = append(folded[strings.ToLower(column.Name)], column.Name)
	}
	names = slices.Clone(names)
	for i, name := range names {
		if candidates := folded[strings.ToLower(name)]; len(candidates) == 1 {
			names[i] = candidates[0]
		} else if !exact[name] {
			panic(envelopeError{lineage.Invalidf("/target/columns",
				"lacks %.80q: expected each of the query's %d columns by name, or just as many by position", name, len(names))})
		}
	}
	return names
}

// targetOf reads the target of a write, an update or DDL. One that only an
// extension names is refused, since a gap needs a target to stand on.
func (l *lowering) targetOf(m *message, field string) (target lineage.Relation, columns []string, shapes []value) {
	l.targets++
	schema := m.get("table_schema")
	if schema != nil {
		columns, shapes = l.schemaOf(schema)
	}
	return l.namedRelation(m.require(field, "a target that has a name"), schema, columns), columns, shapes
}

// body lowers the relation that m stores into a CTE of its own.
func (l *lowering) body(m *message, field string, s *store, more func()) {
	s.cte = l.inCTE(func() {
		s.values = l.input(m, field)
		l.noteEnhancement(m)
		more()
	})
	l.add(reading(s.cte))
}

func (l *lowering) write(m *message) row {
	var s store
	s.target, s.columns, _ = l.targetOf(m, "named_table")
	op, mode := m.text("op"), strings.TrimPrefix(m.text("create_mode"), "CREATE_MODE_")
	l.body(m, "input", &s, func() {
		if mode == "IGNORE_IF_EXISTS" {
			l.gap("the write does nothing if its table existed, and the plan does not say whether it did")
		}
	})
	switch {
	case op == "WRITE_OP_DELETE":
		l.addRelation(s.target)
		return s.values
	case op == "WRITE_OP_UPDATE":
		s.statement = plan.Update
	case op == "WRITE_OP_CTAS" && mode != "APPEND_IF_EXISTS" && mode != "IGNORE_IF_EXISTS":
		s.statement = plan.CTAS
	case op == "WRITE_OP_CTAS" || op == "WRITE_OP_INSERT":
		s.statement, s.overwrite = plan.Insert, mode == "REPLACE_IF_EXISTS"
	default:
		m.rejectField("op", "is %.40q: expected an insert, an update, a delete or a CTAS", op)
	}
	m.require("table_schema", "the names of the written columns")
	l.store(m.get("input"), s)
	return s.values
}

func (l *lowering) update(m *message) row {
	m.require("table_schema", "the table's columns")
	target, names, columns := l.targetOf(m, "named_table")
	s := store{statement: plan.Update, target: target}
	s.cte = l.inCTE(func() {
		l.scan(target, columns)
		at := siteOf(m, row{columns: columns})
		l.decide(plan.Filter, l.within(m, at, "condition")...)
		l.noteEnhancement(m)
		for _, change := range m.list("transformations") {
			position := change.number("column_target")
			at.at(position, change, "column_target")
			s.columns = append(s.columns, names[position])
			s.values.columns = append(s.values.columns, l.expression(change.require("transformation", "an expression"), at))
		}
	})
	l.store(m, s)
	return row{columns: []value{{}}} // The number of rows changed.
}

func (l *lowering) ddl(m *message) row {
	s := store{statement: plan.CreateView}
	s.target, s.columns, _ = l.targetOf(m, "named_object")
	isView := m.text("object") == "DDL_OBJECT_VIEW" || m.has("view_definition")
	if isView {
		s.target.Kind = lineage.View
	}
	switch op := strings.TrimPrefix(m.text("op"), "DDL_OP_"); {
	case op == "DROP" || op == "DROP_IF_EXIST":
		l.catalog = append(l.catalog, lineage.CatalogChange{Op: lineage.Drop, Relation: s.target})
	case op != "CREATE" && op != "CREATE_OR_REPLACE" && op != "ALTER":
		m.rejectField("op", "is %.40q: expected a create, an alter or a drop", m.text("op"))
	case m.has("view_definition") || isView && op != "ALTER":
		m.require("table_schema", "the names of the view's columns")
		l.body(m, "view_definition", &s, func() {})
		l.store(m.get("view_definition"), s)
	default:
		l.catalog = append(l.catalog, lineage.CatalogChange{Op: lineage.Put, Relation: s.target})
		if op != "ALTER" { // A new table is empty, so what fed an earlier one of its name no longer holds.
			l.store(m, store{statement: plan.CTAS, target: s.target, cte: l.inCTE(func() {})})
		}
	}
	return row{}
}
