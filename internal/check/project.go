package check

// A dbt project is checked in two steps. The source binds every node against the models as
// they would be built, which shows what `dbt build` would fail on. Then, where a model's
// columns differ from its table's, that difference is rehearsed as a change like any other:
//
//	ALTER TABLE marts.orders DROP COLUMN "discount" CASCADE
//
// which shows what it does to the readers outside dbt.

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"headwater/internal/check/inventory"
	"headwater/internal/check/migration"
	"headwater/internal/pg/binder"
	"headwater/internal/pg/dbt"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
	"headwater/pgstore"
)

// A project is what a rehearsal knows of Request.Project.
type project struct {
	// models are the relations that dbt builds, or built before the change.
	models map[inventory.Name]bool
	// packages are the names of the project and of those that it includes.
	packages map[string]bool
	// deployed holds what is known of each node as it was before the change, by its ID.
	deployed map[string]deployedNode
	// moved holds the columns that a model would have in another place than its rehearsal gives them.
	moved map[inventory.Name]movedColumns
}

type movedColumns struct {
	file  string
	names []string
}

type deployedNode struct {
	table   dbt.Name
	version string
	digests dbt.Digests
	// hadGaps says that it could not be bound then either.
	hadGaps bool
	// checksum is that of its file. A store does not keep it.
	checksum string
}

// dbtText matches the statements that dbt itself runs, by its comment and by the names that it makes up.
var dbtText = regexp.MustCompile(`(?i)__dbt_|\bdbt_internal_|"app": "dbt"`)

// isProjects reports whether a statement is one of dbt's own, for which the project now stands.
func (r *rehearsal) isProjects(text string) bool {
	if r.Project == nil {
		return false
	}
	// The server may not keep the comment. A model's first build, and a seed's rows,
	// then show only by how they spell their target: with its database.
	c := sqltext.NewCursor(text)
	for c.TakeAny("create", "unlogged", "table", "materialized", "view", "refresh", "insert", "merge", "into", "delete",
		"from", "update", "truncate") || c.Take("if", "not", "exists") {
	}
	target := c.Names(".")
	return len(target) == 3 && r.models[inventory.Name{Schema: target[1], Name: target[2]}] || dbtText.MatchString(text)
}

// isProjectsDependent is isProjects for whatever a store has.
func (r *rehearsal) isProjectsDependent(u pgstore.User) bool {
	if parts := strings.Split(u.UsedBy, "."); slices.Contains(lineage.ProjectDependents, u.Kind) {
		return len(parts) > 1 && r.packages[parts[1]]
	}
	return u.Kind == lineage.QueryDependent && (r.isProjects(u.QueryText) || r.Project != nil && u.Application == "dbt")
}

// checkProject judges the nodes, and sets the Change to what building them would do to the schema.
func (r *rehearsal) checkProject(ctx context.Context) (err error) {
	config, err := parseDSN("--source", r.Source)
	if err != nil {
		return err
	}
	server, err := binder.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close(context.WithoutCancel(ctx))) }()
	r.project = project{
		models: map[inventory.Name]bool{}, packages: map[string]bool{r.Project.Name: true},
		deployed: map[string]deployedNode{}, moved: map[inventory.Name]movedColumns{},
	}
	for _, n := range r.Project.Nodes {
		if parts := strings.Split(n.ID, "."); len(parts) > 1 {
			r.packages[parts[1]] = true
		}
	}
	if err := r.readDeployed(ctx, server); err != nil {
		return err
	}
	nodes, bound, err := bindProject(ctx, server, r.Project)
	if err != nil {
		return err
	}
	if err := r.judgeProject(ctx, nodes, bound); err != nil {
		return err
	}
	for _, node := range r.deployed {
		r.models[inventory.Name{Schema: node.table.Schema, Name: node.table.Table}] = true
	}
	for _, node := range bound {
		if node.IsRelation() && node.Kind != dbt.Source {
			r.models[nameOfNode(node.Node)] = true
			r.addReshaping(node)
		}
	}
	r.turnModelsIntoTables()
	return nil
}

func nameOfNode(n *dbt.Node) inventory.Name {
	return inventory.Name{Schema: n.Table().Schema, Name: n.Table().Table}
}

func bindProject(ctx context.Context, server *binder.Binder, p *dbt.Project) (*dbt.Binder, []*dbt.Bound, error) {
	if err := p.CheckDatabase(server.Identity.Database); err != nil {
		return nil, nil, err
	}
	nodes, err := dbt.NewBinder(ctx, server, p)
	if err != nil {
		return nil, nil, err
	}
	nodes.Incrementally = true
	bound := make([]*dbt.Bound, len(p.Nodes))
	for i, n := range p.Nodes {
		if bound[i], err = nodes.Bind(ctx, n); err != nil {
			return nil, nil, err
		}
	}
	return nodes, bound, nil
}

// readDeployed takes the project as it was from Request.Deployed, or else from the store.
func (r *rehearsal) readDeployed(ctx context.Context, server *binder.Binder) error {
	if r.Deployed == nil {
		for _, d := range r.stored {
			if d.Kind != lineage.QueryDependent && r.isProjectsDependent(d.User) {
				table := dbt.Name{Schema: d.Schema, Table: d.UsedBy[strings.LastIndex(d.UsedBy, ".")+1:]} // It may have an alias.
				r.deployed[d.UsedBy] = deployedNode{table, d.Version, dbt.ParseDigests(d.Digests), len(d.Gaps) > 0, ""}
			}
		}
		return nil
	}
	nodes, bound, err := bindProject(ctx, server, r.Deployed)
	if err != nil {
		return fmt.Errorf("--dbt-state: %w", err)
	}
	for _, node := range bound {
		if node.Kind != dbt.Source {
			r.deployed[node.ID] = deployedNode{
				node.Table(), node.Version(), nodes.DigestsOf(node), node.Gap != "", node.Checksum.Value,
			}
		}
	}
	return nil
}

// A reshaping is how the columns of a node would differ from those of its table.
type reshaping struct {
	dropped, added, retyped []dbt.Column
}

func reshapingOf(node *dbt.Bound) (s reshaping) {
	if node.Built == nil || node.Err != nil {
		return s
	}
	named := func(columns []dbt.Column, name string) int {
		return slices.IndexFunc(columns, func(c dbt.Column) bool { return c.Name == name })
	}
	for _, column := range node.Built {
		if named(node.Columns, column.Name) < 0 {
			s.dropped = append(s.dropped, column)
		}
	}
	for _, column := range node.Columns {
		if i := named(node.Built, column.Name); i < 0 {
			s.added = append(s.added, column)
		} else if node.Built[i].Type != column.Type {
			s.retyped = append(s.retyped, column)
		}
	}
	return s
}

func (r *rehearsal) addReshaping(node *dbt.Bound) {
	var script migration.Script
	add := func(action string, column dbt.Column, rest string) {
		table := pgx.Identifier{node.Table().Schema, node.Table().Table}.Sanitize()
		text := fmt.Sprintf("ALTER TABLE %s %s COLUMN %s %s", table, action, pgx.Identifier{column.Name}.Sanitize(), rest)
		script.Steps = append(script.Steps, migration.Step{File: node.Path, Text: text})
	}
	s := reshapingOf(node)
	for _, column := range s.dropped {
		add("DROP", column, "CASCADE")
	}
	for _, column := range s.added {
		add("ADD", column, column.Type)
	}
	for _, column := range s.retyped {
		add("ALTER", column, "TYPE "+column.Type+" USING NULL")
	}
	if len(script.Steps) > 0 {
		r.Change = append(r.Change, script)
	}
	isDropped := func(column dbt.Column) bool { return slices.Contains(s.dropped, column) }
	moved := movedColumns{file: node.Path}
	for i, column := range append(slices.DeleteFunc(slices.Clone(node.Built), isDropped), s.added...) {
		if node.Err == nil && node.Columns[i].Name != column.Name {
			moved.names = append(moved.names, column.Name)
			r.moved[nameOfNode(node.Node)] = moved
		}
	}
}

// turnModelsIntoTables makes each of dbt's views a table on the copy, whose columns can then be altered one by one.
func (r *rehearsal) turnModelsIntoTables() {
	for i, object := range r.original.Objects {
		parts := sqltext.NewCursor(object.Name).Names(".")
		if len(parts) != 2 || !r.models[inventory.Name{Schema: parts[0], Name: parts[1]}] {
			continue
		}
		switch c := sqltext.NewCursor(object.SQL); {
		case c.Take("create", "view"), c.Take("create", "materialized", "view"):
			c.Until("as")
			query := strings.TrimSuffix(c.Text(), " WITH NO DATA")
			r.original.Objects[i].SQL = "CREATE TABLE " + object.Name + " " + query + " WITH NO DATA"
		case c.Take("alter", "view"), c.Take("alter", "materialized", "view"):
			r.original.Objects[i].SQL = "ALTER TABLE " + c.Text()
		}
	}
}
