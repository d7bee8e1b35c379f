package pgtree

import (
	"cmp"
	"fmt"

	"headwater/history/plan"
	"headwater/lineage"
)

// A reader lowers a column of a relation, by name.
type reader func(column string) plan.Expr

func unknownRelation(oid OID) string { return fmt.Sprintf("the relation with OID %d is unknown", oid) }

func unknownColumn(table *Table) plan.Expr {
	return plan.Opaque("a column of " + table.Relation.QualifiedName() + " is unknown")
}

func (s *scope) openRelation(r *source, isTarget bool) {
	s.filters = s.appendKey(s.filters, r.entry.get("tablesample"))
	oid := r.entry.oid("relid")
	if oid == 0 { // a tuple store that is no trigger's transition table
		r.unknown("rows come from outside any table")
		return
	}
	if oid < FirstUserOID || r.entry.is("relkind", 'S') {
		r.define = noSource
		return
	}
	table := s.catalog.Table(oid)
	if table == nil {
		r.unknown(unknownRelation(oid))
		return
	}
	r.table = table
	// A view is a boundary, unless it is never an endpoint or is written through.
	if table.Relation.Kind == lineage.View &&
		(table.Relation.Temporary || s.inlinesViews && r.entry.is("relkind", 'v') || isTarget && !table.diverts(s.command)) {
		s.inlineView(r, isTarget)
		return
	}
	if r.flat = true; table.Relation.Kind == lineage.View && r.entry.is("relkind", 'v') {
		s.doubtHeldBehind(table)
	}
	if !table.Relation.Temporary && table.Root == 0 && len(table.Children) == 0 && s.heir == 0 {
		r.scan = s.scan(oid, &table.Relation)
		return
	}
	var readers []reader
	if isTarget && s.writes {
		// Each heir is updated from its own rows, in a plan of its own.
		readers = append(readers, s.read(cmp.Or(s.heir, table.Root, oid)))
	} else {
		readers = append(readers, s.read(cmp.Or(table.Root, oid)))
		if r.entry.bool("inh") {
			for _, child := range table.Children {
				readers = append(readers, s.read(child))
			}
		}
	}
	r.define = func(attnum int, _ path) plan.Expr {
		name := table.columnName(attnum)
		switch {
		case name == "":
			return unknownColumn(table)
		case len(readers) == 1:
			return readers[0](name)
		}
		values := make([]plan.Expr, len(readers))
		for i, read := range readers {
			values[i] = read(name)
		}
		return s.either(values)
	}
}

func (r *source) scanned(attnum int) plan.Symbol {
	name := r.table.columnName(attnum)
	if name == "" {
		return r.owner.define(unknownColumn(r.table))
	}
	return r.owner.bind(r.scan, name)
}

// read adds a relation to the inputs of s.
func (s *scope) read(oid OID) reader {
	table := s.catalog.Table(oid)
	switch {
	case table == nil:
		return s.readUnknown(unknownRelation(oid))
	case table.Relation.Temporary:
		return s.readContents(table)
	}
	scan := s.scan(oid, &table.Relation)
	return func(column string) plan.Expr {
		if table.attnum(column) == 0 {
			return unknownColumn(table)
		}
		return plan.Ref(s.bind(scan, column))
	}
}

func (s *scope) readUnknown(reason string) reader {
	s.doubt(reason)
	return func(string) plan.Expr { return plan.Opaque(reason) }
}

func (s *scope) scan(oid OID, relation *lineage.Relation) *plan.Node {
	scan := s.newNode(plan.Scan)
	scan.Relation = s.relation(oid, relation)
	s.addInput(scan)
	return scan
}

func (l *lowering) bind(scan *plan.Node, column string) plan.Symbol {
	symbol := l.newSymbol()
	scan.Columns = append(l.scratch.bindings.grow(scan.Columns), plan.Binding{Symbol: symbol, Column: column})
	return symbol
}

// inlineView reads a view as a subquery.
func (s *scope) inlineView(r *source, isTarget bool) {
	definition, ok := s.parse(r.table.Definition)
	if !ok {
		r.unknown(unknownDefinition(r.table))
		return
	}
	view := s.newScope(definition, s)
	if isTarget {
		view.target, view.writes = soleSource(definition), s.writes
	}
	view.lower()
	r.readFrom(view)
}

func unknownDefinition(view *Table) string {
	return "the definition of " + view.Relation.QualifiedName() + " is unknown"
}

// soleSource returns the range table index of a query's only FROM item, or 0.
func soleSource(query node) int {
	from := query.get("jointree").get("fromlist")
	if from.count() != 1 || from.item(0).kind() != "RANGETBLREF" {
		return 0
	}
	return from.item(0).int("rtindex")
}
