package statistics

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"headwater/internal/pg/catalog"
	"headwater/internal/pg/command"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// A Probe has a server bind a statement that has no parameters, under a search path.
type Probe func(ctx context.Context, searchPath, sql string) (*pgtree.Tree, error)

// A Resolver binds the texts of one workload to one state of a catalog. Make another when either changes.
type Resolver struct {
	querier  catalog.Querier
	probe    Probe
	tables   *pgtree.MapCatalog
	workload *Workload

	byName     map[string][]pgtree.OID
	byFullName map[command.Table]pgtree.OID
	reaches    map[string]*catalog.Reach
	standIns   map[standInKey]standIn
	answers    map[string][]string
	// These are made when they are first needed. inRoutines holds every name in any routine's body.
	byColumn   map[lineage.Column][]pgtree.OID
	inRoutines map[string]bool
	// bodiesThatMake holds the words of each routine that has DDL.
	bodiesThatMake [][]string
}

// NewResolver returns a resolver that reads settings and names through q. tables is all that q's database has.
func NewResolver(q catalog.Querier, probe Probe, tables *pgtree.MapCatalog, workload *Workload) *Resolver {
	r := &Resolver{
		querier: q, probe: probe, tables: tables, workload: workload,
		byName: map[string][]pgtree.OID{}, byFullName: map[command.Table]pgtree.OID{},
		reaches: map[string]*catalog.Reach{}, standIns: map[standInKey]standIn{}, answers: map[string][]string{},
	}
	for _, oid := range slices.Sorted(maps.Keys(tables.Tables)) {
		if table := tables.Tables[oid]; table != nil && !table.Relation.Temporary {
			r.byName[table.Relation.Name] = append(r.byName[table.Relation.Name], oid)
			r.byFullName[nameOf(table)] = oid
		}
	}
	return r
}

func nameOf(table *pgtree.Table) command.Table {
	return command.Table{Schema: table.Relation.Database, Name: table.Relation.Name}
}

// A Resolved is a statement with its names bound.
type Resolved struct {
	Statement
	// SQL is a text without parameters that binds under SearchPath, and Tree is what it binds to.
	// They are set for a Query that could be bound. For a Block, SQL is its Text with the holes filled.
	SQL, SearchPath string
	Tree            *pgtree.Tree
	// Kept says that the result goes into a table or a file, and not to a client.
	Kept bool
	// Relations are those that Tables name, or the lasting one that Creates names. Those that are gone are left out.
	Relations []pgtree.OID
	// Rebuilds is the table that has the name which Creates gives. Relations lacks it
	// where its columns differ, since another statement then made it.
	Rebuilds pgtree.OID
	// InCatalog says that the view or the routine which its Definition makes is there now, and so has uses of its own.
	InCatalog bool
	// View is that view.
	View pgtree.OID
	// StandIns says that SQL has queries in the place of tables that are gone.
	StandIns bool
	// Referenced holds those of References that a later run relies on, by their tables.
	Referenced map[pgtree.OID]command.Reference

	// Gap says why the statement may name more than is shown, and holds no literal. Named are the tables
	// for which that holds, by their bare names. Ask is what an administrator can do about it.
	Gap, Ask string
	Named    []string
	// Obsolete says that the Gap is for want of something that a migration has dropped, so that it cannot run again.
	Obsolete bool
	// NamesAny says that the Gap holds for every table.
	NamesAny bool
	// Doubt says why the flow that Tree shows may be wrong, though all that it names is right.
	Doubt string
}

// anyTime is for a text whose age is unknown.
var anyTime time.Time

// A binding is the work on one statement.
type binding struct {
	*Resolver
	role  string
	reach *catalog.Reach
	// path grows as bare names are found elsewhere, and ambiguous is one that several schemas have.
	path      []string
	ambiguous string
	// mended holds each column's name in the text, with the name that it has now.
	mended [][2]string

	// choice picks among the statements that make tables of one name, and choices is how many there are to pick.
	choice, choices int
	// shadowed says that a temporary table had the name of a lasting one. preferLasting then picks that.
	shadowed, preferLasting bool
	// making lists the stand-ins that are being worked out.
	making []string
	doubt  string
	// err is a failure that says nothing about the statement. It ends the work.
	err error
}

// Resolve binds a text that a role ran. A text that cannot be bound has a Gap. An error is
// the connection's, or a lock that was not granted in time, so a later try may succeed.
func (r *Resolver) Resolve(ctx context.Context, role, text string) (*Resolved, error) {
	resolved := &Resolved{Statement: Unwrap(text)}
	if resolved.Kind == Other {
		return resolved, nil
	}
	reach, err := r.ReachOf(ctx, role)
	if err != nil {
		return nil, err
	}
	b := &binding{Resolver: r, role: role, reach: reach, path: reach.Schemas()}
	if resolved.Definition != nil {
		b.resolveDefinition(ctx, resolved)
	}
	switch resolved.Kind {
	case Query:
		b.resolveQuery(ctx, resolved)
	case Copy, Tables:
		b.resolveTables(ctx, resolved)
	case Block:
		resolved.SQL = resolved.Text
		if sqltext.NewCursor(resolved.Text).At("call") {
			resolved.SQL = cmp.Or(b.bind(ctx, resolved.Text).sql, resolved.Text)
		}
	case Opaque:
		if !resolved.InCatalog {
			resolved.Gap = "it makes a temporary routine, which the catalog no longer has"
		}
		if resolved.NamesAny = resolved.Verb == command.Execute; resolved.NamesAny {
			resolved.Gap = "it fills a table from a prepared statement, whose text is not recorded"
		}
	}
	b.resolveReferences(ctx, resolved)
	resolved.SearchPath = catalog.JoinPath(b.path)
	if b.ambiguous != "" && resolved.Gap == "" {
		resolved.Gap = "its search path is unknown, and several schemas have " + lineage.QuoteName(b.ambiguous)
	}
	if resolved.Gap != "" && !resolved.NamesAny {
		resolved.Named = append(resolved.Named, r.TablesIn(resolved.Text)...)
		slices.Sort(resolved.Named)
		resolved.Named = slices.Compact(resolved.Named)
	}
	return resolved, b.err
}

func (b *binding) resolveQuery(ctx context.Context, resolved *Resolved) {
	resolved.Kept = resolved.Creates != nil || resolved.File != "" || resolved.Program
	var first attemptedBinding
	readings := 0
	// Each way to read the names of tables that are gone is tried, since only one is likely to bind.
	for b.choice, b.choices = 0, 1; b.choice < b.choices || b.shadowed && !b.preferLasting; b.choice++ {
		b.preferLasting, b.doubt = b.choice >= b.choices, ""
		query, kept := b.readOnlyIfGone(resolved.Query)
		sql := b.withStandIns(ctx, query, "")
		bound := b.bind(ctx, sql)
		if bound.tree != nil {
			readings++
		}
		if b.choice == 0 || first.tree == nil && bound.tree != nil || b.preferLasting && bound.tree != nil {
			first = bound
			resolved.Doubt, resolved.StandIns = b.doubt, sql != resolved.Query
			resolved.Kept = resolved.Creates != nil || resolved.File != "" || resolved.Program || kept
		}
	}
	resolved.Gap, resolved.Ask = first.gap, first.ask
	switch {
	case first.missing != "":
		resolved.Named, resolved.Obsolete = []string{first.missing}, b.lostForGood(ctx, resolved.Query, first.missing)
	case first.missingColumn != "":
		resolved.Obsolete = b.columnLostForGood(ctx, tablesOf(resolved.Statement), first.missingColumn)
	}
	if first.tree == nil {
		return
	}
	resolved.SQL, resolved.Tree = first.sql, first.tree
	if readings > 1 {
		resolved.Doubt = "it reads a table that is gone, and several tables have had that name"
	}
	if made := resolved.Creates; made != nil && !made.Temporary && !made.View {
		b.resolveCreation(resolved)
	}
}

// readOnlyIfGone turns a write to a table that is gone into a query that reads the same.
func (b *binding) readOnlyIfGone(sql string) (query string, changed bool) {
	if written, ok := parseWrite(sql); ok && written.query != "" && len(b.definitions(written.table)) > 0 {
		return written.query, true
	}
	return sql, false
}

// resolveCreation finds the table that a CREATE TABLE AS made, under whatever name it has now.
func (b *binding) resolveCreation(resolved *Resolved) {
	columns := resolved.Tree.Statement().Columns
	copy(columns, resolved.Creates.Columns)
	name := resolved.Creates.Table
	oid := b.findRenamed(name)
	namesakes := b.byName[name.Name]
	if oid == 0 && name.Schema == "" && len(namesakes) == 1 && !b.workload.dropped[name.Name] {
		oid = namesakes[0]
	}
	if oid == 0 || b.tables.Tables[oid].Relation.Kind != lineage.Table {
		return
	}
	resolved.Rebuilds = oid
	table := b.tables.Tables[oid]
	names := []command.Table{name, nameOf(table)}
	for _, column := range table.Relation.Columns {
		if n := attnumOf(column); n <= len(columns) && column.Name != columns[n-1] &&
			!slices.Contains(b.mended, [2]string{column.Name, columns[n-1]}) &&
			!slices.Contains(b.workload.laterColumns(names, columns[n-1], anyTime), column.Name) {
			return
		}
	}
	resolved.Relations = []pgtree.OID{oid}
}

func (b *binding) resolveTables(ctx context.Context, resolved *Resolved) {
	for _, table := range resolved.Tables {
		b.preferLasting = true
		oid := b.findRenamed(table)
		isGone := oid == 0 && (len(b.definitions(table)) > 0 || b.workload.dropped[table.Name])
		if oid == 0 && !isGone && table.Schema == "" && b.extendPath(ctx, table.Name, true) {
			oid = b.find(table)
		}
		switch {
		case oid != 0:
			resolved.Relations = append(resolved.Relations, oid)
		case !isGone && resolved.Kind == Copy && !isSystemName(table):
			resolved.Gap = "the database has no " + lineage.QuoteName(table.Name) + " now"
			resolved.Named = append(resolved.Named, table.Name)
		}
	}
	if resolved.Kind == Copy && len(resolved.Relations) == 1 {
		b.resolveCopiedColumns(ctx, resolved)
	}
}

// resolveReferences passes over a table that is made once and kept, since that statement will not run again.
func (b *binding) resolveReferences(ctx context.Context, resolved *Resolved) {
	if made := resolved.Creates; made != nil && !made.Temporary && !b.workload.dropped[made.Table.Name] {
		return
	}
	resolved.Referenced = map[pgtree.OID]command.Reference{}
	for _, reference := range resolved.References {
		table := reference.Table
		oid := b.findRenamed(table)
		if oid == 0 && table.Schema == "" && len(b.byName[table.Name]) > 0 && len(b.definitions(table)) == 0 &&
			b.extendPath(ctx, table.Name, true) {
			oid = b.find(table)
		}
		if oid != 0 {
			reference.Columns = append(b.withLaterNames(oid, reference.Columns), resolved.Referenced[oid].Columns...)
			resolved.Referenced[oid] = reference
		}
	}
}

func (b *binding) withLaterNames(oid pgtree.OID, columns []string) []string {
	all := slices.Clone(columns)
	for _, column := range columns {
		all = append(all, b.workload.laterColumns(b.namesOf(b.tables.Tables[oid]), column, anyTime)...)
	}
	return all
}

func (b *binding) resolveCopiedColumns(ctx context.Context, resolved *Resolved) {
	table := b.tables.Tables[resolved.Relations[0]]
	exists := func(name string) bool { return hasColumn(table, name) }
	for i, column := range resolved.Columns {
		names := append([]string{column}, b.workload.laterColumns(b.namesOf(table), column, anyTime)...)
		if found := slices.IndexFunc(names, exists); found >= 0 {
			resolved.Columns[i] = names[found]
		} else {
			resolved.Gap = "the database has no " + lineage.QuoteName(column) + " now"
			resolved.Obsolete = resolved.Obsolete || b.columnLostForGood(ctx, resolved.Tables, column)
		}
	}
}

// TablesIn returns the tables that any word of a text may name, under their present names.
func (r *Resolver) TablesIn(text string) []string {
	var names []string
	isUsers := func(oid pgtree.OID) bool { return !r.tables.Tables[oid].Extension }
	for _, word := range sqltext.PossibleNames(text) {
		table := command.Table{Name: word}
		for _, name := range append(r.workload.laterTables(table, anyTime), table) {
			if slices.ContainsFunc(r.byName[name.Name], isUsers) {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

// AddUses adds all that a statement names to a set. What a Block names is left to package routine.
func (r *Resolved) AddUses(set *pgtree.UseSet) {
	if r.Tree != nil {
		set.AddTree(r.Tree, pgtree.UseOptions{Text: r.SQL, Kept: r.Kept})
		for _, rowType := range r.Tree.NullTypes() {
			set.AddRowOf(rowType)
		}
	}
	for oid, reference := range r.Referenced {
		set.Add(oid, "", lineage.Read)
		set.AddReferenced(oid, reference.Columns, reference.Copied)
	}
	for _, oid := range r.Relations {
		switch {
		case r.Kind == Copy:
			set.AddCopy(oid, r.Transfer())
		case r.Dry:
			set.Add(oid, "", lineage.Read)
		default:
			set.Add(oid, "", lineage.Write)
		}
	}
}
