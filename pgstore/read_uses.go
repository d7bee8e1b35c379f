package pgstore

import (
	"context"
	"time"

	"headwater/lineage"
)

// A User is the dependent's part of a row of lineage.uses or lineage.dependents.
type User struct {
	DependentID string                `json:"dependent_id"`
	Kind        lineage.DependentKind `json:"kind"`
	UsedBy      string                `json:"used_by"`
	Schema      string                `json:"used_by_schema"`
	Role        string                `json:"user_name"`
	Application string                `json:"application"`
	Origin      lineage.Origin        `json:"origin"`
	// Calls is nil but for a query.
	Calls     *int64    `json:"calls"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
	// OrEarlier says that it was never seen to run, and LastSeen is when it was found.
	OrEarlier    bool          `json:"or_earlier"`
	LongestPause time.Duration `json:"-"`
	QueryText    string        `json:"query_text"`
	Version      string        `json:"-"`
}

// userColumns are a User's from Role on, which both views name alike.
const userColumns = `coalesce(user_name, ''), coalesce(application, ''), origin, calls, first_seen, last_seen,
	or_earlier, coalesce(longest_pause, '0'), coalesce(query_text, ''), coalesce(version, '')`

// A Use is one row of lineage.uses. What is null there is empty here.
type Use struct {
	Object    string      `json:"object"`
	Column    string      `json:"column_name"`
	Namespace string      `json:"namespace"`
	How       lineage.How `json:"how"`
	// Own says that the dependent is a part of the object, as its index is.
	Own bool `json:"own"`
	// Via is the routine that names it, where the dependent only calls that.
	Via string `json:"via"`
	User
}

// A node without a column takes every use of its object.
// An exposure does not say which columns it needs, so each has it.
const usesSQL = `
	SELECT object, coalesce(column_name, ''), namespace, how, own, coalesce(via, ''),
	       dependent_id, kind, used_by, coalesce(used_by_schema, ''), ` + userColumns + `
	FROM lineage.uses
	WHERE object = ANY ($1)
	  AND ((object, namespace, column_name) IN (SELECT * FROM unnest($1::text[], $2::text[], $3::text[]))
	       OR (object, namespace, '') IN (SELECT * FROM unnest($1::text[], $2::text[], $3::text[]))
	       OR kind = 'exposure' AND (object, namespace) IN (SELECT * FROM unnest($1::text[], $2::text[])))
	ORDER BY kind = 'query', kind, calls DESC, used_by, dependent_id, object, namespace, column_name, how
	LIMIT $4`

// Uses returns the uses of columns, objects and routines: those of the catalog, and
// then the busiest queries first. Past maxRows it fails with ErrTooManyRows.
func (r *Reader) Uses(ctx context.Context, nodes []Match, maxRows int) ([]Use, error) {
	names, namespaces := nameArrays(nodes)
	columns := make([]string, len(nodes))
	for i, node := range nodes {
		columns[i] = node.Column
	}
	uses, err := selectAll[Use](ctx, r, usesSQL, names, namespaces, columns, maxRows+1)
	if len(uses) > maxRows {
		return nil, &ReadError{Kind: ErrTooManyRows, Message: "there are too many uses to read at once"}
	}
	return uses, err
}

// IsUsed reports whether anything names an object or a column, but its own indexes and the like.
func (r *Reader) IsUsed(ctx context.Context, node Match) (bool, error) {
	found, err := selectOne[struct{ Used bool }](ctx, r, `
		SELECT EXISTS (SELECT FROM lineage.uses WHERE object = $1 AND namespace = $2 AND $3 IN ('', column_name)
		               AND NOT (own AND kind IN ('index', 'constraint', 'statistics')))`,
		node.Object, node.Namespace, node.Column)
	return found.Used, err
}

// A BareUse is a Use without its User, of which it has only the ID.
type BareUse struct {
	Object, Column, Namespace string
	How                       lineage.How
	Own                       bool
	DependentID               string
}

const bareUsesSQL = `SELECT object, coalesce(column_name, ''), namespace, how, own, dependent_id FROM lineage.uses`

// maxWholeView bounds what is read of a view that is needed whole.
const maxWholeView = 5_000_000

func selectWholeView[T any](ctx context.Context, r *Reader, sql string) ([]T, error) {
	rows, err := selectAll[T](ctx, r, sql+` LIMIT $1`, maxWholeView+1)
	if len(rows) > maxWholeView {
		return nil, &ReadError{Kind: ErrTooManyRows, Message: "the tenant has too much lineage to read at once"}
	}
	return rows, err
}

// AllUses returns every use of the tenant.
func (r *Reader) AllUses(ctx context.Context) ([]BareUse, error) {
	return selectWholeView[BareUse](ctx, r, bareUsesSQL)
}

// Writes returns the uses that write to the objects of the given names.
func (r *Reader) Writes(ctx context.Context, objects []string) ([]BareUse, error) {
	return selectAll[BareUse](ctx, r, bareUsesSQL+` WHERE how = 'WRITE' AND object = ANY ($1)`, objects)
}

// AllColumns returns every live column of the tenant, in the order of each object's.
func (r *Reader) AllColumns(ctx context.Context) ([]Match, error) {
	return selectWholeView[Match](ctx, r, `
		SELECT object, column_name, 'COLUMN', namespace, 'ACTIVE' FROM lineage.columns ORDER BY 1, 4, position`)
}

// A BareEdge is the two ends of an edge. An end has no column where the edge names none.
type BareEdge struct {
	Source, SourceColumn, SourceNamespace string
	Target, TargetColumn, TargetNamespace string
	// ObjectOnly says that any column may flow.
	ObjectOnly bool
}

// AllEdges returns every edge of the tenant, direct or not.
func (r *Reader) AllEdges(ctx context.Context) ([]BareEdge, error) {
	return selectWholeView[BareEdge](ctx, r, `
		SELECT source, source_column, source_namespace, target, target_column, target_namespace, false
		FROM lineage.column_edges
		UNION ALL
		SELECT source, coalesce(source_column, ''), source_namespace, target, '', target_namespace, false
		FROM lineage.indirect_edges
		UNION ALL
		SELECT source, '', source_namespace, target, '', target_namespace, true FROM lineage.edges WHERE object_only`)
}

// A Dependent is one row of lineage.dependents.
type Dependent struct {
	User
	Namespace, Database string
	// Gaps say why some of its uses may be unknown, and Named which tables its text names.
	Gaps, Named []string
	// Objects are those that it is known to use.
	Objects []Match
	// Called says of a routine that something which is no routine leads to it.
	Called bool
	// Digests are those of a dbt model.
	Digests []string
}

func (r *Reader) dependents(ctx context.Context, condition string, args ...any) ([]Dependent, error) {
	return selectAll[Dependent](ctx, r, `
		SELECT id, kind, name, coalesce(schema, ''), `+userColumns+`,
		       namespace, coalesce(database, ''), gaps, named_tables, used_objects, called, digests
		FROM lineage.dependents WHERE `+condition+` ORDER BY kind, name, id`, args...)
}

// Dependents returns those of one database. An empty namespace or database is any.
func (r *Reader) Dependents(ctx context.Context, namespace, database string) ([]Dependent, error) {
	return r.dependents(ctx, `$1 IN ('', namespace) AND $2 IN ('', database)`, namespace, database)
}

// DependentsWithGaps returns those of which some uses may be unknown.
func (r *Reader) DependentsWithGaps(ctx context.Context) ([]Dependent, error) {
	return r.dependents(ctx, `has_gaps`)
}

// A Routine is a function or a procedure, named with its argument types.
type Routine struct{ Name, Namespace, Database string }

// RoutinesLike returns the routines that have a text in their names, in any letter case.
func (r *Reader) RoutinesLike(ctx context.Context, text string) ([]Routine, error) {
	return selectAll[Routine](ctx, r, `
		SELECT name, namespace, coalesce(database, '') FROM lineage.dependents
		WHERE kind = 'routine' AND strpos(lower(name), lower($1)) > 0 ORDER BY 1, 2`, text)
}
