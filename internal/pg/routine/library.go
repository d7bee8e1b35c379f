package routine

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"headwater/internal/pg/pgtree"
	"headwater/internal/pg/sqltext"
)

// maxSummaries bounds a library. Past it, the library starts anew.
const maxSummaries = 10_000

// A Library summarizes routines when they are first called, and keeps a summary for each
// version of a routine's text. It is not for concurrent use.
type Library struct {
	binder    *Binder
	summaries map[summaryKey]*summary
	// answers hold the rows of other queries of the catalog.
	answers map[question]any
}

type summaryKey struct {
	oid                          pgtree.OID
	label, version               string
	defaults, searchPath, caller string
}

// NewLibrary returns an empty library. With a nil server no statement can be bound,
// and only those in Catalog.Logged are followed.
func NewLibrary(server Server) *Library {
	library := &Library{binder: NewBinder(server)}
	library.Forget()
	return library
}

// Forget drops all summaries. Call it when tables or routines have changed, since names may now mean others.
func (l *Library) Forget() {
	l.summaries = map[summaryKey]*summary{}
	l.answers = map[question]any{}
}

// ForgetIf is Forget for only the summaries whose names may now mean something else.
func (l *Library) ForgetIf(touched func(names []string) bool) {
	clear(l.answers)
	maps.DeleteFunc(l.summaries, func(_ summaryKey, s *summary) bool { return touched(s.names) })
}

// Definitions is what a pgtree.Catalog also implements if it knows routines as they were,
// and not as the server has them now.
type Definitions interface {
	// Definition returns nil for a routine that it does not know.
	Definition(pgtree.OID) *Definition
}

// A Catalog is a pgtree.Catalog through whose routines values are followed.
// Make one for each statement, or for as long as nothing changes.
type Catalog struct {
	pgtree.Catalog
	// Logged are statements that were seen to run. Each takes the place of the one that it is
	// in its routine. Set it before the catalog is used.
	Logged []pgtree.Logged
	// Held is what settings and sequences held before the client's statement, and Client gives
	// that statement, if what it puts there is to be followed. Set them before the catalog is used.
	Held   pgtree.Held
	Client func() pgtree.Run

	ctx        context.Context
	library    *Library
	searchPath string
	err        error

	deposited *Deposited
	called    map[callee]*pgtree.Routine
	summaries map[*pgtree.Routine]*summary
	forms     map[*pgtree.Routine]map[*pgtree.Step][]*pgtree.Step
}

// Over returns catalog with the library's routines. searchPath is the caller's,
// or empty for that of the server's session.
func (l *Library) Over(ctx context.Context, catalog pgtree.Catalog, searchPath string) *Catalog {
	return &Catalog{Catalog: catalog, ctx: ctx, library: l, searchPath: searchPath}
}

// Err returns the server's first failure. It voids whatever was lowered with c.
func (c *Catalog) Err() error { return c.err }

// Names returns the bare names on whose meaning all that was lowered with c rests, by way of routines.
func (c *Catalog) Names() (names []string) {
	for _, s := range c.summaries {
		names = append(names, s.names...)
	}
	return sortedSet(names)
}

// names returns the routine's own name, and those of all that it may name.
func (b *Bound) names(catalog pgtree.Catalog) []string {
	names := append(sqltext.PossibleNames(b.definition.Source), b.definition.Name)
	for _, statement := range b.Statements {
		if statement.Tree == nil {
			continue
		}
		for _, oid := range statement.Tree.Relations() { // A body in the standard form has no text.
			if table := catalog.Table(oid); table != nil {
				names = append(names, table.Relation.Name)
			}
		}
	}
	return sortedSet(names)
}

// TableOfType implements pgtree.RowTypes.
func (c *Catalog) TableOfType(rowType pgtree.OID) pgtree.OID {
	if types, ok := c.Catalog.(pgtree.RowTypes); ok {
		return types.TableOfType(rowType)
	}
	return 0
}

// Block returns the summary of a DO block or of a CALL. It is nil for any other statement, and after a failure.
func (c *Catalog) Block(sql string) *pgtree.Routine {
	d, _ := Anonymous(sql)
	return c.summarize(d, nil, "")
}

// A callee is a function under its caller's search path, by which its body's names are resolved.
type callee struct {
	oid        pgtree.OID
	searchPath string
}

// Routine implements pgtree.Routines.
func (c *Catalog) Routine(oid pgtree.OID, searchPath string) *pgtree.Routine {
	routine, known := c.called[callee{oid, searchPath}]
	if !known {
		if routine = c.summarize(c.definition(oid), nil, searchPath); c.called == nil {
			c.called = map[callee]*pgtree.Routine{}
		}
		c.called[callee{oid, searchPath}] = routine
	}
	return routine
}

// Triggered implements pgtree.Routines.
func (c *Catalog) Triggered(trigger pgtree.Trigger, searchPath string) *pgtree.Routine {
	return c.summarize(c.definition(trigger.Function), &trigger, searchPath)
}

// Forms implements pgtree.Routines.
func (c *Catalog) Forms(routine *pgtree.Routine, step *pgtree.Step) []*pgtree.Step {
	if own := c.summaries[routine]; own != nil && len(c.Logged) > 0 && c.forms[routine] == nil {
		c.forms[routine] = own.forms(c.Logged)
	}
	if forms := c.forms[routine][step]; len(forms) > 0 {
		return forms
	}
	return []*pgtree.Step{step}
}

// Recognize implements pgtree.Routines.
func (c *Catalog) Recognize(routine *pgtree.Routine, logged pgtree.Logged) (forms []*pgtree.Step) {
	if own := c.summaries[routine]; own != nil {
		for _, form := range own.formsOf(logged) {
			forms = append(forms, form.Step)
		}
	}
	return forms
}

func (c *Catalog) definition(oid pgtree.OID) *Definition {
	if own, ok := c.Catalog.(Definitions); ok {
		if d := own.Definition(oid); d != nil {
			return d
		}
	}
	for _, d := range remembered[*Definition](c, DefinitionsSQL, []uint32{uint32(oid)}) {
		return d
	}
	return nil
}

// A question is a query of the catalog.
type question struct{ sql, arguments string }

// remembered asks the server once, until the library forgets.
func remembered[T any](c *Catalog, sql string, arguments ...any) []T {
	l, asked := c.library, question{sql, fmt.Sprintln(arguments...)}
	rows, known := l.answers[asked].([]T)
	if known || c.err != nil || l.binder.server == nil {
		return rows
	}
	if len(l.answers) >= maxSummaries {
		clear(l.answers)
	}
	if rows, c.err = load[T](c.ctx, l.binder.server, sql, arguments...); c.err == nil {
		l.answers[asked] = rows
	}
	return rows
}

func (c *Catalog) summarize(d *Definition, trigger *pgtree.Trigger, searchPath string) *pgtree.Routine {
	if d == nil || c.err != nil {
		return nil
	}
	searchPath = cmp.Or(searchPath, c.searchPath)
	key := summaryKey{
		oid: d.OID, label: d.Label(), version: d.Version(), defaults: d.Defaults,
		searchPath: cmp.Or(d.SearchPath, searchPath),
	}
	var table *pgtree.Table
	if trigger != nil {
		if table = c.Table(trigger.Table); table == nil {
			return nil
		}
		key.caller = fmt.Sprint(*trigger, table.Relation.Columns)
	}
	l := c.library
	made := l.summaries[key]
	if made == nil {
		bound, err := l.binder.Bind(c.ctx, d, Options{Trigger: trigger, SearchPath: searchPath})
		if c.err = err; err != nil {
			return nil
		}
		if len(l.summaries) >= maxSummaries {
			l.Forget()
		}
		made = bound.summarize(trigger, table)
		made.names = bound.names(c.Catalog)
		l.summaries[key] = made
	}
	if c.summaries == nil {
		c.summaries, c.forms = map[*pgtree.Routine]*summary{}, map[*pgtree.Routine]map[*pgtree.Step][]*pgtree.Step{}
	}
	c.summaries[made.Routine] = made
	return made.Routine
}
