package dbt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/binder"
	"headwater/internal/pg/catalog"
	"headwater/internal/pg/dependents"
	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/routine"
	"headwater/internal/pg/sqltext"
	"headwater/internal/pg/statistics"
	"headwater/lineage"
)

// A Column is one of a relation, or of a query's result. Its Type is spelled as SQL.
type Column struct{ Name, Type string }

// A Bound is a node, as it would be if the project were built now.
type Bound struct {
	*Node
	// OID stands for its relation in trees. It is zero for a node that has none, or whose columns are unknown.
	OID pgtree.OID
	// Columns are those of its relation. Built are those that the database has under its name now, if any.
	Columns, Built []Column
	// Text is what the server bound, and Tree what it bound to. Tree is nil for a node with no SQL, and after a failure.
	Text string
	Tree *pgtree.Tree

	// Err says why dbt would fail on it. It may quote a literal.
	Err error
	// Gap says why what it reads is unknown, and holds no literal. It is set wherever Err is.
	Gap string
	// Blocked is the parent for whose failure it could not be bound, or was bound to the relation as it was last built.
	Blocked *Node

	// result stands for its query's result, where that differs from its relation.
	result pgtree.OID
}

// A Binder binds the nodes of one project. It is a pgtree.Catalog of the database with the
// project built in it. It is not for concurrent use.
type Binder struct {
	*dependents.Catalog
	// Incrementally says to judge a build that keeps the tables of incremental models, as `dbt build`
	// does. Otherwise each has the columns of its query, as after --full-refresh.
	Incrementally bool

	server  *binder.Binder
	library *routine.Library
	project *Project
	path    string
	byName  map[Name]pgtree.OID
	// bound has nil for a node that is being bound.
	bound   map[*Node]*Bound
	assumed map[pgtree.OID]*pgtree.Table
	// owners holds the node of each assumed relation.
	owners  map[pgtree.OID]*Bound
	digests map[*Node]Digests
	types   map[pgtree.ResultType]string
}

// NewBinder reads the server's catalog. Its role needs USAGE on the schemas of the project's sources.
func NewBinder(ctx context.Context, server *binder.Binder, project *Project) (*Binder, error) {
	c, err := dependents.Load(ctx, server, server.Identity)
	if err != nil {
		return nil, err
	}
	reach, err := catalog.LoadReach(ctx, server, server.User())
	if err != nil {
		return nil, err
	}
	b := &Binder{
		Catalog: c, server: server, library: routine.NewLibrary(binder.Unrecorded{Binder: server}),
		project: project, path: catalog.JoinPath(reach.Schemas()),
		byName: map[Name]pgtree.OID{}, bound: map[*Node]*Bound{}, assumed: map[pgtree.OID]*pgtree.Table{},
		types: map[pgtree.ResultType]string{}, owners: map[pgtree.OID]*Bound{}, digests: map[*Node]Digests{},
	}
	for oid, s := range c.Snapshots {
		b.byName[Name{s.Schema, s.Name}] = oid
	}
	return b, nil
}

// Table implements pgtree.Catalog.
func (b *Binder) Table(oid pgtree.OID) *pgtree.Table {
	if table := b.assumed[oid]; table != nil {
		return table
	}
	return b.Catalog.Table(oid)
}

// BuiltAs returns the relation that has a node's name in the database, or 0.
func (b *Binder) BuiltAs(n *Node) pgtree.OID {
	if !n.IsRelation() {
		return 0
	}
	return b.byName[n.Table()]
}

// Bind binds a node, after its parents, and remembers the result. Its error is the
// server's failure, such as a lost connection, and never the node's.
func (b *Binder) Bind(ctx context.Context, n *Node) (*Bound, error) {
	if known, started := b.bound[n]; known != nil {
		return known, nil
	} else if started {
		return nil, fmt.Errorf("%s depends on itself: run `dbt compile` again", n.ID)
	}
	b.bound[n] = nil
	bound, err := b.bind(ctx, n)
	if err != nil {
		delete(b.bound, n)
		return nil, err
	}
	b.bound[n] = bound
	return bound, nil
}

func (b *Binder) bind(ctx context.Context, n *Node) (*Bound, error) {
	bound := &Bound{Node: n, OID: b.BuiltAs(n)}
	if bound.OID != 0 {
		for _, column := range b.Annotation(bound.OID).Columns {
			bound.Built = append(bound.Built, Column{column.Column, column.DataType})
		}
		bound.Columns = bound.Built
	}
	switch {
	case n.Kind == Seed:
		b.assumeSeed(bound)
	case n.Kind == Model && !n.NeedsSQL():
		if bound.Gap = "it is a Python model"; bound.OID == 0 {
			b.assumeDocumented(bound)
		}
	case n.NeedsSQL() && n.SQL == "":
		bound.Gap = "the manifest lacks its compiled SQL"
	case n.NeedsSQL():
		return bound, b.bindSQL(ctx, bound)
	}
	return bound, nil
}

// Parents returns the relations that a node depends on, bound. An ephemeral model stands for its own.
func (b *Binder) Parents(ctx context.Context, n *Node) (parents []*Bound, err error) {
	ids, seen := slices.Clone(n.DependsOn.Nodes), map[string]bool{n.ID: true}
	for i := 0; i < len(ids); i++ {
		parent := b.project.Node(ids[i])
		if parent == nil || seen[parent.ID] {
			continue
		}
		if seen[parent.ID] = true; !parent.IsRelation() {
			ids = append(ids, parent.DependsOn.Nodes...)
			continue
		}
		bound, err := b.Bind(ctx, parent)
		if err != nil {
			return nil, err
		}
		parents = append(parents, bound)
	}
	return parents, nil
}

func (b *Binder) bindSQL(ctx context.Context, bound *Bound) error {
	parents, err := b.Parents(ctx, bound.Node)
	if err != nil {
		return err
	}
	standIns := map[Name]*Bound{}
	for _, parent := range parents {
		if b.assumed[parent.OID] != nil {
			standIns[parent.Table()] = parent
		}
		if parent.Err != nil || parent.Blocked != nil || parent.OID == 0 && parent.Kind != Source {
			bound.Blocked = parent.Node
		}
	}
	if bound.Built != nil { // An incremental model reads its own table, whose schema this role may not be able to use.
		own := &Bound{Node: bound.Node}
		b.assume(own, bound.Built)
		standIns[bound.Table()] = own
	}
	bound.Text = withStandIns(bound.query(), bound.Database, standIns)
	tree, err := b.server.ProbeUnrecorded(ctx, b.path, bound.Text)
	if statistics.IsRefusal(err) {
		bound.refuse(err)
		return nil
	} else if err != nil {
		return fmt.Errorf("bind %s: %w", bound.ID, err)
	}
	if tree, err = tree.WithStandInsResolved(); err != nil {
		return fmt.Errorf("bind %s: %w", bound.ID, err)
	}
	if !bound.IsRelation() {
		bound.Tree = tree
		return nil
	}
	columns, err := b.resultOf(ctx, tree)
	if err != nil {
		return err
	}
	if repeated := firstRepeated(columns); repeated != "" {
		bound.fail("it gives the column %s more than once", repeated)
		return nil
	}
	bound.Tree = tree
	b.assume(bound, columns)
	if b.Incrementally {
		return b.judgeBuild(ctx, bound)
	}
	return nil
}

// refuse names only what the text spells as a name, since the server's message may quote a literal.
func (bound *Bound) refuse(err error) {
	refusal, _ := errors.AsType[*pgconn.PgError](err)
	bound.Err, bound.Gap = refusal, "the server refuses its SQL, with SQLSTATE "+refusal.Code
	if bound.Blocked != nil {
		bound.Gap = "it depends on " + bound.Blocked.ID + ", whose columns are unknown"
	}
	if at := int(refusal.Position) - 1; at >= 0 && at < len(bound.Text) && bound.Blocked == nil {
		rest := []rune(bound.Text)
		if c := sqltext.NewCursor(string(rest[min(at, len(rest)):])); c.Peek().IsName() {
			tokens := takeDottedName(c)
			bound.Gap += ", at " + lineage.QuoteName(tokens[len(tokens)-1].Name())
		}
	}
}

func (bound *Bound) fail(format, column string) {
	bound.Gap = fmt.Sprintf(format, lineage.QuoteName(column))
	bound.Err = errors.New(bound.Gap)
}

func firstRepeated(columns []Column) string {
	seen := map[string]bool{}
	for _, column := range columns {
		if seen[column.Name] {
			return column.Name
		}
		seen[column.Name] = true
	}
	return ""
}

func (b *Binder) resultOf(ctx context.Context, tree *pgtree.Tree) (columns []Column, err error) {
	names := tree.Statement().Columns
	for i, t := range tree.ResultTypes() {
		if b.types[t] == "" {
			rows, _ := b.server.Query(ctx, "SELECT pg_catalog.format_type($1::oid, $2::int)", uint32(t.Type), t.Modifier)
			if b.types[t], err = pgx.CollectOneRow(rows, pgx.RowTo[string]); err != nil {
				return nil, fmt.Errorf("read the name of a type: %w", err)
			}
		}
		columns = append(columns, Column{names[i], b.types[t]})
	}
	return columns, nil
}

// assume gives a node a relation with the given columns, under a number that no real one is likely to have.
func (b *Binder) assume(bound *Bound, columns []Column) {
	name := bound.Table()
	relation := lineage.Relation{Catalog: b.Identity.Database, Database: name.Schema, Name: name.Table, Kind: lineage.Table}
	if how := bound.Config.Materialized; how == "view" || how == "materialized_view" {
		relation.Kind = lineage.View
	}
	for i, column := range columns {
		relation.Columns = append(relation.Columns, lineage.Column{Name: column.Name, ID: lineage.ID(strconv.Itoa(i + 1))})
	}
	oid := pgtree.OID(math.MaxInt32 - len(b.assumed))
	for b.Table(oid) != nil {
		oid--
	}
	bound.OID, bound.Columns, b.assumed[oid] = oid, columns, &pgtree.Table{Relation: relation}
	b.owners[oid] = bound
}

// assumeSeed prefers the file, which may have changed, but takes the types that dbt chose when it loaded it.
func (b *Binder) assumeSeed(bound *Bound) {
	columns := b.project.seedColumns(bound.Node)
	for i, column := range columns {
		if at := indexOf(bound.Built, column.Name); at >= 0 && bound.Config.ColumnTypes[column.Name] == "" {
			columns[i] = bound.Built[at]
		}
	}
	switch {
	case len(columns) > 0 && firstRepeated(columns) == "":
		b.assume(bound, columns)
	case bound.OID == 0:
		bound.Gap = "the seed is not loaded, and its file is not beside the manifest's folder"
	}
}

func (b *Binder) assumeDocumented(bound *Bound) {
	var columns []Column
	for _, name := range slices.Sorted(maps.Keys(bound.Node.Columns)) {
		column := Column{name, bound.Node.Columns[name].DataType}
		if column.Type == "" {
			column.Type = "text"
		}
		columns = append(columns, column)
	}
	b.assume(bound, columns)
}

func indexOf(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(column Column) bool { return column.Name == name })
}
