package substrait

import (
	"strings"

	"headwater/history/internal/foreign"
	"headwater/history/plan"
	"headwater/internal/pg/formula"
	"headwater/lineage"
)

func (l *lowering) read(m *message) row {
	kind, chosen := m.choice("read_type")
	var names []string
	var base row
	if kind != "virtual_table" || m.has("base_schema") {
		names, base.columns = l.schemaOf(m.require("base_schema", "the names and types of the columns"))
	}
	switch from := chosen.message; kind {
	case "named_table":
		if table := l.namedRelation(from, m.get("base_schema"), names); l.dialect.dataFusion && isMadeUp(&table) {
			l.unknown("DataFusion's "+table.Name+" is no registered table", base.columns)
		} else {
			l.scan(table, base.columns)
		}
	case "virtual_table":
		base = l.virtualTable(from, base)
	case "local_files":
		for _, item := range from.list("items") {
			_, path := item.choice("path_type")
			l.scan(stageAt(item, path.text), nil)
		}
		nameColumnsOfFiles(base, names)
	case "iceberg_table":
		// The metadata file changes with each commit, and the table's folder does not.
		folder := from.get("direct").text("metadata_uri")
		if i := strings.LastIndex(folder, "/metadata/"); i > 0 {
			folder = folder[:i]
		}
		l.scan(stageAt(from, folder), nil)
		nameColumnsOfFiles(base, names)
	case "extension_table":
		l.unknown("a Substrait extension table", base.columns)
	default:
		m.rejectField("named_table", "is missing: expected a table, files or rows to read")
	}
	l.decide(plan.Filter, l.within(m, siteOf(m, base), "filter", "best_effort_filter")...)
	if projection := m.get("projection"); projection.has("select") {
		return l.mask(base, projection)
	}
	return base
}

// nameColumnsOfFiles keeps them from being printed as literals. They are the ends of no column pair.
func nameColumnsOfFiles(base row, names []string) {
	for i := range base.columns {
		base.columns[i].text = formula.Atom(formula.Name(names[i]))
	}
}

// isMadeUp reports whether r has the name that DataFusion gives to every file
// read without a name, or to every call of one table function. As a table, it
// would join sources that have nothing to do with each other.
func isMadeUp(r *lineage.Relation) bool {
	return r.Database == "" && (r.Name == "?table?" || strings.HasSuffix(r.Name, "()"))
}

// unknown makes the rows and each of columns a gap.
func (l *lowering) unknown(reason string, columns []value) {
	gap := l.gap(reason)
	for i := range columns {
		columns[i].symbol, columns[i].text = gap.symbol, gap.text
	}
}

// scan reads r, and gives each of columns the symbol of r's column in that position.
func (l *lowering) scan(r lineage.Relation, columns []value) {
	n := &plan.Node{Op: plan.Scan, Relation: l.addRelation(r)}
	for i := range columns {
		columns[i].symbol, columns[i].text = l.newSymbol(), formula.Column(r.Name, r.Columns[i].Name)
		n.Columns = append(n.Columns, plan.Binding{Symbol: columns[i].symbol, Column: r.Columns[i].Name})
	}
	l.add(n)
	l.scans = append(l.scans, n)
}

func (l *lowering) addRelation(r lineage.Relation) int {
	l.plan.Relations = append(l.plan.Relations, r)
	return len(l.plan.Relations) - 1
}

func (l *lowering) virtualTable(table *message, base row) row {
	if first := table.get("values"); first != nil && len(base.columns) == 0 {
		base.columns = make([]value, len(first.list("fields"))) // DuckDB sends no schema with its rows.
	}
	var branches [][]value
	for _, record := range table.list("expressions") {
		values := l.inside(record, site{})
		if len(base.columns) == 0 && branches == nil {
			base.columns = make([]value, len(values))
		}
		if len(values) != len(base.columns) {
			record.rejectField("fields", "has %d values: expected %d, one for each column", len(values), len(base.columns))
		}
		if branches == nil {
			branches = make([][]value, len(values))
		}
		for i, v := range values {
			branches[i] = append(branches[i], v)
		}
	}
	for i, values := range branches {
		merged := l.either(table, values)
		base.columns[i].symbol, base.columns[i].fields, base.columns[i].text = merged.symbol, merged.fields, merged.text
	}
	return base
}

// namedRelation returns the relation that named names. Its columns came from schema.
func (l *lowering) namedRelation(named, schema *message, columns []string) lineage.Relation {
	var parts []string
	for i, part := range named.all("names") {
		if err := lineage.CheckName(part.text); err != nil {
			named.fail(err.Under("names", i))
		}
		parts = append(parts, part.text)
	}
	n := len(parts)
	if n == 0 || parts[n-1] == "" {
		named.rejectField("names", "is empty: expected the parts of a name")
	}
	r := lineage.Relation{Name: parts[n-1], Catalog: strings.Join(parts[:max(n-2, 0)], "."), Columns: listColumns(schema, columns)}
	if n > 1 {
		r.Database = parts[n-2]
	}
	return l.withOneName(r)
}

// listColumns checks names, which came from the "names" of m.
func listColumns(m *message, names []string) (columns []lineage.Column) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if err := lineage.CheckName(name); err != nil {
			m.fail(err.Under("names"))
		}
		if name == "" || seen[name] {
			m.rejectField("names", "has %.80q as an empty or repeated name: expected each column to have its own", name)
		}
		seen[name] = true
		columns = append(columns, lineage.Column{Name: name})
	}
	return columns
}

// stageAt returns the stage for a file or folder, without any credentials in its URI.
func stageAt(m *message, uri string) lineage.Relation {
	if scheme, rest, ok := strings.Cut(uri, "://"); ok {
		// A ? without a = after it is a wildcard, not a signed query.
		if path, query, _ := strings.Cut(rest, "?"); scheme != "file" && strings.Contains(query, "=") {
			rest = path
		}
		uri = foreign.WithoutLogin(scheme + "://" + rest)
	}
	if uri == "" {
		m.reject("has no URI: expected the place of the files")
	}
	if err := lineage.CheckName(uri); err != nil {
		m.fail(err)
	}
	return lineage.Relation{Name: uri, Kind: lineage.Stage}
}
