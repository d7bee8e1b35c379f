package routine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
	"headwater/lineage"
)

// A Server binds statements without running them.
type Server interface {
	Querier
	// Describe returns a statement's tree, and its parameters and results. An empty
	// searchPath means the session's. A parameter's type may be zero, for the server to infer.
	Describe(ctx context.Context, searchPath, sql string, parameterTypes []uint32) (
		*pgtree.Tree, *pgconn.StatementDescription, error)
}

// Options say where a routine runs.
type Options struct {
	// Trigger is the one that calls a trigger function. Without it, NEW and OLD have no known fields.
	Trigger *pgtree.Trigger
	// SearchPath is the caller's, or empty for that of the server's session. The routine's own wins.
	SearchPath string
}

// A Binder binds routines on one server. It is not for concurrent use.
// It remembers only built-in types, so it may outlive any change to the catalog.
type Binder struct {
	server       Server
	builtInTypes map[uint32]typeFacts
	builtInNames map[string]uint32
}

// NewBinder returns a binder. The server's role needs USAGE on schemas, and no other privilege.
func NewBinder(server Server) *Binder {
	return &Binder{server: server, builtInTypes: map[uint32]typeFacts{}, builtInNames: map[string]uint32{}}
}

// maxProbes bounds how often the server is asked about one routine.
const maxProbes = 50_000

// A binding is the state of one Bind. After a failure of the server it asks no more.
type binding struct {
	*Binder
	*Bound
	ctx        context.Context
	searchPath string
	err        error
	probes     int

	types map[uint32]typeFacts
	// held has the shapes that records have taken on so far.
	held map[*Variable]shape
	// unshaped are the records whose fields were named before they had any.
	unshaped []*Variable
	// cursors hold the query that each was last opened for.
	cursors      map[*Variable]*Statement
	standIns     map[string]*standIn
	declarations []*Statement
	uses         map[ColumnUse]bool
	// spelled are the contents of all the routine's strings, and its trigger's arguments.
	spelled map[string]bool
	// hidden has, for each search path, the names that would mean something in a schema of it that we may not use.
	hidden map[string][]string
	// triggerTable and triggerArguments are what a trigger may pass to dynamic SQL.
	triggerTable     string
	triggerArguments []string
}

// Bind binds each statement of a routine. Its error is the server's failure, such as
// a lost connection or a lock that was not granted in time, and never the routine's.
func (binder *Binder) Bind(ctx context.Context, d *Definition, options Options) (*Bound, error) {
	b := &binding{
		Binder: binder, ctx: ctx, searchPath: searchPathOf(d, options.SearchPath),
		Bound: &Bound{
			definition: d, callersPath: options.SearchPath, byFragment: map[*Fragment]*Statement{},
			declared: map[*Variable]shape{}, unresolved: map[*Variable]bool{}, fetched: map[*Node][]Field{},
		},
		types: map[uint32]typeFacts{}, held: map[*Variable]shape{}, standIns: map[string]*standIn{},
		cursors: map[*Variable]*Statement{}, uses: map[ColumnUse]bool{}, spelled: map[string]bool{},
		hidden: map[string][]string{},
	}
	row := b.enterTrigger(options.Trigger)
	if d.IsCompiled() {
		b.bindAggregate()
		return b.finish()
	}
	body, err := Parse(d)
	if err != nil {
		unread := &Statement{Line: 1, Text: d.Source}
		b.addGap(unread, "its body cannot be read: "+err.Error(), b.tablesSpelledIn(d.Source))
		b.Statements = append(b.Statements, unread)
		return b.finish()
	}
	b.body, b.result = body, b.declaredResult()
	if body.new != nil && options.Trigger != nil {
		b.declared[body.new], b.declared[body.old] = row, row
	}
	for _, token := range sqltext.Tokens(d.Source) {
		if token.Kind == sqltext.String {
			b.spelled[token.Value()] = true
		}
	}
	for _, argument := range body.arguments {
		b.declaredShape(argument)
	}
	if d.Atomic != "" {
		b.bindAtomic()
	} else {
		b.bindNode(body.Root, b.facts.operations)
	}
	return b.finish()
}

func searchPathOf(d *Definition, callers string) string {
	if d.SecurityDefiner && d.Owner != "" {
		return strings.ReplaceAll(cmp.Or(d.SearchPath, callers), `"$user"`, quote(d.Owner))
	}
	return cmp.Or(d.SearchPath, callers)
}

// bindAtomic takes the statements of a body in the standard form, which the catalog holds bound.
func (b *binding) bindAtomic() {
	stored, err := pgtree.Parse(b.definition.Atomic)
	if err != nil {
		unread := &Statement{Line: 1}
		b.addGap(unread, "its body cannot be read: "+err.Error(), nil)
		b.Statements, b.body = append(b.Statements, unread), nil
		return
	}
	var inputs []source
	for i, argument := range b.definition.Arguments {
		if argument.isInput() {
			inputs = append(inputs, source{variable: b.body.arguments[i]})
		}
	}
	trees := stored.Queries()
	for i, tree := range trees {
		n := &Node{Kind: Run, Line: 1, SQL: &Fragment{Line: 1}}
		if i == len(trees)-1 && b.definition.Returns != voidType {
			n.Kind = ReturnQuery
		}
		statement := &Statement{Line: 1, Tree: tree, parameters: inputs, searchPath: b.searchPath}
		for _, column := range tree.Results() {
			statement.Results = append(statement.Results, Field{Name: column})
		}
		b.body.Root.Body = append(b.body.Root.Body, n)
		b.Statements, b.byFragment[n.SQL] = append(b.Statements, statement), statement
	}
}

func (b *binding) finish() (*Bound, error) {
	if b.err != nil {
		return nil, b.err
	}
	b.Statements = append(b.declarations, b.Statements...)
	anyTable := false
	for _, statement := range b.Statements {
		if statement.Tree != nil {
			b.Calls = append(b.Calls, statement.Tree.Functions()...)
		}
		if statement.effect.call != nil {
			b.Calls = append(b.Calls, statement.effect.call.procedure.OID)
		}
		if statement.Gap != "" {
			b.Gaps, b.Named = append(b.Gaps, statement.Gap), append(b.Named, statement.Named...)
			anyTable = anyTable || len(statement.Named) == 0
		}
	}
	if anyTable {
		b.Named = nil
	}
	b.Calls, b.Gaps, b.Named = sortedSet(b.Calls), sortedSet(b.Gaps), sortedSet(b.Named)
	b.Columns = slices.SortedFunc(maps.Keys(b.uses), func(x, y ColumnUse) int {
		return cmp.Or(cmp.Compare(x.Relation, y.Relation), cmp.Compare(x.Attnum, y.Attnum), cmp.Compare(x.How, y.How))
	})
	return b.Bound, nil
}

func sortedSet[T cmp.Ordered](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}

func (b *binding) use(table pgtree.OID, attnum int, how lineage.How) {
	if table >= pgtree.FirstUserOID {
		b.uses[ColumnUse{table, max(attnum, 0), how}] = true
	}
}

func (b *binding) useField(field Field, how lineage.How) { b.use(field.Table, field.Attnum, how) }

func (b *binding) useFields(fields []Field, how lineage.How) {
	for _, field := range fields {
		b.useField(field, how)
	}
}

// The server's codes for the errors that binding tells apart.
const (
	featureNotSupported   = "0A000"
	insufficientPrivilege = "42501"
	syntaxError           = "42601"
	ambiguousColumn       = "42702"
	undefinedColumn       = "42703"
	undefinedObject       = "42704"
	datatypeMismatch      = "42804"
	wrongObjectType       = "42809"
	undefinedFunction     = "42883"
	undefinedTable        = "42P01"
	undefinedSchema       = "3F000"
	tooComplex            = "54001"
)

func failure(code, format string, args ...any) error {
	return &pgconn.PgError{Severity: "ERROR", Code: code, Message: fmt.Sprintf(format, args...)}
}

func hasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, refusal.Code)
}

// isRefusal reports whether an error is the statement's fault, and would come again.
func isRefusal(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	// The classes of connections, rollbacks, resources, cancellations and the system; and a lock's timeout.
	return ok && len(refusal.Code) == 5 && refusal.Code != "55P03" &&
		!slices.Contains([]string{"08", "40", "53", "57", "58"}, refusal.Code[:2])
}

// describe returns a *pgconn.PgError whenever it fails.
func (b *binding) describe(sql string, types ...uint32) (*pgtree.Tree, *pgconn.StatementDescription, error) {
	if b.server == nil {
		return nil, nil, failure(tooComplex, "there is no server to bind it")
	}
	if b.probes++; b.probes > maxProbes || b.err != nil {
		return nil, nil, failure(tooComplex, "the routine is too large to bind")
	}
	tree, described, err := b.server.Describe(b.ctx, b.searchPath, sql, types)
	if err != nil && !isRefusal(err) {
		b.err = fmt.Errorf("bind a statement of %s: %w", b.definition.Label(), err)
		return nil, nil, failure(tooComplex, "the server failed")
	}
	return tree, described, err
}

// query reads one column from the catalog. It returns nothing once the server has failed.
func query[T any](b *binding, sql string, args ...any) []T {
	if b.err != nil || b.server == nil {
		return nil
	}
	var rows []T
	rows, b.err = load[T](b.ctx, b.server, sql, args...)
	return rows
}
